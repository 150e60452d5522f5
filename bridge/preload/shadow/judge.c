#include "preload/shadow/judge.h"

#include "preload/capture/capture.h"
#include "preload/shadow/explain.h"
#include "preload/shadow/findings.h"
#include "preload/shadow/memory/sides.h"
#include "preload/shadow/noise.h"
#include "preload/shadow/poison.h"
#include "preload/shadow/shadow.h"
#include "preload/shadow/twin/coverage.h"
#include "preload/shadow/twin/observe.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* What the order of a sum is taken to explain even if a rerun has the same, in units in the last
 * place of a buffer's largest value. */
#define SUM_ULP 4096

#define VERSIONS_GROWTH 8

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
    const ferry_preload_version
        *version; /* whose results these are; NULL for a first launch's code */
    bool kept;    /* the original's results, so that kernels can run again */
} judgement;

/* --rel-to-max needs a first pass. It takes the largest of the values that differ, since the rest
 * of an allocation may hold anything. */
static void compare(ferry_preload_trial *trial, ferry_side side, const ferry_tolerance *tolerance)
{
    ferry_observe_late(trial);
    if (tolerance->of_largest) {
        ferry_preload_tally_compare(trial->workspace, &trial->pieces, side, NULL, trial->tallies);
    }
    ferry_tolerance *each = ferry_alloc(trial->pieces.count, sizeof *each);
    bool open = !tolerance->of_largest;
    for (size_t i = 0; i < trial->pieces.count; i++) {
        open |= trial->tallies[i].unequal > 0;
        each[i] = trial->pieces.items[i].tolerant ? *tolerance : (ferry_tolerance){0};
        each[i].absolute =
            ferry_larger(each[i].absolute, each[i].of_largest * trial->tallies[i].largest);
    }
    if (open) {
        ferry_preload_tally_compare(trial->workspace, &trial->pieces, side, each, trial->tallies);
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

/* Mostly one kernel has left the poison where it was, which needs no experiment. */
static void explain_poisoned(judgement *j, const ferry_finding *finding, ferry_divergence *first)
{
    ferry_preload_trial *trial = j->trial;
    uint64_t poison = ferry_sides_read(trial->workspace, FERRY_SIDE_BEFORE, finding->address,
                                       trial->pieces.items[finding->piece].size);
    const char *cause = finding->port_bits == poison       ? "Only the C++ kernel stores there."
                        : finding->original_bits == poison ? "Only the port stores there."
                                                           : NULL;
    if (!cause && j->kept) {
        ferry_explain(trial, j->found, finding, first);
    }
    char *found = (char *)first->explanation;
    first->explanation =
        ferry_format("the launch stored what was already there, so ferry poisoned those places "
                     "and compared it again.%s%s",
                     cause   ? " "
                     : found ? "\n  "
                             : "",
                     cause   ? cause
                     : found ? found
                             : "");
    free(found);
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
        if (j->version) {
            first->explanation = ferry_preload_version_blame(j->version);
        } else if (j->trial->workspace->poisoned) {
            explain_poisoned(j, finding, first);
        } else if (j->kept) {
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

/* Judges what the trial's tallies hold. */
static void judge_tallies(ferry_preload_trial *trial, const ferry_preload_version *version,
                          char *panic, ferry_divergence when, ferry_record_shadow_record *record,
                          ferry_text *why)
{
    const ferry_protocol_shadow_plan *plan = &trial->site->session->plan.shadow;
    size_t count = trial->pieces.count;
    judgement j = {
        trial,
        plan,
        record,
        memcpy(ferry_alloc(count, sizeof *j.found), trial->tallies, count * sizeof *j.found),
        ferry_alloc(count, sizeof *j.findings),
        ferry_alloc(count, sizeof *j.noisy),
        panic,
        .version = version,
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

/* The launch has agreed. It differs all the same if another version of the port does. */
static void compare_versions(ferry_preload_trial *trial, ferry_divergence when,
                             ferry_record_shadow_record *record)
{
    ferry_workspace *workspace = trial->workspace;
    size_t count;
    ferry_preload_version *versions =
        ferry_preload_version_list(trial->site, trial->rust.call, &count);
    trial->measured = false;
    bool differed = false;
    for (size_t i = 0; i < count && !differed && !workspace->error; i++) {
        if (!ferry_preload_trial_run_version(trial, &versions[i])) {
            continue;
        }
        compare(trial, FERRY_SIDE_OTHER, &trial->site->session->plan.shadow.tolerance);
        FERRY_WORKSPACE_DO(workspace, cuStreamSynchronize(workspace->stream));
        ferry_record_shadow_record found = {.first = record->first};
        ferry_text why = {0};
        judge_tallies(trial, &versions[i], ferry_preload_trial_take_panic(trial), when, &found,
                      &why);
        record->versions += found.compared;
        /* As with the port, the first launch also loads it. */
        if (versions[i].is_repeated && trial->site->session->plan.shadow.times_copy &&
            record->compared > 1) {
            record->repeats_timed += found.timed;
            record->repeats_ns += found.port_ns;
        }
        differed = found.differed;
        if (differed) {
            ferry_findings_add_again(&found, false, record);
        }
        free((char *)found.too_noisy);
        free(why.data);
    }
    free(versions);
}

/* The name of a buffer that is written, and in which a port that stores nothing would have passed;
 * or NULL. The tallies must be of the side BEFORE. */
static const char *find_unchanged(const ferry_preload_trial *trial)
{
    const ferry_preload_piece *pieces = trial->pieces.items;
    for (size_t first = 0, end = 0; first < trial->pieces.count; first = end) {
        bool written = false, failed = false;
        for (; end < trial->pieces.count && pieces[end].buffer == pieces[first].buffer; end++) {
            written |= trial->tallies[end].written > 0;
            failed |= trial->tallies[end].failed > 0;
        }
        if (written && !failed) {
            return pieces[first].buffer;
        }
    }
    return NULL;
}

/* Both kernels have run on poisoned memory. Gives what that shows in `found`. If the launch had
 * `changed` something, that has been judged, and is left out. */
static void judge_poisoned(ferry_preload_trial *trial, const ferry_poison_kind *kinds, bool changed,
                           ferry_divergence when, ferry_record_shadow_record *found,
                           ferry_text *why)
{
    const ferry_tolerance *tolerance = &trial->site->session->plan.shadow.tolerance;
    compare(trial, FERRY_SIDE_BEFORE, tolerance);
    const char *unchanged = find_unchanged(trial);
    compare(trial, FERRY_SIDE_OTHER, tolerance);
    for (size_t i = 0; changed && i < trial->pieces.count; i++) {
        trial->tallies[i] = kinds[i] ? trial->tallies[i] : (ferry_preload_piece_tally){0};
    }
    trial->measured = false;
    ferry_text failure = {0};
    char *panic = ferry_preload_trial_take_panic(trial);
    if (!panic) {
        judge_tallies(trial, NULL, NULL, when, found, &failure);
    }
    if (trial->with_versions && !changed && found->compared && !found->differed) {
        compare_versions(trial, when, found);
    }
    const char *cause = panic              ? "the port panics"
                        : failure.length   ? failure.data
                        : found->too_noisy ? found->too_noisy
                        : found->blown_up  ? "the results are mostly NaN or infinite"
                                           : NULL;
    if (!why->length && cause) {
        ferry_text_printf(why, "once its memory is poisoned, %s", cause);
    } else if (!why->length && unchanged) {
        ferry_text_printf(why, "it leaves %s as it is even when that is poisoned", unchanged);
    }
    free(failure.data);
    free(panic);
}

/* A difference always counts. Agreement does only if all that the launch writes was tested. */
static void compare_poisoned(ferry_preload_trial *trial, const ferry_preload_piece_tally *tallies,
                             ferry_divergence when, ferry_record_shadow_record *record)
{
    bool changed = trial->site->original->shadow->has_changed;
    ferry_poison_kind *kinds = ferry_alloc(trial->pieces.count, sizeof *kinds);
    ferry_record_shadow_record found = {.first = record->first};
    ferry_text why = {0};
    if (ferry_poison_run(trial, tallies, changed, kinds, &why)) {
        judge_poisoned(trial, kinds, changed, when, &found, &why);
        ferry_poison_end(trial);
    }
    bool passed = !changed && found.compared && !found.differed && !why.length;
    if (passed || found.differed) {
        ferry_findings_add_again(&found, passed, record);
    } else if (!changed && !record->why_idle) {
        record->why_idle = ferry_strdup(why.length ? why.data : "it stores nothing");
    }
    free((char *)found.too_noisy);
    free(why.data);
    free(kinds);
}

/* So many steps can leave no digit of a narrow float. If they do, this says so in `why`. */
static bool passes_anything(const ferry_pieces *pieces, const ferry_tolerance *tolerance,
                            ferry_text *why)
{
    for (const ferry_preload_piece *at = pieces->items; at < pieces->items + pieces->count; at++) {
        int digits = at->tolerant ? ferry_number_float(at->size, at->is_bfloat).digits + 1 : 0;
        if (at->tolerant && at->size < sizeof(double) && tolerance->ulp >> digits) {
            ferry_text_printf(why,
                              "it writes %sf%d, of which an --ulp of 2^%d or more checks no digit",
                              at->is_bfloat ? "b" : "", 8 * at->size, digits);
            return true;
        }
    }
    return false;
}

/* Ever more rarely, and anew for each block, since the forms go by that. The first launch that
 * changes something is due too. */
static bool is_due_for_versions(const ferry_preload_trial *trial, bool was_idle)
{
    ferry_shadow *shadow = trial->site->original->shadow;
    const unsigned *block = trial->rust.call->block;
    uint64_t *agreed =
        ferry_hashmap_enter(&shadow->blocks, block, 3 * sizeof *block, sizeof *agreed);
    uint64_t due = 1;
    for (++*agreed; due < *agreed;) {
        due *= VERSIONS_GROWTH;
    }
    return due == *agreed || (was_idle && shadow->has_changed) ||
           trial->site->session->plan.shadow.times_copy;
}

void ferry_preload_judge_launch(ferry_preload_trial *trial, ferry_divergence when,
                                ferry_record_shadow_record *record, ferry_text *why)
{
    const ferry_protocol_shadow_plan *plan = &trial->site->session->plan.shadow;
    size_t count = trial->pieces.count;
    if (passes_anything(&trial->pieces, &plan->tolerance, why)) {
        return;
    }
    /* Until the original has been seen to change something, even a clean launch is looked into. */
    bool was_idle = !trial->site->original->shadow->has_changed;
    if (was_idle || !ferry_preload_tally_is_clean(trial->workspace, &trial->pieces)) {
        compare(trial, FERRY_SIDE_OTHER, &plan->tolerance);
    }
    if (!FERRY_WORKSPACE_DO(trial->workspace, cuStreamSynchronize(trial->workspace->stream))) {
        return;
    }
    ferry_preload_piece_tally *tallies =
        memcpy(ferry_alloc(count, sizeof *tallies), trial->tallies, count * sizeof *tallies);
    uint64_t agreed = record->compared - record->differed;
    judge_tallies(trial, NULL, ferry_preload_trial_take_panic(trial), when, record, why);
    trial->with_versions =
        record->compared - record->differed > agreed && is_due_for_versions(trial, was_idle);
    if (trial->with_versions) {
        compare_versions(trial, when, record);
    }
    if (was_idle && record->compared - record->differed > agreed) {
        compare_poisoned(trial, tallies, when, record);
    }
    free(tallies);
}
