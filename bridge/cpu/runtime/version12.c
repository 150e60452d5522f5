/* What only libcudart.so.12 has: its cudaDeviceProp, and the first forms of the revised calls. */
#define REVISED(name, suffix) name##suffix
#define VERSION 12090
#include "cpu/runtime/revised.h"

RUNTIME_API cudaGetDeviceProperties_v2(void *properties, int device)
{
    return STARTED(ferry_runtime_describe_device(properties, device, 12));
}
FERRY_CUDA_ALIAS(cudaGetDeviceProperties, cudaGetDeviceProperties_v2);

static CUmemLocation location_of(int device)
{
    return device == CU_DEVICE_CPU ? (CUmemLocation){CU_MEM_LOCATION_TYPE_HOST, .id = 0}
                                   : (CUmemLocation){CU_MEM_LOCATION_TYPE_DEVICE, .id = device};
}

RUNTIME_API cudaMemAdvise(CUdeviceptr address, size_t size, CUmem_advise advice, int device)
{
    return cudaMemAdvise_v2(address, size, advice, location_of(device));
}

/* Defines the calls on a stream, for one kind of default stream. */
#define STREAM_CALLS(kind)                                                                         \
    RUNTIME_API cudaMemPrefetchAsync##kind(CUdeviceptr address, size_t size, int device,           \
                                           CUstream stream)                                        \
    {                                                                                              \
        return cudaMemPrefetchAsync_v2##kind(address, size, location_of(device), 0, stream);       \
    }                                                                                              \
    RUNTIME_API cudaStreamGetCaptureInfo_v2##kind(CUstream stream, CUstreamCaptureStatus *status,  \
                                                  cuuint64_t *id, CUgraph *graph,                  \
                                                  const CUgraphNode **nodes, size_t *count)        \
    {                                                                                              \
        return cudaStreamGetCaptureInfo_v3##kind(stream, status, id, graph, nodes, NULL, count);   \
    }                                                                                              \
    RUNTIME_API cudaStreamGetCaptureInfo##kind(CUstream stream, CUstreamCaptureStatus *status,     \
                                               cuuint64_t *id)                                     \
    {                                                                                              \
        return cudaStreamGetCaptureInfo_v2##kind(stream, status, id, NULL, NULL, NULL);            \
    }                                                                                              \
    RUNTIME_API cudaStreamUpdateCaptureDependencies##kind(CUstream stream, CUgraphNode *nodes,     \
                                                          size_t count, unsigned flags)            \
    {                                                                                              \
        return cudaStreamUpdateCaptureDependencies_v2##kind(stream, nodes, NULL, count, flags);    \
    }

STREAM_CALLS()
STREAM_CALLS(_ptsz)

RUNTIME_API cudaGraphGetEdges(CUgraph graph, CUgraphNode *from, CUgraphNode *to, size_t *count)
{
    return cudaGraphGetEdges_v2(graph, from, to, NULL, count);
}

RUNTIME_API cudaGraphNodeGetDependencies(CUgraphNode node, CUgraphNode *nodes, size_t *count)
{
    return cudaGraphNodeGetDependencies_v2(node, nodes, NULL, count);
}

RUNTIME_API cudaGraphNodeGetDependentNodes(CUgraphNode node, CUgraphNode *nodes, size_t *count)
{
    return cudaGraphNodeGetDependentNodes_v2(node, nodes, NULL, count);
}

RUNTIME_API cudaGraphAddDependencies(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                     size_t count)
{
    return cudaGraphAddDependencies_v2(graph, from, to, NULL, count);
}

RUNTIME_API cudaGraphRemoveDependencies(CUgraph graph, const CUgraphNode *from,
                                        const CUgraphNode *to, size_t count)
{
    return cudaGraphRemoveDependencies_v2(graph, from, to, NULL, count);
}

RUNTIME_API cudaGraphAddNode(PLACE, struct cudaGraphNodeParams *given)
{
    return cudaGraphAddNode_v2(node, graph, dependencies, NULL, count, given);
}
