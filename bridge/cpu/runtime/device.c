/* Devices, and creating streams and events on them. */
#include "cpu/runtime/runtime.h"

#include <string.h>

/* clang-format off */
FORWARD(STARTED, cudaDriverGetVersion, cuDriverGetVersion, int *)
FORWARD(STARTED, cudaGetDeviceCount, cuDeviceGetCount, int *)
FORWARD(STARTED, cudaDeviceGetAttribute, cuDeviceGetAttribute, int *, CUdevice_attribute, int)
FORWARD(STARTED, cudaDeviceGetPCIBusId, cuDeviceGetPCIBusId, char *, int, int)
FORWARD(STARTED, cudaDeviceGetByPCIBusId, cuDeviceGetByPCIBusId, int *, const char *)
FORWARD(STARTED, cudaDeviceCanAccessPeer, cuDeviceCanAccessPeer, int *, int, int)
FORWARD(STARTED, cudaDeviceGetP2PAttribute, cuDeviceGetP2PAttribute, int *, CUdevice_P2PAttribute,
        int, int)
FORWARD(BOUND, cudaDeviceGetLimit, cuCtxGetLimit, size_t *, CUlimit)
FORWARD(BOUND, cudaDeviceSetLimit, cuCtxSetLimit, CUlimit, size_t)
FORWARD(BOUND, cudaDeviceGetCacheConfig, cuCtxGetCacheConfig, CUfunc_cache *)
FORWARD(BOUND, cudaDeviceSetCacheConfig, cuCtxSetCacheConfig, CUfunc_cache)
FORWARD(BOUND, cudaDeviceGetSharedMemConfig, cuCtxGetSharedMemConfig, CUsharedconfig *)
FORWARD(BOUND, cudaDeviceSetSharedMemConfig, cuCtxSetSharedMemConfig, CUsharedconfig)
FORWARD(BOUND, cudaDeviceGetStreamPriorityRange, cuCtxGetStreamPriorityRange, int *, int *)
FORWARD(BOUND, cudaGetDeviceFlags, cuCtxGetFlags, unsigned *)
FORWARD(BOUND, cudaStreamCreateWithFlags, cuStreamCreate, CUstream *, unsigned)
FORWARD(BOUND, cudaStreamCreateWithPriority, cuStreamCreateWithPriority, CUstream *, unsigned, int)
FORWARD(BOUND, cudaStreamDestroy, cuStreamDestroy, CUstream)
FORWARD(BOUND, cudaEventCreateWithFlags, cuEventCreate, CUevent *, unsigned)
FORWARD(BOUND, cudaEventDestroy, cuEventDestroy, CUevent)
FORWARD(BOUND, cudaEventQuery, cuEventQuery, CUevent)
FORWARD(BOUND, cudaEventSynchronize, cuEventSynchronize, CUevent)
FORWARD(BOUND, cudaEventElapsedTime, cuEventElapsedTime, float *, CUevent, CUevent)
FORWARD(STARTED, cudaThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode,
        CUstreamCaptureMode *)

/* Their names in CUDA 12. */
FERRY_CUDA_ALIAS(cudaThreadGetLimit, cudaDeviceGetLimit);
FERRY_CUDA_ALIAS(cudaThreadSetLimit, cudaDeviceSetLimit);
FERRY_CUDA_ALIAS(cudaThreadGetCacheConfig, cudaDeviceGetCacheConfig);
FERRY_CUDA_ALIAS(cudaThreadSetCacheConfig, cudaDeviceSetCacheConfig);
FERRY_CUDA_ALIAS(cudaEventElapsedTime_v2, cudaEventElapsedTime);
/* clang-format on */

RUNTIME_API cudaStreamCreate(CUstream *stream)
{
    return cudaStreamCreateWithFlags(stream, 0);
}

RUNTIME_API cudaEventCreate(CUevent *event)
{
    return cudaEventCreateWithFlags(event, 0);
}

RUNTIME_API cudaDeviceSynchronize(void)
{
    return BOUND(DRIVER(cuCtxSynchronize)());
}
FERRY_CUDA_ALIAS(cudaThreadSynchronize, cudaDeviceSynchronize);

RUNTIME_API cudaCtxResetPersistingL2Cache(void)
{
    return BOUND(DRIVER(cuCtxResetPersistingL2Cache)());
}

/* As on a GPU when no profiler is attached, these have nothing to do. */
RUNTIME_API cudaProfilerStart(void)
{
    return BOUND(cudaSuccess);
}
FERRY_CUDA_ALIAS(cudaProfilerStop, cudaProfilerStart);

