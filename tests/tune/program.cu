// program all SEED ROUNDS BLOCK...  each kernel on random sizes and data, with a hash of all memory
// program axpy N BLOCK [graph|again|zeros]  one kernel, the only one whose C++ computes anything
// program panic BLOCK
// program repeat BLOCK
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <random>
#include <unistd.h>
#include <vector>

struct Steps {
    double dt, dx;
    float scale;
    int width;
    unsigned long long large;
};

struct Fields {
    unsigned *to;
    const unsigned *from;
    int n;
};

__global__ void axpy(float *y, const float *x, float a, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        y[i] = fmaf(x[i], a, y[i]);
    }
}

__global__ void bytes(uint8_t *to, const uint8_t *from, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        to[i] = (uint8_t)(from[i] << 3 | from[i] >> 5) ^ 0x5a;
    }
}

__global__ void stencil(double *, const double *, int, int, int)
{
}
__global__ void places(unsigned *, int, int, int)
{
}
__global__ void quotients(double *, const unsigned *, Steps, int)
{
}
__global__ void product(float *, const float *, const float *, int, int, int)
{
}
__global__ void two_sums(float *, float *, const float *, int)
{
}
__global__ void in_place(unsigned *, const unsigned *, int)
{
}
__global__ void in_struct(Fields)
{
}
__global__ void branches(unsigned *, unsigned *, const unsigned *, int)
{
}
__global__ void gather(unsigned *, unsigned *, const unsigned *, int)
{
}
__global__ void local_array(double *, const unsigned *, int)
{
}
__global__ void rows(float *, const float *, int, int)
{
}
__global__ void block_sums(double *, const double *, int)
{
}
__global__ void histogram(unsigned *, const unsigned *, int)
{
}
__global__ void raw_copy(unsigned *, const unsigned *, int)
{
}

static std::mt19937 generator;
static std::vector<std::pair<void *, size_t>> buffers;

static int below(int end)
{
    return (int)(generator() % (unsigned)end);
}

// One in four is not aligned to more than its elements. Each has room that nothing may write.
template <class T, class F> static T *buffer(size_t count, F value)
{
    std::vector<T> host(count + 8);
    for (T &element : host) {
        element = value();
    }
    T *device;
    cudaMalloc(&device, host.size() * sizeof(T));
    cudaMemcpy(device, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice);
    buffers.push_back({device, host.size() * sizeof(T)});
    return device + (below(4) ? 0 : 1 + below(3));
}

template <class T> static T *reals(size_t count)
{
    return buffer<T>(count, [] { return (T)below(1 << 30) / (T)999983 - 500; });
}

template <class T = unsigned> static T *integers(size_t count)
{
    return buffer<T>(count, [] { return (T)generator(); });
}

static void report(const char *kernel)
{
    uint64_t hash = 0;
    cudaError_t error = cudaGetLastError();
    for (auto [device, size] : buffers) {
        std::vector<unsigned char> host(size);
        error = error ? error : cudaMemcpy(host.data(), device, size, cudaMemcpyDeviceToHost);
        for (unsigned char byte : host) {
            hash = (hash ^ byte) * 0x100000001b3;
        }
        cudaFree(device);
    }
    buffers.clear();
    printf("%s %016llx\n", kernel, (unsigned long long)hash);
    if (error) {
        exit(1);
    }
}

// A grid may cover too little, or too much.
static unsigned blocks(int size, unsigned block)
{
    int count = (size + (int)block - 1) / (int)block + (below(3) ? 0 : below(3) - 1);
    return count > 0 ? count : 1;
}

static Steps some_steps()
{
    static const int widths[] = {3, 4, 5, 9, 66, 1001, 1 << 20, -5};
    Steps steps = {below(1000) / 977.0, (1 + below(1000)) / 991.0, below(1000) / 7.0f,
                   widths[below(8)], (uint64_t)generator() << below(33) | 1};
    if (!below(8)) {
        steps.dt = steps.dx = 0;
    }
    return steps;
}

static void run_lines(unsigned block)
{
    int n = 1 + below(12 * block), depth = below(3) ? below(70) : 4 * below(20);
    unsigned grid = blocks(n, block);
    axpy<<<grid, block>>>(reals<float>(n), reals<float>(n), 0.37f, n);
    report("axpy");
    bytes<<<grid, block>>>(integers<uint8_t>(n), integers<uint8_t>(n), n);
    report("bytes");
    quotients<<<grid, block>>>(reals<double>(n), integers(n), some_steps(), n);
    report("quotients");
    two_sums<<<grid, block>>>(reals<float>(n), reals<float>(n), reals<float>(n + 23), n);
    report("two_sums");
    unsigned *both = integers(n);
    in_place<<<grid, block>>>(both, both, n);
    report("in_place");
    both = integers(n);
    in_struct<<<grid, block>>>({both, both, n});
    report("in_struct");
    branches<<<grid, block>>>(integers(n), integers(n), integers(n), n);
    report("branches");
    gather<<<grid, block>>>(integers(n), integers(n), buffer<unsigned>(n, [n] { return below(n); }),
                            n);
    report("gather");
    local_array<<<grid, block>>>(reals<double>(n), integers(n), n);
    report("local_array");
    rows<<<grid, block>>>(reals<float>(n), reals<float>(n * depth), n, depth);
    report("rows");
    block_sums<<<2, block>>>(reals<double>(n + 2), reals<double>(n + 2), n + 2);
    report("block_sums");
    histogram<<<2, block>>>(integers(8), integers(n), n);
    report("histogram");
    raw_copy<<<grid, block>>>(integers(n), integers(n), n);
    report("raw_copy");
}

