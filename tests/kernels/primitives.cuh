// The raw track.
#pragma once
#include "cases.cuh"

#include <cooperative_groups.h>

__global__ void reverse(double *u)
{
    extern __shared__ double line[];
    __shared__ int total;
    line[threadIdx.x] = u[INDEX(x)];
    const int odd = __syncthreads_count(int(line[threadIdx.x]) % 2);
    if (threadIdx.x == 0) {
        total = odd;
    }
    __syncthreads();
    u[INDEX(x)] = line[blockDim.x - 1 - threadIdx.x] + total;
}

__global__ void exchanges(double *out, unsigned *votes, const double *in)
{
    const int t = threadIdx.x;
    const double x = in[t];
    const double moved[] = {__shfl_sync(~0u, x, 31 - t),     __shfl_up_sync(~0u, x, 3),
                            __shfl_down_sync(~0u, x, 5),     __shfl_xor_sync(~0u, x, 9),
                            __shfl_sync(~0u, x, 11, 8),      __shfl_up_sync(~0u, x, 3, 8),
                            __shfl_down_sync(~0u, x, 5, 16), __shfl_xor_sync(~0u, float(x), 1, 4)};
    const unsigned half = t < 16 ? 0xffff : 0xffff0000;
    __syncwarp(half);
    const unsigned voted[] = {
        __ballot_sync(half, x < 4),         unsigned(__any_sync(half, t == 3)),
        unsigned(__all_sync(half, t != 3)), __match_any_sync(~0u, x),
        __match_any_sync(~0u, int(x) / 2),  __activemask() >> t & 1};
    memcpy(&out[8 * t], moved, sizeof moved);
    memcpy(&votes[6 * t], voted, sizeof voted);
}

#define EVERY_ATOMIC(scope, at)                                                                    \
    *old++ = atomicAdd##scope(at, x);                                                              \
    *old++ = atomicMax##scope(at, T(-x));                                                          \
    *old++ = atomicMin##scope(at, x);                                                              \
    *old++ = atomicXor##scope(at, T(0x155));                                                       \
    *old++ = atomicOr##scope(at, T(0x0f0));                                                        \
    *old++ = atomicAnd##scope(at, T(0x3cf));                                                       \
    *old++ = atomicCAS##scope(at, T(1), T(2));                                                     \
    *old++ = atomicExch##scope(at, x);                                                             \
    *old++ = atomicCAS##scope(at, x, T(x + 7));                                                    \
    *old++ = atomicAdd##scope(at, T(-2));                                                          \
    *old++ = *at;                                                                                  \
    *at = 3 * x

// Each thread has a cell of its own, so that what the operations return is repeatable.
template <typename T> __global__ void every_atomic(T *cells, T *olds)
{
    T *cell = &cells[threadIdx.x], *old = &olds[33 * threadIdx.x];
    const T x = 100 + threadIdx.x;
    EVERY_ATOMIC(_block, cell);
    EVERY_ATOMIC(, cell);
    EVERY_ATOMIC(_system, cell);
}

// The last block to finish adds up the others' sums.
__global__ void last_block(float *partial, double *total, unsigned *finished, const float *x)
{
    __shared__ float sum;
    if (threadIdx.x == 0) {
        sum = 0;
    }
    __syncthreads();
    atomicAdd_block(&sum, x[INDEX(x)]);
    __threadfence_block();
    __syncthreads();
    if (threadIdx.x == 0) {
        partial[blockIdx.x] = sum;
        __threadfence();
        if (atomicAdd(finished, 1) == gridDim.x - 1) {
            __threadfence_system();
            for (int b = 0; b < gridDim.x; b++) {
                atomicAdd_system(total, double(partial[b]));
            }
        }
    }
}

__global__ void rotate(int *u, int rounds)
{
    const int i = INDEX(x), n = gridDim.x * blockDim.x;
    for (int round = 0; round < rounds; round++) {
        const int next = u[(i + 37) % n];
        cooperative_groups::this_grid().sync();
        u[i] = next + round;
        cooperative_groups::this_grid().sync();
    }
}

__global__ void __launch_bounds__(64, 2) vectors(float4 *out, const float4 *a, const double2 *b,
                                                 const uchar3 *c, const short *d, int2 offset)
{
    const int i = INDEX(x);
    const float4 v = __ldg(&a[i]);
    out[i] = {v.w + offset.x, v.z + float(b[i].y), v.y + c[i].z + offset.y, v.x + __ldg(&d[i])};
}

