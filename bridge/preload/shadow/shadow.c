#include "preload/shadow/shadow.h"

#include "base/number.h"
#include "preload/faults.h"
#include "preload/recorder.h"
#include "preload/shadow/drain.h"
#include "preload/shadow/judge.h"
#include "preload/shadow/memory/checksums.h"
#include "preload/shadow/memory/sides.h"
#include "preload/timing/range.h"
#include "preload/timing/timing.h"

#include <stdlib.h>

static uint64_t sequence; /* guarded by the session's lock */

/* One launch that is to be compared. */
typedef struct {
    ferry_preload_trial trial;
    ferry_divergence when;
    ferry_record_shadow_record *record;
    ferry_text why_not;
    bool launched; /* the original has been sent, and `result` is the driver's answer */
    CUresult result;
} attempt;

static bool rank_is_chosen(const ferry_session *session)
{
    const char *ranks = session->plan.shadow.ranks;
    return !ranks || ferry_rank_listed(ranks, session->rank.rank < 0 ? 0 : session->rank.rank) > 0;
}

static bool is_sampled(const ferry_session *session, ferry_shadow *shadow)
{
    const ferry_protocol_shadow_plan *plan = &session->plan.shadow;
    uint64_t before = shadow->launches++;
    bool sampled = before >= plan->skip && (before - plan->skip) % plan->every == 0 &&
                   shadow->sampled < plan->count && rank_is_chosen(session);
    shadow->sampled += sampled;
    return sampled;
}

/* Runs the original, which the program goes on with. */
static void run_original(attempt *a)
{
    ferry_preload_trial *trial = &a->trial;
    const ferry_site *site = trial->site;
    ferry_workspace *workspace = trial->workspace;
    uint64_t census = trial->observed ? 0 : ferry_checksums_take(trial);
    ferry_stopwatch *watch = ferry_timing_start_at(site, false);
    FERRY_WORKSPACE_DO(workspace, cuEventRecord(workspace->events[2], workspace->stream));
    a->result = site->via->send(site->via, site->call);
    a->launched = true;
    FERRY_WORKSPACE_DO(workspace, cuEventRecord(workspace->events[3], workspace->stream));
    ferry_timing_stop(site->session, watch, a->result);
    if (!trial->observed) {
        ferry_sides_settle(workspace, (ferry_settling){.marks_changes = true});
    }
    if (!trial->observed && ferry_checksums_take(trial) != census) {
        ferry_text_printf(&a->why_not,
                          "memory changed that ferry had no copy of, and it cannot see where the "
                          "original writes, since %s",
                          trial->cpp.twins->survey.obstacle);
    }
}

static void run_both(attempt *a)
{
    ferry_preload_trial *trial = &a->trial;
    const ferry_site *site = trial->site;
    ferry_workspace *workspace = trial->workspace;
    CUresult port_result = ferry_preload_trial_run_port(trial, &a->why_not);
    if (!a->why_not.length) {
        run_original(a);
    }
    bool ran = a->launched && a->result == CUDA_SUCCESS && !a->why_not.length;
    if (ran && port_result == CUDA_SUCCESS) {
        ferry_preload_judge_launch(trial, a->when, a->record, &a->why_not);
    }
    FERRY_WORKSPACE_DO(workspace, cuStreamSynchronize(workspace->stream));
    free(ferry_preload_trial_take_panic(trial));
    if (ran && port_result != CUDA_SUCCESS && !workspace->error) {
        ferry_call_refuse_launch(site->session, site->original, site->call, port_result);
    }
    if (workspace->error) {
        /* Whatever the program's memory now holds, it may not be the original's results. */
        ferry_session_trouble(
            site->session,
            "shadowing %s failed on the device (%s), so this run's results are void\n"
            "  If a kernel faulted, --device cpu --check shows where.",
            site->original->signature.name, ferry_driver_error(workspace->error));
    }
}

static void try_to_compare(attempt *a, const ferry_site *site)
{
    ferry_kernel_arguments *arguments = ferry_alloc(1, sizeof *arguments);
    ferry_call port = *site->call;
    if (ferry_call_swap(site->session, site->original, NULL, arguments, &port)) {
        ferry_faults_arm(site->session, site->context);
        if (ferry_preload_trial_open(site, &port, false, &a->trial, &a->why_not) &&
            (a->trial.observed || ferry_checksums_suffice(&a->trial, &a->why_not))) {
            run_both(a);
        }
        ferry_preload_trial_close(&a->trial);
    }
    free(arguments);
}

CUresult ferry_shadow_launch(const ferry_site *site)
{
    ferry_session *session = site->session;
    ferry_shadow *shadow = site->original ? site->original->shadow : NULL;
    attempt a = {.record = shadow ? &shadow->record : NULL};
    pthread_mutex_lock(&session->lock);
    bool sampled = shadow && is_sampled(session, shadow);
    if (shadow) {
        a.when = (ferry_divergence){.launch = shadow->launches, .sequence = ++sequence};
    }
    if (!sampled) {
        a.result = ferry_timing_send(site);
    }
    if (!sampled && shadow) {
        shadow->record.skipped += a.result == CUDA_SUCCESS;
    }
    pthread_mutex_unlock(&session->lock);
    if (!sampled) {
        return a.result;
    }

    locale_t locale = ferry_locale_enter();
    if (ferry_drain_begin(session, &a.why_not)) {
        ferry_range_push("ferry shadow: ", site->original->port->name);
        try_to_compare(&a, site);
        ferry_range_pop();
        ferry_drain_end(session);
    }
    ferry_locale_leave(locale);
    pthread_mutex_lock(&session->lock);
    if (!a.launched) {
        a.result = ferry_timing_send(site);
    }
    if (a.why_not.length && !a.record->why_not && a.result == CUDA_SUCCESS) {
        a.record->why_not = ferry_text_take(&a.why_not);
    }
    if (a.record->first.sequence == a.when.sequence) {
        ferry_recorder_write(session, false); /* in case the job does not live to the end */
    }
    pthread_mutex_unlock(&session->lock);
    free(a.why_not.data);
    return a.result;
}

const ferry_record_shadow_record *ferry_shadow_describe(const ferry_session *session,
                                                        const ferry_original *original)
{
    if (!original->shadow) {
        return NULL;
    }
    ferry_record_shadow_record *record = &original->shadow->record;
    record->skipped = rank_is_chosen(session) ? record->skipped : original->originals;
    if (!record->why_not && original->originals > record->compared + record->skipped) {
        record->why_not = original->refusal ? "the port was refused" : original->graph_obstacle;
    }
    return record;
}
