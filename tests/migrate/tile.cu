// Without its barrier, this kernel still gives the right values if its threads run in order.
__global__ void spread(float *out)
{
    __shared__ float tile[64];
    tile[threadIdx.x] = out[threadIdx.x] + threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x / 2];
}

// Any one thread's value may stay.
__global__ void flag(int *out)
{
    *out = threadIdx.x + 1;
}

int main()
{
    float *out;
    cudaMalloc(&out, 64 * sizeof(float));
    cudaMemset(out, 0, 64 * sizeof(float));
    spread<<<1, 64>>>(out);
    flag<<<1, 64>>>(reinterpret_cast<int *>(out));
    return cudaDeviceSynchronize();
}
