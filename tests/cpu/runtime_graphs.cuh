// The cases of runtime_api.cu for graphs and stream capture.

template <typename Work> static cudaGraph_t capture(cudaStream_t stream, Work work)
{
    cudaGraph_t graph;
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    work();
    MUST(cudaStreamEndCapture(stream, &graph));
    return graph;
}

static cudaGraphExec_t instantiate(cudaGraph_t graph)
{
    cudaGraphExec_t executable;
    MUST(cudaGraphInstantiate(&executable, graph, 0));
    return executable;
}

CASE(captured_graph)
{
    int *values = zeros(), *copy = zeros();
    cudaStream_t stream = new_stream(), side = new_stream();
    cudaEvent_t fork = new_event(), join = new_event();
    auto record = [&](int digit) {
        return capture(stream, [&] {
            int *staged;
            append_digit<<<1, n, 0, stream>>>(values, digit);
            MUST(cudaEventRecord(fork, stream));
            MUST(cudaStreamWaitEvent(side, fork));
            append_digit<<<1, n, 0, side>>>(values, 9);
            MUST(cudaEventRecord(join, side));
            MUST(cudaStreamWaitEvent(stream, join));
            if (digit == 3) {
                MUST(cudaMallocAsync(&staged, sizeof(int), stream));
                MUST(cudaMemcpyAsync(staged, values, sizeof(int), cudaMemcpyDefault, stream));
                MUST(cudaMemcpyAsync(copy, staged, sizeof(int), cudaMemcpyDefault, stream));
                MUST(cudaFreeAsync(staged, stream));
            }
        });
    };
    cudaGraphExec_t executable = instantiate(record(1));
    EXPECT(fetch(values), 0);
    MUST(cudaGraphLaunch(executable, stream));
    cudaGraphExecUpdateResultInfo outcome;
    MUST(cudaGraphExecUpdate(executable, record(2), &outcome));
    MUST(cudaGraphLaunch(executable, stream));
    EXPECT(fetch(values), 1929);
    EXPECT(cudaGraphExecUpdate(executable, record(3), &outcome), cudaErrorGraphExecUpdateFailure);
    EXPECT(outcome.result, cudaGraphExecUpdateErrorTopologyChanged);
    MUST(cudaGraphExecDestroy(executable));
    executable = instantiate(record(3));
    MUST(cudaGraphLaunch(executable, stream));
    MUST(cudaGraphLaunch(executable, stream));
    EXPECT(fetch(copy), 19293939);
}

CASE(built_graph)
{
    int *values = zeros(), digit = 2, seen = 0;
    void *arguments[] = {&values, &digit};
    cudaKernelNodeParams launch = {(void *)append_digit, 1, n, 0, arguments}, held;
    cudaGraph_t graph, child;
    cudaGraphNode_t late, early, nested, inner, copy;
    MUST(cudaGraphCreate(&graph, 0));
    MUST(cudaGraphCreate(&child, 0));
    MUST(cudaGraphAddKernelNode(&late, graph, nullptr, 0, &launch));
    digit = 1;
    MUST(cudaGraphAddKernelNode(&early, graph, nullptr, 0, &launch));
#if CUDART_VERSION >= 13000
    MUST(cudaGraphAddDependencies(graph, &early, &late, nullptr, 1));
#else
    MUST(cudaGraphAddDependencies(graph, &early, &late, 1));
#endif
    digit = 3;
    MUST(cudaGraphAddKernelNode(&inner, child, nullptr, 0, &launch));
    MUST(cudaGraphAddChildGraphNode(&nested, graph, &late, 1, child));
    MUST(cudaGraphAddMemcpyNode1D(&copy, graph, &nested, 1, &seen, values, sizeof seen,
                                  cudaMemcpyDeviceToHost));
    MUST(cudaGraphKernelNodeGetParams(late, &held));
    EXPECT(held.func == (void *)append_digit, true);
    EXPECT(*(int *)held.kernelParams[1], 2);
    cudaMemcpy3DParms copied;
    MUST(cudaGraphMemcpyNodeGetParams(copy, &copied));
    EXPECT(copied.srcPtr.ptr == values && copied.dstPtr.ptr == &seen, true);
    EXPECT(copied.extent.width, sizeof seen);
    MUST(cudaGraphMemcpyNodeSetParams(copy, &copied));
    cudaGraphExec_t executable = instantiate(graph);
    MUST(cudaGraphLaunch(executable, 0));
    digit = 7;
    MUST(cudaGraphExecKernelNodeSetParams(executable, late, &launch));
    MUST(cudaGraphNodeSetEnabled(executable, early, false));
    MUST(cudaGraphDestroy(graph));
    MUST(cudaGraphLaunch(executable, 0));
    MUST(cudaDeviceSynchronize());
    EXPECT(seen, 12373);
}

CASE(event_nodes)
{
    cudaEvent_t start = new_event(), replaced = new_event(), end = new_event(), held;
    cudaGraph_t graph;
    cudaGraphNode_t first, second;
    MUST(cudaGraphCreate(&graph, 0));
    MUST(cudaGraphAddEventRecordNode(&first, graph, nullptr, 0, replaced));
    MUST(cudaGraphAddEventRecordNode(&second, graph, &first, 1, replaced));
    MUST(cudaGraphEventRecordNodeSetEvent(first, start));
    MUST(cudaGraphEventRecordNodeGetEvent(first, &held));
    EXPECT(held == start, true);
    EXPECT(cudaGraphEventWaitNodeGetEvent(first, &held), cudaErrorInvalidValue);
    cudaGraphExec_t executable = instantiate(graph);
    MUST(cudaGraphExecEventRecordNodeSetEvent(executable, second, end));
    MUST(cudaGraphLaunch(executable, 0));
    MUST(cudaDeviceSynchronize());
    float milliseconds;
    MUST(cudaEventElapsedTime(&milliseconds, start, end));
    EXPECT(cudaEventElapsedTime(&milliseconds, start, replaced), cudaErrorInvalidResourceHandle);
}

