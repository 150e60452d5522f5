/* Adding nodes of each type, and reading and changing what they do: in a graph, and in an
 * executable that was made from it. */
#include "cpu/driver/work.h"

#include <string.h>

static CUresult add(PLACE, ferry_work work)
{
    CUresult result =
        node ? ferry_cpu_graph_check_nodes(graph, dependencies, count) : CUDA_ERROR_INVALID_VALUE;
    if (result) {
        ferry_work_free(&work);
    } else {
        *node = ferry_cpu_graph_insert(graph, dependencies, count, &work);
    }
    return result;
}

static bool is_node(CUgraphNode node, CUgraphNodeType type)
{
    return ferry_cpu_handle_is(node, FERRY_HANDLE_NODE) && node->work.type == type;
}

/* Takes over `work`. `node` may be NULL or of another type, which is an error. */
static CUresult replace(CUgraphNode node, ferry_work work)
{
    if (!is_node(node, work.type)) {
        ferry_work_free(&work);
        return CUDA_ERROR_INVALID_VALUE;
    }
    ferry_work_free(&node->work);
    node->work = work;
    return CUDA_SUCCESS;
}

CUgraphNode ferry_cpu_graph_copy_in(CUgraphExec executable, CUgraphNode node)
{
    bool valid = ferry_cpu_handle_is(executable, FERRY_HANDLE_EXECUTABLE) &&
                 ferry_cpu_handle_is(node, FERRY_HANDLE_NODE);
    return valid ? ferry_cpu_graph_find_clone(executable->graph, node) : NULL;
}

