// Launches each kernel once, on 96 values from 1 to 2. ports.rs has the ports.
constexpr int N = 96;

__constant__ double lowest = 0.25;

__device__ int global_index()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void pressure(double *x, const double *density, int n, double gamma)
{
    int i = global_index();
    if (i < n) {
        x[i] = pow(density[i], gamma) + log(x[i]) * exp(-density[i]);
    }
}

// It changes nothing in the captured launch.
__global__ void raise_to(double *x, int n)
{
    int i = global_index();
    if (i < n && x[i] < lowest) {
        x[i] = lowest;
    }
}

__global__ void gather(double *x, const double *from, const int *index, int n)
{
    int i = global_index();
    if (i < n) {
        x[i] = from[index[i]];
    }
}

__global__ void look_up(double *x, const double *table, int n)
{
    int i = global_index();
    if (i < n) {
        x[i] = table[static_cast<int>(x[i])];
    }
}

// The sum nearly cancels, so the order of its terms changes all of its digits.
__global__ void add_up(double *sum, const double *x, int n)
{
    int i = global_index();
    if (i < n) {
        atomicAdd(sum, x[i]);
        atomicAdd(sum, -x[n - 1 - i]);
    }
}

int main()
{
    double *x, *y, *z, *sum;
    int *index;
    cudaMallocManaged(&x, N * sizeof *x);
    cudaMallocManaged(&y, N * sizeof *y);
    cudaMallocManaged(&z, N * sizeof *z);
    cudaMallocManaged(&sum, sizeof *sum);
    cudaMallocManaged(&index, N * sizeof *index);
    *sum = 0.0;
    for (int i = 0; i < N; i++) {
        x[i] = 1.0;
        z[i] = 0.0;
        y[i] = 1.0 + 1.0 * i / N;
        index[i] = i * 7 % N;
    }
    raise_to<<<2, 64>>>(y, N);
    add_up<<<2, 64>>>(sum, y, N);
    gather<<<2, 64>>>(z, x, index, N);
    look_up<<<2, 64>>>(x, y, N);
    pressure<<<2, 64>>>(x, y, N, 1.4);
    return cudaDeviceSynchronize() != cudaSuccess;
}
