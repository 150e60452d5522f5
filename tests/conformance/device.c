#include "conformance/device.h"

#include <cuda.h>
#include <stdio.h>
#include <string.h>

#define CUDA(call) expect_success(call, #call)

enum {
    TEXTURE_BYTES = 4096,
    PITCH = 256,
    WIDTH = 13,
    HEIGHT = 8,
    WHOLE = CU_TRSF_READ_AS_INTEGER,
    SCALED = CU_TRSF_NORMALIZED_COORDINATES,
    LINEAR = -1
};

/* cases/texture.cases picks them by number. */
static const struct {
    CUarray_format format;
    unsigned channels;
    unsigned flags;
    int edge;
} textures[] = {
    {CU_AD_FORMAT_FLOAT, 1, 0, LINEAR},
    {CU_AD_FORMAT_FLOAT, 4, 0, LINEAR},
    {CU_AD_FORMAT_HALF, 2, 0, LINEAR},
    {CU_AD_FORMAT_UNSIGNED_INT8, 4, 0, LINEAR},
    {CU_AD_FORMAT_SIGNED_INT8, 2, 0, LINEAR},
    {CU_AD_FORMAT_UNSIGNED_INT16, 4, 0, LINEAR},
    {CU_AD_FORMAT_SIGNED_INT16, 4, 0, LINEAR},
    {CU_AD_FORMAT_SIGNED_INT32, 2, WHOLE, LINEAR},
    {CU_AD_FORMAT_SIGNED_INT8, 4, WHOLE, LINEAR},
    {CU_AD_FORMAT_UNSIGNED_INT16, 1, WHOLE, LINEAR},
    {CU_AD_FORMAT_FLOAT, 1, 0, CU_TR_ADDRESS_MODE_WRAP},
    {CU_AD_FORMAT_FLOAT, 2, 0, CU_TR_ADDRESS_MODE_CLAMP},
    {CU_AD_FORMAT_FLOAT, 4, 0, CU_TR_ADDRESS_MODE_MIRROR},
    {CU_AD_FORMAT_FLOAT, 2, 0, CU_TR_ADDRESS_MODE_BORDER},
    {CU_AD_FORMAT_FLOAT, 1, SCALED, CU_TR_ADDRESS_MODE_WRAP},
    {CU_AD_FORMAT_FLOAT, 1, SCALED, CU_TR_ADDRESS_MODE_CLAMP},
    {CU_AD_FORMAT_FLOAT, 1, SCALED, CU_TR_ADDRESS_MODE_MIRROR},
    {CU_AD_FORMAT_FLOAT, 4, SCALED, CU_TR_ADDRESS_MODE_BORDER},
    {CU_AD_FORMAT_UNSIGNED_INT8, 4, 0, CU_TR_ADDRESS_MODE_BORDER},
    {CU_AD_FORMAT_SIGNED_INT32, 2, WHOLE, CU_TR_ADDRESS_MODE_BORDER},
    {CU_AD_FORMAT_UNSIGNED_INT16, 1, WHOLE, CU_TR_ADDRESS_MODE_CLAMP},
    {CU_AD_FORMAT_SIGNED_INT8, 4, 0, CU_TR_ADDRESS_MODE_BORDER},
    {CU_AD_FORMAT_UNSIGNED_INT16, 4, 0, CU_TR_ADDRESS_MODE_BORDER},
    {CU_AD_FORMAT_SIGNED_INT16, 4, 0, CU_TR_ADDRESS_MODE_BORDER},
    {CU_AD_FORMAT_HALF, 4, 0, CU_TR_ADDRESS_MODE_BORDER},
};

/* An array's sizes, and the step from one axis's address mode to the next one's. */
#define EACH_MODE(x, y, z, flags, step)                                                            \
    {{x, y, z, CU_AD_FORMAT_FLOAT, 1, 0}, flags, 0, step},                                         \
        {{x, y, z, CU_AD_FORMAT_FLOAT, 1, 0}, flags, 1, step},                                     \
        {{x, y, z, CU_AD_FORMAT_FLOAT, 1, 0}, flags, 2, step},                                     \
    {                                                                                              \
        {x, y, z, CU_AD_FORMAT_FLOAT, 1, 0}, flags, 3, step                                        \
    }

