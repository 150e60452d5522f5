// Prints what kernels find in their variables. Each port in ports.rs adds 1000 to that.
#include "scale.cuh"

#include <cstdio>
#include <cstdlib>
#include <cstring>

#define MUST(call) must(call, #call)

namespace eos::tables
{
__device__ int density[2][3];
}

__global__ void look_up(int *out, int row, int columns)
{
    *out = eos::tables::density[row][columns - 1];
}

__global__ void fill()
{
    eos::tables::density[0][threadIdx.x] = threadIdx.x + 1;
}

static void must(cudaError_t error, const char *call)
{
    if (error != cudaSuccess) {
        fprintf(stderr, "program: %s from %s\n", cudaGetErrorName(error), call);
        exit(3);
    }
}

static int *allocate()
{
    int *out;
    MUST(cudaMalloc(&out, sizeof *out));
    return out;
}

static void print(const int *out)
{
    int value;
    MUST(cudaDeviceSynchronize());
    MUST(cudaMemcpy(&value, out, sizeof value, cudaMemcpyDeviceToHost));
    printf(" %d", value);
}

static void set_factor(int value)
{
    MUST(cudaMemcpyToSymbol(factor, &value, sizeof value));
    MUST(cudaDeviceSynchronize());
}

static void print_factor()
{
    int *out = allocate();
    scale<<<1, 1>>>(out);
    print(out);
}

static void updates()
{
    for (int value : {1, 2, 3}) {
        set_factor(value);
        print_factor();
    }
}

static void files()
{
    int *out = allocate();
    set_factor(1);
    print_factor();
    scale_in_second_file(2, out);
    print(out);
    print_factor();
}

static void graph()
{
    int *out = allocate();
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    MUST(cudaStreamCreate(&stream));
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    scale<<<1, 1, 0, stream>>>(out);
    MUST(cudaStreamEndCapture(stream, &graph));
    MUST(cudaGraphInstantiate(&executable, graph));
    for (int value : {4, 5}) {
        set_factor(value);
        MUST(cudaGraphLaunch(executable, stream));
        print(out);
    }
}

static void devices()
{
    int count;
    MUST(cudaGetDeviceCount(&count));
    for (int turn = 0; turn < 2; turn++) {
        MUST(cudaSetDevice(turn % count));
        set_factor(6 + turn);
    }
    for (int turn = 0; turn < 2; turn++) {
        MUST(cudaSetDevice(turn % count));
        print_factor();
    }
    MUST(cudaDeviceReset());
    print_factor();
    printf(" on %d", count > 1 ? 2 : 1);
}

static void table()
{
    const int values[2][3] = {{10, 11, 12}, {20, 21, 22}};
    MUST(cudaMemcpyToSymbol(eos::tables::density, values, sizeof values));
    int *out = allocate();
    look_up<<<1, 1>>>(out, 1, 3);
    print(out);
}

static void written()
{
    int *out = allocate();
    fill<<<1, 3>>>();
    look_up<<<1, 1>>>(out, 0, 3);
    print(out);
    printf(" %d", count_in_second_file());
}

static void aliased()
{
    void *inside;
    MUST(cudaGetSymbolAddress(&inside, eos::tables::density));
    look_up<<<1, 1>>>(static_cast<int *>(inside) + 1, 0, 3);
    MUST(cudaDeviceSynchronize());
}

int main(int, char **argv)
{
    const struct {
        const char *name;
        void (*run)();
    } ways[] = {{"updates", updates}, {"files", files}, {"graph", graph},
                {"devices", devices}, {"table", table}, {"written", written},
                {"aliased", aliased}};
    printf("found");
    for (char **name = argv + 1; *name; name++) {
        for (const auto &way : ways) {
            if (strcmp(way.name, *name) == 0) {
                way.run();
            }
        }
    }
    printf(".\n");
}
