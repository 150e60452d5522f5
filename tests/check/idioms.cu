// Correct kernels that share memory in the ways that real codes do. Each result is checked, and
// --check must find nothing.
#include <cassert>
#include <cooperative_groups.h>
#include <cstdio>

namespace cg = cooperative_groups;

constexpr int BLOCKS = 6, THREADS = 96, N = BLOCKS * THREADS, SUM = N * (N - 1) / 2;

// `data` holds 0 to N - 1, and nothing has written to `fresh`. *sum starts as 0, and must end as
// SUM.
#define KERNEL(name) __global__ void name(int *data, int *fresh, int *sum)
#define T int(threadIdx.x)
#define I int(blockIdx.x * THREADS + threadIdx.x)

__device__ unsigned tickets[2];
__device__ int lock, flags[BLOCKS];

__device__ __noinline__ int block_sum(int value)
{
    __shared__ int sums[THREADS / 32];
    for (int step = 16; step > 0; step /= 2) {
        value += __shfl_down_sync(~0u, value, step);
    }
    if (T % 32 == 0) {
        sums[T / 32] = value;
    }
    __syncthreads();
    value = sums[0] + sums[1] + sums[2];
    __syncthreads();
    return value;
}

KERNEL(tree_after_an_early_return)
{
    extern __shared__ int tile[];
    if (T >= 64) {
        atomicAdd(sum, data[I]);
        return;
    }
    tile[T] = data[I];
    __syncthreads();
    if (T < 32) {
        for (int half = 32; half > 0; half /= 2) {
            if (T < half) {
                tile[T] += tile[T + half];
            }
            __syncwarp();
        }
    }
    if (T == 0) {
        atomicAdd(sum, tile[0]);
    }
}

KERNEL(last_block_finishes)
{
    __shared__ bool last;
    const int part = block_sum(data[I]);
    if (T == 0) {
        fresh[blockIdx.x] = part;
        __threadfence();
        last = atomicInc(&tickets[0], BLOCKS) == BLOCKS - 1;
    }
    __syncthreads();
    if (last) {
        __threadfence();
        const int whole = block_sum(T < BLOCKS ? fresh[T] : 0);
        if (T == 0) {
            *sum = whole;
        }
    }
}

KERNEL(spin_lock)
{
    const int part = block_sum(data[I]);
    if (T < 2) {
        while (atomicCAS(&lock, 0, 1) != 0) {
        }
        __threadfence();
        *sum += T ? part - 1 : 1;
        __threadfence();
        atomicExch(&lock, 0);
    }
}

KERNEL(each_block_waits_for_the_next)
{
    int part = block_sum(data[I]);
    const int b = blockIdx.x;
    if (T == 0) {
        if (b + 1 < BLOCKS) {
            while (!*(volatile int *)&flags[b + 1]) {
            }
            __threadfence();
            part += fresh[b + 1];
        }
        *(b ? &fresh[b] : sum) = part;
        __threadfence();
        *(volatile int *)&flags[b] = 1;
    }
}

KERNEL(grid_barrier)
{
    const cg::grid_group grid = cg::this_grid();
    fresh[I] = data[I];
    grid.sync();
    data[I] = fresh[N - 1 - I];
    grid.sync();
    const auto tile = cg::tiled_partition<16>(cg::this_thread_block());
    atomicAdd(sum, tile.shfl_xor(data[(I + THREADS) % N], 3));
}

KERNEL(sum_by_compare_and_swap)
{
    for (int old = *sum, assumed = ~old; old != assumed;) {
        assumed = old;
        old = atomicCAS(sum, assumed, assumed + data[I]);
    }
}

KERNEL(appending_to_a_list)
{
    if (data[I] % 3) {
        const cg::coalesced_group active = cg::coalesced_threads();
        const int first = active.thread_rank() ? 0 : atomicAdd(&tickets[1], active.size());
        fresh[active.shfl(first, 0) + active.thread_rank()] = I;
    }
    atomicAdd(sum, data[I]);
}

KERNEL(histogram_and_a_flag_that_many_raise)
{
    __shared__ int bins[8];
    if (T < 8) {
        bins[T] = 0;
    }
    __syncthreads();
    atomicAdd_block(&bins[data[I] % 8], data[I]);
    fresh[0] = 1;
    if (__syncthreads_or(T == 5) && T < 8) {
        atomicAdd(sum, bins[T]);
    }
}

struct alignas(16) Padded {
    char tag;
    double value;
};

KERNEL(copies_of_padding_and_neighbouring_bytes)
{
    __shared__ Padded first[THREADS], second[THREADS];
    ((char *)fresh)[I] = char(T);
    first[T].tag = 1;
    first[T].value = data[I];
    __syncthreads();
    second[T] = first[THREADS - 1 - T];
    __syncthreads();
    atomicAdd(sum, int(second[T ^ 1].value) * second[T ^ 1].tag);
}

KERNEL(texture_fetches)
{
    const int value = tex1Dfetch<int>(*(cudaTextureObject_t *)(sum + 2), I);
    assert(value == data[I]);
    atomicAdd(sum, value);
}

int main()
{
#define ENTRY(name)                                                                                \
    {                                                                                              \
#name, (void *)name                                                                        \
    }
    const struct {
        const char *name;
        void *kernel;
    } kernels[] = {
        ENTRY(tree_after_an_early_return),
        ENTRY(last_block_finishes),
        ENTRY(spin_lock),
        ENTRY(each_block_waits_for_the_next),
        ENTRY(grid_barrier),
        ENTRY(sum_by_compare_and_swap),
        ENTRY(appending_to_a_list),
        ENTRY(histogram_and_a_flag_that_many_raise),
        ENTRY(copies_of_padding_and_neighbouring_bytes),
        ENTRY(texture_fetches),
    };
    int numbers[N], right = 0;
    for (int i = 0; i < N; i++) {
        numbers[i] = i;
    }
    for (const auto &entry : kernels) {
        struct {
            int sum;
            cudaTextureObject_t texture;
        } shared = {};
        int *data, *fresh, *sum;
        cudaMalloc(&data, sizeof numbers);
        cudaMalloc(&fresh, sizeof numbers);
        cudaMalloc(&sum, sizeof shared);
        cudaResourceDesc resource = {cudaResourceTypeLinear};
        resource.res.linear = {data, cudaCreateChannelDesc<int>(), sizeof numbers};
        const cudaTextureDesc sampling = {};
        cudaCreateTextureObject(&shared.texture, &resource, &sampling, nullptr);
        cudaMemcpy(data, numbers, sizeof numbers, cudaMemcpyHostToDevice);
        cudaMemcpy(sum, &shared, sizeof shared, cudaMemcpyHostToDevice);

        void *arguments[] = {&data, &fresh, &sum};
        cudaLaunchCooperativeKernel(entry.kernel, BLOCKS, THREADS, arguments, 64 * sizeof(int));
        cudaMemcpy(&shared.sum, sum, sizeof shared.sum, cudaMemcpyDeviceToHost);
        cudaDestroyTextureObject(shared.texture);
        const cudaError_t error = cudaGetLastError();
        printf("%s: %d, %s\n", entry.name, shared.sum, cudaGetErrorName(error));
        right += shared.sum == SUM && !error;
    }
    printf("%d kernels are right\n", right);
    return right != sizeof kernels / sizeof *kernels;
}
