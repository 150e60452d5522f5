/* Kernels that fault or panic. Legacy codes often ignore CUDA's errors, so ferry looks for itself:
 * when a hooked call fails, and before a context or the process ends.
 *
 * A fault voids the run record. A port that panics first writes where and why into host memory,
 * which outlives the context; ferry prints that and stops the process. */
#ifndef FERRY_PRELOAD_FAULTS_H
#define FERRY_PRELOAD_FAULTS_H

#include "preload/session.h"

/* Whether `result` is one of the errors with which a kernel's fault ends its context. */
static inline bool ferry_result_is_fault(CUresult result)
{
    return result >= CUDA_ERROR_ECC_UNCORRECTABLE &&
           (result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_LAUNCH_TIMEOUT ||
            result == CUDA_ERROR_ASSERT || result == CUDA_ERROR_ECC_UNCORRECTABLE ||
            (result >= CUDA_ERROR_HARDWARE_STACK_ERROR && result <= CUDA_ERROR_LAUNCH_FAILED));
}

void ferry_faults_report(CUresult fault);

/* Reports `result` if it is a fault, and returns whether it was. */
static inline bool ferry_faults_notice(CUresult result)
{
    bool is_fault = ferry_result_is_fault(result);
    if (__builtin_expect(is_fault, 0)) {
        ferry_faults_report(result);
    }
    return is_fault;
}

/* Asks a context whether it has faulted, without waiting for it. */
void ferry_faults_look(const ferry_preload_context *context);

void ferry_faults_stop_on_panic(ferry_session *session);

/* Points the ferry_panic_control at `control`, in the current context, to that context's report.
 * If that cannot be done, a panic there is a fault like any other. */
void ferry_faults_connect(const ferry_preload_context *context, CUdeviceptr control);

/* Gives the context a report, unless it has one, and lets the current context reach it. */
void ferry_faults_map_report(ferry_preload_context *context);

/* Likewise for the one in a library, if it has one. */
void ferry_faults_connect_library(const ferry_preload_context *context, CUlibrary library);

/* Likewise for each copy of the kernel file. */
void ferry_faults_connect_ports(const ferry_session *session, const ferry_preload_context *context);

void ferry_faults_arm_now(ferry_session *session, ferry_preload_context *context);

/* Readies the current context, which may be NULL, for the ports' panics. */
static inline void ferry_faults_arm(ferry_session *session, ferry_preload_context *context)
{
    if (context && !atomic_load_explicit(&context->armed, memory_order_acquire)) {
        ferry_faults_arm_now(session, context);
    }
}

#endif
