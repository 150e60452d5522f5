/* Graphs. */
#include "cpu/runtime/runtime.h"

#include <string.h>

/* clang-format off */
FORWARD(BOUND, cudaGraphCreate, cuGraphCreate, CUgraph *, unsigned)
FORWARD(BOUND, cudaGraphClone, cuGraphClone, CUgraph *, CUgraph)
FORWARD(BOUND, cudaGraphDestroy, cuGraphDestroy, CUgraph)
FORWARD(BOUND, cudaGraphDestroyNode, cuGraphDestroyNode, CUgraphNode)
FORWARD(BOUND, cudaGraphGetNodes, cuGraphGetNodes, CUgraph, CUgraphNode *, size_t *)
FORWARD(BOUND, cudaGraphGetRootNodes, cuGraphGetRootNodes, CUgraph, CUgraphNode *, size_t *)
FORWARD(BOUND, cudaGraphNodeGetType, cuGraphNodeGetType, CUgraphNode, CUgraphNodeType *)
FORWARD(BOUND, cudaGraphNodeFindInClone, cuGraphNodeFindInClone, CUgraphNode *, CUgraphNode,
        CUgraph)
FORWARD(BOUND, cudaGraphAddEmptyNode, cuGraphAddEmptyNode, PLACE_TYPES)
FORWARD(BOUND, cudaGraphAddChildGraphNode, cuGraphAddChildGraphNode, PLACE_TYPES, CUgraph)
FORWARD(BOUND, cudaGraphAddEventRecordNode, cuGraphAddEventRecordNode, PLACE_TYPES, CUevent)
FORWARD(BOUND, cudaGraphAddEventWaitNode, cuGraphAddEventWaitNode, PLACE_TYPES, CUevent)
FORWARD(BOUND, cudaGraphAddHostNode, cuGraphAddHostNode, PLACE_TYPES, const CUDA_HOST_NODE_PARAMS *)
FORWARD(BOUND, cudaGraphAddMemAllocNode, cuGraphAddMemAllocNode, PLACE_TYPES,
        CUDA_MEM_ALLOC_NODE_PARAMS *)
FORWARD(BOUND, cudaGraphAddMemFreeNode, cuGraphAddMemFreeNode, PLACE_TYPES, CUdeviceptr)
FORWARD(BOUND, cudaGraphMemFreeNodeGetParams, cuGraphMemFreeNodeGetParams, CUgraphNode,
        CUdeviceptr *)
FORWARD(STARTED, cudaDeviceGraphMemTrim, cuDeviceGraphMemTrim, int)
FORWARD(BOUND, cudaGraphChildGraphNodeGetGraph, cuGraphChildGraphNodeGetGraph, CUgraphNode,
        CUgraph *)
FORWARD(BOUND, cudaGraphEventRecordNodeGetEvent, cuGraphEventRecordNodeGetEvent,
        CUgraphNode, CUevent *)
FORWARD(BOUND, cudaGraphEventRecordNodeSetEvent, cuGraphEventRecordNodeSetEvent,
        CUgraphNode, CUevent)
FORWARD(BOUND, cudaGraphExecEventRecordNodeSetEvent, cuGraphExecEventRecordNodeSetEvent,
        CUgraphExec, CUgraphNode, CUevent)
FORWARD(BOUND, cudaGraphEventWaitNodeGetEvent, cuGraphEventWaitNodeGetEvent,
        CUgraphNode, CUevent *)
FORWARD(BOUND, cudaGraphEventWaitNodeSetEvent, cuGraphEventWaitNodeSetEvent,
        CUgraphNode, CUevent)
FORWARD(BOUND, cudaGraphExecEventWaitNodeSetEvent, cuGraphExecEventWaitNodeSetEvent,
        CUgraphExec, CUgraphNode, CUevent)
