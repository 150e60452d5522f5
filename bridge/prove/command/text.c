#include "prove/command/prove.h"

#include "guard/wording.h"
#include "protocol/proof.h"

#include <stdlib.h>
#include <string.h>

#define MOST_UNKNOWN ferry_wording_most(6)
#define MOST_ROWS ferry_wording_most(12)

static const char *advice_for(const json_t *proof)
{
    static const char *const advice[][2] = {
        {"limit", "Capture a smaller launch, or raise the limit."},
        {"no-effect", "Capture a launch that gives it work."},
        {"unequal", "No input was found on which they differ. Write it as the original does."},
        {"address", "Look-ups do that, as in sin and cos. ferry replay --vary can still test it."},
    };
    for (size_t i = 0; i < FERRY_COUNT_OF(advice); i++) {
        if (ferry_document_says(proof, "obstacle", advice[i][0])) {
            return advice[i][1];
        }
    }
    return "ferry replay --vary can still test it on other data.";
}

void ferry_prove_explain(const json_t *proof, ferry_text *text)
{
    const char *element = ferry_document_get(proof, "element", NULL);
    const char *ignored = ferry_document_get(proof, "ignored", NULL);
    const char *place = ferry_document_get(proof, "place", NULL);
    ferry_text_add(text, ferry_document_get(proof, "reason", ""));
    if (element) {
        ferry_text_printf(text, ": %s", element);
    }
    if (place) {
        ferry_text_printf(text, "\n  in %s", place);
    }
    if (ignored) {
        ferry_text_printf(
            text, "\n  The original uses %s as a float. Declare and use it as one in the port.",
            ignored);
    } else {
        ferry_text_printf(text, "\n  %s", advice_for(proof));
    }
}

static bool is_proved(const ferry_replayed *capture)
{
    return ferry_document_says(capture->proof, "result", "proved");
}

static uint64_t count_in(const ferry_replayed *capture, const char *key)
{
    return (uint64_t)ferry_document_number(capture->proof, key);
}

static void add_proofs(const ferry_replay_outcome *outcome, ferry_text *text)
{
    size_t count = 0;
    bool untyped = false, fusable = false;
    for (const ferry_replayed *at = outcome->captures; at < outcome->captures + outcome->count;
         at++) {
        if (!is_proved(at)) {
            continue;
        }
        untyped |= count_in(at, "untyped") > 0;
        fusable |= json_is_true(json_object_get(at->proof, "fusable"));
        uint64_t values = count_in(at, "values"), floats = count_in(at, "floats");
        if (count++ < MOST_ROWS) {
            ferry_wording_line(text, "  proved     ", "%s: %s value%s from %s float%s", at->path,
                               ferry_grouped(values).digits, ferry_wording_plural(values),
                               ferry_grouped(floats).digits, ferry_wording_plural(floats));
        }
    }
    ferry_guard_wording_rest(text, count, MOST_ROWS, "proof");
    if (count) {
        ferry_wording_line(text, "  scope      ",
                           "each launch's shape, integers and pointers as they were captured");
        ferry_wording_line(text, "             ",
                           "any NaN equals any NaN, even where a kernel reads its bits");
    }
    if (untyped) {
        ferry_wording_line(text, "             ",
                           "memory of unknown type is as captured where it is used as integers");
    }
    if (fusable) {
        ferry_wording_line(text, "             ",
                           "ptxas fuses products as recordings of a GPU show it to");
    }
}

void ferry_prove_text(const ferry_replay_outcome *outcome, ferry_text *text)
{
    const ferry_verdict *all = &outcome->verdict;
    if (ferry_verdict_exit_status(all) == FERRY_EXIT_MATCH) {
        ferry_wording_line(text, "PROVED   ", "%s capture%s: the same bits for all float data",
                           ferry_grouped(outcome->count).digits,
                           ferry_wording_plural(outcome->count));
    }
    /* A verdict that is not concluded has no first line. */
    ferry_verdict troubles = {0};
    ferry_text unknown = {0};
    size_t unknown_count = 0;
    for (size_t i = 0; i < all->problems.count; i++) {
        const ferry_verdict_finding *problem = &all->problems.items[i];
        if (strcmp(problem->code, FERRY_PROOF_UNPROVED) != 0) {
            *FERRY_APPEND(troubles.problems.items, troubles.problems.count) = *problem;
        } else if (unknown_count++ < MOST_UNKNOWN) {
            ferry_wording_line(&unknown, "UNKNOWN  ", "%s", problem->text);
        }
    }
    if (!all->concluded) {
        ferry_verdict_text(&troubles, text);
    }
    ferry_replay_outcome_differences(outcome, text);
    if (all->concluded) {
        ferry_verdict_text(&troubles, text);
    }
    ferry_text_add(text, ferry_text_view(&unknown));
    ferry_guard_wording_rest(text, unknown_count, MOST_UNKNOWN, "capture");
    add_proofs(outcome, text);
    ferry_verdict_text(
        &(ferry_verdict){.answers = all->answers, .notes = all->notes, .results = all->results},
        text);
    free(troubles.problems.items);
    free(unknown.data);
}
