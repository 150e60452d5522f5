/* Integers that change by the same step in each round of a loop, and code for before the loop that
 * tests whether a condition on them has one value in all rounds. */
#ifndef FERRY_COMPILE_SAFETY_AFFINE_H
#define FERRY_COMPILE_SAFETY_AFFINE_H

#include "compile/llvm/flow.h"

typedef struct {
    const ferry_llvm_flow *flow;
    const bool *inside; /* for each block */
    size_t header;
    size_t latch;       /* the only block that leads back to the header, or out of the loop */
    size_t before;      /* the only other block that leads to the header */
    ir_builder builder; /* at the end of that */
    ir_value last;      /* an i64: the number of the last round, from 0 */
    ferry_hashmap known;
} ferry_affine_loop;

/* Sets `latch` and `before`. False if the loop has no such blocks, or has a loop inside it. */
bool ferry_affine_read_shape(ferry_affine_loop *loop);

bool ferry_affine_is_inside(const ferry_affine_loop *loop, ir_value value);

/* What a phi of the header takes from `block`. */
ir_value ferry_affine_incoming(const ferry_affine_loop *loop, ir_value phi, size_t block);

/* Sets `last`. Gives an i1 which, if true, shows that no round comes after that one, and that it is
 * below 2^31. NULL if the loop has no counter with a constant step. */
ir_value ferry_affine_count(ferry_affine_loop *loop);

/* Gives an i1 which, if true, shows that `condition` is `wanted` in all rounds up to the last,
 * wherever it is not poison. NULL if it has no such form. */
ir_value ferry_affine_always(ferry_affine_loop *loop, ir_value condition, bool wanted);

#endif
