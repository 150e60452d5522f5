// Kernels whose threads work together, as people write them. Each is launched once.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/block/block_adjacent_difference.cuh>
#include <cub/block/block_exchange.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>

namespace cg = cooperative_groups;

extern __shared__ double workspace[];

// The last block has threads that return before the barriers.
__global__ void reverse_blocks(double *out, const double *x, int *counts, int n)
{
    double *values = workspace;
    extern __shared__ int rows[][50]; // the last is cut short
    int *ranks = &rows[0][0] + 2 * blockDim.x;
    const int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    const int size = min((int)blockDim.x, n - (int)(blockIdx.x * blockDim.x));
    if (i >= n) {
        return;
    }
    values[t] = x[i];
    ranks[t] = t;
    __syncthreads();
    out[i] = values[size - 1 - t] + ranks[(t + 1) % size];
    counts[i] = __syncthreads_count(values[t] < 0.01) + __syncthreads_or(t == 90) +
                __syncthreads_and(t < 90);
    __threadfence();
    const long long start = clock64();
    __nanosleep(10);
    counts[i] += clock64() >= start;
}

__device__ void finish_in_step(volatile double *sums, int t)
{
    sums[t] += sums[t + 32];
    sums[t] += sums[t + 16];
    sums[t] += sums[t + 8];
    for (int half = 4; half > 0; half /= 2) {
        if (t < half) {
            sums[t] = sums[t] + sums[t + half];
        }
    }
}

__global__ void lockstep_sum(double *out, const double *x)
{
    __shared__ double sums[128];
    const int t = threadIdx.x;
    sums[t] = x[blockIdx.x * 128 + t];
    __syncthreads();
    if (t < 64) {
        sums[t] += sums[t + 64];
    }
    __syncthreads();
    if (t < 32) {
        finish_in_step(sums, t);
    }
    if (t == 0) {
        out[blockIdx.x] = sums[0];
    }
}

template <int HALF> __device__ void halve(double *values)
{
    if (HALF > 16) {
        __syncthreads();
    }
    if (threadIdx.x < HALF) {
        values[threadIdx.x] = fmax(values[threadIdx.x], values[threadIdx.x + HALF]);
        halve<HALF / 2>(values);
    }
}

template <> __device__ void halve<0>(double *)
{
}

__global__ void nested_maximum(double *out, const double *x)
{
    __shared__ double values[128];
    values[threadIdx.x] = x[blockIdx.x * 128 + threadIdx.x];
    halve<64>(values);
    if (threadIdx.x == 0) {
        out[blockIdx.x] = values[0];
    }
}

// Its barriers are all there, so it gets no warp syncs.
__global__ void two_sums(double *out, const double *x)
{
    __shared__ double sums[32], squares[32];
    const int t = threadIdx.x;
    sums[t] = x[t];
    squares[t] = x[t] / 3;
    __syncthreads();
    if (t < 16) {
        sums[t] += sums[t + 16];
        squares[t] += squares[t + 16];
    }
    __syncthreads();
    out[t] = sums[t % 16] - squares[15 - t % 16];
}

__global__ void volatile_with_barrier(double *out, const double *x)
{
    __shared__ volatile double values[64];
    values[threadIdx.x] = x[threadIdx.x];
    values[threadIdx.x + 32] = 0;
    __syncthreads();
    atomicAdd_system(out + threadIdx.x, values[threadIdx.x + 16]);
}

__global__ void exchanges(double *out, const double *x, int *counts)
{
    const int t = threadIdx.x;
    double sum = x[t];
    for (int distance = warpSize / 2; distance > 0; distance /= 2) {
        sum += __shfl_down_sync(0xffffffff, sum, distance);
    }
    out[t] = __shfl_sync(0xffffffff, sum, 0) + __shfl_up_sync(~0u, x[t], 2, 8) -
             __shfl_xor_sync(~0u, (float)x[t], 5, warpSize);
    const unsigned odd = __ballot_sync(~0u, t & 1);
    counts[t] = __any_sync(~0u, t == 40) + __reduce_add_sync(~0u, t);
    if (t & 1) {
        __syncwarp(odd);
        counts[t] += __match_any_sync(odd, t % 3) % 1000 + __all_sync(odd, t < 33);
    }
    __syncwarp();
}

__device__ double group_sum(cg::thread_group group, double *scratch, double value)
{
    const int rank = group.thread_rank();
    for (int half = group.size() / 2; half > 0; half /= 2) {
        scratch[rank] = value;
        group.sync();
        if (rank < half) {
            value += scratch[rank + half];
        }
        cg::sync(group);
    }
    return value;
}

