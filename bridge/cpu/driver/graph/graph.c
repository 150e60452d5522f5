/* Graphs: their nodes and edges, and running them. */
#include "cpu/driver/work.h"

#include <stdlib.h>
#include <string.h>

bool ferry_nodes_contain(const ferry_nodes *nodes, CUgraphNode node)
{
    for (size_t i = 0; i < nodes->count; i++) {
        if (nodes->items[i] == node) {
            return true;
        }
    }
    return false;
}

static void append(ferry_nodes *nodes, CUgraphNode node)
{
    *FERRY_APPEND(nodes->items, nodes->count) = node;
}

static void drop(ferry_nodes *nodes, CUgraphNode node)
{
    size_t kept = 0;
    for (size_t i = 0; i < nodes->count; i++) {
        if (nodes->items[i] != node) {
            nodes->items[kept++] = nodes->items[i];
        }
    }
    nodes->count = kept;
}

void ferry_nodes_merge(ferry_nodes *nodes, const CUgraphNode *more, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!ferry_nodes_contain(nodes, more[i])) {
            append(nodes, more[i]);
        }
    }
}

void ferry_nodes_clear(ferry_nodes *nodes)
{
    free(nodes->items);
    *nodes = (ferry_nodes){0};
}

CUgraph ferry_cpu_graph_new(void)
{
    return ferry_cpu_handle_new(FERRY_HANDLE_GRAPH, NULL, sizeof(struct CUgraph_st));
}

CUresult ferry_cpu_graph_check_nodes(CUgraph graph, const CUgraphNode *nodes, size_t count)
{
    bool valid = ferry_cpu_handle_is(graph, FERRY_HANDLE_GRAPH) && (nodes || !count);
    for (size_t i = 0; valid && i < count; i++) {
        valid = ferry_cpu_handle_is(nodes[i], FERRY_HANDLE_NODE) && nodes[i]->graph == graph;
    }
    return valid ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

const CUgraphEdgeData *ferry_cpu_graph_plain_edges(size_t count)
{
    static CUgraphEdgeData *edges;
    static size_t known;
    while (known < count) {
        (void)FERRY_APPEND(edges, known);
    }
    return edges;
}

static ferry_edge_note *find_note(CUgraphNode from, CUgraphNode to)
{
    for (size_t i = 0; i < to->note_count; i++) {
        if (to->notes[i].from == from->handle.id) {
            return &to->notes[i];
        }
    }
    return NULL;
}

CUgraphEdgeData ferry_cpu_graph_edge(CUgraphNode from, CUgraphNode to)
{
    const ferry_edge_note *note = from && to ? find_note(from, to) : NULL;
    return note ? note->data : (CUgraphEdgeData){0};
}

void ferry_cpu_graph_note_edge(CUgraphNode from, CUgraphNode to, CUgraphEdgeData data)
{
    ferry_edge_note *note = find_note(from, to);
    if (note || memcmp(&data, &(CUgraphEdgeData){0}, sizeof data) != 0) {
        *(note ? note : FERRY_APPEND(to->notes, to->note_count)) =
            (ferry_edge_note){from->handle.id, data};
    }
}

CUgraphNode ferry_cpu_graph_insert(CUgraph graph, const CUgraphNode *dependencies, size_t count,
                                   const ferry_work *work)
{
    CUgraphNode node = ferry_cpu_handle_new(FERRY_HANDLE_NODE, NULL, sizeof *node);
    node->graph = graph;
    node->index = graph->nodes.count;
    node->work = *work;
    ferry_nodes_merge(&node->dependencies, dependencies, count);
    append(&graph->nodes, node);
    return node;
}

CUgraph ferry_cpu_graph_clone(CUgraph graph)
{
    CUgraph clone = ferry_cpu_graph_new();
    clone->borrowed = true;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        ferry_work work = ferry_work_clone(&graph->nodes.items[i]->work);
        ferry_cpu_graph_insert(clone, NULL, 0, &work)->source = graph->nodes.items[i]->handle.id;
    }
    for (size_t i = 0; i < clone->nodes.count; i++) {
        const ferry_nodes *before = &graph->nodes.items[i]->dependencies;
        for (size_t j = 0; j < before->count; j++) {
            CUgraphNode from = clone->nodes.items[before->items[j]->index];
            append(&clone->nodes.items[i]->dependencies, from);
            ferry_cpu_graph_note_edge(
                from, clone->nodes.items[i],
                ferry_cpu_graph_edge(before->items[j], graph->nodes.items[i]));
        }
    }
    return clone;
}

static void destroy_node(CUgraphNode node)
{
    ferry_work_free(&node->work);
    ferry_nodes_clear(&node->dependencies);
    free(node->notes);
    ferry_cpu_handle_free(node);
}

void ferry_cpu_graph_destroy(CUgraph graph)
{
    for (size_t i = 0; i < graph->nodes.count; i++) {
        destroy_node(graph->nodes.items[i]);
    }
    ferry_nodes_clear(&graph->nodes);
    ferry_nodes_clear(&graph->order);
    ferry_cpu_handle_free(graph);
}

