/* ferry new: hands over to the executable that reads programs. */
#include "cli/command.h"
#include "program/inspection.h"

static int new_stubs(const ferry_settings *settings, char **argv)
{
    if (settings->operands.count < 2) {
        return ferry_command_misuse(&ferry_command_new,
                                    "name a program, and then kernels as ferry scan lists them");
    }
    if (!ferry_setting_given(settings, FERRY_SETTING_CRATE)) {
        return ferry_command_misuse(&ferry_command_new, "name the crate's folder, with -o");
    }
    return ferry_command_hand_over(FERRY_INSPECTOR_PART, argv - 1);
}

const ferry_command ferry_command_new = {
    .name = "new",
    .id = FERRY_COMMAND_NEW,
    .summary = "write Rust stubs with C++ kernels' signatures",
    .usage = "APP KERNEL... -o DIR [flags]",
    .details =
        "Writes a crate with a stub for each KERNEL of APP, and the structs, enums and\n"
        "constants that it uses. A KERNEL is a name as `replaces` takes it, or a glob. If\n"
        "the crate exists it is extended, and nothing in it is changed.\n\n"
        "  ferry new ./heat3d step --source build/compile_commands.json -o port\n\n"
        "Structs need a program that was built with -g, or --source, which also gives names\n"
        "and the C++ body. The exit status is 0, or 2 if nothing was written.",
    .main = new_stubs,
};
