// The GPU kernels, for system.cu alone.
#ifndef MD_KERNELS_CUH
#define MD_KERNELS_CUH

#include "system.h"

// A cell lists up to CAPACITY particles in rising order, and then has EMPTY slots.
constexpr int CAPACITY = 48;
constexpr int EMPTY = 0x7f7f7f7f;

struct Box {
    double side;
    int cells; // along each side; none is narrower than the cutoff
};

// V = 4 (r^-12 - r^-6) + slope r^2 + shift, so that V and the force both reach zero at the cutoff.
struct Potential {
    double cutoff_squared, slope, shift;
};

__constant__ Potential lennard_jones;

// A cell, and one of each opposite pair of its neighbours.
static __constant__ int3 half_shell[14] = {
    {0, 0, 0},  {1, 0, 0},  {-1, 1, 0}, {0, 1, 0}, {1, 1, 0},  {-1, -1, 1}, {0, -1, 1},
    {1, -1, 1}, {-1, 0, 1}, {0, 0, 1},  {1, 0, 1}, {-1, 1, 1}, {0, 1, 1},   {1, 1, 1}};

// The number of particles that found their cell full.
static __device__ int overflow;

__device__ inline int wrap(int cell, Box box)
{
    cell %= box.cells;
    return cell < 0 ? cell + box.cells : cell;
}

// The first slot of the cell that is `step` away from the one that holds `x`.
__device__ inline int first_slot(Vector x, int3 step, Box box)
{
    const double scale = box.cells / box.side;
    const int i = wrap(int(floor(x.x * scale)) + step.x, box);
    const int j = wrap(int(floor(x.y * scale)) + step.y, box);
    const int k = wrap(int(floor(x.z * scale)) + step.z, box);
    return ((k * box.cells + j) * box.cells + i) * CAPACITY;
}

__device__ inline Vector plus(Vector a, double scale, Vector b)
{
    return {a.x + scale * b.x, a.y + scale * b.y, a.z + scale * b.z};
}

__device__ inline void add_atomically(double *sum, double scale, Vector v)
{
    atomicAdd(&sum[0], scale * v.x);
    atomicAdd(&sum[1], scale * v.y);
    atomicAdd(&sum[2], scale * v.z);
}

__global__ void kick(Vector *velocity, const Vector *force, double dt, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        velocity[i] = plus(velocity[i], dt, force[i]);
    }
}

__global__ void drift(Vector *position, const Vector *velocity, double dt, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        position[i] = plus(position[i], dt, velocity[i]);
    }
}

// Each slot keeps the least particle that reaches it and passes the other on, so the lists come out
// the same whichever thread runs first.
__global__ void bin(int *members, const Vector *position, Box box, int n)
{
    int carried = blockIdx.x * blockDim.x + threadIdx.x;
    if (carried >= n) {
        return;
    }
    int *list = members + first_slot(position[carried], make_int3(0, 0, 0), box);
    for (int slot = 0; slot < CAPACITY; slot++) {
        carried = max(carried, atomicMin(&list[slot], carried));
        if (carried == EMPTY) {
            return;
        }
    }
    atomicAdd(&overflow, 1);
}

// One thread for each of `count` particles from `first` on. Each pair is met once, and its force
// added to both particles, in an order that changes from run to run.
__global__ void forces(double *force, double *potential, const Vector *position, const int *members,
                       Box box, int n, int first, int count)
{
    const int t = blockIdx.x * blockDim.x + threadIdx.x;
    const int i = first + t;
    if (t >= count || i >= n) {
        return;
    }
    const Vector here = position[i];
    const double per_side = 1.0 / box.side;
    Vector sum = {0.0, 0.0, 0.0};
    double energy = 0.0;
    for (int cell = 0; cell < 14; cell++) {
        const int *list = members + first_slot(here, half_shell[cell], box);
        for (int slot = 0; slot < CAPACITY && list[slot] != EMPTY; slot++) {
            const int j = list[slot];
            if (cell == 0 && j <= i) {
                continue;
            }
            Vector d = plus(here, -1.0, position[j]);
            d = plus(d, -box.side,
                     {rint(d.x * per_side), rint(d.y * per_side), rint(d.z * per_side)});
            const double r2 = fma(d.z, d.z, fma(d.y, d.y, d.x * d.x));
            if (r2 < lennard_jones.cutoff_squared) {
                const double s2 = 1.0 / r2, s6 = s2 * s2 * s2;
                const double push = fma(s2 * s6, 48.0 * s6 - 24.0, -2.0 * lennard_jones.slope);
                energy += fma(s6, 4.0 * s6 - 4.0, lennard_jones.slope * r2 + lennard_jones.shift);
                sum = plus(sum, push, d);
                add_atomically(&force[3 * j], -push, d);
            }
        }
    }
    add_atomically(&force[3 * i], 1.0, sum);
    potential[t] = energy;
}

#endif
