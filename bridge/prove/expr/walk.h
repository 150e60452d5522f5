/* All that two expressions are made of, as a list, and its values for given inputs. */
#ifndef FERRY_PROVE_EXPR_WALK_H
#define FERRY_PROVE_EXPR_WALK_H

#include "prove/expr/operation.h"

typedef struct {
    ferry_expr expr;
    uint32_t in[FERRY_EXPR_OPERANDS]; /* the steps of its operands; 0 past the last */
} ferry_expr_step;

/* Starts as {0}, and can be used again. Free `steps`. Step 0 is none, and the others follow their
 * operands. All of the first expression comes before what only the second has. */
typedef struct {
    ferry_expr_step *steps;
    uint32_t count, capacity;
    uint32_t roots[2];
} ferry_expr_walk;

void ferry_expr_walk_both(ferry_expr_graph *graph, ferry_expr a, ferry_expr b,
                          ferry_expr_walk *walk);

/* Walks only through nodes with the operation of `a`, which is an APPLY. All others are leaves. */
void ferry_expr_walk_alike(ferry_expr_graph *graph, ferry_expr a, ferry_expr_walk *walk);

typedef uint64_t ferry_expr_lanes[FERRY_LANES];

/* `values` has an element for each step. Given those of the INPUT steps, it fills the others.
 * Untyped words keep their captured values. */
void ferry_expr_evaluate(const ferry_expr_graph *graph, const ferry_expr_walk *walk,
                         ferry_expr_lanes *values);

#endif
