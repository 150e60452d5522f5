/* The identities of float operations. Each is exact for signed zeros, subnormals and infinities.
 * Those that look alike and are not, such as -(a + b) = -a + -b or x + 0 = x, are left out. */
#include "cpu/machine/isa/half.h"
#include "prove/expr/operation.h"

#include <math.h>

static ferry_op op_of(const ferry_expr_graph *graph, const ferry_expr_use *use)
{
    return graph->operations[use->operation].op;
}

static bool flushes(const ferry_expr_graph *graph, const ferry_expr_use *use)
{
    return graph->operations[use->operation].rule->flags & FERRY_RULE_FLUSHED;
}

/* Whether the rounding treats a number and its negative alike. */
static bool is_symmetric(const ferry_expr_graph *graph, const ferry_expr_use *use)
{
    return op_of(graph, use).rounding <= FERRY_PTX_ROUND_ZERO;
}

static ferry_expr number(ferry_expr_graph *graph, double value, unsigned bits)
{
    return ferry_expr_constant(graph, ferry_expr_float_bits(value, bits), bits);
}

static bool is_number(const ferry_expr_graph *graph, ferry_expr a, double value)
{
    return ferry_expr_equals(graph, a, ferry_expr_float_bits(value, ferry_expr_bits(graph, a)));
}

/* The names of an operation for f32 and for f64. */
typedef const char *const names[2];
static names sums = {"add_32", "add_64"};
static names products = {"multiply_32", "multiply_64"};
static names quotients = {"divide_32", "divide_64"};

/* Another operation, with the width and rounding of `like`, which does not flush. */
static ferry_expr other(ferry_expr_graph *graph, const ferry_expr_use *like, names name,
                        ferry_expr a, ferry_expr b)
{
    uint32_t operation = ferry_expr_operation_named(
        graph, name[like->bits == 64], FERRY_TYPE('f', like->bits), op_of(graph, like).rounding);
    return ferry_expr_apply(graph, (ferry_expr_use){operation, like->bits, {a, b}});
}

/* Takes the minus sign off a negation or a constant, and says whether there was one. */
static bool strip_sign(ferry_expr_graph *graph, ferry_expr *a)
{
    bool negative = ferry_expr_is(graph, *a, FERRY_EXPR_NEGATE) ||
                    (ferry_expr_is(graph, *a, FERRY_EXPR_CONSTANT) &&
                     ferry_expr_value(graph, *a) >> (ferry_expr_bits(graph, *a) - 1));
    *a = negative ? ferry_expr_negate(graph, *a) : *a;
    return negative;
}

/* f(-a, b) = -f(a, b), in each operand. */
static ferry_expr odd(ferry_expr_graph *graph, ferry_expr_use *use)
{
    if (!is_symmetric(graph, use)) {
        return 0;
    }
    unsigned signs = 0;
    for (size_t i = 0; i < FERRY_EXPR_OPERANDS && use->in[i]; i++) {
        signs += strip_sign(graph, &use->in[i]);
    }
    ferry_expr plain = signs ? ferry_expr_apply(graph, *use) : 0;
    return signs % 2 ? ferry_expr_negate(graph, plain) : plain;
}

/* Rounding down makes -0 of +0 + -0. */
static bool adds_nothing(const ferry_expr_graph *graph, const ferry_expr_use *use, ferry_expr term)
{
    return is_number(graph, term, -0.0) && op_of(graph, use).rounding != FERRY_PTX_ROUND_DOWN;
}

/* The constant that a node adds, if it has the operation of `use`; else NaN. */
static double added_constant(const ferry_expr_graph *graph, const ferry_expr_use *use,
                             ferry_expr_node node)
{
    bool alike = node.kind == FERRY_EXPR_APPLY && node.detail == use->operation &&
                 ferry_expr_is(graph, node.in[1], FERRY_EXPR_CONSTANT);
    return alike ? ferry_expr_float(ferry_expr_value(graph, node.in[1]), use->bits) : NAN;
}

