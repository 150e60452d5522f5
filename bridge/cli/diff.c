/* ferry diff: hands over to the executable that links HDF5 and MPI. */
#include "protocol/diff.h"
#include "cli/command.h"

#include <stdio.h>
#include <stdlib.h>

static int diff(const ferry_settings *settings, char **argv)
{
    if (ferry_setting_on(settings, FERRY_SETTING_DIFF_VERSION)) {
        printf("ferry %s\n", ferry_version());
        return EXIT_SUCCESS;
    }
    return ferry_command_hand_over(FERRY_DIFF_PART, argv);
}

const ferry_command ferry_command_diff = {
    .name = "diff",
    .id = FERRY_COMMAND_DIFF,
    .summary = "compare HDF5 files, or two folders of them",
    .usage = "[flags] A B [OBJECT [OBJECT_IN_B]]",
    .details =
        "Compares two HDF5 files, or two folders of them. Values must be identical unless a\n"
        "tolerance is given; a value then passes if it meets any one. It takes h5diff's\n"
        "flags, and under mpirun or srun the ranks split the work.\n\n"
        "  ferry diff --rel 1e-12 old/heat.h5 new/heat.h5\n\n"
        "Exits 0 for a match, 1 for a difference, and 2 for trouble.",
    .main = diff,
};
