/* ferry profile: which kernels a job's GPU time goes to. */
#include "profile/profile.h"
#include "cli/command.h"

static int profile(const ferry_settings *settings, char **argv)
{
    (void)argv;
    if (!settings->operands.count) {
        return ferry_command_misuse(&ferry_command_profile, "name the program to run, after --");
    }
    return ferry_profile(settings);
}

const ferry_command ferry_command_profile = {
    .name = "profile",
    .id = FERRY_COMMAND_PROFILE,
    .summary = "rank a job's kernels by GPU time",
    .usage = "[flags] -- COMMAND...",
    .details =
        "Runs COMMAND, and lists its kernels by their share of the GPU time of all ranks,\n"
        "with their launch counts and shapes. ferry new and ferry report use the results.\n\n"
        "  ferry profile -- mpirun -n 4 ./heat3d\n\n"
        "The exit status is 0, or 2 if the job failed or a rank left no record.",
    .main = profile,
};
