// What the ports do with shared memory and shuffles, each thread works out here on its own.
#pragma once
#include "cases.cuh"

__global__ void tiled_transpose(float *out, const float *in, int nx, int ny)
{
    if (const int i = INDEX(x), j = INDEX(y); i < ny && j < nx) {
        out[j * ny + i] = in[i * nx + j];
    }
}

__global__ void tiled_laplacian(double *out, const double *u, int nx, int ny)
{
    const auto at = [=](int i, int j) {
        return i >= 0 && i < nx && j >= 0 && j < ny ? u[j * nx + i] : 0.0;
    };
    if (const int i = INDEX(x), j = INDEX(y); i < nx && j < ny) {
        out[j * nx + i] = at(i - 1, j) + at(i + 1, j) + at(i, j - 1) + at(i, j + 1) - 4 * at(i, j);
    }
}

// Nine results for each thread, in a row of 3-D blocks.
template <typename T> __global__ void collectives(T *out, const T *in, int nx, int ny, int nz)
{
    const int threads = blockDim.x * blockDim.y * blockDim.z;
    const int rank = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    const auto value = [=](int r) {
        const int x = r % blockDim.x, y = r / blockDim.x % blockDim.y;
        return in[(r / (blockDim.x * blockDim.y) * ny + y) * nx + blockIdx.x * blockDim.x + x];
    };
    T results[9] = {};
    for (int r = 0; r < threads; r++) {
        const bool in_warp = r / 32 == rank / 32;
        results[0] += value(r);
        results[1] = max(results[1], value(r));
        results[2] += r <= rank ? value(r) : 0;
        results[3] += in_warp ? value(r) : 0;
        results[4] += in_warp && r <= rank ? value(r) : 0;
        results[5] += value(r) < 500;
        results[6] += in_warp && value(r) < 500 ? T(1 << r % 32 % 16) : 0;
    }
    results[7] = value(rank / 32 * 32);
    results[8] = value(0);
    for (int c = 0; c < 9; c++) {
        out[((c * nz + INDEX(z)) * ny + INDEX(y)) * nx + INDEX(x)] = results[c];
    }
}

__global__ void block_ranges(int *ranges, const int *u, int bx, int by)
{
    int low = 1 << 30, high = 0;
    for (int t = 0; t < 32; t++) {
        const int value = u[(4 * blockIdx.y + t / 8) * 8 * bx + 8 * blockIdx.x + t % 8];
        low = min(low, value);
        high = max(high, value);
    }
    if (threadIdx.x + threadIdx.y == 0) {
        ranges[2 * (blockIdx.y * bx + blockIdx.x)] = low;
        ranges[2 * (blockIdx.y * bx + blockIdx.x) + 1] = high;
    }
}

__global__ void halve_until(int *rounds, const int *u, int n)
{
    int most = 0;
    for (int t = 0; t < blockDim.x; t++) {
        most = max(most, u[blockIdx.x * blockDim.x + t]);
    }
    rounds[INDEX(x)] = 32 - __clz(most);
}

inline void run_blocks()
{
    CASE(tiled_transpose, dim3(2, 3), dim3(8, 8), whole<float>(21 * 13), whole<float>(21 * 13), 21,
         13);
    CASE(tiled_laplacian, dim3(2, 3), dim3(8, 4), whole<double>(130), whole<double>(130), 13, 10);
    for (dim3 block : {dim3(1), dim3(5, 3, 3), dim3(32), dim3(33), dim3(16, 2, 5)}) {
        const int nx = 2 * block.x, ny = block.y, nz = block.z, n = nx * ny * nz;
        CASE(collectives<double>, 2, block, whole<double>(9 * n), whole<double>(n), nx, ny, nz);
        CASE(collectives<int>, 2, block, whole<int>(9 * n), whole<int>(n), nx, ny, nz);
    }
    CASE(collectives<int>, 1, 1024, whole<int>(9 * 1024), whole<int>(1024), 1024, 1, 1);
    CASE(block_ranges, dim3(3, 2), dim3(8, 4), whole<int>(12), whole<int>(192), 3, 2);
    CASE(halve_until, 3, 40, whole<int>(120), filled<int>(120, [](int i) { return i * i; }), 120);
}
