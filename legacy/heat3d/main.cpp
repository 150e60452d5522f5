// heat3d: heat conduction in a periodic cube, on GPUs, with MPI and parallel HDF5.
#include "io.h"
#include "options.h"

#include <cmath>
#include <cstdio>

constexpr int ENERGY_INTERVAL = 10;

// heat.h5 gives heat_000010.h5.
static std::string snapshot_name(const std::string &output, int step)
{
    char number[16];
    std::snprintf(number, sizeof number, "_%06d", step);
    const size_t dot = output.find_last_of("./");
    const bool suffixed = dot != std::string::npos && output[dot] == '.';
    return std::string(output).insert(suffixed ? dot : output.size(), number);
}

// The largest distance from the exact solution, in which a mode with wave vector k decays as
// exp(-|k|^2 t). NaN counts as infinitely far.
static double largest_error(const Domain &domain, const Field &field, double time)
{
    const double wave = 2 * M_PI;
    const double slow = std::exp(-3 * wave * wave * time);
    const double fast = 0.5 * std::exp(-5 * wave * wave * time);
    std::vector<double> sine(domain.size), cosine(domain.size);
    for (int i = 0; i < domain.size; i++) {
        sine[i] = std::sin(wave * i / domain.size);
        cosine[i] = std::cos(wave * i / domain.size);
    }

    double largest = 0;
    for (int k = 0; k < domain.count[2]; k++) {
        for (int j = 0; j < domain.count[1]; j++) {
            const double *row = &field[((k + 1) * domain.padded(1) + j + 1) * domain.padded(0) + 1];
            for (int i = 0; i < domain.count[0]; i++) {
                const int x = domain.start[0] + i, y = domain.start[1] + j, z = domain.start[2] + k;
                const double exact = slow * sine[x] * cosine[y] * sine[z] +
                                     fast * cosine[2 * x % domain.size] * sine[y];
                largest =
                    std::isnan(row[i]) ? INFINITY : std::fmax(largest, std::fabs(row[i] - exact));
            }
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_DOUBLE, MPI_MAX, domain.comm);
    return largest;
}

static void simulate(const Options &options)
{
    const Domain domain(options.restart.empty() ? options.size : read_size(options.restart));
    Solver solver(domain);
    int first = 0;
    if (options.restart.empty()) {
        solver.start_from_modes();
    } else {
        Field field;
        first = read_state(options.restart, domain, field);
        solver.start_from(field);
    }

    const int last = first + options.steps;
    History history;
    const double start = MPI_Wtime();
    for (int step = first; step <= last; step++) {
        if (step > first) {
            solver.advance();
        }
        if (step == first || step == last || step % ENERGY_INTERVAL == 0) {
            history.steps.push_back(step);
            history.energy.push_back(solver.energy());
        }
        if (options.snapshots && (step == first || step % options.snapshots == 0)) {
            write_state(snapshot_name(options.output, step), domain, solver.field(), step,
                        step * solver.time_step(), history);
        }
    }
    if (options.timing && domain.rank == 0) {
        std::printf("heat3d: the time loop took %.3f s\n", MPI_Wtime() - start);
    }
    if (options.no_output) {
        return;
    }

    const Field field = solver.field();
    const double time = last * solver.time_step();
    write_state(options.output, domain, field, last, time, history);
    const double error = largest_error(domain, field, time);
    if (domain.rank == 0) {
        std::printf(
            "heat3d: %d^3 cells on %d x %d x %d ranks, step %d, energy %.12f, error %.12f\n",
            domain.size, domain.blocks[0], domain.blocks[1], domain.blocks[2], last,
            history.energy.back(), error);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    simulate(parse_options(argc, argv));
    MPI_Finalize();
    return 0;
}
