/* The driver functions that ferry itself calls. They are taken from the driver that the program
 * loaded, and never pass through a hook. */
#ifndef FERRY_PRELOAD_DRIVER_H
#define FERRY_PRELOAD_DRIVER_H

#include "base/status.h"

#include <cuda.h>

/* Its second version is younger than the oldest driver that ferry supports. */
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end);

/* cuda.h's macros turn each name into its current symbol, in the declaration and at every call. */
#define FERRY_DRIVER_FUNCTIONS(X)                                                                  \
    X(cuCtxGetCurrent)                                                                             \
    X(cuCtxGetDevice)                                                                              \
    X(cuCtxGetId)                                                                                  \
    X(cuCtxGetLimit)                                                                               \
    X(cuCtxPopCurrent)                                                                             \
    X(cuCtxPushCurrent)                                                                            \
    X(cuCtxSetLimit)                                                                               \
    X(cuCtxSynchronize)                                                                            \
    X(cuDeviceGetAttribute)                                                                        \
    X(cuDeviceGetName)                                                                             \
    X(cuDeviceGetUuid)                                                                             \
    X(cuEventCreate)                                                                               \
    X(cuEventDestroy)                                                                              \
    X(cuEventElapsedTime)                                                                          \
    X(cuEventQuery)                                                                                \
    X(cuEventRecord)                                                                               \
    X(cuEventSynchronize)                                                                          \
    X(cuFuncGetAttribute)                                                                          \
    X(cuFuncGetModule)                                                                             \
    X(cuFuncGetName)                                                                               \
    X(cuFuncGetParamInfo)                                                                          \
    X(cuFuncSetAttribute)                                                                          \
    X(cuGraphAddDependencies_v2)                                                                   \
    X(cuGraphAddNode_v2)                                                                           \
    X(cuGraphChildGraphNodeGetGraph)                                                               \
    X(cuGraphCreate)                                                                               \
    X(cuGraphDestroy)                                                                              \
    X(cuGraphEventRecordNodeGetEvent)                                                              \
    X(cuGraphEventWaitNodeGetEvent)                                                                \
    X(cuGraphExecDestroy)                                                                          \
    X(cuGraphGetNodes)                                                                             \
    X(cuGraphHostNodeGetParams)                                                                    \
    X(cuGraphInstantiateWithFlags)                                                                 \
    X(cuGraphKernelNodeGetAttribute)                                                               \
    X(cuGraphKernelNodeGetParams)                                                                  \
    X(cuGraphKernelNodeSetParams)                                                                  \
    X(cuGraphLaunch)                                                                               \
    X(cuGraphMemAllocNodeGetParams)                                                                \
    X(cuGraphMemcpyNodeGetParams)                                                                  \
    X(cuGraphMemsetNodeGetParams)                                                                  \
    X(cuGraphNodeGetDependencies_v2)                                                               \
    X(cuGraphNodeGetDependentNodes_v2)                                                             \
    X(cuGraphNodeGetType)                                                                          \
    X(cuGraphRemoveDependencies_v2)                                                                \
    X(cuKernelGetAttribute)                                                                        \
    X(cuKernelGetFunction)                                                                         \
    X(cuKernelGetLibrary)                                                                          \
    X(cuKernelGetName)                                                                             \
    X(cuKernelGetParamInfo)                                                                        \
    X(cuKernelSetAttribute)                                                                        \
    X(cuLaunchKernel)                                                                              \
    X(cuLaunchKernelEx)                                                                            \
    X(cuLibraryEnumerateKernels)                                                                   \
    X(cuLibraryGetGlobal)                                                                          \
    X(cuLibraryGetKernel)                                                                          \
    X(cuLibraryGetKernelCount)                                                                     \
    X(cuLibraryGetManaged)                                                                         \
    X(cuLibraryGetModule)                                                                          \
    X(cuLibraryLoadData)                                                                           \
    X(cuLibraryUnload)                                                                             \
    X(cuMemAlloc)                                                                                  \
    X(cuMemFree)                                                                                   \
    X(cuMemFreeAsync)                                                                              \
    X(cuMemFreeHost)                                                                               \
    X(cuMemGetAddressRange)                                                                        \
    X(cuMemHostAlloc)                                                                              \
    X(cuMemHostGetDevicePointer)                                                                   \
    X(cuMemHostRegister)                                                                           \
    X(cuMemHostUnregister)                                                                         \
    X(cuMemRelease)                                                                                \
    X(cuMemRetainAllocationHandle)                                                                 \
    X(cuMemcpyAsync)                                                                               \
    X(cuMemcpyDtoH)                                                                                \
    X(cuMemcpyDtoHAsync)                                                                           \
    X(cuMemcpyHtoDAsync)                                                                           \
    X(cuMemsetD8Async)                                                                             \
    X(cuModuleEnumerateFunctions)                                                                  \
    X(cuModuleGetFunction)                                                                         \
    X(cuModuleGetFunctionCount)                                                                    \
    X(cuModuleGetGlobal)                                                                           \
    X(cuModuleGetLoadingMode)                                                                      \
    X(cuModuleLoadDataEx)                                                                          \
    X(cuPointerGetAttribute)                                                                       \
    X(cuStreamCreate)                                                                              \
    X(cuStreamDestroy)                                                                             \
    X(cuStreamGetCaptureInfo_v3)                                                                   \
    X(cuStreamGetCtx)                                                                              \
    X(cuStreamIsCapturing)                                                                         \
    X(cuStreamQuery)                                                                               \
    X(cuStreamSynchronize)                                                                         \
    X(cuStreamWaitEvent)                                                                           \
    X(cuThreadExchangeStreamCaptureMode)

typedef struct {
#define FERRY_DRIVER_FIELD(name) __typeof__(name) *(name);
    FERRY_DRIVER_FUNCTIONS(FERRY_DRIVER_FIELD)
#undef FERRY_DRIVER_FIELD
    int version;
} ferry_driver_table;

extern ferry_driver_table ferry_driver;

/* Fills ferry_driver. Fails on a driver that is too old. */
ferry_status ferry_driver_load(void);

/* "CUDA_ERROR_INVALID_PTX". */
const char *ferry_driver_error(CUresult result);

#endif