static void run_boxes(dim3 block)
{
    int nx = 3 + below(70), ny = 3 + below(20), nz = 3 + below(9), count = nx * ny * nz;
    dim3 grid(blocks(nx, block.x), blocks(ny, block.y), blocks(nz, block.z));
    stencil<<<grid, block>>>(reals<double>(count), reals<double>(count), nx, ny, nz);
    report("stencil");
    places<<<grid, block>>>(integers(count), nx, ny, nz);
    report("places");
    if (block.z == 1) {
        int depth = below(3) ? below(40) : 4 * below(12);
        nx += below(2) ? -nx & 3 : 0;
        product<<<dim3(grid.x, grid.y), block>>>(reals<float>(nx * ny), reals<float>(ny * depth),
                                                 reals<float>(depth * nx), nx, ny, depth);
        report("product");
    }
}

static void run_axpy(int n, unsigned block, const char *how)
{
    float *y = reals<float>(n), *x = reals<float>(n);
    uint8_t *to = integers<uint8_t>(n), *from = integers<uint8_t>(n);
    unsigned grid = (n + block - 1) / block;
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    if (strcmp(how, "graph") == 0) {
        cudaGraph_t graph;
        cudaGraphExec_t executable;
        cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
        axpy<<<grid, block, 0, stream>>>(y, x, 0.37f, n);
        cudaStreamEndCapture(stream, &graph);
        cudaGraphInstantiate(&executable, graph);
        cudaGraphLaunch(executable, stream);
    } else if (strcmp(how, "again") == 0) {
        bytes<<<grid, block, 0, stream>>>(to, from, n);
        bytes<<<grid, block, 0, stream>>>(to, from, n);
    } else if (strcmp(how, "zeros") == 0) {
        cudaMemset(y, 0, n * sizeof *y);
        axpy<<<grid, block, 0, stream>>>(y, x, 1, n);
    } else {
        axpy<<<grid, block, 0, stream>>>(y, x, 0.37f, n);
    }
    cudaStreamSynchronize(stream);
    report("axpy");
}

static long count_threads()
{
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

// It waits while a thread of ferry's compiles.
static void run_again_and_again(unsigned block)
{
    int nx = 701, ny = 3, depth = 5;
    float *c = reals<float>(nx * ny), *a = reals<float>(ny * depth), *b = reals<float>(depth * nx);
    long threads = 0;
    for (int launch = 1; launch <= 14; launch++) {
        product<<<dim3((nx + block - 1) / block, ny), block>>>(c, a, b, nx, ny, depth);
        cudaDeviceSynchronize();
        threads = launch == 1 ? count_threads() : threads;
        for (int i = 0; i < 1000 && count_threads() > threads; i++) {
            usleep(10000);
        }
    }
    report("product");
}

int main(int argc, char **argv)
{
    if (argc > 3 && strcmp(argv[1], "axpy") == 0) {
        run_axpy(atoi(argv[2]), atoi(argv[3]), argc > 4 ? argv[4] : "");
    } else if (argc > 2 && strcmp(argv[1], "repeat") == 0) {
        run_again_and_again(atoi(argv[2]));
    } else if (argc > 2 && strcmp(argv[1], "panic") == 0) {
        int n = 8 * atoi(argv[2]);
        unsigned *index = buffer<unsigned>(n, [] { return 0; }), large = 7777;
        cudaMemcpy(index + n / 2 + 5, &large, sizeof large, cudaMemcpyHostToDevice);
        gather<<<8, n / 8>>>(integers(n), integers(n), index, n);
        report("gather");
    }
    generator.seed(argc > 3 ? atoi(argv[2]) : 0);
    for (int i = 4; i < argc && strcmp(argv[1], "all") == 0; i++) {
        dim3 block;
        sscanf(argv[i], "%ux%ux%u", &block.x, &block.y, &block.z);
        for (int round = atoi(argv[3]); round > 0; round--) {
            block.y *block.z == 1 ? run_lines(block.x) : run_boxes(block);
        }
    }
}
