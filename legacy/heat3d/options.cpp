#include "options.h"

#include "../common/flags.h"

const char PROGRAM[] = "heat3d";

static const char USAGE[] =
    "Usage: heat3d [flags]\n"
    "  --size N        cells along each side of the cube (64)\n"
    "  --steps N       time steps to take (100)\n"
    "  --output FILE   the final state (heat.h5)\n"
    "  --snapshots N   also write the first state and every Nth step, as in heat_000010.h5\n"
    "  --restart FILE  go on from an output or a snapshot, at its size\n"
    "  --timing        print how long the time loop took\n"
    "  --no-output     stop after the time loop, for benchmarks\n";

Options parse_options(int argc, char **argv)
{
    Options options;
    for (Flags flags(argc, argv, USAGE); flags.next();) {
        if (flags.is("--size")) {
            options.size = flags.whole_number(1);
        } else if (flags.is("--steps")) {
            options.steps = flags.whole_number(0);
        } else if (flags.is("--snapshots")) {
            options.snapshots = flags.whole_number(1);
        } else if (flags.is("--output")) {
            options.output = flags.text();
        } else if (flags.is("--restart")) {
            options.restart = flags.text();
        } else if (flags.is("--timing")) {
            options.timing = true;
        } else if (flags.is("--no-output")) {
            options.no_output = true;
        } else {
            flags.reject();
        }
    }
    return options;
}
