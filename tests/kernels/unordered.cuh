// Kernels whose threads share what they write, or own it by block and thread.
#pragma once
#include "cases.cuh"

#include <cooperative_groups.h>

struct Particle {
    char kind;
    double position[2];
    float4 velocity;
};

__global__ void scatter_fields(Particle *to, const int *order, int *error, int n)
{
    if (const int i = INDEX(x); i < n) {
        Particle &particle = to[(7 * i + 3) % n];
        particle.kind = char(i);
        particle.position[i % 2] += 0.1 * order[i];
        particle.velocity = {particle.velocity.w, 1, 2, float(i)};
        if (order[i] > 900) {
            *error = 1;
        }
    }
}

// `from` may be any part of `to` that is not written.
__global__ void copy_within(float *to, const float *from, int n)
{
    if (const int i = INDEX(x); i < n / 4) {
        reinterpret_cast<float4 *>(to)[i] = reinterpret_cast<const float4 *>(from)[i];
    }
}

__global__ void halving_sum(double *partial, const double *x, int n)
{
    __shared__ double sums[64];
    const int t = threadIdx.x;
    sums[t] = INDEX(x) < n ? x[INDEX(x)] / 3 : 0;
    for (int half = 32; half > 0; half /= 2) {
        __syncthreads();
        if (t < half) {
            sums[t] += sums[t + half];
        }
    }
    if (t == 0) {
        partial[2 * blockIdx.x] = partial[2 * blockIdx.x + 1] = sums[0];
    }
}

// The last block has threads that return before the barriers.
__global__ void reverse_blocks(double *x, int *counts, int n)
{
    extern __shared__ double values[];
    int *ranks = reinterpret_cast<int *>(values + blockDim.x);
    const int t = threadIdx.x, size = min(int(blockDim.x), n - int(blockIdx.x * blockDim.x));
    if (t >= size) {
        return;
    }
    values[t] = x[INDEX(x)];
    ranks[t] = t;
    __syncthreads();
    x[INDEX(x)] = values[size - 1 - t] + ranks[(t + 1) % size];
    atomicAdd(&counts[0], __syncthreads_count(values[t] < 500));
    atomicInc(reinterpret_cast<unsigned *>(&counts[1]), 6);
}

__global__ void some_lanes(int *out, const int *x)
{
    const auto part =
        cooperative_groups::tiled_partition<8>(cooperative_groups::this_thread_block());
    const int t = threadIdx.x;
    int *own = out + 4 * t;
    own[0] = part.shfl_down(x[t], 3) + __shfl_up_sync(~0, x[t], 2, 16);
    const unsigned small = __ballot_sync(~0, x[t] < 500);
    if (x[t] < 500) {
        own[1] = __shfl_sync(small, x[t], __ffs(small) - 1);
        own[2] = __match_any_sync(small, x[t] % 3) ^ __all_sync(small, x[t] < 490);
    }
    own[3] = __shfl_xor_sync(~0, x[t], 5) + part.any(x[t] < 100);
}

__global__ void along_y(double *y, int n)
{
    for (int i = blockIdx.x * blockDim.y + threadIdx.y; i < n; i += gridDim.x * blockDim.y) {
        y[i] *= 3;
    }
}

__global__ void row_a_block(int *u, int nx, int ny)
{
    for (int i = threadIdx.x; i < nx; i += blockDim.x) {
        u[blockIdx.x * nx + i] += i - blockIdx.x;
    }
}

__global__ void unfolded(int *u, int *v, int width, int height, int pitch)
{
    if (const int id = INDEX(x); id < width * height) {
        u[1 + id % width + (2 + id / width) * pitch] += id;
        for (int k = 0; k < 3; k++) {
            v[k * width * height + id] -= k;
        }
    }
}

// Adds each thread's number to the elements that it owns. This is the definition, by division, of
// the port's three views. With any steps at all, an element has one owner at most.
__global__ void claims(int *exact, int *weighted, int *cyclic, int first, int fine, int coarse,
                       int weight)
{
    const int number = 1 + INDEX(x) + 100 * INDEX(y);
    for (int element = max(first, 0); element < 200 && fine > 0 && coarse > 0; element++) {
        const int high = (element - first) / coarse, low = (element - first) % coarse / fine;
        if (low == INDEX(x) && high == INDEX(y)) {
            exact[element] += number;
        }
        const int radix = max(weight, 1);
        if (low == INDEX(x) % radix && high == INDEX(x) / radix &&
            low + weight * high == INDEX(x) && INDEX(y) == 0) {
            weighted[element] += number;
        }
        if (low % blockDim.y == threadIdx.y && high == blockIdx.x && !threadIdx.x && !blockIdx.y) {
            cyclic[element] += number;
        }
    }
}

inline void run_unordered()
{
    Particle *particles = filled<Particle>(50, [](int i) { return Particle{0, {1.0 * i, 2}, {}}; });
    for (int i = 0; i < 50; i++) {
        memset(&particles[i].kind, 0, offsetof(Particle, position));
        memset(particles[i].position + 2, 0, 8);
    }
    CASE(scatter_fields, 2, 32, particles, whole<int>(50), whole<int>(1, 1), 50);
    float *floats = whole<float>(128);
    CASE(copy_within, 1, 32, floats + 64, floats, 64);
    CASE(halving_sum, 3, 64, whole<double>(6), whole<double>(150), 150);
    reverse_blocks<<<2, 96, 96 * 12>>>(whole<double>(137), whole<int>(2, 1), 137);
    show("reverse_blocks");
    CASE(some_lanes, 1, 64, whole<int>(256), whole<int>(64));
    CASE(along_y, 3, dim3(1, 32), whole<double>(250), 250);
    CASE(row_a_block, 5, 32, whole<int>(350), 70, 5);
    CASE(unfolded, 2, 32, whole<int>(100), whole<int>(105), 7, 5, 10);
    srand(1);
    for (int trial = 0; trial < 30; trial++) {
        const dim3 grid(1 + rand() % 3, 1 + rand() % 2), block(1 + rand() % 5, 1 + rand() % 3);
        const int first = rand() % 40 - 20, fine = rand() % 6 - 1, coarse = rand() % 30 - 2;
        CASE(claims, grid, block, whole<int>(200), whole<int>(200), whole<int>(200), first, fine,
             coarse, rand() % 9 - 2);
    }
}