/* cases/array.cases picks them by number. */
static const struct {
    CUDA_ARRAY3D_DESCRIPTOR shape;
    unsigned flags;
    unsigned edge;
    unsigned step;
} arrays[] = {
    EACH_MODE(13, 0, 0, 0, 0),
    EACH_MODE(13, 0, 0, SCALED, 0),
    EACH_MODE(13, 7, 0, 0, 1), /* 8 */
    EACH_MODE(13, 7, 0, SCALED, 1),
    EACH_MODE(13, 7, 5, 0, 1), /* 16 */
    EACH_MODE(13, 7, 5, SCALED, 0),
    EACH_MODE(13, 7, 5, SCALED, 1), /* 24 */
    EACH_MODE(100003, 0, 0, SCALED, 0),
    EACH_MODE(4099, 7, 0, SCALED, 0), /* 32 */
    {{13, 0, 5, CU_AD_FORMAT_FLOAT, 1, CUDA_ARRAY3D_LAYERED}, 0, CU_TR_ADDRESS_MODE_BORDER, 0},
    {{13, 0, 5, CU_AD_FORMAT_FLOAT, 2, CUDA_ARRAY3D_LAYERED}, SCALED, CU_TR_ADDRESS_MODE_WRAP, 0},
    {{13, 7, 5, CU_AD_FORMAT_FLOAT, 1, CUDA_ARRAY3D_LAYERED}, 0, CU_TR_ADDRESS_MODE_BORDER, 0},
    {{13, 7, 5, CU_AD_FORMAT_FLOAT, 4, CUDA_ARRAY3D_LAYERED}, SCALED, CU_TR_ADDRESS_MODE_WRAP, 0},
    {{13, 7, 5, CU_AD_FORMAT_UNSIGNED_INT8, 4, 0}, 0, CU_TR_ADDRESS_MODE_BORDER, 0}, /* 40 */
    {{13, 7, 5, CU_AD_FORMAT_SIGNED_INT16, 2, 0}, 0, CU_TR_ADDRESS_MODE_CLAMP, 0},
    {{13, 7, 5, CU_AD_FORMAT_HALF, 1, 0}, 0, CU_TR_ADDRESS_MODE_BORDER, 0},
    {{13, 7, 5, CU_AD_FORMAT_SIGNED_INT8, 2, 0}, WHOLE, CU_TR_ADDRESS_MODE_CLAMP, 0},
    {{13, 7, 5, CU_AD_FORMAT_UNSIGNED_INT32, 4, 0}, WHOLE, CU_TR_ADDRESS_MODE_BORDER, 0},
    {{13, 7, 5, CU_AD_FORMAT_UNSIGNED_INT8, 1, 0}, WHOLE, CU_TR_ADDRESS_MODE_BORDER, 0},
    {{13, 7, 5, CU_AD_FORMAT_SIGNED_INT16, 4, 0}, WHOLE, CU_TR_ADDRESS_MODE_BORDER, 0},
    {{13, 1, 0, CU_AD_FORMAT_FLOAT, 1, 0}, 0, CU_TR_ADDRESS_MODE_BORDER, 0},
    {{8192, 7, 0, CU_AD_FORMAT_FLOAT, 1, 0}, SCALED, CU_TR_ADDRESS_MODE_WRAP, 0}, /* 48 */
    {{8193, 7, 0, CU_AD_FORMAT_FLOAT, 1, 0}, SCALED, CU_TR_ADDRESS_MODE_WRAP, 0},
    {{13, 8193, 0, CU_AD_FORMAT_FLOAT, 1, 0}, SCALED, CU_TR_ADDRESS_MODE_WRAP, 0},
    {{65536, 7, 0, CU_AD_FORMAT_FLOAT, 1, 0}, SCALED, CU_TR_ADDRESS_MODE_WRAP, 0},
    {{65537, 7, 0, CU_AD_FORMAT_FLOAT, 1, 0}, SCALED, CU_TR_ADDRESS_MODE_WRAP, 0},
    {{13, 7, 2048, CU_AD_FORMAT_FLOAT, 1, 0}, SCALED, CU_TR_ADDRESS_MODE_WRAP, 0},
    {{13, 7, 2049, CU_AD_FORMAT_FLOAT, 1, 0}, SCALED, CU_TR_ADDRESS_MODE_WRAP, 0},
    {{13, 7, 4096, CU_AD_FORMAT_FLOAT, 1, 0}, SCALED, CU_TR_ADDRESS_MODE_WRAP, 0},
    {{13, 7, 4097, CU_AD_FORMAT_FLOAT, 1, 0}, SCALED, CU_TR_ADDRESS_MODE_WRAP, 0},
    {{8193, 7, 5, CU_AD_FORMAT_FLOAT, 1, 0}, SCALED, CU_TR_ADDRESS_MODE_WRAP, 0},
    {{13, 8193, 5, CU_AD_FORMAT_FLOAT, 1, 0}, SCALED, CU_TR_ADDRESS_MODE_WRAP, 0},
    {{13, 7, 2048, CU_AD_FORMAT_FLOAT, 1, CUDA_ARRAY3D_LAYERED},
     SCALED,
     CU_TR_ADDRESS_MODE_WRAP,
     0},
};

static const float border[] = {0.3F, 2, -3, 4};

static CUmodule module;
static struct {
    CUdeviceptr inputs;
    CUdeviceptr outputs;
    CUtexObject textures[32];
    uint64_t noise[32];
    CUtexObject arrays[64];
} parameters; /* as cases/common.cases reads them */

static void expect_success(CUresult result, const char *call)
{
    const char *name = "an unknown error";
    if (result != CUDA_SUCCESS) {
        cuGetErrorName(result, &name);
        die("%s gave %s", call, name);
    }
}

