/* Slices and joins. A value that is taken apart and put together again, as for a shuffle or in
 * memory, becomes the node that it was. The low part of a join is never a join. */
#include "prove/expr/expr.h"

static ferry_expr top_bit(ferry_expr_graph *graph, ferry_expr a)
{
    return ferry_expr_slice(graph, a, ferry_expr_bits(graph, a) - 1, 1);
}

static ferry_expr slice_of_join(ferry_expr_graph *graph, ferry_expr low, ferry_expr high,
                                unsigned first, unsigned bits)
{
    unsigned seam = ferry_expr_bits(graph, low);
    if (first >= seam) {
        return ferry_expr_slice(graph, high, first - seam, bits);
    }
    if (first + bits <= seam) {
        return ferry_expr_slice(graph, low, first, bits);
    }
    low = ferry_expr_slice(graph, low, first, seam - first);
    return ferry_expr_join(graph, low, ferry_expr_slice(graph, high, 0, first + bits - seam));
}

ferry_expr ferry_expr_slice(ferry_expr_graph *graph, ferry_expr a, unsigned first, unsigned bits)
{
    ferry_expr_node node = ferry_expr_at(graph, a);
    if (bits == node.bits) {
        return a;
    }
    if (node.kind == FERRY_EXPR_CONSTANT) {
        return ferry_expr_constant(graph, ferry_expr_value(graph, a) >> first, bits);
    }
    if (node.choices) {
        ferry_expr yes = ferry_expr_slice(graph, node.in[1], first, bits);
        return ferry_expr_select(graph, node.in[0], yes,
                                 ferry_expr_slice(graph, node.in[2], first, bits));
    }
    if (node.kind == FERRY_EXPR_SLICE) {
        return ferry_expr_slice(graph, node.in[0], node.detail + first, bits);
    }
    if (node.kind == FERRY_EXPR_JOIN) {
        return slice_of_join(graph, node.in[0], node.in[1], first, bits);
    }
    if (node.kind == FERRY_EXPR_NEGATE || node.kind == FERRY_EXPR_ABSOLUTE) {
        ferry_expr sign = node.kind == FERRY_EXPR_ABSOLUTE
                              ? FERRY_EXPR_FALSE
                              : ferry_expr_not(graph, top_bit(graph, node.in[0]));
        return slice_of_join(graph, ferry_expr_slice(graph, node.in[0], 0, node.bits - 1), sign,
                             first, bits);
    }
    return ferry_expr_intern(
        graph, (ferry_expr_node){FERRY_EXPR_SLICE, bits, 0, node.settled, first, .in = {a}});
}

/* One node for two neighbours, or 0. */
static ferry_expr fuse(ferry_expr_graph *graph, ferry_expr low, ferry_expr high)
{
    ferry_expr_node left = ferry_expr_at(graph, low), right = ferry_expr_at(graph, high);
    unsigned bits = left.bits + right.bits;
    if (left.kind == FERRY_EXPR_CONSTANT && right.kind == FERRY_EXPR_CONSTANT) {
        return ferry_expr_constant(
            graph, ferry_expr_value(graph, high) << left.bits | ferry_expr_value(graph, low), bits);
    }
    if (left.kind != FERRY_EXPR_SLICE) {
        return 0;
    }
    ferry_expr whole = left.in[0];
    if (right.kind == FERRY_EXPR_SLICE && right.in[0] == whole &&
        right.detail == left.detail + left.bits) {
        return ferry_expr_slice(graph, whole, left.detail, bits);
    }
    if (left.detail || right.bits != 1 || bits != ferry_expr_bits(graph, whole)) {
        return 0;
    }
    if (high == FERRY_EXPR_FALSE) {
        return ferry_expr_absolute(graph, whole);
    }
    if (high == FERRY_EXPR_TRUE) {
        return ferry_expr_negate(graph, ferry_expr_absolute(graph, whole));
    }
    bool flipped = high == ferry_expr_not(graph, top_bit(graph, whole));
    return flipped ? ferry_expr_negate(graph, whole) : 0;
}

