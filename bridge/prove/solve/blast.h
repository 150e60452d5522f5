/* Expressions as a condition for each of their bits (bit-blasting). The atoms of those are single
 * bits of what cannot be taken apart, such as a sum of floats.
 *
 * The maths library tests and builds floats by their bits, and each compiler rewrites that in its
 * own way: x != x, |x| > inf and (bits & 0x7fffffff) > 0x7f800000 become one condition here. */
#ifndef FERRY_PROVE_SOLVE_BLAST_H
#define FERRY_PROVE_SOLVE_BLAST_H

#include "base/hashmap.h"
#include "prove/expr/operation.h"

/* Starts with only its graph. Free `words`. */
typedef struct {
    ferry_expr_graph *graph;
    ferry_hashmap words;
    unsigned depth;
} ferry_prove_blaster;

/* The lowest bit first. They last as long as the blaster. */
const ferry_expr *ferry_prove_blast(ferry_prove_blaster *blaster, ferry_expr expr);

/* A condition on bits that is true wherever `known` is, and the atom holds or does not. */
ferry_expr ferry_prove_blast_assume(ferry_prove_blaster *blaster, ferry_expr known, ferry_expr atom,
                                    bool holds);

/* Fills `bits` with conditions that equal the expression's bits wherever `known` is true. */
void ferry_prove_blast_where(ferry_prove_blaster *blaster, ferry_expr expr, ferry_expr known,
                             ferry_expr *bits);

#endif
