/* ferry link: hands over to the executable that reads programs. */
#include "cli/command.h"
#include "program/inspection.h"

static int link_ports(const ferry_settings *settings, char **argv)
{
    if (!settings->operands.count || !ferry_setting_given(settings, FERRY_SETTING_KERNELS)) {
        return ferry_command_misuse(&ferry_command_link,
                                    "name the kernel file, and the program's object files");
    }
    if (!ferry_setting_given(settings, FERRY_SETTING_LINK_OUT)) {
        return ferry_command_misuse(&ferry_command_link, "name the C file to write, with -o");
    }
    return ferry_command_hand_over(FERRY_INSPECTOR_PART, argv - 1);
}

const ferry_command ferry_command_link = {
    .name = "link",
    .id = FERRY_COMMAND_LINK,
    .summary = "write the C file that links ports into a program",
    .usage = "--kernels K.ptx OBJECT... -o FILE.c [flags]",
    .details =
        "Checks the ports against the kernels that the object files and archives declare or\n"
        "define, and writes a C file that holds them. A program that is linked with that\n"
        "file and -lferry_link runs the ports by itself, with no ferry run.\n\n"
        "  ferry link --kernels port.ptx main.o solver.o -o port.c\n"
        "  nvcc main.o solver.o port.c $(pkg-config --libs ferry-link) -o heat3d\n\n"
        "CMake's ferry_add_kernels does both. The exit status is 0 if the file was written,\n"
        "1 if a port does not fit or ferry.lock knows it to differ, and 2 for trouble.",
    .main = link_ports,
};
