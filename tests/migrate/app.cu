// app [alias] [jump] [idle] [fail]: launches scale and fall, and then what the words ask for.
// -DDRAG gives fall another body, and -DLESS leaves scale out.
#include <cstdio>
#include <cstring>

#ifndef LESS
__global__ void scale(double *to, const double *from, double factor, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        to[i] = factor * from[i];
    }
}
#endif

__global__ void fall(double *speed, double dt, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) {
        return;
    }
    double next = speed[i] - 9.81 * dt;
#ifdef DRAG
    next *= 0.75;
#endif
    // The terminal velocity, which this input never reaches.
    speed[i] = next < -55.0 ? -55.0 : next;
}

// Rust has no jump into a loop.
__global__ void jump(int *out, int n)
{
    int k = 0;
    if (n & 1) {
        goto inside;
    }
    while (k < n) {
        k += 2;
    inside:
        k += 3;
    }
    out[threadIdx.x] = k;
}

__global__ void clear(double *out)
{
    if (out[threadIdx.x] < 0) {
        out[threadIdx.x] = 0;
    }
}

static bool has(int argc, char **argv, const char *word)
{
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], word) == 0) {
            return true;
        }
    }
    return false;
}

int main(int argc, char **argv)
{
    const int n = 100;
    double *a, *b, *zeros;
    int *counts;
    cudaMallocManaged(&a, n * sizeof *a);
    cudaMallocManaged(&b, n * sizeof *b);
    cudaMallocManaged(&zeros, n * sizeof *zeros);
    cudaMallocManaged(&counts, n * sizeof *counts);
    for (int i = 0; i < n; i++) {
        a[i] = 0.1 * i;
        b[i] = zeros[i] = counts[i] = 0;
    }
#ifndef LESS
    scale<<<4, 32>>>(has(argc, argv, "alias") ? a : b, a, 1.5, n);
#endif
    fall<<<4, 32>>>(b, 0.01, n);
    if (has(argc, argv, "jump")) {
        jump<<<1, 32>>>(counts, 7);
    }
    if (has(argc, argv, "idle")) {
        clear<<<1, 32>>>(zeros);
    }
    if (cudaDeviceSynchronize() != cudaSuccess || has(argc, argv, "fail")) {
        puts("the deck is missing");
        return 3;
    }
    printf("%g %g\n", a[n - 1], b[n - 1]);
}
