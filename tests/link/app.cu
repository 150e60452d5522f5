// A program at the end of its migration. With -DBODIES it is the program at the start.
#include <cstdio>
#include <cstring>

// Passed in an integer and a float register, in two float registers, and in memory.
struct Small {
    int count;
    float gain;
    double bias;
};
struct Pair {
    float x, y;
};
struct Large {
    double terms[5];
};

constexpr int COUNT = 256;
__constant__ double offset;

#ifdef BODIES
__global__ void mix(double *values, Small small, char sign, Pair pair, Large large)
{
    values[threadIdx.x] =
        sign * small.gain + small.bias + small.count + (pair.x - pair.y) + large.terms[4] + offset;
}

namespace sums
{
__global__ void twice(double *values, int count)
{
    if (threadIdx.x < count) {
        values[threadIdx.x] *= 2;
#ifdef DRIFT
        values[threadIdx.x] += threadIdx.x == 77;
#endif
    }
}
} // namespace sums
#else
__global__ void mix(double *values, Small small, char sign, Pair pair, Large large);
namespace sums
{
__global__ void twice(double *values, int count);
}
#endif

// This body stays. The port adds 100, which shows whose result it is.
template <class Body> __global__ void for_each(Body body)
{
    body(threadIdx.x);
}

void bump(double *values)
{
    for_each<<<1, COUNT>>>([=] __host__ __device__(int i) { values[i] += 1; });
}

static void twice_in_a_graph(double *values)
{
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    sums::twice<<<1, COUNT, 0, stream>>>(values, COUNT);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&runnable, graph, 0);
    cudaGraphLaunch(runnable, stream);
}

static void ask_about_occupancy()
{
    int blocks = 0, grid = 0, threads = 0;
    cudaFuncAttributes about{};
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, sums::twice, COUNT, 0);
    cudaOccupancyMaxPotentialBlockSize(&grid, &threads, sums::twice);
    cudaFuncGetAttributes(&about, sums::twice);
    std::printf("occupancy %d, %d x %d, at most %d\n", blocks, grid, threads,
                about.maxThreadsPerBlock);
}

int main(int argc, char **argv)
{
    const char *way = argc > 1 ? argv[1] : "";
    double *values;
    const double half = 0.5;
    cudaMallocManaged(&values, COUNT * sizeof *values);
    cudaMemcpyToSymbol(offset, &half, sizeof half);
    mix<<<1, COUNT>>>(values, {1000, 3, 20}, -1, {9, 5}, {{0, 0, 0, 0, 300}});
    if (!std::strcmp(way, "lambda")) {
        bump(values);
    } else if (!std::strcmp(way, "graph")) {
        twice_in_a_graph(values);
    } else if (!std::strcmp(way, "occupancy")) {
        ask_about_occupancy();
    } else {
        sums::twice<<<1, COUNT>>>(values, std::strcmp(way, "overrun") ? COUNT : 1 << 30);
    }
    if (cudaGetLastError() || cudaDeviceSynchronize()) {
        return 1;
    }
    std::printf("result %g\n", values[COUNT - 1]);
    return 0;
}
