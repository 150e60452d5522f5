#include "../common/gpu.cuh"
#include "kernels.cuh"

#include <cmath>
#include <numeric>

constexpr int THREADS = 128;

static Potential smoothed_potential()
{
    const double r2 = CUTOFF * CUTOFF, s6 = std::pow(r2, -3);
    const double slope = s6 * (24 * s6 - 12) / r2;
    return {r2, slope, -4 * s6 * (s6 - 1) - slope * r2};
}

System::System(const Particles &start, double side)
    : total(int(start.position.size())), first(share_start(total, world_rank(), world_size())),
      count(share_start(total, world_rank() + 1, world_size()) - first), side(side),
      cells(int(side / CUTOFF))
{
    choose_gpu();
    position = device_zeros<Vector>(total);
    velocity = device_zeros<Vector>(total);
    force = device_zeros<Vector>(total);
    potential = device_zeros<double>(count);
    members = device_zeros<int>(cells * cells * cells * CAPACITY);
    upload(position, start.position);
    upload(velocity, start.velocity);

    const Potential smoothed = smoothed_potential();
    CUDA(cudaMemcpyToSymbol(lennard_jones, &smoothed, sizeof smoothed));
    find_forces();
}

System::~System()
{
    for (void *array :
         std::initializer_list<void *>{position, velocity, force, potential, members}) {
        CUDA(cudaFree(array));
    }
}

void System::find_forces()
{
    const Box box = {side, cells};
    CUDA(cudaMemset(members, EMPTY & 0xff, sizeof(int) * cells * cells * cells * CAPACITY));
    CUDA(cudaMemset(force, 0, total * sizeof(Vector)));
    bin<<<cover(THREADS, total), THREADS>>>(members, position, box, total);
    forces<<<cover(THREADS, count), THREADS>>>(&force->x, potential, position, members, box, total,
                                               first, count);
    CUDA(cudaGetLastError());

    if (count < total) {
        std::vector<Vector> sums = download(force, total);
        MPI_Allreduce(MPI_IN_PLACE, sums.data(), 3 * total, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        upload(force, sums);
    }
}

// Velocity Verlet.
void System::advance(double dt)
{
    const dim3 blocks = cover(THREADS, total);
    kick<<<blocks, THREADS>>>(velocity, force, 0.5 * dt, total);
    drift<<<blocks, THREADS>>>(position, velocity, dt, total);
    find_forces();
    kick<<<blocks, THREADS>>>(velocity, force, 0.5 * dt, total);
    CUDA(cudaGetLastError());
}

Energy System::energy() const
{
    int lost;
    CUDA(cudaMemcpyFromSymbol(&lost, overflow, sizeof lost));
    if (lost) {
        die("a cell holds over %d particles; lower --dt", CAPACITY);
    }
    const std::vector<double> pairs = download(potential, count);
    Energy sum = {0.0, std::accumulate(pairs.begin(), pairs.end(), 0.0)};
    for (const Vector &v : download(velocity + first, count)) {
        sum.kinetic += 0.5 * (v.x * v.x + v.y * v.y + v.z * v.z);
    }
    MPI_Allreduce(MPI_IN_PLACE, &sum, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return {sum.kinetic / total, sum.potential / total};
}

Particles System::particles() const
{
    return {download(position + first, count), download(velocity + first, count),
            download(force + first, count)};
}
