#include "prove/expr/walk.h"

#include <stdlib.h>
#include <string.h>

/* 0 if it is not in the walk. A place may be left from another walk, so it is checked. */
static uint32_t step_of(const ferry_expr_graph *graph, const ferry_expr_walk *walk, ferry_expr expr)
{
    uint32_t place = graph->places[expr];
    return place < walk->count && walk->steps[place].expr == expr ? place : 0;
}

static void add_step(ferry_expr_graph *graph, ferry_expr_walk *walk, ferry_expr_step step)
{
    if (walk->count == walk->capacity) {
        walk->capacity = walk->capacity ? 2 * walk->capacity : 256;
        walk->steps = ferry_resize(walk->steps, walk->capacity, sizeof *walk->steps);
    }
    graph->places[step.expr] = walk->count;
    walk->steps[walk->count++] = step;
}

static void begin(ferry_expr_graph *graph, ferry_expr_walk *walk)
{
    if (graph->place_count < graph->capacity) {
        free(graph->places);
        graph->places = ferry_alloc(graph->capacity, sizeof *graph->places);
        graph->place_count = graph->capacity;
    }
    walk->count = 0;
    add_step(graph, walk, (ferry_expr_step){0});
}

/* Depth first, without recursion, since a sum over a loop is as deep as the loop is long. */
static uint32_t visit(ferry_expr_graph *graph, ferry_expr root, bool alike, ferry_expr_walk *walk)
{
    size_t depth = 0, room = 64;
    ferry_expr *stack = ferry_alloc(room, sizeof *stack);
    stack[depth] = root;
    depth += !step_of(graph, walk, root);
    while (depth) {
        ferry_expr_step step = {stack[depth - 1], {0}};
        const ferry_expr_node *node = &graph->nodes[step.expr];
        bool enters =
            alike ? node->kind == FERRY_EXPR_APPLY && node->detail == graph->nodes[root].detail
                  : !ferry_expr_is_leaf(*node);
        ferry_expr missing = 0;
        for (size_t i = 0; enters && i < FERRY_EXPR_OPERANDS && node->in[i] && !missing; i++) {
            step.in[i] = step_of(graph, walk, node->in[i]);
            missing = step.in[i] ? 0 : node->in[i];
        }
        if (!missing) {
            add_step(graph, walk, step);
            depth--;
            continue;
        }
        if (depth == room) {
            stack = ferry_resize(stack, room *= 2, sizeof *stack);
        }
        stack[depth++] = missing;
    }
    free(stack);
    return step_of(graph, walk, root);
}

void ferry_expr_walk_both(ferry_expr_graph *graph, ferry_expr a, ferry_expr b,
                          ferry_expr_walk *walk)
{
    begin(graph, walk);
    walk->roots[0] = visit(graph, a, false, walk);
    walk->roots[1] = visit(graph, b, false, walk);
}

void ferry_expr_walk_alike(ferry_expr_graph *graph, ferry_expr a, ferry_expr_walk *walk)
{
    begin(graph, walk);
    walk->roots[0] = walk->roots[1] = visit(graph, a, true, walk);
}

/* Of any node but an input or an APPLY. `first_bits` is the width of its first operand. */
static uint64_t value_of(ferry_expr_node node, unsigned first_bits, uint64_t a, uint64_t b,
                         uint64_t c)
{
    switch (node.kind) {
    case FERRY_EXPR_SELECT:
        return a ? b : c;
    case FERRY_EXPR_SLICE:
        return a >> node.detail;
    case FERRY_EXPR_JOIN:
        return a | b << first_bits;
    case FERRY_EXPR_NEGATE:
        return a ^ (ferry_expr_mask(node.bits - 1) + 1);
    case FERRY_EXPR_ABSOLUTE:
        return a & ferry_expr_mask(node.bits - 1);
    case FERRY_EXPR_COMPARE:
        return (ferry_expr_outcome(node.detail & ~FERRY_EXPR_OUTCOMES, first_bits, a, b) &
                node.detail) != 0;
    default:
        return (uint64_t)node.value[1] << 32 | node.value[0];
    }
}

void ferry_expr_evaluate(const ferry_expr_graph *graph, const ferry_expr_walk *walk,
                         ferry_expr_lanes *values)
{
    for (uint32_t at = 1; at < walk->count; at++) {
        const uint32_t *in = walk->steps[at].in;
        ferry_expr_node node = ferry_expr_at(graph, walk->steps[at].expr);
        const uint64_t *rows[] = {values[in[0]], values[in[1]], values[in[2]], values[in[3]]};
        if (node.kind == FERRY_EXPR_APPLY) {
            ferry_expr_compute(&graph->operations[node.detail].op, values[at], rows);
        } else if (node.kind != FERRY_EXPR_INPUT) {
            unsigned first_bits = ferry_expr_bits(graph, walk->steps[in[0]].expr);
            for (size_t lane = 0; lane < FERRY_LANES; lane++) {
                values[at][lane] =
                    value_of(node, first_bits, rows[0][lane], rows[1][lane], rows[2][lane]);
            }
        }
        for (size_t lane = 0; node.bits < 64 && lane < FERRY_LANES; lane++) {
            values[at][lane] &= ferry_expr_mask(node.bits);
        }
    }
}
