// c = a b on the tensor cores, with a stored by rows and b by columns. A block takes 128 by 128 of
// c, and copies the factors to shared memory some steps ahead. Each of its warps takes 64 by 64.
// Each kernel has two instances, so that one can be replaced and timed beside the other.
#include <cstdint>
#include <cuda_fp16.h>
#include <mma.h>

constexpr int TILE = 128, WARP_TILE = 64, DEPTH = 32, THREADS = 128;
constexpr int PIECE = 8; // the numbers in 16 bytes

__device__ inline uint32_t shared_address(const void *place)
{
    return static_cast<uint32_t>(__cvta_generic_to_shared(place));
}

__device__ inline void copy_piece(half *to, const half *from)
{
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(to)), "l"(from));
}

__device__ inline void commit()
{
    asm volatile("cp.async.commit_group;");
}

template <int PENDING> __device__ inline void wait()
{
    asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory");
}

// With mma.sync and ldmatrix, in three stages

constexpr int STAGES = 3;

// Where a piece of a row lies, so that eight rows use all banks.
__device__ inline int swizzle(int x, int y)
{
    return x ^ (y & 6) * 4;
}

__device__ inline void load_matrices(uint32_t (&x)[4], const half *row)
{
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3])
                 : "r"(shared_address(row)));
}

