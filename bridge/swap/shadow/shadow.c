#include "swap/shadow/shadow.h"

#include "core/number.h"
#include "swap/capture.h"
#include "swap/faults.h"
#include "swap/range.h"
#include "swap/recorder.h"
#include "swap/shadow/drain.h"
#include "swap/shadow/explain.h"
#include "swap/shadow/findings.h"
#include "swap/shadow/noise.h"
#include "swap/timing.h"

#include <stdlib.h>
#include <string.h>

static uint64_t sequence; /* guarded by the session's lock */

/* One launch that is to be compared. */
typedef struct {
    ferry_trial trial;
    ferry_divergence when;
    ferry_shadow_record *record;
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
    const ferry_shadow_plan *plan = &session->plan.shadow;
    uint64_t before = shadow->launches++;
    bool sampled = before >= plan->skip && (before - plan->skip) % plan->every == 0 &&
                   shadow->sampled < plan->count && rank_is_chosen(session);
    shadow->sampled += sampled;
    return sampled;
}

/* --rel-to-max needs a first pass. It takes the largest of the values that differ, since the rest
 * of an allocation may hold anything. */
static void compare(ferry_trial *trial, const ferry_tolerance *tolerance)
{
    ferry_tolerance *each = ferry_alloc(trial->pieces.count, sizeof *each);
    if (!tolerance->of_largest || !ferry_trial_same(trial, FERRY_SIDE_OTHER)) {
        for (size_t i = 0; i < trial->pieces.count; i++) {
            each[i] = trial->pieces.items[i].tolerant ? *tolerance : (ferry_tolerance){0};
            each[i].absolute =
                ferry_larger(each[i].absolute, each[i].of_largest * trial->tallies[i].largest);
        }
        ferry_bench_compare(trial->bench, &trial->pieces, FERRY_SIDE_OTHER, each, trial->tallies);
    }
    free(each);
}

static void note_divergence(attempt *a, const ferry_piece_tally *found, char *panic,
                            ferry_finding *finding)
{
    const ferry_site *site = a->trial.site;
    ferry_divergence *first = &a->record->first;
    *first = a->when;
    first->panic = panic ? ferry_strdup(panic) : NULL;
    if (!panic) {
        first->element = finding->element;
        first->original = finding->original;
        first->port = finding->port;
        *finding = (ferry_finding){0};
        first->explanation = ferry_explain(&a->trial, found);
    }
    if (site->session->plan.capture.folder) {
        site->original->capturable++;
        ferry_bench_copy(a->trial.bench, FERRY_SIDE_LIVE, FERRY_SIDE_BEFORE);
        FERRY_BENCH_DO(a->trial.bench, cuStreamSynchronize(a->trial.bench->stream));
        first->capture = a->trial.bench->error ? NULL : ferry_capture_save(site, first->launch);
    }
    ferry_trial_rerun(&a->trial, site->call);
    FERRY_BENCH_DO(a->trial.bench, cuStreamSynchronize(a->trial.bench->stream));
    if (!site->session->plan.verifying) {
        ferry_findings_announce(site->original, first);
    }
}

/* Both kernels have run, and the tallies are the comparison's. */
static void judge(attempt *a, char *panic)
{
    ferry_trial *trial = &a->trial;
    size_t count = trial->pieces.count;
    bool by_noise = trial->site->session->plan.shadow.noise_runs;
    ferry_piece_tally *found =
        memcpy(ferry_alloc(count, sizeof *found), trial->tallies, count * sizeof *found);
    /* In a piece with noise, the first value that differs means little, so its worst is shown. */
    ferry_finding(*findings)[2] = ferry_alloc(count + 1, sizeof *findings);
    bool *noisy = ferry_alloc(count + 1, sizeof *noisy);
    bool failed = false;
    for (size_t i = 0; i < count; i++) {
        if (found[i].failed && !a->record->first.launch && (by_noise || !failed)) {
            for (int worst = 0; worst <= by_noise; worst++) {
                findings[i][worst] = ferry_finding_read(trial, i, worst);
            }
        }
        failed |= found[i].failed;
    }
    a->record->effective = a->record->effective || !ferry_trial_same(trial, FERRY_SIDE_BEFORE);
    if (failed && by_noise && !panic) {
        ferry_noise_judge(trial, found, a->record, noisy);
    }
    size_t piece = 0;
    while (piece < count && !found[piece].failed) {
        piece++;
    }
    if (!trial->bench->error) {
        ferry_findings_add(trial, found, a->record);
        a->record->differed += panic || piece < count;
    }
    if (a->record->differed && !a->record->first.launch) {
        note_divergence(a, found, panic, &findings[piece][noisy[piece]]);
    }
    for (size_t i = 0; i < count; i++) {
        ferry_finding_free(&findings[i][0]);
        ferry_finding_free(&findings[i][1]);
    }
    free(noisy);
    free(findings);
    free(found);
}

static void run_both(attempt *a)
{
    ferry_trial *trial = &a->trial;
    const ferry_site *site = trial->site;
    ferry_bench *bench = trial->bench;
    CUresult port_result = ferry_trial_run_port(trial);
    ferry_stopwatch *watch = ferry_timing_start_at(site, false);
    FERRY_BENCH_DO(bench, cuEventRecord(bench->events[2], bench->stream));
    a->result = site->via->send(site->via, site->call);
    a->launched = true;
    FERRY_BENCH_DO(bench, cuEventRecord(bench->events[3], bench->stream));
    ferry_timing_stop(site->session, watch, a->result);
    compare(trial, &site->session->plan.shadow.tolerance);
    char *panic = ferry_trial_take_panic(trial, NULL);
    if (a->result == CUDA_SUCCESS && port_result == CUDA_SUCCESS && !bench->error) {
        judge(a, panic);
    } else if (a->result == CUDA_SUCCESS && !bench->error) {
        ferry_call_refuse_launch(site->session, site->original, site->call, port_result);
    }
    free(panic);
    if (bench->error) {
        /* Whatever the program's memory now holds, it may not be the original's results. */
        ferry_session_trouble(
            site->session,
            "shadowing %s failed on the device (%s), so this run's results are void\n"
            "  If a kernel faulted, --device cpu --check shows where.",
            site->original->signature.name, ferry_driver_error(bench->error));
    }
}

static void try_to_compare(attempt *a, const ferry_site *site)
{
    ferry_port_arguments *arguments = ferry_alloc(1, sizeof *arguments);
    ferry_call port = *site->call;
    if (ferry_call_swap(site->session, site->original, NULL, arguments, &port)) {
        ferry_faults_arm(site->session, site->context);
        if (ferry_trial_open(site, &port, &a->trial, &a->why_not)) {
            run_both(a);
        }
        ferry_trial_close(&a->trial);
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

const ferry_shadow_record *ferry_shadow_describe(const ferry_session *session,
                                                 const ferry_original *original)
{
    if (!original->shadow) {
        return NULL;
    }
    ferry_shadow_record *record = &original->shadow->record;
    record->skipped = rank_is_chosen(session) ? record->skipped : original->originals;
    if (!record->why_not && original->originals > record->compared + record->skipped) {
        record->why_not = original->refusal ? "the port was refused"
                          : original->originals > original->shadow->launches
                              ? "they ran in a graph, where nothing can be compared"
                              : NULL;
    }
    return record;
}
