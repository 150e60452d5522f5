/* Copies, memsets and allocation in a stream. */
#include "cpu/driver/work.h"

/* What CUDA calls synchronous is work on the default stream that cannot be captured. */
static CUresult admit_synchronous(void)
{
    CUstream stream = NULL;
    ENTER_STREAM(stream, true);
    return ferry_cpu_capture_admit_stream_wait(stream);
}

FERRY_CUDA_API CUresult PTSZ(cuMemcpy3DAsync_v2)(const CUDA_MEMCPY3D *copy, CUstream stream)
{
    ENTER_STREAM(stream, copy);
    ferry_work work;
    TRY(ferry_work_copy(copy, stream->handle.context, &work));
    return ferry_stream_submit(stream, &work);
}

FERRY_CUDA_API CUresult PTDS(cuMemcpy3D_v2)(const CUDA_MEMCPY3D *copy)
{
    TRY(admit_synchronous());
    return PTSZ(cuMemcpy3DAsync_v2)(copy, NULL);
}

#define SIDE(copy, side)                                                                           \
    .side##XInBytes = (copy)->side##XInBytes, .side##Y = (copy)->side##Y,                          \
    .side##MemoryType = (copy)->side##MemoryType, .side##Host = (copy)->side##Host,                \
    .side##Device = (copy)->side##Device, .side##Pitch = (copy)->side##Pitch,                      \
    .side##Array = (copy)->side##Array

FERRY_CUDA_API CUresult PTSZ(cuMemcpy2DAsync_v2)(const CUDA_MEMCPY2D *copy, CUstream stream)
{
    ENTER(NEEDS_INIT, copy);
    CUDA_MEMCPY3D layer = {SIDE(copy, src), SIDE(copy, dst), .WidthInBytes = copy->WidthInBytes,
                           .Height = copy->Height, .Depth = 1};
    return PTSZ(cuMemcpy3DAsync_v2)(&layer, stream);
}

FERRY_CUDA_API CUresult PTDS(cuMemcpy2D_v2)(const CUDA_MEMCPY2D *copy)
{
    TRY(admit_synchronous());
    return PTSZ(cuMemcpy2DAsync_v2)(copy, NULL);
}

FERRY_CUDA_API CUresult PTDS(cuMemcpy2DUnaligned_v2)(const CUDA_MEMCPY2D *copy)
{
    return PTDS(cuMemcpy2D_v2)(copy);
}

/* Defines a linear copy and its asynchronous twin. */
#define COPY(name, twin, to_type, to_memory, from_type, from_memory)                               \
    FERRY_CUDA_API CUresult PTSZ(twin)(to_type to, from_type from, size_t size, CUstream stream)   \
    {                                                                                              \
        CUDA_MEMCPY3D row = {.srcMemoryType = CU_MEMORYTYPE_##from_memory,                         \
                             .srcHost = ferry_address((uintptr_t)from),                            \
                             .srcDevice = (uintptr_t)from,                                         \
                             .dstMemoryType = CU_MEMORYTYPE_##to_memory,                           \
                             .dstHost = ferry_address((uintptr_t)to),                              \
                             .dstDevice = (uintptr_t)to,                                           \
                             .WidthInBytes = size,                                                 \
                             .Height = 1,                                                          \
                             .Depth = 1};                                                          \
        return PTSZ(cuMemcpy3DAsync_v2)(&row, stream);                                             \
    }                                                                                              \
    FERRY_CUDA_API CUresult PTDS(name)(to_type to, from_type from, size_t size)                    \
    {                                                                                              \
        TRY(admit_synchronous());                                                                  \
        return PTSZ(twin)(to, from, size, NULL);                                                   \
    }

COPY(cuMemcpy, cuMemcpyAsync, CUdeviceptr, UNIFIED, CUdeviceptr, UNIFIED)
COPY(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, CUdeviceptr, DEVICE, const void *, HOST)
COPY(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, void *, HOST, CUdeviceptr, DEVICE)
COPY(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, CUdeviceptr, DEVICE, CUdeviceptr, DEVICE)

/* Copies within the first row of an array. */
#define IN_ARRAY(side, array, offset)                                                              \
    .side##MemoryType = CU_MEMORYTYPE_ARRAY, .side##Array = (array), .side##XInBytes = (offset)
