/* Defines the calls that gained parameters during CUDA 12. There the new form has a suffix, and in
 * CUDA 13 it has the plain name. Each version's file includes this once, with REVISED(name, suffix)
 * giving the symbol. */
#include "cpu/runtime/runtime.h"

/* The toolkit's, if it has the same major number as the including file's VERSION. */
#if CUDA_VERSION / 1000 == VERSION / 1000
const int ferry_runtime_version = CUDA_VERSION;
#else
const int ferry_runtime_version = VERSION;
#endif

/* clang-format off */
FORWARD(BOUND, REVISED(cudaMemAdvise, _v2), cuMemAdvise, CUdeviceptr, size_t, CUmem_advise,
        CUmemLocation)
FORWARD_BOTH(REVISED(cudaMemPrefetchAsync, _v2), cuMemPrefetchAsync, CUdeviceptr, size_t,
             CUmemLocation, unsigned, CUstream)
FORWARD_BOTH(REVISED(cudaStreamGetCaptureInfo, _v3), cuStreamGetCaptureInfo, CUstream,
             CUstreamCaptureStatus *, cuuint64_t *, CUgraph *, const CUgraphNode **,
             const CUgraphEdgeData **, size_t *)
FORWARD_BOTH(REVISED(cudaStreamUpdateCaptureDependencies, _v2), cuStreamUpdateCaptureDependencies,
             CUstream, CUgraphNode *, const CUgraphEdgeData *, size_t, unsigned)
FORWARD(BOUND, REVISED(cudaGraphGetEdges, _v2), cuGraphGetEdges, CUgraph, CUgraphNode *,
        CUgraphNode *, CUgraphEdgeData *, size_t *)
FORWARD(BOUND, REVISED(cudaGraphNodeGetDependencies, _v2), cuGraphNodeGetDependencies, CUgraphNode,
        CUgraphNode *, CUgraphEdgeData *, size_t *)
FORWARD(BOUND, REVISED(cudaGraphNodeGetDependentNodes, _v2), cuGraphNodeGetDependentNodes,
        CUgraphNode, CUgraphNode *, CUgraphEdgeData *, size_t *)
FORWARD(BOUND, REVISED(cudaGraphAddDependencies, _v2), cuGraphAddDependencies, CUgraph,
        const CUgraphNode *, const CUgraphNode *, const CUgraphEdgeData *, size_t)
FORWARD(BOUND, REVISED(cudaGraphRemoveDependencies, _v2), cuGraphRemoveDependencies, CUgraph,
        const CUgraphNode *, const CUgraphNode *, const CUgraphEdgeData *, size_t)
/* clang-format on */

RUNTIME_API REVISED(cudaGraphAddNode, _v2)(CUgraphNode *node, CUgraph graph,
                                           const CUgraphNode *dependencies,
                                           const CUgraphEdgeData *edges, size_t count,
                                           struct cudaGraphNodeParams *given)
{
    return BOUND(ferry_runtime_add_node(PLACE_NAMES, edges, given));
}
