// Runs the kernels that formulas.c wrote, and prints a hash of each one's output.
#include <cstdio>
#include <cstring>
#include <vector>

template <typename T> using Kernel = void (*)(T *, const T *, T, T, int);

template <typename T> static int run(const char *name, Kernel<T> kernel)
{
    const int n = 200;
    std::vector<T> values(n + 32);
    unsigned state = 1;
    for (T &value : values) {
        state = state * 1664525 + 1013904223;
        value = T(0.5) + T(state) / T(4294967291.0);
    }
    T *x, *y;
    cudaMalloc(&x, values.size() * sizeof(T));
    cudaMalloc(&y, n * sizeof(T));
    cudaMemcpy(x, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
    kernel<<<1, 224>>>(y, x, T(0.9), T(1.3), n);
    if (cudaMemcpy(values.data(), y, n * sizeof(T), cudaMemcpyDeviceToHost) != cudaSuccess) {
        return 1;
    }
    unsigned long long hash = 0;
    for (int i = 0; i < n; i++) {
        unsigned long long bits = 0;
        memcpy(&bits, &values[i], values[i] == values[i] ? sizeof(T) : 0);
        hash = (hash ^ bits ^ hash >> 40) * 1099511628211ULL;
    }
    printf("%s %016llx\n", name, hash);
    return cudaFree(x) != cudaSuccess || cudaFree(y) != cudaSuccess;
}

static std::vector<int (*)()> runs;

#define FORMULA(name, T)                                                                           \
    __global__ void name(T *y, const T *x, T p, T q, int n);                                       \
    static const bool name##_listed = (runs.push_back([] { return run<T>(#name, name); }), true);  \
    __global__ void name(T *y, const T *x, T p, T q, int n)

#include "formulas.cuh"

int main()
{
    int failures = 0;
    for (auto each : runs) {
        failures += each();
    }
    return failures != 0;
}
