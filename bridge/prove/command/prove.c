#include "prove/command/prove.h"

#include "base/log.h"
#include "base/path.h"
#include "protocol/proof.h"
#include "replay/recorded_run.h"
#include "replay/replay.h"
#include "replay/variation.h"
#include "replay/varied.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Tried where the formulas differ and the prover's own candidates do not. */
#define VARIATIONS 64

static ferry_status run_prover(const ferry_vary_request *request, json_t **document)
{
    const ferry_settings *settings = request->launch->settings;
    ferry_settings on_cpu = *settings;
    on_cpu.values[FERRY_SETTING_DEVICE].texts = (ferry_strings){(char *[]){"cpu", NULL}, 1};
    ferry_launch launch = *request->launch;
    launch.settings = &on_cpu;
    const char *arguments[] = {ferry_setting_text(settings, FERRY_SETTING_TIME_LIMIT),
                               ferry_setting_text(settings, FERRY_SETTING_MEMORY_LIMIT),
                               request->capture, NULL};
    char *name = ferry_format("%.200s.proof", ferry_path_name(request->capture));
    ferry_trial trial = {0};
    ferry_status status = ferry_replay_run_part(&launch, FERRY_LAUNCH_BARE, request->results, name,
                                                FERRY_PROOF_PART, arguments, &trial);
    if (status == FERRY_OK && trial.end.exit_status) {
        status = ferry_fail(FERRY_FAILED,
                            "cannot prove %s: the prover ended with exit status %d\n"
                            "  If the machine ran out of memory, give a lower --memory-limit.",
                            request->capture, trial.end.exit_status);
    }
    if (status == FERRY_OK) {
        char *path = ferry_path_join(trial.folder, FERRY_PROOF_RESULT);
        status = ferry_document_read(path, FERRY_PROOF_FORMAT, FERRY_PROOF_VERSION, document);
        free(path);
    }
    ferry_trial_free(&trial);
    free(name);
    return status;
}

static uint64_t item(const json_t *array, size_t index)
{
    return (uint64_t)json_integer_value(json_array_get(array, index));
}

static ferry_status try_candidates(const ferry_vary_request *request, const json_t *candidates,
                                   ferry_variation_result *result)
{
    ferry_arena arena = {0};
    size_t count = json_array_size(candidates);
    ferry_vary_changes *variations = ferry_arena_alloc(&arena, count, sizeof *variations);
    for (size_t i = 0; i < count; i++) {
        const json_t *list = json_array_get(candidates, i);
        ferry_variation_change *changes =
            ferry_arena_alloc(&arena, json_array_size(list), sizeof *changes);
        variations[i].changes = changes;
        FERRY_EACH (change, list) {
            changes[variations[i].count++] = (ferry_variation_change){
                item(change, 0), item(change, 1), item(change, 2), item(change, 3)};
        }
    }
    ferry_status status = count ? ferry_vary_try(request, variations, count, result) : FERRY_OK;
    ferry_arena_free(&arena);
    return status;
}

/* A counterexample with finite inputs is preferred, since only that makes ferry run refuse. */
static ferry_status refute(const ferry_vary_request *request, const json_t *document,
                           ferry_variation_result *found)
{
    ferry_status status = try_candidates(request, json_object_get(document, "candidates"), found);
    if (status != FERRY_OK || (found->number && !found->nonfinite) ||
        !ferry_document_says(json_object_get(document, "proof"), "obstacle", "unequal")) {
        return status;
    }
    ferry_variation_result searched;
    status = ferry_vary_search(request, VARIATIONS, 1, &searched);
    if (searched.number && !(found->number && searched.nonfinite)) {
        ferry_variation_result_free(found);
        *found = searched;
    } else {
        ferry_variation_result_free(&searched);
    }
    return status;
}

/* Whether the replay's difference may be no more than the order of threads. Values that differ are
 * compared again, as a variation with no changes, which also runs the original against itself. */
static ferry_status doubt(const ferry_vary_request *request, const ferry_verdict *replay,
                          bool *doubtful)
{
    const ferry_record_shadow_record *total =
        replay->first_to_diverge ? &replay->first_to_diverge->shadow.total : NULL;
    *doubtful = total && total->differed <= total->doubtful;
    if (!total || *doubtful || !total->first.element ||
        ferry_starts_with(total->first.element, "printf, ")) {
        return FERRY_OK;
    }
    ferry_variation_result again;
    ferry_status status = ferry_vary_try(request, &(ferry_vary_changes){0}, 1, &again);
    *doubtful = !again.number || again.doubtful;
    if (again.capture) {
        unlink(again.capture); /* it is a copy of the capture */
    }
    ferry_variation_result_free(&again);
    return status;
}

static ferry_status conclude(const ferry_vary_request *request, const json_t *document,
                             bool differed, ferry_replayed *replayed, ferry_verdict *all)
{
    json_t *proof = json_object_get(document, "proof");
    bool proved = json_is_null(json_object_get(proof, "obstacle"));
    if (proved && differed) {
        return ferry_fail(FERRY_FAILED, "%s differs as it was captured, so its proof is void",
                          replayed->path);
    }
    ferry_status status = proved ? FERRY_OK : refute(request, document, &replayed->varied);
    if (status != FERRY_OK || replayed->varied.doubtful) {
        ferry_variation_result_free(&replayed->varied);
    }
    bool refuted = replayed->varied.number;
    replayed->proof = json_pack("{ss}", "result",
                                proved    ? "proved"
                                : refuted ? "refuted"
                                          : "unknown");
    json_object_update(replayed->proof, proof);
    json_object_set_new(replayed->proof, "counterexample",
                        refuted ? ferry_varied_encode_difference(replayed) : json_null());
    all->port_differs |= refuted;
    if (!proved && !refuted) {
        ferry_text why = {0};
        ferry_prove_explain(proof, &why);
        ferry_verdict_problem(all, FERRY_PROOF_UNPROVED, "%s: %s", replayed->path, why.data);
        free(why.data);
    }
    return status;
}

static ferry_status prove_capture(const ferry_launch *launch, ferry_replayed *replayed,
                                  ferry_verdict *all)
{
    ferry_verdict *replay = &replayed->verdict;
    ferry_vary_request request = {launch, all->results, replayed->path};
    bool doubtful;
    ferry_status status = doubt(&request, replay, &doubtful);
    /* A launch that changes nothing as it was captured may do so on other data. */
    ferry_verdict_forgive_idle(replay);
    if (doubtful) {
        replay->port_differs = false;
        replay->first_to_diverge = NULL;
    }
    if (status != FERRY_OK || ferry_verdict_exit_status(replay) != FERRY_EXIT_MATCH) {
        return status;
    }
    json_t *document = NULL;
    status = run_prover(&request, &document);
    if (status == FERRY_OK) {
        status = conclude(&request, document, doubtful, replayed, all);
    }
    json_decref(document);
    return status;
}

int ferry_prove_captures(const ferry_settings *given)
{
    /* It needs no GPU, so it asks for none. */
    ferry_settings settings = *given;
    char *cpu[] = {"cpu", NULL};
    if (!ferry_setting_given(given, FERRY_SETTING_DEVICE)) {
        settings.values[FERRY_SETTING_DEVICE] =
            (ferry_setting_value){{cpu, 1}, FERRY_SOURCE_FLAG, "prove"};
    }
    return ferry_replay_further(&settings, prove_capture, ferry_prove_text);
}
