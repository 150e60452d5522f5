/* A fuzzer on the expressions. An input is kept if it gives a comparison an outcome that none has
 * given it, so that later ones start from the rare cases. */
#include "prove/solve/search.h"

#include "prove/solve/samples.h"

#include <math.h>
#include <stdlib.h>

enum {
    STEPS_OF_TRIAL = 512, /* a longer walk gets fewer trials */
    NONFINITE_SHARE = 8,
    OUTCOMES = 4,
    MOST_KEPT_VALUES = 1 << 22,
    MOST_TO_SHRINK = 256
};

/* An outcome of a comparison. */
typedef struct {
    uint64_t hits;
    uint64_t *inputs; /* of a recent lane that had it; or NULL */
} feature;

typedef struct {
    ferry_prove_goal goal;
    ferry_expr_walk walk;
    ferry_prove_sampler sampler;
    uint32_t *comparisons; /* their steps */
    size_t comparison_count;
    feature *features;
} searcher;

static void save_lane(const ferry_prove_sampler *sampler, unsigned lane, uint64_t *inputs)
{
    for (size_t i = 0; i < sampler->input_count; i++) {
        inputs[i] = sampler->values[sampler->inputs[i]][lane];
    }
}

static void load_lane(ferry_prove_sampler *sampler, unsigned lane, const uint64_t *inputs)
{
    for (size_t i = 0; i < sampler->input_count; i++) {
        sampler->values[sampler->inputs[i]][lane] = inputs[i];
    }
}

static bool differs(const searcher *self, unsigned lane)
{
    ferry_expr_lanes *values = self->sampler.values;
    return !ferry_prove_values_agree(self->sampler.graph, self->goal,
                                     values[self->walk.roots[0]][lane],
                                     values[self->walk.roots[1]][lane]);
}

/* A lane whose results are NaN hides most differences, so it replaces no other. */
static void learn(searcher *self, unsigned lane)
{
    ferry_prove_sampler *sampler = &self->sampler;
    const ferry_expr_graph *graph = sampler->graph;
    bool telling =
        !self->goal.floats || !isnan(ferry_expr_float(sampler->values[self->walk.roots[0]][lane],
                                                      ferry_expr_bits(graph, self->goal.a)));
    for (size_t i = 0; i < self->comparison_count; i++) {
        const ferry_expr_step *step = &self->walk.steps[self->comparisons[i]];
        ferry_expr_node node = ferry_expr_at(graph, step->expr);
        unsigned outcome = ferry_expr_outcome(
            node.detail & ~FERRY_EXPR_OUTCOMES, ferry_expr_bits(graph, node.in[0]),
            sampler->values[step->in[0]][lane], sampler->values[step->in[1]][lane]);
        feature *met = &self->features[i * OUTCOMES + __builtin_ctz(outcome)];
        met->hits++;
        if (!met->inputs || (telling && !ferry_prove_sample_below(sampler, 8))) {
            met->inputs = ferry_resize(met->inputs, sampler->input_count, sizeof *met->inputs);
            save_lane(sampler, lane, met->inputs);
        }
    }
}

/* The rarest of a few. */
static const feature *choose_feature(searcher *self)
{
    const feature *rarest = NULL;
    for (int i = 0; self->comparison_count && i < OUTCOMES; i++) {
        const feature *one = &self->features[ferry_prove_sample_below(
            &self->sampler, self->comparison_count * OUTCOMES)];
        rarest = one->inputs && (!rarest || one->hits < rarest->hits) ? one : rarest;
    }
    return rarest;
}

/* Gives a lane that differs, or FERRY_LANES. */
static unsigned try_round(searcher *self)
{
    ferry_prove_sampler *sampler = &self->sampler;
    for (unsigned lane = 0; lane < FERRY_LANES; lane++) {
        const feature *start = lane % 4 ? choose_feature(self) : NULL;
        if (start) {
            load_lane(sampler, lane, start->inputs);
            ferry_prove_sample_change(sampler, lane);
        } else {
            ferry_prove_sample_fresh(sampler, lane);
        }
    }
    ferry_expr_evaluate(sampler->graph, &self->walk, sampler->values);
    for (unsigned lane = 0; lane < FERRY_LANES; lane++) {
        if (differs(self, lane)) {
            return lane;
        }
        learn(self, lane);
    }
    return FERRY_LANES;
}

