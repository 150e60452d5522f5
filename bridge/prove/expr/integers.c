/* The identities of integer operations, whose operands here are made from floats: by a conversion,
 * by a comparison, or as their bits. Shifts and masks become slices and joins. */
#include "cpu/machine/decode/decode.h"
#include "prove/expr/operation.h"

/* A mask with more changes between zeros and ones than this stays an operand. */
#define MOST_EDGES 3

static ferry_op op_of(const ferry_expr_graph *graph, const ferry_expr_use *use)
{
    return graph->operations[use->operation].op;
}

static ferry_expr other(ferry_expr_graph *graph, const char *name, ferry_expr a, ferry_expr b)
{
    uint32_t operation =
        ferry_expr_operation_named(graph, name, FERRY_TYPE('b', 64), FERRY_PTX_ROUND_NEAREST);
    return ferry_expr_apply(graph, (ferry_expr_use){operation, ferry_expr_bits(graph, a), {a, b}});
}

static ferry_expr ones(ferry_expr_graph *graph, unsigned bits)
{
    return ferry_expr_constant(graph, UINT64_MAX, bits);
}

/* A bit at which a bitwise operation on `a` is better cut in two; or 0. */
static unsigned seam_of(const ferry_expr_graph *graph, ferry_expr a)
{
    ferry_expr_node node = ferry_expr_at(graph, a);
    if (node.kind == FERRY_EXPR_JOIN) {
        return ferry_expr_bits(graph, node.in[0]);
    }
    uint64_t value = node.kind == FERRY_EXPR_CONSTANT ? ferry_expr_value(graph, a) : 0;
    uint64_t edges = (value ^ value >> 1) & ferry_expr_mask(node.bits - 1);
    return edges && __builtin_popcountll(edges) <= MOST_EDGES ? __builtin_ctzll(edges) + 1 : 0;
}

static ferry_expr by_parts(ferry_expr_graph *graph, const ferry_expr_use *use)
{
    unsigned seam = seam_of(graph, use->in[0]);
    seam = seam ? seam : seam_of(graph, use->in[1]);
    if (!seam) {
        return 0;
    }
    ferry_expr_use low = {use->operation, seam, {0}},
                   high = {use->operation, use->bits - seam, {0}};
    for (size_t i = 0; i < 2; i++) {
        low.in[i] = ferry_expr_slice(graph, use->in[i], 0, low.bits);
        high.in[i] = ferry_expr_slice(graph, use->in[i], seam, high.bits);
    }
    ferry_expr below = ferry_expr_apply(graph, low);
    return ferry_expr_join(graph, below, ferry_expr_apply(graph, high));
}

static ferry_expr conjunction(ferry_expr_graph *graph, ferry_expr_use *use)
{
    ferry_expr a = use->in[0], b = use->in[1];
    return use->bits == 1                          ? ferry_expr_and(graph, a, b)
           : a == b || b == ones(graph, use->bits) ? a
           : ferry_expr_equals(graph, b, 0)        ? b
                                                   : by_parts(graph, use);
}

static ferry_expr disjunction(ferry_expr_graph *graph, ferry_expr_use *use)
{
    ferry_expr a = use->in[0], b = use->in[1];
    return use->bits == 1                          ? ferry_expr_or(graph, a, b)
           : a == b || b == ones(graph, use->bits) ? b
           : ferry_expr_equals(graph, b, 0)        ? a
                                                   : by_parts(graph, use);
}

static ferry_expr exclusion(ferry_expr_graph *graph, ferry_expr_use *use)
{
    ferry_expr a = use->in[0], b = use->in[1];
    return use->bits == 1 ? ferry_expr_select(graph, a, ferry_expr_not(graph, b), b)
           : ferry_expr_equals(graph, b, 0) ? a
                                            : by_parts(graph, use);
}

static ferry_expr complement(ferry_expr_graph *graph, ferry_expr_use *use)
{
    return other(graph, "ferry_xor", use->in[0], ones(graph, use->bits));
}

/* (a + j) + k = a + (j + k) */
static ferry_expr sum(ferry_expr_graph *graph, ferry_expr_use *use)
{
    ferry_expr_node left = ferry_expr_at(graph, use->in[0]);
    if (ferry_expr_equals(graph, use->in[1], 0)) {
        return use->in[0];
    }
    if (left.kind != FERRY_EXPR_APPLY || left.detail != use->operation ||
        !ferry_expr_is(graph, left.in[1], FERRY_EXPR_CONSTANT) ||
        !ferry_expr_is(graph, use->in[1], FERRY_EXPR_CONSTANT)) {
        return 0;
    }
    return other(graph, "ferry_add", left.in[0], other(graph, "ferry_add", left.in[1], use->in[1]));
}

static ferry_expr negative(ferry_expr_graph *graph, ferry_expr_use *use)
{
    return other(graph, "multiply", use->in[0], ones(graph, use->bits));
}

static ferry_expr difference(ferry_expr_graph *graph, ferry_expr_use *use)
{
    return other(graph, "ferry_add", use->in[0],
                 other(graph, "multiply", use->in[1], ones(graph, use->bits)));
}

static ferry_expr shifted_left(ferry_expr_graph *graph, ferry_expr a, uint64_t count)
{
    unsigned bits = ferry_expr_bits(graph, a);
    if (count == 0 || count >= bits) {
        return count ? ferry_expr_constant(graph, 0, bits) : a;
    }
    ferry_expr kept = ferry_expr_slice(graph, a, 0, bits - count);
    return ferry_expr_join(graph, ferry_expr_constant(graph, 0, count), kept);
}

