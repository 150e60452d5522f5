/* What an executable graph does, as a list of its nodes in which each comes after those that it
 * depends on. The driver cannot be asked about an executable graph, and the graph that it was made
 * from may be changed or destroyed. So the list is read when it is made, and follows its updates.
 *
 * The caller holds the session's lock. */
#ifndef FERRY_PRELOAD_GRAPH_STEPS_H
#define FERRY_PRELOAD_GRAPH_STEPS_H

#include "preload/graph/memory.h"
#include "preload/launch/call.h"

typedef struct {
    struct ferry_graph_step *items;
    size_t count;
} ferry_graph_steps;

typedef struct ferry_graph_step {
    CUgraphNode node; /* the program's name for it, which may no longer be a valid handle */
    uint64_t edges;   /* a hash of its place in its graph */
    bool disabled;
    const char *obstacle;   /* why it cannot run outside its graph, as in "a graph ..."; or NULL */
    CUgraphNodeParams work; /* its type; and all of a copy, a memset, a host call or an event */
    CUgraphExec alone;      /* a graph of only that work; NULL until one is needed */
    ferry_call call;        /* a kernel, whose arguments and attributes lie in `arena` */
    CUcontext context;
    ferry_arena arena;
    ferry_graph_steps child;
    ferry_graph_allocation *allocation; /* what it allocates or frees */
} ferry_graph_step;

ferry_graph_steps ferry_graph_steps_read(CUgraph graph);

/* The step of that name, in a child graph too; or NULL. */
ferry_graph_step *ferry_graph_steps_find(const ferry_graph_steps *steps, CUgraphNode node);

/* Gives a step new work of its own type, which is not a graph. A kernel keeps its attributes. */
void ferry_graph_step_change(ferry_graph_step *step, const CUgraphNodeParams *work);

/* Gives each step of `newer` the name of its pair in `older`, and disables it if that is disabled,
 * as an update does. The driver pairs graphs that were built in different orders too, by rules of
 * its own: those steps get no name. Returns false if it then cannot tell which are disabled. */
bool ferry_graph_steps_inherit(const ferry_graph_steps *older, ferry_graph_steps *newer);

/* `alive` says that their context still exists. */
void ferry_graph_steps_free(ferry_graph_steps *steps, bool alive);

#endif
