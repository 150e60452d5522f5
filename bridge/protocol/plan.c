#include "protocol/plan.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef enum {
    TEXT,
    SWITCH,
    WORD /* the bits of a count or a double, which no locale can misread */
} field_type;

#define FIELD(variable, member, type)                                                              \
    {                                                                                              \
        "FERRY_INTERNAL_" variable, offsetof(ferry_plan, member), type                             \
    }

static const struct {
    const char *variable;
    size_t offset;
    field_type type;
} fields[] = {
    FIELD("RECORDS", records, TEXT),
    FIELD("KERNEL_FILE", kernel_file, TEXT),
    FIELD("KERNEL_HASH", kernel_hash, TEXT),
    FIELD("PORTS", ports, TEXT),
    FIELD("UNLINKED", unlinked, TEXT),
    FIELD("SWAPPING", swapping, SWITCH),
    FIELD("KEEP_ORIGINAL", keep_original, SWITCH),
    FIELD("SPECIALIZING", specializing, SWITCH),
    FIELD("CHECKING_ONCE", checking_once, SWITCH),
    FIELD("VERIFYING", verifying, SWITCH),
    FIELD("SHADOWING", shadowing, SWITCH),
    FIELD("EVERY", shadow.every, WORD),
    FIELD("SKIP", shadow.skip, WORD),
    FIELD("COUNT", shadow.count, WORD),
    FIELD("THEN_STOP", shadow.then_stop, SWITCH),
    FIELD("RANKS", shadow.ranks, TEXT),
    FIELD("MEMORY", shadow.memory_mib, WORD),
    FIELD("BY_VALUE", shadow.tolerance.by_value, SWITCH),
    FIELD("ABS", shadow.tolerance.absolute, WORD),
    FIELD("REL", shadow.tolerance.relative, WORD),
    FIELD("REL_TO_MAX", shadow.tolerance.of_largest, WORD),
    FIELD("ULP", shadow.tolerance.ulp, WORD),
    FIELD("TIMES_COPY", shadow.times_copy, SWITCH),
    FIELD("NANS_ALIKE", shadow.nans_alike, SWITCH),
    FIELD("NOISE_RUNS", shadow.noise_runs, WORD),
    FIELD("NOISE_CAP", shadow.noise_cap, WORD),
    FIELD("COVERAGE", shadow.coverage, WORD),
    FIELD("CAPTURE_FOLDER", capture.folder, TEXT),
    FIELD("CAPTURE_KERNELS", capture.kernels, TEXT),
    FIELD("CAPTURE_LAUNCHES", capture.launches, TEXT),
    FIELD("CAPTURE_RANKS", capture.ranks, TEXT),
    FIELD("INSPECTING", inspecting, SWITCH),
    FIELD("CANARY", canary, TEXT),
    FIELD("TOOLS", tools, TEXT),
    FIELD("TIMING", timing, SWITCH),
    FIELD("PROFILING", profiling, SWITCH),
    FIELD("AGAINST", against, SWITCH),
    FIELD("INSPECTOR", inspector, TEXT),
    FIELD("PMIX", pmix, TEXT),
    FIELD("EXPECTED_STATUS", expected_status, WORD),
    FIELD("LOCK", lock, TEXT),
    FIELD("LEDGER", ledger, TEXT),
    FIELD("DECISIONS", decisions, TEXT),
    FIELD("TOKEN", token, TEXT),
    FIELD("CANARY_LAUNCHES", canary_launches, WORD),
};

void ferry_plan_export(const ferry_plan *plan, ferry_strings *changes)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(fields); i++) {
        const void *field = (const char *)plan + fields[i].offset;
        const char *variable = fields[i].variable;
        uint64_t word = 0;
        if (fields[i].type == WORD) {
            memcpy(&word, field, sizeof word);
        } else if (fields[i].type == SWITCH) {
            word = *(const bool *)field;
        }
        if (fields[i].type == TEXT && *(const char *const *)field) {
            ferry_strings_printf(changes, "%s=%s", variable, *(const char *const *)field);
        } else if (word) {
            ferry_strings_printf(changes, "%s=%" PRIx64, variable, word);
        } else {
            ferry_strings_add(changes, variable);
        }
    }
}

bool ferry_plan_import(ferry_plan *plan)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(fields); i++) {
        void *field = (char *)plan + fields[i].offset;
        const char *value = getenv(fields[i].variable);
        if (fields[i].type == TEXT) {
            *(const char **)field = value ? ferry_strdup(value) : NULL;
        } else if (fields[i].type == SWITCH) {
            *(bool *)field = value != NULL;
        } else {
            uint64_t word = value ? strtoull(value, NULL, 16) : 0;
            memcpy(field, &word, sizeof word);
        }
    }
    return plan->records && (!plan->kernel_file || (plan->kernel_hash && plan->ports));
}

/* A line is "KEY PORT " and the action's letter, then the reason with tabs for its newlines. */
void ferry_plan_add_decision(ferry_text *decisions, const char *key, const char *port,
                             ferry_plan_action action, const char *why)
{
    ferry_text_printf(decisions, "%s %s %c", key, port, (char)action);
    for (; *why; why++) {
        ferry_text_append(decisions, *why == '\n' ? "\t" : why, 1);
    }
    ferry_text_add(decisions, "\n");
}

/* What follows `word` and a space at the start of `at`, or NULL. */
static const char *after(const char *at, const char *word)
{
    return *word && ferry_starts_with(at, word) && at[strlen(word)] == ' ' ? at + strlen(word) + 1
                                                                           : NULL;
}

ferry_plan_action ferry_plan_decide(const char *decisions, const char *port, const char *pairing,
                                    const char *code, ferry_text *why)
{
    for (const char *line = decisions; *line; line += *line == '\n') {
        const char *const keys[] = {pairing, code, FERRY_PLAN_ANY};
        for (size_t i = 0; i < FERRY_COUNT_OF(keys); i++) {
            const char *named = after(line, keys[i]);
            if (!named) {
                continue;
            }
            const char *rest = after(named, port);
            rest = rest ? rest : after(named, FERRY_PLAN_ANY);
            if (rest && *rest) {
                for (const char *at = rest + 1; *at && *at != '\n'; at++) {
                    ferry_text_append(why, *at == '\t' ? "\n" : at, 1);
                }
                return (ferry_plan_action)*rest;
            }
        }
        line = strchrnul(line, '\n');
    }
    return FERRY_PLAN_USE;
}
