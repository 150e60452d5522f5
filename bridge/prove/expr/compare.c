/* Comparisons. A constant goes on the right, or else the newer operand. A comparison that accepts
 * the last outcome of its order becomes the opposite of one that does not. */
#include "cpu/machine/isa/compute.h"
#include "numeric/short.h"
#include "prove/expr/expr.h"

#include <math.h>

enum {
    ORDERED = FERRY_EXPR_LESS | FERRY_EXPR_EQUAL | FERRY_EXPR_GREATER
};

double ferry_expr_float(uint64_t value, unsigned bits)
{
    if (bits == 16) {
        return ferry_short_widen(value, FERRY_SHORT_F16);
    }
    return bits == 32 ? (double)ferry_single(value) : ferry_double(value);
}

uint64_t ferry_expr_float_bits(double value, unsigned bits)
{
    if (bits == 16) {
        return ferry_short_narrow(value, FERRY_SHORT_F16, FERRY_SHORT_NEAREST);
    }
    return bits == 32 ? ferry_single_bits((float)value) : ferry_double_bits(value);
}

unsigned ferry_expr_outcome(ferry_expr_order order, unsigned bits, uint64_t a, uint64_t b)
{
    if (order == FERRY_EXPR_AS_FLOAT) {
        double x = ferry_expr_float(a, bits), y = ferry_expr_float(b, bits);
        return x < y    ? FERRY_EXPR_LESS
               : x == y ? FERRY_EXPR_EQUAL
               : x > y  ? FERRY_EXPR_GREATER
                        : FERRY_EXPR_UNORDERED;
    }
    uint64_t sign = order == FERRY_EXPR_AS_SIGNED ? ferry_expr_mask(bits - 1) + 1 : 0;
    return a == b                    ? FERRY_EXPR_EQUAL
           : (a ^ sign) < (b ^ sign) ? FERRY_EXPR_LESS
                                     : FERRY_EXPR_GREATER;
}

unsigned ferry_expr_mirror(unsigned outcomes)
{
    return (outcomes & (FERRY_EXPR_EQUAL | FERRY_EXPR_UNORDERED)) |
           (outcomes & FERRY_EXPR_LESS ? FERRY_EXPR_GREATER : 0) |
           (outcomes & FERRY_EXPR_GREATER ? FERRY_EXPR_LESS : 0);
}

static ferry_expr truth(bool holds)
{
    return holds ? FERRY_EXPR_TRUE : FERRY_EXPR_FALSE;
}

static ferry_expr atom(ferry_expr_graph *graph, ferry_expr_order order, unsigned outcomes,
                       ferry_expr a, ferry_expr b)
{
    ferry_expr_node node = {FERRY_EXPR_COMPARE, 1, .detail = order | outcomes, .in = {a, b}};
    return outcomes ? ferry_expr_intern(graph, node) : FERRY_EXPR_FALSE;
}

static ferry_expr is_number(ferry_expr_graph *graph, ferry_expr a)
{
    while (ferry_expr_is(graph, a, FERRY_EXPR_NEGATE) ||
           ferry_expr_is(graph, a, FERRY_EXPR_ABSOLUTE)) {
        a = graph->nodes[a].in[0];
    }
    return atom(graph, FERRY_EXPR_AS_FLOAT, ORDERED, a,
                ferry_expr_constant(graph, 0, ferry_expr_bits(graph, a)));
}

