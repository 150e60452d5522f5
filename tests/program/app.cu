// A stranger's program: structs, enums, constants, templates and lambdas. Its argument picks what
// runs, and it prints the sum of the values afterwards. -DCOMMUTED swaps the terms of one lambda,
// which reorders its captures and changes nothing else.
#include <cstdio>
#include <cstring>
#include <dlfcn.h>

enum class Edge : short {
    Open,
    Wall = 5
};

template <class T> struct View {
    T *data;
    size_t size;
    __host__ __device__ T &operator[](size_t i) const
    {
        return data[i];
    }
};

struct Tuning {
    float gain, bias;
    bool on;
    Edge edge;
    double weights[3];
};

constexpr int COUNT = 1024;
__constant__ double offset;
__device__ int visits[4];

namespace audio
{
__global__ void tune(double *values, Tuning tuning, int count)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count && tuning.on) {
        values[i] = values[i] * tuning.gain + tuning.bias + offset;
    }
}
} // namespace audio

// It only reads `from` and `extra`, though neither is const.
static __global__ void gather(double *to, double *from, double *extra)
{
    to[threadIdx.x] = from[threadIdx.x] + (extra ? extra[0] : 0);
}

template <class T> __global__ void clear(T *values)
{
    values[threadIdx.x] = 0;
}

extern "C" __global__ void visit(int which)
{
    visits[which]++;
}

__global__ void light(double *values, int rounds)
{
    values[threadIdx.x] += rounds;
}

template <class Body> __global__ void for_each(int count, Body body)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) {
        body(i);
    }
}

void blend(View<double> out, View<double> a, View<double> b)
{
#ifdef COMMUTED
    auto body = [=] __host__ __device__(int i) { out[i] = 2 * b[i] + a[i]; };
#else
    auto body = [=] __host__ __device__(int i) { out[i] = a[i] + 2 * b[i]; };
#endif
    for_each<<<COUNT / 64, 64>>>(COUNT, body);
}

void shift(View<double> out, double by)
{
    for_each<<<COUNT / 64, 64>>>(COUNT, [=] __device__(int i) { out[i] += by; });
}

static double *filled(double value)
{
    double *values;
    cudaMallocManaged(&values, COUNT * sizeof *values);
    for (int i = 0; i < COUNT; i++) {
        values[i] = value;
    }
    return values;
}

// Twice, so that the second opening may be given the handles of the first.
static void use_plugin(const char *path, double *values)
{
    for (int round = 0; round < 2; round++) {
        void *plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        reinterpret_cast<void (*)(double *, int)>(dlsym(plugin, "run"))(values, COUNT);
        dlclose(plugin);
    }
}

int main(int argc, char **argv)
{
    double *out = filled(1), *a = filled(3), *b = filled(10);
    const double half = 0.5;
    cudaMemcpyToSymbol(offset, &half, sizeof half);
    for (int i = 1; i < argc; i++) {
        if (!std::strcmp(argv[i], "tune")) {
            audio::tune<<<COUNT / 64, 64>>>(out, {2, 7, true, Edge::Wall, {}}, COUNT);
        } else if (!std::strcmp(argv[i], "gather")) {
            gather<<<1, COUNT>>>(out, a, nullptr);
        } else if (!std::strcmp(argv[i], "clear")) {
            clear<<<1, 32>>>(out);
            clear<<<1, 16>>>(out);
            clear<<<1, 32>>>(reinterpret_cast<float *>(a));
        } else if (!std::strcmp(argv[i], "visit")) {
            visit<<<1, 1>>>(0);
        } else if (!std::strcmp(argv[i], "light")) {
            light<<<1, COUNT>>>(out, 3);
        } else if (!std::strcmp(argv[i], "blend")) {
            blend({out, COUNT}, {a, COUNT}, {b, COUNT});
        } else if (!std::strcmp(argv[i], "shift")) {
            shift({out, COUNT}, 4);
        } else {
            use_plugin(argv[i], out);
        }
    }
    if (cudaGetLastError() || cudaDeviceSynchronize()) {
        return 1;
    }
    double sum = 0;
    for (int i = 0; i < COUNT; i++) {
        sum += out[i];
    }
    std::printf("mean %g\n", sum / COUNT);
    return 0;
}
