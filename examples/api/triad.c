/* Loads a kernel file and launches its triad. */
#include <cuda_runtime_api.h>
#include <ferry/ferry.h>
#include <stdio.h>

enum {
    LENGTH = 1000,
    THREADS = 256
};

static double *managed(double value)
{
    double *values;
    if (cudaMallocManaged((void **)&values, LENGTH * sizeof *values, cudaMemAttachGlobal)) {
        return NULL;
    }
    for (int i = 0; i < LENGTH; i++) {
        values[i] = value;
    }
    return values;
}

int main(void)
{
    ferry_kernels *kernels;
    if (ferry_kernels_load("triad.ptx", &kernels) != FERRY_OK || cudaSetDevice(0)) {
        return 1;
    }
    double *a = managed(0), *b = managed(1), *c = managed(2), s = 3;
    int n = LENGTH;
    const unsigned grid[] = {(LENGTH + THREADS - 1) / THREADS, 1, 1}, block[] = {THREADS, 1, 1};
    void *arguments[] = {&a, &b, &c, &s, &n};
    if (ferry_kernels_launch(kernels, "triad", grid, block, 0, NULL, arguments, 5) != FERRY_OK ||
        ferry_kernels_wait(kernels, NULL) != FERRY_OK) {
        return 1;
    }
    double sum = 0;
    for (int i = 0; i < n; i++) {
        sum += a[i];
    }
    printf("sum %.1f\n", sum);
    ferry_kernels_unload(kernels);
    return 0;
}
