/* Copies and memsets. */
#include "cpu/runtime/runtime.h"

/* clang-format off */
FORWARD(BOUND, PTSZ(cudaMallocAsync), cuMemAllocAsync, CUdeviceptr *, size_t, CUstream)
FORWARD(BOUND, PTSZ(cudaMallocFromPoolAsync), cuMemAllocFromPoolAsync, CUdeviceptr *, size_t,
        CUmemoryPool, CUstream)
FORWARD(BOUND, PTSZ(cudaFreeAsync), cuMemFreeAsync, CUdeviceptr, CUstream)
FORWARD(BOUND, PTSZ(cudaStreamAttachMemAsync), cuStreamAttachMemAsync, CUstream, CUdeviceptr,
        size_t, unsigned)
FORWARD(BOUND, PTDS(cudaMemset), cuMemsetD8, CUdeviceptr, int, size_t)
FORWARD(BOUND, PTSZ(cudaMemsetAsync), cuMemsetD8Async, CUdeviceptr, int, size_t, CUstream)
FORWARD(BOUND, PTDS(cudaMemset2D), cuMemsetD2D8, CUdeviceptr, size_t, int, size_t, size_t)
FORWARD(BOUND, PTSZ(cudaMemset2DAsync), cuMemsetD2D8Async, CUdeviceptr, size_t, int, size_t, size_t,
        CUstream)

