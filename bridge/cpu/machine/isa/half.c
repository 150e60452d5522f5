/* Arithmetic and comparisons in f16 and bf16. An instruction on pairs is one on each part, and each
 * sum or product is an fma. */
#include "cpu/machine/isa/half.h"

#include <math.h>

#define F16 ".f16|.f16x2"
#define BF16 ".bf16|.bf16x2"
#define TEST ".eq|.ne|.lt|.le|.gt|.ge|.equ|.neu|.ltu|.leu|.gtu|.geu|.num|.nan "

enum {
    SIGN = 0x8000,
    MAGNITUDE = 0x7fff,
    THE_NAN = 0x7fff
};

static int fraction_of(uint64_t mode)
{
    return mode & FERRY_HALF_BFLOAT ? FERRY_SHORT_BF16 : FERRY_SHORT_F16;
}

static uint64_t flushed(uint64_t bits, uint64_t mode)
{
    bool is_subnormal = !((bits & MAGNITUDE) >> fraction_of(mode));
    return bits & (mode & FERRY_HALF_FLUSHES && is_subnormal ? SIGN : SIGN | MAGNITUDE);
}

static double value_of(uint64_t bits, uint64_t mode)
{
    return ferry_short_widen(flushed(bits, mode), fraction_of(mode));
}

uint64_t ferry_half_clamp(uint64_t bits, uint64_t mode)
{
    double value = value_of(bits, mode);
    uint64_t largest = (MAGNITUDE >> fraction_of(mode) << fraction_of(mode)) - 1;
    if (mode & FERRY_HALF_SATURATES) {
        return value > 1 ? ferry_half_one(mode) : value > 0 ? bits : 0;
    }
    return value != value                               ? THE_NAN
           : mode & FERRY_HALF_RECTIFIES && bits & SIGN ? 0
           : mode & FERRY_HALF_FINITE && isinf(value)   ? (bits & SIGN) | largest
                                                        : flushed(bits, mode);
}

/* As for f32, .ftz flushes what is subnormal when rounded to the format's full precision. */
static uint64_t rounded(double value, uint64_t mode)
{
    int fraction = fraction_of(mode);
    uint64_t bits = ferry_short_narrow(value, fraction, FERRY_PTX_ROUND_NEAREST);
    if (mode & FERRY_HALF_FLUSHES &&
        (ferry_short_narrow(2 * value, fraction, FERRY_PTX_ROUND_NEAREST) & MAGNITUDE) <
            2U << fraction) {
        bits &= SIGN;
    }
    return ferry_half_clamp(bits, mode);
}

/* A double holds the product. A sum that it does not hold is rounded to odd, which lies on the same
 * side of each tie as the true one. */
static uint64_t fused(uint64_t a, uint64_t b, uint64_t c, uint64_t mode)
{
    double product = value_of(a, mode) * value_of(b, mode);
    double term = value_of(c, mode);
    product = mode & FERRY_HALF_NEGATES_PRODUCT ? -product : product;
    term = mode & FERRY_HALF_NEGATES_TERM ? -term : term;
    double sum = product + term;
    double part = sum - product;
    double error = (product - (sum - part)) + (term - part);
    if (isfinite(sum) && error != 0 && !(ferry_double_bits(sum) & 1)) {
        sum = nextafter(sum, error > 0 ? INFINITY : -INFINITY);
    }
    return rounded(sum, mode);
}

uint64_t ferry_half_sum(uint64_t a, uint64_t b, uint64_t mode)
{
    return fused(a, ferry_half_one(mode), b, mode);
}

/* A NaN loses to a number, and -0 is below +0. */
static uint64_t extreme(uint64_t a, uint64_t b, uint64_t mode, bool least)
{
    double x = value_of(a, mode), y = value_of(b, mode);
    if (x != x || y != y) {
        return mode & FERRY_HALF_KEEPS_NAN ? THE_NAN : rounded(x != x ? y : x, mode);
    }
    bool is_less = x == y ? a & SIGN : x < y;
    return flushed(is_less == least ? a : b, mode);
}

static uint64_t compared(uint64_t a, uint64_t b, uint64_t outcomes, uint64_t mode)
{
    double x = value_of(a, mode), y = value_of(b, mode);
    return outcomes >> (x < y ? 0 : x == y ? 1 : x > y ? 2 : 3) & 1;
}