RUNTIME_API cudaGetDevice(int *device)
{
    return STARTED(DRIVER(cuDeviceGet)(device, ferry_runtime_device()));
}

/* All devices are alike. */
RUNTIME_API cudaChooseDevice(int *device, const void *wishes)
{
    return STARTED(DRIVER(cuDeviceGet)(wishes ? device : NULL, 0));
}

RUNTIME_API cudaSetDeviceFlags(unsigned flags)
{
    return BOUND(DRIVER(cuDevicePrimaryCtxSetFlags)(ferry_runtime_device(), flags));
}

static ferry_cuda_error init_device(int device, unsigned device_flags, unsigned flags)
{
    CUcontext context;
    TRY(ferry_runtime_context(device, &context));
    return flags & cudaInitDeviceFlagsAreValid
               ? DRIVER(cuDevicePrimaryCtxSetFlags)(device, device_flags)
               : CUDA_SUCCESS;
}

RUNTIME_API cudaInitDevice(int device, unsigned device_flags, unsigned flags)
{
    return STARTED(init_device(device, device_flags, flags));
}

RUNTIME_API cudaDeviceEnablePeerAccess(int device, unsigned flags)
{
    CUcontext peer;
    return BOUND(ferry_runtime_context(device, &peer)
                     ?: (ferry_cuda_error)DRIVER(cuCtxEnablePeerAccess)(peer, flags));
}

RUNTIME_API cudaDeviceDisablePeerAccess(int device)
{
    CUcontext peer;
    return BOUND(ferry_runtime_context(device, &peer)
                     ?: (ferry_cuda_error)DRIVER(cuCtxDisablePeerAccess)(peer));
}

/* cudaDeviceProp, which CUDA 13 made shorter in the middle. After `head` it is a row of ints and
 * size_ts that each hold one attribute. Those after the last one listed are all 0 here. */

#define PROPERTIES_SIZE(major) ((major) == 12 ? 1032 : 1008)

typedef struct {
    char name[256];
    CUuuid uuid;
    char luid[8];
    unsigned luid_mask;
    size_t memory;
} head;

typedef struct {
    CUdevice_attribute attribute; /* 0 for a run of zeros */
    unsigned char size;
    unsigned char count;
    bool only_in_12;
} property;

/* clang-format off */
#define INT(name) {CU_DEVICE_ATTRIBUTE_##name, sizeof(int), 1, false}
#define SIZE(name) {CU_DEVICE_ATTRIBUTE_##name, sizeof(size_t), 1, false}
#define INT_IN_12(name) {CU_DEVICE_ATTRIBUTE_##name, sizeof(int), 1, true}
#define TEXTURE(name) INT(MAXIMUM_TEXTURE##name)
#define TEXTURE_LIMITS(count) {0, sizeof(int), count, false}

