/* Looking for inputs on which two expressions differ. */
#ifndef FERRY_PROVE_SOLVE_SEARCH_H
#define FERRY_PROVE_SOLVE_SEARCH_H

#include "prove/prover.h"
#include "prove/solve/equal.h"

typedef enum {
    FERRY_PROVE_FOUND_NONE,
    FERRY_PROVE_FOUND_NONFINITE, /* it has NaN or an infinity as input */
    FERRY_PROVE_FOUND_FINITE
} ferry_prove_found;

/* Tries at most `trials` inputs, and fewer on large expressions. What it finds has as few changes
 * to the captured values as it could manage, and is the caller's to free. */
ferry_prove_found ferry_prove_search(ferry_expr_graph *graph, ferry_prove_goal goal,
                                     uint64_t trials, ferry_prove_candidate *candidate);

#endif
