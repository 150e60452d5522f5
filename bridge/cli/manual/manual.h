/* The man pages and the bash completion, made from the tables of commands and of settings. */
#ifndef FERRY_CLI_MANUAL_MANUAL_H
#define FERRY_CLI_MANUAL_MANUAL_H

#include "settings/settings.h"

/* Whether the command has the setting, lists it, and takes it from `source`. */
static inline bool ferry_manual_lists(const ferry_command *command, const ferry_setting_info *info,
                                      ferry_setting_source source)
{
    return info->help && (info->commands & command->id) && (info->sources & source);
}

/* Add ferry(1), and ferry-COMMAND(1). */
void ferry_manual_overview(ferry_text *page);
void ferry_manual_page(const ferry_command *command, ferry_text *page);

/* Adds the functions through which complete.sh knows the commands and their flags. */
void ferry_manual_completion(ferry_text *script);

#endif
