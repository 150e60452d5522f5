// Every function of the maths library. Thread t's results are out[t * RESULTS + ...], in this
// order.
#pragma once
#include "cases.cuh"

#include <cuda_fp16.h>

constexpr int RESULTS = 100;

// libdevice has these, and CUDA's headers do not.
extern "C" __device__ float __nv_powif(float, int);
extern "C" __device__ double __nv_powi(double, int);

// CUDA overloads most, but not all, of the names.
#define F(name, ...) (sizeof(T) == 4 ? T(name##f(__VA_ARGS__)) : T(name(__VA_ARGS__)))

template <typename T> __device__ T classes(T z)
{
    return 8 * !!isnan(z) + 4 * !!isinf(z) + 2 * !!isfinite(z) + (!isnan(z) && signbit(z));
}

template <typename T> __global__ void library(T *out, const T *in)
{
    const T x = in[threadIdx.x], y = in[threadIdx.x + 1], vector[] = {x, y, 2};
    T sine, cosine, sine_pi, cosine_pi, integral, length, inverse_length;
    int exponent, quotient;
    if constexpr (sizeof(T) == 4) {
        sincosf(x, &sine, &cosine);
        sincospif(x, &sine_pi, &cosine_pi);
        length = normf(3, vector);
        inverse_length = rnormf(3, vector);
    } else {
        sincos(x, &sine, &cosine);
        sincospi(x, &sine_pi, &cosine_pi);
        length = norm(3, vector);
        inverse_length = rnorm(3, vector);
    }
    const T fraction = frexp(x, &exponent), left = remquo(x, y, &quotient);
    const T fractional = modf(x, &integral);
    // Below 2, y1 is a known gap: see docs/reference/limitations.md.
    // clang-format off
    const T all[] = {
        F(fabs, x), F(fmin, x, y), F(fmax, x, y), F(copysign, x, y), F(fma, x, y, x), F(fdim, x, y),
        F(remainder, x, y), F(nextafter, x, y), F(fmod, x, y), x / y,
        F(floor, x), F(ceil, x), F(trunc, x), F(round, x), F(rint, x),
        F(sqrt, x), F(rsqrt, x), F(cbrt, x), F(rcbrt, x), F(hypot, x, y),
        F(rhypot, x, y), F(norm3d, x, y, x), F(rnorm3d, x, y, x), F(norm4d, x, y, x, y),
        F(rnorm4d, x, y, x, y), F(pow, x, y), F(exp, x), F(exp2, x), F(exp10, x), F(expm1, x),
        F(log, x), F(log2, x), F(log10, x), F(log1p, x), F(logb, x),
        F(sin, x), F(cos, x), F(tan, x), F(sinpi, x), F(cospi, x),
        F(asin, x), F(acos, x), F(atan, x), F(atan2, x, y), F(sinh, x),
        F(cosh, x), F(tanh, x), F(asinh, x), F(acosh, x), F(atanh, x),
        F(erf, x), F(erfc, x), F(erfcx, x), F(erfinv, x), F(erfcinv, x),
        F(normcdf, x), F(normcdfinv, x), F(tgamma, x), F(lgamma, x), F(j0, x),
        F(j1, x), F(y0, x), F(y1, x + T(2)), F(cyl_bessel_i0, x), F(cyl_bessel_i1, x),
        F(jn, 3, x), F(yn, 3, x), F(ldexp, x, 5), F(ilogb, x),
        F(__nv_powi, x, int(threadIdx.x) - 4),
        sine, cosine, sine_pi, cosine_pi, length,
        inverse_length, fraction, T(exponent), left, T(quotient),
        fractional, integral, classes(x), classes(x / T(0)), classes(F(fabs, F(acosh, x)))};
    // clang-format on
    for (int i = 0; i < sizeof all / sizeof x; i++) {
        out[threadIdx.x * RESULTS + i] = isnan(all[i]) ? T(-77) : all[i];
    }
}

#define MODES(name, ...)                                                                           \
    name##_rn(__VA_ARGS__), name##_rz(__VA_ARGS__), name##_ru(__VA_ARGS__), name##_rd(__VA_ARGS__)

__global__ void rounding(float *singles, double *doubles, long long *wholes, const double *in)
{
    const double x = in[threadIdx.x], y = in[threadIdx.x + 1];
    const float a = x, b = y;
    const long long big = 0x7123456789abcdefll - threadIdx.x;
    const float single[] = {MODES(__fadd, a, b),      MODES(__fsub, a, b),
                            MODES(__fmul, a, b),      MODES(__fdiv, a, b),
                            MODES(__fmaf, a, b, a),   MODES(__frcp, a),
                            MODES(__fsqrt, fabsf(a)), MODES(__ll2float, -big),
                            MODES(__ull2float, big),  MODES(__double2float, x)};
    const double wide[] = {
        MODES(__dadd, x, y),     MODES(__dsub, x, y),      MODES(__dmul, x, y),
        MODES(__ddiv, x, y),     MODES(__fma, x, y, x),    MODES(__drcp, x),
        MODES(__dsqrt, fabs(x)), MODES(__ll2double, -big), MODES(__ull2double, big)};
    const long long whole[] = {MODES(__float2int, a),  MODES(__float2uint, a),
                               MODES(__float2ll, a),   MODES((long long)__float2ull, a),
                               MODES(__double2int, x), MODES(__double2uint, x),
                               MODES(__double2ll, x),  MODES((long long)__double2ull, x)};
    memcpy(&singles[40 * threadIdx.x], single, sizeof single);
    memcpy(&doubles[36 * threadIdx.x], wide, sizeof wide);
    memcpy(&wholes[32 * threadIdx.x], whole, sizeof whole);
}

__global__ void approximate(float *out, const float *in)
{
    const float x = fabsf(in[threadIdx.x]), y = in[threadIdx.x + 1];
    float sine, cosine;
    __sincosf(y, &sine, &cosine);
    const float all[] = {
        __sinf(x),      __cosf(x),  __tanf(x),   __expf(x),      __exp10f(x),
        __logf(x),      __log2f(x), __log10f(x), __powf(x, y),   __fdividef(x, y),
        __saturatef(y), sine,       cosine,      __frsqrt_rn(x), __half2float(__float2half_rn(y))};
    memcpy(&out[15 * threadIdx.x], all, sizeof all);
}

template <typename T> T *samples()
{
    static const double values[] = {0.3, -0.7, 2.5, 1.7, 0.93, -3.5, 11.1, 1e-5, 123456.7, 0.51, 6};
    return filled<T>(11, [](int i) { return T(values[i]); });
}

inline void run_maths()
{
    CASE(library<float>, 1, 10, whole<float>(10 * RESULTS), samples<float>());
    CASE(library<double>, 1, 10, whole<double>(10 * RESULTS), samples<double>());
    CASE(rounding, 1, 10, whole<float>(400), whole<double>(360), whole<long long>(320),
         samples<double>());
    CASE(approximate, 1, 10, whole<float>(150), samples<float>());
}
