#include "preload/shadow/judge.h"

#include "preload/capture/capture.h"
#include "preload/shadow/explain.h"
#include "preload/shadow/findings.h"
#include "preload/shadow/noise.h"
#include "preload/shadow/twin/coverage.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* What the order of a sum is taken to explain even if a rerun has the same, in units in the last
 * place of a buffer's largest value. */
#define SUM_ULP 4096

typedef struct {
    ferry_preload_trial *trial;
    const ferry_protocol_shadow_plan *plan;
    ferry_record_shadow_record *record;
    ferry_preload_piece_tally *found; /* by the comparison; reruns overwrite the trial's own */
    /* For each piece, its first value that failed and its worst. In a piece with noise the first
     * means little. They are read only for a kernel's first difference. */
    ferry_finding (*findings)[2];
    bool *noisy;
    char *panic;
    ferry_print_difference printed;
    bool kept; /* the original's results, so that kernels can run again */
} judgement;

/* --rel-to-max needs a first pass. It takes the largest of the values that differ, since the rest
 * of an allocation may hold anything. */
static void compare(ferry_preload_trial *trial, const ferry_tolerance *tolerance)
{
    ferry_tolerance *each = ferry_alloc(trial->pieces.count, sizeof *each);
    if (!tolerance->of_largest || !ferry_preload_trial_same(trial)) {
        for (size_t i = 0; i < trial->pieces.count; i++) {
            each[i] = trial->pieces.items[i].tolerant ? *tolerance : (ferry_tolerance){0};
            each[i].absolute =
                ferry_larger(each[i].absolute, each[i].of_largest * trial->tallies[i].largest);
        }
        ferry_preload_trial_compare(trial, each);
    }
    free(each);
}

/* The count of pieces, if none failed. */
static size_t first_failed(const judgement *j)
{
    size_t piece = 0;
    while (piece < j->trial->pieces.count && !j->found[piece].failed) {
        piece++;
    }
    return piece;
}

static bool any_failed(const judgement *j)
{
    return first_failed(j) < j->trial->pieces.count;
}

static void read_findings(judgement *j)
{
    bool by_noise = j->plan->noise_runs;
    size_t first = first_failed(j);
    for (size_t i = first; i < j->trial->pieces.count && (by_noise || i == first); i++) {
        for (int worst = 0; j->found[i].failed && worst <= by_noise; worst++) {
            j->findings[i][worst] = ferry_finding_read(j->trial, i, worst);
        }
    }
}

/* What changed where no kernel was seen to write is another writer's, and no concern of the port,
 * if the original is sure to have written where its twin did. */
static bool has_unexplained_change(const judgement *j)
{
    const ferry_preload_trial *trial = j->trial;
    bool any = false;
    for (size_t i = 0; i < trial->pieces.count; i++) {
        any |= j->found[i].unmarked &&
               !ferry_footprint_find(&trial->footprint, trial->pieces.items[i].address)->unplaced;
    }
    return any && !trial->cpp.twins->survey.repeatable;
}

/* Whether the order in which threads ran could account for the difference. */
static bool may_be_noise(const judgement *j)
{
    const ferry_preload_trial *trial = j->trial;
    const ferry_ptx_survey *survey = &(trial->observed ? trial->cpp : trial->rust).twins->survey;
    bool slight = any_failed(j);
    for (size_t i = 0; i < trial->pieces.count; i++) {
        const ferry_preload_piece_tally *found = &j->found[i];
        double ulp =
            found->largest * (trial->pieces.items[i].size == 8 ? DBL_EPSILON : FLT_EPSILON);
        slight &= !found->failed || (!found->wild && found->worst_absolute <= SUM_ULP * ulp);
    }
    return !j->panic && (survey->takes_turns || trial->cpp.twins->differs_from_itself ||
                         (survey->sums_floats && slight));
}

static void capture(judgement *j, ferry_divergence *first)
{
    ferry_preload_trial *trial = j->trial;
    trial->site->original->capturable++;
    if (j->kept) {
        ferry_preload_trial_undo(trial);
        first->capture =
            trial->workspace->error ? NULL : ferry_preload_capture_save(trial->site, first->launch);
    }
}