/* In the functions below, `stream` is NULL for a synchronous call. */
#define ON(stream, call, ...)                                                                      \
    ((stream) ? DRIVER(call##Async)(__VA_ARGS__, *(stream)) \
              : ferry_runtime_driver[FERRY_PER_THREAD].call_##call(__VA_ARGS__))
/* clang-format on */

static ferry_cuda_error copy_bytes(CUdeviceptr to, CUdeviceptr from, size_t size,
                                   enum cudaMemcpyKind kind, const CUstream *stream)
{
    switch (kind) {
    case cudaMemcpyHostToDevice:
        return ON(stream, cuMemcpyHtoD, to, (void *)from, size);
    case cudaMemcpyDeviceToHost:
        return ON(stream, cuMemcpyDtoH, (void *)to, from, size);
    case cudaMemcpyDeviceToDevice:
        return ON(stream, cuMemcpyDtoD, to, from, size);
    case cudaMemcpyHostToHost:
    case cudaMemcpyDefault:
        return ON(stream, cuMemcpy, to, from, size);
    default:
        return cudaErrorInvalidMemcpyDirection;
    }
}

RUNTIME_API PTDS(cudaMemcpy)(CUdeviceptr to, CUdeviceptr from, size_t size,
                             enum cudaMemcpyKind kind)
{
    return BOUND(copy_bytes(to, from, size, kind, NULL));
}

RUNTIME_API PTSZ(cudaMemcpyAsync)(CUdeviceptr to, CUdeviceptr from, size_t size,
                                  enum cudaMemcpyKind kind, CUstream stream)
{
    return BOUND(copy_bytes(to, from, size, kind, &stream));
}

/* `direction` is the kind of this copy when `other` is host memory. */
static ferry_cuda_error copy_symbol(const void *symbol, size_t offset, CUdeviceptr other,
                                    size_t size, enum cudaMemcpyKind direction,
                                    enum cudaMemcpyKind kind, const CUstream *stream)
{
    CUdeviceptr address;
    TRY(ferry_runtime_find_symbol(symbol, offset, size, &address, NULL));
    if (kind != direction && kind < cudaMemcpyDeviceToDevice) {
        return cudaErrorInvalidMemcpyDirection;
    }
    return direction == cudaMemcpyHostToDevice ? copy_bytes(address, other, size, kind, stream)
                                               : copy_bytes(other, address, size, kind, stream);
}

RUNTIME_API PTDS(cudaMemcpyToSymbol)(const void *symbol, CUdeviceptr from, size_t size,
                                     size_t offset, enum cudaMemcpyKind kind)
{
    return BOUND(copy_symbol(symbol, offset, from, size, cudaMemcpyHostToDevice, kind, NULL));
}

RUNTIME_API PTSZ(cudaMemcpyToSymbolAsync)(const void *symbol, CUdeviceptr from, size_t size,
                                          size_t offset, enum cudaMemcpyKind kind, CUstream stream)
{
    return BOUND(copy_symbol(symbol, offset, from, size, cudaMemcpyHostToDevice, kind, &stream));
}

RUNTIME_API PTDS(cudaMemcpyFromSymbol)(CUdeviceptr to, const void *symbol, size_t size,
                                       size_t offset, enum cudaMemcpyKind kind)
{
    return BOUND(copy_symbol(symbol, offset, to, size, cudaMemcpyDeviceToHost, kind, NULL));
}

RUNTIME_API PTSZ(cudaMemcpyFromSymbolAsync)(CUdeviceptr to, const void *symbol, size_t size,
                                            size_t offset, enum cudaMemcpyKind kind,
                                            CUstream stream)
{
    return BOUND(copy_symbol(symbol, offset, to, size, cudaMemcpyDeviceToHost, kind, &stream));
}

static ferry_cuda_error copy_box(const struct cudaMemcpy3DParms *given, const CUstream *stream)
{
    CUDA_MEMCPY3D copy;
    TRY(ferry_runtime_convert_copy(given, &copy));
    return ON(stream, cuMemcpy3D, &copy);
}

RUNTIME_API PTDS(cudaMemcpy3D)(const struct cudaMemcpy3DParms *copy)
{
    return BOUND(copy_box(copy, NULL));
}

RUNTIME_API PTSZ(cudaMemcpy3DAsync)(const struct cudaMemcpy3DParms *copy, CUstream stream)
{
    return BOUND(copy_box(copy, &stream));
}

static ferry_cuda_error copy_box_between(const struct cudaMemcpy3DPeerParms *given,
                                         const CUstream *stream)
{
    if (!given) {
        return cudaErrorInvalidValue;
    }
    CUcontext context;
    TRY(ferry_runtime_context(given->srcDevice, &context));
    TRY(ferry_runtime_context(given->dstDevice, &context));
    struct cudaMemcpy3DParms copy = {given->srcArray, given->srcPos,           given->srcPtr,
                                     given->dstArray, given->dstPos,           given->dstPtr,
                                     given->extent,   cudaMemcpyDeviceToDevice};
    return copy_box(&copy, stream);
}

RUNTIME_API PTDS(cudaMemcpy3DPeer)(const struct cudaMemcpy3DPeerParms *copy)
{
    return BOUND(copy_box_between(copy, NULL));
}

RUNTIME_API PTSZ(cudaMemcpy3DPeerAsync)(const struct cudaMemcpy3DPeerParms *copy, CUstream stream)
{
    return BOUND(copy_box_between(copy, &stream));
}

RUNTIME_API PTDS(cudaMemcpy2D)(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                               size_t width, size_t height, enum cudaMemcpyKind kind)
{
    struct cudaMemcpy3DParms copy =
        ferry_runtime_rows(to, to_pitch, from, from_pitch, width, height, kind);
    return BOUND(copy_box(&copy, NULL));
}

RUNTIME_API PTSZ(cudaMemcpy2DAsync)(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                                    size_t width, size_t height, enum cudaMemcpyKind kind,
                                    CUstream stream)
{
    struct cudaMemcpy3DParms copy =
        ferry_runtime_rows(to, to_pitch, from, from_pitch, width, height, kind);
    return BOUND(copy_box(&copy, &stream));
}

static ferry_cuda_error set_box(struct cudaPitchedPtr to, int value, struct cudaExtent extent,
                                const CUstream *stream)
{
    for (size_t z = 0; z < extent.depth; z++) {
        CUdeviceptr layer = (uintptr_t)to.ptr + z * to.pitch * to.ysize;
        TRY(ON(stream, cuMemsetD2D8, layer, to.pitch, value, extent.width, extent.height));
    }
    return cudaSuccess;
}

RUNTIME_API PTDS(cudaMemset3D)(struct cudaPitchedPtr to, int value, struct cudaExtent extent)
{
    return BOUND(set_box(to, value, extent, NULL));
}

RUNTIME_API PTSZ(cudaMemset3DAsync)(struct cudaPitchedPtr to, int value, struct cudaExtent extent,
                                    CUstream stream)
{
    return BOUND(set_box(to, value, extent, &stream));
}

/* These two have no form for each thread's own stream. */
#if !FERRY_PER_THREAD

static ferry_cuda_error copy_between(CUdeviceptr to, int to_device, CUdeviceptr from,
                                     int from_device, size_t size, const CUstream *stream)
{
    CUcontext to_context, from_context;
    TRY(ferry_runtime_context(to_device, &to_context));
    TRY(ferry_runtime_context(from_device, &from_context));
    return ON(stream, cuMemcpyPeer, to, to_context, from, from_context, size);
}

RUNTIME_API cudaMemcpyPeer(CUdeviceptr to, int to_device, CUdeviceptr from, int from_device,
                           size_t size)
{
    return BOUND(copy_between(to, to_device, from, from_device, size, NULL));
}

RUNTIME_API cudaMemcpyPeerAsync(CUdeviceptr to, int to_device, CUdeviceptr from, int from_device,
                                size_t size, CUstream stream)
{
    return BOUND(copy_between(to, to_device, from, from_device, size, &stream));
}

#endif
