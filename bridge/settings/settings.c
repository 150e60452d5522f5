/* Storing, checking and reading back the values of settings. */
#include "settings/settings.h"

#include "base/log.h"
#include "base/number.h"
#include "base/wording.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define LOST_SIGN "; is the exponent's minus sign missing?"

/* Whether `word` is one of the "a|b|c" in `choices`. */
static bool is_among(const char *word, const char *choices,
                     int (*compare)(const char *, const char *, size_t))
{
    for (const char *at = choices; *at;) {
        size_t length = strcspn(at, "|");
        if (length == strlen(word) && compare(at, word, length) == 0) {
            return true;
        }
        at += length + (at[length] == '|');
    }
    return false;
}

static bool means_on(const char *word)
{
    return is_among(word, "true|yes|on|1", strncasecmp);
}

static bool means_off(const char *word)
{
    return is_among(word, "false|no|off|0", strncasecmp);
}

/* Tolerances from which on next to nothing can fail. A lost minus sign, as in 1e12, gives one. */
static const struct {
    ferry_setting id;
    double least;
    const char *problem;
} vacuous[] = {
    {FERRY_SETTING_REL, 2, "any two numbers are that close" LOST_SIGN},
    {FERRY_SETTING_REL_TO_MAX, 2, "any two numbers of a field are that close" LOST_SIGN},
    {FERRY_SETTING_NOISE_CAP, 2, "no noise can be that great" LOST_SIGN},
    {FERRY_SETTING_RELATIVE, 1e3, "that accepts a thousand times the value" LOST_SIGN},
    {FERRY_SETTING_ABS, 1e308, "almost any two doubles are that close" LOST_SIGN},
    {FERRY_SETTING_ULP, 0x1p53, "that accepts four times a double's value; give fewer steps"},
};

static const char *check_tolerance(const ferry_setting_info *info, double value)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(vacuous); i++) {
        if (info == &ferry_setting_table[vacuous[i].id] && value >= vacuous[i].least) {
            return vacuous[i].problem;
        }
    }
    return NULL;
}

/* Shells and launchers report signal N, of which there are 64, as 128 + N. */
static const char *check_exit_status(const ferry_setting_info *info, uint64_t status)
{
    if (info != &ferry_setting_table[FERRY_SETTING_EXPECT_STATUS]) {
        return NULL;
    }
    if (status > 255) {
        return "an exit status is from 0 to 255, and exit(-1) gives 255";
    }
    return status >= FERRY_EXIT_REFUSED && status <= 128 + 64
               ? "125 to 192 stand for a crash, or for a program that could not be started"
               : NULL;
}

static ferry_status check_value(const ferry_setting_info *info, const char *text,
                                const char *origin)
{
    double real;
    uint64_t count;
    const char *problem = NULL;
    if (!*text) {
        problem = "it is empty";
    } else if (info->type == FERRY_VALUE_REAL) {
        problem = ferry_parse_real(text, &real);
        problem = problem ? problem : check_tolerance(info, real);
    } else if (info->type == FERRY_VALUE_COUNT) {
        problem = ferry_parse_count(text, &count);
        problem = problem ? problem : check_tolerance(info, (double)count);
        problem = problem ? problem : check_exit_status(info, count);
    } else if (info->type == FERRY_VALUE_SWITCH && !means_on(text) && !means_off(text) &&
               !is_among(text, info->argument ? info->argument : "", strncmp)) {
        problem = "write true or false";
    } else if (info->type == FERRY_VALUE_CHOICE && !is_among(text, info->argument, strncmp)) {
        return ferry_fail(FERRY_INVALID, "%s: %s cannot be '%s': choose from %s%s", origin,
                          info->name, text, info->argument,
                          info == &ferry_setting_table[FERRY_SETTING_TOLERANCE]
                              ? "\n  For a number, use --abs, --rel or --ulp."
                              : "");
    }
    if (problem) {
        return ferry_fail(FERRY_INVALID, "%s: %s cannot be '%s': %s", origin, info->name, text,
                          problem);
    }
    return FERRY_OK;
}

static bool same_meaning(const ferry_setting_info *info, const char *a, const char *b)
{
    double x, y;
    if (info->type == FERRY_VALUE_SWITCH) {
        return means_off(a) == means_off(b);
    }
    if (info->type == FERRY_VALUE_REAL) {
        return !ferry_parse_real(a, &x) && !ferry_parse_real(b, &y) && x == y;
    }
    return strcmp(a, b) == 0;
}

/* Whoever gives one of these twice wants both, and would take the result to cover both. */
static const struct {
    ferry_setting id;
    const char *advice;
} single[] = {
    {FERRY_SETTING_KERNELS, "Build the ports into one kernel file, or give each file a run of its "
                            "own."},
    {FERRY_SETTING_CONFIG, "Put the settings in one file."},
    {FERRY_SETTING_RANKS, "Give one list, as in 0,4-7."},
    {FERRY_SETTING_CAPTURE_RANKS, "Give one list, as in 0,4-7."},
    {FERRY_SETTING_CAPTURE_LAUNCH, "Give one list, as in 1,500-502."},
};