static void note_divergence(judgement *j, ferry_divergence when, const char *no_room)
{
    const ferry_site *site = j->trial->site;
    ferry_divergence *first = &j->record->first;
    *first = when;
    if (j->panic) {
        first->panic = ferry_strdup(j->panic);
    } else if (any_failed(j)) {
        size_t piece = first_failed(j);
        ferry_finding *finding = &j->findings[piece][j->noisy[piece]];
        first->element = finding->element;
        first->original = finding->original;
        first->port = finding->port;
        if (j->kept) {
            ferry_explain(j->trial, j->found, finding, first);
        } else {
            first->explanation = ferry_format("unexplained: %s", no_room);
        }
        *finding = (ferry_finding){0};
    } else {
        first->element = ferry_format("printf, line %" PRIu64, j->printed.line);
        first->original = ferry_strdup(j->printed.original);
        first->port = ferry_strdup(j->printed.port);
        first->explanation = ferry_strdup("the kernels write the same, and print something else.");
    }
    if (site->session->plan.capture.folder) {
        capture(j, first);
    }
    if (!site->session->plan.verifying) {
        ferry_findings_announce(site->original, first);
    }
}

static bool print_alike(const ferry_preload_trial *trial)
{
    ferry_print_difference found =
        ferry_prints_compare(&trial->cpp_prints, &trial->rust_prints, &(ferry_tolerance){0});
    free(found.original);
    free(found.port);
    return !found.line;
}

static void judge(judgement *j, ferry_divergence when, ferry_text *why)
{
    ferry_preload_trial *trial = j->trial;
    ferry_record_shadow_record *record = j->record;
    bool is_first = !record->first.launch;
    bool by_noise = j->plan->noise_runs && any_failed(j) && !j->panic;
    ferry_text no_room = {0};
    if (is_first) {
        read_findings(j);
    }
    if (by_noise || (is_first && (any_failed(j) || j->panic || j->printed.line))) {
        j->kept = ferry_preload_trial_keep(trial, &no_room);
    }
    if (by_noise && j->kept) {
        ferry_shadow_judge_noise(trial, j->found, record, j->noisy);
    }
    bool differs = any_failed(j) || j->panic || j->printed.line;
    if (by_noise && !j->kept) {
        ferry_text_add(why, no_room.data);
    } else if (!differs && has_unexplained_change(j)) {
        ferry_text_add(why, "memory changed where the original had not been seen to write, and "
                            "where it writes depends on rounding or on the order of its threads");
    } else if (!trial->workspace->error) {
        ferry_findings_add(trial, j->found, record);
        ferry_preload_coverage_enter(trial);
        record->values += trial->cpp_prints.threads.count || j->printed.line;
        record->unequal += !print_alike(trial);
        record->failed += j->printed.line > 0;
        record->differed += differs;
        if (differs && is_first) {
            note_divergence(j, when, no_room.data);
        }
        record->doubtful += differs && may_be_noise(j);
    }
    if (j->kept) {
        ferry_preload_trial_restore(trial);
    }
    free(no_room.data);
}

/* So many steps leave no digit of an f32. */
static bool passes_anything(const ferry_pieces *pieces, const ferry_tolerance *tolerance)
{
    bool single = false;
    for (size_t i = 0; i < pieces->count; i++) {
        single |= pieces->items[i].tolerant && pieces->items[i].size == sizeof(float);
    }
    return single && tolerance->ulp >> FLT_MANT_DIG;
}

void ferry_preload_judge_launch(ferry_preload_trial *trial, ferry_divergence when,
                                ferry_record_shadow_record *record, ferry_text *why)
{
    const ferry_protocol_shadow_plan *plan = &trial->site->session->plan.shadow;
    size_t count = trial->pieces.count;
    if (passes_anything(&trial->pieces, &plan->tolerance)) {
        ferry_text_printf(why, "it writes f32, of which an --ulp of 2^%d or more checks no digit",
                          FLT_MANT_DIG);
        return;
    }
    /* Until the original has been seen to change something, even a clean launch is looked into. */
    if (!record->effective || !ferry_preload_tally_is_clean(trial->workspace, &trial->pieces)) {
        compare(trial, &plan->tolerance);
    }
    if (!FERRY_WORKSPACE_DO(trial->workspace, cuStreamSynchronize(trial->workspace->stream))) {
        return;
    }
    judgement j = {
        trial,
        plan,
        record,
        memcpy(ferry_alloc(count, sizeof *j.found), trial->tallies, count * sizeof *j.found),
        ferry_alloc(count, sizeof *j.findings),
        ferry_alloc(count, sizeof *j.noisy),
        ferry_preload_trial_take_panic(trial),
        .printed = ferry_prints_compare(&trial->cpp_prints, &trial->rust_prints, &plan->tolerance)};
    judge(&j, when, why);
    for (size_t i = 0; i < count; i++) {
        ferry_finding_free(&j.findings[i][0]);
        ferry_finding_free(&j.findings[i][1]);
    }
    void *all[] = {j.found, j.findings, j.noisy, j.panic, j.printed.original, j.printed.port};
    for (size_t i = 0; i < FERRY_COUNT_OF(all); i++) {
        free(all[i]);
    }
}
