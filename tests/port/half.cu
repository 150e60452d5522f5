// The functions of cuda_fp16.h, or with -DBFLOAT of cuda_bf16.h. With an argument, those of one
// operand get all 65,536 values. The others get the edges of both formats, and seeded values.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)

// The name of a function for the format, and its pair.
#ifdef BFLOAT
#define NAME(before, after) before##bfloat16##after
#define FLOAT2(pair) __bfloat1622float2(pair)
using One = __nv_bfloat16;
using Two = __nv_bfloat162;
using Other = __half;
#else
#define NAME(before, after) before##half##after
#define FLOAT2(pair) __half22float2(pair)
using One = __half;
using Two = __half2;
using Other = __nv_bfloat16;
#endif

#if defined(BFLOAT) && defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
#define LACKS_FMA
#endif

__global__ void unary(One *out, const One *in)
{
    const One a = in[THREAD];
    One *own = out + 20 * THREAD;
    own[0] = hfloor(a), own[1] = hceil(a), own[2] = htrunc(a), own[3] = hrint(a);
    own[4] = hsqrt(a), own[5] = hrsqrt(a), own[6] = hrcp(a), own[7] = -a;
    own[8] = hexp(a), own[9] = hexp2(a), own[10] = hexp10(a), own[11] = __habs(a);
    own[12] = hlog(a), own[13] = hlog2(a), own[14] = hlog10(a), own[15] = One(Other(a));
    own[16] = hsin(a), own[17] = hcos(a), own[18] = htanh(a), own[19] = htanh_approx(a);
}

__global__ void unary_pairs(Two *out, const One *in)
{
    const Two a(in[THREAD], in[THREAD ^ 1234]);
    Two *own = out + 20 * THREAD;
    own[0] = h2floor(a), own[1] = h2ceil(a), own[2] = h2trunc(a), own[3] = h2rint(a);
    own[4] = h2sqrt(a), own[5] = h2rsqrt(a), own[6] = h2rcp(a), own[7] = -a;
    own[8] = h2exp(a), own[9] = h2exp2(a), own[10] = h2exp10(a), own[11] = __habs2(a);
    own[12] = h2log(a), own[13] = h2log2(a), own[14] = h2log10(a), own[15] = __hisnan2(a);
    own[16] = h2sin(a), own[17] = h2cos(a), own[18] = h2tanh(a), own[19] = h2tanh_approx(a);
}

__global__ void widen(float *out, long long *whole, const One *in)
{
    const One a = in[THREAD];
    out[2 * THREAD] = a;
    out[2 * THREAD + 1] = 2 * NAME(__, 2float)(a) + (float)__shfl_xor_sync(~0u, a, 1);
    long long *own = whole + 16 * THREAD;
    own[0] = (int)a, own[1] = (signed char)a, own[2] = (unsigned char)a, own[3] = (bool)a;
    own[4] = NAME(__, 2int_rn)(a), own[5] = NAME(__, 2uint_ru)(a), own[6] = NAME(__, 2int_rd)(a);
    own[7] = NAME(__, 2short_ru)(a), own[8] = NAME(__, 2ushort_rn)(a), own[9] = (long long)a;
    own[10] = NAME(__, 2ll_rd)(a), own[11] = NAME(__, 2ull_ru)(a), own[12] = NAME(__, _as_short)(a);
    own[13] = NAME(__, _as_ushort)(a), own[14] = __hisnan(a), own[15] = __hisinf(a);
}

__global__ void narrow(One *out, const float *x, const double *wide, const long long *whole)
{
    const int i = THREAD;
    const long long k = whole[i] >> i % 64;
    One *own = out + 18 * i;
    own[0] = x[i], own[1] = NAME(__float2, _rz)(x[i]), own[2] = NAME(__float2, _ru)(x[i]);
    own[3] = NAME(__float2, _rd)(x[i]), own[4] = wide[i], own[5] = fmaxf(x[i], -INFINITY) / 3.0;
    own[6] = (int)k, own[7] = NAME(__int2, _rz)(k), own[8] = NAME(__uint2, _ru)(k);
    own[9] = NAME(__short2, _rd)(k), own[10] = (unsigned short)k, own[11] = k;
    own[12] = NAME(__ll2, _rd)(k), own[13] = NAME(__ull2, _rn)(k), own[14] = NAME(__ull2, _ru)(k);
    own[15] = NAME(__short_as_, )(k), own[16] = 3, own[17] = One{};
}

