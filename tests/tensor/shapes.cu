// Each shape and type of WMMA, mma.sync and ldmatrix that Rust has, for ferry port to translate.
#include <cstdint>
#include <cuda_bf16.h>
#include <mma.h>
#include <vector>

using namespace nvcuda;
using bfloat = __nv_bfloat16;
using Rows = wmma::row_major;
using Columns = wmma::col_major;

constexpr int STRIDE = 48, SIZE = 32 * STRIDE;

template <int M, int N, int K, typename T, typename Left, typename Right, typename Stored,
          typename Sum>
__device__ void multiply(Sum *out, const Stored *a, const Stored *b, const Sum *c,
                         wmma::layout_t layout)
{
    wmma::fragment<wmma::matrix_a, M, N, K, T, Left> left;
    wmma::fragment<wmma::matrix_b, M, N, K, T, Right> right;
    wmma::fragment<wmma::accumulator, M, N, K, Sum> sum;
    wmma::load_matrix_sync(left, a, STRIDE);
    wmma::load_matrix_sync(right, b, STRIDE);
    wmma::load_matrix_sync(sum, c, STRIDE, layout);
    wmma::mma_sync(sum, left, right, sum);
    wmma::store_matrix_sync(out, sum, STRIDE, layout);
}

// Each order of each operand, in buffers and in shared memory.
template <int M, int N, int K, typename T, typename Stored, typename Sum>
__global__ void fragments(Sum *out, const Stored *in, const Sum *c)
{
    __shared__ __align__(32) Stored near[SIZE];
    __shared__ __align__(32) Sum sums[SIZE];
    for (int i = threadIdx.x; i < SIZE; i += 32) {
        near[i] = in[SIZE + i];
        sums[i] = c[i];
    }
    __syncthreads();
    multiply<M, N, K, T, Rows, Rows>(out, in, near, c, wmma::mem_row_major);
    multiply<M, N, K, T, Columns, Columns>(out + SIZE, in, near, c, wmma::mem_col_major);
    multiply<M, N, K, T, Rows, Columns>(sums, near, in, sums, wmma::mem_row_major);
    __syncthreads();
    multiply<M, N, K, T, Columns, Rows>(sums, near, in, sums, wmma::mem_col_major);
    __syncthreads();
    for (int i = threadIdx.x; i < SIZE; i += 32) {
        out[2 * SIZE + i] = sums[i];
    }
}

#define TWO(constraint, x) constraint(x[0]), constraint(x[1])
#define FOUR(constraint, x) TWO(constraint, x), constraint(x[2]), constraint(x[3])

template <typename T, int N> __device__ void take(T (&x)[N], const T *in)
{
    for (int i = 0; i < N; i++) {
        x[i] = in[32 * i + threadIdx.x];
    }
}

template <typename T, int N> __device__ void put(T *out, const T (&x)[N])
{
    for (int i = 0; i < N; i++) {
        out[32 * i + threadIdx.x] = x[i];
    }
}

#define K8(type, c, a, b)                                                                          \
    asm("mma.sync.aligned.m16n8k8.row.col.f32." type "." type ".f32"                               \
        "{%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"                                      \
        : FOUR("+f", c)                                                                            \
        : TWO("r", a), "r"(b[1]))
#define K16(type, c, a, b)                                                                         \
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." type "." type ".f32\n"                   \
                 "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%10,%11,%12,%13};\n"                     \
                 : FOUR("=f", c)                                                                   \
                 : FOUR("r", a), TWO("r", b), FOUR("f", c))

__global__ void mma_half(float *out, const uint32_t *in, const float *sums)
{
    uint32_t a[4], b[2];
    float c[4];
    take(a, in), take(b, in + 128), take(c, sums);
    K8("f16", c, a, b);
    K16("f16", c, a, b);
    put(out, c);
}

__device__ void multiply_bfloat(float (&c)[4], const uint32_t (&a)[4], const uint32_t *b)
{
    K16("bf16", c, a, b);
}

__global__ void mma_bfloat(float *out, const uint32_t *in, const float *sums)
{
    uint32_t a[4], b[2];
    float c[4];
    take(a, in), take(b, in + 128), take(c, sums);
    K8("bf16", c, a, b);
    multiply_bfloat(c, a, b);
    put(out, c);
}

