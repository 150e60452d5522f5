// Kernels that ferry's model of nvcc fuses otherwise than nvcc does, or that are hard to pair,
// and one for wrong ports.
#include <cstdlib>

__device__ inline double flux(double d, double v, double p, double e, double g)
{
    double c = sqrt(g * p / d), s = v * v * 0.5 + e * d;
    return (s + p * c) * v - d * c * e + pow(p, g) * exp(-v * v);
}

__global__ void fluxes(double *o, const double *x, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        o[i] = x[i] + flux(x[i] + 1, x[n - 1 - i], x[i] * 3, x[i] * x[i], 1.4);
    }
}

// nvcc sinks the subtraction below the branch, so nothing is fused.
__global__ void damp(double *o, const double *x, int *alarm, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        double a = x[i], b = x[n - 1 - i], z = o[i];
        double keep = 1.0 - a * b;
        if (z < -100.0) {
            *alarm = i;
        }
        o[i] = keep * z;
    }
}

// Both sums of squares have the same terms, and only the second is fused.
__global__ void twice(double *o, const double *x, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        double a = x[i], b = x[n - 1 - i], aa = a * a, bb = b * b;
        double ratio = aa / bb / (aa + bb);
        a = fmax(1e-16, a);
        b = fmax(1e-16, b);
        o[i] = ratio + sqrt(a * a + b * b);
    }
}

__global__ void bessel(double *o, const double *x, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        o[i] = y1(x[i]);
    }
}

// The coefficients are loaded inside a loop that has a barrier.
__constant__ float c[5] = {.1f, .2f, .3f, .4f, .7f};

__global__ void sweep(float *o, const float *a, int n, int steps)
{
    int i = threadIdx.x;
    for (int z = 0; z < steps; z++) {
        float current = a[z * n + i];
        __syncthreads();
        float v = c[0] * current;
        for (int j = 1; j <= 4; j++) {
            v += c[j] * (a[z * n + i + j] + a[z * n + i + 2 * j]);
        }
        o[z * n + i] = v;
    }
}

__global__ void limit(double *flux, const double *x, int nx, int ny)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y * blockDim.y + threadIdx.y;
    double left = x[j * nx + i], right = x[j * nx + i + 1];
    double slope = fmin(left, right);
    double scale = exp(left - right);
    flux[j * nx + i] = slope / 3.0;
    flux[(ny + j) * nx + i] = i == 17 && j == 3 ? (left + right) * scale : 0.0;
}

int main()
{
    const int n = 512;
    double *x, *o;
    float *a, *b;
    int *alarm;
    cudaMallocManaged(&x, n * sizeof *x);
    cudaMallocManaged(&o, n * sizeof *o);
    cudaMallocManaged(&a, n * sizeof *a);
    cudaMallocManaged(&b, n * sizeof *b);
    cudaMallocManaged(&alarm, sizeof *alarm);
    for (int i = 0; i < n; i++) {
        x[i] = drand48();
        a[i] = 1.f / (i + 3);
    }
    fluxes<<<4, 128>>>(o, x, n);
    damp<<<4, 128>>>(o, x, alarm, n);
    twice<<<4, 128>>>(o, x, n);
    bessel<<<4, 128>>>(o, x, n);
    sweep<<<1, 64>>>(b, a, 64, 7);
    limit<<<dim3(2, 2), dim3(16, 2)>>>(o, x, 32, 4);
    return cudaDeviceSynchronize();
}
