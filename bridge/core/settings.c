/* Storing, checking and reading back the values of settings. */
#include "core/settings.h"

#include "core/log.h"
#include "core/number.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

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

static ferry_status check_value(const ferry_setting_info *info, const char *text,
                                const char *origin)
{
    double real;
    uint64_t count;
    const char *problem = NULL;
    if (!*text) {
        problem = "it is empty";
    } else if (info->type == FERRY_VALUE_REAL) {
        problem = ferry_number_parse_real(text, &real);
        if (!problem && real >= 2 && info == &ferry_setting_table[FERRY_SETTING_REL]) {
            problem = "any two numbers are that close; is the exponent's minus sign missing?";
        }
    } else if (info->type == FERRY_VALUE_COUNT) {
        problem = ferry_number_parse_count(text, &count);
    } else if (info->type == FERRY_VALUE_SWITCH && !means_on(text) &&
               !is_among(text, "false|no|off|0", strncasecmp) &&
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

ferry_status ferry_settings_assign(ferry_settings *settings, ferry_setting id, const char *text,
                                   ferry_setting_source source, const char *origin)
{
    const ferry_setting_info *info = &ferry_setting_table[id];
    ferry_setting_value *value = &settings->values[id];
    ferry_status status = check_value(info, text, origin);
    if (status != FERRY_OK || source < value->source) {
        return status;
    }
    if (source > value->source || info->type != FERRY_VALUE_LIST) {
        ferry_strings_free(&value->texts);
    }
    ferry_strings_add(&value->texts, text);
    value->source = source;
    free(value->origin);
    value->origin = ferry_strdup(origin);
    return FERRY_OK;
}

void ferry_settings_free(ferry_settings *settings)
{
    for (ferry_setting id = 0; id < FERRY_SETTING_TOTAL; id++) {
        ferry_strings_free(&settings->values[id].texts);
        free(settings->values[id].origin);
    }
    ferry_strings_free(&settings->operands);
    free(settings->config);
    *settings = (ferry_settings){0};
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
    return text && !ferry_number_parse_real(text, &value) ? value : 0;
}

uint64_t ferry_setting_count(const ferry_settings *settings, ferry_setting id)
{
    const char *text = ferry_setting_text(settings, id);
    uint64_t value = 0;
    return text && !ferry_number_parse_count(text, &value) ? value : 0;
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
