// Kernels whose ports panic, or whose launches break what the ports rest on. The program ignores
// CUDA's errors.
#pragma once
#include "buffers.cuh"
#include "primitives.cuh"
#include "unordered.cuh"

#include <string>

__global__ void faulty(int *out, const int *table, int n, int fault)
{
}
__global__ void bad_view(int *u, int n, int first, int stride, int width)
{
}
__global__ void flat_square(int *u, int nx, int ny)
{
}
__global__ void read_alike(const int *a, const int *b, int n, int m)
{
}
__global__ void pairs(int *u, const int *table, int step, int first)
{
}
__global__ void inferred(int *u)
{
}

__global__ void wrong(int *out)
{
    out[threadIdx.x] = 1;
}

inline void run_control()
{
    CASE(wrong, 1, 4, whole<int>(4));
}

inline void run_fault(const std::string &name)
{
    int *u = whole<int>(128), *table = whole<int>(128);
    double *reals = whole<double>(128);
    if (isdigit(name[0])) {
        faulty<<<2, 64>>>(u, table, 128, std::stoi(name));
    } else if (name == "overlapping_rows") {
        bad_view<<<1, dim3(8, 4)>>>(u, 128, 0, 7, 8);
    } else if (name == "rows_past_the_end") {
        bad_view<<<1, dim3(8, 4)>>>(u, 128, 97, 8, 8);
    } else if (name == "two_threads_a_place") {
        row_a_block<<<2, dim3(32, 2)>>>(u, 32, 2);
    } else if (name == "rows_that_meet") {
        unfolded<<<1, 32>>>(u, table, 7, 3, 6);
    } else if (name == "half_a_pair") {
        pairs<<<1, 1>>>(u, table, 1, 0);
    } else if (name == "misaligned_pair") {
        pairs<<<1, 1>>>(u, table, 4, 1);
    } else if (name == "before_the_rest") {
        pairs<<<1, 1>>>(u, table + 8, 4, -2);
    } else if (name == "past_the_rest") {
        pairs<<<1, 1>>>(u, table + 126, 4, 2);
    } else if (name == "short_dynamic_memory") {
        reverse_blocks<<<1, 32, 32 * 12 - 1>>>(reals, u, 32);
    } else if (name == "misaligned_cast") {
        copy_within<<<1, 32>>>(reinterpret_cast<float *>(u + 65), reinterpret_cast<float *>(u), 4);
    } else if (name == "unordered_over_input") {
        scatter_fields<<<1, 32>>>(reinterpret_cast<Particle *>(reals), u, u + 1, 4);
    } else if (name == "extra_axis") {
        bad_view<<<dim3(1, 1, 2), dim3(8, 4)>>>(u, 128, 0, 8, 8);
    } else if (name == "negative_extents") {
        flat_square<<<1, 64>>>(u, -8, -8);
    } else if (name == "flat_on_a_plane") {
        flat_square<<<1, dim3(8, 8)>>>(u, 8, 8);
    } else if (name == "inferred_rank") {
        inferred<<<1, dim3(1, 8)>>>(u);
    } else if (name == "extents_that_read_alike") {
        read_alike<<<1, 1>>>(u, u, 3, -2);
    } else if (name == "shifted_in_place") {
        scale<<<1, 64>>>(reals, reals + 1, 2, 64);
    } else if (name == "atomics_over_input") {
        scatter<<<1, 4>>>(reals, reals + 9, u, (unsigned long long *)reals + 10, reals, table, 4,
                          9);
    } else if (name == "short_inner_buffer") {
        pressure<<<1, 4>>>({false, {8, 8}, reals + 65, {reals, reals}, 1.4});
    } else if (name == "plain_launch") {
        rotate<<<2, 64>>>(u, 1);
    }
    cudaDeviceSynchronize();
}
