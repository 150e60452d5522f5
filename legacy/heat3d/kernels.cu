#include "kernels.cuh"

constexpr double TWO_PI = 6.283185307179586;

// Two Fourier modes, with no symmetry between the axes.
__global__ void initialise(double *u, Block block)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const int j = blockIdx.y * blockDim.y + threadIdx.y;
    const int k = blockIdx.z * blockDim.z + threadIdx.z;
    if (i >= block.nx || j >= block.ny || k >= block.nz) {
        return;
    }
    const double angle = TWO_PI * block.h;
    const double x = angle * (block.x0 + i);
    const double y = angle * (block.y0 + j);
    const double z = angle * (block.z0 + k);
    const double slow = sin(x) * cos(y) * sin(z);
    const double fast = cos(2.0 * x) * sin(y);
    u[(k * block.ny + j) * block.nx + i] = fma(0.5, fast, slow);
}

__global__ void step(double *next, const double *u, Stencil stencil)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const int j = blockIdx.y * blockDim.y + threadIdx.y;
    const int k = blockIdx.z * blockDim.z + threadIdx.z;
    if (i < 1 || i >= stencil.nx - 1 || j < 1 || j >= stencil.ny - 1 || k < 1 ||
        k >= stencil.nz - 1) {
        return;
    }
    const int row = stencil.nx;
    const int plane = stencil.nx * stencil.ny;
    const int c = k * plane + j * row + i;
    const double around =
        u[c - 1] + u[c + 1] + u[c - row] + u[c + row] + u[c - plane] + u[c + plane];
    next[c] = stencil.centre * u[c] + stencil.neighbour * around;
}

__global__ void pack_face(double *buffer, const double *u, Face face, int cells)
{
    const int a = blockIdx.x * blockDim.x + threadIdx.x;
    const int b = blockIdx.y * blockDim.y + threadIdx.y;
    const int c = face.first + a * face.stride_a + b * face.stride_b;
    if (a < face.na && b < face.nb && c < cells) {
        buffer[b * face.na + a] = u[c];
    }
}

__global__ void unpack_face(double *u, const double *buffer, Face face, int cells)
{
    const int a = blockIdx.x * blockDim.x + threadIdx.x;
    const int b = blockIdx.y * blockDim.y + threadIdx.y;
    const int c = face.first + a * face.stride_a + b * face.stride_b;
    if (a < face.na && b < face.nb && c < cells) {
        u[c] = buffer[b * face.na + a];
    }
}

__global__ void sum_squares(double *partial, const double *u, int nx, int ny, int nz)
{
    __shared__ double sums[SUM_THREADS];
    const int t = threadIdx.x;

    // A block takes whole planes, and its threads walk through each together.
    double sum = 0.0;
    for (int k = 1 + blockIdx.x; k < nz - 1; k += gridDim.x) {
        for (int n = t; n < (nx - 2) * (ny - 2); n += SUM_THREADS) {
            const int i = 1 + n % (nx - 2);
            const int j = 1 + n / (nx - 2);
            const double value = u[(k * ny + j) * nx + i];
            sum += value * value;
        }
    }
    sums[t] = sum;
    __syncthreads();

    for (int half = SUM_THREADS / 2; half > 0; half /= 2) {
        if (t < half) {
            sums[t] += sums[t + half];
        }
        __syncthreads();
    }
    if (t == 0) {
        partial[blockIdx.x] = sums[0];
    }
}
