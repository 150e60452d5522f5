// clusters CASE...: kernels whose blocks work together. Each case prints a hash of its results.
#include "host.cuh"

#include <cooperative_groups.h>

namespace cg = cooperative_groups;

constexpr int THREADS = 64;
constexpr int BLOCKS = 8;
constexpr int N = BLOCKS * THREADS;

// One sum for each cluster.
__global__ void __cluster_dims__(4, 1, 1) cluster_sum(float *sums, const float *x, int n)
{
    __shared__ float partial[THREADS];
    cg::cluster_group cluster = cg::this_cluster();
    float sum = 0.0f;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        sum += x[i];
    }
    partial[threadIdx.x] = sum;
    for (int half = THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) {
            partial[threadIdx.x] += partial[threadIdx.x + half];
        }
    }
    cluster.sync();
    if (cluster.block_rank() == 0 && threadIdx.x == 0) {
        float total = 0.0f;
        for (unsigned rank = 0; rank < cluster.num_blocks(); rank++) {
            total += *cluster.map_shared_rank(&partial[0], rank);
        }
        sums[blockIdx.x / cluster.num_blocks()] = total;
    }
    cluster.sync();
}

// The bins are spread over the cluster's blocks.
__global__ void histogram(int *bins, int each, const int *x, int n)
{
    extern __shared__ int counts[];
    cg::cluster_group cluster = cg::this_cluster();
    const int all = each * cluster.dim_blocks().x;
    for (int i = threadIdx.x; i < each; i += blockDim.x) {
        counts[i] = 0;
    }
    cluster.sync();
    for (int i = cg::this_grid().thread_rank(); i < n; i += blockDim.x * gridDim.x) {
        const int bin = x[i] % all;
        int *theirs = cluster.map_shared_rank(counts, bin / each);
        atomicAdd(theirs + bin % each, 1);
    }
    cluster.sync();
    for (int i = threadIdx.x; i < each; i += blockDim.x) {
        atomicAdd(&bins[cluster.block_rank() * each + i], counts[i]);
    }
}

// Each block writes its values into the tile of the next.
__global__ void pass_on(float *x, int n)
{
    __shared__ float tile[THREADS];
    auto cluster = cg::this_cluster();
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    float *next = cluster.map_shared_rank(tile, (cluster.block_rank() + 1) % cluster.num_blocks());
    cg::sync(cluster);
    next[threadIdx.x] = i < n ? x[i] : 0.0f;
    cg::sync(cluster);
    if (i < n) {
        x[i] = tile[threadIdx.x];
    }
}

__device__ float from_block(cg::cluster_group &cluster, float *row, unsigned rank)
{
    return cluster.map_shared_rank(row, rank)[threadIdx.x + 1];
}

// Each block gives its ends to its neighbours, if it has any.
__global__ void __cluster_dims__(4, 1, 1) smooth(float *x)
{
    __shared__ float row[THREADS + 2];
    cg::cluster_group cluster = cg::this_cluster();
    const dim3 size = cluster.dim_blocks();
    unsigned rank = cluster.block_rank();
    const int i = blockIdx.x * THREADS + threadIdx.x;
    float *left = rank > 0 ? cluster.map_shared_rank(row, rank - 1) : nullptr;
    float *right = nullptr;
    if (rank + 1 < size.x) {
        right = cluster.map_shared_rank(&row[0], rank + 1);
    }
    const float &first = *cluster.map_shared_rank(row + 1, rank);
    rank = 0;
    row[threadIdx.x + 1] = x[i];
    if (threadIdx.x == 0) {
        row[0] = row[THREADS + 1] = 0.0f;
    }
    cluster.sync();
    if (threadIdx.x == 0 && left) {
        left[THREADS + 1] = row[1];
    }
    if (threadIdx.x == 0 && right) {
        right[0] = row[THREADS];
    }
    cluster.sync();
    x[i] = row[threadIdx.x] + row[threadIdx.x + 2] + from_block(cluster, row, rank) + first;
    cluster.sync();
}

