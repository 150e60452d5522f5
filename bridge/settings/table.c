/* The tables of commands and of settings, and looking names up in them. */
#include "settings/settings.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

const ferry_command ferry_commands[FERRY_COMMAND_TOTAL] = {
#define COMMAND(id, name, ...) {FERRY_COMMAND_##id, #name, __VA_ARGS__},
#include "settings/commands.def"
#undef COMMAND
};

const ferry_command *ferry_command_of(ferry_command_id id)
{
    return &ferry_commands[__builtin_ctz(id)];
}

bool ferry_command_runs_job(const ferry_command *command)
{
    return strstr(command->usage, "-- COMMAND");
}

/* The short names that the table uses. */
enum {
#define COMMAND(id, ...) id = FERRY_COMMAND_##id,
#include "settings/commands.def"
#undef COMMAND
    ALL = (1 << FERRY_COMMAND_TOTAL) - 1,
    FLAG = FERRY_SOURCE_FLAG,
    ENV = FERRY_SOURCE_ENV,
    YAML = FERRY_SOURCE_YAML,
    ANY = FLAG | ENV | YAML
};

const ferry_setting_info ferry_setting_table[FERRY_SETTING_TOTAL] = {
#define SETTING(id, name, letter, type, ...) {name, letter, FERRY_VALUE_##type, __VA_ARGS__},
#include "settings/table.def"
#undef SETTING
};

char *ferry_setting_variable(ferry_setting id)
{
    char *name = ferry_format("FERRY_%s", ferry_setting_table[id].name);
    for (char *at = name; *at; at++) {
        *at = *at == '-' ? '_' : (char)toupper((unsigned char)*at);
    }
    return name;
}

bool ferry_setting_find(const char *name, ferry_setting_source source, unsigned commands,
                        ferry_setting *id, ferry_text *hint)
{
    ferry_strings known = {0};
    bool found = false;
    for (ferry_setting i = 0; i < FERRY_SETTING_TOTAL && !found; i++) {
        const ferry_setting_info *info = &ferry_setting_table[i];
        if (!(info->commands & commands) || !(info->sources & source)) {
            continue;
        }
        char *spelling =
            source == FERRY_SOURCE_ENV ? ferry_setting_variable(i) : ferry_strdup(info->name);
        if (strcmp(spelling, name) == 0) {
            *id = i;
            found = true;
        } else if (info->help) {
            ferry_strings_add(&known, spelling);
        }
        free(spelling);
    }
    const char *close = found ? NULL : ferry_suggest(name, &known);
    if (close) {
        ferry_text_printf(hint, "\n  Did you mean %s%s?", source == FERRY_SOURCE_FLAG ? "--" : "",
                          close);
    }
    ferry_strings_free(&known);
    return found;
}

static void add_wrapped(ferry_text *text, const char *words)
{
    enum {
        INDENT = 8,
        WIDTH = 80
    };
    int column = WIDTH;
    while (*words) {
        int length = (int)strcspn(words, " ");
        if (column + 1 + length > WIDTH) {
            ferry_text_printf(text, "\n%*s", INDENT - 1, "");
            column = INDENT - 1;
        }
        ferry_text_printf(text, " %.*s", length, words);
        column += 1 + length;
        words += length + (words[length] == ' ');
    }
    ferry_text_add(text, "\n");
}

void ferry_settings_help(ferry_command_id command, ferry_text *text)
{
    for (ferry_setting id = 0; id < FERRY_SETTING_TOTAL; id++) {
        const ferry_setting_info *info = &ferry_setting_table[id];
        if (!(info->commands & command) || !(info->sources & FERRY_SOURCE_FLAG) || !info->help) {
            continue;
        }
        ferry_text_add(text, "  ");
        if (info->letter) {
            ferry_text_printf(text, "-%c, ", info->letter);
        }
        ferry_text_printf(text, "--%s", info->name);
        if (info->type != FERRY_VALUE_SWITCH && info->argument) {
            ferry_text_printf(text, " %s", info->argument);
        }
        if (info->fallback) {
            ferry_text_printf(text, "  (default: %s)", info->fallback);
        }
        add_wrapped(text, info->help);
    }
}
