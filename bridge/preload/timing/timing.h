/* Each kernel's GPU time, from events around a sample of its launches. Nothing here waits for the
 * GPU. Short kernels are sampled more thinly, so the events cost about 2% of the time they cover.
 */
#ifndef FERRY_PRELOAD_TIMING_TIMING_H
#define FERRY_PRELOAD_TIMING_TIMING_H

#include "preload/launch/route.h"

typedef struct ferry_stopwatch ferry_stopwatch;

/* Counts a launch that is about to go into `stream`. Returns NULL unless it is to be timed. */
ferry_stopwatch *ferry_timing_start(ferry_session *session, ferry_preload_context *context,
                                    ferry_time *time, CUstream stream);

/* Counts a launch in a graph that runs as a whole, where it cannot be timed. The caller holds the
 * session's lock. */
static inline void ferry_timing_pass(ferry_time *time)
{
    time->launches++;
    time->sampled_at++;
}

/* Lets the next launch stand for so many of those, which were the same node's. Likewise. */
static inline void ferry_timing_stand_for(ferry_time *time, uint64_t launches)
{
    time->sampled_at -= launches;
}

/* Takes NULL. */
void ferry_timing_stop(ferry_session *session, ferry_stopwatch *watch, CUresult launched);

/* Starts on the site's kernel, or on its port, if this run times kernels. */
static inline ferry_stopwatch *ferry_timing_start_at(const ferry_site *site, bool port)
{
    return site->session->plan.timing && site->original
               ? ferry_timing_start(site->session, site->context,
                                    port ? &site->original->rust_time : &site->original->cpp_time,
                                    ferry_route_stream(site->via))
               : NULL;
}

/* Sends the launch on as it is. */
static inline CUresult ferry_timing_send(const ferry_site *site)
{
    ferry_stopwatch *watch = ferry_timing_start_at(site, false);
    CUresult result = site->via->send(site->via, site->call);
    if (watch) {
        ferry_timing_stop(site->session, watch, result);
    }
    return result;
}

/* Takes in what has finished, and gives up the events, before the context ends. The caller holds
 * the session's lock. */
void ferry_timing_close(ferry_preload_context *context);

/* The estimate for all launches. */
uint64_t ferry_timing_total(const ferry_time *time);

#endif
