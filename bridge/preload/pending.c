#include "preload/pending.h"

#include "base/log.h"
#include "preload/faults.h"
#include "preload/hook/hooks.h"

#include <stdlib.h>
#include <time.h>

enum {
    PATIENCE_SECONDS = 5,
    POLLS_A_SECOND = 1000
};

/* A stream that a port was launched in. A context's legacy stream stands for its per-thread ones
 * too, since it waits for them. Launches find these without a lock, so they are reused, not freed.
 */
typedef struct ferry_pending {
    CUcontext context; /* NULL while this is unused */
    CUdevice device;
    CUstream stream;       /* NULL once `end` has taken its place */
    CUevent end;           /* follows all that was in the stream */
    atomic_bool port_last; /* no C++ kernel came later, so if the stream is busy, a port is */
} pending;

static bool exit_handled; /* guarded by the session's lock */

/* Makes the stream's context current, in a way that does not count against any capture. */
static bool enter(CUcontext context, CUstreamCaptureMode *mode)
{
    if (ferry_driver.cuCtxPushCurrent(context) != CUDA_SUCCESS) {
        return false;
    }
    *mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    ferry_driver.cuThreadExchangeStreamCaptureMode(mode);
    return true;
}

static void leave(CUstreamCaptureMode mode)
{
    CUcontext popped;
    ferry_driver.cuThreadExchangeStreamCaptureMode(&mode);
    ferry_driver.cuCtxPopCurrent(&popped);
}

static const void *key_of(CUcontext context, CUstream stream)
{
    return stream == CU_STREAM_LEGACY ? (void *)context : stream;
}

/* Lets go of the stream, and keeps an event at its end. */
static void mark_end(ferry_session *session, pending *work)
{
    CUstreamCaptureMode mode;
    CUstreamCaptureStatus status;
    if (enter(work->context, &mode)) {
        CUresult result = ferry_driver.cuStreamIsCapturing(work->stream, &status);
        if (result == CUDA_SUCCESS && status == CU_STREAM_CAPTURE_STATUS_NONE) {
            result = ferry_driver.cuEventCreate(&work->end, CU_EVENT_DISABLE_TIMING);
            result = result ? result : ferry_driver.cuEventRecord(work->end, work->stream);
        }
        leave(mode);
        ferry_faults_notice(result);
    }
    ferry_map_set(&session->pending_streams, key_of(work->context, work->stream), NULL);
    work->stream = NULL;
}

/* Frees `work` if its end has been reached, or in any case with `give_up`. Returns whether it was
 * still running. */
static bool check_end(pending *work, bool give_up)
{
    CUresult result = CUDA_SUCCESS;
    CUstreamCaptureMode mode;
    if (enter(work->context, &mode)) {
        result = work->end ? ferry_driver.cuEventQuery(work->end) : CUDA_SUCCESS;
        if (work->end && (result != CUDA_ERROR_NOT_READY || give_up)) {
            ferry_driver.cuEventDestroy(work->end);
        }
        leave(mode);
    }
    if (result != CUDA_ERROR_NOT_READY || give_up) {
        work->context = NULL;
        work->end = NULL;
    }
    ferry_faults_notice(result);
    return result == CUDA_ERROR_NOT_READY;
}

static void report_unfinished(ferry_session *session, bool is_port)
{
    if (is_port) {
        ferry_session_trouble(session,
                              "a port had not finished %d s after the program was done with the "
                              "GPU, so a panic or a fault in it would go unseen\n"
                              "  Let the program wait for its last launch. If that hangs, the port "
                              "or a kernel before it does not end.",
                              PATIENCE_SECONDS);
    } else if (session->plan.records) {
        ferry_warn("a stream that ports ran in was still busy %d s after the program was done with "
                   "the GPU. Its last kernel is no port, so ferry waits no longer.",
                   PATIENCE_SECONDS);
    }
}

/* With neither a context nor a device, it is for all. The lock is free between polls: a port may be
 * waiting for a launch that another thread has yet to make. */