ferry_expr ferry_expr_join(ferry_expr_graph *graph, ferry_expr low, ferry_expr high)
{
    ferry_expr_node left = ferry_expr_at(graph, low), right = ferry_expr_at(graph, high);
    if (left.kind == FERRY_EXPR_JOIN) {
        return ferry_expr_join(graph, left.in[0], ferry_expr_join(graph, left.in[1], high));
    }
    if (left.choices > 1 && right.kind == FERRY_EXPR_CONSTANT) {
        ferry_expr yes = ferry_expr_join(graph, left.in[1], high);
        return ferry_expr_select(graph, left.in[0], yes, ferry_expr_join(graph, left.in[2], high));
    }
    bool longer = right.kind == FERRY_EXPR_JOIN;
    ferry_expr fused = fuse(graph, low, longer ? right.in[0] : high);
    if (fused) {
        return longer ? ferry_expr_join(graph, fused, right.in[1]) : fused;
    }
    return ferry_expr_intern(graph,
                             (ferry_expr_node){FERRY_EXPR_JOIN, left.bits + right.bits, 0,
                                               left.settled && right.settled, .in = {low, high}});
}

ferry_expr ferry_expr_extend(ferry_expr_graph *graph, ferry_expr a, unsigned bits, bool is_signed)
{
    ferry_expr_node node = ferry_expr_at(graph, a);
    if (bits == node.bits) {
        return a;
    }
    if (node.choices > 1) {
        ferry_expr yes = ferry_expr_extend(graph, node.in[1], bits, is_signed);
        return ferry_expr_select(graph, node.in[0], yes,
                                 ferry_expr_extend(graph, node.in[2], bits, is_signed));
    }
    ferry_expr ones = ferry_expr_constant(graph, UINT64_MAX, bits - node.bits);
    ferry_expr zeros = ferry_expr_constant(graph, 0, bits - node.bits);
    return ferry_expr_join(
        graph, a, is_signed ? ferry_expr_select(graph, top_bit(graph, a), ones, zeros) : zeros);
}

ferry_expr ferry_expr_resize(ferry_expr_graph *graph, ferry_expr a, unsigned bits)
{
    unsigned own = ferry_expr_bits(graph, a);
    return bits <= own ? ferry_expr_slice(graph, a, 0, bits)
                       : ferry_expr_join(graph, a, ferry_expr_undefined(graph, bits - own));
}

ferry_expr ferry_expr_negate(ferry_expr_graph *graph, ferry_expr a)
{
    ferry_expr_node node = ferry_expr_at(graph, a);
    if (node.kind == FERRY_EXPR_CONSTANT) {
        return ferry_expr_constant(
            graph, ferry_expr_value(graph, a) ^ (ferry_expr_mask(node.bits - 1) + 1), node.bits);
    }
    return node.kind == FERRY_EXPR_NEGATE
               ? node.in[0]
               : ferry_expr_intern(graph,
                                   (ferry_expr_node){FERRY_EXPR_NEGATE, node.bits, .in = {a}});
}

ferry_expr ferry_expr_absolute(ferry_expr_graph *graph, ferry_expr a)
{
    ferry_expr_node node = ferry_expr_at(graph, a);
    if (node.kind == FERRY_EXPR_CONSTANT) {
        return ferry_expr_constant(
            graph, ferry_expr_value(graph, a) & ferry_expr_mask(node.bits - 1), node.bits);
    }
    if (node.kind == FERRY_EXPR_NEGATE || node.kind == FERRY_EXPR_ABSOLUTE) {
        return ferry_expr_absolute(graph, node.in[0]);
    }
    return ferry_expr_intern(graph, (ferry_expr_node){FERRY_EXPR_ABSOLUTE, node.bits, .in = {a}});
}

uint64_t ferry_expr_settle(const ferry_expr_graph *graph, ferry_expr expr)
{
    ferry_expr_node node = ferry_expr_at(graph, expr);
    if (ferry_expr_is_leaf(node)) {
        return ferry_expr_value(graph, expr);
    }
    uint64_t low = ferry_expr_settle(graph, node.in[0]);
    return node.kind == FERRY_EXPR_SLICE
               ? low >> node.detail & ferry_expr_mask(node.bits)
               : low | ferry_expr_settle(graph, node.in[1]) << ferry_expr_bits(graph, node.in[0]);
}
