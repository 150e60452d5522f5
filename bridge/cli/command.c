#include "cli/command.h"

#include "base/log.h"

#include <errno.h>
#include <string.h>

int ferry_cli_command_misuse(const ferry_settings *settings, const char *problem)
{
    const ferry_command *command = ferry_command_of(settings->command);
    ferry_log("%s\n  Usage: ferry %s %s", problem, command->name, command->usage);
    return FERRY_EXIT_TROUBLE;
}

bool ferry_under_cargo(void)
{
    return strcmp(program_invocation_short_name, "cargo-ferry") == 0;
}
