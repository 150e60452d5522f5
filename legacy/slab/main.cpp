// slab: Monte Carlo transport of light through a slab, on GPUs, with MPI and parallel HDF5.
#include "../common/flags.h"
#include "../common/h5.h"
#include "transport.h"

const char PROGRAM[] = "slab";

static const char USAGE[] = "Usage: slab [flags]\n"
                            "  --packets N     photon packets, on all ranks together (1048576)\n"
                            "  --rounds N      times that they are followed and combed (12)\n"
                            "  --collisions N  the most that a packet has in a round (8)\n"
                            "  --thickness T   of the slab, in mean free paths (4)\n"
                            "  --albedo P      the percentage of collisions that scatter (95)\n"
                            "  --seed N        of the random numbers (1)\n"
                            "  --output FILE   the tallies (slab.h5)\n";

constexpr float ANISOTROPY = 0.6f;

struct Options {
    int packets = 1 << 20;
    int rounds = 12;
    int collisions = 8;
    Medium medium = {4, 0.95f, ANISOTROPY};
    int seed = 1;
    std::string output = "slab.h5";
};

static Options parse_options(int argc, char **argv)
{
    Options options;
    for (Flags flags(argc, argv, USAGE); flags.next();) {
        if (flags.is("--packets")) {
            options.packets = flags.whole_number(world_size());
        } else if (flags.is("--rounds")) {
            options.rounds = flags.whole_number(1);
        } else if (flags.is("--collisions")) {
            options.collisions = flags.whole_number(1);
        } else if (flags.is("--thickness")) {
            options.medium.thickness = float(flags.positive_number());
        } else if (flags.is("--albedo")) {
            options.medium.albedo = float(flags.whole_number(0, 100)) / 100;
        } else if (flags.is("--seed")) {
            options.seed = flags.whole_number(0);
        } else if (flags.is("--output")) {
            options.output = flags.text();
        } else {
            flags.reject();
        }
    }
    return options;
}

static void simulate(const Options &options)
{
    const int first = share_start(options.packets, world_rank(), world_size());
    const int end = share_start(options.packets, world_rank() + 1, world_size());
    Packets packets(first, end - first, options.seed);

    std::vector<double> reflected, transmitted, inside;
    Tally sum = {};
    for (int round = 0; round < options.rounds; round++) {
        Tally tally = packets.advance(options.medium, options.collisions);
        MPI_Allreduce(MPI_IN_PLACE, &tally, 3, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        sum = {sum.reflected + tally.reflected, sum.transmitted + tally.transmitted, tally.inside};
        reflected.push_back(sum.reflected / options.packets);
        transmitted.push_back(sum.transmitted / options.packets);
        inside.push_back(sum.inside / options.packets);
    }

    const Handle file = create_file(options.output);
    write_common(file, "reflected", H5T_NATIVE_DOUBLE, {reflected.size()}, reflected.data());
    write_common(file, "transmitted", H5T_NATIVE_DOUBLE, {transmitted.size()}, transmitted.data());
    write_common(file, "inside", H5T_NATIVE_DOUBLE, {inside.size()}, inside.data());
    if (world_rank() == 0) {
        std::printf("slab: %d packets, reflected %.12f, transmitted %.12f, inside %.12f\n",
                    options.packets, reflected.back(), transmitted.back(), inside.back());
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    simulate(parse_options(argc, argv));
    MPI_Finalize();
    return 0;
}
