/* Allocation, pointers and symbols. */
#include "cpu/runtime/runtime.h"

/* clang-format off */
FORWARD(BOUND, cudaFree, cuMemFree, CUdeviceptr)
FORWARD(BOUND, cudaFreeHost, cuMemFreeHost, void *)
FORWARD(BOUND, cudaHostAlloc, cuMemHostAlloc, void **, size_t, unsigned)
FORWARD(BOUND, cudaHostRegister, cuMemHostRegister, void *, size_t, unsigned)
FORWARD(BOUND, cudaHostUnregister, cuMemHostUnregister, void *)
FORWARD(BOUND, cudaHostGetFlags, cuMemHostGetFlags, unsigned *, void *)
FORWARD(BOUND, cudaHostGetDevicePointer, cuMemHostGetDevicePointer, CUdeviceptr *, void *, unsigned)
FORWARD(BOUND, cudaMemGetInfo, cuMemGetInfo, size_t *, size_t *)
FORWARD(STARTED, cudaDeviceGetDefaultMemPool, cuDeviceGetDefaultMemPool, CUmemoryPool *, int)
FORWARD(STARTED, cudaDeviceGetMemPool, cuDeviceGetMemPool, CUmemoryPool *, int)
FORWARD(STARTED, cudaDeviceSetMemPool, cuDeviceSetMemPool, int, CUmemoryPool)
FORWARD(STARTED, cudaMemPoolCreate, cuMemPoolCreate, CUmemoryPool *, const CUmemPoolProps *)
FORWARD(STARTED, cudaMemPoolDestroy, cuMemPoolDestroy, CUmemoryPool)
FORWARD(STARTED, cudaMemPoolSetAccess, cuMemPoolSetAccess, CUmemoryPool, const CUmemAccessDesc *,
        size_t)
FORWARD(STARTED, cudaMemPoolGetAccess, cuMemPoolGetAccess, CUmemAccess_flags *, CUmemoryPool,
        CUmemLocation *)
FORWARD(STARTED, cudaMemPoolTrimTo, cuMemPoolTrimTo, CUmemoryPool, size_t)
FORWARD(STARTED, cudaMemPoolGetAttribute, cuMemPoolGetAttribute, CUmemoryPool, CUmemPool_attribute,
        void *)
FORWARD(STARTED, cudaMemPoolSetAttribute, cuMemPoolSetAttribute, CUmemoryPool, CUmemPool_attribute,
        void *)
/* clang-format on */

/* The driver refuses to allocate no bytes, and the runtime gives a null pointer. */
static CUresult give_null(CUdeviceptr *address)
{
    if (!address) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    *address = 0;
    return CUDA_SUCCESS;
}

RUNTIME_API cudaMalloc(CUdeviceptr *address, size_t size)
{
    return BOUND(size ? DRIVER(cuMemAlloc)(address, size) : give_null(address));
}

RUNTIME_API cudaMallocManaged(CUdeviceptr *address, size_t size, unsigned flags)
{
    return BOUND(size ? DRIVER(cuMemAllocManaged)(address, size, flags) : give_null(address));
}

RUNTIME_API cudaMallocHost(void **pointer, size_t size)
{
    return cudaHostAlloc(pointer, size, 0);
}

RUNTIME_API cudaMallocPitch(CUdeviceptr *address, size_t *pitch, size_t width, size_t height)
{
    if (pitch && (!width || !height)) {
        *pitch = 0;
        return BOUND(give_null(address));
    }
    return BOUND(DRIVER(cuMemAllocPitch)(address, pitch, width, height, 4));
}

RUNTIME_API cudaMalloc3D(struct cudaPitchedPtr *memory, struct cudaExtent extent)
{
    size_t rows, pitch = 0;
    CUdeviceptr address = 0;
    if (!memory || __builtin_mul_overflow(extent.height, extent.depth, &rows)) {
        return ferry_runtime_note(memory ? cudaErrorMemoryAllocation : cudaErrorInvalidValue);
    }
    TRY(cudaMallocPitch(&address, &pitch, extent.width, rows));
    *memory = (struct cudaPitchedPtr){(void *)address, pitch, extent.width, extent.height};
    return cudaSuccess;
}

/* Only sets the members that both major versions have. */
static ferry_cuda_error describe_pointer(struct cudaPointerAttributes *about, CUdeviceptr address)
{
    if (!about) {
        return cudaErrorInvalidValue;
    }
    unsigned type, managed;
    CUpointer_attribute attributes[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
        CU_POINTER_ATTRIBUTE_HOST_POINTER};
    void *values[] = {&type, &managed, &about->device, &about->devicePointer, &about->hostPointer};
    TRY(DRIVER(cuPointerGetAttributes)(FERRY_COUNT_OF(attributes), attributes, values, address));
    about->type = managed ? cudaMemoryTypeManaged : (enum cudaMemoryType)type;
    return cudaSuccess;
}

RUNTIME_API cudaPointerGetAttributes(struct cudaPointerAttributes *about, CUdeviceptr address)
{
    return STARTED(describe_pointer(about, address));
}

RUNTIME_API cudaGetSymbolAddress(CUdeviceptr *address, const void *symbol)
{
    return BOUND(ferry_runtime_find_symbol(symbol, 0, 0, address, NULL));
}

RUNTIME_API cudaGetSymbolSize(size_t *size, const void *symbol)
{
    CUdeviceptr address;
    return BOUND(ferry_runtime_find_symbol(symbol, 0, 0, size ? &address : NULL, size));
}

