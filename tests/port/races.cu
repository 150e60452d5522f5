// The kernels whose names begin with `racy` have a fault that their indices show.
__global__ void racy_sum(double *total, const double *x, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        *total += x[i];
    }
}

__global__ void racy_smooth(double *u, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i > 0 && i < n) {
        u[i] = 0.5 * (u[i] + u[i - 1]);
    }
}

__global__ void racy_tile(double *out)
{
    __shared__ double tile[64];
    out[threadIdx.x] = tile[threadIdx.x];
}

__global__ void one_thread_sums(double *total, const double *x, int n)
{
    for (int i = 0; i < n && blockIdx.x * blockDim.x + threadIdx.x == 0; i++) {
        *total += x[i];
    }
}

__global__ void smooths_after_barrier(double *u)
{
    const double before = u[threadIdx.x + 1];
    __syncthreads();
    u[threadIdx.x] = before;
}

__global__ void smooths_even_cells(double *u)
{
    if (threadIdx.x % 2 == 0) {
        u[threadIdx.x] = u[threadIdx.x + 1];
    }
}
