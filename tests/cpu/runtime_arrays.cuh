// The cases of runtime_api.cu for CUDA arrays.

// Three of the copies are deprecated, and still common.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

__global__ void sample_box(int *values, cudaTextureObject_t texture)
{
    int x = threadIdx.x % 4, y = threadIdx.x / 4 % 4, z = threadIdx.x / 16;
    values[threadIdx.x] = tex3D<int2>(texture, x, y, z).y;
}

__global__ void sample_plane(int *values, cudaTextureObject_t texture)
{
    values[threadIdx.x] = tex2D<short>(texture, threadIdx.x % 8, threadIdx.x / 8);
}

static cudaTextureObject_t texture_of(cudaArray_t array,
                                      cudaTextureFilterMode filter = cudaFilterModePoint)
{
    cudaResourceDesc resource = {cudaResourceTypeArray};
    resource.res.array.array = array;
    cudaTextureDesc sampling = {{cudaAddressModeBorder, cudaAddressModeClamp, cudaAddressModeClamp},
                                filter};
    cudaTextureObject_t texture;
    MUST(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    return texture;
}

template <typename T> static cudaArray_t array_of(size_t x, size_t y, size_t z)
{
    cudaChannelFormatDesc format = cudaCreateChannelDesc<T>();
    cudaArray_t array;
    MUST(cudaMalloc3DArray(&array, &format, make_cudaExtent(x, y, z)));
    return array;
}

CASE(array_rows)
{
    short given[n], back[n] = {};
    for (int i = 0; i < n; i++) {
        given[i] = -i;
    }
    cudaArray_t first = array_of<short>(7, 5, 0), second = array_of<short>(7, 5, 0);
    MUST(cudaMemcpy2DToArray(first, 0, 0, given, 16, 14, 5, cudaMemcpyHostToDevice));
    // The older calls run on from row to row: here from (5, 1) to (1, 3).
    MUST(cudaMemcpyToArray(first, 10, 1, given + 50, 22, cudaMemcpyHostToDevice));
    MUST(cudaMemcpyArrayToArray(second, 0, 0, first, 0, 0, 70));
    MUST(cudaMemcpy2DArrayToArray(second, 2, 4, first, 4, 0, 4, 1));
    MUST(cudaMemcpy2DToArrayAsync(second, 12, 0, given + 63, 2, 2, 1, cudaMemcpyDefault, 0));
    const short expected[5][7] = {{0, 1, 2, 3, 4, 5, 63},
                                  {8, 9, 10, 11, 12, 50, 51},
                                  {52, 53, 54, 55, 56, 57, 58},
                                  {59, 60, 26, 27, 28, 29, 30},
                                  {32, 2, 3, 35, 36, 37, 38}};
    int *values = zeros();
    cudaTextureObject_t texture = texture_of(second);
    sample_plane<<<1, n>>>(values, texture);
    for (int i = 0; i < n; i++) {
        EXPECT(-fetch(values + i), i % 8 == 7 ? 0 : expected[i < 40 ? i / 8 : 4][i % 8]);
    }
    MUST(cudaMemcpy2DFromArray(back, 8, second, 2, 3, 4, 2, cudaMemcpyDeviceToHost));
    MUST(cudaMemcpyFromArray(back + 8, second, 12, 0, 4, cudaMemcpyDeviceToHost));
    EXPECT(back[0] * 100 + back[5], -6003);
    EXPECT(back[8] * 100 + back[9], -6308);
    MUST(cudaDestroyTextureObject(texture));
    MUST(cudaFreeArray(first));
    MUST(cudaFreeArray(second));
    MUST(cudaFreeArray(nullptr));
}

CASE(array_boxes)
{
    int2 given[n];
    for (int i = 0; i < n; i++) {
        given[i] = {0, i};
    }
    cudaArray_t array = array_of<int2>(4, 4, 4);
    cudaChannelFormatDesc format;
    cudaExtent extent;
    MUST(cudaArrayGetInfo(&format, &extent, nullptr, array));
    EXPECT(format.x + format.y + format.z + format.f, 64 + cudaChannelFormatKindSigned);
    EXPECT(extent.width * extent.height * extent.depth, n);
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = make_cudaPitchedPtr(given, 4 * sizeof *given, 4, 4);
    copy.dstArray = array;
    copy.extent = extent;
    copy.kind = cudaMemcpyHostToDevice;
    MUST(cudaMemcpy3D(&copy));

    // With an array at one end, both places count texels. This copy is a node of a graph.
    copy.srcPos = make_cudaPos(1, 0, 0);
    copy.dstPos = make_cudaPos(2, 3, 1);
    copy.extent = make_cudaExtent(2, 1, 2);
    cudaGraph_t graph;
    cudaGraphNode_t node;
    cudaGraphExec_t executable;
    MUST(cudaGraphCreate(&graph, 0));
    MUST(cudaGraphAddMemcpyNode(&node, graph, nullptr, 0, &copy));
    MUST(cudaGraphMemcpyNodeGetParams(node, &copy));
    EXPECT(copy.dstArray, array);
    EXPECT(copy.srcPos.x * 100 + copy.dstPos.x * 10 + copy.extent.width, 122);
    MUST(cudaGraphInstantiate(&executable, graph));
    MUST(cudaGraphLaunch(executable, 0));
    int *values = zeros();
    sample_box<<<1, n>>>(values, texture_of(array));
    for (int i = 0; i < n; i++) {
        EXPECT(fetch(values + i), i / 2 == 15 || i / 2 == 23 ? i - 29 : i);
    }
}

CASE(array_errors)
{
    float host[n] = {};
    cudaArray_t array = array_of<float>(4, 4, 0), other;
    const cudaMemcpyKind in = cudaMemcpyHostToDevice;
    EXPECT(cudaMemcpy2DToArray(array, 4, 0, host, 16, 16, 1, in), cudaErrorInvalidValue);
    EXPECT(cudaMemcpy2DToArray(array, 0, 3, host, 16, 16, 2, in), cudaErrorInvalidValue);
    EXPECT(cudaMemcpy2DToArray(array, 0, 0, host, 8, 16, 2, in), cudaErrorInvalidPitchValue);
    EXPECT(cudaMemcpyToArray(array, 0, 1, host, 64, in), cudaErrorInvalidValue);
    EXPECT(cudaMemcpy2DToArray(array, 0, 0, host, 16, 16, 1, cudaMemcpyDeviceToHost),
           cudaErrorInvalidMemcpyDirection);
    cudaChannelFormatDesc format = cudaCreateChannelDesc(32, 32, 32, 0, cudaChannelFormatKindFloat);
    EXPECT(cudaMallocArray(&other, &format, 4, 4), cudaErrorInvalidChannelDescriptor);
    format = cudaCreateChannelDesc<float>();
    cudaDeviceProp device;
    MUST(cudaGetDeviceProperties(&device, 0));
    EXPECT(cudaMallocArray(&other, &format, device.maxTexture1D + 1), cudaErrorInvalidValue);
    EXPECT(cudaMallocArray(&other, &format, 1, device.maxTexture2D[1] + 1), cudaErrorInvalidValue);
    EXPECT(cudaMalloc3DArray(&other, &format, make_cudaExtent(4, 0, 4)), cudaErrorInvalidValue);
    MUST(cudaMallocArray(&other, &format, device.maxTexture1D));
    MUST(cudaMalloc3DArray(&other, &format, make_cudaExtent(1, 1, device.maxTexture3D[2])));
    MUST(cudaMalloc3DArray(&other, &format, make_cudaExtent(1, 1, device.maxTexture2DLayered[2]),
                           cudaArrayLayered));
}

CASE(lacking_filter)
{
    texture_of(array_of<float>(4, 4, 0), cudaFilterModeLinear);
}
