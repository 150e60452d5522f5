/* The control flow of one PTX function, as a graph of its instructions. One more node, after the
 * last, stands for the end of the function. */
#ifndef FERRY_PTX_FLOW_H
#define FERRY_PTX_FLOW_H

#include "ptx/module.h"

#define FERRY_PTX_NO_NODE UINT32_MAX

typedef struct {
    uint32_t *successors; /* where a jump leads comes before the next instruction */
    size_t successor_count;
    uint32_t *predecessors;
    size_t predecessor_count;
    /* These two are FERRY_PTX_NO_NODE where no path leads to the end. */
    uint32_t distance;      /* in steps, to the end */
    uint32_t postdominator; /* the nearest node that every path to the end goes through */
} ferry_ptx_node;

typedef struct {
    ferry_ptx_node *nodes;
    uint32_t end;
} ferry_ptx_flow;

/* A panic or a failed assertion leads straight to the end. */
ferry_ptx_flow ferry_ptx_flow_of(const ferry_ptx_module *module,
                                 const ferry_ptx_function *function);

/* The same, but that no edge leads to where every way ends in a panic, a failed assertion or a
 * trap. A check then has one successor. */
ferry_ptx_flow ferry_ptx_flow_without_panics(const ferry_ptx_module *module,
                                             const ferry_ptx_function *function);

void ferry_ptx_flow_free(ferry_ptx_flow *flow);

/* Sets `reached` for each node that can come after `from` and before `stop`, which may be
 * FERRY_PTX_NO_NODE. */
void ferry_ptx_flow_reach(const ferry_ptx_flow *flow, uint32_t from, uint32_t stop, bool *reached);

typedef struct {
    uint32_t first;
    uint32_t end;
    bool falls; /* through to `end` */
} ferry_ptx_block;

/* The basic blocks that can run, panics included, each after all that lead to it but for the back
 * edges of loops. The end is an empty block. Free the result. */
ferry_ptx_block *ferry_ptx_flow_blocks(const ferry_ptx_function *function, size_t *count);

#endif