static void make_textures(void)
{
    uint64_t texels[TEXTURE_BYTES / 8];
    uint64_t state = 0;
    for (size_t i = 0; i < FERRY_COUNT_OF(texels); i++) {
        texels[i] = next_random(&state);
    }
    CUdeviceptr base;
    CUDA(cuMemAlloc(&base, sizeof texels));
    CUDA(cuMemcpyHtoD(base, texels, sizeof texels));
    for (size_t i = 0; i < FERRY_COUNT_OF(textures); i++) {
        CUDA_RESOURCE_DESC resource = {.resType = CU_RESOURCE_TYPE_LINEAR};
        CUDA_TEXTURE_DESC sampling = {.flags = textures[i].flags};
        if (textures[i].edge == LINEAR) {
            resource.res.linear = (__typeof__(resource.res.linear)){
                base, textures[i].format, textures[i].channels, TEXTURE_BYTES / 2};
        } else {
            resource.resType = CU_RESOURCE_TYPE_PITCH2D;
            resource.res.pitch2D = (__typeof__(resource.res.pitch2D)){
                base, textures[i].format, textures[i].channels, WIDTH, HEIGHT, PITCH};
            sampling.addressMode[0] = sampling.addressMode[1] = textures[i].edge;
            memcpy(sampling.borderColor, border, sizeof border);
        }
        CUDA(cuTexObjectCreate(&parameters.textures[i], &resource, &sampling, NULL));
    }
}

static void make_arrays(void)
{
    static uint32_t words[1 << 20];
    for (uint32_t i = 0; i < FERRY_COUNT_OF(words); i++) {
        words[i] = (i + 1) * 0x9e3779b1;
    }
    for (size_t i = 0; i < FERRY_COUNT_OF(arrays); i++) {
        const CUDA_ARRAY3D_DESCRIPTOR *shape = &arrays[i].shape;
        CUDA_RESOURCE_DESC resource = {.resType = CU_RESOURCE_TYPE_ARRAY};
        CUDA(cuArray3DCreate(&resource.res.array.hArray, shape));
        size_t channel = shape->Format == CU_AD_FORMAT_FLOAT  ? 4
                         : shape->Format == CU_AD_FORMAT_HALF ? 2
                         : shape->Format < CU_AD_FORMAT_SIGNED_INT8
                             ? 1U << (shape->Format - CU_AD_FORMAT_UNSIGNED_INT8)
                             : 1U << (shape->Format - CU_AD_FORMAT_SIGNED_INT8);
        size_t row = shape->Width * shape->NumChannels * channel;
        CUDA(cuMemcpy3D(&(CUDA_MEMCPY3D){.srcMemoryType = CU_MEMORYTYPE_HOST,
                                         .srcHost = words,
                                         .srcPitch = row,
                                         .srcHeight = shape->Height ?: 1,
                                         .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                                         .dstArray = resource.res.array.hArray,
                                         .WidthInBytes = row,
                                         .Height = shape->Height ?: 1,
                                         .Depth = shape->Depth ?: 1}));
        CUDA_TEXTURE_DESC sampling = {.flags = arrays[i].flags};
        for (unsigned axis = 0; axis < 3; axis++) {
            sampling.addressMode[axis] = (arrays[i].edge + axis * arrays[i].step) % 4;
        }
        memcpy(sampling.borderColor, border, sizeof border);
        CUDA(cuTexObjectCreate(&parameters.arrays[i], &resource, &sampling, NULL));
    }
}

const char *device_open(const suite *cases)
{
    static char description[256];
    char name[128];
    int version;
    CUcontext context;
    CUDA(cuInit(0));
    CUDA(cuDevicePrimaryCtxRetain(&context, 0));
    CUDA(cuCtxSetCurrent(context));
    CUDA(cuModuleLoadData(&module, cases->ptx.data));
    CUDA(cuMemAlloc(&parameters.inputs, THREADS * sizeof(operands)));
    CUDA(cuMemAlloc(&parameters.outputs, THREADS * sizeof(results)));
    for (uint64_t i = 0, state = 0; i < FERRY_COUNT_OF(parameters.noise); i++) {
        parameters.noise[i] = next_random(&state);
    }
    if (strstr(cases->ptx.data, "tex.")) {
        make_textures();
        make_arrays();
    }
    CUDA(cuDeviceGetName(name, sizeof name, 0));
    CUDA(cuDriverGetVersion(&version));
    snprintf(description, sizeof description, "%s, driver for CUDA %d.%d", name, version / 1000,
             version % 1000 / 10);
    return description;
}

const results *device_run(size_t index, const operands *inputs)
{
    static results outputs[THREADS];
    char name[32];
    CUfunction kernel;
    snprintf(name, sizeof name, "case_%zu", index);
    CUDA(cuModuleGetFunction(&kernel, module, name));
    CUDA(cuMemcpyHtoD(parameters.inputs, inputs, THREADS * sizeof *inputs));
    CUDA(cuMemsetD8(parameters.outputs, 0xee, sizeof outputs));
    CUDA(cuLaunchCooperativeKernel(kernel, 4, 2, 2, 16, 8, 2, 1024, NULL, (void *[]){&parameters}));
    expect_success(cuMemcpyDtoH(outputs, parameters.outputs, sizeof outputs), name);
    return outputs;
}