static const property layout[] = {
    SIZE(MAX_SHARED_MEMORY_PER_BLOCK), INT(MAX_REGISTERS_PER_BLOCK), INT(WARP_SIZE),
    SIZE(MAX_PITCH), INT(MAX_THREADS_PER_BLOCK), INT(MAX_BLOCK_DIM_X), INT(MAX_BLOCK_DIM_Y),
    INT(MAX_BLOCK_DIM_Z), INT(MAX_GRID_DIM_X), INT(MAX_GRID_DIM_Y), INT(MAX_GRID_DIM_Z),
    INT_IN_12(CLOCK_RATE), SIZE(TOTAL_CONSTANT_MEMORY), INT(COMPUTE_CAPABILITY_MAJOR),
    INT(COMPUTE_CAPABILITY_MINOR), SIZE(TEXTURE_ALIGNMENT), SIZE(TEXTURE_PITCH_ALIGNMENT),
    INT_IN_12(GPU_OVERLAP), INT(MULTIPROCESSOR_COUNT), INT_IN_12(KERNEL_EXEC_TIMEOUT),
    INT(INTEGRATED), INT(CAN_MAP_HOST_MEMORY), INT_IN_12(COMPUTE_MODE), TEXTURE(1D_WIDTH),
    TEXTURE_LIMITS(1), INT_IN_12(MAXIMUM_TEXTURE1D_LINEAR_WIDTH), TEXTURE(2D_WIDTH),
    TEXTURE(2D_HEIGHT), TEXTURE_LIMITS(7), TEXTURE(3D_WIDTH), TEXTURE(3D_HEIGHT), TEXTURE(3D_DEPTH),
    TEXTURE_LIMITS(4), TEXTURE(1D_LAYERED_WIDTH), TEXTURE(1D_LAYERED_LAYERS),
    TEXTURE(2D_LAYERED_WIDTH), TEXTURE(2D_LAYERED_HEIGHT), TEXTURE(2D_LAYERED_LAYERS),
    TEXTURE_LIMITS(16), SIZE(SURFACE_ALIGNMENT),
    INT(CONCURRENT_KERNELS), INT(ECC_ENABLED), INT(PCI_BUS_ID), INT(PCI_DEVICE_ID),
    INT(PCI_DOMAIN_ID), INT(TCC_DRIVER), INT(ASYNC_ENGINE_COUNT), INT(UNIFIED_ADDRESSING),
    INT_IN_12(MEMORY_CLOCK_RATE), INT(GLOBAL_MEMORY_BUS_WIDTH), INT(L2_CACHE_SIZE),
    INT(MAX_PERSISTING_L2_CACHE_SIZE), INT(MAX_THREADS_PER_MULTIPROCESSOR),
    INT(STREAM_PRIORITIES_SUPPORTED), INT(GLOBAL_L1_CACHE_SUPPORTED), INT(LOCAL_L1_CACHE_SUPPORTED),
    SIZE(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR), INT(MAX_REGISTERS_PER_MULTIPROCESSOR),
    INT(MANAGED_MEMORY), INT(MULTI_GPU_BOARD), INT(MULTI_GPU_BOARD_GROUP_ID),
    INT(HOST_NATIVE_ATOMIC_SUPPORTED), INT_IN_12(SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO),
    INT(PAGEABLE_MEMORY_ACCESS), INT(CONCURRENT_MANAGED_ACCESS), INT(COMPUTE_PREEMPTION_SUPPORTED),
    INT(CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM), INT(COOPERATIVE_LAUNCH),
    INT_IN_12(COOPERATIVE_MULTI_DEVICE_LAUNCH), SIZE(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
    INT(PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES), INT(DIRECT_MANAGED_MEM_ACCESS_FROM_HOST),
    INT(MAX_BLOCKS_PER_MULTIPROCESSOR), INT(MAX_ACCESS_POLICY_WINDOW_SIZE),
    SIZE(RESERVED_SHARED_MEMORY_PER_BLOCK), INT(HOST_REGISTER_SUPPORTED),
    INT(SPARSE_CUDA_ARRAY_SUPPORTED), INT(READ_ONLY_HOST_REGISTER_SUPPORTED),
    INT(TIMELINE_SEMAPHORE_INTEROP_SUPPORTED), INT(MEMORY_POOLS_SUPPORTED),
    INT(GPU_DIRECT_RDMA_SUPPORTED), INT(GPU_DIRECT_RDMA_FLUSH_WRITES_OPTIONS),
    INT(GPU_DIRECT_RDMA_WRITES_ORDERING), INT(MEMPOOL_SUPPORTED_HANDLE_TYPES),
    INT(DEFERRED_MAPPING_CUDA_ARRAY_SUPPORTED), INT(IPC_EVENT_SUPPORTED), INT(CLUSTER_LAUNCH),
};
/* clang-format on */

_Static_assert(CUDA_VERSION / 1000 > 13 ||
                   sizeof(struct cudaDeviceProp) == PROPERTIES_SIZE(CUDA_VERSION / 1000),
               "this toolkit's cudaDeviceProp has another size");

ferry_cuda_error ferry_runtime_describe_device(void *properties, int device, int major)
{
    if (!properties) {
        return cudaErrorInvalidValue;
    }
    head *start = memset(properties, 0, PROPERTIES_SIZE(major));
    TRY(DRIVER(cuDeviceGetName)(start->name, sizeof start->name, device));
    TRY(DRIVER(cuDeviceGetUuid)(&start->uuid, device));
    TRY(DRIVER(cuDeviceTotalMem)(&start->memory, device));
    size_t offset = sizeof *start;
    for (const property *field = layout; field < layout + FERRY_COUNT_OF(layout); field++) {
        if (field->only_in_12 && major != 12) {
            continue;
        }
        offset = (offset + field->size - 1) / field->size * field->size;
        if (field->attribute) {
            /* On a little-endian host, this also sets a zeroed size_t. */
            int *value = (int *)((char *)properties + offset);
            TRY(DRIVER(cuDeviceGetAttribute)(value, field->attribute, device));
        }
        offset += field->size * field->count;
    }
    return cudaSuccess;
}