static ferry_expr product(ferry_expr_graph *graph, ferry_expr_use *use)
{
    if (!ferry_expr_is(graph, use->in[1], FERRY_EXPR_CONSTANT)) {
        return 0;
    }
    uint64_t factor = ferry_expr_value(graph, use->in[1]);
    return factor == 0             ? use->in[1]
           : factor & (factor - 1) ? 0
                                   : shifted_left(graph, use->in[0], __builtin_ctzll(factor));
}

static ferry_expr product_sum(ferry_expr_graph *graph, ferry_expr_use *use)
{
    return other(graph, "ferry_add", other(graph, "multiply", use->in[0], use->in[1]), use->in[2]);
}

static ferry_expr wide_product(ferry_expr_graph *graph, ferry_expr_use *use)
{
    bool is_signed = op_of(graph, use).width.sign;
    ferry_expr a = ferry_expr_extend(graph, use->in[0], use->bits, is_signed);
    return other(graph, "multiply", a, ferry_expr_extend(graph, use->in[1], use->bits, is_signed));
}

static ferry_expr left_shift(ferry_expr_graph *graph, ferry_expr_use *use)
{
    return ferry_expr_is(graph, use->in[1], FERRY_EXPR_CONSTANT)
               ? shifted_left(graph, use->in[0], ferry_expr_value(graph, use->in[1]))
               : 0;
}

static ferry_expr right_shift(ferry_expr_graph *graph, ferry_expr_use *use)
{
    uint64_t count = ferry_expr_value(graph, use->in[1]);
    if (!ferry_expr_is(graph, use->in[1], FERRY_EXPR_CONSTANT) || count >= use->bits) {
        return 0;
    }
    return ferry_expr_extend(graph, ferry_expr_slice(graph, use->in[0], count, use->bits - count),
                             use->bits, op_of(graph, use).width.sign);
}

static ferry_expr field(ferry_expr_graph *graph, ferry_expr_use *use)
{
    uint64_t first = ferry_expr_value(graph, use->in[1]) & UINT8_MAX;
    uint64_t bits = ferry_expr_value(graph, use->in[2]) & UINT8_MAX;
    if (!ferry_expr_is(graph, use->in[1], FERRY_EXPR_CONSTANT) ||
        !ferry_expr_is(graph, use->in[2], FERRY_EXPR_CONSTANT) || !bits ||
        first + bits > use->bits) {
        return 0;
    }
    return ferry_expr_extend(graph, ferry_expr_slice(graph, use->in[0], first, bits), use->bits,
                             op_of(graph, use).width.sign);
}

static ferry_expr extension(ferry_expr_graph *graph, ferry_expr_use *use)
{
    return ferry_expr_extend(graph, use->in[0], use->bits, op_of(graph, use).width.sign);
}

static ferry_expr comparison(ferry_expr_graph *graph, ferry_expr_use *use)
{
    ferry_op op = op_of(graph, use);
    return ferry_expr_compare(graph, op.width.sign ? FERRY_EXPR_AS_SIGNED : FERRY_EXPR_AS_UNSIGNED,
                              op.mode, use->in[0], use->in[1]);
}

#define COMMUTES FERRY_RULE_COMMUTES

/* Moves, selections and the packing of vectors are no operations: the executor does them. */
const ferry_expr_rule ferry_expr_integer_rules[] = {
    {"ferry_and", "nnn", COMMUTES, conjunction},
    {"ferry_or", "nnn", COMMUTES, disjunction},
    {"ferry_xor", "nnn", COMMUTES, exclusion},
    {"ferry_not", "nn", 0, complement},
    {"ferry_add", "nnn", COMMUTES, sum},
    {"subtract", "nnn", 0, difference},
    {"negate", "nn", 0, negative},
    {"multiply", "nnn", COMMUTES, product},
    {"multiply_add", "nnnn", 0, product_sum},
    {"multiply_widening", "dww", 0, wide_product},
    {"multiply_high", "www", COMMUTES, NULL},
    {"divide", "www", 0, NULL},
    {"modulo", "www", 0, NULL},
    {"absolute", "ww", 0, NULL},
    {"minimum", "www", COMMUTES | FERRY_RULE_LEAST, NULL},
    {"maximum", "www", COMMUTES | FERRY_RULE_GREATEST, NULL},
    {"shift_left", "wws", 0, left_shift},
    {"shift_right", "wws", 0, right_shift},
    {"extract", "wwss", 0, field},
    {"insert", "wwwss", 0, NULL},
    {"funnel_left", "ssss", 0, NULL},
    {"funnel_right", "ssss", 0, NULL},
    {"permute", "ssss", 0, NULL},
    {"look_up", "sssss", 0, NULL},
    {"is_zero", "ww", 0, NULL},
    {"count_ones", "sw", 0, NULL},
    {"count_zeros", "sw", 0, NULL},
    {"reverse", "ww", 0, NULL},
    {"add_carry", "wwwp", COMMUTES, NULL},
    {"carry_out", "pwwp", COMMUTES, NULL},
    {"ferry_extension", "lw", 0, extension},
    {"compare_integers", "pww", 0, comparison},
    {"is_chosen", "psspp", 0, NULL},
    {"integer_to_32", "sw", 0, NULL},
    {"integer_to_64", "lw", 0, NULL},
    {"integer_to_odd", "lw", 0, NULL},
    {0},
};