#define LAYOUTS(T)                                                                                 \
    sizeof(T##2), alignof(T##2), sizeof(T##3), alignof(T##3), sizeof(T##4), alignof(T##4)

__global__ void vector_layouts(size_t *out)
{
    using long4 = struct alignas(16) {
        long v[4];
    };
    using ulong4 = long4;
    using double4 = long4;
    const size_t all[] = {LAYOUTS(char),  LAYOUTS(uchar), LAYOUTS(short), LAYOUTS(ushort),
                          LAYOUTS(int),   LAYOUTS(uint),  LAYOUTS(long),  LAYOUTS(ulong),
                          LAYOUTS(float), LAYOUTS(double)};
    memcpy(out, all, sizeof all);
}

__global__ void inline_ptx(unsigned *u)
{
    u[threadIdx.x] = __byte_perm(u[threadIdx.x], threadIdx.x, 0x4021) + threadIdx.x % 32 + 5;
}

inline void run_primitives()
{
    reverse<<<2, 50, 50 * sizeof(double)>>>(whole<double>(100));
    show("reverse");
    CASE(exchanges, 1, 32, whole<double>(8 * 32), whole<unsigned>(6 * 32), whole<double>(32, 9));
    CASE(every_atomic<int>, 1, 4, whole<int>(4), whole<int>(4 * 33));
    CASE(every_atomic<unsigned>, 1, 4, whole<unsigned>(4), whole<unsigned>(4 * 33));
    using Wide = unsigned long long;
    CASE(every_atomic<Wide>, 1, 4, whole<Wide>(4), whole<Wide>(4 * 33));
    CASE(last_block, 5, 48, whole<float>(5), whole<double>(1), whole<unsigned>(1, 1),
         whole<float>(240));
    int *u = whole<int>(120), rounds = 3;
    void *arguments[] = {&u, &rounds};
    CHECK(cudaLaunchCooperativeKernel((void *)rotate, 3, 40, arguments));
    show("rotate");
    CASE(vectors, 1, 20, filled<float4>(20, [](int) { return float4{}; }),
         (float4 *)whole<float>(80), (double2 *)whole<double>(40),
         (uchar3 *)whole<unsigned char>(60), whole<short>(20), {3, 4});
    CASE(vector_layouts, 1, 1, whole<size_t>(60));
    CASE(inline_ptx, 1, 40, whole<unsigned>(40, 1 << 24));
}

__global__ void sample(float *out, cudaTextureObject_t line, cudaTextureObject_t plane)
{
    const int t = threadIdx.x;
    const int2 pair = tex1Dfetch<int2>(line, 19 - t);
    out[t] = tex2D<float>(plane, t - 1.5f, t % 3 + 0.5f) + (pair.x - 2 * pair.y);
}

inline cudaTextureObject_t texture_of(const cudaResourceDesc &resource)
{
    cudaTextureDesc description = {};
    description.addressMode[0] = description.addressMode[1] = cudaAddressModeClamp;
    cudaTextureObject_t texture;
    CHECK(cudaCreateTextureObject(&texture, &resource, &description, nullptr));
    return texture;
}

template <typename T> T *on_device(const T *values, int count)
{
    T *copy;
    CHECK(cudaMalloc(&copy, count * sizeof(T)));
    CHECK(cudaMemcpy(copy, values, count * sizeof(T), cudaMemcpyDefault));
    return copy;
}

inline void run_textures()
{
    cudaResourceDesc line = {cudaResourceTypeLinear}, plane = {cudaResourceTypePitch2D};
    line.res.linear = {on_device(whole<int>(40), 40), cudaCreateChannelDesc<int2>(), 160};
    plane.res.pitch2D = {on_device(whole<float>(96), 96), cudaCreateChannelDesc<float>(), 15, 3,
                         128};
    CASE(sample, 1, 20, whole<float>(20), texture_of(line), texture_of(plane));
}

__global__ void report(int i, double x)
{
    printf("100%% plain\n");
    printf("%d %5.2f %c %llu %s %x %e|%-4ld|\n", i, x, 'q', 1ull << 40, "text", 255, float(x), -5l);
}

inline void run_printing()
{
    CASE(report, 1, 1, -7, 2.5);
}
