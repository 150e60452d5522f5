/* Linear expressions over unknown integers, and their ranges along a path through a kernel. These
 * are the integers of mathematics. words.h relates them to the bits of registers. */
#ifndef FERRY_PTX_BOUNDS_LINEAR_H
#define FERRY_PTX_BOUNDS_LINEAR_H

#include "base/text.h"

__extension__ typedef __int128 ferry_ptx_wide;
#define FERRY_PTX_POWER(bits) ((ferry_ptx_wide)1 << (bits))

enum {
    FERRY_PTX_LINEAR_TERMS = 8
};

typedef struct {
    ferry_ptx_wide low;
    ferry_ptx_wide high;
} ferry_ptx_interval;

/* A factor has at most 56 bits and the constant 66, so that no range overflows. What would need
 * more is NULL, and the functions that make an expression from others pass that on. */
typedef struct {
    ferry_ptx_wide constant;
    size_t count;
    uint32_t unknowns[FERRY_PTX_LINEAR_TERMS]; /* ascending */
    int64_t factors[FERRY_PTX_LINEAR_TERMS];   /* none is 0 */
} ferry_ptx_linear;

/* A list of what holds on a path. Paths share the part from before they divided. */
typedef struct ferry_ptx_fact {
    const struct ferry_ptx_fact *earlier;
    size_t depth;
    const ferry_ptx_linear *not_positive;  /* or NULL, in a fact that only records a branch */
    const struct ferry_ptx_formula *taken; /* that branch's condition */
    bool negated;
} ferry_ptx_fact;

/* What is recorded here must be possible on every path, even one that never computes the unknown.
 * Anything else that relates it to others is a fact. */
typedef struct {
    ferry_ptx_interval range; /* not empty, and within 64 bits */

    /* It is `operand` over `divisor`, rounded down, if `divisor` is not 0. Otherwise it is the
     * product of `operand` and `multiplier` without its lowest `shift` bits, if that is not 0. */
    const ferry_ptx_linear *operand;
    ferry_ptx_wide divisor;
    const ferry_ptx_linear *remainder_limits[2]; /* neither is positive */
    ferry_ptx_wide multiplier;
    unsigned shift;

    const ferry_ptx_fact *narrowed_for;
    ferry_ptx_interval narrowed;
} ferry_ptx_unknown;

/* Owns all that one proof makes. Starts as {0}. */
typedef struct {
    ferry_ptx_unknown *unknowns;
    size_t unknown_count;
    size_t work; /* counts steps, so that a proof can be given up */
    ferry_arena arena;
    char *spare;
    size_t spare_bytes;
} ferry_ptx_solver;

/* Zeroed, and freed with the solver. */
void *ferry_ptx_solver_alloc(ferry_ptx_solver *solver, size_t size);
bool ferry_ptx_solver_is_spent(const ferry_ptx_solver *solver);
void ferry_ptx_solver_free(ferry_ptx_solver *solver);

/* Rounds down. The divisor is positive. */
ferry_ptx_wide ferry_ptx_wide_divide(ferry_ptx_wide dividend, ferry_ptx_wide divisor);

const ferry_ptx_linear *ferry_ptx_linear_constant(ferry_ptx_solver *solver, ferry_ptx_wide value);

/* A new unknown, which is the last of the solver's; or a constant, if the range has one value. */
const ferry_ptx_linear *ferry_ptx_linear_unknown(ferry_ptx_solver *solver,
                                                 ferry_ptx_interval range);

/* a + factor * b */
const ferry_ptx_linear *ferry_ptx_linear_add(ferry_ptx_solver *solver, const ferry_ptx_linear *a,
                                             ferry_ptx_wide factor, const ferry_ptx_linear *b);

/* factor * a + offset */
const ferry_ptx_linear *ferry_ptx_linear_scale(ferry_ptx_solver *solver, const ferry_ptx_linear *a,
                                               ferry_ptx_wide factor, ferry_ptx_wide offset);

bool ferry_ptx_linear_equal(const ferry_ptx_linear *a, const ferry_ptx_linear *b);

/* Holds all values that `a` can have. The rough one is quicker, and uses only facts about one
 * unknown each. Either may be empty if the facts contradict each other. */
ferry_ptx_interval ferry_ptx_linear_range(ferry_ptx_solver *solver, const ferry_ptx_fact *facts,
                                          const ferry_ptx_linear *a);
ferry_ptx_interval ferry_ptx_linear_rough_range(ferry_ptx_solver *solver,
                                                const ferry_ptx_fact *facts,
                                                const ferry_ptx_linear *a);

/* Whether sign * a is sure to be at most `limit`. The sign is 1 or -1. */
bool ferry_ptx_linear_at_most(ferry_ptx_solver *solver, const ferry_ptx_fact *facts, int sign,
                              const ferry_ptx_linear *a, ferry_ptx_wide limit);

/* The list with one more fact. */
ferry_ptx_fact *ferry_ptx_fact_add(ferry_ptx_solver *solver, const ferry_ptx_fact *facts,
                                   const ferry_ptx_linear *not_positive);

/* The part that two lists share. */
const ferry_ptx_fact *ferry_ptx_fact_common(const ferry_ptx_fact *a, const ferry_ptx_fact *b);

#endif
