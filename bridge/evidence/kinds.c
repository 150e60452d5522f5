#include "evidence/kinds.h"

#include "evidence/coverage.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_NAMED_OUTPUTS 32 /* more than that go by their patterns */

void ferry_evidence_list_add(const char **list, const char *item, ferry_arena *arena)
{
    char *longer = ferry_format("%s%s\n", *list ? *list : "", item);
    *list = ferry_arena_strndup(arena, longer, SIZE_MAX);
    free(longer);
}

/* Such a verdict went with a lock file of version 1. It has no "job", and its verify did not ask
 * whether the outputs test a port. */
static bool is_version_1(const json_t *verdict)
{
    return verdict && !json_object_get(verdict, "job");
}

static bool is_tested(const ferry_evidence_finding *finding)
{
    return ferry_document_says(finding->kernel, "state", "tested");
}

/* The other settings of a comparison leave things out. */
static void read_tolerance(const json_t *verdict, ferry_evidence *entry, ferry_arena *arena)
{
    ferry_evidence_tolerance *tolerance = &entry->tolerance;
    FERRY_EACH (setting, json_object_get(verdict, "tolerances")) {
        const char *name = ferry_document_get(setting, "name", "");
        const char *value = ferry_document_get(setting, "value", "");
        bool is_rule = strcmp(name, "rule") == 0;
        double *bound = strcmp(name, "abs") == 0   ? &tolerance->bounds.absolute
                        : strcmp(name, "rel") == 0 ? &tolerance->bounds.relative
                        : strcmp(name, "ulp") == 0 ? &tolerance->bounds.ulp
                                                   : NULL;
        bool widens = bound || strcmp(name, "rel-to-max") == 0 || strcmp(name, "tolerance") == 0 ||
                      ferry_starts_with(name, "noise-") || (is_rule && !strstr(value, "exclude"));
        if (entry->kind != FERRY_EVIDENCE_OUTPUTS && (is_rule || !widens)) {
            continue;
        }
        /* A rule begins with its place in ferry.yaml, which may move. */
        const char *after_place = is_rule ? strstr(value, ": ") : NULL;
        char *text =
            after_place ? ferry_strdup(after_place + 2) : ferry_format("%s %s", name, value);
        tolerance->compound |= widens && (!bound || tolerance->settings);
        ferry_evidence_list_add(widens ? &tolerance->settings : &entry->scope.excluded, text,
                                arena);
        free(text);
        if (bound) {
            *bound = strtod(value, NULL);
        }
    }
}

/* Of the outputs that differ, or else of all. */
static void read_output_scope(const json_t *verdict, ferry_evidence *entry, ferry_arena *arena)
{
    bool differing = entry->outcome == FERRY_OUTCOME_DIFFERS;
    size_t count = 0;
    double worst = 0;
    FERRY_EACH (output, json_object_get(verdict, "outputs")) {
        if (differing && !ferry_document_says(output, "verdict", "differs")) {
            continue;
        }
        if (++count <= MOST_NAMED_OUTPUTS) {
            ferry_evidence_list_add(&entry->scope.outputs, ferry_document_get(output, "name", ""),
                                    arena);
        }
        const json_t *own = json_object_get(output, "worst_absolute");
        worst = fmax(worst, json_is_number(own) ? json_number_value(own) : INFINITY);
        entry->scope.values += ferry_document_number(output, "values");
    }
    if (differing) {
        entry->worst = (ferry_evidence_error){count ? worst : INFINITY, INFINITY, INFINITY};
    }
    bool by_patterns = !differing || count > MOST_NAMED_OUTPUTS;
    FERRY_EACH (pattern, json_object_get(json_object_get(verdict, "job"), "outputs")) {
        if (by_patterns && json_is_string(pattern)) {
            ferry_evidence_list_add(&entry->scope.outputs, json_string_value(pattern), arena);
        }
    }
}

/* How many ports may be to blame together with this one, itself included; 0 if it is not. */
static size_t count_suspects(const json_t *verdict, const json_t *kernel)
{
    const json_t *culprits = json_object_get(verdict, "culprits");
    size_t suspects = 0;
    FERRY_EACH (set, culprits) {
        if (ferry_document_has(set, ferry_document_get(kernel, "name", ""))) {
            return json_array_size(set);
        }
    }
    FERRY_EACH (other, json_array_size(culprits) ? NULL : json_object_get(verdict, "kernels")) {
        suspects += ferry_document_number(other, "launches") > 0;
    }
    return suspects;
}