CUgraphNode ferry_cpu_graph_find_clone(CUgraph clone, CUgraphNode original)
{
    CUgraphNode found = NULL;
    for (size_t i = 0; i < clone->nodes.count && !found; i++) {
        CUgraphNode node = clone->nodes.items[i];
        if (node->source == original->handle.id) {
            found = node;
        } else if (node->work.type == CU_GRAPH_NODE_TYPE_GRAPH) {
            found = ferry_cpu_graph_find_clone(node->work.child, original);
        }
    }
    return found;
}

static bool is_ready(CUgraphNode node, const bool *placed)
{
    for (size_t i = 0; i < node->dependencies.count; i++) {
        if (!placed[node->dependencies.items[i]->index]) {
            return false;
        }
    }
    return node->work.type != CU_GRAPH_NODE_TYPE_GRAPH ||
           ferry_cpu_graph_schedule(node->work.child);
}

/* One pass is enough unless an edge was added from a later node to an earlier one. */
bool ferry_cpu_graph_schedule(CUgraph graph)
{
    bool *placed = ferry_alloc(graph->nodes.count + 1, sizeof *placed);
    ferry_nodes_clear(&graph->order);
    for (size_t before = SIZE_MAX; before != graph->order.count;) {
        before = graph->order.count;
        for (size_t i = 0; i < graph->nodes.count; i++) {
            if (!placed[i] && is_ready(graph->nodes.items[i], placed)) {
                placed[i] = true;
                append(&graph->order, graph->nodes.items[i]);
            }
        }
    }
    free(placed);
    return graph->order.count == graph->nodes.count;
}

