// A library that app.cu opens.
struct Span {
    int first, count;
};

__global__ void tick(double *values, Span span)
{
    if (threadIdx.x < span.count) {
        values[span.first + threadIdx.x] += 1;
    }
}

extern "C" void run(double *values, int count)
{
    tick<<<1, count>>>(values, {0, count});
    cudaDeviceSynchronize();
}