__global__ void compute(One *out, const One *in)
{
    const One a = in[3 * THREAD], b = in[3 * THREAD + 1], c = in[3 * THREAD + 2];
    One *own = out + 20 * THREAD;
    own[0] = a * b, own[1] = a - b, own[2] = a / b, own[3] = c;
    own[3] += a;
    own[3]++;
    own[4] = __hmax(a, b), own[5] = __hmin(a, b);
    own[6] = __hmax_nan(a, b), own[7] = __hmin_nan(a, b);
    own[8] = __hadd_sat(a, b), own[9] = __hsub_sat(a, b), own[10] = __hmul_sat(a, b);
    own[11] = __hadd_rn(__hmul_rn(a, c), b), own[12] = __hsub_rn(a, c);
    const int order = (a < b) + 2 * (a <= b) + 4 * (a > b) + 8 * (a >= b) + 16 * (a == b) +
                      32 * (a != b) + 64 * __hne(a, b) + 128 * __hequ(a, b) + 256 * __hltu(a, b) +
                      512 * __hleu(a, b) + 1024 * __hgtu(a, b) + 2048 * __hgeu(a, b);
    own[13] = NAME(__ushort_as_, )(order);
#ifndef LACKS_FMA
    own[14] = __hfma(a, b, c), own[15] = __hfma_sat(a, b, c), own[16] = __hfma_relu(a, b, c);
#endif
}

__global__ void compute_pairs(Two *out, const One *in)
{
    const One *first = in + 3 * THREAD;
    const Two a(first[0], first[4]), b(first[1], first[3]), c(first[2], __ldg(first + 5));
    Two *own = out + 24 * THREAD;
    own[0] = a * b, own[1] = a - __shfl_down_sync(~0u, b, 1), own[2] = a / b, own[3] = a + b;
    own[4] = __hmax2(a, b), own[5] = __hmin2(a, b);
    own[6] = __hmax2_nan(a, b), own[7] = __hmin2_nan(a, b);
    own[8] = __hadd2_sat(a, b), own[9] = __hsub2_sat(a, b), own[10] = __hmul2_sat(a, b);
    own[11] = __hsub2_rn(__hmul2_rn(a, c), b), own[12] = __hle2(a, b), own[13] = __hneu2(a, b);
    const unsigned order = (__hgt2_mask(a, b) & 0x30003) + 4 * (a == b) + 8 * (a != b) +
                           16 * (a < b) + 32 * __hbgeu2(a, b);
    own[14].x = NAME(__ushort_as_, )(order), own[14].y = NAME(__ushort_as_, )(order >> 16);
    own[15] = NAME(__lows2, 2)(a, __lowhigh2highlow(b)), own[16] = NAME(__high2, 2)(a);
    float2 wide = FLOAT2(a);
    wide.x *= 0.1f;
    own[17] = NAME(__float22, 2_rn)(wide);
    own[18] = NAME(__floats2, 2_rn)(__high2float(b) / 4, __low2float(c) * 3);
    own[19] = NAME(__float2, 2_rn)(wide.x);
#ifndef LACKS_FMA
    own[20] = __hfma2(a, b, c), own[21] = __hfma2_sat(a, b, c), own[22] = __hfma2_relu(a, b, c);
    own[23] = __hcmadd(a, b, c);
#endif
}

// ptxas fuses most of these products, though a port has checks between them and their sums.
template <typename T> __global__ void fuse(T *out, const T *in, int terms)
{
    const T *x = in + 3 * THREAD;
    T *own = out + 4 * THREAD;
    const T a = x[0], b = x[1];
    own[0] = a * b + x[2];
    own[1] = x[3] * x[4] - x[5] * x[6];
    const T kept = x[7] * a;
    own[2] = kept * (kept + b);
    T sum = a;
    for (int k = 0; k < terms; k++) {
        sum -= x[k + 8] * b;
    }
    own[3] = sum;
}

