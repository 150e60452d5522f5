// A small program for the tests that build it in many ways. With the argument "race", its threads
// race. It checks no error.
#include <cstdio>

__managed__ int sum;

#ifdef LINKED
__device__ int twice(int value);
#else
#include "twice.cu"
#endif

static __global__ void add_up()
{
    atomicAdd(&sum, twice(threadIdx.x));
}

__global__ void overwrite(int *value)
{
    *value = threadIdx.x;
}

int main(int argc, char **)
{
    sum = 1000;
    add_up<<<1, 10>>>();
    if (argc > 1) {
        int *value;
        cudaMalloc(&value, sizeof *value);
        overwrite<<<1, 64>>>(value);
    }
    cudaDeviceSynchronize();
    printf("sum %d\n", sum);
}