struct cudaMemcpy3DParms ferry_runtime_rows(void *to, size_t to_pitch, const void *from,
                                            size_t from_pitch, size_t width, size_t height,
                                            enum cudaMemcpyKind kind)
{
    return (struct cudaMemcpy3DParms){.srcPtr = {(void *)from, from_pitch, width, height},
                                      .dstPtr = {to, to_pitch, width, height},
                                      .extent = {width, height, 1},
                                      .kind = kind};
}

static const struct {
    CUmemorytype from, to;
} kinds[] = {[cudaMemcpyHostToHost] = {CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_HOST},
             [cudaMemcpyHostToDevice] = {CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_DEVICE},
             [cudaMemcpyDeviceToHost] = {CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_HOST},
             [cudaMemcpyDeviceToDevice] = {CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_DEVICE},
             [cudaMemcpyDefault] = {CU_MEMORYTYPE_UNIFIED, CU_MEMORYTYPE_UNIFIED}};

ferry_cuda_error ferry_runtime_copy_types(enum cudaMemcpyKind kind, bool to_array, bool from_array,
                                          CUmemorytype *to, CUmemorytype *from)
{
    if (kind > cudaMemcpyDefault || (to_array && kinds[kind].to == CU_MEMORYTYPE_HOST) ||
        (from_array && kinds[kind].from == CU_MEMORYTYPE_HOST)) {
        return cudaErrorInvalidMemcpyDirection;
    }
    *to = kinds[kind].to;
    *from = kinds[kind].from;
    return cudaSuccess;
}

/* What both places and the width count along x: an array's texels, or without one, bytes. 0 for a
 * stale array. */
static size_t unit_of(const void *array)
{
    CUDA_ARRAY3D_DESCRIPTOR shape;
    return !array ? 1
           : DRIVER(cuArray3DGetDescriptor)(&shape, (CUarray)array)
               ? 0
               : ferry_runtime_texel_bytes(&shape);
}

#define SIDE(side, type)                                                                           \
    .side##XInBytes = given->side##Pos.x * unit, .side##Y = given->side##Pos.y,                    \
    .side##Z = given->side##Pos.z,                                                                 \
    .side##MemoryType = given->side##Array ? CU_MEMORYTYPE_ARRAY : (type),                         \
    .side##Array = (CUarray)given->side##Array, .side##Host = given->side##Ptr.ptr,                \
    .side##Device = (uintptr_t)given->side##Ptr.ptr, .side##Pitch = given->side##Ptr.pitch,        \
    .side##Height = given->side##Ptr.ysize

ferry_cuda_error ferry_runtime_convert_copy(const struct cudaMemcpy3DParms *given,
                                            CUDA_MEMCPY3D *copy)
{
    if (!given || (given->srcArray && given->srcPtr.ptr) ||
        (given->dstArray && given->dstPtr.ptr)) {
        return cudaErrorInvalidValue;
    }
    CUmemorytype to, from;
    TRY(ferry_runtime_copy_types(given->kind, given->dstArray, given->srcArray, &to, &from));
    struct cudaExtent extent = given->extent;
    size_t unit = unit_of(given->srcArray ?: given->dstArray);
    if (!unit || (given->dstArray && unit != unit_of(given->dstArray)) ||
        __builtin_mul_overflow(extent.width, unit, &extent.width)) {
        return cudaErrorInvalidValue;
    }
    if ((extent.height > 1 || extent.depth > 1) &&
        ((!given->srcArray && extent.width > given->srcPtr.pitch) ||
         (!given->dstArray && extent.width > given->dstPtr.pitch))) {
        return cudaErrorInvalidPitchValue;
    }
    *copy = (CUDA_MEMCPY3D){SIDE(src, from), SIDE(dst, to), .WidthInBytes = extent.width,
                            .Height = extent.height, .Depth = extent.depth};
    return cudaSuccess;
}

#define ARRAY_OF(side)                                                                             \
    (copy->side##MemoryType == CU_MEMORYTYPE_ARRAY ? (cudaArray_t)copy->side##Array : NULL)
#define DESCRIBED_SIDE(side)                                                                       \
    .side##Array = ARRAY_OF(side),                                                                 \
    .side##Pos = {copy->side##XInBytes / unit, copy->side##Y, copy->side##Z},                      \
    .side##Ptr = {copy->side##MemoryType == CU_MEMORYTYPE_HOST ? (void *)copy->side##Host          \
                                                               : (void *)copy->side##Device,       \
                  copy->side##Pitch, copy->WidthInBytes, copy->side##Height}

struct cudaMemcpy3DParms ferry_runtime_describe_copy(const CUDA_MEMCPY3D *copy)
{
    CUmemorytype from = ARRAY_OF(src) ? CU_MEMORYTYPE_DEVICE : copy->srcMemoryType;
    CUmemorytype to = ARRAY_OF(dst) ? CU_MEMORYTYPE_DEVICE : copy->dstMemoryType;
    size_t unit = unit_of(ARRAY_OF(src) ?: ARRAY_OF(dst)) ?: 1;
    enum cudaMemcpyKind kind = cudaMemcpyHostToHost;
    while (kind < cudaMemcpyDefault && (kinds[kind].from != from || kinds[kind].to != to)) {
        kind++;
    }
    return (struct cudaMemcpy3DParms){
        DESCRIBED_SIDE(src), DESCRIBED_SIDE(dst),
        .extent = {copy->WidthInBytes / unit, copy->Height, copy->Depth}, .kind = kind};
}
