/* Passing a launch on through the driver function that the program called. */
#ifndef FERRY_PRELOAD_LAUNCH_ROUTE_H
#define FERRY_PRELOAD_LAUNCH_ROUTE_H

#include "preload/hook/function_attributes.h"
#include "preload/hook/hooks.h"
#include "preload/launch/call.h"

typedef struct ferry_route {
    ferry_next next;
    CUresult (*send)(const struct ferry_route *route, const ferry_call *call);
    CUstream stream;
} ferry_route;

/* A launch that the program has asked for, and all that is known of it. */
typedef struct {
    ferry_session *session;
    ferry_preload_context *context; /* NULL if the thread has none */
    ferry_original *original;       /* NULL if the driver cannot name the kernel */
    const ferry_route *via;
    const ferry_call *call;
} ferry_site;

/* The launch's stream, by a handle that means the same in every driver function. */
static inline CUstream ferry_route_stream(const ferry_route *via)
{
    return via->stream            ? via->stream
           : via->next.per_thread ? CU_STREAM_PER_THREAD
                                  : CU_STREAM_LEGACY;
}

/* The same for all launches into one stream, and for no others, whichever thread makes them. */
static inline const void *ferry_route_stream_identity(CUstream stream)
{
    return stream == CU_STREAM_PER_THREAD ? (void *)pthread_self() : (void *)stream;
}

/* Whether `own` is the first identity that was offered for `first`, which starts as NULL. */
static inline bool ferry_route_is_first(const void *own, const void *_Atomic *first)
{
    const void *known = atomic_load_explicit(first, memory_order_relaxed);
    return (!known && atomic_compare_exchange_strong(first, &known, own)) || known == own;
}

static inline bool ferry_route_is_capturing(const ferry_route *via)
{
    CUstream stream = ferry_route_stream(via);
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (stream != CU_STREAM_LEGACY) {
        ferry_driver.cuStreamIsCapturing(stream, &status);
    }
    return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

/* Launches `other`, a CUkernel, in place of `call`, with the attributes that the program set. */
static inline CUresult ferry_route_send_instead(const ferry_route *via, const ferry_call *call,
                                                const ferry_call *other)
{
    CUresult result = via->send(via, other);
    if (result != CUDA_SUCCESS) {
        ferry_function_attributes_copy(ferry_handle_identify(call->function), other->function);
        result = via->send(via, other);
    }
    return result;
}

#endif
