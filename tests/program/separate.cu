// Compiled with -rdc. The host launches both kernels, and one of them also launches the other.
#include <cstdio>

__device__ double step_size = 1;

__global__ void child(double *values)
{
    values[threadIdx.x] += step_size;
}

__global__ void alone(double *values)
{
    values[threadIdx.x] += step_size;
}

__global__ void parent(double *values)
{
    child<<<1, 32>>>(values);
}

int main()
{
    double *values;
    cudaMallocManaged(&values, 32 * sizeof *values);
    cudaMemset(values, 0, 32 * sizeof *values);
    alone<<<1, 32>>>(values);
    child<<<1, 32>>>(values);
    parent<<<1, 1>>>(values);
    if (cudaDeviceSynchronize()) {
        return 1;
    }
    std::printf("mean %g\n", values[0]);
    return 0;
}
