// The originals of pairs.rs. This is compiled with --use_fast_math.
#include "../kernels/maths.cuh"

#include <string>

__global__ void quotients(float *out, const float *in)
{
    const float *v = in + threadIdx.x;
    out += 22 * threadIdx.x;
    const float inverse = 1 / v[0];
    out[0] = 1 - v[1] * inverse;
    out[1] = -(v[1] / v[2]);
    out[2] = v[2] / v[3] + v[4];
    out[3] = v[5] - v[3] / v[4];
    out[4] = v[4] / v[5] - v[0] * v[1];
    out[5] = v[1] * v[2] - v[5] / v[6];
    out[6] = v[6] / v[7] + v[2] * v[3];
    out[7] = v[7] / v[8] + v[8] / v[9];
    out[8] = v[0] / 3 - v[3] * v[4];
    out[9] = v[1] / 4 + v[4] * v[5];
    out[10] = -1 / v[2] + v[3];
    out[11] = 1 / sqrtf(fabsf(v[3]));
    out[12] = v[0] / sqrtf(fabsf(v[4])) + v[1];
    out[13] = double(v[2]) / double(v[5]);
    out[14] = 1.0 / v[6];
    out[15] = tanf(v[7]) + v[8];
    out[16] = tanhf(v[8]);
    out[17] = __fdiv_rn(v[9], v[0]);
    out[18] = v[9] * 1e-30f * 1e-12f;
    float series = 0;
    for (int k = 1; k < 4; k++) {
        series += v[k] * (1.0f / (2 * k + 1));
    }
    out[19] = series;
    out[20] = v[0] * v[9] - v[1] * logf(3.0f);
    out[21] = v[2] * powf(1.7f, sinf(0.3f)) / expf(0.6f);
}

typedef unsigned __int128 u128;

// Rust's `as` saturates, and makes NaN 0.
__device__ u128 to_unsigned(double x)
{
    return x >= 0x1p128 ? ~u128(0) : x > 0 ? u128(x) : 0;
}

__device__ __int128 to_signed(double x)
{
    const __int128 most = ~u128(0) >> 1;
    return x >= 0x1p127 ? most : x <= -0x1p127 ? -most - 1 : x == x ? __int128(x) : 0;
}

struct Wide {
    u128 unsigned_64, unsigned_32;
    __int128 signed_64, signed_32;
    double from_unsigned, from_signed;
    float single_unsigned, single_signed;
    long long rounded;
};

__global__ void casts(Wide *out, const u128 *whole, const double *real, __int128 offset)
{
    const u128 n = whole[threadIdx.x] + offset;
    const double x = real[threadIdx.x];
    out[threadIdx.x] = {to_unsigned(x), to_unsigned(float(x)), to_signed(x), to_signed(float(x)),
                        double(n),      double(__int128(n)),   float(n),     float(__int128(n)),
                        llround(x)};
}

struct alignas(64) Aligned {
    double x;
    int n;
};

struct Table {
    unsigned values[8000];
};

__global__ void large(double *out, char sign, Aligned aligned, Table table, int n)
{
    out[threadIdx.x] =
        sign * (aligned.n + int(table.values[7999] - table.values[3]) + n) * aligned.x;
}

// Halves between neighbouring floats and doubles, the numbers beside them, and both ends.
static u128 integer_sample(int i)
{
    const u128 top = u128(1) << (127 - i / 12 * 9);
    const u128 ties[] = {top + (top >> 24), top + (top >> 53), top + 3 * (top >> 53), top - top};
    return ties[i / 3 % 4] + i % 3 - 1;
}

static double real_sample(int i)
{
    const double edges[] = {NAN, INFINITY, 0x1p128, 0x1p127, 0x1p64, 0x1p63, 1, 0.5, 0};
    const double size = i < 36 ? edges[i / 4] : ldexp(1.7182818284590452, i - 40);
    return (i % 2 ? -1 : 1) * (i / 2 % 2 ? nextafter(size, 0.0) : size);
}

int main(int argc, char **argv)
{
    const std::string group = argc == 2 ? argv[1] : "";
    if (group == "maths") {
        run_maths();
    } else if (group == "quotients") {
        CASE(quotients, 1, 64, whole<float>(22 * 64),
             filled<float>(73, [](int i) { return sinf(1 + i * i) * 3; }));
    } else if (group == "casts") {
        CASE(casts, 1, 168, filled<Wide>(168, [](int) { return Wide{}; }),
             filled<u128>(168, [](int i) { return integer_sample(i) + (u128(5) << 70); }),
             filled<double>(168, real_sample), -(__int128(5) << 70));
    } else {
        static Table table;
        table.values[3] = 11;
        table.values[7999] = 400;
        CASE(large, 1, 4, whole<double>(4), -1, Aligned{0.25, 7}, table, 4);
    }
}
