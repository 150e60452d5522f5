/* The predicates in registers. A comparison is judged where a branch uses it and not where it is
 * computed, since more is known by then. */
#ifndef FERRY_PTX_BOUNDS_CONDITIONS_H
#define FERRY_PTX_BOUNDS_CONDITIONS_H

#include "ptx/bounds/words.h"

/* Nothing is known of one without a formula. */
typedef struct {
    const struct ferry_ptx_formula *formula;
    bool negated;
} ferry_ptx_condition;

typedef enum {
    FERRY_PTX_FORMULA_TRUE,
    FERRY_PTX_FORMULA_BOTH,
    FERRY_PTX_FORMULA_LESS,  /* of two words */
    FERRY_PTX_FORMULA_EQUAL, /* likewise */
    FERRY_PTX_FORMULA_NOT_POSITIVE
} ferry_ptx_formula_kind;

typedef struct ferry_ptx_formula {
    ferry_ptx_formula_kind kind;
    ferry_ptx_word_type type;
    const ferry_ptx_linear *left;
    const ferry_ptx_linear *right;
    ferry_ptx_condition parts[2];
} ferry_ptx_formula;

ferry_ptx_condition ferry_ptx_condition_constant(bool truth);
ferry_ptx_condition ferry_ptx_condition_not(ferry_ptx_condition a);
ferry_ptx_condition ferry_ptx_condition_and(ferry_ptx_solver *solver, ferry_ptx_condition a,
                                            ferry_ptx_condition b);
ferry_ptx_condition ferry_ptx_condition_or(ferry_ptx_solver *solver, ferry_ptx_condition a,
                                           ferry_ptx_condition b);

/* The kind is LESS or EQUAL. */
ferry_ptx_condition ferry_ptx_condition_compare(ferry_ptx_solver *solver,
                                                ferry_ptx_formula_kind kind,
                                                const ferry_ptx_linear *left,
                                                const ferry_ptx_linear *right,
                                                ferry_ptx_word_type type);

/* Adds to `facts` some of what follows from the condition. False if it cannot hold. */
bool ferry_ptx_condition_assume(ferry_ptx_solver *solver, ferry_ptx_condition condition,
                                const ferry_ptx_fact **facts);

#endif
