// euler2d: gas dynamics by finite volumes, on GPUs, with MPI and parallel HDF5.
#include "../common/flags.h"
#include "../common/h5.h"
#include "exact.h"

#include <climits>
#include <numeric>

using namespace hydro;

const char PROGRAM[] = "euler2d";

static const char USAGE[] = "Usage: euler2d [flags]\n"
                            "  --problem NAME  implosion, sod-x or sod-y (implosion)\n"
                            "  --nx N, --ny N  cells along x and y (256, 192)\n"
                            "  --time T        when to stop (0.2)\n"
                            "  --steps N       stop after this many steps, if that is sooner\n"
                            "  --output FILE   the final state (euler.h5)\n"
                            "  --timing        print how long the time loop took\n";

static const Problem PROBLEMS[] = {
    {"implosion", {5.0 / 3.0}, {1, 1.5, 0.6}, {{0.125, 0.1, -0.2, 0.14}, {1, -0.3, 0.15, 1}}},
    {"sod-x", {1.4}, {1, 0, 0.5}, {{1, 0, 0, 1}, {0.125, 0, 0, 0.1}}},
    {"sod-y", {1.4}, {0, 1, 0.5}, {{1, 0, 0, 1}, {0.125, 0, 0, 0.1}}},
};

struct Options {
    const Problem *problem = PROBLEMS;
    int nx = 256, ny = 192;
    double time = 0.2;
    int steps = INT_MAX;
    std::string output = "euler.h5";
    bool timing = false;
};

static const Problem *find_problem(Flags &flags)
{
    const std::string name = flags.text();
    for (const Problem &problem : PROBLEMS) {
        if (name == problem.name) {
            return &problem;
        }
    }
    flags.stop("unknown problem " + name);
}

static Options parse_options(int argc, char **argv)
{
    constexpr int MOST_CELLS = 32768; // kernels index with int
    Options options;
    Flags flags(argc, argv, USAGE);
    while (flags.next()) {
        if (flags.is("--problem")) {
            options.problem = find_problem(flags);
        } else if (flags.is("--nx")) {
            options.nx = flags.whole_number(2, MOST_CELLS);
        } else if (flags.is("--ny")) {
            options.ny = flags.whole_number(2, MOST_CELLS);
        } else if (flags.is("--time")) {
            options.time = flags.positive_number();
        } else if (flags.is("--steps")) {
            options.steps = flags.whole_number(1);
        } else if (flags.is("--timing")) {
            options.timing = true;
        } else if (flags.is("--output")) {
            options.output = flags.text();
        } else {
            flags.reject();
        }
    }
    if (options.ny < 2 * world_size()) {
        flags.stop("each rank needs two rows; raise --ny");
    }
    return options;
}

// The integral over the square of what has these values in this rank's cells.
static double integral(const Grid &grid, const std::vector<double> &values)
{
    double sum = std::accumulate(values.begin(), values.end(), 0.0);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sum * grid.dx * grid.dy;
}

static void report_error(const Problem &problem, const Grid &grid, const Fields &fields,
                         double time)
{
    const ShockTube exact(problem);
    const Diaphragm line = problem.diaphragm;
    std::vector<double> errors;
    for (int j = 0; j < grid.ny; j++) {
        for (int i = 0; i < grid.nx; i++) {
            const double x = (i + 0.5) * grid.dx, y = (grid.first_row + j + 0.5) * grid.dy;
            const double rho = exact.density((line.a * x + line.b * y - line.c) / time);
            errors.push_back(std::fabs(fields.rho[j * grid.nx + i] - rho));
        }
    }
    const double error = integral(grid, errors);
    if (world_rank() == 0) {
        std::printf("euler2d: exact pressure %.12f, velocity %.12f; density error %.12f\n", exact.p,
                    exact.u, error);
    }
}

static void write_output(const Options &options, const Grid &grid, const Fields &fields,
                         const std::vector<double> &times)
{
    const Handle file = create_file(options.output);
    const hsize_t nx = options.nx, ny = options.ny;
    write_rows(file, "density", {ny, nx}, grid.first_row, grid.ny, fields.rho.data());
    write_rows(file, "momentum", {ny, nx, 2}, grid.first_row, grid.ny, fields.momentum.data());
    write_rows(file, "energy", {ny, nx}, grid.first_row, grid.ny, fields.energy.data());
    write_common(file, "time", H5T_NATIVE_DOUBLE, {times.size()}, times.data());
    write_attribute(file, "gamma", H5T_NATIVE_DOUBLE, &options.problem->gas.gamma);
}

static void simulate(const Options &options)
{
    const int first_row = share_start(options.ny, world_rank(), world_size());
    const int rows = share_start(options.ny, world_rank() + 1, world_size()) - first_row;
    const Grid grid = {options.nx, rows, first_row, 1.0 / options.nx, 1.0 / options.ny};
    const Problem &problem = *options.problem;
    Solver solver(problem, grid);

    std::vector<double> times;
    const double began = MPI_Wtime();
    for (double left = options.time; left > 0 && int(times.size()) < options.steps;) {
        left -= solver.advance(left);
        times.push_back(options.time - left);
    }
    if (options.timing && world_rank() == 0) {
        std::printf("euler2d: the time loop took %.3f s\n", MPI_Wtime() - began);
    }

    const Fields fields = solver.fields();
    write_output(options, grid, fields, times);
    const double mass = integral(grid, fields.rho), energy = integral(grid, fields.energy);
    if (world_rank() == 0) {
        std::printf("euler2d: %s on %d x %d cells, step %zu, time %.6f, mass %.12f, energy %.12f\n",
                    problem.name, options.nx, options.ny, times.size(), times.back(), mass, energy);
    }
    if (problem.diaphragm.a == 0 || problem.diaphragm.b == 0) {
        report_error(problem, grid, fields, times.back());
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    simulate(parse_options(argc, argv));
    MPI_Finalize();
    return 0;
}
