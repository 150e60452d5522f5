// Asynchronous copies and warp reductions, as people write them. Each kernel is launched once.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cstdint>
#include <cstdio>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda_pipeline.h>

// A __shared__ barrier is set up by init(), and not by its constructor.
#pragma nv_diag_suppress static_var_with_dynamic_init

namespace cg = cooperative_groups;

constexpr int THREADS = 64, STEPS = 5, STAGES = 3;

__global__ void double_buffered(float *out, const float *in, int steps)
{
    __shared__ __align__(16) float tiles[2][4 * THREADS];
    int t = threadIdx.x;
    float sum = 0;
    __pipeline_memcpy_async(&tiles[0][4 * t], &in[4 * t], sizeof(float4));
    __pipeline_commit();
    for (int step = 0; step < steps; step++) {
        if (step + 1 < steps) {
            __pipeline_memcpy_async(&tiles[(step + 1) % 2][4 * t],
                                    in + 4 * (THREADS * (step + 1) + t), 16);
            __pipeline_commit();
        }
        __pipeline_wait_prior(step + 1 < steps ? 1 : 0);
        __syncthreads();
        sum += (step + 2) * tiles[step % 2][4 * THREADS - 1 - 3 * t];
        __syncthreads();
    }
    out[t] = sum;
}

// Past the end, the copy reads a part of its source or none.
__global__ void zero_filled(float *out, const float *in, int n)
{
    extern __shared__ float4 staged[];
    int t = threadIdx.x, missing = min(max(4 * t + 4 - n, 0), 4);
    __pipeline_memcpy_async(&staged[t].x, in + 400 * (missing / 4) * t + 4 * t, 16,
                            missing * sizeof(float));
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    float4 four = staged[THREADS - 1 - t];
    out[t] = four.x + 2 * four.y + 3 * four.z + 4 * four.w;
}

__device__ uint32_t shared_address(const void *pointer)
{
    return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

template <typename T> __device__ void copy_if(T *to, const T *from, bool wanted)
{
    uint32_t address = shared_address(to);
    asm volatile("{\n .reg .pred p;\n setp.ne.b32 p, %0, 0;\n"
                 " @p cp.async.cg.shared.global.L2::128B [%1], [%2], %3;\n}\n" ::"r"((int)wanted),
                 "r"(address), "l"(from), "n"(16));
}

__device__ void copy_or_zero(void *to, const void *from, bool wanted)
{
    unsigned address = __cvta_generic_to_shared(to);
    int bytes = wanted ? 8 : 0;
    asm volatile("cp.async.ca.shared.global [%0], [%1], 8, %2;" ::"r"(address), "l"(from),
                 "r"(bytes));
}

template <int N> __device__ void wait_group()
{
    asm volatile("cp.async.wait_group %0;\n" ::"n"(N));
}

__global__ void inline_ptx(float *out, const float *in, int n)
{
    __shared__ __align__(16) float a[4 * THREADS], b[THREADS][2], c[2 * THREADS];
    int t = threadIdx.x;
    a[4 * t] = -1;
    copy_if(&a[4 * t], &in[4 * t], t % 3 != 0);
    asm volatile("cp.async.commit_group;");
    copy_or_zero(b[t], in + 2 * t, 2 * t < n / 2);
    asm volatile("cp.async.commit_group;\n" ::);
    const uint32_t base = shared_address(c);
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(base + 8 * t), "l"(in + t));
    asm volatile("cp.async.ca.shared.global [%0+4], [%1], 4;" ::"r"(base + 8 * t), "l"(&in[3 * t]));
    wait_group<1>();
    __syncthreads();
    float sum = a[4 * (THREADS - 1 - t)];
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
    out[t] = sum + 2 * b[THREADS - 1 - t][1] + 3 * c[t] + 4 * c[THREADS + t];
}

__global__ void group_copies(float *out, const float *in, int n)
{
    __shared__ __align__(16) float first[4 * THREADS], second[4 * THREADS], rows[2][40];
    cg::thread_block block = cg::this_thread_block();
    cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
    int t = threadIdx.x;
    cg::memcpy_async(block, first, in + 1, sizeof(float) * n);
    cg::memcpy_async(block, second, in + 256, cuda::aligned_size_t<16>(sizeof second));
    cg::wait_prior<1>(block);
    float sum = first[n - 1 - t];
    cg::wait(block);
    sum += 2 * second[255 - 3 * t];
    cg::memcpy_async(warp, rows[t / 32], 37, in + 7 * (t / 32), n);
    cg::wait(warp);
    out[t] = sum + 3 * rows[t / 32][36 - t % 32];
}

