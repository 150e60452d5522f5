/* Gathering settings from the command line and the environment. */
#include "base/log.h"
#include "settings/config.h"
#include "settings/settings.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    char *const *next;
    char *const *end;
} arguments;

/* Stores one flag. `attached` is a value in the same word, or NULL. */
static ferry_status take_flag(ferry_settings *settings, ferry_setting id, const char *attached,
                              arguments *rest)
{
    const ferry_setting_info *info = &ferry_setting_table[id];
    const char *value = attached;
    if (!value && info->type == FERRY_VALUE_SWITCH) {
        value = "true";
    } else if (!value && rest->next < rest->end && !ferry_starts_with(*rest->next, "--")) {
        value = *rest->next++;
    } else if (!value && id == FERRY_SETTING_TEXT && settings->command == FERRY_COMMAND_DIFF) {
        value = "*"; /* as the --text of diff(1) */
    } else if (!value) {
        return ferry_fail(FERRY_INVALID, "--%s needs a value: --%s %s", info->name, info->name,
                          info->argument);
    }
    char *origin = ferry_format("--%s", info->name);
    ferry_setting meant = id == FERRY_SETTING_DELTA ? FERRY_SETTING_ABS : id;
    ferry_status status = ferry_settings_assign(settings, meant, value, FERRY_SOURCE_FLAG, origin);
    free(origin);
    return status;
}

static ferry_status read_long_flag(ferry_settings *settings, const char *word, arguments *rest)
{
    size_t length = strcspn(word, "=");
    char *name = ferry_strndup(word, length);
    ferry_text hint = {0};
    ferry_setting id;
    ferry_status status;
    if (ferry_setting_find(name, FERRY_SOURCE_FLAG, settings->command, &id, &hint)) {
        status = take_flag(settings, id, word[length] ? word + length + 1 : NULL, rest);
    } else {
        status = ferry_fail(FERRY_INVALID, "unknown flag --%s%s", name,
                            hint.length ? hint.data : "\n  --help lists the flags.");
    }
    free(hint.data);
    free(name);
    return status;
}

static ferry_status read_letters(ferry_settings *settings, const char *letters, arguments *rest)
{
    ferry_status status = FERRY_OK;
    for (; *letters && status == FERRY_OK; letters++) {
        ferry_setting id = 0;
        while (id < FERRY_SETTING_TOTAL &&
               (ferry_setting_table[id].letter != *letters ||
                !(ferry_setting_table[id].commands & settings->command))) {
            id++;
        }
        if (id == FERRY_SETTING_TOTAL) {
            return ferry_fail(FERRY_INVALID, "unknown flag -%c\n  --help lists the flags.",
                              *letters);
        }
        if (ferry_setting_table[id].type != FERRY_VALUE_SWITCH) {
            return take_flag(settings, id, letters[1] ? letters + 1 : NULL, rest);
        }
        status = take_flag(settings, id, NULL, rest);
    }
    return status;
}

static ferry_status read_flags(ferry_settings *settings, arguments *rest)
{
    bool runs_a_program = ferry_command_runs_job(ferry_command_of(settings->command));
    bool flags_ended = false;
    ferry_status status = FERRY_OK;
    while (rest->next < rest->end && status == FERRY_OK) {
        const char *word = *rest->next++;
        if (flags_ended || word[0] != '-' || !word[1]) {
            ferry_strings_add(&settings->operands, word);
            flags_ended |= runs_a_program;
        } else if (strcmp(word, "--") == 0) {
            flags_ended = true;
        } else if (word[1] == '-') {
            status = read_long_flag(settings, word + 2, rest);
        } else {
            status = read_letters(settings, word + 1, rest);
        }
    }
    return status;
}

static ferry_status read_environment(ferry_settings *settings)
{
    ferry_status status = FERRY_OK;
    for (char **entry = environ; *entry && status == FERRY_OK; entry++) {
        const char *equals = strchr(*entry, '=');
        if (!ferry_starts_with(*entry, "FERRY_") || !equals || !equals[1]) {
            continue;
        }
        char *name = ferry_strndup(*entry, (size_t)(equals - *entry));
        ferry_text hint = {0};
        ferry_setting id;
        if (!ferry_setting_find(name, FERRY_SOURCE_ENV, ~0u, &id, &hint)) {
            /* Sites and scripts have FERRY_* variables of their own; only near misses matter. */
            if (hint.length && !ferry_starts_with(name, "FERRY_INTERNAL_")) {
                ferry_warn("%s is not a setting, and has no effect%s", name, hint.data);
            }
        } else if (ferry_setting_table[id].commands & settings->command) {
            status = ferry_settings_assign(settings, id, equals + 1, FERRY_SOURCE_ENV, name);
        }
        free(hint.data);
        free(name);
    }
    return status;
}

/* -D and -I go wherever --source goes, so they join its list, as -DNAME and -IDIR. */
static ferry_status add_to_source(ferry_settings *settings, ferry_setting id)
{
    if (!ferry_setting_given(settings, FERRY_SETTING_SOURCE)) {
        return ferry_setting_refuse_idle(settings, id, "--source");
    }
    const ferry_strings *values = ferry_setting_list(settings, id);
    for (size_t i = 0; i < values->count; i++) {
        ferry_strings_printf(&settings->values[FERRY_SETTING_SOURCE].texts, "-%c%s",
                             ferry_setting_table[id].letter, values->items[i]);
    }
    return FERRY_OK;
}

ferry_status ferry_settings_load(ferry_command_id command, int argc, char *const *argv,
                                 ferry_settings *settings)
{
    ferry_settings loaded = {.command = command};
    ferry_status status = read_flags(&loaded, &(arguments){argv + 1, argv + argc});
    if (status == FERRY_OK && !ferry_setting_on(&loaded, FERRY_SETTING_HELP)) {
        status = read_environment(&loaded);
        if (status == FERRY_OK) {
            status = ferry_config_apply(&loaded);
        }
        if (status == FERRY_OK) {
            status = add_to_source(&loaded, FERRY_SETTING_DEFINE);
        }
        if (status == FERRY_OK) {
            status = add_to_source(&loaded, FERRY_SETTING_INCLUDE);
        }
    }
    if (status != FERRY_OK) {
        ferry_settings_free(&loaded);
        return status;
    }
    *settings = loaded;
    return FERRY_OK;
}

void ferry_settings_salvage(ferry_command_id command, int argc, char *const *argv,
                            ferry_settings *settings)
{
    *settings = (ferry_settings){.command = command};
    arguments rest = {argv + 1, argv + argc};
    while (read_flags(settings, &rest) != FERRY_OK) {
        /* The value of an unknown flag is not the start of the command. */
        if (rest.end - rest.next > 1 && **rest.next != '-' &&
            ferry_starts_with(rest.next[1], "--")) {
            rest.next++;
        }
    }
    read_environment(settings);
    ferry_config_apply(settings);
}
