// Kernels in half precision and on complex numbers, which ports.rs ports rightly and wrongly.
#include <cuda/std/complex>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)

using Complex = cuda::std::complex<float>;

struct Cell {
    __half low;
    __nv_bfloat16 high;
    __half2 pair;
    float weight;
};

__global__ void axpy(__half *y, const __half *x, const __half *z, __half a)
{
    y[THREAD] = a * x[THREAD] + z[THREAD];
}

__global__ void axpy_pairs(__nv_bfloat162 *y, const __nv_bfloat162 *x, __nv_bfloat162 a)
{
    y[THREAD] = y[THREAD] - a * x[THREAD];
}

__global__ void store(__nv_bfloat16 *out, const float *x)
{
    out[THREAD] = x[THREAD];
}

__global__ void rectify(__half *out, const __half *x)
{
    out[THREAD] = __hmax(x[THREAD], 0);
}

__global__ void weigh(Cell *cells)
{
    Cell &cell = cells[THREAD];
    cell.high = cell.weight;
    cell.pair = cell.pair + __half2half2(cell.low);
}

__global__ void turn(Complex *z, Complex by)
{
    z[THREAD] *= by;
}

// Three buffers that hold something other than they say.
__global__ void disguise(__half *counts, __half *bfloats, float *pairs, const float *x)
{
    ((int *)counts)[THREAD] = THREAD;
    ((__nv_bfloat16 *)bfloats)[THREAD] = x[THREAD];
    ((__half2 *)pairs)[THREAD] = __floats2half2_rn(x[THREAD], 1);
}

template <class T, class Make> T *filled(int n, Make make)
{
    T *values;
    cudaMallocManaged(&values, n * sizeof(T));
    for (int i = 0; i < n; i++) {
        values[i] = make(1 + i / 7.0f);
    }
    return values;
}

int main()
{
    const int n = 64;
    const auto same = [](float x) { return x; };
    const auto pair = [](float x) { return __floats2bfloat162_rn(x, 1 / x); };
    const auto cell = [](float x) { return Cell{x, 0, __floats2half2_rn(x, -x), x}; };
    __half *x = filled<__half>(n, same), *y = filled<__half>(n, same), *z = filled<__half>(n, same);
    axpy<<<2, 32>>>(y, x, z, 0.3f);
    axpy_pairs<<<2, 32>>>(filled<__nv_bfloat162>(n, pair), filled<__nv_bfloat162>(n, pair),
                          pair(0.3f));
    store<<<2, 32>>>(filled<__nv_bfloat16>(n, [](float) { return 0; }), filled<float>(n, same));
    rectify<<<2, 32>>>(y, x);
    weigh<<<2, 32>>>(filled<Cell>(n, cell));
    turn<<<2, 32>>>(filled<Complex>(n, [](float x) { return Complex(x, 1); }), {0.6f, 0.8f});
    disguise<<<2, 32>>>(filled<__half>(2 * n, same), y, filled<float>(n, same),
                        filled<float>(n, same));
    return cudaDeviceSynchronize();
}