__global__ void mma_half_sums(uint32_t *out, const uint32_t *in, const float *)
{
    uint32_t a[4], b[2], c[2];
    take(a, in), take(b, in + 128);
    asm("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%0, %1}, {%2, %3}, {%4}, {%5, %5};"
        : TWO("=r", c)
        : "r"(a[3]), "r"(a[0]), "r"(b[0]), "r"(0));
    asm("{ mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0, %1}, {%2, %3, %4, %5}, {%6, %7},"
        "{%0, %1}; }"
        : TWO("+r", c)
        : FOUR("r", a), TWO("r", b));
    put(out, c);
}

__global__ void mma_tf32(float *out, const float *in, const float *sums)
{
    float wide[6], c[4];
    uint32_t x[6];
    take(wide, in), take(c, sums);
    for (int i = 0; i < 6; i++) {
        asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(x[i]) : "f"(wide[i]));
    }
    asm("mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5}, {%6},"
        "{%0, %1, %2, %3};"
        : FOUR("+f", c)
        : TWO("r", x), "r"(x[5]));
    asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7},"
        "{%8, %9}, {%0, %1, %2, %3};"
        : FOUR("+f", c)
        : FOUR("r", x), "r"(x[4]), "r"(x[5]));
    put(out, c);
}

__global__ void mma_double(double *out, const double *in, const double *sums)
{
    double a[4], b[4], c[4];
    take(a, in), take(b, in + 128), take(c, sums);
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {0.0, 0.0};"
        : TWO("=d", c)
        : "d"(a[3]), "d"(b[3]));
    asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6},"
        "{%0, %1, %2, %3};"
        : FOUR("+d", c)
        : TWO("d", a), "d"(b[2]));
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7},"
        "{%8, %9}, {%0, %1, %2, %3};"
        : FOUR("+d", c)
        : FOUR("d", a), TWO("d", b));
    asm("mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 {%0, %1, %2, %3},"
        "{%4, %5, %6, %7, %8, %9, %10, %11}, {%12, %13, %14, %15}, {%0, %1, %2, %3};"
        : FOUR("+d", c)
        : FOUR("d", a), FOUR("d", b), FOUR("d", b));
    put(out, c);
}

__device__ uint32_t address_of(const void *place)
{
    uint32_t address;
    asm("{ .reg .u64 wide; cvta.to.shared.u64 wide, %1; cvt.u32.u64 %0, wide; }"
        : "=r"(address)
        : "l"(place));
    return address;
}

__device__ void load_two(uint32_t &first, uint32_t &second, uint32_t address)
{
    asm volatile("ldmatrix.sync.aligned.x2.m8n8.shared.b16 {%0, %1}, [%2];"
                 : "=r"(first), "=r"(second)
                 : "r"(address));
}

// Each ldmatrix, and the ways in which programs come by its address.
__global__ void matrices(uint32_t *out, const half *in, const float *)
{
    __shared__ __align__(16) half tile[40][24];
    for (int i = threadIdx.x; i < 40 * 24; i += 32) {
        tile[i / 24][i % 24] = in[i];
    }
    __syncthreads();
    uint32_t x[4], y[4], z[6];
    const uint32_t row = __cvta_generic_to_shared(&tile[threadIdx.x][8]);
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : FOUR("=r", x)
                 : "r"(row));
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : FOUR("=r", y)
                 : "l"(__cvta_generic_to_shared(tile[threadIdx.x])));
    uint32_t moving = address_of(tile) + (threadIdx.x + 1) * sizeof tile[0];
    load_two(z[0], z[1], moving);
    moving -= 16;
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
                 : "=r"(z[2]), "=r"(z[3])
                 : "r"(moving));
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1 + 48];"
                 : "=r"(z[4])
                 : "r"(moving + 48));
    uint32_t last;
    asm("{ .reg .u64 t; cvta.to.shared.u64 t, %1; cvt.u32.u64 %0, t; }"
        : "=r"(last)
        : "l"(&tile[39 - threadIdx.x][0]));
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.trans.shared.b16 {%0}, [%1+32];"
                 : "=r"(z[5])
                 : "r"(last));
    put(out, x), put(out + 128, y), put(out + 256, z);
}

