// cases NAME NUMBER...: launches the kernels that cases.rs replaces.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mma.h>

using namespace nvcuda;

constexpr int LENGTH = 4096, FIRST = 64;

// Its port writes the same elements one by one, but leaves out the one of that number. If LOADED,
// where it writes depends on data.
template <int M, int N, int K, typename T, bool BY_ROWS, bool LOADED>
__global__ void fill(T *out, const int *strides, int stride, int left_out)
{
    wmma::fragment<wmma::accumulator, M, N, K, T> tile;
    wmma::fill_fragment(tile, T(1));
    wmma::store_matrix_sync(out + FIRST, tile, LOADED ? *strides : stride,
                            BY_ROWS ? wmma::mem_row_major : wmma::mem_col_major);
}

// Only their ports do anything.
__global__ void move_tile(float *out, const float *in, int from, int to, int stride, int skew)
{
}
__global__ void move_tiles(float *out, const float *in, int from, int to, int stride, int skew)
{
}
__global__ void move_local(float *out, const float *in, int from, int to, int stride, int skew)
{
}
__global__ void load_rows(float *out, const float *in, int from, int to, int stride, int skew)
{
}
__global__ void load_global(float *out, const float *in, int from, int to, int stride, int skew)
{
}

static void *out, *in;

template <int M, int N, int K, typename T, bool BY_ROWS, bool LOADED>
static void fill_each(int count, int stride, int threads)
{
    cudaMemcpy(in, &stride, sizeof stride, cudaMemcpyHostToDevice);
    for (int i = 0; i < count; i++) {
        cudaMemset(out, 0, LENGTH * sizeof(double));
        fill<M, N, K, T, BY_ROWS, LOADED>
            <<<1, threads>>>((T *)out, (int *)in, stride, count == 1 ? -1 : i % (M * N));
    }
}

int main(int argc, char **argv)
{
    const auto number = [&](int i) { return i + 2 < argc ? atoi(argv[i + 2]) : 0; };
    cudaMalloc(&out, LENGTH * sizeof(double));
    cudaMalloc(&in, LENGTH * sizeof(float));
    static float values[LENGTH];
    for (int i = 0; i < LENGTH; i++) {
        values[i] = i;
    }
    cudaMemcpy(in, values, sizeof values, cudaMemcpyHostToDevice);
    cudaMemset(out, 0, sizeof values);
    if (!strcmp(argv[1], "fill")) {
        for (auto *each :
             {fill_each<16, 16, 16, float, true, false>, fill_each<16, 16, 8, float, false, true>,
              fill_each<32, 8, 16, float, true, true>, fill_each<32, 8, 16, half, false, false>,
              fill_each<8, 32, 16, half, true, true>, fill_each<8, 32, 16, int, false, false>,
              fill_each<8, 8, 4, double, true, false>}) {
            each(number(0), number(1), number(2));
        }
        return cudaDeviceSynchronize() != cudaSuccess;
    }
    const auto kernel = !strcmp(argv[1], "move_tile")    ? move_tile
                        : !strcmp(argv[1], "move_tiles") ? move_tiles
                        : !strcmp(argv[1], "move_local") ? move_local
                        : !strcmp(argv[1], "load_rows")  ? load_rows
                                                         : load_global;
    kernel<<<1, dim3(number(0), number(1))>>>((float *)out, (float *)in, number(2), number(3),
                                              number(4), number(5));
    if (cudaMemcpy(values, out, sizeof values, cudaMemcpyDeviceToHost) != cudaSuccess) {
        return 1;
    }
    double sum = 0;
    for (float value : values) {
        sum += value;
    }
    printf("sum %.0f\n", sum);
}
