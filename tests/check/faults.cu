// Kernels with a planted fault, which `wrong` turns on: faults KERNEL 0|1. A comment marks each
// line that the finding must name. faults.rs has some of the same kernels in Rust.
#include <cstdio>
#include <cstring>

constexpr int BLOCKS = 2, THREADS = 64, N = BLOCKS * THREADS;

// `data` holds 0 to N - 1. Nothing has written to `fresh`.
#define KERNEL(name) __global__ void name(int *data, int *fresh, int wrong)
#define T int(threadIdx.x)
#define I int(blockIdx.x * THREADS + threadIdx.x)

__constant__ int table[THREADS];
__device__ int ticket;
__device__ cudaTextureObject_t data_texture;

KERNEL(write_past_the_end)
{
    fresh[I + wrong] = 1; // write_past_the_end
}

KERNEL(read_before_the_start)
{
    fresh[I] = data[I - wrong]; // read_before_the_start
}

KERNEL(shared_overrun)
{
    __shared__ int first[THREADS], second[THREADS];
    second[T] = T;
    first[T + wrong] = T; // shared_overrun
    __syncthreads();
    fresh[I] = first[1 + T / 2] + second[T / 2];
}

KERNEL(too_little_dynamic_shared)
{
    extern __shared__ int row[];
    row[T * (1 + wrong)] = T; // too_little_dynamic_shared
    __syncthreads();
    fresh[I] = row[0];
}

KERNEL(constant_overrun)
{
    fresh[I] = table[T + wrong]; // constant_overrun
}

KERNEL(local_overrun)
{
    int own[16];
    for (int k = 0; k < 16; k++) {
        own[k] = data[k];
    }
    fresh[I] = own[T % 16 + wrong]; // local_overrun
}

KERNEL(wild_pointer)
{
    fresh[I + (size_t(wrong) << 44)] = 1; // wild_pointer
}

KERNEL(misaligned_vector)
{
    const int2 pair = *(int2 *)(data + T / 2 * 2 + wrong); // misaligned_vector
    fresh[I] = pair.x + pair.y;
}

KERNEL(use_after_free)
{
    fresh[I] = data[I]; // use_after_free
}

KERNEL(short_copy)
{
    fresh[I] = data[I]; // short_copy
}

KERNEL(sum_never_zeroed)
{
    atomicAdd(wrong ? fresh : data, 1); // sum_never_zeroed
}

KERNEL(halo_never_filled)
{
    __shared__ int tile[THREADS + 1];
    tile[T] = data[I];
    if (T == 0 && !wrong) {
        tile[THREADS] = 0;
    }
    __syncthreads();
    fresh[I] = tile[T + 1]; // halo_never_filled
}

KERNEL(missing_barrier)
{
    __shared__ int tile[THREADS];
    tile[T] = 0;
    __syncthreads();
    tile[T] = data[I]; // missing_barrier
    if (!wrong) {
        __syncthreads();
    }
    fresh[I] = tile[T ^ 32]; // missing_barrier
}

KERNEL(tile_reused_too_soon)
{
    __shared__ int tile[THREADS];
    int sum = 0;
    for (int k = 0; k < 2; k++) {
        tile[T] = data[k * THREADS + T]; // tile_reused_too_soon
        __syncthreads();
        sum += tile[THREADS - 1 - T]; // tile_reused_too_soon
        if (!wrong) {
            __syncthreads();
        }
    }
    fresh[I] = sum;
}

KERNEL(assumed_lockstep)
{
    __shared__ int tile[THREADS];
    tile[T] = data[I]; // assumed_lockstep
    if (!wrong) {
        __syncwarp();
    }
    fresh[I] = tile[T ^ 1]; // assumed_lockstep
}

KERNEL(stencil_in_place)
{
    const int other = data[I ^ THREADS];   // stencil_in_place
    (wrong ? data : fresh)[I] = other + 1; // stencil_in_place
}

KERNEL(texture_of_the_output)
{
    const int other = tex1Dfetch<int>(data_texture, I ^ THREADS); // texture_of_the_output
    (wrong ? data : fresh)[I] = other + 1;                        // texture_of_the_output
}

KERNEL(texture_after_free)
{
    fresh[I] = tex1Dfetch<int>(data_texture, I); // texture_after_free
}

KERNEL(block_index_forgotten)
{
    fresh[wrong ? T : I] = I; // block_index_forgotten
}

KERNEL(sum_without_atomics)
{
    if (T == 0) {
        data[wrong ? 0 : I] += 1; // sum_without_atomics
    }
}

