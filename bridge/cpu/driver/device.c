/* What the devices say about themselves. Apart from the size of memory, it is the same on every
 * host, so a program that sizes its grids from it computes the same everywhere. */
#include "cpu/driver/driver.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define IS(name, value) [CU_DEVICE_ATTRIBUTE_##name] = (value)

/* The rest are 0, which for a feature means that the device lacks it. */
static const int attributes[256] = {
    IS(MAX_THREADS_PER_BLOCK, FERRY_MACHINE_BLOCK_THREADS),
    IS(MAX_BLOCK_DIM_X, FERRY_MACHINE_BLOCK_THREADS),
    IS(MAX_BLOCK_DIM_Y, FERRY_MACHINE_BLOCK_THREADS),
    IS(MAX_BLOCK_DIM_Z, 64),
    IS(MAX_GRID_DIM_X, INT_MAX),
    IS(MAX_GRID_DIM_Y, 65535),
    IS(MAX_GRID_DIM_Z, 65535),
    IS(WARP_SIZE, FERRY_MACHINE_WARP),
    IS(CLUSTER_LAUNCH, 1),
    IS(MULTIPROCESSOR_COUNT, FERRY_DEVICE_PROCESSORS),
    IS(MAX_THREADS_PER_MULTIPROCESSOR, FERRY_DEVICE_PROCESSOR_THREADS),
    IS(MAX_BLOCKS_PER_MULTIPROCESSOR, FERRY_DEVICE_PROCESSOR_BLOCKS),
    IS(MAX_SHARED_MEMORY_PER_BLOCK, FERRY_DEVICE_DEFAULT_SHARED_BYTES),
    IS(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, FERRY_MACHINE_SHARED_BYTES),
    IS(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, FERRY_DEVICE_PROCESSOR_SHARED_BYTES),
    IS(RESERVED_SHARED_MEMORY_PER_BLOCK, FERRY_DEVICE_RESERVED_SHARED_BYTES),
    IS(MAX_REGISTERS_PER_BLOCK, 65536),
    IS(MAX_REGISTERS_PER_MULTIPROCESSOR, 65536),
    IS(TOTAL_CONSTANT_MEMORY, 65536),
    IS(MAX_PITCH, INT_MAX),
    IS(TEXTURE_ALIGNMENT, 512),
    IS(TEXTURE_PITCH_ALIGNMENT, 32),
    IS(MAXIMUM_TEXTURE1D_WIDTH, FERRY_ARRAY_WIDTH),
    IS(MAXIMUM_TEXTURE2D_WIDTH, FERRY_ARRAY_WIDTH),
    IS(MAXIMUM_TEXTURE2D_HEIGHT, FERRY_ARRAY_HEIGHT),
    IS(MAXIMUM_TEXTURE3D_WIDTH, FERRY_ARRAY_3D_SIDE),
    IS(MAXIMUM_TEXTURE3D_HEIGHT, FERRY_ARRAY_3D_SIDE),
    IS(MAXIMUM_TEXTURE3D_DEPTH, FERRY_ARRAY_3D_SIDE),
    IS(MAXIMUM_TEXTURE1D_LAYERED_WIDTH, FERRY_ARRAY_LAYER_SIDE),
    IS(MAXIMUM_TEXTURE1D_LAYERED_LAYERS, FERRY_ARRAY_LAYERS),
    IS(MAXIMUM_TEXTURE2D_LAYERED_WIDTH, FERRY_ARRAY_LAYER_SIDE),
    IS(MAXIMUM_TEXTURE2D_LAYERED_HEIGHT, FERRY_ARRAY_LAYER_SIDE),
    IS(MAXIMUM_TEXTURE2D_LAYERED_LAYERS, FERRY_ARRAY_LAYERS),
    IS(SURFACE_ALIGNMENT, 512),
    IS(CLOCK_RATE, 1000000),
    IS(MEMORY_CLOCK_RATE, 1000000),
    IS(GLOBAL_MEMORY_BUS_WIDTH, 64),
    IS(L2_CACHE_SIZE, 1 << 20),
    IS(MAX_PERSISTING_L2_CACHE_SIZE, 1 << 19),
    IS(MAX_ACCESS_POLICY_WINDOW_SIZE, 1 << 27),
    IS(SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, 2),
    IS(GPU_OVERLAP, 1),
    IS(ASYNC_ENGINE_COUNT, 1),
    IS(CONCURRENT_KERNELS, 1),
    IS(STREAM_PRIORITIES_SUPPORTED, 1),
    IS(COOPERATIVE_LAUNCH, 1),
    IS(UNIFIED_ADDRESSING, 1),
    IS(CAN_MAP_HOST_MEMORY, 1),
    IS(HOST_REGISTER_SUPPORTED, 1),
    IS(CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, 1),
    IS(MANAGED_MEMORY, 1),
    IS(CONCURRENT_MANAGED_ACCESS, 1),
    IS(MEMORY_POOLS_SUPPORTED, 1),
    IS(VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 1),
    IS(GLOBAL_L1_CACHE_SUPPORTED, 1),
    IS(LOCAL_L1_CACHE_SUPPORTED, 1),
};

