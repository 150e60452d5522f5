/* Kernels: the configuration in <<<...>>>, attributes, occupancy and libraries. */
#include "cpu/runtime/runtime.h"

/* clang-format off */
FORWARD(STARTED, cudaLibraryLoadData, cuLibraryLoadData, CUlibrary *, const void *, CUjit_option *,
        void **, unsigned, CUlibraryOption *, void **, unsigned)
FORWARD(STARTED, cudaLibraryLoadFromFile, cuLibraryLoadFromFile, CUlibrary *, const char *,
        CUjit_option *, void **, unsigned, CUlibraryOption *, void **, unsigned)
FORWARD(STARTED, cudaLibraryUnload, cuLibraryUnload, CUlibrary)
FORWARD(STARTED, cudaLibraryGetKernel, cuLibraryGetKernel, CUkernel *, CUlibrary, const char *)
FORWARD(STARTED, cudaLibraryGetKernelCount, cuLibraryGetKernelCount, unsigned *, CUlibrary)
FORWARD(STARTED, cudaLibraryEnumerateKernels, cuLibraryEnumerateKernels, CUkernel *, unsigned,
        CUlibrary)
FORWARD(BOUND, cudaLibraryGetGlobal, cuLibraryGetGlobal, CUdeviceptr *, size_t *, CUlibrary,
        const char *)
FORWARD(BOUND, cudaLibraryGetManaged, cuLibraryGetManaged, CUdeviceptr *, size_t *, CUlibrary,
        const char *)

/* A stack, because a kernel's arguments may themselves launch kernels. */
static _Thread_local cudaLaunchConfig_t configurations[16];
static _Thread_local size_t depth;
/* clang-format on */

RUNTIME_API __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, CUstream stream)
{
    if (depth == FERRY_COUNT_OF(configurations)) {
        ferry_cpu_refuse("more than 16 launches nested in one another's arguments");
    }
    configurations[depth++] = (cudaLaunchConfig_t){grid, block, shared, stream, NULL, 0};
    return cudaSuccess;
}

RUNTIME_API __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared, CUstream *stream)
{
    if (depth == 0) {
        return ferry_runtime_note(cudaErrorMissingConfiguration);
    }
    const cudaLaunchConfig_t *configuration = &configurations[--depth];
    *grid = configuration->gridDim;
    *block = configuration->blockDim;
    *shared = configuration->dynamicSmemBytes;
    *stream = configuration->stream;
    return cudaSuccess;
}

RUNTIME_API cudaGetKernel(CUkernel *kernel, const void *function)
{
    return STARTED(ferry_runtime_find_kernel(function, kernel));
}
FERRY_CUDA_ALIAS(__cudaGetKernel, cudaGetKernel);

/* The result of `call`, made with the `kernel` that `function` stands for. */
#define WITH_KERNEL(function, kernel, call)                                                        \
    BOUND(ferry_runtime_find_kernel(function, &(kernel)) ?: (ferry_cuda_error)(call))

RUNTIME_API cudaGetFuncBySymbol(CUfunction *found, const void *function)
{
    CUkernel kernel;
    return WITH_KERNEL(function, kernel, DRIVER(cuKernelGetFunction)(found, kernel));
}

RUNTIME_API cudaFuncGetName(const char **name, const void *function)
{
    CUkernel kernel;
    return WITH_KERNEL(function, kernel, DRIVER(cuKernelGetName)(name, kernel));
}

RUNTIME_API cudaFuncGetParamInfo(const void *function, size_t index, size_t *offset, size_t *size)
{
    CUkernel kernel;
    return WITH_KERNEL(function, kernel, DRIVER(cuKernelGetParamInfo)(kernel, index, offset, size));
}

RUNTIME_API cudaFuncSetAttribute(const void *function, CUfunction_attribute attribute, int value)
{
    CUkernel kernel;
    return WITH_KERNEL(
        function, kernel,
        DRIVER(cuKernelSetAttribute)(attribute, value, kernel, ferry_runtime_device()));
}

RUNTIME_API cudaFuncSetCacheConfig(const void *function, CUfunc_cache cache)
{
    CUkernel kernel;
    return WITH_KERNEL(function, kernel,
                       DRIVER(cuKernelSetCacheConfig)(kernel, cache, ferry_runtime_device()));
}

RUNTIME_API cudaFuncSetSharedMemConfig(const void *function, CUsharedconfig banks)
{
    CUfunction found;
    TRY(cudaGetFuncBySymbol(&found, function));
    return BOUND(DRIVER(cuFuncSetSharedMemConfig)(found, banks));
}

static ferry_cuda_error describe(CUkernel kernel, struct cudaFuncAttributes *about)
{
    if (!about) {
        return cudaErrorInvalidValue;
    }
    int values[CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT + 1];
    for (CUfunction_attribute i = 0; i < FERRY_COUNT_OF(values); i++) {
        TRY(DRIVER(cuKernelGetAttribute)(&values[i], i, kernel, ferry_runtime_device()));
    }
    *about = (struct cudaFuncAttributes){
        .sharedSizeBytes = (size_t)values[CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES],
        .constSizeBytes = (size_t)values[CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES],
        .localSizeBytes = (size_t)values[CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES],
        .maxThreadsPerBlock = values[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK],
        .numRegs = values[CU_FUNC_ATTRIBUTE_NUM_REGS],
        .ptxVersion = values[CU_FUNC_ATTRIBUTE_PTX_VERSION],
        .binaryVersion = values[CU_FUNC_ATTRIBUTE_BINARY_VERSION],
        .cacheModeCA = values[CU_FUNC_ATTRIBUTE_CACHE_MODE_CA],
        .maxDynamicSharedSizeBytes = values[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES],
        .preferredShmemCarveout = values[CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT]};
    return cudaSuccess;
}

RUNTIME_API cudaFuncGetAttributes(struct cudaFuncAttributes *about, const void *function)
{
    CUkernel kernel;
    return WITH_KERNEL(function, kernel, describe(kernel, about));
}

RUNTIME_API cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks,
                                                                   const void *function,
                                                                   int threads, size_t shared,
                                                                   unsigned flags)
{
    CUfunction found;
    TRY(cudaGetFuncBySymbol(&found, function));
    return BOUND(DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags)(
        blocks, found, threads, shared, flags));
}

RUNTIME_API cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *function,
                                                          int threads, size_t shared)
{
    return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads, shared,
                                                                  0);
}

RUNTIME_API cudaOccupancyAvailableDynamicSMemPerBlock(size_t *bytes, const void *function,
                                                      int blocks, int threads)
{
    CUfunction found;
    TRY(cudaGetFuncBySymbol(&found, function));
    return BOUND(DRIVER(cuOccupancyAvailableDynamicSMemPerBlock)(bytes, found, blocks, threads));
}