static bool was_baseline_measured(const json_t *verdict)
{
    bool measured = json_is_true(json_object_get(verdict, "baseline_repeats"));
    FERRY_EACH (setting, json_object_get(verdict, "tolerances")) {
        measured |= ferry_document_says(setting, "name", "tolerance");
    }
    return measured;
}

static bool do_outputs_differ(const json_t *verdict)
{
    FERRY_EACH (output, json_object_get(verdict, "outputs")) {
        if (ferry_document_says(output, "verdict", "differs")) {
            return ferry_document_says(verdict, "verdict", "differs");
        }
    }
    return false;
}

static void blame_outputs(const ferry_evidence_finding *finding, ferry_evidence *entry)
{
    const json_t *verdict = finding->verdict;
    size_t suspects = count_suspects(verdict, finding->kernel);
    if (!suspects) {
        /* A bisection that stopped has not seen the others match. */
        bool stopped = false;
        FERRY_EACH (answer, json_object_get(verdict, "answers")) {
            stopped |= ferry_starts_with(ferry_document_get(answer, "text", ""), "stopped at");
        }
        entry->outcome = stopped ? FERRY_OUTCOME_UNTESTED : FERRY_OUTCOME_AGREED;
        return;
    }
    entry->outcome = FERRY_OUTCOME_DIFFERS;
    entry->blame = json_is_false(json_object_get(verdict, "baseline_repeats")) ? FERRY_BLAME_NOISE
                   : suspects == 1 && was_baseline_measured(verdict)           ? FERRY_BLAME_PORT
                                                                     : FERRY_BLAME_UNKNOWN;
}

static void read_outputs(const ferry_evidence_finding *finding, ferry_evidence *entry,
                         ferry_arena *arena)
{
    const json_t *verdict = finding->verdict;
    if (!ferry_document_says(verdict, "method", "outputs") || !finding->seen) {
        return;
    }
    if (finding->panicked) {
        entry->outcome = FERRY_OUTCOME_DIFFERS;
        entry->panicked = true;
    } else if (finding->seen->swaps && do_outputs_differ(verdict)) {
        blame_outputs(finding, entry);
    } else if (finding->seen->swaps && is_tested(finding)) {
        entry->outcome = finding->agreeing;
    }
    entry->scope.launches =
        (double)finding->seen->swaps - ferry_document_number(finding->kernel, "after_last_output");
    read_output_scope(verdict, entry, arena);
    read_tolerance(verdict, entry, arena);
}

/* The counts of a shadow, from a record or from a verdict. */
static ferry_record_shadow_record shadow_of(const json_t *kernel)
{
    const json_t *shadow = json_object_get(kernel, "shadow");
    ferry_record_shadow_record read = {0};
#define COUNT(json) (uint64_t) fmin(fmax(json_number_value(json), 0), 0x1p63)
#define READ(member) (read.member = COUNT(json_object_get(shadow, #member)))
    READ(compared), READ(differed), READ(doubtful), READ(values), READ(unequal), READ(poisoned);
    for (size_t i = 0; i < FERRY_ULP_BUCKETS; i++) {
        read.ulps[i] = COUNT(json_array_get(json_object_get(shadow, "ulps"), i));
    }
#undef READ
#undef COUNT
    read.worst_absolute = ferry_document_number(shadow, "worst_absolute");
    read.worst_relative = ferry_document_number(shadow, "worst_relative");
    read.worst_ulp = ferry_document_number(shadow, "worst_ulp");
    read.first.panic =
        ferry_document_get(json_object_get(shadow, "first_divergence"), "panic", NULL);
    return read;
}

