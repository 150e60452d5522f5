// Two source files for -rdc: with -DCALLEE, the function that the kernel calls. Each has its own
// copy of the tables of sin.
#ifdef CALLEE
__device__ double wave(double x)
{
    return (x * x + sin(x)) * x;
}
#else
__device__ double wave(double x);

__global__ void ripple(double *x)
{
    int i = threadIdx.x;
    x[i] = wave(x[i]) - sin(x[i] + 1.0);
}

int main()
{
    double *x;
    cudaMallocManaged(&x, 64 * sizeof *x);
    for (int i = 0; i < 64; i++) {
        x[i] = 7.0 / (i + 3);
    }
    ripple<<<1, 64>>>(x);
    return cudaDeviceSynchronize();
}
#endif