__global__ void groups(double *out, const double *x, int *counts)
{
    __shared__ double scratch[64];
    cg::thread_block block = cg::this_thread_block();
    cg::thread_block_tile<8> tile = cg::tiled_partition<8>(block);
    const int i = block.group_index().x * block.size() + block.thread_index().x;
    const double whole = group_sum(block, scratch, x[i]);
    block.sync();
    const double part = group_sum(tile, scratch + 8 * tile.meta_group_rank(), x[i]);
    out[i] = whole + part + tile.shfl_down(x[i], 3) + cg::reduce(tile, x[i], cg::plus<double>());
    counts[i] = tile.ballot(i % 3 == 0) + 1000 * (int)cg::this_grid().thread_rank();
}

struct Larger {
    template <typename T> __device__ T operator()(const T &a, const T &b) const
    {
        return a > b ? a : b;
    }
};

__global__ void cub_sums(double *out, const double *x)
{
    using Reduce = cub::BlockReduce<double, 80>;
    __shared__ Reduce::TempStorage storage;
    const double own = x[blockIdx.x * 80 + threadIdx.x];
    const double sum = Reduce(storage).Sum(own);
    __syncthreads();
    const double least = Reduce(storage).Reduce(own, [](double a, double b) { return fmin(a, b); });
    __syncthreads();
    const double some = Reduce(storage).Sum(own, 7 + 30 * blockIdx.x);
    __syncthreads();
    const double most = Reduce(storage).Reduce(own, Larger());
    if (threadIdx.x == 0) {
        out[2 * blockIdx.x] = sum + some;
        out[2 * blockIdx.x + 1] = most - least;
    }
}

struct Range {
    double least, most;
};

__device__ Range join(Range a, Range b)
{
    return {fmin(a.least, b.least), fmax(a.most, b.most)};
}

__global__ void cub_ranges_and_scans(double *out, const double *x, int *counts)
{
    using Reduce = cub::BlockReduce<Range, 80>;
    using Scan = cub::BlockScan<int, 80>;
    __shared__ Reduce::TempStorage storage;
    __shared__ Scan::TempStorage scan_storage;
    const int t = threadIdx.x;
    Reduce reduce(storage);
    const Range range = reduce.Reduce(Range{x[t], x[t]}, join);
    if (t == 0) {
        out[0] = range.most - range.least;
    }
    int count = t % 7 - 2, total;
    Scan(scan_storage).ExclusiveSum(count, count, total);
    __syncthreads();
    Scan(scan_storage).InclusiveSum(count + total, counts[t]);
}

__global__ void cub_differences(double *out, const double *x)
{
    using Differences = cub::BlockAdjacentDifference<double, 80>;
    __shared__ Differences::TempStorage storage;
    const int first = 3 * threadIdx.x;
    double items[] = {x[first], x[first + 1], x[first + 2]}, left[3];
    Differences(storage).SubtractLeft(items, left, [](double a, double b) { return a - b; });
    __syncthreads();
    Differences(storage).SubtractRight(left, items, [](double a, double b) { return a - 2 * b; });
    for (int k = 0; k < 3; k++) {
        out[first + k] = items[k];
    }
}

// The tile is cut short on both ways, and the threads' items go into the result by their places.
template <int ITEMS, cub::BlockLoadAlgorithm LOAD, cub::BlockStoreAlgorithm STORE>
__global__ void cub_tiles(double *out, const double *x, int valid)
{
    using Load = cub::BlockLoad<double, 64, ITEMS, LOAD>;
    using Store = cub::BlockStore<double, 64, ITEMS, STORE>;
    using Scan = cub::BlockScan<int, 64>;
    using Exchange = cub::BlockExchange<int, 64, ITEMS>;
    __shared__ union {
        typename Load::TempStorage load;
        typename Store::TempStorage store;
        typename Scan::TempStorage scan;
        typename Exchange::TempStorage exchange;
    } storage;
    double items[ITEMS];
    int ranks[ITEMS], total;
    Load(storage.load).Load(x + 1, items, valid - 9, 0.5);
    for (int k = 0; k < ITEMS; k++) {
        ranks[k] = 1 / items[k];
    }
    __syncthreads();
    Scan(storage.scan).ExclusiveSum(ranks, ranks, total);
    __syncthreads();
    Exchange(storage.exchange).BlockedToStriped(ranks, ranks);
    __syncthreads();
    Scan(storage.scan).InclusiveSum(ranks, ranks);
    for (int k = 0; k < ITEMS; k++) {
        items[k] += ranks[k] - total;
    }
    __syncthreads();
    Store(storage.store).Store(out, items, valid);
}

