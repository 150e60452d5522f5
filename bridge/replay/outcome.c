#include "replay/outcome.h"

#include "guard/results.h"
#include "guard/wording.h"
#include "protocol/document.h"
#include "replay/varied.h"
#include "verify/verdict/coverage.h"
#include "verify/verdict/shadow_text.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define MOST_DIFFERENCES ferry_wording_most(3)
#define MOST_ROWS ferry_wording_most(8)

static int status_of(const ferry_replayed *capture)
{
    return capture->varied.number ? FERRY_EXIT_DIFFERS
                                  : ferry_verdict_exit_status(&capture->verdict);
}

/* Of a capture that matches or differs. */
static const ferry_record_shadow_record *totals_of(const ferry_replayed *capture)
{
    const ferry_verdict *verdict = &capture->verdict;
    return &(verdict->first_to_diverge ? verdict->first_to_diverge : verdict->kernels)
                ->shadow.total;
}

/* A count over `repeats`, for one of them. It is 0 only if it was 0 in all. */
static uint64_t share(uint64_t count, uint64_t repeats)
{
    return repeats ? count / repeats + (count % repeats != 0) : 0;
}

static void add_match(const ferry_replay_outcome *outcome, ferry_text *text)
{
    uint64_t values = 0, inexact = 0;
    for (size_t i = 0; i < outcome->count; i++) {
        const ferry_record_shadow_record *total = totals_of(&outcome->captures[i]);
        values += share(total->values, total->compared);
        inexact += share(total->unequal, total->compared);
    }
    char *counts = ferry_wording_values(values, inexact);
    ferry_wording_line(text, "MATCH    ", "%s capture%s: %s", ferry_grouped(outcome->count).digits,
                       ferry_wording_plural(outcome->count), counts);
    free(counts);
}

static void add_difference(const ferry_replayed *capture, ferry_text *text)
{
    const ferry_record_shadow_record *total = totals_of(capture);
    const ferry_divergence *first = &total->first;
    ferry_text line = {0};
    ferry_text_add(&line, capture->path);
    if (total->failed) {
        ferry_text_printf(&line, ": %s of %s values",
                          ferry_grouped(share(total->failed, total->differed)).digits,
                          ferry_grouped(share(total->values, total->compared)).digits);
    }
    if (total->failed && total->worst_absolute > 0) {
        ferry_text_printf(&line, ", worst %.1e", total->worst_absolute);
    }
    if (total->differed < total->compared) {
        ferry_text_printf(&line, ", in %s of %s repeats", ferry_grouped(total->differed).digits,
                          ferry_grouped(total->compared).digits);
    }
    ferry_text_printf(&line, "\n  first at %s, launch %s", capture->kernel,
                      ferry_grouped(capture->launch).digits);
    if (capture->rank >= 0) {
        ferry_text_printf(&line, ", rank %d", capture->rank);
    }
    ferry_verify_shadow_text_divergence(first, &line);
    if (capture->variety == FERRY_CAPTURE_NONFINITE) {
        ferry_text_add(
            &line, "\n  this variation has NaN or Inf as input, so ferry run still uses the port.");
    }
    ferry_wording_line(text, "DIFFERS  ", "%s", line.data);
    free(line.data);
}

void ferry_replay_outcome_differences(const ferry_replay_outcome *outcome, ferry_text *text)
{
    size_t count = 0;
    for (size_t i = 0; i < outcome->count; i++) {
        if (status_of(&outcome->captures[i]) == FERRY_EXIT_DIFFERS && count++ < MOST_DIFFERENCES) {
            const ferry_replayed *capture = &outcome->captures[i];
            (capture->varied.number ? ferry_varied_add_difference : add_difference)(capture, text);
        }
    }
    ferry_guard_wording_rest(text, count, MOST_DIFFERENCES, "difference");
}

