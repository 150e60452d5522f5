// The C++ kernels of the swap tests. Each adds 1 to its elements, and its port in ports.rs adds
// 100, so a total tells how often each of them ran.
#pragma once

struct Grid {
    char tag;
    double spacing;
    int n;
};

__device__ inline int global_index()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void bump(float *out, const float *in, int n)
{
    if (global_index() < n) {
        out[global_index()] += in[global_index()];
    }
}

extern "C" __global__ void plain(float *out, const float *in, int n)
{
    if (global_index() < n) {
        out[global_index()] += in[global_index()];
    }
}

static __global__ void hidden(float *out, Grid grid)
{
    if (global_index() < grid.n) {
        out[global_index()] += 2 * grid.spacing * grid.tag;
    }
}

__global__ void untouched(float *out, int n)
{
    if (global_index() < n) {
        out[global_index()] += 1;
    }
}

namespace hydro
{
template <typename T, int Axis> __global__ void flux(T *out, int n)
{
    if (global_index() < n) {
        out[global_index()] += 1;
    }
}
} // namespace hydro