__device__ inline void multiply(float (&c)[4], const uint32_t (&a)[4], uint32_t b0, uint32_t b1)
{
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, "
                 "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

__device__ inline void copy_swizzled(half *tile, const half *from, int k)
{
#pragma unroll
    for (int round = 0; round < TILE * DEPTH / PIECE / THREADS; round++) {
        const int piece = round * THREADS + threadIdx.x;
        const int x = piece % (DEPTH / PIECE) * PIECE, y = piece / (DEPTH / PIECE);
        copy_piece(tile + y * DEPTH + x, from + y * k + swizzle(x, y));
    }
}

template <bool PORTED>
__global__ void __launch_bounds__(THREADS, 2)
    product_mma(float2 *__restrict__ c, const half *__restrict__ a, const half *__restrict__ b,
                int m, int n, int k)
{
    __shared__ __align__(128) half left[STAGES][TILE * DEPTH], right[STAGES][TILE * DEPTH];
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const int top = warp / 2 * WARP_TILE, side = warp % 2 * WARP_TILE, steps = k / DEPTH;
    a += (size_t)blockIdx.y * TILE * k;
    b += (size_t)blockIdx.x * TILE * k;
#pragma unroll
    for (int step = 0; step < STAGES - 1; step++) {
        if (step < steps) {
            copy_swizzled(left[step], a + step * DEPTH, k);
            copy_swizzled(right[step], b + step * DEPTH, k);
        }
        commit();
    }
    float sums[4][8][4] = {};
    int stage = 0;
    for (int step = 0; step < steps; step++) {
        wait<STAGES - 2>();
        __syncthreads();
        const int ahead = step + STAGES - 1, spent = stage == 0 ? STAGES - 1 : stage - 1;
        if (ahead < steps) {
            copy_swizzled(left[spent], a + ahead * DEPTH, k);
            copy_swizzled(right[spent], b + ahead * DEPTH, k);
        }
        commit();
#pragma unroll
        for (int x = 0; x < DEPTH; x += 16) {
            uint32_t rows[4][4], columns[4][4];
#pragma unroll
            for (int i = 0; i < 4; i++) {
                const int row = top + 16 * i + lane % 16;
                const int column = side + 16 * i + lane / 16 * 8 + lane % 8;
                load_matrices(rows[i],
                              &left[stage][row * DEPTH + swizzle(x + lane / 16 * 8, lane)]);
                load_matrices(columns[i],
                              &right[stage][column * DEPTH + swizzle(x + (lane & 8), lane)]);
            }
#pragma unroll
            for (int i = 0; i < 4; i++) {
#pragma unroll
                for (int j = 0; j < 4; j++) {
                    multiply(sums[i][2 * j], rows[i], columns[j][0], columns[j][1]);
                    multiply(sums[i][2 * j + 1], rows[i], columns[j][2], columns[j][3]);
                }
            }
        }
        stage = stage + 1 == STAGES ? 0 : stage + 1;
    }
    const int pitch = n / 2;
    c += (size_t)(blockIdx.y * TILE + top + lane / 4) * pitch + (blockIdx.x * TILE + side) / 2 +
         lane % 4;
#pragma unroll
    for (int i = 0; i < 4; i++) {
#pragma unroll
        for (int j = 0; j < 8; j++) {
            c[16 * i * pitch + 4 * j] = make_float2(sums[i][j][0], sums[i][j][1]);
            c[(16 * i + 8) * pitch + 4 * j] = make_float2(sums[i][j][2], sums[i][j][3]);
        }
    }
}

// With WMMA, in two stages whose rows are padded

constexpr int PITCH = DEPTH + PIECE;

__device__ inline void copy_padded(half *tile, const half *from, int k)
{
#pragma unroll
    for (int round = 0; round < TILE * DEPTH / PIECE / THREADS; round++) {
        const int piece = round * THREADS + threadIdx.x;
        const int x = piece % (DEPTH / PIECE) * PIECE, y = piece / (DEPTH / PIECE);
        copy_piece(tile + y * PITCH + x, from + y * k + x);
    }
}

template <bool PORTED>
__global__ void __launch_bounds__(THREADS, 2)
    product_wmma(float *__restrict__ c, const half *__restrict__ a, const half *__restrict__ b,
                 int m, int n, int k)
{
    using namespace nvcuda;
    __shared__ __align__(128) half left[2][TILE * PITCH], right[2][TILE * PITCH];
    const int warp = threadIdx.x / 32;
    const int top = warp / 2 * WARP_TILE, side = warp % 2 * WARP_TILE, steps = k / DEPTH;
    a += (size_t)blockIdx.y * TILE * k;
    b += (size_t)blockIdx.x * TILE * k;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums[4][4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
#pragma unroll
        for (int j = 0; j < 4; j++) {
            wmma::fill_fragment(sums[i][j], 0.0f);
        }
    }
    if (steps > 0) {
        copy_padded(left[0], a, k);
        copy_padded(right[0], b, k);
    }
    commit();
    for (int step = 0; step < steps; step++) {
        wait<0>();
        __syncthreads();
        const int stage = step & 1;
        if (step + 1 < steps) {
            copy_padded(left[stage ^ 1], a + (step + 1) * DEPTH, k);
            copy_padded(right[stage ^ 1], b + (step + 1) * DEPTH, k);
        }
        commit();
#pragma unroll
        for (int x = 0; x < DEPTH; x += 16) {
            wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> rows[4];
            wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> columns[4];
#pragma unroll
            for (int i = 0; i < 4; i++) {
                wmma::load_matrix_sync(rows[i], &left[stage][(top + 16 * i) * PITCH + x], PITCH);
                wmma::load_matrix_sync(columns[i], &right[stage][(side + 16 * i) * PITCH + x],
                                       PITCH);
            }
#pragma unroll
            for (int i = 0; i < 4; i++) {
#pragma unroll
                for (int j = 0; j < 4; j++) {
                    wmma::mma_sync(sums[i][j], rows[i], columns[j], sums[i][j]);
                }
            }
        }
    }
    c += (size_t)(blockIdx.y * TILE + top) * n + blockIdx.x * TILE + side;
#pragma unroll
    for (int i = 0; i < 4; i++) {
#pragma unroll
        for (int j = 0; j < 4; j++) {
            wmma::store_matrix_sync(c + 16 * i * n + 16 * j, sums[i][j], n, wmma::mem_row_major);
        }
    }
}
