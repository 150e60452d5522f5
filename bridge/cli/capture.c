/* ferry capture: saves launches of a job, each with its memory and its kernel. */
#include "replay/capture.h"
#include "cli/command.h"

static int capture(const ferry_settings *settings, char **argv)
{
    (void)argv;
    const char *lacking = !ferry_setting_given(settings, FERRY_SETTING_CAPTURE_KERNEL)
                              ? "name a kernel with --kernel"
                          : !ferry_setting_given(settings, FERRY_SETTING_CAPTURE_OUT)
                              ? "name a folder for the captures with -o"
                          : !settings->operands.count ? "name the program to run, after --"
                                                      : NULL;
    return lacking ? ferry_command_misuse(&ferry_command_capture, lacking)
                   : ferry_capture_job(settings);
}

const ferry_command ferry_command_capture = {
    .name = "capture",
    .id = FERRY_COMMAND_CAPTURE,
    .summary = "save launches of a C++ kernel, with their memory, for replay",
    .usage = "--kernel NAME -o DIR [flags] -- COMMAND...",
    .details =
        "Runs COMMAND as it is, and saves the chosen launches in DIR: one file for each\n"
        "launch and rank, with the C++ kernel, its arguments and the memory that it found.\n\n"
        "  ferry capture --kernel step --launch 500 -o captures -- mpirun -n 4 ./heat3d\n\n"
        "The exit status is 0 if the job succeeded and all were saved, and 2 otherwise.",
    .main = capture,
};
