/* Whatever the graph makes of an operation has the values that the CPU device's function gives. */
#include "cpu/machine/isa/compute.h"
#include "prove/expr/walk.h"
#include "prove/solve/blast.h"
#include "unit/unit.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    POOLS = 4000,
    POOL_SIZE = 40,
    INPUTS = 3
};

typedef struct {
    ferry_expr_graph graph;
    ferry_expr exprs[POOL_SIZE];
    size_t count;
    uint64_t seed;
} pool;

static uint64_t below(uint64_t count)
{
    return unit_random() % count;
}

static uint64_t special(uint64_t choice, unsigned bits)
{
    static const double floats[] = {0,        1,         2,       0.5,      3,        INFINITY, NAN,
                                    0x1p-149, 0x1p-1074, 0x1p127, 0x1p1023, 0x1p-126, 0.1};
    static const uint64_t integers[] = {0,  1,    2,       8,          31,        32,
                                        63, 0xff, 0xfffff, 0x7ff00000, UINT32_MAX};
    uint64_t sign = (choice & 1) << (bits - 1), which = choice >> 8;
    uint64_t value =
        choice % 16 < 9 && bits >= 32
            ? ferry_expr_float_bits(floats[which % FERRY_COUNT_OF(floats)], bits) ^ sign
        : choice % 16 < 14 ? integers[which % FERRY_COUNT_OF(integers)] ^ sign
                           : choice * 0x9e3779b97f4a7c15;
    return (choice % 13 ? value : ~value) & ferry_expr_mask(bits);
}

static ferry_expr operand(pool *self, unsigned bits)
{
    for (uint64_t tries = below(4) ? 12 : 0; tries; tries--) {
        ferry_expr expr = self->count ? self->exprs[self->count - 1 - below(self->count) / 2] : 0;
        if (expr && ferry_expr_bits(&self->graph, expr) == bits) {
            return expr;
        }
    }
    return below(2) ? ferry_expr_constant(&self->graph, special(unit_random(), bits), bits)
                    : ferry_expr_intern(&self->graph, (ferry_expr_node){FERRY_EXPR_INPUT, bits,
                                                                        .detail = below(INPUTS)});
}

static void evaluate(pool *self, ferry_expr expr, uint64_t *out)
{
    ferry_expr_walk walk = {0};
    ferry_expr_walk_both(&self->graph, expr, expr, &walk);
    ferry_expr_lanes *values = ferry_alloc(walk.count, sizeof *values);
    for (uint32_t at = 1; at < walk.count; at++) {
        for (uint64_t lane = 0; lane < FERRY_LANES; lane++) {
            uint64_t choice =
                (self->seed + walk.steps[at].expr * FERRY_LANES + lane) * 0xbf58476d1ce4e5b9;
            values[at][lane] =
                special(choice ^ choice >> 31, ferry_expr_bits(&self->graph, walk.steps[at].expr));
        }
    }
    ferry_expr_evaluate(&self->graph, &walk, values);
    memcpy(out, values[walk.roots[0]], sizeof *values);
    free(values);
    free(walk.steps);
}

/* No instruction has the first two as its own. */
static const ferry_compute *any_compute(void)
{
    static const ferry_compute *all[512] = {&ferry_flush, &ferry_extension};
    static size_t count = 2, forms;
    for (const ferry_form *form; (form = ferry_form_at(forms)); forms++) {
        if (form->compute) {
            all[count++] = form->compute;
        }
    }
    return all[below(count)];
}

/* One that has identities, as the decoder could have made it. */
static ferry_op any_op(pool *self, uint32_t *operation)
{
    for (;;) {
        ferry_op op = {.computes = any_compute()};
        const char *name = op.computes->name;
        unsigned bits = 16 << below(3);
        bool rounds = ferry_ends_with(name, "_32") || ferry_ends_with(name, "_64");
        op.compute = op.computes->plain;
        op.width = ferry_cpu_type_width(FERRY_TYPE(below(2) ? 's' : 'u', bits));
        op.mode = ferry_starts_with(name, "compare") ? below(16)
                  : ferry_starts_with(name, "fma")   ? below(4)
                                                     : 0;
        /* Either format, with or without .ftz. A negation has no identities, but is part of some.
         */
        op.mode |= strcmp(name, "fma_16") == 0 || strcmp(name, "negate_16") == 0 ? 4 * below(4) : 0;
        op.rounding = rounds && below(2) ? below(4) : 0;
        bool fits = strcmp(name, "multiply_widening") == 0                           ? bits < 64
                    : strcmp(name, "copy_sign") == 0 || strcmp(name, "extract") == 0 ? bits > 16
                                                                                     : true;
        if (fits && ferry_expr_operation_of(&self->graph, &op, operation) &&
            (self->graph.operations[*operation].rule->identities ||
             strcmp(name, "negate_16") == 0)) {
            return op;
        }
    }
}