FERRY_CUDA_API CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *type)
{
    ENTER(NEEDS_INIT, type && ferry_cpu_handle_is(node, FERRY_HANDLE_NODE));
    *type = node->work.type;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuGraphNodeSetEnabled(CUgraphExec executable, CUgraphNode node,
                                              unsigned enabled)
{
    ENTER(NEEDS_INIT, ferry_cpu_graph_copy_in(executable, node) &&
                          node->work.type <= CU_GRAPH_NODE_TYPE_MEMSET);
    ferry_cpu_graph_copy_in(executable, node)->disabled = !enabled;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuGraphNodeGetEnabled(CUgraphExec executable, CUgraphNode node,
                                              unsigned *enabled)
{
    ENTER(NEEDS_INIT, enabled && ferry_cpu_graph_copy_in(executable, node));
    *enabled = !ferry_cpu_graph_copy_in(executable, node)->disabled;
    return CUDA_SUCCESS;
}

/* Kernels. The context in their parameters counts only where `kern` names the kernel. */

static CUresult kernel_work(CUDA_KERNEL_NODE_PARAMS_v2 kernel,
                            const ferry_machine_launch *attributes, ferry_work *work)
{
    kernel.ctx = kernel.func ? NULL : kernel.ctx;
    return ferry_work_kernel(&kernel, attributes, work);
}

FERRY_CUDA_API CUresult cuGraphAddKernelNode_v2(PLACE, const CUDA_KERNEL_NODE_PARAMS_v2 *kernel)
{
    ENTER(NEEDS_INIT, kernel);
    ferry_work work;
    TRY(kernel_work(*kernel, &(ferry_machine_launch){0}, &work));
    return add(PLACE_NAMES, work);
}

FERRY_CUDA_API CUresult cuGraphKernelNodeGetParams_v2(CUgraphNode node,
                                                      CUDA_KERNEL_NODE_PARAMS_v2 *kernel)
{
    ENTER(NEEDS_INIT, kernel && is_node(node, CU_GRAPH_NODE_TYPE_KERNEL));
    return ferry_work_describe_kernel(&node->work, kernel);
}

FERRY_CUDA_API CUresult cuGraphKernelNodeSetParams_v2(CUgraphNode node,
                                                      const CUDA_KERNEL_NODE_PARAMS_v2 *kernel)
{
    ENTER(NEEDS_INIT, kernel && is_node(node, CU_GRAPH_NODE_TYPE_KERNEL));
    ferry_work work;
    TRY(kernel_work(*kernel, &node->work.kernel.launch, &work));
    return replace(node, work);
}

FERRY_CUDA_API CUresult cuGraphExecKernelNodeSetParams_v2(CUgraphExec executable, CUgraphNode node,
                                                          const CUDA_KERNEL_NODE_PARAMS_v2 *kernel)
{
    ENTER(NEEDS_INIT, true);
    return cuGraphKernelNodeSetParams_v2(ferry_cpu_graph_copy_in(executable, node), kernel);
}

/* The first version of the parameters is the beginning of the second. */
static const CUDA_KERNEL_NODE_PARAMS_v2 *widen(const CUDA_KERNEL_NODE_PARAMS_v1 *kernel,
                                               CUDA_KERNEL_NODE_PARAMS_v2 *wide)
{
    return kernel ? memcpy(wide, kernel, sizeof *kernel) : NULL;
}

FERRY_CUDA_API CUresult cuGraphAddKernelNode(PLACE, const CUDA_KERNEL_NODE_PARAMS_v1 *kernel)
{
    CUDA_KERNEL_NODE_PARAMS_v2 wide = {0};
    return cuGraphAddKernelNode_v2(PLACE_NAMES, widen(kernel, &wide));
}

FERRY_CUDA_API CUresult cuGraphKernelNodeGetParams(CUgraphNode node,
                                                   CUDA_KERNEL_NODE_PARAMS_v1 *kernel)
{
    ENTER(NEEDS_INIT, kernel);
    CUDA_KERNEL_NODE_PARAMS_v2 wide;
    TRY(cuGraphKernelNodeGetParams_v2(node, &wide));
    memcpy(kernel, &wide, sizeof *kernel);
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuGraphKernelNodeSetParams(CUgraphNode node,
                                                   const CUDA_KERNEL_NODE_PARAMS_v1 *kernel)
{
    CUDA_KERNEL_NODE_PARAMS_v2 wide = {0};
    return cuGraphKernelNodeSetParams_v2(node, widen(kernel, &wide));
}

FERRY_CUDA_API CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                                       const CUDA_KERNEL_NODE_PARAMS_v1 *kernel)
{
    CUDA_KERNEL_NODE_PARAMS_v2 wide = {0};
    return cuGraphExecKernelNodeSetParams_v2(executable, node, widen(kernel, &wide));
}

FERRY_CUDA_API CUresult cuGraphKernelNodeSetAttribute(CUgraphNode node, CUlaunchAttributeID id,
                                                      const CUlaunchAttributeValue *value)
{
    ENTER(NEEDS_INIT, value && is_node(node, CU_GRAPH_NODE_TYPE_KERNEL));
    ferry_work_apply_attribute(id, value, &node->work.kernel.launch);
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuGraphKernelNodeGetAttribute(CUgraphNode node, CUlaunchAttributeID id,
                                                      CUlaunchAttributeValue *value)
{
    ENTER(NEEDS_INIT, value && is_node(node, CU_GRAPH_NODE_TYPE_KERNEL));
    memset(value, 0, sizeof *value);
    if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) {
        value->cooperative = node->work.kernel.launch.cooperative;
    } else if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
        memcpy(&value->clusterDim, node->work.kernel.launch.cluster, sizeof value->clusterDim);
    }
    return CUDA_SUCCESS;
}

/* Defines the four calls for copies or for memsets. */
#define MEMORY_NODE(Name, TYPE, Parameters, member)                                                \
    FERRY_CUDA_API CUresult cuGraphAdd##Name##Node(PLACE, const Parameters *given,                 \
                                                   CUcontext context)                              \
    {                                                                                              \
        ENTER(NEEDS_INIT, given);                                                                  \
        ferry_work work;                                                                           \
        TRY(ferry_work_##member(given, context, &work));                                           \
        return add(PLACE_NAMES, work);                                                             \
    }                                                                                              \
    FERRY_CUDA_API CUresult cuGraph##Name##NodeGetParams(CUgraphNode node,                         \
                                                         __typeof__(Parameters) *held)             \
    {                                                                                              \
        ENTER(NEEDS_INIT, held &&is_node(node, TYPE));                                             \
        *held = node->work.member;                                                                 \
        return CUDA_SUCCESS;                                                                       \
    }                                                                                              \
    FERRY_CUDA_API CUresult cuGraph##Name##NodeSetParams(CUgraphNode node,                         \
                                                         const Parameters *given)                  \
    {                                                                                              \
        ENTER(NEEDS_INIT, given &&is_node(node, TYPE));                                            \
        ferry_work work;                                                                           \
        TRY(ferry_work_##member(given, node->work.context, &work));                                \
        return replace(node, work);                                                                \
    }                                                                                              \
    FERRY_CUDA_API CUresult cuGraphExec##Name##NodeSetParams(                                      \
        CUgraphExec executable, CUgraphNode node, const Parameters *given, CUcontext context)      \
    {                                                                                              \
        (void)context;                                                                             \
        ENTER(NEEDS_INIT, true);                                                                   \
        return cuGraph##Name##NodeSetParams(ferry_cpu_graph_copy_in(executable, node), given);     \
    }

MEMORY_NODE(Memcpy, CU_GRAPH_NODE_TYPE_MEMCPY, CUDA_MEMCPY3D, copy)
MEMORY_NODE(Memset, CU_GRAPH_NODE_TYPE_MEMSET, CUDA_MEMSET_NODE_PARAMS, set)

FERRY_CUDA_API CUresult cuGraphAddHostNode(PLACE, const CUDA_HOST_NODE_PARAMS *host)
{
    ENTER(NEEDS_INIT, host);
    ferry_work work;
    TRY(ferry_work_host(host, &work));
    return add(PLACE_NAMES, work);
}

FERRY_CUDA_API CUresult cuGraphHostNodeGetParams(CUgraphNode node, CUDA_HOST_NODE_PARAMS *host)
{
    ENTER(NEEDS_INIT, host && is_node(node, CU_GRAPH_NODE_TYPE_HOST));
    *host = node->work.host;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuGraphHostNodeSetParams(CUgraphNode node,
                                                 const CUDA_HOST_NODE_PARAMS *host)
{
    ENTER(NEEDS_INIT, host);
    ferry_work work;
    TRY(ferry_work_host(host, &work));
    return replace(node, work);
}

FERRY_CUDA_API CUresult cuGraphExecHostNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                                     const CUDA_HOST_NODE_PARAMS *host)
{
    ENTER(NEEDS_INIT, true);
    return cuGraphHostNodeSetParams(ferry_cpu_graph_copy_in(executable, node), host);
}

