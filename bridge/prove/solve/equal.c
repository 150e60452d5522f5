/* Threads mostly do the same to different inputs, so each form of a goal is decided once.
 *
 * Cases multiply, so the two expressions are first brought together from their inputs up, as in SAT
 * sweeping: parts that have the same values on sample inputs are tried, and merged if equal. */
#include "prove/solve/equal.h"

#include "base/hash.h"
#include "prove/solve/samples.h"
#include "prove/solve/search.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define EFFORT_OF_GOAL (UINT64_C(1) << 26)

enum {
    CASES_OF_PART = 32,
    TRIES_OF_PART = 3,
    SAMPLE_ROUNDS = 4,
    QUICK_TRIALS = 1 << 10,
    FORM_WORDS = 2 + FERRY_EXPR_OPERANDS /* of each step */
};

bool ferry_prove_values_agree(const ferry_expr_graph *graph, ferry_prove_goal goal, uint64_t a,
                              uint64_t b)
{
    unsigned bits = ferry_expr_bits(graph, goal.a);
    return a == b ||
           (goal.floats && isnan(ferry_expr_float(a, bits)) && isnan(ferry_expr_float(b, bits)));
}

/* A leaf that is no constant is only its place in the walk. */
static ferry_hash hash_form(ferry_prove_solver *solver, bool floats)
{
    const ferry_expr_walk *walk = &solver->walk;
    uint32_t *form = solver->form =
        ferry_resize(solver->form, walk->capacity, FORM_WORDS * sizeof *form);
    memcpy(form, (uint32_t[FORM_WORDS]){floats, walk->roots[0], walk->roots[1]},
           FORM_WORDS * sizeof *form);
    for (uint32_t at = 1; at < walk->count; at++) {
        const ferry_expr_node *node = &solver->graph->nodes[walk->steps[at].expr];
        uint32_t *words = form + at * FORM_WORDS;
        words[0] = node->kind << 8 | node->bits;
        words[1] = ferry_expr_is_leaf(*node) ? 0 : node->detail;
        memcpy(words + 2, node->kind == FERRY_EXPR_CONSTANT ? node->in : walk->steps[at].in,
               sizeof node->in);
    }
    return ferry_hash_bytes(form, walk->count * FORM_WORDS * sizeof *form);
}

static int compare_exprs(const void *a, const void *b)
{
    ferry_expr x = *(const ferry_expr *)a, y = *(const ferry_expr *)b;
    return (x > y) - (x < y);
}

/* A minimum or a maximum of many values is the same in any order, and with any repeated. That holds
 * for floats too: a NaN always loses or always wins, and -0 is less than +0. */
static ferry_expr sort_extreme(ferry_expr_graph *graph, ferry_expr extreme)
{
    ferry_expr_node node = ferry_expr_at(graph, extreme);
    ferry_expr_walk walk = {0};
    ferry_expr_walk_alike(graph, extreme, &walk);
    ferry_expr *leaves = ferry_alloc(walk.count, sizeof *leaves);
    size_t count = 0;
    ferry_expr sorted = 0;
    for (uint32_t at = 1; at < walk.count; at++) {
        ferry_expr leaf = walk.steps[at].expr;
        if (ferry_expr_is(graph, leaf, FERRY_EXPR_CONSTANT)) {
            sorted = sorted ? ferry_expr_rebuild(graph, node, (ferry_expr[4]){sorted, leaf}) : leaf;
        } else if (!walk.steps[at].in[0]) {
            leaves[count++] = leaf;
        }
    }
    ferry_sort(leaves, count, sizeof *leaves, compare_exprs);
    for (size_t i = 0; i < count; i++) {
        sorted = sorted ? ferry_expr_rebuild(graph, node, (ferry_expr[4]){sorted, leaves[i]})
                        : leaves[i];
    }
    free(leaves);
    free(walk.steps);
    return sorted;
}

typedef struct {
    ferry_expr built;
    bool outermost;     /* something uses it that has another operation */
    uint64_t signature; /* a hash of its values on the samples */
    uint32_t earlier;   /* a step of the first expression with the same signature; or 0 */
} part;

static void sign_parts(ferry_expr_graph *graph, const ferry_expr_walk *walk, part *parts)
{
    ferry_prove_sampler sampler;
    if (!ferry_prove_sampler_open(graph, walk, &sampler)) {
        return;
    }
    for (int round = 0; round < SAMPLE_ROUNDS; round++) {
        for (unsigned lane = 0; lane < FERRY_LANES; lane++) {
            ferry_prove_sample_fresh(&sampler, lane);
        }
        ferry_expr_evaluate(graph, walk, sampler.values);
        for (uint32_t at = 1; at < walk->count; at++) {
            unsigned bits = ferry_expr_bits(graph, walk->steps[at].expr);
            for (unsigned lane = 0; lane < FERRY_LANES; lane++) {
                uint64_t value = sampler.values[at][lane];
                bool nan = (bits == 32 || bits == 64) && isnan(ferry_expr_float(value, bits));
                uint64_t mixed =
                    (parts[at].signature + bits + (nan ? 1 : value)) * 0x9e3779b97f4a7c15;
                parts[at].signature = mixed ^ mixed >> 29;
            }
        }
    }
    ferry_prove_sampler_close(&sampler);
    ferry_hashmap latest = {0};
    for (uint32_t at = 1; at < walk->count; at++) {
        uint32_t *last =
            ferry_hashmap_enter(&latest, &parts[at].signature, sizeof(uint64_t), sizeof *last);
        parts[at].earlier = *last;
        *last = at <= walk->roots[0] ? at : *last;
    }
    ferry_hashmap_free(&latest);
}