static void take_shadow(const ferry_record_shadow_record *shadow, ferry_evidence_outcome agreeing,
                        ferry_evidence *entry)
{
    entry->scope.launches = (double)(shadow->differed ? shadow->differed : shadow->compared);
    entry->scope.values = (double)shadow->values;
    entry->scope.poisoned = shadow->differed ? 0 : (double)shadow->poisoned;
    entry->outcome = shadow->differed   ? FERRY_OUTCOME_DIFFERS
                     : shadow->compared ? agreeing
                                        : FERRY_OUTCOME_NONE;
    if (!shadow->differed) {
        return;
    }
    uint64_t finite_floats = 0;
    for (size_t i = 0; i < FERRY_ULP_BUCKETS; i++) {
        finite_floats += shadow->ulps[i];
    }
    entry->blame = shadow->differed > shadow->doubtful ? FERRY_BLAME_PORT : FERRY_BLAME_NOISE;
    entry->panicked = shadow->first.panic;
    entry->worst = !entry->panicked && finite_floats && finite_floats == shadow->unequal
                       ? (ferry_evidence_error){shadow->worst_absolute, shadow->worst_relative,
                                                shadow->worst_ulp}
                       : (ferry_evidence_error){INFINITY, INFINITY, INFINITY};
}

static void read_launches(const ferry_evidence_finding *finding, ferry_evidence *entry,
                          ferry_arena *arena)
{
    const json_t *kernel = finding->kernel;
    ferry_evidence_outcome agreeing =
        is_tested(finding) ? finding->agreeing : FERRY_OUTCOME_UNTESTED;
    if (finding->seen && finding->seen->shadow) {
        take_shadow(finding->seen->shadow, agreeing, entry);
    } else if (finding->seen && finding->seen->swaps &&
               (ferry_document_says(kernel, "launch_check", "agreed") ||
                ferry_document_says(kernel, "launch_check", "differed"))) {
        ferry_record_shadow_record shadow = shadow_of(kernel);
        take_shadow(&shadow, agreeing, entry);
    }
    /* Version 1 counted other values. */
    entry->scope.values = is_version_1(finding->verdict) ? 0 : entry->scope.values;
    FERRY_EACH (setting, json_object_get(finding->verdict, "sampling")) {
        const char *text = json_is_string(setting) ? json_string_value(setting) : "?";
        const char *origin = strstr(text, " (from ");
        char *bare = ferry_strndup(text, origin ? (size_t)(origin - text) : SIZE_MAX);
        if (strcmp(bare, "every 1") != 0 && strcmp(bare, "skip 0") != 0) {
            ferry_evidence_list_add(&entry->scope.sampling, bare, arena);
        }
        free(bare);
    }
    read_tolerance(finding->verdict, entry, arena);
}

static void read_canary(const ferry_evidence_finding *finding, ferry_evidence *entry,
                        ferry_arena *arena)
{
    (void)arena;
    if (finding->seen && finding->seen->swaps && is_tested(finding) &&
        (ferry_document_says(finding->kernel, "canary", "noticed") ||
         ferry_document_says(finding->kernel, "canary", "fatal"))) {
        entry->outcome = finding->agreeing;
    }
}

static void read_replay(const ferry_evidence_finding *finding, ferry_evidence *entry,
                        ferry_arena *arena)
{
    /* What ferry prove goes on from is no replay's match: it excuses NaN, and the order of atomics.
     */
    if (finding->capture && !json_is_object(json_object_get(finding->capture, "proof"))) {
        ferry_record_shadow_record shadow = shadow_of(finding->kernel);
        /* One that changed nothing may be tested by its variations alone. */
        bool idle =
            json_is_false(json_object_get(json_object_get(finding->kernel, "shadow"), "effective"));
        take_shadow(&shadow, is_tested(finding) && !idle ? finding->agreeing : FERRY_OUTCOME_NONE,
                    entry);
        entry->scope.launches = entry->scope.values = 0; /* those are of its repeats */
        if (shadow.differed && ferry_document_says(finding->capture, "varied", "nonfinite")) {
            entry->blame = FERRY_BLAME_NONFINITE;
        }
        read_tolerance(finding->verdict, entry, arena);
    }
}

static double error_of(const json_t *variations, const char *key)
{
    const json_t *error = json_object_get(variations, key);
    return json_is_number(error) ? json_number_value(error) : INFINITY;
}

/* One that differed. */
static void take_variation(const json_t *variations, ferry_evidence *entry)
{
    entry->outcome = FERRY_OUTCOME_DIFFERS;
    entry->scope.launches = 1;
    entry->blame = json_is_true(json_object_get(variations, "nonfinite"))  ? FERRY_BLAME_NONFINITE
                   : json_is_true(json_object_get(variations, "doubtful")) ? FERRY_BLAME_NOISE
                                                                           : FERRY_BLAME_PORT;
    entry->worst = (ferry_evidence_error){error_of(variations, "worst_absolute"),
                                          error_of(variations, "worst_relative"), INFINITY};
}

