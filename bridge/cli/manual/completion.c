/* The tables of the bash completion. */
#include "cli/manual/manual.h"

#include <string.h>

/* What follows a flag, as complete.sh spells it. */
static const char *value_of(const ferry_setting_info *info)
{
    static const char *const file_names[] = {"FILE", "PATH", "GLOB"};
    if (info->type == FERRY_VALUE_SWITCH) {
        return "";
    }
    if (info->type == FERRY_VALUE_CHOICE) {
        return info->argument;
    }
    bool file = info->type == FERRY_VALUE_PATH;
    for (size_t i = 0; i < FERRY_COUNT_OF(file_names); i++) {
        file |= strcmp(info->argument, file_names[i]) == 0;
    }
    return file ? "FILE" : "TEXT";
}

void ferry_manual_completion(ferry_text *script)
{
    ferry_text_add(script, "\n_ferry_commands() {\n    echo");
    for (size_t i = 0; i < FERRY_COMMAND_TOTAL; i++) {
        ferry_text_printf(script, " %s", ferry_commands[i].name);
    }
    ferry_text_add(script, "\n}\n\n_ferry_describe() {\n    case $1 in\n");
    for (size_t i = 0; i < FERRY_COMMAND_TOTAL; i++) {
        const ferry_command *command = &ferry_commands[i];
        ferry_text_printf(script, "    %s)\n        runs=%s\n        flags=(\n", command->name,
                          ferry_command_runs_job(command) ? "true" : "false");
        for (ferry_setting id = 0; id < FERRY_SETTING_TOTAL; id++) {
            const ferry_setting_info *info = &ferry_setting_table[id];
            if (!ferry_manual_lists(command, info, FERRY_SOURCE_FLAG)) {
                continue;
            }
            ferry_text_printf(script, "            [--%s]='%s'", info->name, value_of(info));
            if (info->letter) {
                ferry_text_printf(script, " [-%c]='%s'", info->letter, value_of(info));
            }
            ferry_text_add(script, "\n");
        }
        ferry_text_add(script, "        )\n        ;;\n");
    }
    ferry_text_add(script, "    esac\n}\n");
}
