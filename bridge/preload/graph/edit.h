/* Putting ports into a graph for as long as the driver takes to copy it into an executable one.
 * The program's graph is then put back, so it never sees a port. */
#ifndef FERRY_PRELOAD_GRAPH_EDIT_H
#define FERRY_PRELOAD_GRAPH_EDIT_H

#include "preload/graph/node.h"

/* A kernel node of an executable graph. */
typedef struct {
    CUgraph graph; /* valid only during an edit */
    CUgraphNode node;
    CUgraphNode top; /* itself, or the node of the outermost graph that it is nested in */
    ferry_original *original;
    bool swapped;
    bool unchecked; /* it runs the copy of its port that has fewer checks */
    bool disabled;
    bool unsuited; /* its edges or attributes went into the executable graph, and suit no port */
    bool starts_early; /* it kept a programmatic edge, which suits only a port that waits */
    bool has_cluster;
    unsigned cluster[3]; /* zeros if the node does not tell */
    bool cooperative;
} ferry_graph_kernel;

typedef struct {
    ferry_graph_kernel *kernels;
    size_t count;
    ferry_future_memory memory;
    struct ferry_graph_run *run; /* of an executable graph, if this run looks at single kernels */
} ferry_graph_contents;

typedef struct {
    ferry_session *session; /* NULL if there is none, and then nothing is edited */
    ferry_graph_contents contents;
    struct ferry_graph_undo *undos;
    size_t undo_count;
    ferry_node_edges *edges; /* those that were changed */
    size_t edge_count;
} ferry_graph_edit;

/* Swaps every kernel node that has a port, in child graphs too, and lists the contents. The session
 * stays locked until ferry_graph_edit_end, since threads may instantiate one graph at once. */
ferry_graph_edit ferry_graph_edit_apply(CUgraph graph);

/* Puts the graph back. The contents remain the caller's. */
void ferry_graph_edit_undo(ferry_graph_edit *edit);
void ferry_graph_edit_end(const ferry_graph_edit *edit);

/* Makes `launch`, which is to be the new work of `node`, a launch of its kernel's port, if it has
 * one and passes the checks. Gives what `node` then is. */
ferry_graph_kernel ferry_graph_edit_launch(ferry_session *session, ferry_future_memory *memory,
                                           ferry_graph_kernel node,
                                           ferry_kernel_arguments *arguments,
                                           CUDA_KERNEL_NODE_PARAMS_v2 *launch);

void ferry_graph_contents_free(ferry_graph_contents *contents);

#endif