static ferry_expr sum(ferry_expr_graph *graph, ferry_expr_use *use)
{
    /* (x + 0) + k = x + k, unless k is a zero: the first sum changes only the sign of a zero. */
    ferry_expr_node left = ferry_expr_at(graph, use->in[0]);
    if (added_constant(graph, use, left) == 0 &&
        ferry_expr_is(graph, use->in[1], FERRY_EXPR_CONSTANT) && !is_number(graph, use->in[1], 0) &&
        !is_number(graph, use->in[1], -0.0)) {
        return other(graph, use, sums, left.in[0], use->in[1]);
    }
    if (use->in[0] == use->in[1]) {
        return other(graph, use, products, use->in[0], number(graph, 2, use->bits));
    }
    return adds_nothing(graph, use, use->in[1]) ? use->in[0] : 0;
}

static ferry_expr difference(ferry_expr_graph *graph, ferry_expr_use *use)
{
    return other(graph, use, sums, use->in[0], ferry_expr_negate(graph, use->in[1]));
}

static ferry_expr product(ferry_expr_graph *graph, ferry_expr_use *use)
{
    return is_number(graph, use->in[1], 1) ? use->in[0] : odd(graph, use);
}

/* A division by a power of two is a product, if the reciprocal is a normal number too. */
static ferry_expr quotient(ferry_expr_graph *graph, ferry_expr_use *use)
{
    int exponent = 0, most = use->bits == 32 ? 126 : 1022;
    double divisor = ferry_expr_is(graph, use->in[1], FERRY_EXPR_CONSTANT)
                         ? ferry_expr_float(ferry_expr_value(graph, use->in[1]), use->bits)
                         : 0;
    if (fabs(frexp(divisor, &exponent)) == 0.5 && exponent - 1 >= -most && exponent - 1 <= most) {
        return other(graph, use, products, use->in[0], number(graph, 1 / divisor, use->bits));
    }
    return odd(graph, use);
}

static ferry_expr reciprocal(ferry_expr_graph *graph, ferry_expr_use *use)
{
    return other(graph, use, quotients, number(graph, 1, use->bits), use->in[0]);
}

/* The signs that the mode stands for go to the operands, and that of the product to its second. */
static ferry_expr fused(ferry_expr_graph *graph, ferry_expr_use *use)
{
    ferry_op op = op_of(graph, use);
    bool negative = op.mode & 1;
    negative ^= strip_sign(graph, &use->in[0]);
    negative ^= strip_sign(graph, &use->in[1]);
    ferry_expr a = use->in[0], b = use->in[1];
    bool left = ferry_expr_is(graph, a, FERRY_EXPR_CONSTANT);
    bool swaps = left == ferry_expr_is(graph, b, FERRY_EXPR_CONSTANT) ? a > b : left;
    ferry_expr first = swaps ? b : a, second = swaps ? a : b;
    ferry_expr term = op.mode & 2 ? ferry_expr_negate(graph, use->in[2]) : use->in[2];
    if (!flushes(graph, use) && is_number(graph, second, 1)) {
        return other(graph, use, sums, negative ? ferry_expr_negate(graph, first) : first, term);
    }
    second = negative ? ferry_expr_negate(graph, second) : second;
    if (!flushes(graph, use) && adds_nothing(graph, use, term)) {
        return other(graph, use, products, first, second);
    }
    if (op.mode) {
        op.mode = 0;
        ferry_expr_operation_of(graph, &op, &use->operation);
    }
    *use = (ferry_expr_use){use->operation, use->bits, {first, second, term}};
    return 0;
}

static ferry_expr flush(ferry_expr_graph *graph, ferry_expr_use *use)
{
    ferry_expr_node node = ferry_expr_at(graph, use->in[0]);
    if (node.kind == FERRY_EXPR_ABSOLUTE) {
        use->in[0] = node.in[0];
        return ferry_expr_absolute(graph, ferry_expr_apply(graph, *use));
    }
    const ferry_expr_rule *rule = ferry_expr_rule_of(graph, use->in[0]);
    return rule && rule->flags & FERRY_RULE_FLUSHED ? use->in[0] : odd(graph, use);
}

static ferry_expr same(ferry_expr_graph *graph, ferry_expr_use *use)
{
    (void)graph;
    return use->in[0];
}

static ferry_expr negative(ferry_expr_graph *graph, ferry_expr_use *use)
{
    return ferry_expr_negate(graph, use->in[0]);
}

