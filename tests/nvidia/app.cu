// Something for NVIDIA's tools to look at. With an argument, it calls the other kernel.
#include <cstdio>

extern "C" __global__ void scale(double *values, double by, int count)
{
    if (threadIdx.x < count) {
        values[threadIdx.x] *= by;
    }
}

__global__ void poke(double *values, int at)
{
    values[at] = 1;
}

int main(int argc, char **)
{
    double *values;
    cudaMallocManaged(&values, 32 * sizeof *values);
    values[0] = 3;
    if (argc > 1) {
        poke<<<1, 1>>>(values, 31);
    } else {
        scale<<<1, 32>>>(values, 2, 32);
    }
    if (cudaDeviceSynchronize()) {
        return 1;
    }
    std::printf("result %g\n", values[0]);
    return 0;
}