#define ON_HOST(side, address) .side##MemoryType = CU_MEMORYTYPE_HOST, .side##Host = (address)
#define ON_DEVICE(side, address) .side##MemoryType = CU_MEMORYTYPE_DEVICE, .side##Device = (address)
#define ROW(to, from) (&(CUDA_MEMCPY2D){to, from, .WidthInBytes = size, .Height = 1})

FERRY_CUDA_API CUresult PTSZ(cuMemcpyHtoAAsync_v2)(CUarray to, size_t offset, const void *from,
                                                   size_t size, CUstream stream)
{
    return PTSZ(cuMemcpy2DAsync_v2)(ROW(IN_ARRAY(dst, to, offset), ON_HOST(src, from)), stream);
}

FERRY_CUDA_API CUresult PTSZ(cuMemcpyAtoHAsync_v2)(void *to, CUarray from, size_t offset,
                                                   size_t size, CUstream stream)
{
    return PTSZ(cuMemcpy2DAsync_v2)(ROW(ON_HOST(dst, to), IN_ARRAY(src, from, offset)), stream);
}

FERRY_CUDA_API CUresult PTDS(cuMemcpyHtoA_v2)(CUarray to, size_t offset, const void *from,
                                              size_t size)
{
    return PTDS(cuMemcpy2D_v2)(ROW(IN_ARRAY(dst, to, offset), ON_HOST(src, from)));
}

FERRY_CUDA_API CUresult PTDS(cuMemcpyAtoH_v2)(void *to, CUarray from, size_t offset, size_t size)
{
    return PTDS(cuMemcpy2D_v2)(ROW(ON_HOST(dst, to), IN_ARRAY(src, from, offset)));
}

FERRY_CUDA_API CUresult PTDS(cuMemcpyDtoA_v2)(CUarray to, size_t offset, CUdeviceptr from,
                                              size_t size)
{
    return PTDS(cuMemcpy2D_v2)(ROW(IN_ARRAY(dst, to, offset), ON_DEVICE(src, from)));
}

FERRY_CUDA_API CUresult PTDS(cuMemcpyAtoD_v2)(CUdeviceptr to, CUarray from, size_t offset,
                                              size_t size)
{
    return PTDS(cuMemcpy2D_v2)(ROW(ON_DEVICE(dst, to), IN_ARRAY(src, from, offset)));
}

FERRY_CUDA_API CUresult PTDS(cuMemcpyAtoA_v2)(CUarray to, size_t to_offset, CUarray from,
                                              size_t from_offset, size_t size)
{
    return PTDS(cuMemcpy2D_v2)(ROW(IN_ARRAY(dst, to, to_offset), IN_ARRAY(src, from, from_offset)));
}

FERRY_CUDA_API CUresult PTSZ(cuMemcpyPeerAsync)(CUdeviceptr to, CUcontext to_context,
                                                CUdeviceptr from, CUcontext from_context,
                                                size_t size, CUstream stream)
{
    ENTER(NEEDS_INIT, true);
    TRY(ferry_context_check(to_context));
    TRY(ferry_context_check(from_context));
    return PTSZ(cuMemcpyDtoDAsync_v2)(to, from, size, stream);
}

FERRY_CUDA_API CUresult PTDS(cuMemcpyPeer)(CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
                                           CUcontext from_context, size_t size)
{
    TRY(admit_synchronous());
    return PTSZ(cuMemcpyPeerAsync)(to, to_context, from, from_context, size, NULL);
}

static CUresult submit_set(CUDA_MEMSET_NODE_PARAMS set, CUstream stream)
{
    ENTER_STREAM(stream, true);
    ferry_work work;
    TRY(ferry_work_set(&set, stream->handle.context, &work));
    return ferry_stream_submit(stream, &work);
}

