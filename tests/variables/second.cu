#include "scale.cuh"

void scale_in_second_file(int value, int *out)
{
    cudaMemcpyToSymbol(factor, &value, sizeof value);
    scale<<<1, 1>>>(out);
}

__managed__ int tally;

__global__ void count()
{
    atomicAdd(&tally, 1);
}

int count_in_second_file()
{
    count<<<1, 3>>>();
    cudaDeviceSynchronize();
    return tally;
}