__global__ void reduce(One *out, const One *in)
{
    namespace cg = cooperative_groups;
    const auto tile = cg::tiled_partition<16>(cg::this_thread_block());
    const One a = in[THREAD];
    One *own = out + 3 * THREAD;
    own[0] = cg::reduce(tile, a, cg::plus<One>()), own[1] = cg::reduce(tile, a, cg::less<One>());
    own[2] = cg::reduce(cg::coalesced_threads(), a, cg::greater<One>());
}

// Each sum is a whole number, and so is the same in any order.
// A running softmax. On wild scores its products are all by 0 or 1, and show nothing of fusion.
__global__ void soften(float *out, const One *in, int rounds)
{
    __shared__ One scores[128];
    scores[threadIdx.x] = in[THREAD];
    __syncthreads();
    float most = -5e4f, sum = 1;
    for (int round = 0; round < rounds; round++) {
        float four[4], before = most;
#pragma unroll
        for (int k = 0; k < 4; k++) {
            const float score = scores[(threadIdx.x + 1 + 4 * round + k) % 128];
            four[k] = fabsf(score) < 1e4f ? score : 0;
            most = fmaxf(most, four[k]);
        }
        sum *= exp2f(before - most);
#pragma unroll
        for (int k = 0; k < 4; k++) {
            sum += exp2f(four[k] - most);
        }
    }
    out[THREAD] = sum;
}

__global__ void tally(One *counts)
{
    const One one = 1.0f, two = 2.0f;
    if (THREAD < 100) {
        atomicAdd(counts + THREAD % 2, one);
        atomicAdd((Two *)counts + 1 + THREAD % 3, Two{one, two});
    }
}

int main(int argc, char **)
{
    const int all = argc > 1 ? 65536 : 2048, threads = 128, blocks = argc > 1 ? 2048 : 24;
    const int n = blocks * threads, seeded = 6592, count = seeded + 6 * n + 64;
    unsigned short *every, *in;
    void *out, *more;
    cudaMallocManaged(&every, all * sizeof *every);
    cudaMallocManaged(&in, count * sizeof *in);
    const size_t bytes = 128 * size_t(n > all ? n : all);
    cudaMalloc(&out, bytes);
    cudaMalloc(&more, bytes);
    cudaMemset(out, 0, bytes);
    cudaMemset(more, 0, bytes);
    for (int i = 0; i < all; i++) {
        every[i] = argc > 1 ? i : i << 5 | (i % 3 ? 0 : i % 32);
    }
    // Zeros, ties and the limits of both formats come first, in all orders.
    const unsigned short edges[] = {0,      0x8000, 1,      0x8080, 0x3c00, 0x3f81, 0xbc01,
                                    0x7bff, 0x7c00, 0x7f7f, 0xff80, 0x7fff, 0xfd00};
    unsigned seed = 1;
    for (int i = 0; i < count; i++) {
        seed = seed * 1664525 + 1013904223;
        const int digit = i / 3 / (i % 3 == 0 ? 1 : i % 3 == 1 ? 13 : 169) % 13;
        const unsigned short near_one = 0x3c00 ^ (seed >> 16 & 0x87ff);
        in[i] = i < seeded ? edges[digit] : seed >> 14 & 1 ? seed >> 16 : near_one;
    }
    tally<<<2, 64>>>((One *)out);
    unary<<<all / threads, threads>>>((One *)out, (One *)every);
    unary_pairs<<<all / threads, threads>>>((Two *)out, (One *)every);
    widen<<<all / threads, threads>>>((float *)out, (long long *)more, (One *)every);
    narrow<<<blocks, threads>>>((One *)out, (float *)in, (double *)in, (long long *)in);
    compute<<<blocks, threads>>>((One *)out, (One *)in);
    compute_pairs<<<blocks, threads>>>((Two *)out, (One *)in);
    fuse<<<blocks, threads>>>((One *)out, (One *)(in + seeded), 11);
    fuse<<<blocks, threads>>>((Two *)out, (Two *)(in + seeded), 11);
    reduce<<<blocks, threads>>>((One *)out, (One *)(in + seeded));
    soften<<<blocks, threads>>>((float *)out, (One *)(in + seeded), 5);
    return cudaDeviceSynchronize();
}