CUresult ferry_device_check(CUdevice device)
{
    return device >= 0 && device < ferry_device_count() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

size_t ferry_device_memory(void)
{
    return (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
}

FERRY_CUDA_API CUresult cuDeviceGetCount(int *count)
{
    ENTER(NEEDS_INIT, count);
    *count = ferry_device_count();
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    ENTER(NEEDS_INIT, device);
    TRY(ferry_device_check(ordinal));
    *device = ordinal;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
    ENTER(NEEDS_INIT, name && size > 0);
    TRY(ferry_device_check(device));
    snprintf(name, (size_t)size, "ferry CPU device");
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device)
{
    ENTER(NEEDS_INIT, uuid);
    TRY(ferry_device_check(device));
    *uuid = (CUuuid){"ferry-cpu"};
    uuid->bytes[sizeof uuid->bytes - 1] = (char)device;
    return CUDA_SUCCESS;
}
FERRY_CUDA_ALIAS(cuDeviceGetUuid_v2, cuDeviceGetUuid);

FERRY_CUDA_API CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice device)
{
    ENTER(NEEDS_INIT, bytes);
    TRY(ferry_device_check(device));
    *bytes = ferry_device_memory();
    return CUDA_SUCCESS;
}

unsigned ferry_device_architecture(void)
{
    const char *older = getenv("FERRY_INTERNAL_CPU_ARCHITECTURE");
    return older ? (unsigned)strtoul(older, NULL, 10) : FERRY_DEVICE_ARCHITECTURE;
}

FERRY_CUDA_API CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute,
                                             CUdevice device)
{
    ENTER(NEEDS_INIT, value && attribute > 0 && attribute < FERRY_COUNT_OF(attributes));
    TRY(ferry_device_check(device));
    bool pageable = attribute == CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS ||
                    attribute == CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES;
    *value = pageable                                      ? ferry_machine_is_coherent()
             : attribute == CU_DEVICE_ATTRIBUTE_PCI_BUS_ID ? device + 1
             : attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR
                 ? (int)ferry_device_architecture() / 10
             : attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR
                 ? (int)ferry_device_architecture() % 10
                 : attributes[attribute];
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuDeviceComputeCapability(int *major, int *minor, CUdevice device)
{
    TRY(cuDeviceGetAttribute(major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
    return cuDeviceGetAttribute(minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
}

FERRY_CUDA_API CUresult cuDeviceGetPCIBusId(char *id, int size, CUdevice device)
{
    ENTER(NEEDS_INIT, id && size > 0);
    TRY(ferry_device_check(device));
    snprintf(id, (size_t)size, "0000:%02X:00.0", device + 1);
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuDeviceGetByPCIBusId(CUdevice *device, const char *id)
{
    ENTER(NEEDS_INIT, device && id);
    char own[16];
    for (CUdevice candidate = 0; !cuDeviceGetPCIBusId(own, sizeof own, candidate); candidate++) {
        if (strcasecmp(own, id) == 0) {
            *device = candidate;
            return CUDA_SUCCESS;
        }
    }
    return CUDA_ERROR_INVALID_DEVICE;
}

FERRY_CUDA_API CUresult cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer)
{
    ENTER(NEEDS_INIT, can);
    TRY(ferry_device_check(device));
    TRY(ferry_device_check(peer));
    *can = device != peer;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuDeviceGetP2PAttribute(int *value, CUdevice_P2PAttribute attribute,
                                                CUdevice from, CUdevice to)
{
    ENTER(NEEDS_INIT, value);
    TRY(ferry_device_check(from));
    TRY(ferry_device_check(from == to ? CU_DEVICE_INVALID : to));
    *value = attribute == CU_DEVICE_P2P_ATTRIBUTE_ACCESS_SUPPORTED ||
             attribute == CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED;
    return CUDA_SUCCESS;
}