FORWARD(BOUND, cudaGraphHostNodeGetParams, cuGraphHostNodeGetParams, CUgraphNode,
        CUDA_HOST_NODE_PARAMS *)
FORWARD(BOUND, cudaGraphHostNodeSetParams, cuGraphHostNodeSetParams, CUgraphNode,
        const CUDA_HOST_NODE_PARAMS *)
FORWARD(BOUND, cudaGraphMemsetNodeGetParams, cuGraphMemsetNodeGetParams, CUgraphNode,
        CUDA_MEMSET_NODE_PARAMS *)
FORWARD(BOUND, cudaGraphMemsetNodeSetParams, cuGraphMemsetNodeSetParams, CUgraphNode,
        const CUDA_MEMSET_NODE_PARAMS *)
FORWARD(BOUND, cudaGraphMemAllocNodeGetParams, cuGraphMemAllocNodeGetParams, CUgraphNode,
        CUDA_MEM_ALLOC_NODE_PARAMS *)
FORWARD(BOUND, cudaGraphKernelNodeGetAttribute, cuGraphKernelNodeGetAttribute, CUgraphNode,
        CUlaunchAttributeID, CUlaunchAttributeValue *)
FORWARD(BOUND, cudaGraphKernelNodeSetAttribute, cuGraphKernelNodeSetAttribute, CUgraphNode,
        CUlaunchAttributeID, const CUlaunchAttributeValue *)
FORWARD(BOUND, cudaGraphInstantiateWithFlags, cuGraphInstantiateWithFlags, CUgraphExec *, CUgraph,
        unsigned long long)
FORWARD(BOUND, cudaGraphExecDestroy, cuGraphExecDestroy, CUgraphExec)
FORWARD(BOUND, cudaGraphExecGetFlags, cuGraphExecGetFlags, CUgraphExec, cuuint64_t *)
FORWARD(BOUND, cudaGraphExecUpdate, cuGraphExecUpdate, CUgraphExec, CUgraph,
        CUgraphExecUpdateResultInfo *)
FORWARD(BOUND, cudaGraphExecHostNodeSetParams, cuGraphExecHostNodeSetParams, CUgraphExec,
        CUgraphNode, const CUDA_HOST_NODE_PARAMS *)
FORWARD(BOUND, cudaGraphExecChildGraphNodeSetParams, cuGraphExecChildGraphNodeSetParams,
        CUgraphExec, CUgraphNode, CUgraph)
FORWARD(BOUND, cudaGraphNodeGetEnabled, cuGraphNodeGetEnabled, CUgraphExec, CUgraphNode, unsigned *)
FORWARD(BOUND, cudaGraphNodeSetEnabled, cuGraphNodeSetEnabled, CUgraphExec, CUgraphNode, unsigned)
FERRY_CUDA_ALIAS(cudaGraphInstantiate, cudaGraphInstantiateWithFlags);
/* clang-format on */

static ferry_cuda_error convert_kernel(const struct cudaKernelNodeParams *given,
                                       CUDA_KERNEL_NODE_PARAMS *kernel)
{
    if (!given) {
        return cudaErrorInvalidValue;
    }
    dim3 grid = given->gridDim, block = given->blockDim;
    *kernel = (CUDA_KERNEL_NODE_PARAMS){NULL,
                                        grid.x,
                                        grid.y,
                                        grid.z,
                                        block.x,
                                        block.y,
                                        block.z,
                                        given->sharedMemBytes,
                                        given->kernelParams,
                                        .extra = given->extra};
    return ferry_runtime_find_kernel(given->func, &kernel->kern);
}

RUNTIME_API cudaGraphAddKernelNode(PLACE, const struct cudaKernelNodeParams *given)
{
    CUDA_KERNEL_NODE_PARAMS kernel;
    TRY(BOUND(convert_kernel(given, &kernel)));
    return BOUND(DRIVER(cuGraphAddKernelNode)(PLACE_NAMES, &kernel));
}