static bool add_operation(pool *self)
{
    ferry_expr_use use = {0};
    ferry_op op = any_op(self, &use.operation);
    const ferry_expr_rule *rule = self->graph.operations[use.operation].rule;
    unsigned width = *rule->widths == 'n' && !below(4) ? 1 : op.width.bits;
    ferry_expr_lanes in[FERRY_EXPR_OPERANDS] = {{0}}, expected, actual;
    use.bits = ferry_expr_width(*rule->widths, width);
    for (size_t i = 0; rule->widths[i + 1]; i++) {
        use.in[i] = operand(self, ferry_expr_width(rule->widths[i + 1], width));
        evaluate(self, use.in[i], in[i]);
    }
    ferry_expr_compute(&op, expected, (const uint64_t *const[]){in[0], in[1], in[2], in[3]});
    ferry_expr made = self->exprs[self->count++] = ferry_expr_apply(&self->graph, use);
    evaluate(self, made, actual);
    for (size_t lane = 0; lane < FERRY_LANES; lane++) {
        uint64_t wanted = expected[lane] & ferry_expr_mask(use.bits);
        bool nans = rule->flags & FERRY_RULE_FLOAT && isnan(ferry_expr_float(wanted, use.bits)) &&
                    isnan(ferry_expr_float(actual[lane], use.bits));
        if ((wanted != actual[lane] && !nans) || ferry_expr_bits(&self->graph, made) != use.bits) {
            printf("%s, mode %u, rounding %u, of %#lx, %#lx and %#lx is %#lx, not %#lx\n",
                   rule->name, op.mode, op.rounding, in[0][lane], in[1][lane], in[2][lane], wanted,
                   actual[lane]);
            return false;
        }
    }
    return true;
}

/* A selection, a slice, a join, or a selection as it is under a condition. */
static bool add_structure(pool *self)
{
    static const unsigned widths[] = {1, 16, 32, 32, 64, 64};
    ferry_expr_graph *graph = &self->graph;
    unsigned bits = widths[below(FERRY_COUNT_OF(widths))], kind = below(5);
    unsigned part = widths[below(FERRY_COUNT_OF(widths))];
    part = part < bits ? part : bits;
    unsigned first = below(2) ? bits - part : below(2) * below(bits - part + 1);
    ferry_expr in[] = {operand(self, bits), operand(self, bits), operand(self, 1)};
    ferry_expr_lanes values[3], actual;
    for (size_t i = 0; i < 3; i++) {
        evaluate(self, in[i], values[i]);
    }
    kind = kind == 2 && (bits == 64 || bits == 1) ? 0 : kind;
    ferry_expr made = kind == 1   ? ferry_expr_slice(graph, in[0], first, part)
                      : kind == 2 ? ferry_expr_join(graph, in[0], in[1])
                      : kind == 3 ? ferry_expr_restrict(graph, in[0], in[2])
                                  : ferry_expr_select(graph, in[2], in[0], in[1]);
    evaluate(self, self->exprs[self->count++] = made, actual);
    bool right = true;
    for (size_t lane = 0; lane < FERRY_LANES; lane++) {
        uint64_t a = values[0][lane], b = values[1][lane], holds = values[2][lane];
        right &= actual[lane] == (kind == 1   ? a >> first & ferry_expr_mask(part)
                                  : kind == 2 ? a | b << bits
                                  : holds     ? a
                                  : kind == 3 ? actual[lane]
                                              : b);
    }
    return right;
}

static bool has_its_bits(pool *self, ferry_prove_blaster *blaster, ferry_expr expr)
{
    unsigned bits = ferry_expr_bits(&self->graph, expr), bit = below(2) ? bits - 1 : below(bits);
    ferry_expr_lanes whole, part;
    evaluate(self, expr, whole);
    evaluate(self, ferry_prove_blast(blaster, expr)[bit], part);
    bool right = true;
    for (size_t lane = 0; lane < FERRY_LANES; lane++) {
        right &= part[lane] == (whole[lane] >> bit & 1);
    }
    return right;
}

UNIT_TEST(identities_and_bit_blasting_keep_every_value)
{
    for (int i = 0; i < POOLS; i++) {
        pool self = {.seed = unit_random()};
        ferry_expr_graph_open(&self.graph, 10, 1 << 28);
        bool right = true;
        while (self.count < POOL_SIZE && right) {
            right = below(3) ? add_operation(&self) : add_structure(&self);
        }
        ferry_prove_blaster blaster = {.graph = &self.graph};
        for (size_t k = 0; i % 4 == 0 && k < self.count && right; k++) {
            right = has_its_bits(&self, &blaster, self.exprs[k]);
        }
        ferry_hashmap_free(&blaster.words);
        right &= !self.graph.exhausted;
        ferry_expr_graph_close(&self.graph);
        CU_ASSERT_FATAL(right);
    }
}
