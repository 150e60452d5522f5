/* Stream capture. Its rules are enforced although nothing here runs concurrently, so that what
 * would break a capture on a GPU breaks it here too. */
#include "cpu/driver/work.h"

#include <stdlib.h>

struct ferry_cpu_capture {
    ferry_cpu_capture *next;
    CUgraph graph; /* whose id is also the capture's */
    CUstreamCaptureMode mode;
    pthread_t thread;
    bool broken;
    CUstream *streams; /* the first is where it began */
    size_t stream_count;
};

static ferry_cpu_capture *captures;
static _Thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

static CUresult spoil(ferry_cpu_capture *capture, CUresult cause)
{
    capture->broken = true;
    return cause;
}

static ferry_cpu_capture *find_by_id(uint64_t id)
{
    ferry_cpu_capture *capture = captures;
    while (capture && capture->graph->handle.id != id) {
        capture = capture->next;
    }
    return capture;
}

/* A capture that has a stream of `context` without any of the flags `unless`. */
static ferry_cpu_capture *find_in_context(CUcontext context, unsigned unless)
{
    for (ferry_cpu_capture *capture = captures; capture; capture = capture->next) {
        for (size_t i = 0; i < capture->stream_count; i++) {
            CUstream stream = capture->streams[i];
            if (stream->handle.context == context && !(stream->flags & unless)) {
                return capture;
            }
        }
    }
    return NULL;
}

/* The capture that using `stream` would have to wait for: the legacy stream waits for all blocking
 * streams of its context. */
static ferry_cpu_capture *find_awaited(CUstream stream)
{
    CUcontext context = stream->handle.context;
    return stream == context->legacy ? find_in_context(context, CU_STREAM_NON_BLOCKING) : NULL;
}

static void join(ferry_cpu_capture *capture, CUstream stream)
{
    stream->capture = capture;
    *FERRY_APPEND(capture->streams, capture->stream_count) = stream;
}

static void release(CUstream stream)
{
    stream->capture = NULL;
    ferry_nodes_clear(&stream->tail);
}

/* Ends a capture, and gives its graph. */
static CUgraph finish(ferry_cpu_capture *capture)
{
    ferry_cpu_capture **link = &captures;
    while (*link != capture) {
        link = &(*link)->next;
    }
    *link = capture->next;
    for (size_t i = 0; i < capture->stream_count; i++) {
        release(capture->streams[i]);
    }
    CUgraph graph = capture->graph;
    graph->borrowed = false;
    free(capture->streams);
    free(capture);
    return graph;
}

CUresult ferry_cpu_capture_begin(CUstream stream, CUstreamCaptureMode mode)
{
    if (stream == stream->handle.context->legacy) {
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    }
    if (stream->capture) {
        return CUDA_ERROR_ILLEGAL_STATE;
    }
    ferry_cpu_capture *capture = ferry_alloc(1, sizeof *capture);
    *capture = (ferry_cpu_capture){captures, ferry_cpu_graph_new(), mode, .thread = pthread_self()};
    capture->graph->borrowed = true;
    captures = capture;
    join(capture, stream);
    return CUDA_SUCCESS;
}

/* Whether every node is in `tail`, or is one that another depends on. */
static bool all_joined(CUgraph graph, const ferry_nodes *tail)
{
    bool *followed = ferry_alloc(graph->nodes.count + 1, sizeof *followed), joined = true;
    for (size_t i = 0; i <= graph->nodes.count; i++) {
        const ferry_nodes *before =
            i < graph->nodes.count ? &graph->nodes.items[i]->dependencies : tail;
        for (size_t j = 0; j < before->count; j++) {
            followed[before->items[j]->index] = true;
        }
    }
    for (size_t i = 0; i < graph->nodes.count; i++) {
        joined = joined && followed[i];
    }
    free(followed);
    return joined;
}