FERRY_CUDA_API CUresult cuGraphAddEmptyNode(PLACE)
{
    ENTER(NEEDS_INIT, true);
    return add(PLACE_NAMES, (ferry_work){.type = CU_GRAPH_NODE_TYPE_EMPTY});
}

FERRY_CUDA_API CUresult cuGraphAddChildGraphNode(PLACE, CUgraph child)
{
    ENTER(NEEDS_INIT, ferry_cpu_handle_is(child, FERRY_HANDLE_GRAPH));
    return add(PLACE_NAMES,
               (ferry_work){CU_GRAPH_NODE_TYPE_GRAPH, .child = ferry_cpu_graph_clone(child)});
}

FERRY_CUDA_API CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph *child)
{
    ENTER(NEEDS_INIT, child && is_node(node, CU_GRAPH_NODE_TYPE_GRAPH));
    *child = node->work.child;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuGraphExecChildGraphNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                                           CUgraph child)
{
    ENTER(NEEDS_INIT,
          is_node(ferry_cpu_graph_copy_in(executable, node), CU_GRAPH_NODE_TYPE_GRAPH) &&
              ferry_cpu_handle_is(child, FERRY_HANDLE_GRAPH));
    CUgraphExecUpdateResultInfo outcome;
    bool updated = ferry_cpu_graph_update(ferry_cpu_graph_copy_in(executable, node)->work.child,
                                          child, &outcome);
    return updated ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/* Defines the four calls for nodes that record an event or that wait for one. */
#define EVENT_NODE(Name, TYPE)                                                                     \
    FERRY_CUDA_API CUresult cuGraphAdd##Name##Node(PLACE, CUevent event)                           \
    {                                                                                              \
        ENTER(NEEDS_INIT, ferry_cpu_handle_is(event, FERRY_HANDLE_EVENT));                         \
        return add(PLACE_NAMES, (ferry_work){TYPE, .event = event});                               \
    }                                                                                              \
    FERRY_CUDA_API CUresult cuGraph##Name##NodeGetEvent(CUgraphNode node, CUevent *event)          \
    {                                                                                              \
        ENTER(NEEDS_INIT, is_node(node, TYPE) && event);                                           \
        *event = node->work.event;                                                                 \
        return CUDA_SUCCESS;                                                                       \
    }                                                                                              \
    FERRY_CUDA_API CUresult cuGraph##Name##NodeSetEvent(CUgraphNode node, CUevent event)           \
    {                                                                                              \
        ENTER(NEEDS_INIT, ferry_cpu_handle_is(event, FERRY_HANDLE_EVENT));                         \
        return replace(node, (ferry_work){TYPE, .event = event});                                  \
    }                                                                                              \
    FERRY_CUDA_API CUresult cuGraphExec##Name##NodeSetEvent(CUgraphExec executable,                \
                                                            CUgraphNode node, CUevent event)       \
    {                                                                                              \
        ENTER(NEEDS_INIT, true);                                                                   \
        return cuGraph##Name##NodeSetEvent(ferry_cpu_graph_copy_in(executable, node), event);      \
    }

EVENT_NODE(EventRecord, CU_GRAPH_NODE_TYPE_EVENT_RECORD)
EVENT_NODE(EventWait, CU_GRAPH_NODE_TYPE_WAIT_EVENT)

FERRY_CUDA_API CUresult cuGraphAddMemAllocNode(PLACE, CUDA_MEM_ALLOC_NODE_PARAMS *allocation)
{
    ENTER(NEEDS_INIT, allocation && allocation->bytesize &&
                          allocation->poolProps.location.type == CU_MEM_LOCATION_TYPE_DEVICE);
    CUdevice device = allocation->poolProps.location.id;
    TRY(ferry_device_check(device));
    ferry_work work = {CU_GRAPH_NODE_TYPE_MEM_ALLOC, .context = ferry_context_at(device)};
    TRY(ferry_cpu_graph_memory_new(work.context, allocation->bytesize, &work.allocation));
    TRY(add(PLACE_NAMES, work));
    allocation->dptr = work.allocation->address;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuGraphAddMemFreeNode(PLACE, CUdeviceptr address)
{
    ENTER(NEEDS_INIT, ferry_cpu_graph_memory_find(address));
    return add(PLACE_NAMES, (ferry_work){CU_GRAPH_NODE_TYPE_MEM_FREE, .freed = address});
}

FERRY_CUDA_API CUresult cuGraphMemFreeNodeGetParams(CUgraphNode node, CUdeviceptr *address)
{
    ENTER(NEEDS_INIT, address && is_node(node, CU_GRAPH_NODE_TYPE_MEM_FREE));
    *address = node->work.freed;
    return CUDA_SUCCESS;
}
