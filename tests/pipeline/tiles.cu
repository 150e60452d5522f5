// The originals of tiles.rs and wrong.rs. The argument names the kernel to launch, and a second one
// moves its input by so many elements.
#include "../kernels/cases.cuh"

#include <cuda_pipeline.h>
#include <string>

// It leaves out the last column.
__global__ void row_sums(float *sums, const float *a, int n, int rows)
{
    int row = INDEX(x);
    float sum = 0;
    for (int k = 0; row < rows && k < n - 1; k++) {
        sum += a[row * n + k] * (k % 7);
    }
    sums[row] = sum;
}

__global__ void product(float *c, const float *a, const float *b, int n)
{
    float sum = 0;
    for (int k = 0; k < n; k++) {
        sum += a[INDEX(y) * n + k] * b[k * n + INDEX(x)];
    }
    c[INDEX(y) * n + INDEX(x)] = sum;
}

__global__ void mirrored(int *sums, const short *values, int n)
{
    int sum = 0;
    for (int k = 255 - threadIdx.x; k < n; k += 256) {
        sum = 3 * sum + values[k];
    }
    sums[threadIdx.x] = sum;
}

// Each thread passes a word to another warp. With `waits` it is correct.
__global__ void pass_on(int *out, const int *values, int waits)
{
    __shared__ int words[64];
    __pipeline_memcpy_async(&words[threadIdx.x], &values[threadIdx.x], sizeof(int));
    __pipeline_commit();
    if (waits) {
        __pipeline_wait_prior(0);
    }
    __syncthreads();
    out[threadIdx.x] = words[63 - threadIdx.x];
}

// The target of the store passes through a copy.
__global__ void follow(int *const *targets, int *own)
{
    __shared__ int *staged[64];
    staged[32 + threadIdx.x] = own + threadIdx.x;
    __pipeline_memcpy_async(&staged[threadIdx.x], &targets[threadIdx.x], sizeof(int *));
    __pipeline_commit();
    __pipeline_wait_prior(0);
    *staged[threadIdx.x + 32 * (threadIdx.x % 2)] += 1;
}

__global__ void sample(float *out, cudaTextureObject_t box, cudaTextureObject_t layers)
{
    float x = (threadIdx.x % 8 - 1.5f) / 5;
    out[threadIdx.x] = tex3D<float>(box, x, threadIdx.x / 8 * 0.2f, -x) +
                       1000 * tex2DLayered<float>(layers, x, 0.5f, threadIdx.x % 3);
}

static cudaTextureObject_t texture_of(float *texels, unsigned flags)
{
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaMemcpy3DParms copy = {};
    copy.extent = make_cudaExtent(5, 4, 3);
    copy.srcPtr = make_cudaPitchedPtr(texels, 5 * sizeof *texels, 5, 4);
    copy.kind = cudaMemcpyDefault;
    CHECK(cudaMalloc3DArray(&copy.dstArray, &format, copy.extent, flags));
    CHECK(cudaMemcpy3D(&copy));
    cudaResourceDesc resource = {cudaResourceTypeArray};
    resource.res.array.array = copy.dstArray;
    cudaTextureDesc sampling = {
        {cudaAddressModeWrap, cudaAddressModeBorder, cudaAddressModeMirror}};
    sampling.normalizedCoords = true;
    cudaTextureObject_t texture;
    CHECK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    return texture;
}

int main(int argc, char **argv)
{
    std::string name = argc > 1 ? argv[1] : "";
    int shift = argc > 2 ? atoi(argv[2]) : 0;
    if (name == "row_sums") {
        CASE(row_sums, 2, 64, whole<float>(128), whole<float>(76 * 100 + shift) + shift, 76, 100);
    } else if (name == "product") {
        CASE(product, dim3(3, 3), dim3(16, 16), whole<float>(48 * 48), whole<float>(48 * 48, 100),
             whole<float>(48 * 48, 100), 48 - shift);
    } else if (name == "mirrored") {
        CASE(mirrored, 1, 256, whole<int>(256), whole<short>(1001 + shift) + shift, 1001);
    } else if (name == "pass_on" || name == "no_wait") {
        CASE(pass_on, 1, 64, whole<int>(64), whole<int>(64) + shift, name == "pass_on");
    } else if (name == "follow") {
        int *words = whole<int>(32), **targets;
        CHECK(cudaMallocManaged(&targets, 32 * sizeof *targets));
        for (int i = 0; i < 32; i++) {
            targets[i] = words + 31 - i;
        }
        CASE(follow, 1, 32, targets, whole<int>(32));
    } else if (name == "sample") {
        CASE(sample, 1, 64, whole<float>(64), texture_of(whole<float>(60), 0),
             texture_of(whole<float>(60), cudaArrayLayered));
    } else {
        return 2;
    }
}
