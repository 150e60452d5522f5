// pairs [--tiny], under ferry run with pairs.ptx: a cluster reduction against its Rust twin.
#include "../kernels/measure.cuh"

#include <cooperative_groups.h>
#include <cstring>

namespace cg = cooperative_groups;

constexpr int THREADS = 256;
constexpr int CLUSTER = 8;

// Each cluster sums one row: first each thread, then each warp, each block, and the cluster.
__global__ void __cluster_dims__(CLUSTER, 1, 1) __launch_bounds__(THREADS)
    row_sums_nvcc(float *__restrict__ sums, const float *__restrict__ x, int rows, int columns)
{
    __shared__ float partial[THREADS / 32];
    cg::cluster_group cluster = cg::this_cluster();
    const int row = blockIdx.x / CLUSTER;
    float sum = 0.0f;
    for (int i = cluster.thread_rank(); i < columns; i += CLUSTER * THREADS) {
        sum += x[(size_t)row * columns + i];
    }
    for (int offset = 16; offset > 0; offset /= 2) {
        sum += __shfl_down_sync(~0u, sum, offset);
    }
    if (threadIdx.x % 32 == 0) {
        partial[threadIdx.x / 32] = sum;
    }
    cluster.sync();
    if (cluster.thread_rank() < CLUSTER) {
        const float *theirs = cluster.map_shared_rank(partial, threadIdx.x);
        float total = 0.0f;
        for (int warp = 0; warp < THREADS / 32; warp++) {
            total += theirs[warp];
        }
        for (int offset = CLUSTER / 2; offset > 0; offset /= 2) {
            total += __shfl_down_sync(0xff, total, offset);
        }
        if (threadIdx.x == 0) {
            sums[row] = total;
        }
    }
    cluster.sync();
}

// For ferry to replace. If it does not, this writes nothing, and the outputs differ.
__global__ void __cluster_dims__(CLUSTER, 1, 1) row_sums(float *, const float *, int, int)
{
}

struct Sevenths {
    __device__ float operator()(int i) const
    {
        return float(i * 7919u % 1000) / 7;
    }
};

int main(int argc, char **argv)
{
    Options options;
    options.tiny = argc > 1 && !strcmp(argv[1], "--tiny");
    options.rounds = options.tiny ? 1 : options.rounds;
    Bench bench(options);
    // Long rows are bound by memory, and short ones by the barriers.
    for (const int columns : {1 << 18, 1 << 14, 1 << 11}) {
        const int rows = bench.size((1 << 26) / columns, 2), length = bench.size(columns, 3000);
        bench.begin("row_sums " + std::to_string(columns));
        bench.run("", row_sums_nvcc, row_sums, rows * CLUSTER, THREADS, bench.output<float>(rows),
                  bench.input<float>(rows * length, Sevenths{}), rows, length);
    }
    return bench.finish();
}
