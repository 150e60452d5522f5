/* Functions: their parameters, attributes and occupancy. */
#include "cpu/driver/driver.h"

/* The machine has no limit on registers. A GPU's occupancy is not limited by this many either. */
#define REGISTERS 32

CUresult ferry_cpu_function_resolve(CUfunction handle, CUcontext context, CUfunction *function)
{
    if (ferry_cpu_handle_is(handle, FERRY_HANDLE_FUNCTION) && handle->handle.context == context) {
        *function = handle;
        return CUDA_SUCCESS;
    }
    return ferry_cpu_kernel_function((CUkernel)handle, context, function);
}

FERRY_CUDA_API CUresult cuFuncGetName(const char **name, CUfunction function)
{
    ENTER(NEEDS_INIT, name);
    TRY(ferry_cpu_handle_check(function, FERRY_HANDLE_FUNCTION));
    *name = function->code->name;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuFuncGetModule(CUmodule *module, CUfunction function)
{
    ENTER(NEEDS_INIT, module);
    TRY(ferry_cpu_handle_check(function, FERRY_HANDLE_FUNCTION));
    *module = function->module;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset,
                                           size_t *size)
{
    ENTER(NEEDS_INIT, offset);
    TRY(ferry_cpu_handle_check(function, FERRY_HANDLE_FUNCTION));
    if (index >= function->code->parameter_count) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    *offset = function->code->parameters[index].offset;
    GIVE(size, function->code->parameters[index].size);
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute,
                                           CUfunction function)
{
    ENTER(NEEDS_INIT, value && attribute < CU_FUNC_ATTRIBUTE_MAX);
    TRY(ferry_cpu_handle_check(function, FERRY_HANDLE_FUNCTION));
    const int values[CU_FUNC_ATTRIBUTE_MAX] = {
        [CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = (int)function->code->max_threads,
        [CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = (int)function->code->shared_bytes,
        [CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = (int)function->code->local_bytes,
        [CU_FUNC_ATTRIBUTE_NUM_REGS] = REGISTERS,
        [CU_FUNC_ATTRIBUTE_PTX_VERSION] = (int)function->code->target,
        [CU_FUNC_ATTRIBUTE_BINARY_VERSION] = (int)ferry_device_architecture(),
        [CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED] = function->large_clusters,
        [CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] = function->dynamic_shared_limit,
        [CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT] = function->carveout,
        [CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH] = function->cluster[0],
        [CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT] = function->cluster[1],
        [CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH] = function->cluster[2]};
    *value = values[attribute];
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute,
                                           int value)
{
    ENTER(NEEDS_INIT, attribute < CU_FUNC_ATTRIBUTE_MAX);
    TRY(ferry_cpu_handle_check(function, FERRY_HANDLE_FUNCTION));
    if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && value >= 0 &&
        value <= FERRY_MACHINE_SHARED_BYTES - (int)function->code->shared_bytes) {
        function->dynamic_shared_limit = value;
        return CUDA_SUCCESS;
    }
    if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT && value >= -1 &&
        value <= 100) {
        function->carveout = value;
        return CUDA_SUCCESS;
    }
    if (attribute < CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    if (attribute <= CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH) {
        TRY(function->code->cluster[0] ? CUDA_ERROR_NOT_PERMITTED : CUDA_SUCCESS);
        function->cluster[attribute - CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH] = value;
    } else if (attribute == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED) {
        function->large_clusters = value;
    }
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache cache)
{
    ENTER(NEEDS_INIT, cache <= CU_FUNC_CACHE_PREFER_EQUAL);
    return ferry_cpu_handle_check(function, FERRY_HANDLE_FUNCTION);
}

FERRY_CUDA_API CUresult cuFuncSetSharedMemConfig(CUfunction function, CUsharedconfig banks)
{
    ENTER(NEEDS_INIT, banks <= CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE);
    return ferry_cpu_handle_check(function, FERRY_HANDLE_FUNCTION);
}

FERRY_CUDA_API CUresult cuFuncLoad(CUfunction function)
{
    ENTER(NEEDS_INIT, true);
    return ferry_cpu_handle_check(function, FERRY_HANDLE_FUNCTION);
}

FERRY_CUDA_API CUresult cuFuncIsLoaded(CUfunctionLoadingState *state, CUfunction function)
{
    ENTER(NEEDS_INIT, state);
    TRY(ferry_cpu_handle_check(function, FERRY_HANDLE_FUNCTION));
    *state = CU_FUNCTION_LOADING_STATE_LOADED;
    return CUDA_SUCCESS;
}

static int smaller(size_t left, size_t right)
{
    return (int)(left < right ? left : right);
}

int ferry_cpu_function_resident_blocks(CUfunction function, uint64_t threads, size_t dynamic_shared)
{
    if (threads > function->code->max_threads ||
        dynamic_shared > (size_t)function->dynamic_shared_limit) {
        return 0;
    }
    size_t warps = (threads + FERRY_MACHINE_WARP - 1) / FERRY_MACHINE_WARP;
    size_t shared =
        function->code->shared_bytes + dynamic_shared + FERRY_DEVICE_RESERVED_SHARED_BYTES;
    int blocks = smaller(FERRY_DEVICE_PROCESSOR_THREADS / FERRY_MACHINE_WARP / warps,
                         FERRY_DEVICE_PROCESSOR_SHARED_BYTES / shared);
    return smaller((size_t)blocks, FERRY_DEVICE_PROCESSOR_BLOCKS);
}

FERRY_CUDA_API CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *blocks, CUfunction function, int threads, size_t dynamic_shared, unsigned flags)
{
    ENTER(NEEDS_CONTEXT, blocks && threads > 0 && flags <= CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
    TRY(ferry_cpu_function_resolve(function, ferry_context_current(), &function));
    *blocks = ferry_cpu_function_resident_blocks(function, (uint64_t)threads, dynamic_shared);
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks,
                                                                    CUfunction function,
                                                                    int threads,
                                                                    size_t dynamic_shared)
{
    return cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads,
                                                                dynamic_shared, 0);
}

FERRY_CUDA_API CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int *grid, int *block,
                                                                  CUfunction function,
                                                                  CUoccupancyB2DSize shared_for,
                                                                  size_t dynamic_shared, int limit,
                                                                  unsigned flags)
{
    ENTER(NEEDS_CONTEXT,
          grid && block && limit >= 0 && flags <= CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
    TRY(ferry_cpu_function_resolve(function, ferry_context_current(), &function));
    int most = smaller(limit ? (size_t)limit : SIZE_MAX, function->code->max_threads);
    int best_blocks = 0, best_threads = 0;
    for (int threads = most; threads > 0;
         threads = (threads - 1) / FERRY_MACHINE_WARP * FERRY_MACHINE_WARP) {
        int blocks = ferry_cpu_function_resident_blocks(
            function, (uint64_t)threads, shared_for ? shared_for(threads) : dynamic_shared);
        if (blocks * threads > best_blocks * best_threads) {
            best_blocks = blocks;
            best_threads = threads;
        }
    }
    *grid = best_blocks * FERRY_DEVICE_PROCESSORS;
    *block = best_threads;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuOccupancyMaxPotentialBlockSize(int *grid, int *block, CUfunction function,
                                                         CUoccupancyB2DSize shared_for,
                                                         size_t dynamic_shared, int limit)
{
    return cuOccupancyMaxPotentialBlockSizeWithFlags(grid, block, function, shared_for,
                                                     dynamic_shared, limit, 0);
}

FERRY_CUDA_API CUresult cuOccupancyAvailableDynamicSMemPerBlock(size_t *bytes, CUfunction function,
                                                                int blocks, int threads)
{
    ENTER(NEEDS_CONTEXT, bytes && blocks > 0 && threads > 0);
    TRY(ferry_cpu_function_resolve(function, ferry_context_current(), &function));
    if (ferry_cpu_function_resident_blocks(function, (uint64_t)threads, 0) < blocks) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    size_t spare = FERRY_DEVICE_PROCESSOR_SHARED_BYTES / (size_t)blocks -
                   FERRY_DEVICE_RESERVED_SHARED_BYTES - function->code->shared_bytes;
    *bytes = (size_t)smaller(spare, (size_t)function->dynamic_shared_limit);
    return CUDA_SUCCESS;
}
