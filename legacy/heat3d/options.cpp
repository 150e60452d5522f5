#include "options.h"

#include <mpi.h>

#include <cstdio>
#include <cstdlib>

static const char USAGE[] =
    "Usage: heat3d [flags]\n"
    "  --size N        cells along each side of the cube (64)\n"
    "  --steps N       time steps to take (100)\n"
    "  --output FILE   the final state (heat.h5)\n"
    "  --snapshots N   also write the first state and every Nth step, as in heat_000010.h5\n"
    "  --restart FILE  go on from an output or a snapshot, at its size\n";

// All ranks read the same flags, so all come here together.
[[noreturn]] static void stop(const std::string &problem)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0 && problem.empty()) {
        std::fputs(USAGE, stdout);
    } else if (rank == 0) {
        std::fprintf(stderr, "heat3d: %s\n%s", problem.c_str(), USAGE);
    }
    MPI_Finalize();
    std::exit(problem.empty() ? 0 : 2);
}

static int whole_number(const std::string &flag, const std::string &text, long least)
{
    constexpr long MOST = 100000000;
    char *end;
    const long value = std::strtol(text.c_str(), &end, 10);
    if (text.empty() || *end || value < least || value > MOST) {
        stop(flag + " takes a whole number from " + std::to_string(least) + " to " +
             std::to_string(MOST) + ", not '" + text + "'");
    }
    return int(value);
}

Options parse_options(int argc, char **argv)
{
    Options options;
    for (int i = 1; i < argc; i++) {
        const std::string flag = argv[i];
        const auto value = [&]() -> std::string {
            if (++i == argc) {
                stop(flag + " needs a value");
            }
            return argv[i];
        };
        if (flag == "--size") {
            options.size = whole_number(flag, value(), 1);
        } else if (flag == "--steps") {
            options.steps = whole_number(flag, value(), 0);
        } else if (flag == "--snapshots") {
            options.snapshots = whole_number(flag, value(), 1);
        } else if (flag == "--output") {
            options.output = value();
        } else if (flag == "--restart") {
            options.restart = value();
        } else {
            stop(flag == "--help" ? "" : "unknown flag " + flag);
        }
    }
    return options;
}