// Adds a node after the last one.
static void chain(cudaGraph_t graph, cudaGraphNode_t &last, cudaGraphNodeParams &parameters)
{
    cudaGraphNode_t before = last;
#if CUDART_VERSION >= 13000
    MUST(
        cudaGraphAddNode(&last, graph, before ? &before : nullptr, nullptr, !!before, &parameters));
#else
    MUST(cudaGraphAddNode(&last, graph, before ? &before : nullptr, !!before, &parameters));
#endif
}

CASE(any_node)
{
    int *seen, digit = 4;
    MUST(cudaMallocHost(&seen, sizeof *seen));
    cudaGraph_t graph;
    cudaGraphNode_t last = nullptr;
    MUST(cudaGraphCreate(&graph, 0));

    cudaGraphNodeParams allocate = {cudaGraphNodeTypeMemAlloc};
    allocate.alloc.poolProps.allocType = cudaMemAllocationTypePinned;
    allocate.alloc.poolProps.location.type = cudaMemLocationTypeDevice;
    allocate.alloc.bytesize = sizeof *seen;
    chain(graph, last, allocate);
    void *value = allocate.alloc.dptr, *arguments[] = {&value, &digit};

    cudaGraphNodeParams set = {cudaGraphNodeTypeMemset};
    set.memset = {value, 0, 3, sizeof *seen, 1, 1};
    chain(graph, last, set);

    cudaGraphNodeParams launch = {cudaGraphNodeTypeKernel};
    launch.kernel.func = (void *)append_digit;
    launch.kernel.gridDim = launch.kernel.blockDim = 1;
    launch.kernel.kernelParams = arguments;
    chain(graph, last, launch);
    cudaGraphNode_t kernel = last;

    cudaGraphNodeParams copy = {cudaGraphNodeTypeMemcpy};
    copy.memcpy.copyParams.srcPtr = make_cudaPitchedPtr(value, 4, 4, 1);
    copy.memcpy.copyParams.dstPtr = make_cudaPitchedPtr(seen, 4, 4, 1);
    copy.memcpy.copyParams.extent = make_cudaExtent(4, 1, 1);
    copy.memcpy.copyParams.kind = cudaMemcpyDeviceToHost;
    chain(graph, last, copy);

    cudaGraphNodeParams release = {cudaGraphNodeTypeMemFree};
    release.free.dptr = value;
    chain(graph, last, release);

    digit = 5;
    MUST(cudaGraphNodeSetParams(kernel, &launch));
    cudaGraphExec_t executable = instantiate(graph);
    for (int expected : {35, 36}) {
        MUST(cudaGraphLaunch(executable, 0));
        MUST(cudaDeviceSynchronize());
        EXPECT(*seen, expected);
        digit++;
        MUST(cudaGraphExecNodeSetParams(executable, kernel, &launch));
    }
}

template <typename Call> static void expect_broken_capture(cudaError_t error, Call call)
{
    cudaStream_t stream = new_stream();
    cudaGraph_t graph;
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    EXPECT(call(stream), error);
    EXPECT(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureInvalidated);
}

CASE(capture_rules)
{
    int *values = zeros();
    void *more;
    expect_broken_capture(cudaErrorStreamCaptureUnsupported, cudaStreamSynchronize);
    expect_broken_capture(cudaErrorStreamCaptureUnsupported,
                          [](cudaStream_t) { return cudaDeviceSynchronize(); });
    expect_broken_capture(cudaErrorStreamCaptureUnsupported,
                          [&](cudaStream_t) { return cudaMalloc(&more, 4); });
    expect_broken_capture(cudaErrorStreamCaptureImplicit, [&](cudaStream_t) {
        return cudaMemsetAsync(values, 1, 4, cudaStreamLegacy);
    });
    cudaStream_t stream = new_stream(), side = new_stream();
    capture(stream, [&] {
        cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
        MUST(cudaThreadExchangeStreamCaptureMode(&mode));
        MUST(cudaMalloc(&more, 4));
        MUST(cudaThreadExchangeStreamCaptureMode(&mode));
    });
    cudaEvent_t fork = new_event();
    cudaGraph_t graph;
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    MUST(cudaEventRecord(fork, stream));
    MUST(cudaStreamWaitEvent(side, fork));
    append_digit<<<1, n, 0, side>>>(values, 1);
    EXPECT(cudaStreamEndCapture(stream, &graph), cudaErrorStreamCaptureUnjoined);
}

CASE(default_stream)
{
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
    int *values = zeros();
    cudaGraph_t graph = capture(0, [&] { append_digit<<<1, n>>>(values, 5); });
    EXPECT(fetch(values), 0);
    MUST(cudaGraphLaunch(instantiate(graph), 0));
    EXPECT(fetch(values), 5);
#else
    EXPECT(cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal),
           cudaErrorStreamCaptureUnsupported);
#endif
}
