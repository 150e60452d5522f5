#include "preload/shadow/drain.h"

#include "preload/hook/hooks.h"

static pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;
static int captures; /* changed only with the gate held for writing */

static bool is_capturing(CUstream stream)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    ferry_driver.cuStreamIsCapturing(stream, &status);
    return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

CUresult ferry_on_capture_edge(ferry_next next, FERRY_WORDS)
{
    const ferry_session *session = ferry_session_current;
    CUstream stream = a ? (CUstream)a : next.per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
    if (!session || !session->plan.inspecting || stream == CU_STREAM_LEGACY) {
        return ferry_preload_pass_on(next, a, b, c, d, e, f);
    }
    pthread_rwlock_wrlock(&gate);
    captures -= is_capturing(stream);
    CUresult result = ferry_preload_pass_on(next, a, b, c, d, e, f);
    captures += is_capturing(stream);
    pthread_rwlock_unlock(&gate);
    return result;
}

bool ferry_drain_begin(ferry_session *session, ferry_text *why)
{
    pthread_rwlock_rdlock(&gate);
    /* First without the lock: a kernel here may be waiting, as NCCL's do, for one that another
     * thread is about to launch on another device. */
    CUresult result = captures ? CUDA_SUCCESS : ferry_driver.cuCtxSynchronize();
    pthread_mutex_lock(&session->lock);
    if (!captures && result == CUDA_SUCCESS) {
        result = ferry_driver.cuCtxSynchronize();
    }
    if (captures) {
        ferry_text_add(why, "another stream was being captured, so the GPU could not be drained");
    } else if (result != CUDA_SUCCESS) {
        ferry_text_printf(why, "earlier work had failed (%s)", ferry_driver_error(result));
    } else {
        return true;
    }
    ferry_drain_end(session);
    return false;
}

void ferry_drain_end(ferry_session *session)
{
    pthread_mutex_unlock(&session->lock);
    pthread_rwlock_unlock(&gate);
}
