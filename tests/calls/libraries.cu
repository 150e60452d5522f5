// Kernels whose calls stay C++. `ferry port` is told to leave the program's own helpers.
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_scan.cuh>
#include <cuda/std/bit>
#include <cuda/std/complex>
#include <curand_kernel.h>

#define T 2 // what ferry compiles after this file must bear such names
#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)

constexpr int BLOCK = 64;

__constant__ const double WEIGHTS[] = {0.1, 0.7, 1.3, 2.9};

namespace gas
{
template <int POWER> __device__ double flux(double density, const double *speed, long long &count)
{
    count += POWER;
    return density * *speed * WEIGHTS[count & 3];
}
} // namespace gas

struct Table {
    float values[100];
    __device__ __noinline__ float at(int i) const
    {
        return values[i % 100] * 0.3f;
    }
};

__device__ void record(unsigned &total, unsigned amount)
{
    atomicAdd(&total, amount);
}

// nvcc fuses the helper's last product into the kernel's sum.
__global__ void named(double *out, const double *in, Table table)
{
    const int i = THREAD;
    long long count = i;
    const double moved = gas::flux<3>(in[i], &in[i + 1], count);
    out[i] = (moved + in[i + 2]) + table.at(i) + count;
}

// A copy of `*total` would lose what other threads add.
__global__ void shared_by_reference(unsigned *total)
{
    record(*total, THREAD);
}

namespace careless
{
__device__ void twice(float &sum, const float &term)
{
    sum += term;
    sum += term;
}

__device__ float next_to(const float &x)
{
    return (&x)[1];
}

__device__ void raise(int &flag, bool condition)
{
    if (condition) {
        flag = 1;
    }
}
} // namespace careless

// A copy would give another value in each of the three.
__global__ void no_copies(float *out, const float *in)
{
    __shared__ int flag;
    float both[2] = {in[THREAD], 1.5f};
    careless::twice(both[0], both[THREAD % 2]);
    flag = 0;
    __syncthreads();
    careless::raise(flag, threadIdx.x == 3);
    __syncthreads();
    out[THREAD] = both[0] + careless::next_to(in[THREAD]) + flag;
}

__global__ void draw(float4 *out, double *normal, unsigned long long seed)
{
    curandStatePhilox4_32_10_t state;
    curand_init(seed, THREAD, 5, &state);
    out[THREAD] = curand_uniform4(&state);
    normal[THREAD] = 0.3 * curand_normal_double(&state) + curand(&state);
}

// No thread is known to own its state.
__global__ void draw_anywhere(curandStatePhilox4_32_10_t *states, const int *order, float *out)
{
    curand_init(7, THREAD, 0, &states[order[THREAD]]);
    out[THREAD] = curand_uniform(states + order[THREAD]);
}

__global__ void sort_and_scan(float *out, const float *in)
{
    using Sort = cub::BlockRadixSort<float, BLOCK, 2>;
    using Merge = cub::BlockMergeSort<float, BLOCK, T>;
    using Scan = cub::BlockScan<float, BLOCK, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ union {
        Sort::TempStorage sort;
        Scan::TempStorage scan;
        Merge::TempStorage merge;
    } storage;
    float items[2] = {in[2 * THREAD], in[2 * THREAD + 1]};
    Sort(storage.sort).Sort(items);
    __syncthreads();
    Scan scan(storage.scan);
    scan.InclusiveSum(items, items);
    __syncthreads();
    Merge(storage.merge).Sort(items, [](float a, float b) { return fabsf(a) > fabsf(b); });
    out[2 * THREAD] = items[0];
    out[2 * THREAD + 1] = items[1];
}

__global__ void scan_warps(int *out, const int *in)
{
    using Scan = cub::WarpScan<int, 16>;
    __shared__ Scan::TempStorage storage[BLOCK / 16];
    Scan(storage[threadIdx.x / 16]).InclusiveScan(in[THREAD], out[THREAD], cuda::maximum<>{});
}

__global__ void load_by_pointer(float *out, const float *in)
{
    double items[2];
    cub::BlockLoad<double, BLOCK, 2, cub::BLOCK_LOAD_TRANSPOSE>().Load(in, items);
    out[THREAD] = items[0] - items[1];
}

__global__ void standard(double *out, const double *in)
{
    const cuda::std::complex<double> z(in[THREAD], in[THREAD + 1]);
    out[THREAD] = cuda::std::sqrt(z).imag() + cuda::std::countl_zero(THREAD + 1);
}

int main()
{
    const int n = 2 * BLOCK;
    double *wide;
    float *narrow;
    int *order;
    void *out, *more;
    cudaMallocManaged(&wide, (n + 2) * sizeof *wide);
    cudaMallocManaged(&narrow, 2 * n * sizeof *narrow);
    cudaMallocManaged(&order, n * sizeof *order);
    for (void **array : {&out, &more}) {
        cudaMalloc(array, 64 * n);
        cudaMemset(*array, 0, 64 * n);
    }
    Table table;
    for (int i = 0; i < 2 * n; i++) {
        wide[i % (n + 2)] = narrow[i] = table.values[i % 100] = sin(i * i + 1.0);
        order[i % n] = 37 * i % n;
    }
    named<<<2, BLOCK>>>((double *)out, wide, table);
    shared_by_reference<<<2, BLOCK>>>((unsigned *)out);
    no_copies<<<2, BLOCK>>>((float *)out, narrow);
    draw_anywhere<<<2, BLOCK>>>((curandStatePhilox4_32_10_t *)more, order, (float *)out);
    draw<<<2, BLOCK>>>((float4 *)out, (double *)more, 11);
    sort_and_scan<<<2, BLOCK>>>((float *)out, narrow);
    scan_warps<<<2, BLOCK>>>((int *)out, order);
    load_by_pointer<<<2, BLOCK>>>((float *)out, narrow);
    standard<<<2, BLOCK>>>((double *)out, wide);
    return cudaDeviceSynchronize();
}