/* An interpreter's times say nothing of a port's speed. */
static void add_row(const ferry_replayed *capture, ferry_text *text)
{
    const ferry_record_shadow_record *total = totals_of(capture);
    ferry_text line = {0};
    ferry_text_add(&line, capture->path);
    if (total->original_ns && total->timed && strcmp(capture->verdict.device, "gpu") == 0) {
        double original = 1e-3 * (double)total->original_ns / (double)total->timed;
        double checked = 1e-3 * (double)total->port_ns / (double)total->timed;
        double port = total->repeats_timed
                          ? 1e-3 * (double)total->repeats_ns / (double)total->repeats_timed
                          : checked;
        ferry_text_printf(&line, ": C++ %.1f us, Rust %.1f us (%.2fx)", original, port,
                          port / original);
        if (total->repeats_timed) {
            ferry_text_printf(&line, ", or %.1f us with all its checks", checked);
        }
    }
    ferry_wording_line(text, status_of(capture) ? "  differs    " : "  matches    ", "%s",
                       line.data);
    free(line.data);
}

static void add_rows(const ferry_replay_outcome *outcome, ferry_text *text)
{
    size_t count = 0;
    for (int status = FERRY_EXIT_DIFFERS; status >= FERRY_EXIT_MATCH; status--) {
        for (size_t i = 0; i < outcome->count; i++) {
            if (status_of(&outcome->captures[i]) == status && count++ < MOST_ROWS) {
                add_row(&outcome->captures[i], text);
            }
        }
    }
    ferry_guard_wording_rest(text, count, MOST_ROWS, "capture");
}

static void add_unchecked(const ferry_replay_outcome *outcome, ferry_text *text)
{
    ferry_strings names = {0};
    for (size_t i = 0; i < outcome->count; i++) {
        const ferry_verdict *verdict = &outcome->captures[i].verdict;
        const ferry_verdict_kernel *kernel = verdict->kernel_count ? verdict->kernels : NULL;
        if (kernel && kernel->unchecked && !ferry_strings_contain(&names, kernel->name)) {
            ferry_strings_add(&names, kernel->name);
        }
    }
    if (names.count) {
        char *list = ferry_wording_list(&names);
        ferry_wording_line(text, "  signature  ", "%s: checked in part, see " FERRY_RESULTS_VERDICT,
                           list);
        free(list);
    }
    ferry_strings_free(&names);
}

/* A verdict that has only each port's coverage, over all its captures. Free it. */
static ferry_verdict sum_coverage(const ferry_replay_outcome *outcome)
{
    ferry_verdict sum = {0};
    for (size_t i = 0; i < outcome->count; i++) {
        const ferry_verdict *own = &outcome->captures[i].verdict;
        for (const ferry_verdict_kernel *part = own->kernels;
             part < own->kernels + own->kernel_count; part++) {
            size_t at = 0;
            while (at < sum.kernel_count && strcmp(sum.kernels[at].name, part->name) != 0) {
                at++;
            }
            if (at == sum.kernel_count) {
                FERRY_APPEND(sum.kernels, sum.kernel_count)->name = ferry_strdup(part->name);
            }
            /* Repeats take the same branches, so none was missed. */
            ferry_record_shadow_record *total = &sum.kernels[at].shadow.total;
            ferry_record_coverage_add(&total->coverage, &part->shadow.total.coverage, &sum.arena);
            total->compared = total->coverage.launches;
        }
    }
    return sum;
}

static void add_scope(const ferry_replay_outcome *outcome, int status, ferry_text *text)
{
    bool any_saved = false;
    for (size_t i = 0; i < outcome->count; i++) {
        any_saved |= outcome->captures[i].variety != FERRY_CAPTURE_OF_PROGRAM;
    }
    if (any_saved) {
        ferry_wording_line(text, "  varied     ", "in a saved variation, any NaN equals any NaN");
    }
    ferry_varied_add_scope(outcome, text);
    ferry_verdict sum = sum_coverage(outcome);
    if (status == FERRY_EXIT_MATCH) {
        ferry_verdict_coverage_text(&sum, text);
    }
    ferry_verdict_free(&sum);
}

