// Launches whose memory is hard to capture. `program WAY...` runs each way, and prints a checksum.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#define CHECK(call)                                                                                \
    if (cudaError_t error = (call)) {                                                              \
        fprintf(stderr, "%s: %s\n", #call, cudaGetErrorName(error));                               \
        exit(1);                                                                                   \
    }

constexpr int N = 256, BLOCK = 64, ROWS = 3, STEPS = 5;

struct Field {
    const double *old;
    double *next;
    int n;
};

__constant__ double weights[3];
__device__ int totals[N / BLOCK];

// A struct of pointers into one allocation, and a constant that the host changes.
__global__ void relax(Field field, int step)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i > 0 && i < field.n - 1) {
        field.next[i] = weights[0] * field.old[i - 1] + weights[1] * field.old[i] +
                        weights[2] * field.old[i + 1] + step;
    }
}

// Pointers that lie in device memory.
__global__ void scale_rows(float *const *rows, int count, float factor)
{
    for (int row = 0; row < count; row++) {
        rows[row][threadIdx.x] *= factor;
    }
}

// Dynamic shared memory, and a variable that is both read and written.
__global__ void add_up(const int *values)
{
    extern __shared__ int tile[];
    tile[threadIdx.x] = values[blockIdx.x * blockDim.x + threadIdx.x];
    __syncthreads();
    if (threadIdx.x == 0) {
        for (unsigned i = 0; i < blockDim.x; i++) {
            totals[blockIdx.x] += tile[i];
        }
    }
}

// A pointer past the end of its allocation.
__global__ void count_down(int *begin, int *end)
{
    if (begin + threadIdx.x < end) {
        begin[threadIdx.x] = end - begin - threadIdx.x;
    }
}

template <class T> T *filled(int count)
{
    std::vector<T> values(count);
    for (int i = 0; i < count; i++) {
        values[i] = T(i * i % 97);
    }
    T *buffer;
    CHECK(cudaMalloc(&buffer, count * sizeof(T)));
    CHECK(cudaMemcpy(buffer, values.data(), count * sizeof(T), cudaMemcpyHostToDevice));
    return buffer;
}

template <class T> void print(const T *buffer, int count)
{
    std::vector<T> values(count);
    CHECK(cudaMemcpy(values.data(), buffer, count * sizeof(T), cudaMemcpyDeviceToHost));
    double sum = 0;
    for (int i = 0; i < count; i++) {
        sum += (i + 1.0) * values[i];
    }
    printf("checksum %a\n", sum);
}

static void relax_steps()
{
    double *both = filled<double>(2 * N);
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    for (int step = 1; step <= STEPS; step++) {
        double now[] = {step / 16.0, 0.5, 0.25};
        CHECK(cudaMemcpyToSymbolAsync(weights, now, sizeof now, 0, cudaMemcpyHostToDevice, stream));
        Field field = {both + (step % 2 ? 0 : N), both + (step % 2 ? N : 0), N};
        relax<<<N / BLOCK, BLOCK, 0, stream>>>(field, step);
    }
    CHECK(cudaStreamSynchronize(stream));
    print(both, 2 * N);
}

static void rows()
{
    float *each[ROWS], **table;
    for (float *&row : each) {
        row = filled<float>(BLOCK + 1) + 1;
    }
    CHECK(cudaMalloc(&table, sizeof each));
    CHECK(cudaMemcpy(table, each, sizeof each, cudaMemcpyHostToDevice));
    scale_rows<<<1, BLOCK>>>(table, ROWS, 3);
    print(each[ROWS - 1], BLOCK);
}

static void sums()
{
    int *values = filled<int>(N), *found;
    for (int i = 0; i < 2; i++) {
        add_up<<<N / BLOCK, BLOCK, BLOCK * sizeof(int)>>>(values);
    }
    CHECK(cudaGetSymbolAddress((void **)&found, totals));
    print(found, N / BLOCK);
}

// Allocations of this size lie back to back on a GPU.
static void range()
{
    int *values = filled<int>(128);
    filled<int>(128);
    count_down<<<1, N>>>(values, values + 128);
    print(values, 128);
}

static void empty_range()
{
    int *values = filled<int>(128);
    count_down<<<1, N>>>(values, values);
    print(values, 128);
}

static void graph()
{
    int *values = filled<int>(128);
    cudaGraph_t recorded;
    cudaGraphExec_t ready;
    CHECK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
    count_down<<<1, N, 0, cudaStreamPerThread>>>(values, values + 128);
    CHECK(cudaStreamEndCapture(cudaStreamPerThread, &recorded));
    CHECK(cudaGraphInstantiate(&ready, recorded));
    CHECK(cudaGraphLaunch(ready, cudaStreamPerThread));
    print(values, 128);
}

// More than two pieces of a capture.
static void large()
{
    const int count = 2500000;
    int *values = filled<int>(count);
    count_down<<<1, N>>>(values + count - 100, values + count);
    print(values, count);
}

int main(int argc, char **argv)
{
    const struct {
        const char *name;
        void (*run)();
    } ways[] = {{"relax", relax_steps}, {"rows", rows},   {"sums", sums},  {"range", range},
                {"empty", empty_range}, {"graph", graph}, {"large", large}};
    for (int i = 1; i < argc; i++) {
        for (auto way : ways) {
            if (strcmp(argv[i], way.name) == 0) {
                way.run();
            }
        }
    }
    CHECK(cudaDeviceSynchronize());
}