// A warp for each tile, with fills and with access to elements.
__global__ void scaled(float *out, const float *in, const float *c, int rows)
{
    const int row = (blockIdx.x * blockDim.x + threadIdx.x) / warpSize * 16;
    const int column = threadIdx.y * 16;
    if (row >= rows) {
        return;
    }
    wmma::fragment<wmma::matrix_a, 16, 16, 8, wmma::precision::tf32, Rows> a;
    auto b = wmma::fragment<wmma::matrix_b, 16, 16, 8, wmma::precision::tf32, Columns>();
    wmma::fragment<wmma::accumulator, 16, 16, 8, float> sum, old{};
    wmma::fill_fragment(sum, 0.25f);
    for (int k = 0; k < STRIDE; k += 8) {
        wmma::load_matrix_sync(a, in + row * STRIDE + k, STRIDE);
        wmma::load_matrix_sync(b, in + SIZE + column * STRIDE + k, STRIDE);
        for (int i = 0; i < a.num_elements; i++) {
            a.x[i] = wmma::__float_to_tf32(a.x[i]);
        }
        wmma::mma_sync(sum, a, b, sum);
    }
    wmma::load_matrix_sync(old, c + row * STRIDE + column, STRIDE, wmma::mem_row_major);
    for (int i = 0; i < old.num_elements; i++) {
        old.x[i] = c[0] * sum.x[i] + c[1] * old.x[i];
    }
    wmma::store_matrix_sync(out + row * STRIDE + column, old, STRIDE, wmma::mem_row_major);
}

// No proof shows that the whole warp takes this branch, and no pointer can be this address.
__global__ void unproved(float *out, const half *in, const float *c)
{
    __shared__ __align__(128) half tile[32][16];
    for (int i = 0; i < 16; i++) {
        tile[threadIdx.x][i] = in[16 * threadIdx.x + i];
    }
    __syncthreads();
    if (c[threadIdx.x] < 2) {
        multiply<16, 16, 16, half, Rows, Columns>(out, in, in + SIZE, c, wmma::mem_row_major);
        uint32_t x[2];
        asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
                     : TWO("=r", x)
                     : "r"((uint32_t)__cvta_generic_to_shared(tile[threadIdx.x]) ^ 16));
        put((uint32_t *)out + SIZE, x);
    }
}

template <typename T> T *random(float scale = 1)
{
    std::vector<T> values(3 * SIZE);
    for (T &value : values) {
        value = T(scale * (2 * drand48() - 1));
    }
    T *buffer;
    cudaMalloc(&buffer, sizeof(T) * values.size());
    cudaMemcpy(buffer, values.data(), sizeof(T) * values.size(), cudaMemcpyHostToDevice);
    return buffer;
}

template <int M, int N, int K, typename T, typename Sum, typename Stored = T> void run()
{
    const float scale = sizeof(Stored) == 1 ? 100 : 1;
    fragments<M, N, K, T><<<1, 32>>>(
        random<Sum>(),
        (Stored *)random<std::conditional_t<sizeof(Stored) == 1, signed char, Stored>>(scale),
        random<Sum>(scale));
}

template <typename T, typename Sum> void run_shapes()
{
    run<16, 16, 16, T, Sum>();
    run<32, 8, 16, T, Sum>();
    run<8, 32, 16, T, Sum>();
}

int main()
{
    run_shapes<half, half>();
    run_shapes<half, float>();
    run_shapes<bfloat, float>();
    run_shapes<signed char, int>();
    run_shapes<unsigned char, int>();
    run<16, 16, 8, wmma::precision::tf32, float, float>();
    run<8, 8, 4, double, double>();
    mma_half<<<1, 32>>>(random<float>(), (uint32_t *)random<half>(), random<float>());
    mma_bfloat<<<1, 32>>>(random<float>(), (uint32_t *)random<bfloat>(), random<float>());
    mma_half_sums<<<1, 32>>>((uint32_t *)random<float>(), (uint32_t *)random<half>(), nullptr);
    mma_tf32<<<1, 32>>>(random<float>(), random<float>(), random<float>());
    mma_double<<<1, 32>>>(random<double>(), random<double>(), random<double>());
    matrices<<<1, 32>>>((uint32_t *)random<float>(), random<half>(), nullptr);
    scaled<<<2, dim3(64, 2)>>>(random<float>(), random<float>(), random<float>(), 48);
    unproved<<<1, 32>>>(random<float>(), random<half>(), random<float>());
    return cudaDeviceSynchronize() != cudaSuccess;
}
