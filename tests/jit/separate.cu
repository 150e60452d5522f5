// Two source files for -rdc: with -DCALLEE, the function that the kernel calls, and the variable
// that both read. Each has a private variable of the same name.
#include <cstdio>

#ifdef CALLEE
__constant__ double offset;
static __device__ int own[1] = {3};

__device__ double scaled(double x)
{
    return x * own[0] + offset;
}

void set_offset(double value)
{
    cudaMemcpyToSymbol(offset, &value, sizeof value);
}
#else
extern __constant__ double offset;
static __device__ int own[1] = {1};
__device__ double scaled(double x);
void set_offset(double value);

__global__ void step(double *a, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        a[i] = scaled(a[i] + own[0]) + offset;
    }
}

int main()
{
    double host[32], *a;
    for (int i = 0; i < 32; i++) {
        host[i] = i;
    }
    cudaMalloc(&a, sizeof host);
    cudaMemcpy(a, host, sizeof host, cudaMemcpyHostToDevice);
    set_offset(0.25);
    step<<<1, 32>>>(a, 32);
    cudaError_t error = cudaMemcpy(host, a, sizeof host, cudaMemcpyDeviceToHost);
    printf("last %g\n", host[31]);
    return error;
}
#endif
