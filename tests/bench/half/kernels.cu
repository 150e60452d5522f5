// Kernels in half precision and on complex numbers, to be translated by ferry port. It prints the
// least time of each, in milliseconds. Compare a plain run with one under ferry run.
#include <cuComplex.h>
#include <cuda/std/complex>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <cstdio>

using bf16 = __nv_bfloat16;
using bf162 = __nv_bfloat162;

template <typename T> __global__ void axpy(T *y, const T *x, T a, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        y[i] = a * x[i] + y[i];
    }
}

template <typename T> __global__ void iterate(T *y, const T *x, T a, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        T u = x[i], v = y[i];
        for (int k = 0; k < 64; k++) {
            const T next = a * u - v;
            v = u * v + a;
            u = next;
        }
        y[i] = u + v;
    }
}

template <typename T> __global__ void activate(T *y, const T *x, T a, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        const T u = __hmax2(x[i], -a);
        y[i] = u / (a + h2exp(-u)) + h2sqrt(__habs2(u));
    }
}

template <typename T> __global__ void tally(T *y, const T *x, T a, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        atomicAdd(y + i / 4, x[i] > a ? a : x[i]);
    }
}

template <typename T> __global__ void divide(T *y, const T *x, T a, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        y[i] = exp(x[i]) / (a + x[i]);
    }
}

__global__ void iterate_cu(cuComplex *y, const cuComplex *x, cuComplex a, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        cuComplex u = x[i];
        for (int k = 0; k < 64; k++) {
            u = cuCaddf(cuCmulf(u, u), a);
        }
        y[i] = u;
    }
}

const int count = 1 << 24;
void *first, *second;

template <typename T> void time(const char *name, void (*kernel)(T *, const T *, T, int), T a)
{
    cudaEvent_t start, end;
    cudaEventCreate(&start);
    cudaEventCreate(&end);
    float least = 1e30;
    for (int k = 0; k < 30; k++) {
        cudaMemsetAsync(first, 0x30, count * sizeof(T));
        cudaEventRecord(start);
        kernel<<<count / 256, 256>>>((T *)first, (T *)second, a, count);
        cudaEventRecord(end);
        cudaEventSynchronize(end);
        float milliseconds;
        cudaEventElapsedTime(&milliseconds, start, end);
        least = std::min(least, milliseconds);
    }
    printf("%s %.4f\n", name, least);
}

int main()
{
    cudaMalloc(&first, 16 * count);
    cudaMalloc(&second, 16 * count);
    cudaMemset(second, 0x3a, 16 * count);
    const cuda::std::complex<float> single(0.1f, 0.2f);
    const cuda::std::complex<double> wide(0.1, 0.2);
#define TIME(kernel, a) time(#kernel, kernel, a)
    TIME(axpy<bf16>, bf16(0.25f));
    TIME(iterate<bf16>, bf16(0.25f));
    TIME(iterate<bf162>, __float2bfloat162_rn(0.25f));
    TIME(iterate<__half>, __half(0.25f));
    TIME(iterate<__half2>, __float2half2_rn(0.25f));
    TIME(activate<bf162>, __float2bfloat162_rn(0.25f));
    TIME(activate<__half2>, __float2half2_rn(0.25f));
    TIME(tally<bf16>, bf16(0.25f));
    TIME(tally<__half>, __half(0.25f));
    TIME(axpy<cuda::std::complex<float>>, single);
    TIME(iterate<cuda::std::complex<float>>, single);
    TIME(iterate<cuda::std::complex<double>>, wide);
    TIME(divide<cuda::std::complex<float>>, single);
    TIME(iterate_cu, make_cuComplex(0.1f, 0.2f));
    return cudaDeviceSynchronize();
}
