/* ferry replay: compares and times ports on captured launches. */
#include "replay/replay.h"
#include "cli/command.h"

static int replay(const ferry_settings *settings, char **argv)
{
    (void)argv;
    return ferry_replay(settings);
}

const ferry_command ferry_command_replay = {
    .name = "replay",
    .id = FERRY_COMMAND_REPLAY,
    .summary = "compare and time ports on captured launches, without the program",
    .usage = "DIR|FILE.capture... --kernels K.ptx [flags]",
    .details =
        "Runs the C++ kernel and its port on each capture, from the same bytes, and compares\n"
        "all that either can write, by default bit for bit. It needs neither the program\n"
        "nor MPI, and a capture from a GPU also replays on the CPU device:\n\n"
        "  ferry replay captures --kernels port.ptx --device cpu --check\n\n"
        "The exit status is 0 if all match, 1 if any differs, and 2 for trouble, such as a\n"
        "damaged capture or one that has no port.",
    .main = replay,
};