CUresult ferry_cpu_capture_end(CUstream stream, CUgraph *graph)
{
    ferry_cpu_capture *capture = stream->capture;
    GIVE(graph, NULL);
    if (!capture) {
        return CUDA_ERROR_ILLEGAL_STATE;
    }
    if (stream != capture->streams[0]) {
        return spoil(capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
    }
    CUresult result = CUDA_SUCCESS;
    if (capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED &&
        !pthread_equal(capture->thread, pthread_self())) {
        result = CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD;
    } else if (capture->broken) {
        result = CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    } else if (!all_joined(capture->graph, &stream->tail)) {
        result = CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
    }
    CUgraph captured = finish(capture);
    if (result || !graph) {
        ferry_cpu_graph_destroy(captured);
    } else {
        *graph = captured;
    }
    return result;
}

void ferry_cpu_capture_leave(CUstream stream)
{
    ferry_cpu_capture *capture = stream->capture;
    if (stream == capture->streams[0]) {
        ferry_cpu_graph_destroy(finish(capture));
        return;
    }
    size_t i = 1;
    while (capture->streams[i] != stream) {
        i++;
    }
    capture->streams[i] = capture->streams[--capture->stream_count];
    release(stream);
}

CUresult ferry_cpu_capture_describe(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                                    CUgraph *graph)
{
    const ferry_cpu_capture *capture = stream->capture;
    if (find_awaited(stream)) {
        return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    }
    GIVE(status, !capture          ? CU_STREAM_CAPTURE_STATUS_NONE
                 : capture->broken ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                   : CU_STREAM_CAPTURE_STATUS_ACTIVE);
    GIVE(id, capture ? capture->graph->handle.id : 0);
    GIVE(graph, capture ? capture->graph : NULL);
    return CUDA_SUCCESS;
}

CUresult ferry_cpu_capture_admit(CUstream stream)
{
    ferry_cpu_capture *awaited = find_awaited(stream);
    if (awaited) {
        return spoil(awaited, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    }
    return stream->capture && stream->capture->broken ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED
                                                      : CUDA_SUCCESS;
}

CUresult ferry_cpu_capture_admit_stream_wait(CUstream stream)
{
    return stream->capture ? spoil(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)
                           : ferry_cpu_capture_admit(stream);
}

CUresult ferry_cpu_capture_admit_context_wait(CUcontext context)
{
    ferry_cpu_capture *capture = find_in_context(context, 0);
    return capture ? spoil(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED) : CUDA_SUCCESS;
}

CUresult ferry_cpu_capture_admit_event_wait(CUevent event)
{
    ferry_cpu_capture *capture = find_by_id(event->capture);
    return capture ? spoil(capture, CUDA_ERROR_CAPTURED_EVENT) : CUDA_SUCCESS;
}

static bool forbids_unsafe_calls(const ferry_cpu_capture *capture)
{
    if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED) {
        return false;
    }
    if (pthread_equal(capture->thread, pthread_self())) {
        return capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED;
    }
    return thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
           capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
}

CUresult ferry_cpu_capture_admit_unsafe_call(void)
{
    CUresult result = CUDA_SUCCESS;
    for (ferry_cpu_capture *capture = captures; capture; capture = capture->next) {
        if (forbids_unsafe_calls(capture)) {
            result = spoil(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
        }
    }
    return result;
}

void ferry_cpu_capture_add(CUstream stream, const ferry_work *work)
{
    CUgraphNode node = ferry_cpu_graph_insert(stream->capture->graph, stream->tail.items,
                                              stream->tail.count, work);
    bool early = work->type == CU_GRAPH_NODE_TYPE_KERNEL && work->kernel.may_start_early;
    for (size_t i = 0; early && i < stream->tail.count; i++) {
        if (stream->tail.items[i]->work.type == CU_GRAPH_NODE_TYPE_KERNEL) {
            ferry_cpu_graph_note_edge(
                stream->tail.items[i], node,
                (CUgraphEdgeData){.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                                  .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC});
        }
    }
    ferry_nodes_clear(&stream->tail);
    ferry_nodes_merge(&stream->tail, &node, 1);
}

void ferry_cpu_capture_record(CUstream stream, CUevent event)
{
    event->capture = stream->capture->graph->handle.id;
    ferry_nodes_clear(&event->tail);
    ferry_nodes_merge(&event->tail, stream->tail.items, stream->tail.count);
}

CUresult ferry_cpu_capture_wait(CUstream stream, CUevent event)
{
    ferry_cpu_capture *capture = find_by_id(event->capture);
    if (!capture) {
        return stream->capture && event->milliseconds != 0
                   ? spoil(stream->capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION)
                   : CUDA_SUCCESS;
    }
    if (stream == stream->handle.context->legacy) {
        return spoil(capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    }
    if (stream->capture && stream->capture != capture) {
        return spoil(stream->capture, spoil(capture, CUDA_ERROR_STREAM_CAPTURE_MERGE));
    }
    if (!stream->capture) {
        join(capture, stream);
    }
    ferry_nodes_merge(&stream->tail, event->tail.items, event->tail.count);
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    ENTER(NEEDS_INIT, mode && *mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    CUstreamCaptureMode previous = thread_mode;
    thread_mode = *mode;
    *mode = previous;
    return CUDA_SUCCESS;
}
