// Launches each kernel, and prints a hash of what it wrote. The argument picks a variation.
#include <cstdio>
#include <cstring>

struct Grid {
    int nx, ny;
    float weight;
};

struct Particles {
    double *x;
    const double *v;
    int count;
};

__global__ void vecadd(const float *a, const float *b, float *c, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        c[i] = a[i] + b[i];
    }
}

template <typename T> __global__ void scale(T *x, T factor, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        x[i] *= factor;
    }
}

namespace heat
{
__global__ void smooth(Grid g, const float *in, float *out)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x > 0 && x < g.nx && y < g.ny) {
        out[y * g.nx + x] = (in[y * g.nx + x - 1] + in[y * g.nx + x]) * g.weight;
    }
}
} // namespace heat

__global__ void drift(int step, Particles p, float dt, bool backwards)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < p.count) {
        p.x[i] = (backwards ? p.x[i] - p.v[i] : p.x[i] + p.v[i]) * dt;
    }
}

__global__ void halves(float *uv, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        uv[n + i] -= uv[i];
    }
}

__global__ void gather(float *out, const int *index, const float *table, const float *bias,
                       size_t n)
{
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        out[i] = bias ? table[index[i]] + bias[i] : table[index[i]];
    }
}

__global__ void count(unsigned *bins, int bin_count, const int *index, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        atomicAdd(&bins[index[i]], 1u);
    }
}

constexpr int N = 600, BINS = 40;

template <typename T> static T *filled(int length, int modulus, T unit)
{
    T host[2 * N], *device;
    for (int i = 0; i < length; i++) {
        host[i] = T((i * 37 + length) % modulus) * unit;
    }
    cudaMalloc(&device, length * sizeof(T));
    cudaMemcpy(device, host, length * sizeof(T), cudaMemcpyHostToDevice);
    return device;
}

template <typename T> static void print(const char *name, const T *device, int length)
{
    unsigned char bytes[2 * N * sizeof(T)];
    cudaMemcpy(bytes, device, length * sizeof(T), cudaMemcpyDeviceToHost);
    unsigned hash = 0;
    for (size_t i = 0; i < length * sizeof(T); i++) {
        hash = hash * 16777619 + bytes[i];
    }
    printf("%s %u\n", name, hash);
}

int main(int argc, char **argv)
{
    const char *way = argc > 1 ? argv[1] : "";
    float *a = filled(N, 101, 0.3f), *b = filled(N, 53, 0.7f), *c = filled(N, 7, 1.0f);
    float *out = filled(N, 5, 1.0f), *uv = filled(2 * N, 89, 0.1f), *picked = filled(N, 3, 1.0f);
    float *table = filled(BINS, 31, 0.9f), *x32 = filled(N, 67, 0.1f);
    double *x64 = filled(N, 97, 0.1), *x = filled(N, 71, 0.3), *v = filled(N, 43, 0.01);
    int *index = filled(N, BINS, 1);
    unsigned *bins = filled(BINS, 1, 0u);

    cudaStream_t stream;
    cudaStreamCreate(&stream);
    bool in_graph = strcmp(way, "graph") == 0;
    if (in_graph) {
        cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    }
    int blocks = (N + 127) / 128;
    vecadd<<<blocks, 128, 0, stream>>>(strcmp(way, "in-place") == 0 ? c : a, b, c, N);
    scale<<<blocks, 128, 0, stream>>>(x32, 1.7f, N);
    scale<<<blocks, 128, 0, stream>>>(x64, 1.7, N);
    heat::smooth<<<dim3(2, 3), dim3(16, 8), 0, stream>>>(Grid{30, 20, 0.45f}, a, out);
    drift<<<blocks, 128, 0, stream>>>(0, Particles{x, v, N}, 0.9f, false);
    drift<<<blocks, 128, 0, stream>>>(1, Particles{x, v, N}, 1.3f, true);
    halves<<<blocks, 128, 0, stream>>>(uv, N);
    gather<<<blocks, 128, 0, stream>>>(picked, index, table, nullptr, N);
    gather<<<blocks, 128, 0, stream>>>(picked, index, table, b, N / 2);
    count<<<blocks, 128, 0, stream>>>(bins, BINS, index, N);
    if (in_graph) {
        cudaGraph_t graph;
        cudaGraphExec_t executable;
        cudaStreamEndCapture(stream, &graph);
        cudaGraphInstantiate(&executable, graph);
        cudaGraphLaunch(executable, stream);
    }
    if (cudaDeviceSynchronize() != cudaSuccess) {
        return 1;
    }
    print("vecadd", c, N);
    print("scale32", x32, N);
    print("scale64", x64, N);
    print("smooth", out, N);
    print("drift", x, N);
    print("halves", uv, 2 * N);
    print("gather", picked, N);
    print("count", bins, BINS);
}
