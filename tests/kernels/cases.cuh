// A case launches a kernel on fresh buffers and prints all that they then hold, so that a run with
// the Rust ports can be compared with one without.
#ifndef KERNELS_CASES_CUH
#define KERNELS_CASES_CUH

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#define CHECK(call) expect_success(call, #call)
#define CASE(kernel, grid, block, ...) (kernel<<<grid, block>>>(__VA_ARGS__), show(#kernel))
#define INDEX(axis) int(blockIdx.axis * blockDim.axis + threadIdx.axis)

inline void expect_success(cudaError_t error, const char *call)
{
    if (error != cudaSuccess) {
        fprintf(stderr, "%s failed: %s\n", call, cudaGetErrorName(error));
        exit(3);
    }
}

struct Held {
    unsigned char *bytes;
    size_t count, size;
};

inline std::vector<Held> held;

template <typename T, typename F> T *filled(int count, F value)
{
    T *data;
    CHECK(cudaMallocManaged(&data, count * sizeof(T)));
    for (int i = 0; i < count; i++) {
        data[i] = value(i);
    }
    held.push_back({reinterpret_cast<unsigned char *>(data), size_t(count), sizeof(T)});
    return data;
}

// Whole numbers from 0 to below `limit`. Sums and products of a few are exact, in any order.
template <typename T> T *whole(int count, int limit = 1000)
{
    static unsigned state = 1;
    return filled<T>(count, [=](int) {
        state = state * 1664525 + 1013904223;
        return T((state >> 8) % limit);
    });
}

inline void show(const char *name)
{
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
    for (const Held &buffer : held) {
        for (size_t i = 0; i < buffer.count; i++) {
            printf("%s buffer %d [%zu] ", name, int(&buffer - &held[0]), i);
            for (size_t byte = buffer.size; byte--;) {
                printf("%02x", buffer.bytes[i * buffer.size + byte]);
            }
            printf("\n");
        }
        CHECK(cudaFree(buffer.bytes));
    }
    held.clear();
}

#endif
