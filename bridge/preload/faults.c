#include "preload/faults.h"

#include "preload/hook/hooks.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void ferry_faults_stop_on_panic(ferry_session *session)
{
    pthread_mutex_lock(&session->lock);
    for (size_t i = 0; i < session->context_count; i++) {
        const ferry_panic_report *report = session->contexts[i]->panic;
        if (report && __atomic_load_n(&report->site, __ATOMIC_ACQUIRE)) {
            ferry_text text = {0};
            ferry_panic_describe(&session->kernels.manifest, report, &text);
            ferry_session_trouble(session, "%s", text.data);
            ferry_session_stop(session);
        }
    }
    pthread_mutex_unlock(&session->lock);
}

void ferry_faults_report(CUresult fault)
{
    ferry_session *session = ferry_session_current;
    if (!session) {
        return;
    }
    pthread_mutex_lock(&session->lock);
    ferry_faults_stop_on_panic(session);
    if (!session->trouble) {
        ferry_session_trouble(session,
                              "a kernel faulted (%s), so this run's results are void\n"
                              "  compute-sanitizer, or --device cpu --check, shows where.",
                              ferry_driver_error(fault));
    }
    pthread_mutex_unlock(&session->lock);
}

void ferry_faults_look(const ferry_preload_context *context)
{
    CUresult result = ferry_driver.cuCtxPushCurrent(context->context);
    if (result == CUDA_SUCCESS) {
        CUcontext popped;
        result = ferry_driver.cuStreamQuery(CU_STREAM_PER_THREAD);
        ferry_driver.cuCtxPopCurrent(&popped);
    }
    ferry_faults_notice(result);
}

CUresult ferry_on_wait(ferry_next next, FERRY_WORDS)
{
    return ferry_preload_pass_on(next, a, b, c, d, e, f);
}

void ferry_faults_connect(const ferry_preload_context *context, CUdeviceptr control)
{
    /* A stream of its own, so that this neither waits for the program's work nor joins a capture.
     */
    CUdeviceptr report;
    CUstream stream;
    if (context->panic &&
        ferry_driver.cuMemHostGetDevicePointer(&report, context->panic, 0) == CUDA_SUCCESS &&
        ferry_driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING) == CUDA_SUCCESS) {
        ferry_panic_control fresh = {report, .survive = context->survives};
        ferry_driver.cuMemcpyHtoDAsync(control, &fresh, sizeof fresh, stream);
        ferry_driver.cuStreamSynchronize(stream);
        ferry_driver.cuStreamDestroy(stream);
    }
}

void ferry_faults_connect_library(const ferry_preload_context *context, CUlibrary library)
{
    CUdeviceptr control;
    if (context->panic && library &&
        ferry_driver.cuLibraryGetGlobal(&control, NULL, library, FERRY_PANIC_SYMBOL) ==
            CUDA_SUCCESS) {
        ferry_faults_connect(context, control);
    }
}

void ferry_faults_connect_ports(const ferry_session *session, const ferry_preload_context *context)
{
    for (size_t i = 0; i < session->library_count; i++) {
        ferry_faults_connect_library(context, session->libraries[i].library);
    }
}

void ferry_faults_map_report(ferry_preload_context *context)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    if (!context->panic) {
        void *memory = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        context->panic = memory == MAP_FAILED ? NULL : memory;
    }
    if (context->panic) {
        /* This fails, harmlessly, in a context that has outlived a release. */
        ferry_driver.cuMemHostRegister(context->panic, page, CU_MEMHOSTREGISTER_DEVICEMAP);
    }
}

void ferry_faults_arm_now(ferry_session *session, ferry_preload_context *context)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    ferry_driver.cuThreadExchangeStreamCaptureMode(&mode);
    pthread_mutex_lock(&session->lock);
    if (!context->armed && session->kernels.manifest.panic_site_count) {
        context->survives = session->plan.shadowing;
        ferry_faults_map_report(context);
        ferry_faults_connect_ports(session, context);
    }
    context->armed = true;
    pthread_mutex_unlock(&session->lock);
    ferry_driver.cuThreadExchangeStreamCaptureMode(&mode);
}