/* The number on the far side of the true value, for the reason that float.c gives. */
static uint64_t misrounded(double exact, uint64_t mode)
{
    uint64_t nearest = rounded(exact, mode);
    uint64_t other = fabs(exact) > fabs(value_of(nearest, mode)) ? nearest + 1 : nearest - 1;
    uint64_t keeps_normal = mode | FERRY_HALF_FLUSHES;
    bool misses = value_of(nearest, mode) != exact && isnormal(value_of(nearest, keeps_normal)) &&
                  isnormal(value_of(other, keeps_normal));
    return misses ? other : nearest;
}

FERRY_SCALAR(static, fma_16, fused(a, b, c, mode));
FERRY_SCALAR(static, negate_16, ferry_half_clamp(a ^ SIGN, mode));
FERRY_SCALAR(static, absolute_16, ferry_half_clamp(a &MAGNITUDE, mode));
FERRY_SCALAR(static, minimum_16, extreme(a, b, mode, true));
FERRY_SCALAR(static, maximum_16, extreme(a, b, mode, false));
FERRY_SCALAR(static, compare_16, compared(a, b, c, mode));
FERRY_SCALAR(static, power_16, misrounded(exp2(value_of(a, mode)), mode));
FERRY_SCALAR(static, hyperbolic_tangent_16, misrounded(tanh(value_of(a, mode)), mode));
FERRY_SCALAR(static, truth_16, a & 1 ? b : 0);

uint64_t ferry_half_mode(const ferry_ptx_opcode *opcode)
{
    return (FERRY_PTX_HAS(opcode, ".bf16", ".bf16x2") ? FERRY_HALF_BFLOAT : 0) |
           (opcode->flushes ? FERRY_HALF_FLUSHES : 0) |
           (FERRY_PTX_HAS(opcode, ".sat") ? FERRY_HALF_SATURATES : 0) |
           (FERRY_PTX_HAS(opcode, ".relu") ? FERRY_HALF_RECTIFIES : 0) |
           (FERRY_PTX_HAS(opcode, ".satfinite") ? FERRY_HALF_FINITE : 0) |
           (FERRY_PTX_HAS(opcode, ".NaN") ? FERRY_HALF_KEEPS_NAN : 0);
}

static ferry_row apply(ferry_decoder *decoder, const ferry_compute *compute, ferry_op op)
{
    op.width = ferry_cpu_type_width(FERRY_TYPE('b', 16));
    return ferry_decode_compute(decoder, compute, op);
}

static unsigned count_parts(const ferry_decoder *decoder)
{
    return decoder->type.bits / 16;
}

/* Computes on one part of each of the op's inputs. */
static ferry_row apply_to_part(ferry_decoder *decoder, const ferry_compute *compute, ferry_op op,
                               unsigned part)
{
    for (size_t i = 0; part && i < FERRY_COUNT_OF(op.in) && op.in[i]; i++) {
        op.in[i] = apply(decoder, &ferry_unpack, (ferry_op){.in = {op.in[i]}, .mode = 16});
    }
    return apply(decoder, compute, op);
}

static void finish_parts(ferry_decoder *decoder, const ferry_row parts[2])
{
    ferry_decode_result(
        decoder,
        parts[1] ? apply(decoder, &ferry_pack, (ferry_op){.in = {parts[0], parts[1]}}) : parts[0]);
}

static void finish(ferry_decoder *decoder, const ferry_compute *compute, ferry_op op)
{
    ferry_row parts[2] = {0};
    op.mode |= ferry_half_mode(decoder->opcode);
    for (unsigned part = 0; part < count_parts(decoder); part++) {
        parts[part] = apply_to_part(decoder, compute, op, part);
    }
    finish_parts(decoder, parts);
}

static ferry_op with_sources(ferry_decoder *decoder)
{
    ferry_op op = {0};
    for (size_t i = 1; i < decoder->instruction->operand_count; i++) {
        op.in[i - 1] = ferry_decode_source(decoder, i);
    }
    return op;
}

static void lower_half(ferry_decoder *decoder)
{
    finish(decoder, decoder->form->compute, with_sources(decoder));
}

static ferry_row in_each_part(ferry_decoder *decoder, uint64_t bits)
{
    return ferry_decode_constant(decoder, count_parts(decoder) == 2 ? bits << 16 | bits : bits);
}

static void lower_product(ferry_decoder *decoder)
{
    if (ferry_decode_keep_factors(decoder, &ferry_move)) {
        ferry_op op = with_sources(decoder);
        op.in[2] = in_each_part(decoder, SIGN);
        finish(decoder, &fma_16, op);
    }
}

