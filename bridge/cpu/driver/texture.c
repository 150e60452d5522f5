/* Texture objects and CUDA arrays. */
#include "cpu/driver/work.h"

#include <string.h>

enum {
    BASE_ALIGNMENT = 512,
    PITCH_ALIGNMENT = 32,
    MOST_TEXELS = 1 << 28, /* along an axis */
    KNOWN_FLAGS = CU_TRSF_READ_AS_INTEGER | CU_TRSF_NORMALIZED_COORDINATES |
                  CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION
};

static const struct {
    CUarray_format format;
    char kind;
    uint8_t bytes;
} formats[] = {
    {CU_AD_FORMAT_UNSIGNED_INT8, 'u', 1},  {CU_AD_FORMAT_UNSIGNED_INT16, 'u', 2},
    {CU_AD_FORMAT_UNSIGNED_INT32, 'u', 4}, {CU_AD_FORMAT_SIGNED_INT8, 's', 1},
    {CU_AD_FORMAT_SIGNED_INT16, 's', 2},   {CU_AD_FORMAT_SIGNED_INT32, 's', 4},
    {CU_AD_FORMAT_HALF, 'f', 2},           {CU_AD_FORMAT_FLOAT, 'f', 4},
};

/* Sets what a texel is. False if the format is not valid. */
static bool read_format(CUarray_format format, unsigned channels, ferry_machine_texture *texture)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(formats); i++) {
        if (formats[i].format == format) {
            texture->kind = formats[i].kind;
            texture->channel_bytes = formats[i].bytes;
            texture->channels = channels;
            return channels == 1 || channels == 2 || channels == 4;
        }
    }
    if (format > CU_AD_FORMAT_FLOAT) {
        ferry_cpu_refuse("texels in a packed, compressed or video format");
    }
    return false;
}

/* Arrays. Each is an allocation of dense rows, whose address the program never learns. */

/* Surfaces and gathers are refused where they are used. */
#define ARRAY_FLAGS (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_SURFACE_LDST | CUDA_ARRAY3D_TEXTURE_GATHER)

static bool is_within_limits(const CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    if (shape->Flags & CUDA_ARRAY3D_LAYERED) {
        return shape->Width <= FERRY_ARRAY_LAYER_SIDE && shape->Height <= FERRY_ARRAY_LAYER_SIDE &&
               shape->Depth - 1 < FERRY_ARRAY_LAYERS;
    }
    if (shape->Depth) {
        return shape->Width <= FERRY_ARRAY_3D_SIDE && shape->Height - 1 < FERRY_ARRAY_3D_SIDE &&
               shape->Depth <= FERRY_ARRAY_3D_SIDE;
    }
    return shape->Width <= FERRY_ARRAY_WIDTH && shape->Height <= FERRY_ARRAY_HEIGHT;
}

