#include "cli/command.h"

#include "base/file.h"
#include "base/log.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const ferry_command *const ferry_commands[] = {
    &ferry_command_scan,
    &ferry_command_profile,
    &ferry_command_new,
    &ferry_command_build,
    &ferry_command_run,
    &ferry_command_verify,
    &ferry_command_capture,
    &ferry_command_replay,
    &ferry_command_diff,
    &ferry_command_link,
    &ferry_command_report,
    &ferry_command_doctor,
    NULL,
};

int ferry_command_misuse(const ferry_command *command, const char *problem)
{
    ferry_log("%s\n  Usage: ferry %s %s", problem, command->name, command->usage);
    return FERRY_EXIT_TROUBLE;
}

int ferry_command_hand_over(const char *part, char **argv)
{
    char *program;
    if (ferry_part_find(part, &program) == FERRY_OK) {
        argv[0] = program;
        execv(program, argv);
        ferry_log("cannot start %s: %s", program, strerror(errno));
        free(program);
    }
    return FERRY_EXIT_TROUBLE;
}

bool ferry_under_cargo(void)
{
    return strcmp(program_invocation_short_name, "cargo-ferry") == 0;
}
