// md: molecular dynamics of a Lennard-Jones fluid, on GPUs, with MPI and parallel HDF5.
#include "../common/flags.h"
#include "../common/h5.h"
#include "system.h"

#include <cmath>
#include <random>

const char PROGRAM[] = "md";

static const char USAGE[] =
    "Usage: md [flags]\n"
    "  --size N       lattice cells of four particles along each side, 5 or more (20)\n"
    "  --steps N      time steps to take (300)\n"
    "  --dt T         their length (0.005)\n"
    "  --output FILE  the final state (md.h5)\n"
    "  --timing       print how long the time loop took\n";

constexpr double DENSITY = 0.8442;
constexpr double TEMPERATURE = 1.44;
constexpr double DISORDER = 0.05; // how far a particle may start from its site, along each axis
constexpr int ENERGY_INTERVAL = 5;

struct Options {
    int size = 20;
    int steps = 300;
    double dt = 0.005;
    std::string output = "md.h5";
    bool timing = false;
};

static Options parse_options(int argc, char **argv)
{
    Options options;
    for (Flags flags(argc, argv, USAGE); flags.next();) {
        if (flags.is("--size")) {
            options.size = flags.whole_number(5, 400);
        } else if (flags.is("--steps")) {
            options.steps = flags.whole_number(0);
        } else if (flags.is("--dt")) {
            options.dt = flags.positive_number();
        } else if (flags.is("--timing")) {
            options.timing = true;
        } else if (flags.is("--output")) {
            options.output = flags.text();
        } else {
            flags.reject();
        }
    }
    return options;
}

// A disturbed face-centred cubic crystal, hot enough to melt. It is the same on every rank.
static Particles crystal(int size, double spacing)
{
    static const Vector BASIS[] = {{0, 0, 0}, {0, 0.5, 0.5}, {0.5, 0, 0.5}, {0.5, 0.5, 0}};
    std::mt19937 random;
    const auto within = [&](double reach) { return reach * (random() / 2147483648.0 - 1); };
    const double speed = std::sqrt(3 * TEMPERATURE);
    Particles start;
    for (int cell = 0; cell < size * size * size; cell++) {
        for (const Vector &site : BASIS) {
            start.position.push_back({spacing * (cell % size + site.x) + within(DISORDER),
                                      spacing * (cell / size % size + site.y) + within(DISORDER),
                                      spacing * (cell / size / size + site.z) + within(DISORDER)});
            start.velocity.push_back({within(speed), within(speed), within(speed)});
        }
    }
    return start;
}

static void write_output(const std::string &path, const System &system,
                         const std::vector<int> &steps, const std::vector<Energy> &energies)
{
    const Handle file = create_file(path);
    const Particles mine = system.particles();
    const std::vector<hsize_t> shape = {hsize_t(system.total), 3};
    write_rows(file, "position", shape, system.first, system.count, mine.position.data());
    write_rows(file, "velocity", shape, system.first, system.count, mine.velocity.data());
    write_rows(file, "force", shape, system.first, system.count, mine.force.data());
    write_common(file, "energy_step", H5T_NATIVE_INT, {steps.size()}, steps.data());
    write_common(file, "energy", H5T_NATIVE_DOUBLE, {steps.size(), 2}, energies.data());
}

// The furthest that the total energy has been from where it started. NaN is infinitely far.
static double largest_drift(const std::vector<Energy> &energies)
{
    const double start = energies[0].kinetic + energies[0].potential;
    double largest = 0;
    for (const Energy &energy : energies) {
        const double drift = std::fabs(energy.kinetic + energy.potential - start);
        largest = std::isnan(drift) ? INFINITY : std::fmax(largest, drift);
    }
    return largest;
}

static void simulate(const Options &options)
{
    const double spacing = std::cbrt(4 / DENSITY);
    const Particles start = crystal(options.size, spacing);
    if (int(start.position.size()) < world_size()) {
        die("there are more ranks than particles; raise --size");
    }
    System system(start, spacing * options.size);

    std::vector<int> steps;
    std::vector<Energy> energies;
    const double began = MPI_Wtime();
    for (int step = 0; step <= options.steps; step++) {
        if (step > 0) {
            system.advance(options.dt);
        }
        if (step % ENERGY_INTERVAL == 0 || step == options.steps) {
            steps.push_back(step);
            energies.push_back(system.energy());
        }
    }
    if (options.timing && world_rank() == 0) {
        std::printf("md: the time loop took %.3f s\n", MPI_Wtime() - began);
    }

    write_output(options.output, system, steps, energies);
    if (world_rank() == 0) {
        std::printf("md: %d particles, step %d, kinetic %.12f, potential %.12f, drift %.12f\n",
                    system.total, options.steps, energies.back().kinetic, energies.back().potential,
                    largest_drift(energies));
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    simulate(parse_options(argc, argv));
    MPI_Finalize();
    return 0;
}
