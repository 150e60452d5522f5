#include "preload/graph/node.h"

#include "preload/hook/hooks.h"
#include "preload/launch/attributes.h"

#include <stdlib.h>
#include <string.h>

ferry_call ferry_graph_node_call(const CUDA_KERNEL_NODE_PARAMS_v2 *launch)
{
    return (ferry_call){
        .function = launch->func ? (void *)launch->func : (void *)launch->kern,
        .grid = {launch->gridDimX, launch->gridDimY, launch->gridDimZ},
        .block = {launch->blockDimX, launch->blockDimY, launch->blockDimZ},
        .parameters = launch->kernelParams,
        .extra = launch->extra,
        .shared = launch->sharedMemBytes,
    };
}

/* Guarded by the session's lock. A node's attributes are asked for in this order. */
static CUlaunchAttributeID watched[FERRY_NODE_ATTRIBUTE_LIMIT] = {
    CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
static unsigned watched_count = 1;

void ferry_graph_node_note_attribute(ferry_session *session, CUlaunchAttributeID id)
{
    if (ferry_attribute_treat(FERRY_ATTRIBUTE_LAUNCH, id) > FERRY_ATTRIBUTE_REFUSED) {
        return;
    }
    pthread_mutex_lock(&session->lock);
    unsigned at = 0;
    while (at < watched_count && watched[at] != id) {
        at++;
    }
    if (at == FERRY_NODE_ATTRIBUTE_LIMIT) {
        ferry_session_trouble(session, "the program's graphs have more attributes that this ferry "
                                       "does not know than it can follow\n  Use a later ferry.");
        ferry_session_stop(session);
    }
    watched[at] = id;
    watched_count += at == watched_count;
    pthread_mutex_unlock(&session->lock);
}

CUresult ferry_on_graph_set_attribute(ferry_next next, CUgraphNode node, CUlaunchAttributeID id,
                                      const CUlaunchAttributeValue *value)
{
    CUresult result = ((__typeof__(cuGraphKernelNodeSetAttribute) *)next.function)(node, id, value);
    ferry_session *session = ferry_session_current;
    if (session && result == CUDA_SUCCESS) {
        ferry_graph_node_note_attribute(session, id);
    }
    return result;
}

/* An attribute that the node will not tell of may still have shaped it, so it counts as set. */
void ferry_graph_node_attributes(CUgraphNode node, ferry_node_attributes *attributes)
{
    static const CUlaunchAttributeValue unset;
    attributes->count = 0;
    for (unsigned i = 0; i < watched_count; i++) {
        CUlaunchAttribute *next = memset(&attributes->items[attributes->count], 0, sizeof *next);
        next->id = watched[i];
        CUresult result = ferry_driver.cuGraphKernelNodeGetAttribute(node, next->id, &next->value);
        attributes->count +=
            result != CUDA_SUCCESS || memcmp(next->value.pad, unset.pad, sizeof unset.pad) != 0;
    }
}

typedef __typeof__(cuGraphNodeGetDependencies_v2) edge_lister;

static ferry_node_edges list_edges(edge_lister *list, CUgraph graph, CUgraphNode node)
{
    ferry_node_edges edges = {.graph = graph, .node = node};
    list(node, NULL, NULL, &edges.count);
    if (edges.count) {
        edges.sources = ferry_alloc(edges.count, sizeof *edges.sources);
        edges.data = ferry_alloc(edges.count, sizeof *edges.data);
        list(node, edges.sources, edges.data, &edges.count);
    }
    return edges;
}

static ferry_attribute_treatment strictest(edge_lister *list, CUgraphNode node)
{
    ferry_node_edges edges = list_edges(list, NULL, node);
    ferry_attribute_treatment worst = FERRY_ATTRIBUTE_HONOURED;
    for (size_t i = 0; i < edges.count; i++) {
        ferry_attribute_treatment own = ferry_attribute_treat_edge(edges.data[i]);
        worst = own < worst ? own : worst;
    }
    ferry_graph_node_restore(&edges);
    return worst;
}

/* A port signals early only if its original does, so an edge that leaves it needs no change. */
static ferry_attribute_treatment treat_edges(CUgraphNode node)
{
    ferry_attribute_treatment leaving =
        strictest(ferry_driver.cuGraphNodeGetDependentNodes_v2, node);
    return leaving < FERRY_ATTRIBUTE_DROPPED
               ? leaving
               : strictest(ferry_driver.cuGraphNodeGetDependencies_v2, node);
}

bool ferry_graph_node_edges_suit(CUgraphNode node)
{
    return treat_edges(node) == FERRY_ATTRIBUTE_HONOURED;
}

bool ferry_graph_node_starts_early(CUgraphNode node)
{
    return treat_edges(node) == FERRY_ATTRIBUTE_DROPPED;
}

/* Replaces all edges into the node, since an update pairs nodes by their order. */
static CUresult set_edges(const ferry_node_edges *wanted, bool serial)
{
    ferry_node_edges present =
        list_edges(ferry_driver.cuGraphNodeGetDependencies_v2, wanted->graph, wanted->node);
    CUresult result = CUDA_SUCCESS;
    for (size_t i = 0; i < present.count && result == CUDA_SUCCESS; i++) {
        result = ferry_driver.cuGraphRemoveDependencies_v2(wanted->graph, &present.sources[i],
                                                           &wanted->node, &present.data[i], 1);
    }
    for (size_t i = 0; i < wanted->count && result == CUDA_SUCCESS; i++) {
        bool dropped =
            serial && ferry_attribute_treat_edge(wanted->data[i]) == FERRY_ATTRIBUTE_DROPPED;
        CUgraphEdgeData data = dropped ? (CUgraphEdgeData){0} : wanted->data[i];
        result = ferry_driver.cuGraphAddDependencies_v2(wanted->graph, &wanted->sources[i],
                                                        &wanted->node, &data, 1);
    }
    free(present.sources);
    free(present.data);
    return result;
}

bool ferry_graph_node_serialise(CUgraph graph, CUgraphNode node, ferry_text *why,
                                ferry_node_edges *before)
{
    *before = (ferry_node_edges){0};
    ferry_attribute_treatment treatment = treat_edges(node);
    if (treatment < FERRY_ATTRIBUTE_DROPPED) {
        ferry_text_add(why, "its graph node has a kind of edge that this ferry does not know\n"
                            "  Use a later ferry, or leave the port out with --except.");
    }
    if (treatment != FERRY_ATTRIBUTE_DROPPED) {
        return treatment == FERRY_ATTRIBUTE_HONOURED;
    }
    *before = list_edges(ferry_driver.cuGraphNodeGetDependencies_v2, graph, node);
    CUresult result = set_edges(before, true);
    /* A graph that allocates memory lets no edge be removed, so it is still as it was. */
    size_t left = 0;
    ferry_driver.cuGraphNodeGetDependencies_v2(node, NULL, NULL, &left);
    before->changed = result == CUDA_SUCCESS || left != before->count;
    if (result != CUDA_SUCCESS) {
        ferry_text_printf(why,
                          "a programmatic edge would start the port before its input is written, "
                          "and the driver will not change that edge (%s)\n"
                          "  Give the node ordinary edges, or leave the port out with --except.",
                          ferry_driver_error(result));
    }
    return result == CUDA_SUCCESS;
}

CUresult ferry_graph_node_restore(ferry_node_edges *before)
{
    CUresult result = before->changed ? set_edges(before, false) : CUDA_SUCCESS;
    free(before->sources);
    free(before->data);
    return result;
}
