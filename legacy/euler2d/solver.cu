#include "../common/gpu.cuh"
#include "kernels.cuh"

#include <algorithm>

namespace hydro
{

constexpr double COURANT_NUMBER = 0.8;
constexpr unsigned MOST_SPEED_BLOCKS = 1024;

static const dim3 CELL_THREADS(32, 4);
static const dim3 WALL_THREADS(32, GHOSTS);

struct Solver::Arrays {
    State state;
    Primitive *w;
    Flux *f;
};

Solver::Solver(const Problem &problem, Grid grid) : grid(grid), device(new Arrays)
{
    choose_gpu();
    const int cells = grid.nx * grid.ny;
    device->state = {device_zeros<double>(cells), device_zeros<double2>(cells),
                     device_zeros<double>(cells)};
    device->w = device_zeros<Primitive>((grid.nx + 2 * GHOSTS) * (grid.ny + 2 * GHOSTS));
    device->f = device_zeros<Flux>((grid.nx + 1) * (grid.ny + 1));

    CUDA(cudaMemcpyToSymbol(gas, &problem.gas, sizeof gas));
    CUDA(cudaMemcpyToSymbol(sides, problem.sides, sizeof sides));
    initialise<<<cover(CELL_THREADS, grid.nx, grid.ny), CELL_THREADS>>>(device->state, grid,
                                                                        problem.diaphragm);
    CUDA(cudaGetLastError());
}

Solver::~Solver()
{
    const State s = device->state;
    for (void *array :
         std::initializer_list<void *>{s.rho, s.momentum, s.energy, device->w, device->f}) {
        CUDA(cudaFree(array));
    }
}

double Solver::stable_step()
{
    double rate = 0.0;
    CUDA(cudaMemcpyToSymbol(fastest, &rate, sizeof rate));
    const unsigned blocks = std::min(cover(SPEED_THREADS, grid.nx * grid.ny).x, MOST_SPEED_BLOCKS);
    signal_speed<<<blocks, SPEED_THREADS>>>(device->state, grid);
    CUDA(cudaGetLastError());
    CUDA(cudaMemcpyFromSymbol(&rate, fastest, sizeof rate));
    MPI_Allreduce(MPI_IN_PLACE, &rate, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    const double dt = COURANT_NUMBER / rate;
    if (!(dt > 0 && dt < 1e100)) {
        die("the solution has blown up");
    }
    return dt;
}

// Sends GHOSTS rows to one neighbour, and takes as many from the other. They go through the host,
// so any MPI will do.
void Solver::exchange_rows(int first_row, int to, int first_ghost, int from)
{
    const int row = grid.nx + 2 * GHOSTS;
    std::vector<Primitive> rows = download(device->w + (GHOSTS + first_row) * row, GHOSTS * row);
    MPI_Sendrecv_replace(rows.data(), int(rows.size() * sizeof(Primitive)), MPI_BYTE, to, 0, from,
                         0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (from != MPI_PROC_NULL) {
        upload(device->w + (GHOSTS + first_ghost) * row, rows);
    }
}

template <int AXIS> void Solver::sweep()
{
    const dim3 cells = cover(CELL_THREADS, grid.nx, grid.ny);
    primitives<<<cells, CELL_THREADS>>>(device->w, device->state, grid);

    const int rank = world_rank();
    const int below = AXIS == 1 && rank > 0 ? rank - 1 : MPI_PROC_NULL;
    const int above = AXIS == 1 && rank < world_size() - 1 ? rank + 1 : MPI_PROC_NULL;
    if (below != above) {
        exchange_rows(0, below, grid.ny, above);
        exchange_rows(grid.ny - GHOSTS, above, -GHOSTS, below);
    }
    const dim3 wall = cover(WALL_THREADS, AXIS == 0 ? grid.ny : grid.nx);
    for (const bool high : {false, true}) {
        if ((high ? above : below) == MPI_PROC_NULL) {
            reflect<AXIS><<<wall, WALL_THREADS>>>(device->w, grid, high);
        }
    }

    const dim3 faces = cover(CELL_THREADS, grid.nx + (AXIS == 0), grid.ny + (AXIS == 1));
    flux<AXIS><<<faces, CELL_THREADS>>>(device->f, device->w, grid);
    update<AXIS><<<cells, CELL_THREADS>>>(device->state, device->f, grid);
    CUDA(cudaGetLastError());
}

// Alternating the order of the sweeps keeps the splitting second order.
double Solver::advance(double limit)
{
    const double dt = std::min(stable_step(), limit);
    const double ratios[2] = {dt / grid.dx, dt / grid.dy};
    CUDA(cudaMemcpyToSymbol(dt_per_width, ratios, sizeof ratios));
    if (x_first) {
        sweep<0>();
        sweep<1>();
    } else {
        sweep<1>();
        sweep<0>();
    }
    x_first = !x_first;
    return dt;
}

Fields Solver::fields() const
{
    const State s = device->state;
    const size_t cells = size_t(grid.nx) * grid.ny;
    return {download(s.rho, cells), download(reinterpret_cast<double *>(s.momentum), 2 * cells),
            download(s.energy, cells)};
}

} // namespace hydro
