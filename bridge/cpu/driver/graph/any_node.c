/* The calls that take the parameters of a node of any type. Each passes on to that type's own. */
#include "cpu/driver/work.h"

/* Each later version of a node's parameters begins as the earlier one does. */
#define AS(type, member) ((type *)&given->member)

static _Noreturn void refuse_type(const char *call, CUgraphNodeType type)
{
    ferry_cpu_refuse(ferry_format("%s for a node of type %d", call, (int)type));
}

FERRY_CUDA_API CUresult cuGraphAddNode(PLACE, CUgraphNodeParams *given)
{
    ENTER(NEEDS_INIT, given);
    switch (given->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return cuGraphAddKernelNode_v2(PLACE_NAMES, AS(CUDA_KERNEL_NODE_PARAMS_v2, kernel));
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return cuGraphAddMemcpyNode(PLACE_NAMES, &given->memcpy.copyParams, given->memcpy.copyCtx);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return cuGraphAddMemsetNode(PLACE_NAMES, AS(CUDA_MEMSET_NODE_PARAMS, memset),
                                    given->memset.ctx);
    case CU_GRAPH_NODE_TYPE_HOST:
        return cuGraphAddHostNode(PLACE_NAMES, AS(CUDA_HOST_NODE_PARAMS, host));
    case CU_GRAPH_NODE_TYPE_GRAPH:
        return cuGraphAddChildGraphNode(PLACE_NAMES, given->graph.graph);
    case CU_GRAPH_NODE_TYPE_EMPTY:
        return cuGraphAddEmptyNode(PLACE_NAMES);
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
        return cuGraphAddEventWaitNode(PLACE_NAMES, given->eventWait.event);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        return cuGraphAddEventRecordNode(PLACE_NAMES, given->eventRecord.event);
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        return cuGraphAddMemAllocNode(PLACE_NAMES, AS(CUDA_MEM_ALLOC_NODE_PARAMS, alloc));
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        return cuGraphAddMemFreeNode(PLACE_NAMES, given->free.dptr);
    default:
        refuse_type("cuGraphAddNode", given->type);
    }
}

FERRY_CUDA_API CUresult cuGraphAddNode_v2(CUgraphNode *node, CUgraph graph,
                                          const CUgraphNode *dependencies,
                                          const CUgraphEdgeData *edges, size_t count,
                                          CUgraphNodeParams *given)
{
    ENTER(NEEDS_INIT, true);
    TRY(cuGraphAddNode(PLACE_NAMES, given));
    for (size_t i = 0; edges && i < count; i++) {
        ferry_cpu_graph_note_edge(dependencies[i], *node, edges[i]);
    }
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuGraphNodeSetParams(CUgraphNode node, CUgraphNodeParams *given)
{
    ENTER(NEEDS_INIT, given);
    switch (given->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return cuGraphKernelNodeSetParams_v2(node, AS(CUDA_KERNEL_NODE_PARAMS_v2, kernel));
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return cuGraphMemcpyNodeSetParams(node, &given->memcpy.copyParams);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return cuGraphMemsetNodeSetParams(node, AS(CUDA_MEMSET_NODE_PARAMS, memset));
    case CU_GRAPH_NODE_TYPE_HOST:
        return cuGraphHostNodeSetParams(node, AS(CUDA_HOST_NODE_PARAMS, host));
    default:
        refuse_type("a change of parameters", given->type);
    }
}

FERRY_CUDA_API CUresult cuGraphExecNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                                 CUgraphNodeParams *given)
{
    ENTER(NEEDS_INIT, given);
    if (given->type == CU_GRAPH_NODE_TYPE_GRAPH) {
        return cuGraphExecChildGraphNodeSetParams(executable, node, given->graph.graph);
    }
    return cuGraphNodeSetParams(ferry_cpu_graph_copy_in(executable, node), given);
}
