// What unordered memory and views by owner cost; see run.sh.
// Each line has a kernel's median time in milliseconds, and a hash of what it wrote.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define INDEX(axis) int(blockIdx.axis * blockDim.axis + threadIdx.axis)

__global__ void scatter(float *out, const float *in, int n)
{
    if (const int i = INDEX(x); i < n) {
        out[i ^ 33] = 2 * in[i];
    }
}

__global__ void update(float *out, const float *in, int n)
{
    if (const int i = INDEX(x); i < n) {
        out[i] += in[i];
    }
}

__global__ void stencil(float *out, const float *in, int n)
{
    if (const int i = INDEX(x); i >= 512 && i < n - 512) {
        out[i] = in[i - 512] + in[i - 1] + in[i] + in[i + 1] + in[i + 512];
    }
}

__global__ void vectors(float *out, const float *in, int n)
{
    if (const int i = INDEX(x); i < n / 4) {
        reinterpret_cast<float4 *>(out)[i] = reinterpret_cast<const float4 *>(in)[i];
    }
}

__global__ void block_sums(float *out, const float *in, int n)
{
    __shared__ float sums[256];
    const int t = threadIdx.x;
    sums[t] = in[INDEX(x)];
    for (int half = 128; half > 0; half /= 2) {
        __syncthreads();
        if (t >= half) {
            return;
        }
        sums[t] += sums[t + half];
    }
    out[blockIdx.x] = sums[0];
}

__global__ void tiled_product(float *out, const float *in, int n)
{
    __shared__ float a[16][16], b[16][16];
    const int x = threadIdx.x, y = threadIdx.y;
    float sum = 0;
    for (int first = 0; first < n; first += 16) {
        a[y][x] = in[INDEX(y) * n + first + x];
        b[y][x] = in[(first + y) * n + INDEX(x)];
        __syncthreads();
        for (int k = 0; k < 16; k++) {
            sum += a[y][k] * b[k][x];
        }
        __syncthreads();
    }
    out[INDEX(y) * n + INDEX(x)] = sum;
}

#define PRODUCT(name)                                                                              \
    __global__ void name(float *out, const float *in, int n)                                       \
    {                                                                                              \
        for (int k = 0; k < n; k++) {                                                              \
            out[INDEX(y) * n + INDEX(x)] += in[INDEX(y) * n + k] * in[k * n + INDEX(x)];           \
        }                                                                                          \
    }
PRODUCT(product_unordered)
PRODUCT(product_owned)

static int count;
static float *out, *in;

static void measure(const char *name, void (*kernel)(float *, const float *, int), dim3 grid,
                    dim3 block, int n)
{
    cudaEvent_t start, end;
    cudaEventCreate(&start);
    cudaEventCreate(&end);
    cudaMemset(out, 0, count * sizeof(float));
    std::vector<float> times(21);
    for (float &time : times) {
        cudaEventRecord(start);
        kernel<<<grid, block>>>(out, in, n);
        cudaEventRecord(end);
        cudaEventSynchronize(end);
        cudaEventElapsedTime(&time, start, end);
    }
    std::sort(times.begin(), times.end());
    std::vector<unsigned> words(count);
    cudaMemcpy(words.data(), out, count * sizeof(float), cudaMemcpyDeviceToHost);
    unsigned hash = 0;
    for (const unsigned word : words) {
        hash = hash * 31 + word;
    }
    printf("%s %.4f %08x\n", name, times[times.size() / 2], hash);
}

#define MEASURE(kernel, ...) measure(#kernel, kernel, __VA_ARGS__)

// unordered [SIDE]: there are SIDE * SIDE * 16 elements, and SIDE is a multiple of 16.
int main(int argc, char **argv)
{
    const int side = argc > 1 ? atoi(argv[1]) : 2048;
    count = side * side * 16;
    std::vector<float> values(count);
    for (int i = 0; i < count; i++) {
        values[i] = 1.0f / float(1 + i % 1009);
    }
    cudaMalloc(&out, count * sizeof(float));
    cudaMalloc(&in, count * sizeof(float));
    cudaMemcpy(in, values.data(), count * sizeof(float), cudaMemcpyHostToDevice);
    MEASURE(scatter, count / 256, 256, count);
    MEASURE(update, count / 256, 256, count);
    MEASURE(stencil, count / 256, 256, count);
    MEASURE(vectors, count / 1024, 256, count);
    MEASURE(block_sums, count / 256, 256, count);
    const dim3 grid(side / 16, side / 16), block(16, 16);
    MEASURE(tiled_product, grid, block, side);
    MEASURE(product_unordered, grid, block, side);
    MEASURE(product_owned, grid, block, side);
    return cudaDeviceSynchronize();
}