void ferry_pending_settle(CUcontext context, CUdevice device)
{
    ferry_session *session = ferry_session_current;
    bool all = !context && device == CU_DEVICE_INVALID;
    bool running = session;
    for (int polls_left = PATIENCE_SECONDS * POLLS_A_SECOND; running && polls_left-- > 0;) {
        bool port_running = running = false;
        pthread_mutex_lock(&session->lock);
        for (size_t i = 0; i < session->pending_count; i++) {
            pending *work = session->pending[i];
            if (work->context && (all || work->context == context || work->device == device)) {
                if (work->stream) {
                    mark_end(session, work);
                }
                bool busy = check_end(work, !polls_left);
                running |= busy;
                port_running |= busy && work->port_last;
            }
        }
        if (running && !polls_left) {
            report_unfinished(session, port_running);
        }
        pthread_mutex_unlock(&session->lock);
        if (running) {
            nanosleep(&(struct timespec){0, 1000000000 / POLLS_A_SECOND}, NULL);
        }
    }
}

/* A later exit handler that launches a port registers this again. */
static void settle_at_exit(void)
{
    ferry_session *session = ferry_session_current;
    if (session) {
        ferry_pending_settle(NULL, CU_DEVICE_INVALID);
        pthread_mutex_lock(&session->lock);
        exit_handled = false;
        pthread_mutex_unlock(&session->lock);
    }
}

/* Streams that were destroyed while busy make room here, once they have run dry. */
static pending *find_unused(ferry_session *session)
{
    for (size_t i = 0; i < session->pending_count; i++) {
        pending *work = session->pending[i];
        if (!work->context || (!work->stream && !check_end(work, false))) {
            return work;
        }
    }
    return *FERRY_APPEND(session->pending, session->pending_count) =
               ferry_alloc(1, sizeof(pending));
}

static void add(ferry_session *session, CUcontext context, CUstream stream)
{
    CUstreamCaptureMode mode;
    pthread_mutex_lock(&session->lock);
    /* A launch runs in its stream's context, which need not be the current one. */
    if (!ferry_map_get(&session->pending_streams, key_of(context, stream)) &&
        (stream == CU_STREAM_LEGACY ||
         ferry_driver.cuStreamGetCtx(stream, &context) == CUDA_SUCCESS) &&
        enter(context, &mode)) {
        pending *work = find_unused(session);
        work->context = context;
        work->stream = stream;
        work->port_last = true;
        ferry_driver.cuCtxGetDevice(&work->device);
        leave(mode);
        ferry_map_set(&session->pending_streams, key_of(context, stream), work);
        exit_handled = exit_handled || atexit(settle_at_exit) == 0;
    }
    pthread_mutex_unlock(&session->lock);
}

static bool set_last(ferry_session *session, const void *key, bool is_port)
{
    pending *work = key ? ferry_map_get(&session->pending_streams, key) : NULL;
    if (work) {
        atomic_store_explicit(&work->port_last, is_port, memory_order_relaxed);
    }
    return work;
}

void ferry_pending_note(ferry_session *session, const ferry_preload_context *context,
                        CUstream stream, bool is_port)
{
    CUcontext current = context ? context->context : NULL;
    stream = stream == CU_STREAM_PER_THREAD ? CU_STREAM_LEGACY : stream;
    const void *key = key_of(current, stream);
    if (!set_last(session, key, is_port) && is_port && key) {
        add(session, current, stream);
    } else if (!is_port && stream != CU_STREAM_LEGACY) {
        set_last(session, current, false); /* the legacy stream may wait for this one */
    }
}

CUresult ferry_on_stream_destroy(ferry_next next, CUstream stream)
{
    ferry_session *session = ferry_session_current;
    if (session && stream) {
        pthread_mutex_lock(&session->lock);
        pending *work = ferry_map_get(&session->pending_streams, stream);
        if (work) {
            mark_end(session, work);
        }
        pthread_mutex_unlock(&session->lock);
    }
    return ((CUresult(*)(CUstream))next.function)(stream);
}
