/* ferry verify: one verdict on a port, from runs of the user's job. */
#include "verify/verify.h"
#include "cli/command.h"

static int verify(const ferry_settings *settings, char **argv)
{
    (void)argv;
    return ferry_verify(settings);
}

const ferry_command ferry_command_verify = {
    .name = "verify",
    .id = FERRY_COMMAND_VERIFY,
    .summary = "judge ports by a job's HDF5 outputs, or launch by launch",
    .usage = "--kernels K.ptx (--output F.h5 | --shadow) [flags] -- COMMAND...",
    .details = "Runs COMMAND twice: as it is, and with the kernels of K.ptx swapped in. Then it\n"
               "compares the outputs, by default bit for bit:\n\n"
               "  ferry verify --kernels port.ptx --output heat.h5 -- mpirun -n 4 ./heat3d\n\n"
               "Both sets of outputs are kept in the results folder, and files that were there\n"
               "before are put back. In COMMAND, --output and --input, {run} stands for a folder\n"
               "that each run has to itself. Quote globs, so that the shell leaves them alone.\n\n"
               "With --shadow it runs COMMAND once, compares every launch of a port with the\n"
               "original's, and names the first kernel, launch, rank and element that differ.\n\n"
               "The exit status is 0 for a match, 1 for a difference, and 2 for trouble: anything\n"
               "that keeps the runs from proving either.",
    .main = verify,
};
