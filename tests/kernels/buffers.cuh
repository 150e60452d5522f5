// The ways to pass a buffer.
#pragma once
#include "cases.cuh"

template <typename T> struct Slice {
    T *data;
    size_t length;
};

__global__ void vector_add(Slice<const float> a, Slice<const float> b, Slice<float> c)
{
    if (const size_t i = INDEX(x); i < a.length) {
        c.data[i] = a.data[i] + b.data[i];
    }
}

template <typename T, int POWER> __global__ void axpy(T *y, const T *x, T a, size_t n)
{
    for (size_t i = INDEX(x); i < n; i += gridDim.x * blockDim.x) {
        y[i] += (POWER == 2 ? a * a : a) * x[i];
    }
}

__global__ void gather(double *out, const double *table, const int *from, int n)
{
    if (const int i = INDEX(x); i < n) {
        out[i] = table[from[i]];
    }
}

__global__ void scatter(double *sums, double *peak, int *lowest, unsigned long long *seen,
                        const double *x, const int *to, int n, int bins)
{
    if (const int i = INDEX(x); i < n) {
        atomicAdd(&sums[to[i]], x[i]);
        atomicMax(reinterpret_cast<long long *>(peak), __double_as_longlong(x[i]));
        atomicMin(&lowest[to[i]], int(x[i]) - 500);
        atomicOr(seen, 1ull << (to[i] * 5));
    }
}

__global__ void push(double3 *force, const int *to, int n)
{
    if (const int i = INDEX(x); i < n) {
        atomicAdd(&force[to[i]].x, i);
        atomicAdd(&force[to[i]].z, -1.0);
    }
}

__global__ void optional(float *out, float *copy, const float *bias, const float *x, int n)
{
    if (const int i = INDEX(x); i < n) {
        out[i] = x[i] + (bias ? bias[i] : 0.0f);
        if (copy) {
            copy[i] = x[i];
        }
    }
}

struct State {
    bool heated;
    int cells[2];
    double *pressure;
    const double *fields[2];
    double gamma;
};

__global__ void pressure(State state)
{
    const int i = INDEX(x), j = INDEX(y), c = j * state.cells[0] + i;
    if (i < state.cells[0] && j < state.cells[1]) {
        const double energy = state.fields[1][c] + state.heated;
        state.pressure[c] = (state.gamma - 1.0) * state.fields[0][c] * energy;
    }
}

// Only the Rust side takes `flag` for a bool.
struct Unset {
    unsigned char flag;
};

__global__ void unset_bool(int *out, Unset unset)
{
    out[0] = unset.flag ? 20 : 10;
}

struct Inner {
    int n;
};

struct Extent {
    Inner inner;
    int n;
};

__global__ void wrapped_length(int *out, Extent extent)
{
    if (const int i = INDEX(x); i < extent.n) {
        out[i] = i;
    }
}

__global__ void negate_mask(bool *mask, int n)
{
    if (const int i = INDEX(x); i < n) {
        mask[i] = !mask[i];
    }
}

__global__ void scale(double *to, const double *from, double scale, int n)
{
    if (const int i = INDEX(x); i < n) {
        to[i] = scale * from[i];
    }
}

// The branch is a race if two threads take it for neighbouring cells.
__global__ void repair(float *u, const int *broken, int n)
{
    if (const int i = INDEX(x); i < n && broken[i]) {
        u[i] = u[i - 1];
    }
}

__global__ void unsafe_helper(int *u, int *out)
{
    out[threadIdx.x] = 11;
    if (threadIdx.x == 0) {
        u[0] = 11;
    }
}

inline void run_buffers()
{
    CASE(unsafe_helper, 1, 2, whole<int>(1), whole<int>(2));
    const int n = 75;
    CASE(vector_add, 3, 32, {whole<float>(n), n}, {whole<float>(n), n}, {whole<float>(n), n});
    CASE((axpy<float, 1>), 2, 8, whole<float>(n), whole<float>(n), 3, n);
    CASE((axpy<double, 2>), 1, 7, whole<double>(n), whole<double>(n), 3, n);
    CASE((axpy<double, 2>), 1, 7, nullptr, nullptr, 3, 0);
    CASE(gather, 3, 32, whole<double>(n), whole<double>(20), whole<int>(n, 20), n);
    double *pool = whole<double>(20 + n);
    CASE(gather, 3, 32, pool + 20, pool, whole<int>(n, 20), n);
    CASE(scatter, 3, 32, whole<double>(9), whole<double>(1, 1), whole<int>(9),
         whole<unsigned long long>(1, 1), whole<double>(n), whole<int>(n, 9), n, 9);
    CASE(push, 3, 32, (double3 *)whole<double>(3 * n), whole<int>(n, 9), n);
    CASE(optional, 3, 32, whole<float>(n), nullptr, whole<float>(n), whole<float>(n), n);
    CASE(optional, 3, 32, whole<float>(n), whole<float>(n), nullptr, whole<float>(n), n);
    for (bool heated : {false, true}) {
        CASE(pressure, dim3(2, 2), dim3(8, 4),
             {heated, {15, 5}, whole<double>(n), {whole<double>(n), whole<double>(n)}, 1.4});
    }
    for (unsigned char flag : {0, 1, 2, 255}) {
        CASE(unset_bool, 1, 1, whole<int>(1), {flag});
    }
    CASE(wrapped_length, 1, 32, whole<int>(9), {{1000}, 9});
    CASE(negate_mask, 3, 32, whole<bool>(n, 2), n);
    CASE(scale, 3, 32, whole<double>(n), whole<double>(n), 0.3, n);
    double *both = whole<double>(n);
    CASE(scale, 3, 32, both, both, 0.3, n);
    CASE(repair, 3, 32, whole<float>(n), filled<int>(n, [](int i) { return i % 9 == 4; }), n);
}
