/* Calls on a stream: queries, events, capture and launches. */
#include "cpu/driver/work.h"

FERRY_CUDA_API CUresult PTSZ(cuStreamSynchronize)(CUstream stream)
{
    ENTER_STREAM(stream, true);
    TRY(ferry_cpu_capture_admit_stream_wait(stream));
    return ferry_cpu_capture_admit_unsafe_call();
}

FERRY_CUDA_API CUresult PTSZ(cuStreamQuery)(CUstream stream)
{
    return PTSZ(cuStreamSynchronize)(stream);
}

FERRY_CUDA_API CUresult PTSZ(cuStreamGetFlags)(CUstream stream, unsigned *flags)
{
    ENTER_STREAM(stream, flags);
    *flags = stream->flags;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult PTSZ(cuStreamGetPriority)(CUstream stream, int *priority)
{
    ENTER_STREAM(stream, priority);
    *priority = stream->priority;
    return CUDA_SUCCESS;
}

/* A stream's attributes only tune its speed, so they are kept and have no effect. */
FERRY_CUDA_API CUresult PTSZ(cuStreamSetAttribute)(CUstream stream, CUstreamAttrID id,
                                                   const CUstreamAttrValue *value)
{
    ENTER_STREAM(stream, value);
    if (id == CU_STREAM_ATTRIBUTE_ACCESS_POLICY_WINDOW) {
        stream->window = value->accessPolicyWindow;
    } else if (id == CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY) {
        stream->policy = value->syncPolicy;
    } else if (id == CU_STREAM_ATTRIBUTE_PRIORITY) {
        ferry_stream_set_priority(stream, value->priority);
    } else {
        ferry_cpu_refuse(ferry_format("cuStreamSetAttribute for attribute %d", (int)id));
    }
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult PTSZ(cuStreamGetAttribute)(CUstream stream, CUstreamAttrID id,
                                                   CUstreamAttrValue *value)
{
    ENTER_STREAM(stream, value);
    if (id == CU_STREAM_ATTRIBUTE_ACCESS_POLICY_WINDOW) {
        value->accessPolicyWindow = stream->window;
    } else if (id == CU_STREAM_ATTRIBUTE_SYNCHRONIZATION_POLICY) {
        value->syncPolicy = stream->policy ? stream->policy : CU_SYNC_POLICY_AUTO;
    } else if (id == CU_STREAM_ATTRIBUTE_PRIORITY) {
        value->priority = stream->priority;
    } else {
        ferry_cpu_refuse(ferry_format("cuStreamGetAttribute for attribute %d", (int)id));
    }
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult PTSZ(cuStreamCopyAttributes)(CUstream to, CUstream from)
{
    ENTER_STREAM(to, true);
    TRY(ferry_stream_resolve(DEFAULT_STREAM, &from));
    to->window = from->window;
    to->policy = from->policy;
    to->priority = from->priority;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult PTSZ(cuStreamGetId)(CUstream stream, unsigned long long *id)
{
    ENTER_STREAM(stream, id);
    *id = stream->handle.id;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult PTSZ(cuStreamGetDevice)(CUstream stream, CUdevice *device)
{
    ENTER_STREAM(stream, device);
    *device = stream->handle.context->device;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult PTSZ(cuStreamGetCtx_v2)(CUstream stream, CUcontext *context,
                                                CUgreenCtx *green)
{
    ENTER_STREAM(stream, context || green);
    GIVE(context, stream->handle.context);
    GIVE(green, NULL);
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult PTSZ(cuStreamGetCtx)(CUstream stream, CUcontext *context)
{
    return PTSZ(cuStreamGetCtx_v2)(stream, context, NULL);
}

FERRY_CUDA_API CUresult PTSZ(cuEventRecordWithFlags)(CUevent event, CUstream stream, unsigned flags)
{
    ENTER_STREAM(stream, flags <= CU_EVENT_RECORD_EXTERNAL);
    if (!ferry_cpu_handle_is(event, FERRY_HANDLE_EVENT) ||
        event->handle.context != stream->handle.context) {
        return CUDA_ERROR_INVALID_HANDLE;
    }
    if (stream->capture && flags != CU_EVENT_RECORD_EXTERNAL) {
        TRY(ferry_cpu_capture_admit(stream));
        ferry_cpu_capture_record(stream, event);
        return CUDA_SUCCESS;
    }
    return ferry_stream_submit(stream,
                               &(ferry_work){CU_GRAPH_NODE_TYPE_EVENT_RECORD, .event = event});
}

FERRY_CUDA_API CUresult PTSZ(cuEventRecord)(CUevent event, CUstream stream)
{
    return PTSZ(cuEventRecordWithFlags)(event, stream, CU_EVENT_RECORD_DEFAULT);
}

FERRY_CUDA_API CUresult PTSZ(cuStreamWaitEvent)(CUstream stream, CUevent event, unsigned flags)
{
    ENTER_STREAM(stream, flags <= CU_EVENT_WAIT_EXTERNAL);
    TRY(ferry_cpu_handle_check(event, FERRY_HANDLE_EVENT));
    if (flags == CU_EVENT_WAIT_EXTERNAL) {
        return ferry_stream_submit(stream,
                                   &(ferry_work){CU_GRAPH_NODE_TYPE_WAIT_EVENT, .event = event});
    }
    TRY(ferry_cpu_capture_admit(stream));
    return ferry_cpu_capture_wait(stream, event);
}

FERRY_CUDA_API CUresult PTSZ(cuStreamBeginCapture_v2)(CUstream stream, CUstreamCaptureMode mode)
{
    ENTER_STREAM(stream, mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    return ferry_cpu_capture_begin(stream, mode);
}

FERRY_CUDA_API CUresult PTSZ(cuStreamBeginCapture)(CUstream stream)
{
    return PTSZ(cuStreamBeginCapture_v2)(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
}

FERRY_CUDA_API CUresult PTSZ(cuStreamEndCapture)(CUstream stream, CUgraph *graph)
{
    ENTER_STREAM(stream, true);
    return ferry_cpu_capture_end(stream, graph);
}

FERRY_CUDA_API CUresult PTSZ(cuStreamGetCaptureInfo_v3)(
    CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id, CUgraph *graph,
    const CUgraphNode **dependencies, const CUgraphEdgeData **edges, size_t *count)
{
    ENTER_STREAM(stream, status);
    TRY(ferry_cpu_capture_describe(stream, status, id, graph));
    GIVE(dependencies, stream->tail.items);
    GIVE(edges, ferry_cpu_graph_plain_edges(stream->tail.count));
    GIVE(count, stream->tail.count);
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult PTSZ(cuStreamGetCaptureInfo_v2)(CUstream stream,
                                                        CUstreamCaptureStatus *status,
                                                        cuuint64_t *id, CUgraph *graph,
                                                        const CUgraphNode **dependencies,
                                                        size_t *count)
{
    return PTSZ(cuStreamGetCaptureInfo_v3)(stream, status, id, graph, dependencies, NULL, count);
}

FERRY_CUDA_API CUresult PTSZ(cuStreamGetCaptureInfo)(CUstream stream, CUstreamCaptureStatus *status,
                                                     cuuint64_t *id)
{
    return PTSZ(cuStreamGetCaptureInfo_v2)(stream, status, id, NULL, NULL, NULL);
}

FERRY_CUDA_API CUresult PTSZ(cuStreamIsCapturing)(CUstream stream, CUstreamCaptureStatus *status)
{
    return PTSZ(cuStreamGetCaptureInfo)(stream, status, NULL);
}

FERRY_CUDA_API CUresult PTSZ(cuStreamUpdateCaptureDependencies)(CUstream stream, CUgraphNode *nodes,
                                                                size_t count, unsigned flags)
{
    ENTER_STREAM(stream, flags <= CU_STREAM_SET_CAPTURE_DEPENDENCIES);
    CUgraph graph;
    TRY(ferry_cpu_capture_describe(stream, NULL, NULL, &graph));
    if (!graph) {
        return CUDA_ERROR_ILLEGAL_STATE;
    }
    TRY(ferry_cpu_graph_check_nodes(graph, nodes, count));
    ferry_nodes tail = {0}; /* `nodes` may be the stream's own list */
    if (flags == CU_STREAM_ADD_CAPTURE_DEPENDENCIES) {
        ferry_nodes_merge(&tail, stream->tail.items, stream->tail.count);
    }
    ferry_nodes_merge(&tail, nodes, count);
    ferry_nodes_clear(&stream->tail);
    stream->tail = tail;
    return CUDA_SUCCESS;
}

/* Edge data only ever lets a node start early, which it need not. */
FERRY_CUDA_API CUresult PTSZ(cuStreamUpdateCaptureDependencies_v2)(CUstream stream,
                                                                   CUgraphNode *nodes,
                                                                   const CUgraphEdgeData *edges,
                                                                   size_t count, unsigned flags)
{
    (void)edges;
    return PTSZ(cuStreamUpdateCaptureDependencies)(stream, nodes, count, flags);
}

static ferry_machine_launch attributes_of(const CUlaunchConfig *config)
{
    ferry_machine_launch attributes = {0};
    for (unsigned i = 0; i < config->numAttrs; i++) {
        ferry_work_apply_attribute(config->attrs[i].id, &config->attrs[i].value, &attributes);
    }
    return attributes;
}

FERRY_CUDA_API CUresult PTSZ(cuLaunchKernelEx)(const CUlaunchConfig *config, CUfunction function,
                                               void **arguments, void **extra)
{
    CUstream stream = config ? config->hStream : NULL;
    ENTER_STREAM(stream, config && (config->attrs || !config->numAttrs));
    CUDA_KERNEL_NODE_PARAMS_v2 kernel = {function,
                                         config->gridDimX,
                                         config->gridDimY,
                                         config->gridDimZ,
                                         config->blockDimX,
                                         config->blockDimY,
                                         config->blockDimZ,
                                         config->sharedMemBytes,
                                         arguments,
                                         extra,
                                         .ctx = stream->handle.context};
    ferry_work work;
    ferry_machine_launch attributes = attributes_of(config);
    TRY(ferry_work_kernel(&kernel, &attributes, &work));
    const CUlaunchAttribute *end = config->attrs + config->numAttrs;
    for (const CUlaunchAttribute *at = config->attrs; at < end; at++) {
        if (at->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION) {
            work.kernel.may_start_early = at->value.programmaticStreamSerializationAllowed;
        }
    }
    TRY(ferry_stream_submit(stream, &work));
    for (const CUlaunchAttribute *at = config->attrs; at < end; at++) {
        if (at->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT ||
            at->id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT) {
            /* The value of either begins with its event. */
            TRY(PTSZ(cuEventRecord)(at->value.programmaticEvent.event, config->hStream));
        }
    }
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult PTSZ(cuLaunchKernel)(CUfunction function, unsigned grid_x, unsigned grid_y,
                                             unsigned grid_z, unsigned block_x, unsigned block_y,
                                             unsigned block_z, unsigned shared, CUstream stream,
                                             void **arguments, void **extra)
{
    CUlaunchConfig config = {grid_x,  grid_y, grid_z, block_x, block_y,
                             block_z, shared, stream, NULL,    0};
    return PTSZ(cuLaunchKernelEx)(&config, function, arguments, extra);
}

FERRY_CUDA_API CUresult PTSZ(cuLaunchCooperativeKernel)(CUfunction function, unsigned grid_x,
                                                        unsigned grid_y, unsigned grid_z,
                                                        unsigned block_x, unsigned block_y,
                                                        unsigned block_z, unsigned shared,
                                                        CUstream stream, void **arguments)
{
    CUlaunchAttribute together = {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    CUlaunchConfig config = {grid_x,  grid_y, grid_z, block_x,   block_y,
                             block_z, shared, stream, &together, 1};
    return PTSZ(cuLaunchKernelEx)(&config, function, arguments, NULL);
}

FERRY_CUDA_API CUresult PTSZ(cuLaunchHostFunc)(CUstream stream, CUhostFn function, void *data)
{
    ENTER_STREAM(stream, true);
    ferry_work work;
    TRY(ferry_work_host(&(CUDA_HOST_NODE_PARAMS){function, data}, &work));
    return ferry_stream_submit(stream, &work);
}

/* Its last argument says only how the driver's thread should wait. */
FERRY_CUDA_API CUresult PTSZ(cuLaunchHostFunc_v2)(CUstream stream, CUhostFn function, void *data,
                                                  unsigned waiting)
{
    (void)waiting;
    return PTSZ(cuLaunchHostFunc)(stream, function, data);
}

FERRY_CUDA_API CUresult PTSZ(cuStreamAddCallback)(CUstream given, CUstreamCallback callback,
                                                  void *data, unsigned flags)
{
    CUstream stream = given;
    ENTER_STREAM(stream, callback && flags == 0);
    TRY(ferry_cpu_capture_admit_stream_wait(stream));
    callback(given, CUDA_SUCCESS, data);
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult PTSZ(cuGraphUpload)(CUgraphExec executable, CUstream stream)
{
    ENTER_STREAM(stream, ferry_cpu_handle_is(executable, FERRY_HANDLE_EXECUTABLE));
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult PTSZ(cuGraphLaunch)(CUgraphExec executable, CUstream stream)
{
    ENTER_STREAM(stream, ferry_cpu_handle_is(executable, FERRY_HANDLE_EXECUTABLE));
    TRY(ferry_cpu_capture_admit_stream_wait(stream));
    return ferry_cpu_graph_run(executable->graph);
}

FERRY_CUDA_API CUresult PTSZ(cuGraphInstantiateWithParams)(CUgraphExec *executable, CUgraph graph,
                                                           CUDA_GRAPH_INSTANTIATE_PARAMS *options)
{
    ENTER(NEEDS_CONTEXT, options);
    CUresult result = cuGraphInstantiateWithFlags(executable, graph, options->flags);
    options->hErrNode_out = NULL;
    options->result_out = result ? CUDA_GRAPH_INSTANTIATE_ERROR : CUDA_GRAPH_INSTANTIATE_SUCCESS;
    return result;
}
