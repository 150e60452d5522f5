/* CUDA arrays. Each is an allocation of dense rows, whose address the program never learns. */
#include "cpu/driver/work.h"

/* Surfaces and gathers are refused where they are used. */
#define KNOWN_FLAGS (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_SURFACE_LDST | CUDA_ARRAY3D_TEXTURE_GATHER)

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
    if (shape->Flags & ~KNOWN_FLAGS) {
        ferry_cpu_refuse("a CUDA array that is a cube map, is sparse, or is shared with graphics");
    }
    ferry_machine_texture texels = {
        .size = {shape->Width, shape->Height, shape->Depth},
        .layered = shape->Flags & CUDA_ARRAY3D_LAYERED,
    };
    if (!ferry_cpu_texture_read_format(shape->Format, shape->NumChannels, &texels) ||
        !shape->Width || !is_within_limits(shape)) {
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
