/* Launches the kernels of hopper.cu with attributes, graph edges and shapes that change what a
 * launch means. */
#include "driver_common.h"

#include <fenv.h>
#include <stdbool.h>

#define EARLY                                                                                      \
    {                                                                                              \
        CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,                                     \
            .value.programmaticStreamSerializationAllowed = 1                                      \
    }

static CUstream new_stream(void)
{
    CUstream stream;
    MUST(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    return stream;
}

static CUresult send(const char *kernel, unsigned blocks, unsigned threads, CUstream stream,
                     CUlaunchAttribute attribute)
{
    CUlaunchAttribute both[] = {{.id = CU_LAUNCH_ATTRIBUTE_PRIORITY}, attribute};
    CUlaunchConfig config = {blocks, 1, 1, threads, 1, 1, 0, stream, both, attribute.id ? 2 : 1};
    return cuLaunchKernelEx(&config, function(kernel), arguments, NULL);
}

static CUresult send_plainly(const char *kernel, unsigned blocks, unsigned threads, CUstream stream)
{
    return cuLaunchKernel(function(kernel), blocks, 1, 1, threads, 1, 1, 0, stream, arguments,
                          NULL);
}

static void tell(CUresult result)
{
    puts(result == CUDA_SUCCESS ? "accepted" : "rejected");
}

static CUgraph capture(void (*work)(CUstream))
{
    CUgraph graph;
    CUstream stream = new_stream();
    MUST(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    work(stream);
    MUST(cuStreamEndCapture(stream, &graph));
    return graph;
}

static CUgraphExec run_graph(CUgraph graph)
{
    CUgraphExec exec;
    MUST(cuGraphInstantiateWithFlags(&exec, graph, 0));
    MUST(cuGraphLaunch(exec, NULL));
    MUST(cuCtxSynchronize());
    return exec;
}

static void early_in(CUstream stream)
{
    MUST(send_plainly("produce", 4, 64, stream));
    MUST(send("bump", 4, 64, stream, (CUlaunchAttribute)EARLY));
    MUST(send("unported", 4, 64, stream, (CUlaunchAttribute)EARLY));
}

static void early(void)
{
    early_in(new_stream());
}

static void early_event(void)
{
    CUlaunchAttribute signal = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT};
    CUstream second = new_stream();
    MUST(cuEventCreate(&signal.value.programmaticEvent.event, CU_EVENT_DISABLE_TIMING));
    MUST(send("produce", 4, 64, new_stream(), signal));
    MUST(cuStreamWaitEvent(second, signal.value.programmaticEvent.event, 0));
    MUST(send("bump", 4, 64, second, (CUlaunchAttribute)EARLY));
}

static void early_in_graph(void)
{
    CUgraph graph = capture(early_in);
    CUgraphExec exec = run_graph(graph);
    CUgraphExecUpdateResultInfo outcome;
    MUST(cuGraphExecUpdate(exec, capture(early_in), &outcome));
    MUST(cuGraphLaunch(exec, NULL));

    CUgraphNode from[2], to[2];
    CUgraphEdgeData edges[2];
    MUST(cuGraphGetEdges_v2(graph, from, to, edges, &(size_t){2}));
    printf("the program's edges have types %d and %d\n", edges[0].type, edges[1].type);
}

static void allocating_in(CUstream stream)
{
    CUdeviceptr scratch;
    MUST(cuMemAllocAsync(&scratch, 256, stream));
    early_in(stream);
    MUST(cuMemFreeAsync(scratch, stream));
}

static void early_in_allocating_graph(void)
{
    run_graph(capture(allocating_in));
}

static CUDA_KERNEL_NODE_PARAMS node_of(const char *kernel)
{
    return (CUDA_KERNEL_NODE_PARAMS){function(kernel),         4, 1, 1, 64, 1, 1,
                                     .kernelParams = arguments};
}

/* `produce`, and then `kernel`. */
static CUgraph joined_by(CUgraphEdgeData edge, const char *kernel, CUgraphNode *second)
{
    CUgraph graph;
    CUgraphNode first;
    CUDA_KERNEL_NODE_PARAMS launches[] = {node_of("produce"), node_of(kernel)};
    MUST(cuGraphCreate(&graph, 0));
    MUST(cuGraphAddKernelNode(&first, graph, NULL, 0, &launches[0]));
    MUST(cuGraphAddKernelNode(second, graph, NULL, 0, &launches[1]));
    MUST(cuGraphAddDependencies_v2(graph, &first, second, &edge, 1));
    return graph;
}

static void set_behind_an_early_edge(void)
{
    CUgraphEdgeData edge = {.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                            .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
    CUgraphNode node;
    CUgraphExec exec = run_graph(joined_by(edge, "unported", &node));
    CUDA_KERNEL_NODE_PARAMS launch = node_of("bump");
    MUST(cuGraphExecKernelNodeSetParams(exec, node, &launch));
}

static void unknown_edge(void)
{
    run_graph(joined_by((CUgraphEdgeData){.type = 9}, "bump", &(CUgraphNode){NULL}));
}

static void unknown_attribute(void)
{
    send("bump", 4, 64, NULL, (CUlaunchAttribute){.id = 99});
}

static void updatable_in(CUstream stream)
{
    MUST(send("bump", 4, 64, stream,
              (CUlaunchAttribute){CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE,
                                  .value.deviceUpdatableKernelNode.deviceUpdatable = 1}));
}

static void updatable(void)
{
    run_graph(capture(updatable_in));
}

static void sized_in(CUstream stream)
{
    MUST(send_plainly("sized", 4, 1, stream));
    MUST(send_plainly("sized", 4, 64, stream));
    MUST(send("sized", 4, 1, stream, (CUlaunchAttribute){0}));
}

static void sized(void)
{
    sized_in(NULL);
    MUST(cuLaunchCooperativeKernel(function("sized"), 4, 1, 1, 1, 1, 1, 0, NULL, arguments));
    run_graph(capture(sized_in));
    tell(send_plainly("sized", 8, 32, NULL));
}

static void clustered_in(CUstream stream)
{
    MUST(send_plainly("clustered", 4, 1, stream));
    MUST(send_plainly("clustered", 2, 32, stream));
}

static void clustered(void)
{
    clustered_in(NULL);
    run_graph(capture(clustered_in));
}

static void bounded(void)
{
    tell(send_plainly("bounded", 4, 64, NULL));
    tell(send_plainly("bounded", 8, 32, NULL));
}

static void attributes_set_later(void)
{
    tell(send_plainly("bump", 5, 64, NULL));
    for (int axis = 0; axis < 3; axis++) {
        MUST(cuFuncSetAttribute(function("bump"), CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH + axis,
                                axis ? 1 : 2));
    }
    tell(send_plainly("bump", 5, 64, NULL));
    tell(send_plainly("bump", 4, 64, NULL));
    MUST(cuFuncSetAttribute(function("bump"), CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 16));
    tell(cuLaunchKernel(function("bump"), 4, 1, 1, 64, 1, 1, 32, NULL, arguments, NULL));
}

static void stack_size(void)
{
    size_t bytes;
    MUST(send_plainly("unported", 4, 64, NULL));
    MUST(cuCtxGetLimit(&bytes, CU_LIMIT_STACK_SIZE));
    puts(bytes >= 4000 ? "a large stack" : "a small stack");
}

static void awaited(void)
{
    CUstream streams[] = {new_stream(), new_stream()};
    MUST(cuFuncLoad(function("bump")));
    MUST(send_plainly("await", 1, 1, streams[0]));
    MUST(send_plainly("bump", 4, 64, streams[1]));
}

/* As -Ofast has it, and worse. The input is a subnormal number. */
static void in_another_float_mode(void)
{
    MUST(cuMemsetD32(in, 3, n));
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#endif
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_ALL_EXCEPT);
    MUST(send_plainly("bump", 4, 64, NULL));
    int raised = fetestexcept(FE_ALL_EXCEPT);
    bool kept = fegetround() == FE_UPWARD && fegetexcept() == FE_ALL_EXCEPT;
    fedisableexcept(FE_ALL_EXCEPT);
    printf("mode %s, flags %d\n", kept ? "kept" : "lost", raised);
}

#define WAY(name)                                                                                  \
    {                                                                                              \
#name, name                                                                                \
    }

int main(int argc, char **argv)
{
    static const way ways[] = {WAY(early),
                               WAY(early_event),
                               WAY(early_in_graph),
                               WAY(early_in_allocating_graph),
                               WAY(set_behind_an_early_edge),
                               WAY(unknown_edge),
                               WAY(unknown_attribute),
                               WAY(updatable),
                               WAY(sized),
                               WAY(clustered),
                               WAY(bounded),
                               WAY(attributes_set_later),
                               WAY(stack_size),
                               WAY(awaited),
                               WAY(in_another_float_mode)};
    return run_way(argc, argv, ways, sizeof ways / sizeof *ways);
}
