/* The functions of the CUDA driver that a replay calls. ferry_stage_open finds them. */
#ifndef FERRY_REPLAY_STAGE_DRIVER_H
#define FERRY_REPLAY_STAGE_DRIVER_H

#include <cuda.h>

/* CUDA 13's header names a version of this that older drivers lack. */
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end);

#define FERRY_STAGE_FUNCTIONS(X)                                                                   \
    X(cuCtxSetCurrent)                                                                             \
    X(cuCtxSynchronize)                                                                            \
    X(cuDeviceGet)                                                                                 \
    X(cuDeviceGetAttribute)                                                                        \
    X(cuDevicePrimaryCtxRetain)                                                                    \
    X(cuEventCreate)                                                                               \
    X(cuEventDestroy)                                                                              \
    X(cuEventElapsedTime)                                                                          \
    X(cuEventRecord)                                                                               \
    X(cuFuncGetAttribute)                                                                          \
    X(cuFuncGetParamInfo)                                                                          \
    X(cuFuncSetAttribute)                                                                          \
    X(cuGetErrorName)                                                                              \
    X(cuInit)                                                                                      \
    X(cuLaunchKernelEx)                                                                            \
    X(cuMemAlloc)                                                                                  \
    X(cuMemFree)                                                                                   \
    X(cuMemHostAlloc)                                                                              \
    X(cuMemHostGetDevicePointer)                                                                   \
    X(cuMemcpyDtoD)                                                                                \
    X(cuMemcpyDtoH)                                                                                \
    X(cuMemcpyHtoD)                                                                                \
    X(cuModuleGetFunction)                                                                         \
    X(cuModuleGetGlobal)                                                                           \
    X(cuModuleLoadData)                                                                            \
    X(cuModuleLoadDataEx)                                                                          \
    X(cuModuleUnload)

typedef struct {
#define FIELD(name) __typeof__(name) *(name);
    FERRY_STAGE_FUNCTIONS(FIELD)
#undef FIELD
    CUdevice device;
    CUcontext context;
} ferry_stage_functions;

extern ferry_stage_functions ferry_stage_driver;

#endif
