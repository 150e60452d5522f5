// Kernels for attribute_app.c that need compute capability 9.0. Each that has a port adds its input
// to its output, where the port adds 100 times that.
#define ADDS(name)                                                                                 \
    name(float *out, const float *in, int n)                                                       \
    {                                                                                              \
        int i = blockIdx.x * blockDim.x + threadIdx.x;                                             \
        cudaGridDependencySynchronize();                                                           \
        if (i < n) {                                                                               \
            out[i] += in[i];                                                                       \
        }                                                                                          \
    }

extern "C" {
__global__ void ADDS(bump);
__global__ void ADDS(unported);
__global__ void __launch_bounds__(32) ADDS(bounded);
#if __CUDACC_VER_MAJOR__ >= 13
__block_size__((64, 1, 1)) __global__ void ADDS(sized);
__block_size__((32, 1, 1), (2, 1, 1)) __global__ void ADDS(clustered);
#endif

// Lets its dependents start, and writes their input some milliseconds later.
__global__ void produce(float *, float *in, int)
{
    cudaTriggerProgrammaticLaunchCompletion();
    for (long long start = clock64(); clock64() - start < 5000000;) {
    }
    in[blockIdx.x * blockDim.x + threadIdx.x] = 2;
}

// Waits for a later launch to write `out`, and spoils that if it has not after some seconds.
__global__ void await(volatile float *out, float *, int)
{
    for (long long start = clock64(); !out[0] && clock64() - start < 6000000000;) {
    }
    if (!out[0]) {
        out[1] = NAN;
    }
}
}
