/* A function's control flow, with its blocks numbered from the entry, which is 0. */
#ifndef FERRY_COMPILE_LLVM_FLOW_H
#define FERRY_COMPILE_LLVM_FLOW_H

#include "compile/llvm/ir.h"

#define FERRY_NO_BLOCK SIZE_MAX

typedef struct {
    size_t *items;
    size_t count;
} ferry_edges;

typedef struct {
    size_t count; /* there is one node more: the exit, which every return leads to */
    ir_block *blocks;
    ferry_edges *next;
    ferry_edges *previous;
    size_t *dominator;      /* the nearest; FERRY_NO_BLOCK for a block that is never reached */
    size_t *post_dominator; /* the nearest; FERRY_NO_BLOCK for one that never returns */
    size_t *order;          /* the blocks that are reached, in reverse postorder */
    size_t reached;
    ir_map numbers;
} ferry_llvm_flow;

/* Paths that end in a panic do not reach the exit, so they do not count for post-dominance. */
void ferry_llvm_flow_read(ir_value function, ferry_llvm_flow *flow);
void ferry_llvm_flow_free(ferry_llvm_flow *flow);

size_t ferry_llvm_flow_block_of(const ferry_llvm_flow *flow, ir_value instruction);
bool ferry_llvm_flow_dominates(const ferry_llvm_flow *flow, size_t first, size_t second);

/* Which nodes can follow `start` before `stop` does. Free the result. */
bool *ferry_llvm_flow_reach(const ferry_llvm_flow *flow, size_t start, size_t stop);

/* Which nodes make up the loop that `header` begins; NULL if it begins none. Free the result. */
bool *ferry_llvm_flow_loop(const ferry_llvm_flow *flow, size_t header);

/* The header of the innermost loop round `block`, or FERRY_NO_BLOCK. */
size_t ferry_llvm_flow_header(const ferry_llvm_flow *flow, size_t block);

/* Adds a property such as llvm.loop.unroll.count to a loop. A `value` of 0 is left out. Once
 * LLVM has unrolled the loop, ptxas may unroll it further only if the hint is `open`. */
void ferry_llvm_flow_hint(const ferry_llvm_flow *flow, size_t header, const char *name,
                          unsigned value, bool open);

/* The properties of a loop, or NULL if it has none. */
ir_value ferry_llvm_flow_hint_of(const ferry_llvm_flow *flow, size_t header);

#endif