RUNTIME_API cudaGraphKernelNodeSetParams(CUgraphNode node, const struct cudaKernelNodeParams *given)
{
    CUDA_KERNEL_NODE_PARAMS kernel;
    TRY(BOUND(convert_kernel(given, &kernel)));
    return BOUND(DRIVER(cuGraphKernelNodeSetParams)(node, &kernel));
}

RUNTIME_API cudaGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                             const struct cudaKernelNodeParams *given)
{
    CUDA_KERNEL_NODE_PARAMS kernel;
    TRY(BOUND(convert_kernel(given, &kernel)));
    return BOUND(DRIVER(cuGraphExecKernelNodeSetParams)(executable, node, &kernel));
}

RUNTIME_API cudaGraphKernelNodeGetParams(CUgraphNode node, struct cudaKernelNodeParams *held)
{
    CUDA_KERNEL_NODE_PARAMS kernel = {0};
    if (!held) {
        return ferry_runtime_note(cudaErrorInvalidValue);
    }
    TRY(BOUND(DRIVER(cuGraphKernelNodeGetParams)(node, &kernel)));
    *held = (struct cudaKernelNodeParams){(void *)ferry_runtime_find_function(kernel.kern),
                                          {kernel.gridDimX, kernel.gridDimY, kernel.gridDimZ},
                                          {kernel.blockDimX, kernel.blockDimY, kernel.blockDimZ},
                                          kernel.sharedMemBytes,
                                          kernel.kernelParams,
                                          kernel.extra};
    return cudaSuccess;
}

RUNTIME_API cudaGraphAddMemsetNode(PLACE, const CUDA_MEMSET_NODE_PARAMS *set)
{
    return BOUND(DRIVER(cuGraphAddMemsetNode)(PLACE_NAMES, set, NULL));
}

RUNTIME_API cudaGraphExecMemsetNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                             const CUDA_MEMSET_NODE_PARAMS *set)
{
    return BOUND(DRIVER(cuGraphExecMemsetNodeSetParams)(executable, node, set, NULL));
}

RUNTIME_API cudaGraphAddMemcpyNode(PLACE, const struct cudaMemcpy3DParms *given)
{
    CUDA_MEMCPY3D copy;
    TRY(BOUND(ferry_runtime_convert_copy(given, &copy)));
    return BOUND(DRIVER(cuGraphAddMemcpyNode)(PLACE_NAMES, &copy, NULL));
}

RUNTIME_API cudaGraphMemcpyNodeGetParams(CUgraphNode node, struct cudaMemcpy3DParms *held)
{
    CUDA_MEMCPY3D copy = {0};
    if (!held) {
        return ferry_runtime_note(cudaErrorInvalidValue);
    }
    TRY(BOUND(DRIVER(cuGraphMemcpyNodeGetParams)(node, &copy)));
    *held = ferry_runtime_describe_copy(&copy);
    return cudaSuccess;
}

RUNTIME_API cudaGraphMemcpyNodeSetParams(CUgraphNode node, const struct cudaMemcpy3DParms *given)
{
    CUDA_MEMCPY3D copy;
    TRY(BOUND(ferry_runtime_convert_copy(given, &copy)));
    return BOUND(DRIVER(cuGraphMemcpyNodeSetParams)(node, &copy));
}

RUNTIME_API cudaGraphExecMemcpyNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                             const struct cudaMemcpy3DParms *given)
{
    CUDA_MEMCPY3D copy;
    TRY(BOUND(ferry_runtime_convert_copy(given, &copy)));
    return BOUND(DRIVER(cuGraphExecMemcpyNodeSetParams)(executable, node, &copy, NULL));
}

/* Defines the shorter forms of one of the three calls above. `first` and `names` are the parameters
 * that come before the copy, in parentheses. */