/* Defines the four memsets for elements of one size. */
#define MEMSETS(bits, type)                                                                        \
    FERRY_CUDA_API CUresult PTSZ(cuMemsetD2D##bits##Async)(                                        \
        CUdeviceptr to, size_t pitch, type value, size_t width, size_t height, CUstream stream)    \
    {                                                                                              \
        return submit_set(                                                                         \
            (CUDA_MEMSET_NODE_PARAMS){to, pitch, value, sizeof value, width, height}, stream);     \
    }                                                                                              \
    FERRY_CUDA_API CUresult PTDS(cuMemsetD2D##bits##_v2)(CUdeviceptr to, size_t pitch, type value, \
                                                         size_t width, size_t height)              \
    {                                                                                              \
        return PTSZ(cuMemsetD2D##bits##Async)(to, pitch, value, width, height, NULL);              \
    }                                                                                              \
    FERRY_CUDA_API CUresult PTSZ(cuMemsetD##bits##Async)(CUdeviceptr to, type value, size_t count, \
                                                         CUstream stream)                          \
    {                                                                                              \
        return PTSZ(cuMemsetD2D##bits##Async)(to, 0, value, count, 1, stream);                     \
    }                                                                                              \
    FERRY_CUDA_API CUresult PTDS(cuMemsetD##bits##_v2)(CUdeviceptr to, type value, size_t count)   \
    {                                                                                              \
        return PTSZ(cuMemsetD##bits##Async)(to, value, count, NULL);                               \
    }

MEMSETS(8, unsigned char)
MEMSETS(16, unsigned short)
MEMSETS(32, unsigned)

static CUresult allocate(CUstream stream, CUmemoryPool pool, CUcontext owner, size_t size,
                         CUdeviceptr *address)
{
    TRY(ferry_cpu_capture_admit(stream));
    *address = 0;
    if (!size || !stream->capture) {
        return size ? ferry_pool_allocate(pool, owner, size, address) : CUDA_SUCCESS;
    }
    ferry_work work = {CU_GRAPH_NODE_TYPE_MEM_ALLOC, .context = owner};
    TRY(ferry_cpu_graph_memory_new(owner, size, &work.allocation));
    *address = work.allocation->address;
    return ferry_stream_submit(stream, &work);
}

FERRY_CUDA_API CUresult PTSZ(cuMemAllocAsync)(CUdeviceptr *address, size_t size, CUstream stream)
{
    ENTER_STREAM(stream, address);
    CUcontext owner = stream->handle.context;
    return allocate(stream, ferry_pool_current(owner->device), owner, size, address);
}

FERRY_CUDA_API CUresult PTSZ(cuMemAllocFromPoolAsync)(CUdeviceptr *address, size_t size,
                                                      CUmemoryPool pool, CUstream stream)
{
    ENTER_STREAM(stream, address && ferry_pool_context(pool));
    return allocate(stream, pool, ferry_pool_context(pool), size, address);
}

FERRY_CUDA_API CUresult PTSZ(cuMemFreeAsync)(CUdeviceptr address, CUstream stream)
{
    ENTER_STREAM(stream, true);
    if (stream->capture && address && !ferry_cpu_graph_memory_find(address)) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    return ferry_stream_submit(stream,
                               &(ferry_work){CU_GRAPH_NODE_TYPE_MEM_FREE, .freed = address});
}

/* Managed memory is in one place only, so these hints have nothing to move. */

FERRY_CUDA_API CUresult PTSZ(cuMemPrefetchAsync)(CUdeviceptr address, size_t size, CUdevice device,
                                                 CUstream stream)
{
    ENTER_STREAM(stream, true);
    TRY(device == CU_DEVICE_CPU ? CUDA_SUCCESS : ferry_device_check(device));
    return ferry_cpu_memory_check_managed(address, size);
}

FERRY_CUDA_API CUresult PTSZ(cuMemPrefetchAsync_v2)(CUdeviceptr address, size_t size,
                                                    CUmemLocation location, unsigned flags,
                                                    CUstream stream)
{
    ENTER(NEEDS_INIT, flags == 0);
    CUdevice device = location.type == CU_MEM_LOCATION_TYPE_DEVICE ? location.id : CU_DEVICE_CPU;
    return PTSZ(cuMemPrefetchAsync)(address, size, device, stream);
}

FERRY_CUDA_API CUresult PTSZ(cuStreamAttachMemAsync)(CUstream stream, CUdeviceptr address,
                                                     size_t size, unsigned flags)
{
    ENTER_STREAM(stream, flags && flags <= CU_MEM_ATTACH_SINGLE);
    return ferry_cpu_memory_check_managed(address, size);
}
