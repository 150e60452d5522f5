/* Deciding that two expressions are equal for all inputs. */
#ifndef FERRY_PROVE_SOLVE_EQUAL_H
#define FERRY_PROVE_SOLVE_EQUAL_H

#include "prove/expr/walk.h"
#include "prove/solve/blast.h"

/* Two expressions of one width. */
typedef struct {
    ferry_expr a, b;
    bool floats; /* any NaN equals any NaN */
} ferry_prove_goal;

/* Starts with only its first two members. */
typedef struct {
    ferry_expr_graph *graph;
    bool samples_first;    /* it gives up at once on a goal that a few inputs refute */
    ferry_hashmap answers; /* by the form of a goal, in which inputs are only numbered */
    ferry_expr_walk walk;
    uint32_t *form;
} ferry_prove_solver;

typedef enum {
    FERRY_PROVE_EQUAL = 1,
    FERRY_PROVE_OPEN,      /* it is not shown, which does not mean that they differ */
    FERRY_PROVE_OPEN_AGAIN /* nor was it for an earlier goal of the same form */
} ferry_prove_answer;

ferry_prove_answer ferry_prove_solve(ferry_prove_solver *solver, ferry_prove_goal goal);
void ferry_prove_solver_free(ferry_prove_solver *solver);

/* Whether these two values of the goal's expressions count as equal. */
bool ferry_prove_values_agree(const ferry_expr_graph *graph, ferry_prove_goal goal, uint64_t a,
                              uint64_t b);

/* Decides by cases, on the conditions in which the expressions differ. It gives up once it has
 * looked at `effort` nodes. With a blaster it also reasons about bits, which is slower (cases.c).
 */
bool ferry_prove_by_cases(ferry_expr_graph *graph, ferry_prove_blaster *blaster,
                          ferry_prove_goal goal, uint64_t effort);

#endif
