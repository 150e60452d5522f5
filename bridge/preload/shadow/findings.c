#include "preload/shadow/findings.h"

#include "base/log.h"
#include "base/wording.h"
#include "numeric/compare.h"
#include "preload/shadow/memory/sides.h"
#include "preload/shadow/shadow.h"

#include <inttypes.h>
#include <stdlib.h>

static char *show(const ferry_preload_piece *piece, uint64_t bits)
{
    ferry_number_format format = {piece->kind == FERRY_TYPE_SIGNED ? FERRY_NUMBER_SIGNED
                                                                   : FERRY_NUMBER_UNSIGNED,
                                  piece->size, .digits = 8 * piece->size};
    format = piece->kind == FERRY_TYPE_FLOAT ? ferry_number_float(piece->size, piece->is_bfloat)
                                             : format;
    return ferry_strdup(ferry_number_show(&format, &bits).text);
}

ferry_finding ferry_finding_read(ferry_preload_trial *trial, size_t piece, bool worst)
{
    const ferry_preload_piece_tally *tally = &trial->tallies[piece];
    return ferry_finding_at(
        trial, piece, worst ? tally->worst % (UINT64_C(1) << FERRY_INDEX_BITS) : ~tally->first);
}

ferry_finding ferry_finding_at(ferry_preload_trial *trial, size_t piece, uint64_t index)
{
    const ferry_preload_piece *of = &trial->pieces.items[piece];
    uint64_t address = of->address + index * of->stride;
    uint64_t original = ferry_sides_read(trial->workspace, FERRY_SIDE_LIVE, address, of->size);
    uint64_t port = ferry_sides_read(trial->workspace, FERRY_SIDE_OTHER, address, of->size);
    return (ferry_finding){ferry_preload_piece_name(of, index),
                           show(of, original),
                           show(of, port),
                           piece,
                           index,
                           address,
                           original,
                           port};
}

void ferry_finding_free(ferry_finding *finding)
{
    free(finding->element);
    free(finding->original);
    free(finding->port);
}

static uint64_t nanoseconds_after(const CUevent *start)
{
    float milliseconds = 0;
    ferry_driver.cuEventElapsedTime(&milliseconds, start[0], start[1]);
    return (uint64_t)(1e6 * milliseconds);
}

/* A kernel that reads nothing and fills a buffer with infinity means to. */
static bool has_blown_up(const ferry_preload_trial *trial, const ferry_preload_piece_tally *found)
{
    const ferry_runner *known = trial->observed ? &trial->cpp : &trial->rust;
    return found->not_finite > found->written / 2 &&
           (found->shared_nans || known->twins->survey.reads);
}

void ferry_findings_add(const ferry_preload_trial *trial, const ferry_preload_piece_tally *found,
                        ferry_record_shadow_record *record)
{
    bool blown_up = false;
    bool changed = trial->cpp_prints.threads.count > 0;
    uint64_t written = 0;
    for (size_t i = 0; i < trial->pieces.count; i++) {
        blown_up |= has_blown_up(trial, &found[i]);
        changed |= found[i].changed > 0;
        written += found[i].written * trial->pieces.items[i].size;
        record->padding += found[i].padding;
        record->values += trial->pieces.items[i].count;
        record->unequal += found[i].unequal;
        record->failed += found[i].failed;
        record->new_nans += found[i].new_nans;
        record->shared_nans += found[i].shared_nans;
        record->worst_absolute = ferry_larger(record->worst_absolute, found[i].worst_absolute);
        record->worst_relative = ferry_larger(record->worst_relative, found[i].worst_relative);
        record->worst_ulp = ferry_larger(record->worst_ulp, (double)found[i].worst_ulp);
        for (int bucket = 0; bucket < FERRY_ULP_BUCKETS; bucket++) {
            record->ulps[bucket] += found[i].ulps[bucket];
        }
    }
    trial->cpp.twins->fills |=
        trial->workspace->sparse && written > trial->workspace->side_bytes / 8;
    record->blown_up += blown_up;
    record->effective |= changed;
    trial->site->original->shadow->has_changed |= changed && !trial->workspace->poisoned;
    const ferry_workspace *workspace = trial->workspace;
    /* The first launch also loads the kernels, so its times stand only until there are others. */
    if (++record->compared == 2) {
        record->timed = record->port_ns = record->original_ns = 0;
    }
    if (trial->timed) {
        record->timed++;
        record->port_ns += nanoseconds_after(&workspace->events[0]);
        record->original_ns += nanoseconds_after(&workspace->events[2]);
    }
    record->spilled += ferry_workspace_has_spilled(workspace);
    if (record->copy_bytes < 2 * workspace->side_bytes) {
        record->copy_bytes = 2 * workspace->side_bytes;
    }
}

