/* Streams and events. */
#include "cpu/driver/work.h"

#include <time.h>

static CUstream create(CUcontext context)
{
    return ferry_cpu_handle_new(FERRY_HANDLE_STREAM, context, sizeof(struct CUstream_st));
}

static CUstream legacy_stream(CUcontext context)
{
    if (!context->legacy) {
        context->legacy = create(context);
        context->legacy->implicit = true;
    }
    return context->legacy;
}

static CUstream own_stream(CUcontext context)
{
    static _Thread_local struct {
        CUstream stream;
        uint64_t id;
    } streams[FERRY_CONTEXT_LIMIT];
    CUstream stream = streams[context->slot].stream;
    if (!ferry_cpu_handle_is(stream, FERRY_HANDLE_STREAM) ||
        stream->handle.id != streams[context->slot].id) {
        stream = streams[context->slot].stream = create(context);
        streams[context->slot].id = stream->handle.id;
        stream->implicit = true;
    }
    return stream;
}

CUresult ferry_stream_resolve(CUstream fallback, CUstream *stream)
{
    CUstream given = *stream ? *stream : fallback;
    if (given != CU_STREAM_LEGACY && given != CU_STREAM_PER_THREAD) {
        TRY(ferry_cpu_handle_check(given, FERRY_HANDLE_STREAM));
        return given->handle.context->fault;
    }
    CUcontext context = ferry_context_current();
    TRY(ferry_context_check(context));
    *stream = given == CU_STREAM_LEGACY ? legacy_stream(context) : own_stream(context);
    return CUDA_SUCCESS;
}

CUresult ferry_stream_submit(CUstream stream, ferry_work *work)
{
    CUresult result = ferry_cpu_capture_admit(stream);
    if (!result && stream->capture) {
        ferry_cpu_capture_add(stream, work);
        return CUDA_SUCCESS;
    }
    result = result ? result : ferry_work_run(work);
    ferry_work_free(work);
    return result;
}

void ferry_stream_set_priority(CUstream stream, int priority)
{
    priority = priority < FERRY_DEVICE_HIGHEST_PRIORITY ? FERRY_DEVICE_HIGHEST_PRIORITY : priority;
    stream->priority = priority > 0 ? 0 : priority;
}

void ferry_stream_destroy(void *handle)
{
    CUstream stream = handle;
    if (stream->capture) {
        ferry_cpu_capture_leave(stream);
    }
    ferry_cpu_handle_free(stream);
}

FERRY_CUDA_API CUresult cuStreamCreateWithPriority(CUstream *stream, unsigned flags, int priority)
{
    ENTER(NEEDS_CONTEXT, stream && flags <= CU_STREAM_NON_BLOCKING);
    *stream = create(ferry_context_current());
    (*stream)->flags = flags;
    ferry_stream_set_priority(*stream, priority);
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    return cuStreamCreateWithPriority(stream, flags, 0);
}

FERRY_CUDA_API CUresult cuStreamDestroy(CUstream stream)
{
    ENTER(NEEDS_INIT, true);
    if (!ferry_cpu_handle_is(stream, FERRY_HANDLE_STREAM) || stream->implicit) {
        return CUDA_ERROR_INVALID_HANDLE;
    }
    ferry_stream_destroy(stream);
    return CUDA_SUCCESS;
}
FERRY_CUDA_ALIAS(cuStreamDestroy_v2, cuStreamDestroy);

void ferry_event_stamp(CUevent event)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    event->milliseconds = (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
    event->capture = 0;
}

void ferry_event_destroy(void *handle)
{
    CUevent event = handle;
    ferry_nodes_clear(&event->tail);
    ferry_cpu_handle_free(event);
}

FERRY_CUDA_API CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    ENTER(NEEDS_CONTEXT, event && flags < 2 * CU_EVENT_INTERPROCESS);
    *event = ferry_cpu_handle_new(FERRY_HANDLE_EVENT, ferry_context_current(), sizeof **event);
    (*event)->flags = flags;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuEventDestroy(CUevent event)
{
    ENTER(NEEDS_INIT, true);
    TRY(ferry_cpu_handle_check(event, FERRY_HANDLE_EVENT));
    ferry_event_destroy(event);
    return CUDA_SUCCESS;
}
FERRY_CUDA_ALIAS(cuEventDestroy_v2, cuEventDestroy);

static CUresult check_complete(CUevent event)
{
    TRY(ferry_cpu_handle_check(event, FERRY_HANDLE_EVENT));
    TRY(event->handle.context->fault);
    return ferry_cpu_capture_admit_event_wait(event);
}

FERRY_CUDA_API CUresult cuEventSynchronize(CUevent event)
{
    ENTER(NEEDS_INIT, true);
    TRY(check_complete(event));
    return ferry_cpu_capture_admit_unsafe_call();
}
FERRY_CUDA_ALIAS(cuEventQuery, cuEventSynchronize);

FERRY_CUDA_API CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end)
{
    ENTER(NEEDS_INIT, milliseconds);
    TRY(check_complete(start));
    TRY(check_complete(end));
    if ((start->flags | end->flags) & CU_EVENT_DISABLE_TIMING || start->milliseconds == 0 ||
        end->milliseconds == 0) {
        return CUDA_ERROR_INVALID_HANDLE;
    }
    *milliseconds = (float)(end->milliseconds - start->milliseconds);
    return CUDA_SUCCESS;
}
FERRY_CUDA_ALIAS(cuEventElapsedTime_v2, cuEventElapsedTime);
