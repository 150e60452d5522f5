// Photon packets in a slab. Depth is in mean free paths, and mu is the cosine of a packet's
// direction with the inward normal.
#ifndef SLAB_KERNELS_CUH
#define SLAB_KERNELS_CUH

#include "transport.h"

#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cuda_fp16.h>
#include <curand_kernel.h>

constexpr int BLOCK = 256;

// The beam enters along the normal.
__global__ void emit(curandState *states, float *depth, __half *mu, __half *weight,
                     unsigned long long seed, int first, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        curand_init(seed, first + i, 0, &states[i]);
        depth[i] = 0;
        mu[i] = __float2half(1.0f);
        weight[i] = __float2half(1.0f);
    }
}

// The direction after a collision, by the phase function of Henyey and Greenstein.
__device__ inline float scatter(float mu, float g, curandState *state)
{
    const float ratio = (1 - g * g) / (1 - g + 2 * g * curand_uniform(state));
    const float cosine = fminf((1 + g * g - ratio * ratio) / (2 * g), 1.0f);
    const float across = sqrtf(fmaxf((1 - mu * mu) * (1 - cosine * cosine), 0.0f));
    return mu * cosine + across * cospif(2 * curand_uniform(state));
}

// A collision absorbs part of the weight. A packet stops where it has left the slab.
__global__ void fly(curandState *states, float *depth, __half *mu, __half *weight, Medium medium,
                    int collisions, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) {
        return;
    }
    curandState state = states[i];
    float z = depth[i], direction = __half2float(mu[i]), w = __half2float(weight[i]);
    for (int collision = 0; collision < collisions; collision++) {
        z -= direction * logf(curand_uniform(&state));
        if (z < 0 || z > medium.thickness) {
            break;
        }
        w *= medium.albedo;
        direction = scatter(direction, medium.anisotropy, &state);
    }
    states[i] = state;
    depth[i] = z;
    mu[i] = __float2half(direction);
    weight[i] = __float2half(w);
}

// Each block's weights that have left by the front and by the back.
__global__ void count_escapes(const float *depth, const __half *weight, float thickness,
                              float *reflected, float *transmitted, int n)
{
    using Reduce = cub::BlockReduce<float, BLOCK>;
    __shared__ Reduce::TempStorage storage;
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const float z = i < n ? depth[i] : 0, w = i < n ? __half2float(weight[i]) : 0;
    const float front = Reduce(storage).Sum(z < 0 ? w : 0);
    __syncthreads();
    const float back = Reduce(storage).Sum(z > thickness ? w : 0);
    if (threadIdx.x == 0) {
        reflected[blockIdx.x] = front;
        transmitted[blockIdx.x] = back;
    }
}

// Replaces a block's packets by as many of equal weight, drawn from those inside by a comb.
__global__ void comb(curandState *states, float *depth, __half *mu, __half *weight, float thickness,
                     float *inside, int n)
{
    using Scan = cub::BlockScan<float, BLOCK>;
    __shared__ Scan::TempStorage storage;
    __shared__ float cumulative[BLOCK], depths[BLOCK], directions[BLOCK], shift;
    const int t = threadIdx.x, i = blockIdx.x * BLOCK + t;
    const float z = i < n ? depth[i] : 0;
    const float w = i < n && z >= 0 && z <= thickness ? __half2float(weight[i]) : 0;
    float sum, total;
    Scan(storage).InclusiveSum(w, sum, total);
    cumulative[t] = sum;
    depths[t] = z;
    directions[t] = i < n ? __half2float(mu[i]) : 0;
    if (t == 0) {
        shift = curand_uniform(&states[i]);
        inside[blockIdx.x] = total;
    }
    __syncthreads();
    if (i >= n) {
        return;
    }
    const int teeth = min(BLOCK, n - int(blockIdx.x) * BLOCK);
    const float tooth = (t + shift) / teeth * total;
    int low = 0;
    for (int step = BLOCK / 2; step > 0; step /= 2) {
        low += cumulative[low + step - 1] < tooth ? step : 0;
    }
    depth[i] = fminf(fmaxf(depths[low], 0.0f), thickness);
    mu[i] = __float2half(directions[low]);
    weight[i] = __float2half(total / teeth);
}

#endif
