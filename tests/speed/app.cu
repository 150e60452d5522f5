// Launches one kernel, and prints the sum of what it wrote.
//
//   app repeat none|shift|data|buffer    14 launches that differ in a float, then one with a fault
//   app repeat streams                   the same with none, after a launch in another stream
//   app repeat busy                      likewise, and it never waits for all streams
//   app blend                            15 launches, each after a change to a __constant__ table
//   app blend streams                    the same, with the last three in another stream
//   app wrap START END SKIP              one launch, on 256 - SKIP numbers
//   app table NEGATE TWICE               one launch, with those bytes as its bools
//   app skip COUNT                       one launch, which reads the table from there on
//   app upwind SHIFT                     14 launches with a shift of 1, then 14 with SHIFT and no
//                                        wind, and then one with both
//   app graph SHIFT                      a graph with a shift of 1, which is then updated to SHIFT
//   app stage                            15 launches and a graph, with ever more shared memory
//   app weigh|scatter                    one small launch, whose port would get no copy
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <numeric>
#include <string>
#include <unistd.h>
#include <vector>

__global__ void repeat(int *out, const int *in, const int *which, int shift, float scale, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        int near = in[i + shift];
        out[i] = near > 0 ? int(scale * float(in[which[i]])) : 0;
    }
}

// Both the counter and the index can wrap round.
__global__ void wrap(int *out, const int *in, unsigned char start, unsigned char end, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        int sum = 0;
        for (unsigned char k = i; k < end; k += 7) {
            sum = 3 * sum % 1009 + in[(unsigned char)(k + start)];
        }
        out[i] = sum;
    }
}

struct Table {
    bool negate;
    int weights[32];
    bool twice;
    int count;
};

__global__ void table(int *out, Table t, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        int sum = 0;
        for (int k = 0; k < t.count; k++) {
            sum = sum * out[i] % 1009 + t.weights[k];
        }
        out[i] = t.negate ? -sum : t.twice ? sum + sum : sum;
    }
}

__global__ void skip(int *out, Table t, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        int sum = t.weights[out[i] % 32 + t.count / 8];
        for (int k = t.count; k < 32; k++) {
            sum = sum * k % 1009 + t.weights[k];
        }
        out[i] = sum;
    }
}

__global__ void upwind(int *out, const int *in, const int *wind, int shift, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        out[i] += in[wind[i] > 0 ? i + shift : i];
    }
}

__global__ void pick(int *out, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        out[i] = (n & 255) == (out[i] & 255) ? n : 0;
    }
}

__constant__ int factors[40];

__global__ void blend(int *out, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        int sum = out[i] + factors[i % 40];
        for (int k = 0; k < n / 1024 * 40; k++) {
            sum = ((3 * sum + factors[k % 40]) & 0xfffff) ^ factors[k % 40];
        }
        out[i] = sum;
    }
}

__global__ void stage(int *out, int shift, int n)
{
    extern __shared__ int tile[];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        tile[threadIdx.x + shift] = out[i];
        out[i] += tile[threadIdx.x + shift] % shift;
    }
}

__device__ int marks[512];

__global__ void weigh(int *out, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        int sum = out[i];
        for (int k = 0; k < 16; k++) {
            sum = 3 * sum % 1009 + factors[k];
        }
        out[i] = int(0.3f * float(sum));
        if (i < 512) {
            marks[i] = sum;
        }
    }
}

struct Record {
    long fields[4];
};

__global__ void scatter(Record *out, const int *in, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        long value = in[in[i]];
        out[i] = {{value, value + 1, value + 2, value + 3}};
    }
}

static int *counting(int n)
{
    std::vector<int> values(n);
    std::iota(values.begin(), values.end(), 0);
    int *buffer;
    cudaMalloc(&buffer, n * sizeof *buffer);
    cudaMemcpy(buffer, values.data(), n * sizeof *buffer, cudaMemcpyHostToDevice);
    return buffer;
}

