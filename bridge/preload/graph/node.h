/* What a graph says about a kernel node: its launch, its attributes and its edges. */
#ifndef FERRY_PRELOAD_GRAPH_NODE_H
#define FERRY_PRELOAD_GRAPH_NODE_H

#include "preload/launch/call.h"

enum {
    FERRY_NODE_ATTRIBUTE_LIMIT = 16
};

/* The launch that a kernel node makes, without its attributes. */
ferry_call ferry_graph_node_call(const CUDA_KERNEL_NODE_PARAMS_v2 *launch);

/* Those of a node's attributes that decide whether it can be swapped. */
typedef struct {
    CUlaunchAttribute items[FERRY_NODE_ATTRIBUTE_LIMIT];
    unsigned count;
} ferry_node_attributes;

/* The driver does not list a node's attributes. So each that a captured launch or a node is given
 * is noted, and nodes are asked for those that ferry does not know. */
void ferry_graph_node_note_attribute(ferry_session *session, CUlaunchAttributeID id);

/* The caller holds the session's lock. */
void ferry_graph_node_attributes(CUgraphNode node, ferry_node_attributes *attributes);

/* The edges into a node, as the program made them. */
typedef struct {
    CUgraph graph;
    CUgraphNode node;
    CUgraphNode *sources;
    CUgraphEdgeData *data;
    size_t count;
    bool changed;
} ferry_node_edges;

/* Whether a port could run in the node with the edges that it has. */
bool ferry_graph_node_edges_suit(CUgraphNode node);

/* Whether it has a programmatic edge, and none that is refused. */
bool ferry_graph_node_starts_early(CUgraphNode node);

/* Makes the edges that would let a port start early ordinary ones. Returns false, with the cause in
 * `why`, if that cannot be done or an edge is refused. Restore `before` in any case. */
bool ferry_graph_node_serialise(CUgraph graph, CUgraphNode node, ferry_text *why,
                                ferry_node_edges *before);

/* Puts the edges back, and frees the list. */
CUresult ferry_graph_node_restore(ferry_node_edges *before);

#endif