// Where each thread stands. The barrier is in two halves.
__global__ void __cluster_dims__(2, 2, 1) locate(unsigned *places)
{
    cg::cluster_group cluster = cg::this_cluster();
    cg::grid_group grid = cg::this_grid();
    cluster.barrier_arrive();
    const unsigned place = cluster.thread_rank() + 1000 * cluster.block_index().y +
                           10000 * grid.cluster_index().x + 100000 * grid.dim_clusters().x +
                           1000000 * cluster.num_threads() + unsigned(grid.cluster_rank());
    cluster.barrier_wait();
    places[(blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x] = place;
}

// Each element becomes the mean of itself and one far away, again and again.
__global__ void mix(float *x, int n, int steps)
{
    cg::grid_group grid = cg::this_grid();
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    for (int step = 0; step < steps; step++) {
        const float mean = (x[i] + x[(i + 129) % n]) / 2;
        grid.sync();
        x[i] = mean;
        grid.sync();
    }
}

template <typename... P, typename... A>
static void launch(void (*kernel)(P...), unsigned cluster, size_t shared, cudaStream_t stream,
                   A... arguments)
{
    cudaLaunchAttribute size = {cudaLaunchAttributeClusterDimension};
    size.val.clusterDim = {cluster, 1, 1};
    cudaLaunchConfig_t config = {BLOCKS, THREADS, shared, stream, &size, 1};
    MUST(cudaLaunchKernelEx(&config, kernel, arguments...));
}

// Often enough, and with enough threads, for a copy of the port to be compiled.
static void sum()
{
    const int blocks = 32, n = 3 * blocks * THREADS - 5;
    float *sums = numbers<float>(blocks / 4 + 1), *x = numbers<float>(n);
    for (int i = 0; i < 12; i++) {
        cluster_sum<<<blocks, THREADS>>>(sums, x, n);
    }
    print_hash(sums, blocks / 4 + 1);
}

static void count()
{
    int *bins = numbers<int>(40);
    launch(histogram, 4, 10 * sizeof(int), 0, bins, 10, numbers<int>(3000), 3000);
    print_hash(bins, 40);
}

static void pass()
{
    float *x = numbers<float>(N);
    launch(pass_on, 2, 0, 0, x, N);
    launch(pass_on, 8, 0, 0, x, N);
    print_hash(x, N);
}

static void pass_in_graph()
{
    float *x = numbers<float>(N);
    launch_as_graph([&](cudaStream_t stream) { launch(pass_on, 4, 0, stream, x, N); });
    print_hash(x, N);
}

static void pass_by_setting()
{
    float *x = numbers<float>(N);
    MUST(cudaFuncSetAttribute(pass_on, cudaFuncAttributeRequiredClusterWidth, 4));
    MUST(cudaFuncSetAttribute(pass_on, cudaFuncAttributeRequiredClusterHeight, 1));
    MUST(cudaFuncSetAttribute(pass_on, cudaFuncAttributeRequiredClusterDepth, 1));
    pass_on<<<BLOCKS, THREADS>>>(x, N);
    print_hash(x, N);
}

static void ends()
{
    float *x = numbers<float>(N);
    smooth<<<BLOCKS, THREADS>>>(x);
    print_hash(x, N);
}

static void places()
{
    unsigned *all = numbers<unsigned>(N);
    locate<<<dim3(4, 2), THREADS>>>(all);
    print_hash(all, N);
}

static void together()
{
    float *x = numbers<float>(N);
    int n = N, steps = 5;
    void *arguments[] = {&x, &n, &steps};
    MUST(cudaLaunchCooperativeKernel((void *)mix, BLOCKS, THREADS, arguments));
    print_hash(x, N);
}

static void apart()
{
    float *x = numbers<float>(N);
    mix<<<BLOCKS, THREADS>>>(x, N, 1);
    print_hash(x, N);
}

int main(int argc, char **argv)
{
    const Case cases[] = {{"sum", sum},           {"count", count},
                          {"pass", pass},         {"graph", pass_in_graph},
                          {"places", places},     {"setting", pass_by_setting},
                          {"together", together}, {"apart", apart},
                          {"ends", ends}};
    return run_cases(cases, argc, argv);
}