FERRY_CUDA_API CUresult cuArray3DCreate_v2(CUarray *created, const CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    ENTER(NEEDS_CONTEXT, created && shape);
    if (shape->Flags & ~ARRAY_FLAGS) {
        ferry_cpu_refuse("a CUDA array that is a cube map, is sparse, or is shared with graphics");
    }
    ferry_machine_texture texels = {
        .size = {shape->Width, shape->Height, shape->Depth},
        .layered = shape->Flags & CUDA_ARRAY3D_LAYERED,
    };
    if (!read_format(shape->Format, shape->NumChannels, &texels) || !shape->Width ||
        !is_within_limits(shape)) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    texels.pitch = shape->Width * texels.channels * texels.channel_bytes;
    TRY(ferry_cpu_capture_admit_unsafe_call());
    CUcontext context = ferry_context_current();
    CUdeviceptr base;
    TRY(ferry_cpu_memory_allocate(context,
                                  texels.pitch * (shape->Height ?: 1) * (shape->Depth ?: 1),
                                  FERRY_MEMORY_DEVICE, 0, &base));
    texels.base = base;
    CUarray array = *created = ferry_cpu_handle_new(FERRY_HANDLE_ARRAY, context, sizeof *array);
    array->shape = *shape;
    array->texels = texels;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuArrayCreate_v2(CUarray *created, const CUDA_ARRAY_DESCRIPTOR *shape)
{
    ENTER(NEEDS_CONTEXT, shape);
    return cuArray3DCreate_v2(created,
                              &(CUDA_ARRAY3D_DESCRIPTOR){shape->Width, shape->Height, 0,
                                                         shape->Format, shape->NumChannels, 0});
}

FERRY_CUDA_API CUresult cuArrayDestroy(CUarray array)
{
    ENTER(NEEDS_CONTEXT, true);
    TRY(ferry_cpu_handle_check(array, FERRY_HANDLE_ARRAY));
    TRY(ferry_cpu_capture_admit_unsafe_call());
    TRY(ferry_cpu_memory_free(array->texels.base));
    ferry_cpu_handle_free(array);
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuArray3DGetDescriptor_v2(CUDA_ARRAY3D_DESCRIPTOR *shape, CUarray array)
{
    ENTER(NEEDS_CONTEXT, shape);
    TRY(ferry_cpu_handle_check(array, FERRY_HANDLE_ARRAY));
    *shape = array->shape;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuArrayGetDescriptor_v2(CUDA_ARRAY_DESCRIPTOR *shape, CUarray array)
{
    ENTER(NEEDS_CONTEXT, shape);
    CUDA_ARRAY3D_DESCRIPTOR whole;
    TRY(cuArray3DGetDescriptor_v2(&whole, array));
    *shape = (CUDA_ARRAY_DESCRIPTOR){whole.Width, whole.Height, whole.Format, whole.NumChannels};
    return whole.Depth ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

/* Texture objects. */

static bool read_linear(const CUDA_RESOURCE_DESC *resource, ferry_machine_texture *texture)
{
    if (!read_format(resource->res.linear.format, resource->res.linear.numChannels, texture)) {
        return false;
    }
    size_t texels = resource->res.linear.sizeInBytes / texture->channels / texture->channel_bytes;
    texture->base = resource->res.linear.devPtr;
    texture->size[0] = texels;
    return texels <= MOST_TEXELS;
}

static void read_sampling(const CUDA_TEXTURE_DESC *sampling, ferry_machine_texture *texture)
{
    if (sampling->filterMode != CU_TR_FILTER_MODE_POINT) {
        ferry_cpu_refuse("a texture object with linear filtering");
    }
    texture->scaled_coordinates = sampling->flags & CU_TRSF_NORMALIZED_COORDINATES;
    for (size_t axis = 0; axis < FERRY_COUNT_OF(texture->edges); axis++) {
        texture->edges[axis] = (ferry_texture_edge)sampling->addressMode[axis];
    }
    memcpy(texture->border, sampling->borderColor, sizeof texture->border);
}

static bool read_pitched(const CUDA_RESOURCE_DESC *resource, ferry_machine_texture *texture)
{
    size_t width = resource->res.pitch2D.width;
    size_t height = resource->res.pitch2D.height;
    texture->base = resource->res.pitch2D.devPtr;
    texture->size[0] = width;
    texture->size[1] = height;
    texture->pitch = resource->res.pitch2D.pitchInBytes;
    return read_format(resource->res.pitch2D.format, resource->res.pitch2D.numChannels, texture) &&
           width - 1 < MOST_TEXELS && height - 1 < MOST_TEXELS &&
           texture->pitch % PITCH_ALIGNMENT == 0 &&
           texture->pitch >= width * texture->channels * texture->channel_bytes;
}

FERRY_CUDA_API CUresult cuTexObjectCreate(CUtexObject *object, const CUDA_RESOURCE_DESC *resource,
                                          const CUDA_TEXTURE_DESC *sampling,
                                          const CUDA_RESOURCE_VIEW_DESC *view)
{
    ENTER(NEEDS_CONTEXT, object && resource && sampling);
    bool linear = resource->resType == CU_RESOURCE_TYPE_LINEAR;
    if (view || resource->resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY) {
        ferry_cpu_refuse("a texture object with a resource view or mipmaps");
    }
    if (sampling->flags & ~KNOWN_FLAGS) {
        ferry_cpu_refuse("a texture object with sRGB or cube-map flags");
    }
    ferry_machine_texture texture = {0};
    if (resource->resType == CU_RESOURCE_TYPE_ARRAY) {
        TRY(ferry_cpu_handle_check(resource->res.array.hArray, FERRY_HANDLE_ARRAY));
        texture = resource->res.array.hArray->texels;
    } else if (!(linear ? read_linear : read_pitched)(resource, &texture) || !texture.base ||
               texture.base % BASE_ALIGNMENT != 0) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    if (!linear) {
        read_sampling(sampling, &texture);
    }
    texture.scaled_values =
        texture.channel_bytes < 4 && !(sampling->flags & CU_TRSF_READ_AS_INTEGER);
    *object = ferry_machine_texture_create(&texture);
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuTexObjectDestroy(CUtexObject object)
{
    ENTER(NEEDS_CONTEXT, true);
    return !object || ferry_machine_texture_destroy(object) ? CUDA_SUCCESS
                                                            : CUDA_ERROR_INVALID_VALUE;
}
