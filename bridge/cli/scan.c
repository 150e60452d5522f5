/* ferry scan: hands over to the executable that reads programs. */
#include "cli/command.h"
#include "program/inspection.h"

static int scan(const ferry_settings *settings, char **argv)
{
    if (!settings->operands.count) {
        return ferry_command_misuse(&ferry_command_scan, "name a program or a library");
    }
    return ferry_command_hand_over(FERRY_INSPECTOR_PART, argv - 1);
}

const ferry_command ferry_command_scan = {
    .name = "scan",
    .id = FERRY_COMMAND_SCAN,
    .summary = "list a program's kernels, or check ports against them",
    .usage = "APP [LIBRARY...] [--kernels K.ptx] [flags]",
    .details =
        "Lists the kernels and device variables of APP and of the libraries that it is linked\n"
        "against, stripped or not. Name those that it opens itself. With --kernels, it checks\n"
        "each port's signature and structs instead. It needs no GPU, and runs nothing.\n\n"
        "  ferry scan ./heat3d --kernels port.ptx\n\n"
        "The exit status is 0, or 1 if a port does not fit, or 2 for trouble.",
    .main = scan,
};
