/* Instantiating graphs, and updating the results. */
#include "cpu/driver/work.h"

FERRY_CUDA_API CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph,
                                                    unsigned long long flags)
{
    ENTER(NEEDS_CONTEXT, executable && ferry_cpu_handle_is(graph, FERRY_HANDLE_GRAPH));
    if (flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) {
        ferry_cpu_refuse("a graph that kernels launch");
    }
    CUgraph clone = ferry_cpu_graph_clone(graph);
    if (!ferry_cpu_graph_schedule(clone)) {
        ferry_cpu_graph_destroy(clone);
        return CUDA_ERROR_INVALID_VALUE;
    }
    *executable = ferry_cpu_handle_new(FERRY_HANDLE_EXECUTABLE, NULL, sizeof **executable);
    (*executable)->graph = clone;
    (*executable)->flags = flags;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuGraphInstantiate(CUgraphExec *executable, CUgraph graph,
                                           CUgraphNode *culprit, char *log, size_t log_size)
{
    GIVE(culprit, NULL);
    if (log && log_size) {
        *log = '\0';
    }
    return cuGraphInstantiateWithFlags(executable, graph, 0);
}
FERRY_CUDA_ALIAS(cuGraphInstantiate_v2, cuGraphInstantiate);

FERRY_CUDA_API CUresult cuGraphExecGetFlags(CUgraphExec executable, cuuint64_t *flags)
{
    ENTER(NEEDS_INIT, flags && ferry_cpu_handle_is(executable, FERRY_HANDLE_EXECUTABLE));
    *flags = executable->flags;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuGraphExecDestroy(CUgraphExec executable)
{
    ENTER(NEEDS_INIT, ferry_cpu_handle_is(executable, FERRY_HANDLE_EXECUTABLE));
    ferry_cpu_graph_destroy(executable->graph);
    ferry_cpu_handle_free(executable);
    return CUDA_SUCCESS;
}

static bool same_edges(const ferry_nodes *left, const ferry_nodes *right)
{
    bool same = left->count == right->count;
    for (size_t i = 0; same && i < left->count; i++) {
        same = left->items[i]->index == right->items[i]->index;
    }
    return same;
}

/* Nodes pair up by the order in which they were added. */
static CUgraphExecUpdateResult compare(CUgraph target, CUgraph graph, CUgraphNode *culprit)
{
    if (target->nodes.count != graph->nodes.count) {
        return CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
    }
    for (size_t i = 0; i < graph->nodes.count; i++) {
        CUgraphNode old = target->nodes.items[i], node = graph->nodes.items[i];
        *culprit = node;
        if (!same_edges(&old->dependencies, &node->dependencies)) {
            return CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
        }
        if (old->work.type != node->work.type) {
            return CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
        }
        if (node->work.type == CU_GRAPH_NODE_TYPE_GRAPH) {
            TRY(compare(old->work.child, node->work.child, culprit));
        }
    }
    *culprit = NULL;
    return CU_GRAPH_EXEC_UPDATE_SUCCESS;
}

static void take_work(CUgraph target, CUgraph graph)
{
    for (size_t i = 0; i < graph->nodes.count; i++) {
        ferry_work *old = &target->nodes.items[i]->work, *work = &graph->nodes.items[i]->work;
        if (work->type == CU_GRAPH_NODE_TYPE_GRAPH) {
            take_work(old->child, work->child);
        } else {
            ferry_work_free(old);
            *old = ferry_work_clone(work);
        }
    }
}

bool ferry_cpu_graph_update(CUgraph target, CUgraph graph, CUgraphExecUpdateResultInfo *outcome)
{
    *outcome = (CUgraphExecUpdateResultInfo){0};
    outcome->result = compare(target, graph, &outcome->errorNode);
    if (outcome->result == CU_GRAPH_EXEC_UPDATE_SUCCESS) {
        take_work(target, graph);
    }
    return outcome->result == CU_GRAPH_EXEC_UPDATE_SUCCESS;
}

FERRY_CUDA_API CUresult cuGraphExecUpdate_v2(CUgraphExec executable, CUgraph graph,
                                             CUgraphExecUpdateResultInfo *outcome)
{
    ENTER(NEEDS_INIT, outcome && ferry_cpu_handle_is(executable, FERRY_HANDLE_EXECUTABLE) &&
                          ferry_cpu_handle_is(graph, FERRY_HANDLE_GRAPH));
    bool updated = ferry_cpu_graph_update(executable->graph, graph, outcome);
    return updated ? CUDA_SUCCESS : CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
}

FERRY_CUDA_API CUresult cuGraphExecUpdate(CUgraphExec executable, CUgraph graph,
                                          CUgraphNode *culprit, CUgraphExecUpdateResult *why)
{
    CUgraphExecUpdateResultInfo outcome = {.result = CU_GRAPH_EXEC_UPDATE_ERROR};
    CUresult result = cuGraphExecUpdate_v2(executable, graph, &outcome);
    GIVE(culprit, outcome.errorNode);
    GIVE(why, outcome.result);
    return result;
}