__global__ void thread_pipeline(float *out, const float *in, int steps)
{
    __shared__ float2 tiles[STAGES][THREADS];
    const float2 *pairs = reinterpret_cast<const float2 *>(in);
    cuda::pipeline<cuda::thread_scope_thread> pipe = cuda::make_pipeline();
    int t = threadIdx.x;
    float sum = 0;
    for (int step = 0, next = 0; step < steps; step++) {
        for (; next < steps && next < step + STAGES; next++) {
            pipe.producer_acquire();
            cuda::memcpy_async(&tiles[next % STAGES][t], &pairs[next * THREADS + t], sizeof(float2),
                               pipe);
            pipe.producer_commit();
        }
        pipe.consumer_wait();
        __syncthreads();
        sum += (step + 2) * tiles[step % STAGES][THREADS - 1 - t].y;
        __syncthreads();
        pipe.consumer_release();
    }
    out[t] = sum;
}

// As the globalToShmemAsyncCopy sample does.
__global__ void thread_pipeline_prior(float *out, const float *in, int steps)
{
    __shared__ alignas(alignof(float4)) float tiles[STAGES][4 * THREADS];
    auto pipe = cuda::make_pipeline();
    const auto shape = cuda::aligned_size_t<alignof(float4)>(sizeof(float4));
    int t = threadIdx.x;
    float sum = 0;
    for (int step = 0, next = 0; step < steps; step++) {
        for (; next < step + STAGES; next++) {
            pipe.producer_acquire();
            if (next < steps) {
                cuda::memcpy_async(&tiles[next % STAGES][4 * t], &in[4 * (next * THREADS + t)],
                                   shape, pipe);
            }
            pipe.producer_commit();
        }
        cuda::pipeline_consumer_wait_prior<STAGES - 1>(pipe);
        __syncthreads();
        sum += (step + 2) * tiles[step % STAGES][4 * THREADS - 1 - t];
        pipe.consumer_release();
        __syncthreads();
    }
    out[t] = sum;
}

// As the programming guide does.
__global__ void block_pipeline(float *out, const float *in, int steps)
{
    extern __shared__ float tiles[];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    auto block = cg::this_thread_block();
    auto pipe = cuda::make_pipeline(block, &state);
    float sum = 0;
    for (int step = 0, next = 0; step < steps; step++) {
        for (; next < steps && next < step + 2; next++) {
            pipe.producer_acquire();
            cuda::memcpy_async(block, tiles + next % 2 * block.size(), in + next * block.size(),
                               sizeof(float) * block.size(), pipe);
            pipe.producer_commit();
        }
        pipe.consumer_wait();
        sum += (step + 2) * tiles[step % 2 * THREADS + THREADS - 1 - threadIdx.x];
        pipe.consumer_release();
    }
    out[threadIdx.x] = sum;
}

// The first threads fill the stages, by copies and by a store.
__global__ void split_by_role(float *out, const float *in, int steps)
{
    __shared__ float tiles[STAGES][24], weights[STAGES];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, STAGES> state;
    int t = threadIdx.x;
    const auto role = t < 24 ? cuda::pipeline_role::producer : cuda::pipeline_role::consumer;
    auto pipe = cuda::make_pipeline(cg::this_thread_block(), &state, role);
    float sum = 0;
    for (int step = 0; step < steps; step++) {
        if (role == cuda::pipeline_role::producer) {
            pipe.producer_acquire();
            cuda::memcpy_async(&tiles[step % STAGES][t], &in[step * 24 + t], sizeof(float), pipe);
            if (t == 5) {
                weights[step % STAGES] = step + 2;
            }
            pipe.producer_commit();
        } else {
            pipe.consumer_wait();
            sum += weights[step % STAGES] * tiles[step % STAGES][t % 24];
            pipe.consumer_release();
        }
    }
    out[t] = sum;
}

__global__ void split_by_count(float *out, const float *in, int steps)
{
    __shared__ alignas(16) float tile[THREADS];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 1> state;
    auto block = cg::this_thread_block();
    auto warp = cg::tiled_partition<32>(block);
    auto pipe = cuda::make_pipeline(block, &state, 32);
    float sum = 0;
    for (int step = 0; warp.meta_group_rank() == 1 && step < steps; step++) {
        pipe.producer_acquire();
        cuda::memcpy_async(warp, tile, in + step * THREADS, sizeof tile, pipe);
        pipe.producer_commit();
    }
    for (int step = 0; warp.meta_group_rank() == 0 && step < steps; step++) {
        pipe.consumer_wait();
        sum += (step + 2) * tile[2 * threadIdx.x];
        pipe.consumer_release();
    }
    out[threadIdx.x] = sum;
}

