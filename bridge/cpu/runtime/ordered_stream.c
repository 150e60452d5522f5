/* Calls on a stream: queries, events, capture and launches. */
#include "cpu/runtime/runtime.h"

#include <limits.h>

/* clang-format off */
FORWARD(BOUND, PTSZ(cudaStreamSynchronize), cuStreamSynchronize, CUstream)
FORWARD(BOUND, PTSZ(cudaStreamQuery), cuStreamQuery, CUstream)
FORWARD(BOUND, PTSZ(cudaStreamGetFlags), cuStreamGetFlags, CUstream, unsigned *)
FORWARD(BOUND, PTSZ(cudaStreamGetPriority), cuStreamGetPriority, CUstream, int *)
FORWARD(BOUND, PTSZ(cudaStreamGetId), cuStreamGetId, CUstream, unsigned long long *)
FORWARD(BOUND, PTSZ(cudaStreamGetAttribute), cuStreamGetAttribute, CUstream, CUstreamAttrID,
        CUstreamAttrValue *)
FORWARD(BOUND, PTSZ(cudaStreamSetAttribute), cuStreamSetAttribute, CUstream, CUstreamAttrID,
        const CUstreamAttrValue *)
FORWARD(BOUND, PTSZ(cudaStreamCopyAttributes), cuStreamCopyAttributes, CUstream, CUstream)
FORWARD(BOUND, PTSZ(cudaStreamWaitEvent), cuStreamWaitEvent, CUstream, CUevent, unsigned)
FORWARD(BOUND, PTSZ(cudaStreamAddCallback), cuStreamAddCallback, CUstream, CUstreamCallback, void *,
        unsigned)
FORWARD(BOUND, PTSZ(cudaLaunchHostFunc), cuLaunchHostFunc, CUstream, CUhostFn, void *)
FORWARD(BOUND, PTSZ(cudaEventRecord), cuEventRecord, CUevent, CUstream)
FORWARD(BOUND, PTSZ(cudaEventRecordWithFlags), cuEventRecordWithFlags, CUevent, CUstream, unsigned)
FORWARD(BOUND, PTSZ(cudaStreamBeginCapture), cuStreamBeginCapture, CUstream, CUstreamCaptureMode)
FORWARD(BOUND, PTSZ(cudaStreamEndCapture), cuStreamEndCapture, CUstream, CUgraph *)
FORWARD(BOUND, PTSZ(cudaStreamIsCapturing), cuStreamIsCapturing, CUstream, CUstreamCaptureStatus *)
FORWARD(BOUND, PTSZ(cudaGraphLaunch), cuGraphLaunch, CUgraphExec, CUstream)
FORWARD(BOUND, PTSZ(cudaGraphUpload), cuGraphUpload, CUgraphExec, CUstream)
FORWARD(BOUND, PTSZ(cudaGraphInstantiateWithParams), cuGraphInstantiateWithParams, CUgraphExec *,
        CUgraph, CUDA_GRAPH_INSTANTIATE_PARAMS *)
/* clang-format on */

static ferry_cuda_error find_device(CUstream stream, int *device)
{
    CUcontext context;
    TRY(DRIVER(cuStreamGetCtx)(stream, &context));
    TRY(DRIVER(cuCtxPushCurrent)(context));
    CUresult result = DRIVER(cuCtxGetDevice)(device);
    DRIVER(cuCtxPopCurrent)(NULL);
    return result;
}

RUNTIME_API PTSZ(cudaStreamGetDevice)(CUstream stream, int *device)
{
    return BOUND(find_device(stream, device));
}

typedef enum {
    PLAIN,
    COOPERATIVE,
    EXTENDED
} launch_form;

/* The driver gives one error for every bad argument, and the runtime has another for the shape. */
static bool is_impossible(dim3 grid, dim3 block)
{
    uint64_t threads = (uint64_t)block.x * block.y * block.z;
    return grid.x - 1 >= INT_MAX || grid.y - 1 >= 65535 || grid.z - 1 >= 65535 || block.z > 64 ||
           threads - 1 >= 1024;
}

static ferry_cuda_error launch(launch_form form, const void *function,
                               const cudaLaunchConfig_t *given, void **arguments)
{
    CUkernel kernel;
    TRY(ferry_runtime_find_kernel(function, &kernel));
    if (!given || given->dynamicSmemBytes > UINT_MAX) {
        return cudaErrorInvalidValue;
    }
    dim3 grid = given->gridDim, block = given->blockDim;
    unsigned shared = (unsigned)given->dynamicSmemBytes;
#define SHAPE grid.x, grid.y, grid.z, block.x, block.y, block.z, shared, given->stream
    CUlaunchConfig config = {SHAPE, (CUlaunchAttribute *)given->attrs, given->numAttrs};
    CUresult result;
    if (form == PLAIN) {
        result = DRIVER(cuLaunchKernel)((CUfunction)kernel, SHAPE, arguments, NULL);
    } else if (form == COOPERATIVE) {
        result = DRIVER(cuLaunchCooperativeKernel)((CUfunction)kernel, SHAPE, arguments);
    } else {
        result = DRIVER(cuLaunchKernelEx)(&config, (CUfunction)kernel, arguments, NULL);
    }
#undef SHAPE
    if (result == CUDA_ERROR_INVALID_VALUE && is_impossible(grid, block)) {
        return cudaErrorInvalidConfiguration;
    }
    return result;
}

RUNTIME_API PTSZ(cudaLaunchKernel)(const void *function, dim3 grid, dim3 block, void **arguments,
                                   size_t shared, CUstream stream)
{
    cudaLaunchConfig_t config = {grid, block, shared, stream, NULL, 0};
    return BOUND(launch(PLAIN, function, &config, arguments));
}

/* What <<<...>>> calls since CUDA 12.8, with a kernel from __cudaGetKernel. */
RUNTIME_API PTSZ(__cudaLaunchKernel)(CUkernel kernel, dim3 grid, dim3 block, void **arguments,
                                     size_t shared, CUstream stream)
{
    return PTSZ(cudaLaunchKernel)(kernel, grid, block, arguments, shared, stream);
}

RUNTIME_API PTSZ(cudaLaunchCooperativeKernel)(const void *function, dim3 grid, dim3 block,
                                              void **arguments, size_t shared, CUstream stream)
{
    cudaLaunchConfig_t config = {grid, block, shared, stream, NULL, 0};
    return BOUND(launch(COOPERATIVE, function, &config, arguments));
}

RUNTIME_API PTSZ(cudaLaunchKernelExC)(const cudaLaunchConfig_t *config, const void *function,
                                      void **arguments)
{
    return BOUND(launch(EXTENDED, function, config, arguments));
}
