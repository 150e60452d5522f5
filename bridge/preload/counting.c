#include "preload/counting.h"

#include "base/file.h"
#include "base/log.h"
#include "base/path.h"
#include "preload/recorder.h"
#include "preload/shadow/shadow.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define POLL_MICROSECONDS (100 * 1000)
#define LEAST_QUIET_LAUNCHES 32

/* Of the kernels that have a port. */
typedef struct {
    uint64_t launches;
    uint64_t wanted; /* those of them that were made before their kernel had its count */
    size_t counted;  /* ports whose kernels all have their count */
} counts;

/* A launch that cannot be compared makes the verdict trouble, so there is no more to wait for. */
static bool has_count(const ferry_session *session, const ferry_original *original)
{
    const ferry_record_shadow_record *record = ferry_shadow_describe(session, original);
    return !record || record->why_not || record->compared >= session->plan.shadow.count;
}

static counts count_launches(const ferry_session *session)
{
    counts all = {0};
    for (size_t p = 0; p < session->kernels.port_count; p++) {
        bool seen = false, counted = true;
        for (size_t i = 0; i < session->original_count; i++) {
            const ferry_original *original = session->originals[i];
            if (original->port == &session->kernels.ports[p]) {
                bool full = has_count(session, original);
                all.launches += original->originals;
                all.wanted += full ? session->plan.shadow.count : original->originals;
                seen = true;
                counted &= full;
            }
        }
        all.counted += seen && counted;
    }
    return all;
}

/* A kernel that sets the job up never gets its count, and some run only in other ranks. So it is
 * also enough if the process has gone on for as long again with kernels that have theirs. */
static void *watch(void *context)
{
    ferry_session *session = context;
    char *stop = ferry_path_join(session->plan.records, FERRY_PLAN_STOP);
    counts last = {0}; /* when a launch was last wanted */
    for (int progress = FERRY_RECORD_COMPARING; progress != FERRY_RECORD_CUT_SHORT;) {
        usleep(POLL_MICROSECONDS);
        bool stopping = ferry_path_taken(stop);
        pthread_mutex_lock(&session->lock);
        counts now = count_launches(session);
        bool news = now.wanted != last.wanted;
        last = news ? now : last;
        bool counted = now.counted == session->kernels.port_count ||
                       now.launches >= 2 * last.launches + LEAST_QUIET_LAUNCHES;
        progress = stopping  ? FERRY_RECORD_CUT_SHORT
                   : counted ? FERRY_RECORD_COUNTED
                             : FERRY_RECORD_COMPARING;
        if (!session->ended && (progress != session->progress || (news && counted))) {
            session->progress = progress;
            ferry_recorder_write(session, false);
        }
        pthread_mutex_unlock(&session->lock);
    }
    free(stop);
    return NULL;
}

void ferry_counting_start(ferry_session *session)
{
    if (!session->plan.shadow.then_stop) {
        return;
    }
    /* A process that starts as the job is being ended may not live to its first look. */
    char *stop = ferry_path_join(session->plan.records, FERRY_PLAN_STOP);
    session->progress = ferry_path_taken(stop) ? FERRY_RECORD_CUT_SHORT : FERRY_RECORD_COMPARING;
    free(stop);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    int error = pthread_create(&thread, NULL, watch, session);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error) {
        ferry_warn("--then-stop cannot end this job, since no thread starts: %s", strerror(error));
    } else {
        pthread_detach(thread);
    }
}
