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

static int run(const ferry_settings *settings, char **argv)
{
    (void)argv;
    char *const *command = settings->operands.items;
    if (!command) {
        return ferry_command_misuse(&ferry_command_run, "name the program to run, after --");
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

const ferry_command ferry_command_run = {
    .name = "run",
    .id = FERRY_COMMAND_RUN,
    .summary = "run a program with Rust kernels swapped in",
    .usage = "[--kernels K.ptx] [flags] -- COMMAND...",
    .details =
        "Runs COMMAND, unmodified, with the kernels of K.ptx in place of the C++ kernels of\n"
        "the same names. Each process that uses CUDA leaves a run record. ferry run can\n"
        "stand outside a launcher or inside it:\n\n"
        "  ferry run --kernels port.ptx -- mpirun -n 4 ./heat3d\n"
        "  srun ferry run --kernels port.ptx -- ./heat3d\n\n"
        "A port that ferry.lock knows to differ is refused, and an unverified one is warned of.\n"
        "The exit status is the program's own; 125 if ferry refuses a swap or cannot start;\n"
        "126 or 127 if COMMAND cannot be run or found; 2 for a wrong flag.",
    .main = run,
};
