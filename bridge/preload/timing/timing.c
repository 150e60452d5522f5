#include "preload/timing/timing.h"

#include "base/system/float_mode.h"
#include <stdlib.h>

enum {
    WATCHES = 512,       /* of a context; a launch that finds all in use is not timed */
    ALWAYS_TIMED = 16,   /* of a kernel's first launches */
    SPACING_NS = 400000, /* of GPU time between samples */
    WIDEST_GAP = 32      /* in launches */
};

struct ferry_stopwatch {
    CUevent events[2];
    CUstream stream;
    ferry_time *time; /* NULL if the sample is void */
    uint64_t weight;  /* the launches that it stands for */
    bool stopped;
};

typedef struct ferry_stopwatches {
    ferry_stopwatch ring[WATCHES];
    size_t first;
    size_t count;
} stopwatches;

/* Returns false if the watch is still running. */
static bool read_watch(const ferry_stopwatch *watch)
{
    float milliseconds = 0;
    CUresult result = !watch->stopped ? CUDA_ERROR_NOT_READY
                      : !watch->time  ? CUDA_ERROR_INVALID_VALUE
                                      : ferry_driver.cuEventQuery(watch->events[1]);
    if (result == CUDA_SUCCESS &&
        ferry_driver.cuEventElapsedTime(&milliseconds, watch->events[0], watch->events[1]) ==
            CUDA_SUCCESS) {
        watch->time->ns += 1e6 * milliseconds * (double)watch->weight;
        watch->time->covered += watch->weight;
    }
    return result != CUDA_ERROR_NOT_READY;
}

static void collect(stopwatches *all)
{
    /* A query must not count against another thread's capture. */
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    ferry_driver.cuThreadExchangeStreamCaptureMode(&mode);
    while (all->count && read_watch(&all->ring[all->first])) {
        all->first = (all->first + 1) % WATCHES;
        all->count--;
    }
    ferry_driver.cuThreadExchangeStreamCaptureMode(&mode);
}

/* The gaps vary, or a kernel that takes turns on six faces might only be seen on one. */
static uint64_t next_gap(const ferry_time *time)
{
    if (time->launches < ALWAYS_TIMED) {
        return 1;
    }
    double usual = time->ns > 0 ? SPACING_NS * (double)time->covered / time->ns : WIDEST_GAP;
    uint64_t mean = usual < 1 ? 1 : usual > WIDEST_GAP ? WIDEST_GAP : (uint64_t)usual;
    return 1 + ferry_hash_mix(time->launches) % (2 * mean - 1);
}

static ferry_stopwatch *take_watch(ferry_preload_context *context, ferry_time *time,
                                   CUstream stream)
{
    if (!context->stopwatches) {
        context->stopwatches = ferry_alloc(1, sizeof *context->stopwatches);
    }
    stopwatches *all = context->stopwatches;
    if (all->count >= ALWAYS_TIMED) {
        collect(all);
    }
    if (all->count == WATCHES) {
        return NULL;
    }
    ferry_stopwatch *watch = &all->ring[(all->first + all->count++) % WATCHES];
    for (int i = 0; i < 2 && !watch->events[1]; i++) {
        if (!watch->events[i]) {
            ferry_driver.cuEventCreate(&watch->events[i], CU_EVENT_DEFAULT);
        }
    }
    *watch = (ferry_stopwatch){{watch->events[0], watch->events[1]},
                               stream,
                               time,
                               time->launches - time->sampled_at,
                               false};
    time->sampled_at = time->launches;
    time->gap = next_gap(time);
    return watch;
}

ferry_stopwatch *ferry_timing_start(ferry_session *session, ferry_preload_context *context,
                                    ferry_time *time, CUstream stream)
{
    FERRY_DEFAULT_FLOAT_MODE;
    pthread_mutex_lock(&session->lock);
    bool due = ++time->launches - time->sampled_at >= time->gap;
    ferry_stopwatch *watch = due && context ? take_watch(context, time, stream) : NULL;
    pthread_mutex_unlock(&session->lock);
    if (watch && ferry_driver.cuEventRecord(watch->events[0], stream) != CUDA_SUCCESS) {
        watch->time = NULL;
    }
    return watch;
}

void ferry_timing_stop(ferry_session *session, ferry_stopwatch *watch, CUresult launched)
{
    if (!watch) {
        return;
    }
    bool sound = launched == CUDA_SUCCESS &&
                 ferry_driver.cuEventRecord(watch->events[1], watch->stream) == CUDA_SUCCESS;
    pthread_mutex_lock(&session->lock);
    watch->time = sound ? watch->time : NULL;
    watch->stopped = true;
    pthread_mutex_unlock(&session->lock);
}

void ferry_timing_close(ferry_preload_context *context)
{
    FERRY_DEFAULT_FLOAT_MODE;
    stopwatches *all = context->stopwatches;
    CUcontext popped;
    if (all && ferry_driver.cuCtxPushCurrent(context->context) == CUDA_SUCCESS) {
        for (size_t i = 0; i < all->count; i++) {
            read_watch(&all->ring[(all->first + i) % WATCHES]);
        }
        for (size_t i = 0; i < WATCHES; i++) {
            for (size_t end = 0; end < 2; end++) {
                if (all->ring[i].events[end]) {
                    ferry_driver.cuEventDestroy(all->ring[i].events[end]);
                }
            }
        }
        ferry_driver.cuCtxPopCurrent(&popped);
    }
    free(all);
    context->stopwatches = NULL;
}

uint64_t ferry_timing_total(const ferry_time *time)
{
    return time->covered ? (uint64_t)(time->ns / (double)time->covered * (double)time->launches)
                         : 0;
}
