// Complex numbers of libcu++, Thrust and cuComplex.h, on all pairs of special values and seeded
// ones. An argument makes more of those.
#include <cuComplex.h>
#include <cuda/std/complex>
#include <thrust/complex.h>

#include <cmath>

#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)

#ifdef DOUBLE
#define CU(name) name
using Part = double;
using Cu = cuDoubleComplex;
#else
#define CU(name) name##f
using Part = float;
using Cu = cuFloatComplex;
#endif
using Std = cuda::std::complex<Part>;
using Thrust = thrust::complex<Part>;

// Which NaN comes out of a negation or a sum is up to ptxas, so all count as one number.
template <class T> __device__ T plain(T z)
{
    return T(z.real() == z.real() ? z.real() : 7, z.imag() == z.imag() ? z.imag() : 7);
}

struct Wave {
    Std amplitude;
    Part rate;
};

__global__ void arithmetic(Std *out, const Std *in, Wave wave)
{
    const Std z = in[2 * THREAD], w = in[2 * THREAD + 1];
    Std *own = out + 8 * THREAD;
    own[0] = plain(z * w);
    own[1] = plain(z / w);
    own[2] = plain(z + w - wave.amplitude);
    own[3] = plain(wave.rate * z + w.imag());
    own[4] = plain(Std(abs(z), norm(w)));
    Std sum;
    sum += conj(z);
    sum /= w.real();
    sum.imag(z == w ? 1 : arg(z));
    own[5] = plain(sum);
    own[6] = plain(wave.rate - z);
    own[7] = plain(proj(-w));
}

#define FUNCTION(name, value)                                                                      \
    __global__ void name(Std *out, const Std *in)                                                  \
    {                                                                                              \
        const Std z = in[2 * THREAD], w = in[2 * THREAD + 1];                                      \
        out[THREAD] = plain(value);                                                                \
    }
FUNCTION(roots, THREAD % 2 ? sqrt(z) : cuda::std::polar(w.real(), w.imag()))
FUNCTION(powers, THREAD % 2 ? exp(z) : log10(w))
FUNCTION(power, pow(z, w))
FUNCTION(sines, THREAD % 2 ? sin(z) : sinh(w))
FUNCTION(cosines, THREAD % 2 ? cos(z) : cosh(w))
FUNCTION(tangents, THREAD % 2 ? tan(z) : tanh(w))
FUNCTION(arcsines, THREAD % 2 ? asin(z) : asinh(w))
FUNCTION(arccosines, THREAD % 2 ? acos(z) : acosh(w))
FUNCTION(arctangents, THREAD % 2 ? atan(z) : atanh(w))

__global__ void cu(Cu *out, const Cu *in)
{
    const Cu z = in[2 * THREAD], w = in[2 * THREAD + 1];
    Cu *own = out + 5 * THREAD;
    own[0] = CU(cuCmul)(z, w);
    own[1] = CU(cuCdiv)(z, w);
    own[2] = CU(cuCsub)(CU(cuCadd)(z, z), CU(cuConj)(w));
    own[3] = CU(cuCfma)(w, w, z);
    own[4].x = CU(cuCabs)(z);
    own[4].y = CU(cuCimag)(w);
    for (int k = 0; k < 5; k++) {
        own[k] = {own[k].x == own[k].x ? own[k].x : 7, own[k].y == own[k].y ? own[k].y : 7};
    }
}

__global__ void of_thrust(Thrust *out, const Thrust *in)
{
    const Thrust z = in[2 * THREAD], w = in[2 * THREAD + 1];
    Thrust *own = out + 4 * THREAD;
    own[0] = z;
    own[0] *= w;
    own[0] = plain(own[0]);
    own[1] = plain(z / w);
    own[2] = plain(2 * thrust::conj(z) - w);
    own[3] = plain(Thrust(thrust::abs(z), thrust::norm(w)));
}

int main(int argc, char **)
{
    const int threads = 128, blocks = argc > 1 ? 2048 : 120, n = blocks * threads;
    const Part huge = sizeof(Part) == 4 ? 1e30 : 1e300;
    const Part edges[] = {0, -0.0, 1, -1, 0.3, huge, -1 / huge, INFINITY, -INFINITY, NAN, 800};
    Part *in;
    void *out;
    cudaMallocManaged(&in, 4 * n * sizeof *in);
    cudaMalloc(&out, 8 * n * sizeof(Std));
    cudaMemset(out, 0, 8 * n * sizeof(Std));
    unsigned seed = 1;
    for (int i = 0; i < 4 * n; i++) {
        seed = seed * 1664525 + 1013904223;
        const int places[] = {1, 11, 121, 1331};
        in[i] = i / 4 < 14641 ? edges[i / 4 / places[i % 4] % 11]
                              : std::ldexp(int(seed) / 3.0, int(seed >> 8 & 7) - 34);
    }
    arithmetic<<<blocks, threads>>>((Std *)out, (Std *)in, Wave{{1, 2}, 0.7});
    roots<<<blocks, threads>>>((Std *)out, (Std *)in);
    powers<<<blocks, threads>>>((Std *)out, (Std *)in);
    for (auto kernel : {power, sines, cosines, tangents, arcsines, arccosines, arctangents}) {
        kernel<<<blocks, threads>>>((Std *)out, (Std *)in);
    }
    cu<<<blocks, threads>>>((Cu *)out, (Cu *)in);
    of_thrust<<<blocks, threads>>>((Thrust *)out, (Thrust *)in);
    return cudaDeviceSynchronize();
}
