// usage: promises KERNEL X Y    Launches a kernel that promises.rs replaces, and prints its result.
#include <cstdio>
#include <cstdlib>
#include <string>

struct Cells {
    int *first;
    int head;
};

struct __attribute__((packed)) Packed {
    unsigned char tag;
    int rows;
};

__constant__ int offset = 10000;

#define SAFE_KERNELS(X)                                                                            \
    X(remainder)                                                                                   \
    X(quotient)                                                                                    \
    X(report_divides)                                                                              \
    X(offset_gather) X(empty_table) X(gather_loop) X(gather_pairs) X(strided_walk) X(long_walk)

namespace empty
{
#define DEFINE(name)                                                                               \
    __global__ void name(int *, const int *, int, int, int)                                        \
    {                                                                                              \
    }
SAFE_KERNELS(DEFINE)
} // namespace empty

__global__ void beside_variable(Cells, int *out, size_t, size_t)
{
    *out = offset;
}
__global__ void beyond_buffer(Cells, int *, size_t, size_t)
{
}
__global__ void through_buffer(const unsigned long long *, int *, size_t, size_t)
{
}
__global__ void packed_extent(Packed, int *)
{
}

template <typename T> static T *on_device(const T *values, size_t count)
{
    T *copy;
    cudaMalloc(&copy, count * sizeof(T));
    cudaMemcpy(copy, values, count * sizeof(T), cudaMemcpyHostToDevice);
    return copy;
}

int main(int, char **arguments)
{
    const int n = 20;
    std::string name = arguments[1];
    int x = atoi(arguments[2]), y = atoi(arguments[3]), result = -1, counting[n];
    for (int i = 0; i < n; i++) {
        counting[i] = i;
    }
    int *a = on_device(counting, n), *out = on_device(&result, 1);
#define LAUNCH(kernel)                                                                             \
    if (name == #kernel) {                                                                         \
        empty::kernel<<<1, 1>>>(out, a, n, x, y);                                                  \
    }
    SAFE_KERNELS(LAUNCH)
    if (name == "beside_variable") {
        beside_variable<<<1, 1>>>({a, 2}, out, x, y);
    } else if (name == "beyond_buffer") {
        beyond_buffer<<<1, 1>>>({a, 2}, out, x, y);
    } else if (name == "through_buffer") {
        through_buffer<<<1, 1>>>((unsigned long long *)on_device(&a, 1), out, x, y);
    } else if (name == "packed_extent") {
        packed_extent<<<1, 1>>>({(unsigned char)x, y}, out);
    }
    cudaError_t error = cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
    printf("result %d.\n", result);
    return error != cudaSuccess;
}
