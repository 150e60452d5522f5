/* ferry run: becomes the program, with libferry.so preloaded. */
#include "base/log.h"
#include "base/system/process.h"
#include "cli/command.h"
#include "job/launch.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static ferry_status set_environment(const ferry_settings *settings)
{
    ferry_launch launch;
    ferry_status status = ferry_launch_prepare(settings, &launch);
    if (status != FERRY_OK) {
        return status;
    }
    ferry_strings changes = {0};
    char *results = ferry_launch_results_folder(settings);
    status = ferry_launch_environment(&launch, FERRY_LAUNCH_RUN, results, &changes);
    ferry_environment_apply(&changes);
    free(results);
    ferry_strings_free(&changes);
    ferry_launch_free(&launch);
    return status;
}

int ferry_cli_run(const ferry_settings *settings, char **argv)
{
    (void)argv;
    char *const *command = settings->operands.items;
    if (!command) {
        return ferry_cli_command_misuse(settings, "name the program to run, after --");
    }
    if (set_environment(settings) != FERRY_OK) {
        return FERRY_EXIT_REFUSED;
    }
    execvp(command[0], command);
    int error = errno;
    bool is_here = error == ENOENT && !strchr(command[0], '/') && access(command[0], X_OK) == 0;
    ferry_log("cannot run %s: %s%s", command[0], strerror(error),
              is_here ? "\n  Write ./ before the name of a program in this folder." : "");
    return error == ENOENT ? 127 : 126;
}
