// Kernels in half precision. With an argument it also launches those that the CPU device cannot
// run.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)

template <typename T> __global__ void round_numbers(T *out, const float *x, const int *k)
{
    const int i = THREAD;
    T third;
    third = fmaxf(x[i], -INFINITY) / 3.0; // the bits of a NaN would depend on the GPU
    out[3 * i] = T(x[i]);
    out[3 * i + 1] = third;
    out[3 * i + 2] = k[i];
}

__global__ void widen(float *out, int *whole, const __half *a)
{
    const int i = THREAD;
    out[i] = 2 * __half2float(a[i]) + (float)__shfl_xor_sync(~0u, a[i], 1);
    whole[i] = (int)a[i] + (signed char)a[i] + __half_as_ushort(a[i]);
}

__global__ void scale_pairs(half2 *out, const half2 *in, float factor)
{
    const half2 pair = in[THREAD];
    float2 wide = __half22float2(pair);
    wide.x *= factor;
    out[2 * THREAD] = __float22half2_rn(wide);
    out[2 * THREAD + 1] = __floats2half2_rn(__high2float(pair), (float)pair.x);
}

template <typename T> __global__ void compute(T *out, const T *in)
{
    const int i = THREAD;
    const T a = in[3 * i], b = in[3 * i + 1], c = in[3 * i + 2];
    T *own = out + 8 * i;
    own[0] = a * b;
    own[1] = a - b;
    own[2] = c;
    own[2] += a;
    own[3] = a / b;
    own[4] = -b;
    own[5] = __hmax(a, __hmin(b, c));
    own[6] = a < b ? a : __habs(c);
    own[7] = a == b || b >= c || __hisnan(a) ? b : c;
}

template <typename T> __global__ void fuse(T *out, const T *in)
{
#if __CUDA_ARCH__ >= 800
    out[THREAD] = __hfma(in[3 * THREAD], in[3 * THREAD + 1], in[3 * THREAD + 2]);
#endif
}

template <typename T> __global__ void compute_pairs(T *out, const T *in)
{
    const T a = in[THREAD], b = in[THREAD + 1];
    T sum = __hadd2(a, b);
    sum -= __shfl_down_sync(~0u, a, 1);
    out[2 * THREAD] = sum;
    out[2 * THREAD + 1] = a * T(b.y, a.x);
}

// Each sum is a whole number, and so is the same in any order.
template <typename T, typename Pair> __global__ void tally(T *counts)
{
    const T one = 1.0f, two = 2.0f;
    if (THREAD < 100) {
        atomicAdd(counts + THREAD % 2, one);
        atomicAdd((Pair *)counts + 1 + THREAD % 3, Pair{one, two});
    }
}

int main(int argc, char **)
{
    const int blocks = 16, threads = 128, n = blocks * threads;
    unsigned short *in;
    void *out, *more;
    cudaMallocManaged(&in, 3 * n * sizeof *in);
    cudaMalloc(&out, 16 * n);
    cudaMalloc(&more, 4 * n);
    cudaMemset(out, 0, 16 * n);
    cudaMemset(more, 0, 4 * n);
    // Zeros, ties and the limits of both formats come first, in all orders.
    const unsigned short edges[] = {0,      0x8000, 1,      0x3c00, 0x3f81,
                                    0x7bff, 0x7c00, 0x7f7f, 0xff80, 0x7fff};
    unsigned seed = 1;
    for (int i = 0; i < 3 * n; i++) {
        seed = seed * 1664525 + 1013904223;
        const int digit = i / 3 / (i % 3 == 0 ? 1 : i % 3 == 1 ? 10 : 100) % 10;
        in[i] = i < 3000 ? edges[digit] : i % 2 ? seed >> 16 : 0x3c00 ^ (seed >> 16 & 0x87ff);
    }
    using bfloat = __nv_bfloat16;
    tally<bfloat, __nv_bfloat162><<<2, 64>>>((bfloat *)out);
    if (argc > 1) {
        tally<half, half2><<<2, 64>>>((half *)more);
    }
    round_numbers<<<blocks, threads>>>((half *)out, (float *)in + 1000, (int *)in + 1000);
    round_numbers<<<blocks, threads>>>((bfloat *)out, (float *)in + 1000, (int *)in + 1000);
    widen<<<blocks, threads>>>((float *)out, (int *)more, (half *)in + 2000);
    scale_pairs<<<blocks, threads>>>((half2 *)out, (half2 *)in + 1000, 0.1f);
    compute<<<blocks, threads>>>((bfloat *)out, (bfloat *)in);
    compute_pairs<<<blocks, threads>>>((__nv_bfloat162 *)out, (__nv_bfloat162 *)in + 1000);
    if (argc > 1) {
        compute<<<blocks, threads>>>((half *)out, (half *)in);
        fuse<<<blocks, threads>>>((half *)out, (half *)in);
        fuse<<<blocks, threads>>>((bfloat *)out, (bfloat *)in);
        compute_pairs<<<blocks, threads>>>((half2 *)out, (half2 *)in + 1000);
    }
    return cudaDeviceSynchronize();
}
