/* Follows one thread of a kernel through made-up inputs, and shows each sum, quotient and root with
 * its operands. Compilers keep values, whatever they do to the code. So two compilations of one
 * formula show the same operands, however they inline, unroll, hoist or commute.
 *
 * Every check passes. At a branch the walk first makes a detour along the way that the thread does
 * not go, and takes that back. So it sees rare cases, and both arms whether they have become a
 * select or not. */
#ifndef FERRY_COMPILE_LIKE_WALK_H
#define FERRY_COMPILE_LIKE_WALK_H

#include "compile/like/thread.h"

enum {
    FERRY_LIKE_RUNS = 24 /* the walks that are made of a kernel */
};

typedef struct {
    double value;     /* with the sign that it is added with */
    uint32_t product; /* as in ferry_like_value; in an fma, that instruction */
    float factor;
    bool inexact;
} ferry_like_term;

typedef struct {
    const ferry_like_function *function;
    uint32_t index;
    ferry_like_role role;
    unsigned width;
    ferry_like_term terms[2]; /* of a quotient: the dividend and the divisor */
    bool on_detour;
    bool varies;
} ferry_like_event;

typedef void ferry_like_observer(void *context, const ferry_like_event *event);

void ferry_like_walk(ferry_like_code *code, ferry_like_inputs *inputs, ferry_like_observer *observe,
                     void *context);

#endif