void ferry_replay_outcome_text(const ferry_replay_outcome *outcome, ferry_text *text)
{
    /* A verdict that is not concluded has no first line, so it can be shown in two parts. */
    ferry_verdict problems = {.problems = outcome->verdict.problems};
    ferry_verdict circumstances = outcome->verdict;
    circumstances.concluded = false;
    circumstances.first_to_diverge = NULL;
    circumstances.problems.count = 0;

    int status = ferry_verdict_exit_status(&outcome->verdict);
    if (status == FERRY_EXIT_MATCH) {
        add_match(outcome, text);
    } else if (status == FERRY_EXIT_DIFFERS) {
        ferry_replay_outcome_differences(outcome, text);
    }
    ferry_verdict_text(&problems, text);
    if (status == FERRY_EXIT_TROUBLE) {
        ferry_replay_outcome_differences(outcome, text);
    }
    add_rows(outcome, text);
    add_scope(outcome, status, text);
    add_unchecked(outcome, text);
    ferry_verdict_text(&circumstances, text);
}

static json_t *encode_capture(const ferry_replayed *capture)
{
    json_t *whole = ferry_verdict_encode(&capture->verdict);
    json_t *encoded = json_pack(
        "{so so so so sI si sO sO sO}", "path", ferry_document_text(capture->path), "kernel",
        ferry_document_text(capture->kernel), "program", ferry_document_text(capture->program),
        "captured_on", ferry_document_text(capture->device), "launch", (json_int_t)capture->launch,
        "rank", capture->rank, "verdict", json_object_get(whole, "verdict"), "problems",
        json_object_get(whole, "problems"), "kernels", json_object_get(whole, "kernels"));
    json_object_update_new(encoded,
                           json_pack("{so so so}", "symbol", ferry_document_text(capture->symbol),
                                     "code", ferry_document_text(capture->code), "hash",
                                     ferry_document_text(capture->hash)));
    static const char *const varieties[] = {
        [FERRY_CAPTURE_VARIED] = "finite", [FERRY_CAPTURE_NONFINITE] = "nonfinite"};
    json_object_set_new(encoded, "varied", ferry_document_text(varieties[capture->variety]));
    json_object_set_new(encoded, "variations", ferry_varied_encode(capture));
    json_object_set(encoded, "proof", capture->proof ? capture->proof : json_null());
    if (capture->varied.number) {
        json_object_set_new(encoded, "verdict", json_string("differs"));
    } else if (ferry_document_says(capture->proof, "result", "unknown")) {
        json_object_set_new(encoded, "verdict", json_string("trouble"));
    }
    json_decref(whole);
    return encoded;
}

json_t *ferry_replay_outcome_encode(const ferry_replay_outcome *outcome)
{
    json_t *root = ferry_verdict_encode(&outcome->verdict);
    json_t *captures = json_array();
    for (size_t i = 0; i < outcome->count; i++) {
        json_t *capture = encode_capture(&outcome->captures[i]);
        json_t *proof = outcome->captures[i].proof;
        json_t *first = json_object_get(proof ? json_object_get(proof, "counterexample")
                                              : json_object_get(capture, "variations"),
                                        "first_divergence");
        if (first && json_is_null(json_object_get(root, "first_divergence"))) {
            json_object_set(root, "first_divergence", first);
        }
        json_array_append_new(captures, capture);
    }
    ferry_verdict sum = sum_coverage(outcome);
    json_object_set_new(root, "coverage", ferry_verdict_coverage_encode(&sum));
    ferry_verdict_free(&sum);
    json_object_set_new(root, "captures", captures);
    return root;
}

void ferry_replay_outcome_free(ferry_replay_outcome *outcome)
{
    for (size_t i = 0; i < outcome->count; i++) {
        ferry_verdict_free(&outcome->captures[i].verdict);
        ferry_variation_result_free(&outcome->captures[i].varied);
        json_decref(outcome->captures[i].proof);
    }
    free(outcome->captures);
    ferry_verdict_free(&outcome->verdict);
    *outcome = (ferry_replay_outcome){0};
}