CUresult ferry_cpu_graph_run(CUgraph graph)
{
    for (size_t i = 0; i < graph->order.count; i++) {
        CUgraphNode node = graph->order.items[i];
        TRY(node->disabled ? CUDA_SUCCESS : ferry_work_run(&node->work));
    }
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuGraphCreate(CUgraph *graph, unsigned flags)
{
    ENTER(NEEDS_INIT, graph && flags == 0);
    *graph = ferry_cpu_graph_new();
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuGraphClone(CUgraph *clone, CUgraph graph)
{
    ENTER(NEEDS_INIT, clone && ferry_cpu_handle_is(graph, FERRY_HANDLE_GRAPH));
    *clone = ferry_cpu_graph_clone(graph);
    (*clone)->borrowed = false;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuGraphNodeFindInClone(CUgraphNode *found, CUgraphNode original,
                                               CUgraph clone)
{
    ENTER(NEEDS_INIT, found && ferry_cpu_handle_is(original, FERRY_HANDLE_NODE) &&
                          ferry_cpu_handle_is(clone, FERRY_HANDLE_GRAPH));
    *found = ferry_cpu_graph_find_clone(clone, original);
    return *found ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

FERRY_CUDA_API CUresult cuGraphDestroy(CUgraph graph)
{
    ENTER(NEEDS_INIT, ferry_cpu_handle_is(graph, FERRY_HANDLE_GRAPH) && !graph->borrowed);
    ferry_cpu_graph_destroy(graph);
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuGraphDestroyNode(CUgraphNode node)
{
    ENTER(NEEDS_INIT, ferry_cpu_handle_is(node, FERRY_HANDLE_NODE) && !node->graph->borrowed);
    ferry_nodes *nodes = &node->graph->nodes;
    drop(nodes, node);
    for (size_t i = 0; i < nodes->count; i++) {
        nodes->items[i]->index = i;
        drop(&nodes->items[i]->dependencies, node);
    }
    destroy_node(node);
    return CUDA_SUCCESS;
}

/* CUDA's way with lists: without room it gives the count, and it clears room that is left over. */
static CUresult give_nodes(const ferry_nodes *nodes, CUgraphNode *room, size_t *count)
{
    for (size_t i = 0; room && i < *count; i++) {
        room[i] = i < nodes->count ? nodes->items[i] : NULL;
    }
    *count = room && *count < nodes->count ? *count : nodes->count;
    return CUDA_SUCCESS;
}

/* Gives the nodes that depend on `before`, or with NULL those that depend on nothing. */
static CUresult give_followers(CUgraph graph, CUgraphNode before, CUgraphNode *room, size_t *count)
{
    ferry_nodes found = {0};
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const ferry_nodes *dependencies = &graph->nodes.items[i]->dependencies;
        if (before ? ferry_nodes_contain(dependencies, before) : dependencies->count == 0) {
            append(&found, graph->nodes.items[i]);
        }
    }
    give_nodes(&found, room, count);
    ferry_nodes_clear(&found);
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    ENTER(NEEDS_INIT, count && ferry_cpu_handle_is(graph, FERRY_HANDLE_GRAPH));
    return give_nodes(&graph->nodes, nodes, count);
}

FERRY_CUDA_API CUresult cuGraphGetRootNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    ENTER(NEEDS_INIT, count && ferry_cpu_handle_is(graph, FERRY_HANDLE_GRAPH));
    return give_followers(graph, NULL, nodes, count);
}

FERRY_CUDA_API CUresult cuGraphNodeGetDependencies(CUgraphNode node, CUgraphNode *nodes,
                                                   size_t *count)
{
    ENTER(NEEDS_INIT, count && ferry_cpu_handle_is(node, FERRY_HANDLE_NODE));
    return give_nodes(&node->dependencies, nodes, count);
}

FERRY_CUDA_API CUresult cuGraphNodeGetDependentNodes(CUgraphNode node, CUgraphNode *nodes,
                                                     size_t *count)
{
    ENTER(NEEDS_INIT, count && ferry_cpu_handle_is(node, FERRY_HANDLE_NODE));
    return give_followers(node->graph, node, nodes, count);
}

FERRY_CUDA_API CUresult cuGraphGetEdges(CUgraph graph, CUgraphNode *from, CUgraphNode *to,
                                        size_t *count)
{
    ENTER(NEEDS_INIT, count && !from == !to && ferry_cpu_handle_is(graph, FERRY_HANDLE_GRAPH));
    ferry_nodes starts = {0}, ends = {0};
    for (size_t i = 0; i < graph->nodes.count; i++) {
        CUgraphNode node = graph->nodes.items[i];
        for (size_t j = 0; j < node->dependencies.count; j++) {
            append(&starts, node->dependencies.items[j]);
            append(&ends, node);
        }
    }
    give_nodes(&starts, from, &(size_t){*count});
    give_nodes(&ends, to, count);
    ferry_nodes_clear(&starts);
    ferry_nodes_clear(&ends);
    return CUDA_SUCCESS;
}

static CUresult change_edges(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                             const CUgraphEdgeData *edges, size_t count, bool add)
{
    ENTER(NEEDS_INIT, true);
    TRY(ferry_cpu_graph_check_nodes(graph, from, count));
    TRY(ferry_cpu_graph_check_nodes(graph, to, count));
    for (size_t i = 0; i < count; i++) {
        if (from[i] == to[i] || ferry_nodes_contain(&to[i]->dependencies, from[i]) == add) {
            return CUDA_ERROR_INVALID_VALUE;
        }
        (add ? append : drop)(&to[i]->dependencies, from[i]);
        ferry_cpu_graph_note_edge(from[i], to[i], add && edges ? edges[i] : (CUgraphEdgeData){0});
    }
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuGraphAddDependencies(CUgraph graph, const CUgraphNode *from,
                                               const CUgraphNode *to, size_t count)
{
    return change_edges(graph, from, to, NULL, count, true);
}

FERRY_CUDA_API CUresult cuGraphRemoveDependencies(CUgraph graph, const CUgraphNode *from,
                                                  const CUgraphNode *to, size_t count)
{
    return change_edges(graph, from, to, NULL, count, false);
}

/* The same calls with edge data. */

FERRY_CUDA_API CUresult cuGraphNodeGetDependencies_v2(CUgraphNode node, CUgraphNode *nodes,
                                                      CUgraphEdgeData *edges, size_t *count)
{
    ENTER(NEEDS_INIT, nodes || !edges);
    TRY(cuGraphNodeGetDependencies(node, nodes, count));
    for (size_t i = 0; edges && i < *count; i++) {
        edges[i] = ferry_cpu_graph_edge(nodes[i], node);
    }
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuGraphNodeGetDependentNodes_v2(CUgraphNode node, CUgraphNode *nodes,
                                                        CUgraphEdgeData *edges, size_t *count)
{
    ENTER(NEEDS_INIT, nodes || !edges);
    TRY(cuGraphNodeGetDependentNodes(node, nodes, count));
    for (size_t i = 0; edges && i < *count; i++) {
        edges[i] = ferry_cpu_graph_edge(node, nodes[i]);
    }
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuGraphGetEdges_v2(CUgraph graph, CUgraphNode *from, CUgraphNode *to,
                                           CUgraphEdgeData *edges, size_t *count)
{
    ENTER(NEEDS_INIT, from || !edges);
    TRY(cuGraphGetEdges(graph, from, to, count));
    for (size_t i = 0; edges && i < *count; i++) {
        edges[i] = ferry_cpu_graph_edge(from[i], to[i]);
    }
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuGraphAddDependencies_v2(CUgraph graph, const CUgraphNode *from,
                                                  const CUgraphNode *to,
                                                  const CUgraphEdgeData *edges, size_t count)
{
    return change_edges(graph, from, to, edges, count, true);
}

FERRY_CUDA_API CUresult cuGraphRemoveDependencies_v2(CUgraph graph, const CUgraphNode *from,
                                                     const CUgraphNode *to,
                                                     const CUgraphEdgeData *edges, size_t count)
{
    return change_edges(graph, from, to, edges, count, false);
}