static ferry_expr input_at(const searcher *self, size_t index)
{
    return self->walk.steps[self->sampler.inputs[index]].expr;
}

/* Gives each input its captured value back, if the difference stays. */
static void shrink(searcher *self, unsigned lane)
{
    ferry_prove_sampler *sampler = &self->sampler;
    for (size_t i = 0; i < sampler->input_count && sampler->input_count <= MOST_TO_SHRINK; i++) {
        uint64_t *value = &sampler->values[sampler->inputs[i]][lane], found = *value;
        *value = ferry_expr_value(sampler->graph, input_at(self, i));
        ferry_expr_evaluate(sampler->graph, &self->walk, sampler->values);
        *value = differs(self, lane) ? *value : found;
    }
}

static ferry_prove_found take(const searcher *self, unsigned lane, ferry_prove_candidate *candidate)
{
    const ferry_prove_sampler *sampler = &self->sampler;
    bool finite = true;
    *candidate = (ferry_prove_candidate){0};
    for (size_t i = 0; i < sampler->input_count; i++) {
        ferry_expr_node input = ferry_expr_at(sampler->graph, input_at(self, i));
        uint64_t value = sampler->values[sampler->inputs[i]][lane];
        if (value != ferry_expr_value(sampler->graph, input_at(self, i))) {
            *FERRY_APPEND(candidate->changes, candidate->count) =
                (ferry_variation_change){input.region, input.bits / 8, input.offset, value};
            finite &= isfinite(ferry_expr_float(value, input.bits)) != 0;
        }
    }
    return finite ? FERRY_PROVE_FOUND_FINITE : FERRY_PROVE_FOUND_NONFINITE;
}

static ferry_prove_found search(searcher *self, uint64_t trials, ferry_prove_candidate *candidate)
{
    uint64_t cost = FERRY_LANES * (1 + self->walk.count / STEPS_OF_TRIAL);
    uint64_t rounds = NONFINITE_SHARE + (self->sampler.input_count ? trials / cost : 0);
    for (uint64_t round = 0; round < rounds && ferry_expr_in_time(self->sampler.graph); round++) {
        self->sampler.nonfinite = round >= rounds - rounds / NONFINITE_SHARE;
        unsigned lane = try_round(self);
        if (lane < FERRY_LANES) {
            shrink(self, lane);
            return take(self, lane, candidate);
        }
    }
    return FERRY_PROVE_FOUND_NONE;
}

ferry_prove_found ferry_prove_search(ferry_expr_graph *graph, ferry_prove_goal goal,
                                     uint64_t trials, ferry_prove_candidate *candidate)
{
    searcher self = {.goal = goal};
    ferry_prove_found found = FERRY_PROVE_FOUND_NONE;
    ferry_expr_walk_both(graph, goal.a, goal.b, &self.walk);
    if (ferry_prove_sampler_open(graph, &self.walk, &self.sampler)) {
        size_t most = MOST_KEPT_VALUES / OUTCOMES / (self.sampler.input_count + 1);
        for (uint32_t at = self.walk.count; at-- > 1 && self.comparison_count < most;) {
            if (ferry_expr_is(graph, self.walk.steps[at].expr, FERRY_EXPR_COMPARE)) {
                *FERRY_APPEND(self.comparisons, self.comparison_count) = at;
            }
        }
        self.features = ferry_alloc(self.comparison_count * OUTCOMES, sizeof *self.features);
        found = search(&self, trials, candidate);
        for (size_t i = 0; i < self.comparison_count * OUTCOMES; i++) {
            free(self.features[i].inputs);
        }
        free(self.features);
        free(self.comparisons);
        ferry_prove_sampler_close(&self.sampler);
    }
    free(self.walk.steps);
    return found;
}