static ferry_expr magnitude(ferry_expr_graph *graph, ferry_expr_use *use)
{
    return ferry_expr_absolute(graph, use->in[0]);
}

static ferry_expr with_sign(ferry_expr_graph *graph, ferry_expr_use *use)
{
    ferry_expr sign = ferry_expr_slice(graph, use->in[0], use->bits - 1, 1);
    return ferry_expr_join(graph, ferry_expr_slice(graph, use->in[1], 0, use->bits - 1), sign);
}

static ferry_expr comparison(ferry_expr_graph *graph, ferry_expr_use *use)
{
    return ferry_expr_compare(graph, FERRY_EXPR_AS_FLOAT, op_of(graph, use).mode, use->in[0],
                              use->in[1]);
}

/* As strip_sign, for 16 bits. A negation that flushes does more. */
static bool strip_half_sign(ferry_expr_graph *graph, uint64_t mode, ferry_expr *a)
{
    ferry_expr_node node = ferry_expr_at(graph, *a);
    const ferry_expr_rule *rule = ferry_expr_rule_of(graph, *a);
    if (node.kind == FERRY_EXPR_CONSTANT && ferry_expr_value(graph, *a) > INT16_MAX) {
        *a = ferry_expr_constant(graph, ferry_expr_value(graph, *a) & INT16_MAX, 16);
        return true;
    }
    if (rule && strcmp(rule->name, "negate_16") == 0 &&
        graph->operations[node.detail].op.mode == (mode & FERRY_HALF_BFLOAT)) {
        *a = node.in[0];
        return true;
    }
    return false;
}

/* The operands' signs go to the mode, a constant factor to the right, and the newer term of a plain
 * sum too. Every NaN that it gives is the same. */
static ferry_expr fused_halves(ferry_expr_graph *graph, ferry_expr_use *use)
{
    ferry_op op = op_of(graph, use);
    bool product = op.mode & FERRY_HALF_NEGATES_PRODUCT, term = op.mode & FERRY_HALF_NEGATES_TERM;
    product ^= strip_half_sign(graph, op.mode, &use->in[0]);
    product ^= strip_half_sign(graph, op.mode, &use->in[1]);
    term ^= strip_half_sign(graph, op.mode, &use->in[2]);
    ferry_expr a = use->in[0], b = use->in[1], c = use->in[2];
    bool left = ferry_expr_is(graph, a, FERRY_EXPR_CONSTANT);
    bool swaps = left == ferry_expr_is(graph, b, FERRY_EXPR_CONSTANT) ? a > b : left;
    ferry_expr first = swaps ? b : a, second = swaps ? a : b;
    bool turns = ferry_expr_equals(graph, second, ferry_half_one(op.mode)) && first > c;
    op.mode &= ~(uint64_t)(FERRY_HALF_NEGATES_PRODUCT | FERRY_HALF_NEGATES_TERM);
    op.mode |= ((turns ? term : product) ? FERRY_HALF_NEGATES_PRODUCT : 0) |
               ((turns ? product : term) ? FERRY_HALF_NEGATES_TERM : 0);
    ferry_expr_operation_of(graph, &op, &use->operation);
    *use =
        (ferry_expr_use){use->operation, use->bits, {turns ? c : first, second, turns ? first : c}};
    return 0;
}

static ferry_expr upper_half(ferry_expr_graph *graph, ferry_expr_use *use)
{
    return ferry_expr_join(graph, ferry_expr_constant(graph, 0, 16), use->in[0]);
}

#define EXACT FERRY_RULE_FLOAT
#define COMMUTES (EXACT | FERRY_RULE_COMMUTES)
#define FLUSHED (EXACT | FERRY_RULE_FLUSHED)
#define APPROXIMATE (EXACT | FERRY_RULE_APPROXIMATE)

