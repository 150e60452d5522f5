// dependent CASE...: programmatic dependent launch, in a program that runs on older GPUs too.
#include "host.cuh"

constexpr int N = 512;

__global__ void scale(float *x, float factor, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        x[i] *= factor;
    }
}

// It lets the next kernel start long before it writes.
__global__ void produce(float *y, const float *x, int n, int pauses)
{
#if __CUDA_ARCH__ >= 900
    cudaTriggerProgrammaticLaunchCompletion();
#endif
    for (int pause = 0; pause < pauses; pause++) {
        __nanosleep(100000);
    }
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        y[i] = x[i] + 1.0f;
    }
}

__global__ void consume(float *x, const float *y, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
#endif
    if (i < n) {
        x[i] = y[n - 1 - i] * 0.5f;
    }
}

static void plain()
{
    float *x = numbers<float>(N);
    for (int i = 0; i < 3; i++) {
        scale<<<N / 128, 128>>>(x, 1.5f, N);
    }
    print_hash(x, N);
}

static void in_graph()
{
    float *x = numbers<float>(N);
    launch_as_graph([&](cudaStream_t stream) { scale<<<N / 128, 128, 0, stream>>>(x, 1.5f, N); });
    print_hash(x, N);
}

static void enqueue_chain(cudaStream_t stream, float *x, float *y)
{
    cudaDeviceProp device;
    MUST(cudaGetDeviceProperties(&device, 0));
    cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {N / 128, 128, 0, stream, &early, device.major >= 9};
    for (int i = 0; i < 4; i++) {
        produce<<<N / 128, 128, 0, stream>>>(y, x, N, 10);
        MUST(cudaLaunchKernelEx(&config, consume, x, y, N));
    }
}

static void chain()
{
    cudaStream_t stream;
    MUST(cudaStreamCreate(&stream));
    float *x = numbers<float>(N);
    enqueue_chain(stream, x, numbers<float>(N));
    print_hash(x, N);
}

static void chain_in_graph()
{
    float *x = numbers<float>(N), *y = numbers<float>(N);
    launch_as_graph([&](cudaStream_t stream) { enqueue_chain(stream, x, y); });
    print_hash(x, N);
}

int main(int argc, char **argv)
{
    const Case cases[] = {
        {"plain", plain}, {"graph", in_graph}, {"chain", chain}, {"edges", chain_in_graph}};
    return run_cases(cases, argc, argv);
}
