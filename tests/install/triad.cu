// A user's program, with neither MPI nor HDF5. It prints 64 numbers.
#include <cstdio>
#include <initializer_list>

__global__ void triad(double *a, const double *b, const double *c, double s, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        a[i] = b[i] + s * c[i];
    }
}

int main()
{
    const int n = 64;
    double values[n], *a, *b, *c;
    for (int i = 0; i < n; i++) {
        values[i] = 1.0 / (i + 1);
    }
    for (double **buffer : {&a, &b, &c}) {
        cudaMalloc(buffer, sizeof values);
        cudaMemcpy(*buffer, values, sizeof values, cudaMemcpyHostToDevice);
    }
    triad<<<2, n / 2>>>(a, b, c, 3.0, n);
    if (cudaMemcpy(values, a, sizeof values, cudaMemcpyDeviceToHost) != cudaSuccess) {
        return 1;
    }
    for (double value : values) {
        printf("%.17g\n", value);
    }
}
