// app N [graph]: scales N values in four steps, and prints the first.
// N may also be a file that holds the number.
#include <cstdio>
#include <cstdlib>

#ifdef REBUILT
__global__ void bystander(double *a)
{
    printf("%g\n", sin(*a));
}
#endif

#ifdef CHANGED
#define FACTOR 1.75
#else
#define FACTOR 1.5
#endif

__global__ void scale(double *a, int n, int step)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        a[i] *= step == 2 && n > 100 ? FACTOR : 1.5;
    }
}

int main(int count, char **words)
{
    int n = atoi(words[1]);
    if (FILE *file = n ? nullptr : fopen(words[1], "r"); file && fscanf(file, "%d", &n) != 1) {
        return 1;
    }
    double *a;
    cudaMallocManaged(&a, n * sizeof *a);
    for (int i = 0; i < n; i++) {
        a[i] = 1;
    }
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    if (count > 2) {
        cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    }
    for (int step = 0; step < 4; step++) {
        scale<<<(n + 63) / 64, 64, 0, stream>>>(a, n, step);
    }
    if (count > 2) {
        cudaGraph_t graph;
        cudaGraphExec_t runnable;
        cudaStreamEndCapture(stream, &graph);
        cudaGraphInstantiate(&runnable, graph);
        cudaGraphLaunch(runnable, stream);
    }
    return cudaDeviceSynchronize() || printf("%.17g\n", a[0]) < 0;
}