static ferry_status check_repeat(ferry_setting id, const char *origin, const char *first,
                                 const char *second)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(single); i++) {
        if (single[i].id == id && strcmp(first, second) != 0) {
            return ferry_fail(FERRY_INVALID, "%s is given twice, as '%s' and as '%s'\n  %s", origin,
                              first, second, single[i].advice);
        }
    }
    return FERRY_OK;
}

/* Notes that `text` from `origin` does not count, unless the setting says the same anyway. */
static void note_overridden(ferry_settings *settings, ferry_setting id, const char *text,
                            const char *origin)
{
    const ferry_setting_info *info = &ferry_setting_table[id];
    const ferry_setting_value *value = &settings->values[id];
    for (size_t i = 0; i < value->texts.count; i++) {
        if (same_meaning(info, text, value->texts.items[i])) {
            return;
        }
    }
    ferry_text now = {0};
    for (size_t i = 0; i < value->texts.count; i++) {
        ferry_text_printf(&now, "%s'%s'", i ? ", " : "", value->texts.items[i]);
    }
    ferry_strings_printf(&settings->overridden, "%s is %s from %s, and not '%s' from %s%s",
                         info->name, ferry_text_view(&now), value->origin, text,
                         strcmp(origin, value->origin) == 0 ? "the earlier " : "", origin);
    free(now.data);
}

ferry_status ferry_settings_assign(ferry_settings *settings, ferry_setting id, const char *text,
                                   ferry_setting_source source, const char *origin)
{
    const ferry_setting_info *info = &ferry_setting_table[id];
    ferry_setting_value *value = &settings->values[id];
    ferry_status status = check_value(info, text, origin);
    if (status == FERRY_OK && source == value->source) {
        status = check_repeat(id, origin, ferry_setting_text(settings, id), text);
    }
    if (status != FERRY_OK) {
        return status;
    }
    if (source < value->source) {
        note_overridden(settings, id, text, origin);
        return FERRY_OK;
    }
    ferry_setting_value before = *value;
    *value = (ferry_setting_value){.source = source, .origin = ferry_strdup(origin)};
    if (source == before.source && info->type == FERRY_VALUE_LIST) {
        value->texts = before.texts;
        before.texts = (ferry_strings){0};
    }
    ferry_strings_add(&value->texts, text);
    for (size_t i = 0; i < before.texts.count; i++) {
        note_overridden(settings, id, before.texts.items[i], before.origin);
    }
    ferry_strings_free(&before.texts);
    free(before.origin);
    return FERRY_OK;
}

void ferry_settings_free(ferry_settings *settings)
{
    for (ferry_setting id = 0; id < FERRY_SETTING_TOTAL; id++) {
        ferry_strings_free(&settings->values[id].texts);
        free(settings->values[id].origin);
    }
    ferry_strings_free(&settings->operands);
    ferry_strings_free(&settings->overridden);
    free(settings->config);
    *settings = (ferry_settings){0};
}

void ferry_settings_cut_tables(const ferry_settings *settings)
{
    if ((ferry_setting_table[FERRY_SETTING_ALL_ROWS].commands & settings->command) &&
        !ferry_setting_on(settings, FERRY_SETTING_ALL_ROWS)) {
        ferry_wording_cut_for(ferry_command_of(settings->command)->name);
    }
}

void ferry_settings_warn(const ferry_settings *settings)
{
    for (size_t i = 0; i < settings->overridden.count; i++) {
        ferry_warn("%s", settings->overridden.items[i]);
    }
}

bool ferry_setting_given(const ferry_settings *settings, ferry_setting id)
{
    return settings->values[id].source != FERRY_SOURCE_DEFAULT;
}

const char *ferry_setting_text(const ferry_settings *settings, ferry_setting id)
{
    const ferry_strings *texts = &settings->values[id].texts;
    return texts->count ? texts->items[texts->count - 1] : ferry_setting_table[id].fallback;
}

bool ferry_setting_on(const ferry_settings *settings, ferry_setting id)
{
    const char *text = ferry_setting_text(settings, id);
    return text && means_on(text);
}

bool ferry_setting_is(const ferry_settings *settings, ferry_setting id, const char *choice)
{
    const char *text = ferry_setting_text(settings, id);
    return text && strcmp(text, choice) == 0;
}

const ferry_strings *ferry_setting_list(const ferry_settings *settings, ferry_setting id)
{
    return &settings->values[id].texts;
}

double ferry_setting_real(const ferry_settings *settings, ferry_setting id)
{
    const char *text = ferry_setting_text(settings, id);
    double value = 0;
    return text && !ferry_parse_real(text, &value) ? value : 0;
}

uint64_t ferry_setting_count(const ferry_settings *settings, ferry_setting id)
{
    const char *text = ferry_setting_text(settings, id);
    uint64_t value = 0;
    return text && !ferry_parse_count(text, &value) ? value : 0;
}

ferry_status ferry_setting_refuse_idle(const ferry_settings *settings, ferry_setting id,
                                       const char *needed)
{
    if (settings->values[id].source != FERRY_SOURCE_FLAG) {
        return FERRY_OK;
    }
    return ferry_fail(FERRY_INVALID, "%s has no effect without %s\n  Add %s, or leave it out.",
                      settings->values[id].origin, needed, needed);
}