static long count_threads()
{
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

// Waits for the launch, and then for any thread that ferry has started since the first to compile.
static void settle(bool all_streams = true)
{
    all_streams ? cudaDeviceSynchronize() : cudaStreamSynchronize(nullptr);
    static const long threads = count_threads();
    for (int i = 0; i < 6000 && count_threads() > threads; i++) {
        usleep(10000);
    }
}

static void blend_often(int *out, bool moves, int n)
{
    cudaStream_t other;
    cudaStreamCreate(&other);
    for (int launch = 1; launch <= 15; launch++) {
        int values[40];
        std::iota(values, values + 40, 100 * launch);
        cudaMemcpyToSymbolAsync(factors, values, sizeof values);
        cudaStream_t stream = moves && launch > 12 ? other : nullptr;
        blend<<<n / 128, 128, 0, stream>>>(out, n);
        settle();
    }
}

static void launch_often(int *out, const std::string &fault, int n)
{
    int *in = counting(n + 1), *which = counting(n);
    if (fault == "streams" || fault == "busy") {
        cudaStream_t other;
        cudaStreamCreate(&other);
        repeat<<<1, 1, 0, other>>>(out, in, which, 1, 1.0f, n);
    }
    for (int launch = 1; launch <= 14; launch++) {
        repeat<<<n / 128, 128>>>(out, in, which, 1, float(launch), n);
        settle(fault != "busy");
    }
    if (fault == "data") {
        cudaMemset(which + 77, 0x10, sizeof *which);
    }
    repeat<<<n / 128, 128>>>(out, fault == "buffer" ? in + 1 : in, which, fault == "shift" ? 2 : 1,
                             0.5f, n);
}

static void blow_often(int *out, int shift, int n)
{
    int *in = counting(n + 1), *wind = counting(n), *calm = counting(n);
    cudaMemset(calm, 0, n * sizeof *calm);
    for (int launch = 1; launch <= 28; launch++) {
        upwind<<<n / 128, 128>>>(out, in, launch <= 14 ? wind : calm, launch <= 14 ? 1 : shift, n);
        settle();
    }
    upwind<<<n / 128, 128>>>(out, in, wind, shift, n);
}

static void blow_in_graph(int *out, int last_shift, int n)
{
    int *in = counting(n + 1), *wind = counting(n);
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cudaGraphExec_t executable = nullptr;
    for (int shift : {1, last_shift}) {
        cudaGraph_t graph;
        cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
        upwind<<<n / 128, 128, 0, stream>>>(out, in, wind, shift, n);
        cudaStreamEndCapture(stream, &graph);
        cudaGraphExecUpdateResultInfo info;
        if (executable ? cudaGraphExecUpdate(executable, graph, &info)
                       : cudaGraphInstantiate(&executable, graph)) {
            exit(3);
        }
        cudaGraphLaunch(executable, stream);
        cudaStreamSynchronize(stream);
    }
}

static void stage_often(int *out, int n)
{
    const auto limit = cudaFuncAttributeMaxDynamicSharedMemorySize;
    cudaFuncSetAttribute(stage, limit, 50 << 10);
    for (int launch = 1; launch <= 15; launch++) {
        stage<<<16, 128, 50 << 10>>>(out, 12000, 2048);
        settle();
    }
    cudaFuncSetAttribute(stage, limit, 60 << 10);
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
    stage<<<n / 512, 512, 60 << 10, cudaStreamPerThread>>>(out, 14000, n);
    cudaStreamEndCapture(cudaStreamPerThread, &graph);
    if (cudaGraphInstantiate(&executable, graph) || cudaGraphLaunch(executable, nullptr)) {
        exit(3);
    }
}

int main(int, char **argv)
{
    const int n =
        std::string(argv[1]) == "graph" || std::string(argv[1]) == "stage" ? 131072 : 2048;
    int *out = counting(n);
    if (std::string(argv[1]) == "repeat") {
        launch_often(out, argv[2], n);
    } else if (std::string(argv[1]) == "blend") {
        blend_often(out, argv[2] != nullptr, n);
    } else if (std::string(argv[1]) == "upwind") {
        blow_often(out, atoi(argv[2]), n);
    } else if (std::string(argv[1]) == "graph") {
        blow_in_graph(out, atoi(argv[2]), n);
    } else if (std::string(argv[1]) == "stage") {
        stage_often(out, n);
    } else if (std::string(argv[1]) == "weigh") {
        cudaMemcpyToSymbol(factors, out, sizeof factors, 0, cudaMemcpyDeviceToDevice);
        weigh<<<n / 128, 128>>>(out, n);
    } else if (std::string(argv[1]) == "scatter") {
        scatter<<<2, 128>>>(reinterpret_cast<Record *>(out), counting(256), 256);
    } else if (std::string(argv[1]) == "skip") {
        Table t = {false, {}, false, atoi(argv[2])};
        std::iota(t.weights, t.weights + 32, 5);
        skip<<<n / 128, 128>>>(out, t, n);
    } else if (std::string(argv[1]) == "table") {
        Table t = {false, {3, 1, 4, 1, 5, 9, 2, 6}, false, 7};
        memset(&t.negate, atoi(argv[2]), 1);
        memset(&t.twice, atoi(argv[3]), 1);
        table<<<n / 128, 128>>>(out, t, n);
    } else {
        wrap<<<n / 128, 128>>>(out, counting(256) + atoi(argv[4]), atoi(argv[2]), atoi(argv[3]), n);
    }
    std::vector<int> values(n);
    cudaMemcpy(values.data(), out, n * sizeof *out, cudaMemcpyDeviceToHost);
    printf("sum %ld.\n", std::accumulate(values.begin(), values.end(), 0L));
}
