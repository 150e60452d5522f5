#include "verify/request.h"

#include "base/log.h"
#include "base/path.h"
#include "base/system/rank.h"
#include "base/words.h"
#include "guard/pattern.h"
#include "job/launch.h"
#include "settings/ignores.h"

#include <stdlib.h>
#include <string.h>

#define EXAMPLE "\n  Usage: ferry verify --kernels K.ptx --output F.h5 [flags] -- COMMAND..."

static ferry_status check_patterns(const ferry_settings *settings)
{
    static const ferry_setting ids[] = {FERRY_SETTING_OUTPUT, FERRY_SETTING_TEXT,
                                        FERRY_SETTING_INPUT};
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < FERRY_COUNT_OF(ids); i++) {
        const ferry_strings *patterns = ferry_setting_list(settings, ids[i]);
        for (size_t j = 0; j < patterns->count && status == FERRY_OK; j++) {
            status = ferry_pattern_check(settings->values[ids[i]].origin, patterns->items[j]);
        }
    }
    return status;
}

/* `purpose` is that of the flags in `ids`, which `cause` leaves without one. */
static ferry_status refuse_flags(const ferry_settings *settings, const ferry_setting *ids,
                                 size_t count, const char *purpose, ferry_setting cause,
                                 const char *instead)
{
    for (size_t i = 0; i < count; i++) {
        if (settings->values[ids[i]].source == FERRY_SOURCE_FLAG) {
            return ferry_fail(FERRY_INVALID, "%s is for %s, and %s %s\n  Leave one out.",
                              settings->values[ids[i]].origin, purpose,
                              settings->values[cause].origin, instead);
        }
    }
    return FERRY_OK;
}

static ferry_status check_shadow(const ferry_settings *settings)
{
    static const ferry_setting ids[] = {FERRY_SETTING_EXCLUDE_PATH, FERRY_SETTING_EXCLUDE_ATTRIBUTE,
                                        FERRY_SETTING_BISECT,       FERRY_SETTING_CANARY,
                                        FERRY_SETTING_NO_RERUN,     FERRY_SETTING_AGAINST,
                                        FERRY_SETTING_BASELINE,     FERRY_SETTING_OUTPUTS_ONLY};
    return refuse_flags(settings, ids, FERRY_COUNT_OF(ids), "comparing outputs",
                        FERRY_SETTING_SHADOW, "compares launches");
}

static ferry_status check_coverage(const ferry_settings *settings)
{
    static const ferry_setting ids[] = {FERRY_SETTING_COVERAGE};
    ferry_status status = FERRY_OK;
    if (ferry_setting_on(settings, FERRY_SETTING_OUTPUTS_ONLY)) {
        status = refuse_flags(settings, ids, 1, "comparing launches", FERRY_SETTING_OUTPUTS_ONLY,
                              "skips that");
    }
    if (status == FERRY_OK && ferry_setting_given(settings, FERRY_SETTING_AGAINST)) {
        status = refuse_flags(settings, ids, 1, "comparing launches", FERRY_SETTING_AGAINST,
                              "compares two programs");
    }
    return status;
}

static ferry_status check_against(const ferry_settings *settings)
{
    static const ferry_setting ids[] = {FERRY_SETTING_KERNELS,    FERRY_SETTING_ONLY,
                                        FERRY_SETTING_EXCEPT,     FERRY_SETTING_BISECT,
                                        FERRY_SETTING_SPECIALIZE, FERRY_SETTING_SOURCE,
                                        FERRY_SETTING_ON_REFUSAL};
    ferry_strings words = {0};
    bool whole = ferry_words_split(ferry_setting_text(settings, FERRY_SETTING_AGAINST), &words) &&
                 words.count;
    ferry_strings_free(&words);
    if (!whole) {
        return ferry_fail(FERRY_INVALID,
                          "--against is empty, or has a quote that is not closed\n"
                          "  Give it the old command, as in --against 'mpirun -n 4 ./old'.");
    }
    return refuse_flags(settings, ids, FERRY_COUNT_OF(ids), "ports in a kernel file",
                        FERRY_SETTING_AGAINST, "judges linked ones");
}

static bool names_text(const ferry_settings *settings)
{
    return ferry_setting_given(settings, FERRY_SETTING_TEXT) ||
           ferry_setting_on(settings, FERRY_SETTING_STDOUT);
}

bool ferry_request_names_outputs(const ferry_settings *settings)
{
    return ferry_setting_given(settings, FERRY_SETTING_OUTPUT) || names_text(settings);
}

ferry_status ferry_request_check_text(const ferry_settings *settings)
{
    ferry_ignores ignores = {0};
    ferry_status status =
        names_text(settings)
            ? ferry_ignores_load(settings, &ignores)
            : ferry_setting_refuse_idle(settings, FERRY_SETTING_IGNORE_LINES, "--text or --stdout");
    ferry_ignores_free(&ignores);
    return status;
}

/* Earlier results are moved aside when a folder is used again. */
bool ferry_request_reuses_baseline(const ferry_settings *settings)
{
    if (!ferry_setting_given(settings, FERRY_SETTING_BASELINE)) {
        return false;
    }
    char *results = ferry_launch_results_folder(settings);
    char *own = ferry_path_resolve(results, NULL);
    char *saved = ferry_path_resolve(ferry_setting_text(settings, FERRY_SETTING_BASELINE), NULL);
    bool same = strcmp(own, saved) == 0;
    free(saved);
    free(own);
    free(results);
    return same;
}

ferry_status ferry_request_check(const ferry_settings *settings)
{
    if (!settings->operands.count) {
        return ferry_fail(FERRY_INVALID, "name the command to verify, after --" EXAMPLE);
    }
    bool against = ferry_setting_given(settings, FERRY_SETTING_AGAINST);
    bool shadow = ferry_setting_on(settings, FERRY_SETTING_SHADOW);
    if (!shadow && !ferry_request_names_outputs(settings)) {
        return ferry_fail(FERRY_INVALID,
                          "name what the job writes with --output or --text, what it prints with "
                          "--stdout, or compare each launch with --shadow" EXAMPLE);
    }
    if (ferry_request_check_text(settings) != FERRY_OK) {
        return FERRY_INVALID;
    }
    if (ferry_rank_is_one_of_several()) {
        return ferry_fail(
            FERRY_INVALID,
            "ferry verify starts the job itself, and cannot be one of its ranks\n"
            "  Put the launcher after --, as in: ferry verify ... -- mpirun -n 4 ./app");
    }
    ferry_status status = shadow    ? check_shadow(settings)
                          : against ? check_against(settings)
                                    : FERRY_OK;
    status = status == FERRY_OK ? check_coverage(settings) : status;
    if (status == FERRY_OK && ferry_request_reuses_baseline(settings)) {
        status = ferry_fail(FERRY_INVALID,
                            "--baseline and --results are one folder\n  Give --results another.");
    }
    return status == FERRY_OK ? check_patterns(settings) : status;
}