#define UNWRAP(...) __VA_ARGS__
#define LINEAR_FORMS(name, first, names)                                                           \
    RUNTIME_API name##1D(UNWRAP first, void *to, const void *from, size_t size,                    \
                         enum cudaMemcpyKind kind)                                                 \
    {                                                                                              \
        struct cudaMemcpy3DParms copy = ferry_runtime_rows(to, size, from, size, size, 1, kind);   \
        return name(UNWRAP names, &copy);                                                          \
    }                                                                                              \
    RUNTIME_API name##ToSymbol(UNWRAP first, const void *symbol, const void *from, size_t size,    \
                               size_t offset, enum cudaMemcpyKind kind)                            \
    {                                                                                              \
        CUdeviceptr to = 0;                                                                        \
        TRY(BOUND(ferry_runtime_find_symbol(symbol, offset, size, &to, NULL)));                    \
        return name##1D(UNWRAP names, (void *)to, from, size, kind);                               \
    }                                                                                              \
    RUNTIME_API name##FromSymbol(UNWRAP first, void *to, const void *symbol, size_t size,          \
                                 size_t offset, enum cudaMemcpyKind kind)                          \
    {                                                                                              \
        CUdeviceptr from = 0;                                                                      \
        TRY(BOUND(ferry_runtime_find_symbol(symbol, offset, size, &from, NULL)));                  \
        return name##1D(UNWRAP names, to, (void *)from, size, kind);                               \
    }

LINEAR_FORMS(cudaGraphAddMemcpyNode, (PLACE), (PLACE_NAMES))
LINEAR_FORMS(cudaGraphMemcpyNodeSetParams, (CUgraphNode node), (node))
LINEAR_FORMS(cudaGraphExecMemcpyNodeSetParams, (CUgraphExec executable, CUgraphNode node),
             (executable, node))

/* But for kernels and copies, the runtime lays out a node's parameters as the driver does. */
static ferry_cuda_error convert_node(const struct cudaGraphNodeParams *given,
                                     CUgraphNodeParams *parameters)
{
    _Static_assert(sizeof *given == sizeof *parameters, "the parameters of nodes differ in size");
    if (!given) {
        return cudaErrorInvalidValue;
    }
    *parameters = (CUgraphNodeParams){.type = (CUgraphNodeType)given->type};
    if (given->type == cudaGraphNodeTypeKernel) {
        return convert_kernel((const struct cudaKernelNodeParams *)&given->kernel,
                              (CUDA_KERNEL_NODE_PARAMS *)&parameters->kernel);
    }
    if (given->type == cudaGraphNodeTypeMemcpy) {
        return ferry_runtime_convert_copy(&given->memcpy.copyParams,
                                          &parameters->memcpy.copyParams);
    }
    memcpy(parameters, given, sizeof *parameters);
    return cudaSuccess;
}

ferry_cuda_error ferry_runtime_add_node(PLACE, const CUgraphEdgeData *edges,
                                        struct cudaGraphNodeParams *given)
{
    CUgraphNodeParams parameters;
    TRY(convert_node(given, &parameters));
    TRY(DRIVER(cuGraphAddNode)(node, graph, dependencies, edges, count, &parameters));
    if (given->type == cudaGraphNodeTypeMemAlloc) {
        given->alloc.dptr = (void *)parameters.alloc.dptr;
    }
    return cudaSuccess;
}

RUNTIME_API cudaGraphNodeSetParams(CUgraphNode node, const struct cudaGraphNodeParams *given)
{
    CUgraphNodeParams parameters;
    TRY(BOUND(convert_node(given, &parameters)));
    return BOUND(DRIVER(cuGraphNodeSetParams)(node, &parameters));
}

RUNTIME_API cudaGraphExecNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                       const struct cudaGraphNodeParams *given)
{
    CUgraphNodeParams parameters;
    TRY(BOUND(convert_node(given, &parameters)));
    return BOUND(DRIVER(cuGraphExecNodeSetParams)(executable, node, &parameters));
}