// In C++ each round has storage of its own, and so needs no barrier. In Rust they share it.
__global__ void cub_rounds(double *out, const double *x)
{
    using Reduce = cub::BlockReduce<double, 96>;
    __shared__ Reduce::TempStorage storage[2];
    double sums = 0;
    for (int round = 0; round < 2; round++) {
        sums = 3 * sums + Reduce(storage[round]).Sum(x[96 * round + threadIdx.x]);
    }
    if (threadIdx.x == 0) {
        out[0] = sums;
    }
}

__global__ void among_some_lanes(double *out, const double *x)
{
    __shared__ volatile double seen[64];
    const int t = threadIdx.x;
    const double own = seen[t] = x[t];
    const double other = seen[t ^ 1];
    if (t % 3) {
        cg::coalesced_group some = cg::coalesced_threads();
        out[t] = some.shfl(own, 4) + some.thread_rank() * other + some.any(t == 40);
    }
}

__global__ void look_up(double *out, cudaTextureObject_t table)
{
    out[threadIdx.x] = tex1Dfetch<int>(table, 63 - threadIdx.x);
}

__global__ void sample_arrays(double *out, cudaTextureObject_t line, cudaTextureObject_t plane,
                              cudaTextureObject_t box)
{
    float x = threadIdx.x % 8 - 1.5f, y = threadIdx.x / 8;
    uchar4 pixel = tex2D<uchar4>(plane, x, y);
    short2 pair;
    tex3D(&pair, box, x, y, y - x);
    out[threadIdx.x] = tex1D<float1>(line, x).x + pixel.x - 3 * pixel.w + 5 * pair.y +
                       tex2DLayered<unsigned char>(plane, y, x, 0);
}

template <typename T> cudaTextureObject_t texture_over(const void *texels, size_t y, size_t z)
{
    cudaChannelFormatDesc format = cudaCreateChannelDesc<T>();
    cudaMemcpy3DParms copy = {};
    cudaMalloc3DArray(&copy.dstArray, &format, make_cudaExtent(5, y, z));
    copy.extent = make_cudaExtent(5, y ? y : 1, z ? z : 1);
    copy.srcPtr = make_cudaPitchedPtr((void *)texels, 5 * sizeof(T), 5, copy.extent.height);
    copy.kind = cudaMemcpyDefault;
    cudaMemcpy3D(&copy);
    cudaResourceDesc resource = {cudaResourceTypeArray};
    resource.res.array.array = copy.dstArray;
    cudaTextureDesc sampling = {};
    cudaTextureObject_t texture = 0;
    cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
    return texture;
}

int main()
{
    const int n = 256;
    double *out, *x;
    int *counts;
    cudaMallocManaged(&out, n * sizeof *out);
    cudaMallocManaged(&x, n * sizeof *x);
    cudaMalloc(&counts, n * sizeof *counts);
    cudaMemset(counts, 0, n * sizeof *counts);
    for (int i = 0; i < n; i++) {
        out[i] = 0;
        x[i] = 1.0 / (1 + i * 37 % 251);
    }
    reverse_blocks<<<2, 96, 96 * 12>>>(out, x, counts, 137);
    cudaDeviceSynchronize();
    sample_arrays<<<1, 64>>>(out, texture_over<float>(x + 1, 0, 0), texture_over<uchar4>(x, 6, 0),
                             texture_over<short2>(x, 6, 3));
    lockstep_sum<<<2, 128>>>(out, x);
    nested_maximum<<<2, 128>>>(out, x);
    two_sums<<<1, 32>>>(out, x);
    volatile_with_barrier<<<1, 32>>>(out, x);
    exchanges<<<1, 64>>>(out, x, counts);
    groups<<<2, 64>>>(out, x, counts);
    cub_sums<<<3, 80>>>(out, x);
    cub_ranges_and_scans<<<1, 80>>>(out, x, counts);
    cub_differences<<<1, 80>>>(out, x);
    cub_tiles<4, cub::BLOCK_LOAD_WARP_TRANSPOSE, cub::BLOCK_STORE_TRANSPOSE>
        <<<1, 64>>>(out, x, 250);
    cub_tiles<3, cub::BLOCK_LOAD_TRANSPOSE, cub::BLOCK_STORE_WARP_TRANSPOSE>
        <<<1, 64>>>(out, x, 170);
    cub_tiles<2, cub::BLOCK_LOAD_VECTORIZE, cub::BLOCK_STORE_STRIPED><<<1, 64>>>(out, x, 101);
    cub_rounds<<<1, 96>>>(out, x);
    among_some_lanes<<<1, 64>>>(out, x);

    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {counts, cudaCreateChannelDesc<int>(), n * sizeof *counts};
    const cudaTextureDesc sampling = {};
    cudaTextureObject_t table;
    cudaCreateTextureObject(&table, &resource, &sampling, nullptr);
    look_up<<<1, 64>>>(out, table);
    return cudaDeviceSynchronize();
}
