#include "replay/varied.h"

#include "base/path.h"
#include "base/wording.h"
#include "replay/variation.h"
#include "report/runs/shadow_json.h"
#include "verify/verdict/shadow_text.h"

#include <inttypes.h>
#include <stdlib.h>

ferry_status ferry_varied_run(const ferry_launch *launch, ferry_replayed *replayed,
                              ferry_verdict *all)
{
    ferry_verdict *own = &replayed->verdict;
    bool idle = ferry_verdict_is_only_idle(own);
    if (!ferry_setting_given(launch->settings, FERRY_SETTING_VARY) ||
        (!idle && ferry_verdict_exit_status(own) != FERRY_EXIT_MATCH)) {
        return FERRY_OK;
    }
    ferry_variation_result *result = &replayed->varied;
    replayed->variations = ferry_setting_count(launch->settings, FERRY_SETTING_VARY);
    replayed->seed = ferry_setting_count(launch->settings, FERRY_SETTING_SEED);
    ferry_status status =
        ferry_vary_search(&(ferry_vary_request){launch, all->results, replayed->path},
                          replayed->variations, replayed->seed, result);
    if (status != FERRY_OK) {
        return status;
    }
    ferry_record_coverage *coverage = &own->kernels->shadow.total.coverage;
    ferry_branches *sides[] = {&coverage->port, &coverage->original};
    const char *taken[] = {result->taken, result->original_taken};
    for (size_t i = 0; i < FERRY_COUNT_OF(sides); i++) {
        ferry_branches_add(sides[i], &(ferry_branches){sides[i]->taken ? taken[i] : NULL, NULL},
                           &own->arena);
    }
    if (idle && (result->effective || result->number)) {
        ferry_verdict_forgive_idle(own);
        own->kernels->state = FERRY_KERNEL_TESTED;
    }
    if (idle && result->effective) {
        ferry_verdict_note(all, "idle", "%s: it changed nothing, but %s of its variations did",
                           replayed->path, ferry_grouped(result->effective).digits);
    }
    all->port_differs |= result->number > 0;
    if (!result->floats) {
        ferry_verdict_note(all, "no-floats", "%s: it has no floats to vary", replayed->path);
    } else if (!result->compared) {
        ferry_verdict_problem(all, "not-varied",
                              "%s: none of its variations could be compared, since %s\n"
                              "  Give --vary a greater number, or leave it out.",
                              replayed->path, result->why_dropped);
    }
    return FERRY_OK;
}

static ferry_divergence divergence_of(const ferry_replayed *replayed)
{
    const ferry_variation_result *result = &replayed->varied;
    return (ferry_divergence){
        .launch = replayed->launch,
        .element = result->element,
        .original = result->original,
        .port = result->port,
        .panic = result->failure,
        .explanation = result->nonfinite
                           ? "it needs NaN or Inf as input, so ferry run still uses the port."
                       : result->doubtful ? "it may be only the order of atomics."
                                          : NULL,
        .capture = result->capture};
}

void ferry_varied_add_difference(const ferry_replayed *replayed, ferry_text *text)
{
    const ferry_variation_result *result = &replayed->varied;
    ferry_text line = {0};
    if (replayed->proof) {
        ferry_text_printf(&line, "%s, on other float data", replayed->path);
    } else {
        ferry_text_printf(&line, "%s, variation %s of seed %" PRIu64, replayed->path,
                          ferry_grouped(result->number).digits, replayed->seed);
    }
    if (result->failed) {
        ferry_text_printf(&line, ": %s value%s", ferry_grouped(result->failed).digits,
                          ferry_wording_plural(result->failed));
    }
    ferry_text_printf(&line, "\n  first at %s", replayed->kernel);
    ferry_divergence first = divergence_of(replayed);
    ferry_verify_shadow_text_divergence(&first, &line);
    ferry_wording_line(text, "DIFFERS  ", "%s", line.data);
    free(line.data);
}

void ferry_varied_add_scope(const ferry_replay_outcome *outcome, ferry_text *text)
{
    uint64_t compared = 0, dropped = 0;
    const ferry_replayed *varied = NULL;
    const char *why = NULL;
    for (const ferry_replayed *at = outcome->captures; at < outcome->captures + outcome->count;
         at++) {
        compared += at->varied.compared;
        dropped += at->varied.dropped;
        why = why ? why : at->varied.why_dropped;
        varied = at->varied.floats ? at : varied;
    }
    if (varied) {
        ferry_wording_line(
            text, "  varied     ",
            "%s variation%s of the floats compared, from seed %" PRIu64 "; any NaN equals any NaN",
            ferry_grouped(compared).digits, ferry_wording_plural(compared), varied->seed);
    }
    if (why) {
        ferry_wording_line(text, "  dropped    ", "%s more, the first since %s",
                           ferry_grouped(dropped).digits, why);
    }
}

json_t *ferry_varied_encode_difference(const ferry_replayed *replayed)
{
    json_t *encoded = ferry_variation_result_encode(&replayed->varied);
    ferry_divergence first = divergence_of(replayed);
    json_object_set_new(encoded, "first_divergence",
                        replayed->varied.number
                            ? ferry_report_divergence_encode(
                                  &first, replayed->verdict.kernels->name, replayed->rank, NULL)
                            : json_null());
    return encoded;
}

json_t *ferry_varied_encode(const ferry_replayed *replayed)
{
    if (!replayed->variations) {
        return json_null();
    }
    json_t *encoded = ferry_varied_encode_difference(replayed);
    json_object_update_new(encoded,
                           json_pack("{so so}", "asked", ferry_document_count(replayed->variations),
                                     "seed", ferry_document_count(replayed->seed)));
    return encoded;
}
