/* CUDA arrays and texture objects. */
#include "cpu/runtime/runtime.h"

#include <string.h>
#include <texture_types.h>

FERRY_CUDA_API struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                                                  enum cudaChannelFormatKind kind)
{
    return (struct cudaChannelFormatDesc){x, y, z, w, kind};
}

/* For each kind of channel, of 8, 16 and 32 bits. */
static const CUarray_format formats[][3] = {
    [cudaChannelFormatKindSigned] = {CU_AD_FORMAT_SIGNED_INT8, CU_AD_FORMAT_SIGNED_INT16,
                                     CU_AD_FORMAT_SIGNED_INT32},
    [cudaChannelFormatKindUnsigned] = {CU_AD_FORMAT_UNSIGNED_INT8, CU_AD_FORMAT_UNSIGNED_INT16,
                                       CU_AD_FORMAT_UNSIGNED_INT32},
    [cudaChannelFormatKindFloat] = {0, CU_AD_FORMAT_HALF, CU_AD_FORMAT_FLOAT}};

/* Leaves what the driver refuses, if the channels are not all alike. */
static void convert_format(struct cudaChannelFormatDesc given, CUarray_format *format,
                           unsigned *channels)
{
    if (given.f > cudaChannelFormatKindNone) {
        ferry_cpu_refuse("texels in a packed, compressed or video format");
    }
    if ((unsigned)given.f < FERRY_COUNT_OF(formats) &&
        (given.x == 8 || given.x == 16 || given.x == 32) && (!given.y || given.y == given.x) &&
        (!given.z || given.z == given.y) && given.w == given.z) {
        *format = formats[given.f][given.x / 16];
        *channels = given.z ? 4 : given.y ? 2 : 1;
    }
}

static struct cudaChannelFormatDesc describe_format(const CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    for (size_t kind = 0; kind < FERRY_COUNT_OF(formats); kind++) {
        for (size_t size = 0; size < FERRY_COUNT_OF(formats[kind]); size++) {
            if (formats[kind][size] == shape->Format) {
                int x = 8 << size, y = shape->NumChannels > 1 ? x : 0;
                int z = shape->NumChannels > 2 ? x : 0;
                return cudaCreateChannelDesc(x, y, z, z, (enum cudaChannelFormatKind)kind);
            }
        }
    }
    return cudaCreateChannelDesc(0, 0, 0, 0, cudaChannelFormatKindNone);
}

size_t ferry_runtime_texel_bytes(const CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    return (size_t)describe_format(shape).x / 8 * shape->NumChannels;
}

RUNTIME_API cudaMalloc3DArray(CUarray *array, const struct cudaChannelFormatDesc *format,
                              struct cudaExtent extent, unsigned flags)
{
    if (!array || !format) {
        return BOUND(cudaErrorInvalidValue);
    }
    CUDA_ARRAY3D_DESCRIPTOR shape = {extent.width, extent.height, extent.depth, .Flags = flags};
    convert_format(*format, &shape.Format, &shape.NumChannels);
    return BOUND(shape.Format ? (ferry_cuda_error)DRIVER(cuArray3DCreate)(array, &shape)
                              : cudaErrorInvalidChannelDescriptor);
}

RUNTIME_API cudaMallocArray(CUarray *array, const struct cudaChannelFormatDesc *format,
                            size_t width, size_t height, unsigned flags)
{
    return cudaMalloc3DArray(array, format, (struct cudaExtent){width, height, 0}, flags);
}

RUNTIME_API cudaFreeArray(CUarray array)
{
    return BOUND(array ? DRIVER(cuArrayDestroy)(array) : CUDA_SUCCESS);
}

RUNTIME_API cudaArrayGetInfo(struct cudaChannelFormatDesc *format, struct cudaExtent *extent,
                             unsigned *flags, CUarray array)
{
    CUDA_ARRAY3D_DESCRIPTOR shape = {0};
    TRY(BOUND(DRIVER(cuArray3DGetDescriptor)(&shape, array)));
    if (format) {
        *format = describe_format(&shape);
    }
    if (extent) {
        *extent = (struct cudaExtent){shape.Width, shape.Height, shape.Depth};
    }
    if (flags) {
        *flags = shape.Flags;
    }
    return cudaSuccess;
}

RUNTIME_API cudaGetChannelDesc(struct cudaChannelFormatDesc *format, CUarray array)
{
    return format ? cudaArrayGetInfo(format, NULL, NULL, array) : BOUND(cudaErrorInvalidValue);
}

static CUDA_RESOURCE_DESC convert_resource(const struct cudaResourceDesc *given)
{
    CUDA_RESOURCE_DESC resource = {.resType = (CUresourcetype)given->resType};
    if (given->resType == cudaResourceTypeArray) {
        resource.res.array.hArray = (CUarray)given->res.array.array;
    } else if (given->resType == cudaResourceTypeLinear) {
        resource.res.linear.devPtr = (uintptr_t)given->res.linear.devPtr;
        resource.res.linear.sizeInBytes = given->res.linear.sizeInBytes;
        convert_format(given->res.linear.desc, &resource.res.linear.format,
                       &resource.res.linear.numChannels);
    } else if (given->resType == cudaResourceTypePitch2D) {
        resource.res.pitch2D.devPtr = (uintptr_t)given->res.pitch2D.devPtr;
        resource.res.pitch2D.width = given->res.pitch2D.width;
        resource.res.pitch2D.height = given->res.pitch2D.height;
        resource.res.pitch2D.pitchInBytes = given->res.pitch2D.pitchInBytes;
        convert_format(given->res.pitch2D.desc, &resource.res.pitch2D.format,
                       &resource.res.pitch2D.numChannels);
    }
    return resource;
}

RUNTIME_API cudaCreateTextureObject(CUtexObject *object, const struct cudaResourceDesc *given,
                                    const struct cudaTextureDesc *how,
                                    const CUDA_RESOURCE_VIEW_DESC *view)
{
    if (!given || !how) {
        return BOUND(cudaErrorInvalidValue);
    }
    CUDA_RESOURCE_DESC resource = convert_resource(given);
    CUDA_TEXTURE_DESC sampling = {
        .filterMode = (CUfilter_mode)how->filterMode,
        .flags = (how->readMode == cudaReadModeElementType ? CU_TRSF_READ_AS_INTEGER : 0) |
                 (how->normalizedCoords ? CU_TRSF_NORMALIZED_COORDINATES : 0) |
                 (how->sRGB ? CU_TRSF_SRGB : 0)};
    memcpy(sampling.addressMode, how->addressMode, sizeof sampling.addressMode);
    memcpy(sampling.borderColor, how->borderColor, sizeof sampling.borderColor);
    return BOUND(DRIVER(cuTexObjectCreate)(object, &resource, &sampling, view));
}

FORWARD(BOUND, cudaDestroyTextureObject, cuTexObjectDestroy, CUtexObject)