static void lower_sum(ferry_decoder *decoder)
{
    ferry_op op;
    if (!ferry_decode_fused_sum(decoder, &op)) {
        op = with_sources(decoder);
        op.in[2] = op.in[1];
        op.in[1] = in_each_part(decoder, ferry_half_one(ferry_half_mode(decoder->opcode)));
        op.mode = FERRY_PTX_IS(decoder->opcode, "sub") ? FERRY_HALF_NEGATES_TERM : 0;
    }
    finish(decoder, &fma_16, op);
}

static ferry_row decode_test(ferry_decoder *decoder, unsigned part)
{
    ferry_op op = with_sources(decoder);
    op.in[2] = in_each_part(decoder, ferry_decode_outcomes(decoder));
    op.mode = ferry_half_mode(decoder->opcode);
    return apply_to_part(decoder, &compare_16, op, part);
}

/* Each part of a pair has a predicate. */
static void lower_predicate(ferry_decoder *decoder)
{
    ferry_op targets;
    ferry_decode_targets(decoder, &decoder->operands[0], &targets);
    if ((targets.out[1] ? 2U : 1U) != count_parts(decoder)) {
        ferry_decode_invalid(decoder, "has the wrong number of results");
        return;
    }
    /* The first write may be to the guard. */
    decoder->guard =
        decoder->guard ? FERRY_APPLY(decoder, &ferry_move, decoder->type, decoder->guard) : 0;
    for (unsigned part = 0; part < count_parts(decoder); part++) {
        ferry_decode_assign(decoder, targets.out[part], decode_test(decoder, part));
    }
}

static void lower_set(ferry_decoder *decoder)
{
    bool is_mask = decoder->opcode->first_type.kind != decoder->type.kind;
    uint64_t truth = is_mask ? SIGN | MAGNITUDE : ferry_half_one(ferry_half_mode(decoder->opcode));
    ferry_row parts[2] = {0};
    for (unsigned part = 0; part < decoder->opcode->first_type.bits / 16U; part++) {
        ferry_row test = decode_test(decoder, part % count_parts(decoder));
        parts[part] = apply(decoder, &truth_16,
                            (ferry_op){.in = {test, ferry_decode_constant(decoder, truth)}});
    }
    finish_parts(decoder, parts);
}

const ferry_form ferry_half_forms[] = {
    {"add .rn? .ftz? .sat? " F16, 3, lower_sum, NULL},
    {"add .rn? " BF16, 3, lower_sum, NULL},
    {"sub .rn? .ftz? .sat? " F16, 3, lower_sum, NULL},
    {"sub .rn? " BF16, 3, lower_sum, NULL},
    {"mul .rn? .ftz? .sat? " F16, 3, lower_product, NULL},
    {"mul .rn? " BF16, 3, lower_product, NULL},
    {"fma .rn .ftz? .sat|.relu? " F16, 4, lower_half, &fma_16},
    {"fma .rn .relu? " BF16, 4, lower_half, &fma_16},
    {"neg .ftz? " F16, 2, lower_half, &negate_16},
    {"neg " BF16, 2, lower_half, &negate_16},
    {"abs .ftz? " F16, 2, lower_half, &absolute_16},
    {"abs " BF16, 2, lower_half, &absolute_16},
    {"min .ftz? .NaN? " F16, 3, lower_half, &minimum_16},
    {"min .NaN? " BF16, 3, lower_half, &minimum_16},
    {"max .ftz? .NaN? " F16, 3, lower_half, &maximum_16},
    {"max .NaN? " BF16, 3, lower_half, &maximum_16},
    {"setp " TEST ".ftz? " F16, 3, lower_predicate, NULL},
    {"setp " TEST BF16, 3, lower_predicate, NULL},
    {"set " TEST ".ftz? .f16|.u16|.s16|.u32|.s32 .f16", 3, lower_set, NULL},
    {"set " TEST ".ftz? .f16x2|.u32|.s32 .f16x2", 3, lower_set, NULL},
    {"set " TEST ".bf16|.u16|.s16|.u32|.s32 .bf16", 3, lower_set, NULL},
    {"set " TEST ".bf16x2|.u32|.s32 .bf16x2", 3, lower_set, NULL},
    {"ex2 .approx " F16, 2, lower_half, &power_16},
    {"ex2 .approx .ftz " BF16, 2, lower_half, &power_16},
    {"tanh .approx " F16 "|" BF16, 2, lower_half, &hyperbolic_tangent_16},
    {0},
};