static ferry_expr merge_part(ferry_expr_graph *graph, ferry_prove_blaster *blaster,
                             const part *parts, uint32_t at, size_t size)
{
    ferry_expr own = parts[at].built;
    uint32_t other = parts[at].earlier;
    for (int tries = 0; other && tries < TRIES_OF_PART; tries++, other = parts[other].earlier) {
        ferry_prove_goal goal = {parts[other].built, own, false};
        if (ferry_expr_bits(graph, goal.a) == ferry_expr_bits(graph, own) &&
            ferry_prove_by_cases(graph, blaster, goal,
                                 CASES_OF_PART * size * (blaster ? CASES_OF_PART : 1))) {
            return goal.a;
        }
    }
    return own;
}

/* Builds both expressions again, with their minima and maxima sorted. With `merges`, a part of the
 * second becomes the part of the first that it is shown to equal. */
static ferry_prove_goal sweep(ferry_expr_graph *graph, ferry_prove_blaster *blaster,
                              ferry_prove_goal goal, bool merges)
{
    ferry_expr_walk walk = {0};
    ferry_expr_walk_both(graph, goal.a, goal.b, &walk);
    part *parts = ferry_alloc(walk.count, sizeof *parts);
    parts[walk.roots[0]].outermost = parts[walk.roots[1]].outermost = true;
    for (uint32_t at = 1; at < walk.count; at++) {
        ferry_expr_node user = ferry_expr_at(graph, walk.steps[at].expr);
        for (size_t i = 0; i < FERRY_EXPR_OPERANDS && walk.steps[at].in[i]; i++) {
            parts[walk.steps[at].in[i]].outermost |=
                user.kind != FERRY_EXPR_APPLY || user.detail != graph->nodes[user.in[i]].detail;
        }
    }
    if (merges) {
        sign_parts(graph, &walk, parts);
    }
    for (uint32_t at = 1; at < walk.count && !graph->exhausted; at++) {
        const ferry_expr_step *step = &walk.steps[at];
        ferry_expr_node node = ferry_expr_at(graph, step->expr);
        ferry_expr in[FERRY_EXPR_OPERANDS];
        for (size_t i = 0; i < FERRY_EXPR_OPERANDS; i++) {
            in[i] = parts[step->in[i]].built;
        }
        ferry_expr built =
            ferry_expr_is_leaf(node) ? step->expr : ferry_expr_rebuild(graph, node, in);
        const ferry_expr_rule *rule = ferry_expr_rule_of(graph, built);
        bool extreme = rule && rule->flags & (FERRY_RULE_LEAST | FERRY_RULE_GREATEST);
        parts[at].built = extreme && parts[at].outermost && ferry_expr_in_time(graph)
                              ? sort_extreme(graph, built)
                              : built;
        if (at > walk.roots[0] && !ferry_expr_is_leaf(node) && (!extreme || parts[at].outermost)) {
            parts[at].built = merge_part(graph, blaster, parts, at, walk.count);
        }
    }
    if (!graph->exhausted) {
        goal.a = parts[walk.roots[0]].built;
        goal.b = parts[walk.roots[1]].built;
    }
    free(parts);
    free(walk.steps);
    return goal;
}

static bool is_seen_to_differ(ferry_expr_graph *graph, ferry_prove_goal goal)
{
    ferry_prove_candidate candidate = {0};
    bool differs = ferry_prove_search(graph, goal, QUICK_TRIALS, &candidate);
    free(candidate.changes);
    return differs;
}

/* The cheaper ways come first. */
static bool decide(const ferry_prove_solver *solver, ferry_prove_goal goal)
{
    ferry_expr_graph *graph = solver->graph;
    goal = sweep(graph, NULL, goal, false);
    if (goal.a == goal.b || (solver->samples_first && is_seen_to_differ(graph, goal))) {
        return goal.a == goal.b;
    }
    goal = sweep(graph, NULL, goal, true);
    if (ferry_prove_by_cases(graph, NULL, goal, EFFORT_OF_GOAL)) {
        return true;
    }
    ferry_prove_blaster blaster = {.graph = graph};
    bool equal =
        ferry_prove_by_cases(graph, &blaster, sweep(graph, &blaster, goal, true), EFFORT_OF_GOAL);
    ferry_hashmap_free(&blaster.words);
    return equal;
}

ferry_prove_answer ferry_prove_solve(ferry_prove_solver *solver, ferry_prove_goal goal)
{
    ferry_expr_graph *graph = solver->graph;
    if (goal.a == goal.b) {
        return FERRY_PROVE_EQUAL;
    }
    ferry_expr_walk_both(graph, goal.a, goal.b, &solver->walk);
    ferry_hash form = hash_form(solver, goal.floats);
    ferry_prove_answer *answer =
        ferry_hashmap_enter(&solver->answers, form.hex, strlen(form.hex), sizeof *answer);
    if (*answer) {
        return *answer == FERRY_PROVE_EQUAL ? FERRY_PROVE_EQUAL : FERRY_PROVE_OPEN_AGAIN;
    }
    *answer = decide(solver, goal) && !graph->exhausted ? FERRY_PROVE_EQUAL : FERRY_PROVE_OPEN;
    return *answer;
}

void ferry_prove_solver_free(ferry_prove_solver *solver)
{
    ferry_hashmap_free(&solver->answers);
    free(solver->walk.steps);
    free(solver->form);
}
