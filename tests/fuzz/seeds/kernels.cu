// Seeds for the PTX and fatbin targets: small kernels that between them use much of PTX's grammar.
#include <cassert>
#include <cstdio>

__constant__ float weights[3] = {0.25f, 0.5f, 0.25f};

__device__ __noinline__ int depth(int n)
{
    volatile int kept[2] = {n, 1};
    return n > 0 ? depth(n - 1) + kept[n & 1] : 0;
}

__device__ int (*pointer)(int) = depth;

extern "C" __global__ void calls(int *out, int n)
{
    assert(n < 9);
    if (threadIdx.x == 0) {
        printf("%d %s %f\n", n, "text", 0.5);
    }
    out[threadIdx.x] = pointer(threadIdx.x % n);
}

extern "C" __global__ void arithmetic(float4 *out, double *sum, int n)
{
    float4 v = out[threadIdx.x];
    v.x = __fdiv_rd(v.y, n) + weights[threadIdx.x % 3] * __sinf(v.z);
    v.w = __popcll(__umul64hi(n, clock64())) + (short)v.w / n;
    out[threadIdx.x] = v;
    atomicAdd(sum, sqrt((double)v.x));
}

extern "C" __global__ void checked_sharing(int *out, int n)
{
    __shared__ int tile[40];
    extern __shared__ int more[];
    tile[threadIdx.x] = more[threadIdx.x] = out[threadIdx.x];
    int count = __syncthreads_count(threadIdx.x < n);
    unsigned mask = __ballot_sync(__activemask(), threadIdx.x & 1);
    if (threadIdx.x & 1) {
        count += __shfl_down_sync(mask, tile[39 - threadIdx.x], 2);
    }
    __threadfence();
    atomicCAS(&out[64], count, more[n]);
}