const ferry_expr_rule ferry_expr_float_rules[] = {
    {"add_32", "sss", COMMUTES, sum},
    {"add_64", "lll", COMMUTES, sum},
    {"subtract_32", "sss", EXACT, difference},
    {"subtract_64", "lll", EXACT, difference},
    {"multiply_32", "sss", COMMUTES, product},
    {"multiply_64", "lll", COMMUTES, product},
    {"multiply_flushed", "sss", COMMUTES | FERRY_RULE_FLUSHED, odd},
    {"fma_32", "ssss", EXACT, fused},
    {"fma_64", "llll", EXACT, fused},
    {"fma_flushed", "ssss", FLUSHED, fused},
    {"divide_32", "sss", EXACT, quotient},
    {"divide_64", "lll", EXACT, quotient},
    {"divide_flushed", "sss", FLUSHED, odd},
    {"reciprocal_32", "ss", EXACT, reciprocal},
    {"reciprocal_64", "ll", EXACT, reciprocal},
    {"reciprocal_flushed", "ss", FLUSHED, odd},
    {"root_32", "ss", EXACT, NULL},
    {"root_64", "ll", EXACT, NULL},
    {"negate_32", "ss", EXACT, negative},
    {"negate_64", "ll", EXACT, negative},
    {"absolute_32", "ss", EXACT, magnitude},
    {"absolute_64", "ll", EXACT, magnitude},
    {"copy_sign", "www", EXACT, with_sign},
    {"minimum_32", "sss", COMMUTES | FERRY_RULE_LEAST, NULL},
    {"minimum_64", "lll", COMMUTES | FERRY_RULE_LEAST, NULL},
    {"maximum_32", "sss", COMMUTES | FERRY_RULE_GREATEST, NULL},
    {"maximum_64", "lll", COMMUTES | FERRY_RULE_GREATEST, NULL},
    {"ferry_flush", "ss", FLUSHED, flush},
    {"ferry_saturate_single", "ss", EXACT, NULL},
    {"ferry_saturate_double", "ll", EXACT, NULL},
    {"compare_32", "pss", EXACT, comparison},
    {"compare_64", "pll", EXACT, comparison},
    {"classify_32", "ps", EXACT, NULL},
    {"classify_64", "pl", EXACT, NULL},

    {"divide_approximately", "sss", APPROXIMATE, NULL},
    {"divide_fully", "sss", APPROXIMATE, NULL},
    {"factor_of_divisor", "ss", APPROXIMATE, NULL},
    {"invert_approximately", "ss", APPROXIMATE, NULL},
    {"root_approximately", "ss", APPROXIMATE, NULL},
    {"inverse_root_32", "ss", APPROXIMATE, NULL},
    {"inverse_root_64", "ll", APPROXIMATE, NULL},
    {"inverse_root_upper", "ll", APPROXIMATE, NULL},
    {"reciprocal_upper", "ll", APPROXIMATE, NULL},
    {"sine", "ss", APPROXIMATE, NULL},
    {"cosine", "ss", APPROXIMATE, NULL},
    {"logarithm", "ss", APPROXIMATE, NULL},
    {"power", "ss", APPROXIMATE, NULL},
    {"hyperbolic_tangent", "ss", APPROXIMATE, NULL},

    {"to_integer", "lll", EXACT, NULL},
    {"whole_32", "ss", EXACT, NULL},
    {"whole_64", "ll", EXACT, NULL},
    {"canonical_32", "ss", EXACT, same},
    {"canonical_64", "ll", EXACT, same},
    {"widen_32", "ls", EXACT, odd},
    {"widen_canonical", "ls", EXACT, odd},
    {"narrow_32", "sl", EXACT, odd},
    {"narrow_flushed", "sl", FLUSHED, odd},
    {"widen_half", "lh", EXACT, NULL},
    {"narrow_half", "hl", EXACT, NULL},
    {"widen_bfloat", "sh", EXACT, upper_half},
    {"widen_bfloat_64", "lh", EXACT, NULL},
    {"narrow_bfloat", "hl", EXACT, NULL},

    {"fma_16", "hhhh", EXACT, fused_halves},
    {"negate_16", "hh", EXACT, NULL},
    {"absolute_16", "hh", EXACT, NULL},
    {"minimum_16", "hhh", COMMUTES, NULL},
    {"maximum_16", "hhh", COMMUTES, NULL},
    {"compare_16", "phhh", EXACT, NULL},
    {"truth_16", "hph", EXACT, NULL},
    {"clamp_16", "hh", EXACT, NULL},
    {"power_16", "hh", APPROXIMATE, NULL},
    {"hyperbolic_tangent_16", "hh", APPROXIMATE, NULL},
    {0},
};
