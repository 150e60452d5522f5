// Launches one kernel, which computes something else with -DOTHER, and has twelve more.
__constant__ double offset;

__global__ void step(double *a, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
#ifdef OTHER
        a[i] = (a[i] + 2) * 3 + offset + offset;
#else
        a[i] = (a[i] + 1) * 3 + offset + offset;
#endif
    }
}

template <int number> __global__ void spare(int *out)
{
    *out = number;
}

void (*spares[])(int *) = {spare<0>, spare<1>, spare<2>, spare<3>, spare<4>,  spare<5>,
                           spare<6>, spare<7>, spare<8>, spare<9>, spare<10>, spare<11>};

int main()
{
    double *a;
    cudaMalloc(&a, 32 * sizeof *a);
    cudaMemset(a, 0, 32 * sizeof *a);
    step<<<1, 32>>>(a, 32);
    return cudaDeviceSynchronize();
}