static void read_varied(const ferry_evidence_finding *finding, ferry_evidence *entry,
                        ferry_arena *arena)
{
    const json_t *variations = json_object_get(finding->capture, "variations");
    entry->scope.launches = ferry_document_number(variations, "compared");
    bool differs = ferry_document_number(variations, "number") > 0;
    if (entry->scope.launches == 0 || (!differs && !is_tested(finding))) {
        return;
    }
    char *sampling =
        ferry_format("vary %.0f, seed %lld", ferry_document_number(variations, "asked"),
                     (long long)json_integer_value(json_object_get(variations, "seed")));
    ferry_evidence_list_add(&entry->scope.sampling, sampling, arena);
    free(sampling);
    read_tolerance(finding->verdict, entry, arena);
    entry->outcome = finding->agreeing;
    if (differs) {
        take_variation(variations, entry);
    }
}

static void read_proof(const ferry_evidence_finding *finding, ferry_evidence *entry,
                       ferry_arena *arena)
{
    (void)arena;
    const json_t *proof = json_object_get(finding->capture, "proof");
    if (ferry_document_says(proof, "result", "proved")) {
        entry->outcome = finding->agreeing;
    } else if (ferry_document_says(proof, "result", "refuted")) {
        take_variation(json_object_get(proof, "counterexample"), entry);
    }
}

/* Branches count only where the launches that took them agreed. */
static void read_coverage(const ferry_evidence_finding *finding, ferry_evidence *entry,
                          ferry_arena *arena)
{
    const json_t *kernel = finding->kernel;
    if (finding->verdict && is_tested(finding) && !shadow_of(kernel).differed &&
        (finding->seen || finding->capture) &&
        !ferry_document_says(kernel, "launch_check", "inconclusive")) {
        entry->coverage = ferry_coverage_decode(json_object_get(kernel, "coverage"), arena);
    } else if (!finding->verdict && finding->seen->shadow && !finding->seen->shadow->differed) {
        entry->coverage = finding->seen->shadow->coverage;
    }
    if (entry->coverage.launches && finding->agreeing != FERRY_OUTCOME_TROUBLE) {
        entry->outcome = finding->agreeing;
    }
}

static void read_version_1(const ferry_evidence_finding *finding, ferry_evidence *entry,
                           ferry_arena *arena)
{
    (void)arena;
    if (is_version_1(finding->verdict) && finding->seen && finding->seen->swaps &&
        is_tested(finding) && finding->agreeing == FERRY_OUTCOME_MATCH) {
        entry->outcome = FERRY_OUTCOME_MATCH;
    }
}

const ferry_evidence_kind_info ferry_evidence_kinds[FERRY_EVIDENCE_KINDS] = {
    [FERRY_EVIDENCE_OUTPUTS] = {"outputs", "the outputs matched", "the outputs differed",
                                FERRY_STATE_OUTPUTS_ONLY, true, true, read_outputs},
    [FERRY_EVIDENCE_LAUNCHES] = {"launches", "launches agreed", "launches differed",
                                 FERRY_STATE_VERIFIED, true, true, read_launches},
    [FERRY_EVIDENCE_CANARY] = {"canary", "a canary reached the outputs", NULL, FERRY_STATE_VERIFIED,
                               false, true, read_canary},
    [FERRY_EVIDENCE_REPLAY] = {"replay", "a capture matched", "a capture differed",
                               FERRY_STATE_UNTRIED, true, false, read_replay},
    [FERRY_EVIDENCE_VARIED] = {"varied", "variations of a capture matched, any NaN for any NaN",
                               "a variation of a capture differed", FERRY_STATE_UNTRIED, true,
                               false, read_varied},
    [FERRY_EVIDENCE_PROOF] = {"proof",
                              "a capture was proved for all float data, any NaN for any NaN",
                              "a counterexample to its proof differed", FERRY_STATE_UNTRIED, true,
                              false, read_proof},
    [FERRY_EVIDENCE_COVERAGE] = {"coverage", "branches were measured", NULL, FERRY_STATE_UNTRIED,
                                 false, false, read_coverage},
    [FERRY_EVIDENCE_VERSION_1] = {"version-1", "it passed under an earlier ferry", NULL,
                                  FERRY_STATE_VERIFIED, false, true, read_version_1},
};