__global__ void block_barrier(float *out, const float *in, int steps)
{
    __shared__ alignas(16) float tile[2 * THREADS];
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    auto block = cg::this_thread_block();
    if (block.thread_rank() == 0) {
        init(&barrier, block.size());
    }
    block.sync();
    float sum = 0;
    for (int step = 0; step < steps; step++) {
        cuda::memcpy_async(block, tile, in + step * 2 * THREADS,
                           cuda::aligned_size_t<16>(sizeof tile), barrier);
        auto token = barrier.arrive();
        sum /= 2;
        barrier.wait(std::move(token));
        sum += (step + 2) * tile[2 * THREADS - 1 - threadIdx.x];
        barrier.arrive_and_wait();
    }
    out[threadIdx.x] = sum;
}

// The source is also written, so the port copies it at once.
__global__ void in_place(float *values, const float *, int)
{
    __shared__ float tile[THREADS];
    __pipeline_memcpy_async(&tile[threadIdx.x], &values[threadIdx.x], sizeof(float));
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    values[threadIdx.x] = tile[THREADS - 1 - threadIdx.x] + threadIdx.x;
}

// Pointers that are kept in memory are not followed, so this port is unsafe.
__global__ void through_a_table(float *out, const float *in, int n)
{
    __shared__ const float *rows[2];
    __shared__ float tile[THREADS];
    rows[threadIdx.x % 2] = in + n * (threadIdx.x % 2);
    __syncthreads();
    __pipeline_memcpy_async(&tile[threadIdx.x], rows[threadIdx.x / 32] + threadIdx.x, 4,
                            threadIdx.x % 5 == 0 ? 4 : 0);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    out[threadIdx.x] = tile[THREADS - 1 - threadIdx.x];
}

__global__ void reductions(float *out, const float *in, int)
{
    int t = threadIdx.x, value = int(in[t]) - 50;
    unsigned bits = value, odd = __ballot_sync(~0u, value & 1);
    int sum = __reduce_add_sync(~0u, value - 9) / 3 + 2 * __reduce_min_sync(~0u, value) +
              __reduce_max_sync(~0u, bits) % 7 + __reduce_xor_sync(0xffffffff, bits) % 11;
    if (value & 1) {
        sum += __reduce_and_sync(odd, bits) + __reduce_or_sync(odd, bits % 64);
    }
    auto half = cg::tiled_partition<16>(cg::this_thread_block());
    sum +=
        cg::reduce(half, value, cg::greater<int>()) + cg::reduce(half, bits, cg::less<unsigned>());
    float real = cg::reduce(half, in[t] / 7, cg::plus<float>());
    if (t % 3 == 0) {
        cg::coalesced_group some = cg::coalesced_threads();
        sum += cg::reduce(some, value, cg::plus<int>());
        real += cg::reduce(some, in[t] / 3, cg::plus<float>());
    }
    out[t] = sum + real;
}

int main()
{
    constexpr int count = 4 * THREADS * STEPS;
    float *out, *in;
    cudaMallocManaged(&out, THREADS * sizeof *out);
    cudaMallocManaged(&in, count * sizeof *in);
    for (int i = 0; i < count; i++) {
        in[i] = i * 37 % 101;
    }
    const struct {
        void (*kernel)(float *, const float *, int);
        int number;
    } launches[] = {
        {double_buffered, STEPS}, {zero_filled, 101},       {inline_ptx, 101},
        {group_copies, 101},      {thread_pipeline, STEPS}, {thread_pipeline_prior, STEPS},
        {block_pipeline, STEPS},  {block_barrier, STEPS},   {in_place, 0},
        {through_a_table, 101},   {reductions, 0},          {split_by_role, 20},
        {split_by_count, STEPS}};
    for (auto launch : launches) {
        launch.kernel<<<1, THREADS, 1024>>>(out, in, launch.number);
        if (cudaDeviceSynchronize() != cudaSuccess) {
            return 1;
        }
        double digest = 0;
        for (int i = 0; i < THREADS; i++) {
            digest += (i + 1.0) * out[i];
        }
        printf("%.17g\n", digest);
    }
}