/* `outcomes` are ordered ones. */
static ferry_expr compare_floats(ferry_expr_graph *graph, unsigned outcomes, ferry_expr a,
                                 ferry_expr b)
{
    unsigned bits = ferry_expr_bits(graph, a);
    bool constant = ferry_expr_is(graph, b, FERRY_EXPR_CONSTANT);
    double bound = constant ? ferry_expr_float(ferry_expr_value(graph, b), bits) : 1;
    if (isnan(bound)) {
        return FERRY_EXPR_FALSE;
    }
    if (a == b) {
        return outcomes & FERRY_EXPR_EQUAL ? is_number(graph, a) : FERRY_EXPR_FALSE;
    }
    if (outcomes == ORDERED) {
        ferry_expr other = constant ? FERRY_EXPR_TRUE : is_number(graph, b);
        return ferry_expr_and(graph, is_number(graph, a), other);
    }
    if (ferry_expr_is(graph, a, FERRY_EXPR_NEGATE) &&
        (constant || ferry_expr_is(graph, b, FERRY_EXPR_NEGATE))) {
        ferry_expr left = ferry_expr_negate(graph, b);
        return ferry_expr_compare(graph, FERRY_EXPR_AS_FLOAT, outcomes, left,
                                  ferry_expr_negate(graph, a));
    }
    return atom(graph, FERRY_EXPR_AS_FLOAT, outcomes, a,
                bound == 0 ? ferry_expr_constant(graph, 0, bits) : b);
}

/* `outcomes` are LESS, EQUAL or both. */
static ferry_expr compare_integers(ferry_expr_graph *graph, ferry_expr_order order,
                                   unsigned outcomes, ferry_expr a, ferry_expr b)
{
    unsigned bits = ferry_expr_bits(graph, a);
    bool is_signed = order == FERRY_EXPR_AS_SIGNED;
    if (a == b) {
        return truth(outcomes & FERRY_EXPR_EQUAL);
    }
    if (outcomes == FERRY_EXPR_EQUAL) {
        return atom(graph, FERRY_EXPR_AS_UNSIGNED, outcomes, a, b);
    }
    if (outcomes & FERRY_EXPR_EQUAL && ferry_expr_is(graph, b, FERRY_EXPR_CONSTANT)) {
        uint64_t bound = ferry_expr_value(graph, b);
        if (bound == ferry_expr_mask(bits - is_signed)) {
            return FERRY_EXPR_TRUE;
        }
        outcomes = FERRY_EXPR_LESS;
        b = ferry_expr_constant(graph, bound + 1, bits);
    }
    if (outcomes == FERRY_EXPR_LESS && ferry_expr_equals(graph, b, 0)) {
        return is_signed ? ferry_expr_slice(graph, a, bits - 1, 1) : FERRY_EXPR_FALSE;
    }
    return atom(graph, order, outcomes, a, b);
}

ferry_expr ferry_expr_compare(ferry_expr_graph *graph, ferry_expr_order order, unsigned outcomes,
                              ferry_expr a, ferry_expr b)
{
    ferry_expr_node left = ferry_expr_at(graph, a), right = ferry_expr_at(graph, b);
    bool is_float = order == FERRY_EXPR_AS_FLOAT;
    unsigned all = is_float ? FERRY_EXPR_OUTCOMES : ORDERED;
    outcomes &= all;
    if (left.kind == FERRY_EXPR_CONSTANT && right.kind == FERRY_EXPR_CONSTANT) {
        return truth(outcomes & ferry_expr_outcome(order, left.bits, ferry_expr_value(graph, a),
                                                   ferry_expr_value(graph, b)));
    }
    if (right.kind != FERRY_EXPR_CONSTANT && (left.kind == FERRY_EXPR_CONSTANT || a > b)) {
        return ferry_expr_compare(graph, order, ferry_expr_mirror(outcomes), b, a);
    }
    if (left.choices && right.choices) {
        ferry_expr yes = ferry_expr_compare(graph, order, outcomes, left.in[1], b);
        return ferry_expr_select(graph, left.in[0], yes,
                                 ferry_expr_compare(graph, order, outcomes, left.in[2], b));
    }
    if (outcomes & (is_float ? FERRY_EXPR_UNORDERED : FERRY_EXPR_GREATER)) {
        return ferry_expr_not(graph, ferry_expr_compare(graph, order, all & ~outcomes, a, b));
    }
    return is_float ? compare_floats(graph, outcomes, a, b)
                    : compare_integers(graph, order, outcomes, a, b);
}