void ferry_findings_add_again(const ferry_record_shadow_record *found, bool passed,
                              ferry_record_shadow_record *record)
{
    ferry_record_shadow_record part = *found;
    part.compared = part.values = part.blown_up = part.shared_nans = part.spilled = 0;
    part.timed = part.port_ns = part.original_ns = 0;
    part.effective = passed;
    part.poisoned = passed;
    ferry_record_shadow_record_add(record, &part);
    record->first = found->first;
}

void ferry_findings_announce(const ferry_original *original, const ferry_divergence *first)
{
    ferry_text text = {0};
    ferry_text_printf(&text, "%s DIFFERS at launch %" PRIu64 ": ", original->signature.name,
                      first->launch);
    ferry_divergence_describe(first, &text);
    if (first->capture) {
        ferry_text_printf(&text, "\n  saved as %s", first->capture);
    }
    ferry_log("%s", text.data);
    free(text.data);
}

static void add_coverage(const ferry_record_coverage *coverage, ferry_text *text)
{
    ferry_branch_count port = {0}, original = {0};
    ferry_strings untested = {0};
    ferry_branches_count(&coverage->port, &port);
    ferry_branches_count(&coverage->original, &original);
    ferry_branches_name_untested(&coverage->port, &untested);
    if (coverage->port.taken) {
        ferry_text_printf(text, "\n  coverage: %zu of %zu branches in Rust (%d%%)", port.taken,
                          port.all, (int)ferry_branch_count_percent(port));
    } else {
        ferry_text_printf(text, "\n  coverage: not measured in Rust (%s)", coverage->why_not);
    }
    if (original.all) {
        ferry_text_printf(text, ", and %zu of %zu in C++", original.taken, original.all);
    }
    if (untested.count) {
        char *list = ferry_wording_list(&untested);
        ferry_text_printf(text, "\n  untested: %s", list);
        free(list);
    }
    ferry_strings_free(&untested);
}

void ferry_shadow_sum_up(const ferry_session *session)
{
    for (size_t i = 0; i < session->original_count; i++) {
        const ferry_original *original = session->originals[i];
        const ferry_record_shadow_record *record = ferry_shadow_describe(session, original);
        if (!record) {
            continue;
        }
        ferry_text text = {0};
        uint64_t missed = original->originals - record->compared - record->skipped;
        ferry_text_printf(&text, "shadow of %s: %s of %s launches compared here, and %s differed",
                          original->signature.name, ferry_grouped(record->compared).digits,
                          ferry_grouped(original->originals).digits,
                          ferry_grouped(record->differed).digits);
        if (missed) {
            ferry_text_printf(&text, "\n  %s could not be compared: %s",
                              ferry_grouped(missed).digits, record->why_not);
        }
        if (record->too_noisy) {
            ferry_text_printf(&text, "\n  some could not be judged: %s", record->too_noisy);
        }
        if (record->blown_up) {
            ferry_text_printf(&text, "\n  %s wrote mostly NaN or infinity, so they prove little",
                              ferry_grouped(record->blown_up).digits);
        }
        if (record->compared && !record->effective && !record->differed) {
            ferry_text_printf(&text,
                              "\n  the original changed nothing in them, so that proves little: %s",
                              record->why_idle);
        }
        if (record->poisoned) {
            ferry_text_printf(&text, "\n  %s changed nothing, and agreed again on poisoned memory",
                              ferry_grouped(record->poisoned).digits);
        }
        if (record->coverage.port.taken || record->coverage.why_not) {
            add_coverage(&record->coverage, &text);
        }
        ferry_log("%s", text.data);
        free(text.data);
    }
}
