/* Texture objects. */
#include "cpu/runtime/runtime.h"

#include <string.h>
#include <texture_types.h>

FERRY_CUDA_API struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                                                  enum cudaChannelFormatKind kind)
{
    return (struct cudaChannelFormatDesc){x, y, z, w, kind};
}

/* Leaves what the driver refuses, if the channels are not all alike. */
static void convert_format(struct cudaChannelFormatDesc given, CUarray_format *format,
                           unsigned *channels)
{
    static const CUarray_format formats[][3] = {
        [cudaChannelFormatKindSigned] = {CU_AD_FORMAT_SIGNED_INT8, CU_AD_FORMAT_SIGNED_INT16,
                                         CU_AD_FORMAT_SIGNED_INT32},
        [cudaChannelFormatKindUnsigned] = {CU_AD_FORMAT_UNSIGNED_INT8, CU_AD_FORMAT_UNSIGNED_INT16,
                                           CU_AD_FORMAT_UNSIGNED_INT32},
        [cudaChannelFormatKindFloat] = {0, CU_AD_FORMAT_HALF, CU_AD_FORMAT_FLOAT}};
    if ((unsigned)given.f < FERRY_COUNT_OF(formats) &&
        (given.x == 8 || given.x == 16 || given.x == 32) && (!given.y || given.y == given.x) &&
        (!given.z || given.z == given.y) && given.w == given.z) {
        *format = formats[given.f][given.x / 16];
        *channels = given.z ? 4 : given.y ? 2 : 1;
    }
}

static CUDA_RESOURCE_DESC convert_resource(const struct cudaResourceDesc *given)
{
    CUDA_RESOURCE_DESC resource = {.resType = (CUresourcetype)given->resType};
    if (given->resType == cudaResourceTypeLinear) {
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