KERNEL(atomic_of_too_small_a_scope)
{
    if (wrong) {
        atomicAdd_block(data, 1); // atomic_of_too_small_a_scope
    } else {
        atomicAdd(data, 1);
    }
}

KERNEL(missing_fence)
{
    if (T == 0) {
        data[blockIdx.x] = 7; // missing_fence
        if (!wrong) {
            __threadfence();
        }
        if (atomicAdd(&ticket, 1) == BLOCKS - 1) {
            __threadfence();
            fresh[0] = data[1 - blockIdx.x]; // missing_fence
        }
    }
}

KERNEL(barrier_in_a_branch)
{
    if (T < THREADS - 16 * wrong) {
        __syncthreads(); // barrier_in_a_branch
    }
    fresh[I] = 1; // barrier_in_a_branch
}

KERNEL(barrier_in_an_uneven_loop)
{
    int sum = 0;
#pragma unroll 1
    for (int k = T; k < N - 20 * wrong; k += THREADS) {
        sum += data[k];
        __syncthreads(); // barrier_in_an_uneven_loop
    }
    fresh[I] = sum; // barrier_in_an_uneven_loop
}

KERNEL(a_barrier_in_each_arm)
{
    if (T < THREADS - 32 * wrong) {
        fresh[I] = 1;
        __syncthreads(); // a_barrier_in_each_arm
        data[I] += 2;
    } else {
        data[I] = 3;
        __syncthreads(); // a_barrier_in_each_arm
        atomicExch(&fresh[I], 4);
    }
}

KERNEL(mask_names_a_lane_at_a_barrier)
{
    int value = T;
    if (T % 32 < 16) {
        value = __shfl_xor_sync(wrong ? ~0u : 0xffff, value, 1); // mask_names_a_lane_at_a_barrier
    }
    __syncthreads(); // mask_names_a_lane_at_a_barrier
    fresh[I] = value;
}

KERNEL(mask_leaves_a_lane_out)
{
    fresh[I] = __ballot_sync(~0u >> wrong, T % 2); // mask_leaves_a_lane_out
}

int main(int, char **arguments)
{
    // clang-format off
#define ENTRY(name) {#name, name}
    const struct {
        const char *name;
        void (*kernel)(int *, int *, int);
    } kernels[] = {
        ENTRY(write_past_the_end), ENTRY(read_before_the_start), ENTRY(shared_overrun),
        ENTRY(too_little_dynamic_shared), ENTRY(constant_overrun), ENTRY(local_overrun),
        ENTRY(wild_pointer), ENTRY(misaligned_vector), ENTRY(use_after_free), ENTRY(short_copy),
        ENTRY(sum_never_zeroed), ENTRY(halo_never_filled), ENTRY(missing_barrier),
        ENTRY(tile_reused_too_soon), ENTRY(assumed_lockstep), ENTRY(stencil_in_place),
        ENTRY(block_index_forgotten), ENTRY(sum_without_atomics),
        ENTRY(atomic_of_too_small_a_scope), ENTRY(missing_fence), ENTRY(barrier_in_a_branch),
        ENTRY(barrier_in_an_uneven_loop), ENTRY(a_barrier_in_each_arm),
        ENTRY(mask_names_a_lane_at_a_barrier), ENTRY(mask_leaves_a_lane_out),
        ENTRY(texture_of_the_output), ENTRY(texture_after_free),
    };
    // clang-format on
    const char *name = arguments[1];
    const int wrong = arguments[2][0] == '1';
    const auto planted = [&](const char *fault) { return wrong && !strcmp(name, fault); };

    int numbers[N], *data, *fresh;
    for (int i = 0; i < N; i++) {
        numbers[i] = i;
    }
    cudaMalloc(&data, sizeof numbers);
    cudaMalloc(&fresh, sizeof numbers);
    cudaMemcpy(data, numbers, planted("short_copy") ? N : sizeof numbers, cudaMemcpyHostToDevice);
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {data, cudaCreateChannelDesc<int>(), sizeof numbers};
    const cudaTextureDesc sampling = {};
    cudaTextureObject_t texture;
    cudaCreateTextureObject(&texture, &resource, &sampling, nullptr);
    cudaMemcpyToSymbol(data_texture, &texture, sizeof texture);
    if (planted("use_after_free") || planted("texture_after_free")) {
        cudaFree(data);
    }
    for (const auto &entry : kernels) {
        if (!strcmp(entry.name, name)) {
            entry.kernel<<<BLOCKS, THREADS, THREADS * sizeof(int)>>>(data, fresh, wrong);
            printf("ended with %s\n", cudaGetErrorName(cudaDeviceSynchronize()));
        }
    }
}
