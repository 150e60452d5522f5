// The kernels that launcher.c launches. ports.rs stands in for the first two.
__global__ void add(double *u, double amount, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        u[i] += amount;
    }
}

// Its loop makes it worth specialising.
__global__ void repeat(double *u, int times, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    for (int turn = 0; i < n && turn < times; turn++) {
        u[i] += 1;
    }
}

__global__ void unported(double *u, double amount, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        u[i] += amount;
    }
}
