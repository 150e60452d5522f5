// What ferry adds to a launch, on the host.
//
//   ferry run --kernels build/tests/bench/launch/triad.ptx -- build/tests/bench/launch/overhead
//
// One process holds two pointers to cuLaunchKernel: the driver's own, and the one that the CUDA
// runtime would get, which leads through ferry. Short batches go through each in turn, so that both
// meet the same clocks and caches, and the figure is the median of the differences within pairs.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cuda.h>
#include <dlfcn.h>
#include <vector>

__global__ void triad(double *a, const double *b, const double *c, double s, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        a[i] = b[i] + s * c[i];
    }
}

__global__ void unported(double *a, const double *b, const double *c, double s, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        a[i] = b[i] - s * c[i];
    }
}

using Launch = decltype(&cuLaunchKernel);
using Lookup = void *(*)(void *, const char *);

static const int batch = 100, pairs = 2000;

static void must(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "overhead: %s\n", what);
        exit(1);
    }
}

static Launch find_launch(Lookup lookup)
{
    auto get = (decltype(&cuGetProcAddress))lookup(dlopen("libcuda.so.1", RTLD_NOW),
                                                   "cuGetProcAddress_v2");
    void *launch = nullptr;
    get("cuLaunchKernel", &launch, 4000, 0, nullptr);
    return (Launch)launch;
}

// Microseconds for one launch.
static double time_batch(Launch launch, cudaKernel_t kernel, cudaStream_t stream, void **arguments)
{
    must(cudaStreamSynchronize(stream) == cudaSuccess, "a kernel failed");
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < batch; i++) {
        must(launch((CUfunction)kernel, 1, 1, 1, 32, 1, 1, 0, stream, arguments, nullptr) == 0,
             "a launch failed");
    }
    std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;
    return taken.count() / batch;
}

static double quantile(std::vector<double> values, double fraction)
{
    std::sort(values.begin(), values.end());
    return values[(size_t)(fraction * (values.size() - 1))];
}

static void measure(const char *label, Launch direct, Launch other, decltype(&triad) function,
                    cudaStream_t stream, bool pooled)
{
    int n = 32;
    double s = 2, *buffers[3];
    for (double *&buffer : buffers) {
        pooled ? cudaMallocAsync(&buffer, n * sizeof s, stream) : cudaMalloc(&buffer, n * sizeof s);
        cudaMemsetAsync(buffer, 0x3f, n * sizeof s, stream);
    }
    void *arguments[] = {&buffers[0], &buffers[1], &buffers[2], &s, &n};
    cudaKernel_t kernel;
    must(cudaGetKernel(&kernel, function) == cudaSuccess, "no GPU");

    std::vector<double> plain, added;
    for (int pair = -50; pair < pairs; pair++) {
        double time[2];
        for (int turn = 0; turn < 2; turn++) {
            int side = (pair + turn) & 1;
            time[side] = time_batch(side ? other : direct, kernel, stream, arguments);
        }
        if (pair >= 0) {
            plain.push_back(time[0]);
            added.push_back(time[1] - time[0]);
        }
    }
    printf("%-40s %8.3f %+8.3f   %+.3f to %+.3f\n", label, quantile(plain, 0.5),
           quantile(added, 0.5), quantile(added, 0.25), quantile(added, 0.75));
}

int main()
{
    cudaStream_t stream;
    must(cudaStreamCreate(&stream) == cudaSuccess, "no GPU");
    Launch direct = find_launch((Lookup)dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.34"));
    Launch ferried = find_launch(dlsym);
    must(direct != ferried, "start this with ferry run --kernels triad.ptx");

    printf("%-40s %8s %8s   %s\n", "microseconds a launch", "driver", "added", "quartiles");
    measure("control: the driver against itself", direct, direct, unported, stream, false);
    measure("left alone, default stream", direct, ferried, unported, nullptr, false);
    measure("left alone, own stream", direct, ferried, unported, stream, false);
    measure("checked swap, default stream", direct, ferried, triad, nullptr, false);
    measure("checked swap, own stream", direct, ferried, triad, stream, false);
    measure("checked swap, own stream, pooled memory", direct, ferried, triad, stream, true);
    return 0;
}
