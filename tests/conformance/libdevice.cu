// CUDA's mathematical functions, for cases/libdevice.cases to call.

#define DEFINE(name, ...)                                                                          \
    extern "C" __device__ float name##_32(float a, float b)                                        \
    {                                                                                              \
        return name##f(__VA_ARGS__);                                                               \
    }                                                                                              \
    extern "C" __device__ double name##_64(double a, double b)                                     \
    {                                                                                              \
        return name(__VA_ARGS__);                                                                  \
    }

// clang-format off
DEFINE(sin, a) DEFINE(cos, a) DEFINE(tan, a) DEFINE(sinpi, a)
DEFINE(asin, a) DEFINE(acos, a) DEFINE(atan, a) DEFINE(atan2, a, b)
DEFINE(exp, a) DEFINE(exp10, a) DEFINE(expm1, a) DEFINE(pow, a, b)
DEFINE(log, a) DEFINE(log2, a) DEFINE(log10, a) DEFINE(log1p, a)
DEFINE(sinh, a) DEFINE(cosh, a) DEFINE(tanh, a) DEFINE(asinh, a)
DEFINE(cbrt, a) DEFINE(rsqrt, a) DEFINE(hypot, a, b) DEFINE(erf, a) DEFINE(erfc, a)
DEFINE(tgamma, a) DEFINE(fmod, a, b) DEFINE(remainder, a, b) DEFINE(round, a)
DEFINE(nextafter, a, b)
    // clang-format on
