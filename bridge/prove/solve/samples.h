/* Values for the inputs of a walk, one set in each lane. They are the same from run to run. */
#ifndef FERRY_PROVE_SOLVE_SAMPLES_H
#define FERRY_PROVE_SOLVE_SAMPLES_H

#include "prove/expr/walk.h"

typedef struct {
    ferry_expr_graph *graph;
    const ferry_expr_walk *walk;
    ferry_expr_lanes *values; /* for ferry_expr_evaluate */
    uint32_t *inputs;         /* their steps */
    size_t input_count;
    double *constants; /* the floats that the expressions have */
    size_t constant_count;
    bool nonfinite; /* NaN and infinities may be drawn */
    uint64_t state;
} ferry_prove_sampler;

/* False, with nothing to close, if the graph is past a limit. */
bool ferry_prove_sampler_open(ferry_expr_graph *graph, const ferry_expr_walk *walk,
                              ferry_prove_sampler *sampler);
void ferry_prove_sampler_close(ferry_prove_sampler *sampler);

/* A number from 0 up to, and without, `count`. */
uint64_t ferry_prove_sample_below(ferry_prove_sampler *sampler, uint64_t count);

/* Sets all inputs of a lane. */
void ferry_prove_sample_fresh(ferry_prove_sampler *sampler, unsigned lane);

/* Changes a few of them. */
void ferry_prove_sample_change(ferry_prove_sampler *sampler, unsigned lane);

#endif
