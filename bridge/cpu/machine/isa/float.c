/* Floating-point arithmetic. The host computes it, in the instruction's rounding mode; only NaN
 * results and the approximations need more. */
#include "cpu/machine/isa/compute.h"

#include <math.h>

#define ROUNDING ".rn|.rz|.rm|.rp"

#define S(row) ferry_single(row)
#define D(row) ferry_double(row)
#define SINGLE(value) ferry_single_result((float)(value))

/* A NaN loses to a number, and -0 is below +0. */
FERRY_INLINE uint64_t extreme(double x, double y, uint64_t a, uint64_t b, bool least)
{
    uint64_t tie = least ? a | b : a & b;
    return x != x ? b : y != y ? a : x == y ? tie : (x < y) == least ? a : b;
}

FERRY_INLINE uint64_t extreme_single(uint64_t a, uint64_t b, bool least, bool keep_nan)
{
    bool nan = keep_nan && (S(a) != S(a) || S(b) != S(b));
    return nan ? FERRY_NAN_32 : SINGLE(S(extreme(S(a), S(b), a, b, least)));
}

FERRY_INLINE uint64_t extreme_double(uint64_t a, uint64_t b, bool least)
{
    return ferry_double_result(D(extreme(D(a), D(b), a, b, least)), b, a, 0);
}

FERRY_INLINE uint64_t quieted(uint64_t result, uint64_t a)
{
    return ferry_double_result(D(result), a, 0, 0);
}

/* A GPU's approximations often miss the nearest float. If these did not, a port with an exact
 * instruction in an approximate one's place would pass here and fail there. So they give the float
 * on the other side of the true value, which is less than one unit off. */
static float misrounded(double exact)
{
    float nearest = (float)exact;
    float other = nextafterf(nearest, exact > nearest ? INFINITY : -INFINITY);
    return nearest != exact && isnormal(nearest) && isnormal(other) ? other : nearest;
}

/* It is misrounded only where that is at most 1.5 parts in 2^24 off, so that a quotient made from
 * it is within two units. Nor is it next to a float or to a tie. Numbers with few digits and their
 * neighbours land there, and powf then needs the nearest float to give a GPU's bits. */
static double approximate_inverse(float a)
{
    int exponent;
    double exact = 1 / (double)frexpf(a, &exponent); /* from 1 to 2, so a unit is 2^-23 */
    float other = misrounded(exact);
    double units = fabs(other - exact) * 0x1p23;
    bool misses = units > 0.51 && units < 0.9 && units <= 0.75 * fabs(exact);
    return ldexp(misses ? other : (float)exact, -exponent);
}

/* div.approx multiplies by a reciprocal, which is 0 where it would be subnormal. */
static double approximate_factor(float b)
{
    return fabsf(b) > 0x1p126F ? copysignf(0, b) : approximate_inverse(b);
}

/* The .approx.ftz.f64 instructions read and write only the upper word. */
static double upper_word(uint64_t a)
{
    return D(a & 0x7ff0000000000000 ? a & 0xffffffff00000000 : a & FERRY_SIGN_64);
}

static uint64_t upper_result(double value)
{
    return value != value ? 0x7fffffff00000000
                          : ferry_double_bits(upper_word(ferry_double_bits(value)));
}

/* Bit 0 of `mode` negates the product, and bit 1 the term. */
FERRY_INLINE uint64_t fused_double(uint64_t a, uint64_t b, uint64_t c, uint64_t mode)
{
    return ferry_double_result(fma(D(a ^ mode << 63), D(b), D(c ^ (mode >> 1) << 63)), b, c, a);
}

FERRY_INLINE uint64_t fused_single(uint64_t a, uint64_t b, uint64_t c, uint64_t mode)
{
    return SINGLE(fmaf(S(a ^ mode << 31), S(b), S(c ^ (mode >> 1) << 31)));
}

FERRY_INLINE uint64_t twice(uint64_t a)
{
    return ferry_single_bits(2 * S(a));
}

FERRY_VECTOR(, ferry_flush, ferry_single_flushed(a));
FERRY_SCALAR(, ferry_saturate_single, S(a) > 1 ? ferry_single_bits(1) : S(a) > 0 ? a : 0);
FERRY_SCALAR(, ferry_saturate_double, D(a) > 1 ? ferry_double_bits(1) : D(a) > 0 ? a : 0);

FERRY_VECTOR(static, add_32, SINGLE(S(a) + S(b)));
FERRY_VECTOR(static, subtract_32, SINGLE(S(a) - S(b)));
FERRY_VECTOR(static, multiply_32, SINGLE(S(a) * S(b)));
FERRY_VECTOR(static, fma_32, fused_single(a, b, c, mode));
FERRY_VECTOR(static, divide_32, SINGLE(S(a) / S(b)));
FERRY_VECTOR(static, reciprocal_32, SINGLE(1 / S(a)));
FERRY_VECTOR(static, multiply_flushed, ferry_flushed_result(SINGLE(S(a) * S(b)), 2 * S(a) * S(b)));
FERRY_VECTOR(static, fma_flushed,
             ferry_flushed_result(fused_single(a, b, c, mode),
                                  S(fused_single(twice(a), b, twice(c), mode))));
FERRY_VECTOR(static, divide_flushed, ferry_flushed_result(SINGLE(S(a) / S(b)), 2 * S(a) / S(b)));
FERRY_VECTOR(static, reciprocal_flushed, ferry_flushed_result(SINGLE(1 / S(a)), 2 / S(a)));
FERRY_VECTOR(static, root_32, SINGLE(sqrtf(S(a))));
FERRY_VECTOR(static, negate_32, SINGLE(-S(a)));
FERRY_VECTOR(static, absolute_32, SINGLE(fabsf(S(a))));
FERRY_SCALAR(static, minimum_32, extreme_single(a, b, true, mode));
FERRY_SCALAR(static, maximum_32, extreme_single(a, b, false, mode));

FERRY_VECTOR(static, add_64, ferry_double_result(D(a) + D(b), b, a, 0));
FERRY_VECTOR(static, subtract_64, ferry_double_result(D(a) - D(b), b, a, 0));
FERRY_VECTOR(static, multiply_64, ferry_double_result(D(a) * D(b), b, a, 0));
FERRY_VECTOR(static, fma_64, fused_double(a, b, c, mode));
FERRY_VECTOR(static, divide_64, ferry_double_result(D(a) / D(b), a, b, 0));
FERRY_VECTOR(static, reciprocal_64, ferry_double_result(1 / D(a), a, 0, 0));
FERRY_VECTOR(static, root_64, ferry_double_result(sqrt(D(a)), a, 0, 0));
FERRY_VECTOR(static, negate_64, quieted(a ^ FERRY_SIGN_64, a));
FERRY_VECTOR(static, absolute_64, quieted(a & ~FERRY_SIGN_64, a));
FERRY_SCALAR(static, minimum_64, extreme_double(a, b, true));
FERRY_SCALAR(static, maximum_64, extreme_double(a, b, false));

FERRY_SCALAR(static, copy_sign, b ^ ((a ^ b) & (w.mask ^ w.mask >> 1)));

FERRY_SCALAR(static, divide_approximately, SINGLE(S(a) * approximate_factor(S(b))));
FERRY_SCALAR(static, divide_fully, SINGLE(S(a) * approximate_inverse(S(b))));
FERRY_SCALAR(static, factor_of_divisor, SINGLE(approximate_factor(S(a))));
FERRY_SCALAR(static, invert_approximately, SINGLE(approximate_inverse(S(a))));
FERRY_SCALAR(static, root_approximately, SINGLE(misrounded(sqrt((double)S(a)))));
FERRY_SCALAR(static, inverse_root_32, SINGLE(misrounded(1 / sqrt((double)S(a)))));
FERRY_SCALAR(static, inverse_root_64, ferry_double_result((double)(1 / sqrtl(D(a))), a, 0, 0));
FERRY_SCALAR(static, inverse_root_upper, upper_result(1 / sqrt(upper_word(a))));
FERRY_SCALAR(static, reciprocal_upper, upper_result(1 / upper_word(a)));
FERRY_SCALAR(static, sine, SINGLE(misrounded(sin((double)S(ferry_single_flushed(a))))));
FERRY_SCALAR(static, cosine, SINGLE(misrounded(cos((double)S(a)))));
FERRY_SCALAR(static, logarithm, SINGLE(misrounded(log2((double)S(a)))));
FERRY_SCALAR(static, power, SINGLE(misrounded(exp2((double)S(a)))));
FERRY_SCALAR(static, hyperbolic_tangent, SINGLE(misrounded(tanh((double)S(a)))));

/* The function that flushes its own result, for those that need one; else NULL. */
static const ferry_compute *flushing_twin(const ferry_compute *compute)
{
    return compute == &multiply_32     ? &multiply_flushed
           : compute == &fma_32        ? &fma_flushed
           : compute == &divide_32     ? &divide_flushed
           : compute == &reciprocal_32 ? &reciprocal_flushed
                                       : NULL;
}

static void finish(ferry_decoder *decoder, const ferry_compute *compute, ferry_op op)
{
    bool flushes = decoder->type.bits == 32 && decoder->opcode->flushes;
    const ferry_compute *twin = flushes ? flushing_twin(compute) : NULL;
    op.width = ferry_cpu_type_width(decoder->type);
    op.rounding = decoder->opcode->rounding;
    ferry_row value = ferry_decode_compute(decoder, twin ? twin : compute, op);
    if (flushes && !twin) {
        value = FERRY_APPLY(decoder, &ferry_flush, decoder->type, value);
    }
    if (ferry_decode_has(decoder, ".sat")) {
        value = FERRY_APPLY(decoder, &ferry_saturate_single, decoder->type, value);
    }
    ferry_decode_result(decoder, value);
}

static void lower_float(ferry_decoder *decoder)
{
    ferry_op op = {.mode = ferry_decode_has(decoder, ".NaN")};
    for (size_t i = 1; i < decoder->instruction->operand_count; i++) {
        op.in[i - 1] = ferry_decode_source(decoder, i);
    }
    finish(decoder, decoder->form->compute, op);
}

static ferry_ptx_fusion *fusion_of(const ferry_decoder *decoder)
{
    return &decoder->fusions[decoder->instruction - decoder->function->ptx->instructions];
}

bool ferry_decode_keep_factors(ferry_decoder *decoder, const ferry_compute *second)
{
    ferry_ptx_fusion *fusion = fusion_of(decoder);
    for (size_t i = 0; fusion->fused && i < 2; i++) {
        ferry_row factor = ferry_decode_source(decoder, i + 1);
        decoder->factors[fusion - decoder->fusions][i] =
            FERRY_APPLY(decoder, i == 1 ? second : &ferry_move, decoder->type, factor);
    }
    return !fusion->fused || fusion->rounded;
}

bool ferry_decode_fused_sum(ferry_decoder *decoder, ferry_op *fma)
{
    const ferry_ptx_fusion *fusion = fusion_of(decoder);
    if (!fusion->fused) {
        return false;
    }
    const ferry_row *factors = decoder->factors[fusion->sides[fusion->side] - 1];
    bool subtracts = FERRY_PTX_IS(decoder->opcode, "sub");
    bool negated_product = fusion->negated[fusion->side] != (subtracts && fusion->side == 1);
    bool negated_term = subtracts && fusion->side == 0;
    ferry_row term = ferry_decode_source(decoder, 2 - fusion->side);
    *fma = (ferry_op){.in = {factors[0], factors[1], term},
                      .mode = negated_product | negated_term << 1};
    return true;
}

static void lower_product(ferry_decoder *decoder)
{
    bool divides = decoder->form->compute == &divide_approximately;
    if (ferry_decode_keep_factors(decoder, divides ? &factor_of_divisor : &ferry_move)) {
        lower_float(decoder);
    }
}

static void lower_sum(ferry_decoder *decoder)
{
    ferry_op op;
    if (ferry_decode_fused_sum(decoder, &op)) {
        finish(decoder, decoder->type.bits == 32 ? &fma_32 : &fma_64, op);
    } else {
        lower_float(decoder);
    }
}

const ferry_form ferry_cpu_float_forms[] = {
    {"add " ROUNDING "? .ftz? .sat? .f32", 3, lower_sum, &add_32},
    {"add " ROUNDING "? .f64", 3, lower_sum, &add_64},
    {"sub " ROUNDING "? .ftz? .sat? .f32", 3, lower_sum, &subtract_32},
    {"sub " ROUNDING "? .f64", 3, lower_sum, &subtract_64},
    {"mul " ROUNDING "? .ftz? .sat? .f32", 3, lower_product, &multiply_32},
    {"mul " ROUNDING "? .f64", 3, lower_product, &multiply_64},
    {"fma " ROUNDING " .ftz? .sat? .f32", 4, lower_float, &fma_32},
    {"fma " ROUNDING " .f64", 4, lower_float, &fma_64},
    {"mad " ROUNDING " .ftz? .sat? .f32", 4, lower_float, &fma_32},
    {"mad " ROUNDING " .f64", 4, lower_float, &fma_64},
    {"div " ROUNDING " .ftz? .f32", 3, lower_float, &divide_32},
    {"div .full .ftz? .f32", 3, lower_float, &divide_fully},
    {"div .approx .ftz? .f32", 3, lower_product, &divide_approximately},
    {"div " ROUNDING " .f64", 3, lower_float, &divide_64},
    {"rcp " ROUNDING " .ftz? .f32", 2, lower_float, &reciprocal_32},
    {"rcp .approx .ftz? .f32", 2, lower_float, &invert_approximately},
    {"rcp " ROUNDING " .f64", 2, lower_float, &reciprocal_64},
    {"rcp .approx .ftz .f64", 2, lower_float, &reciprocal_upper},
    {"sqrt " ROUNDING " .ftz? .f32", 2, lower_float, &root_32},
    {"sqrt .approx .ftz? .f32", 2, lower_float, &root_approximately},
    {"sqrt " ROUNDING " .f64", 2, lower_float, &root_64},
    {"rsqrt .approx .ftz? .f32", 2, lower_float, &inverse_root_32},
    {"rsqrt .approx .f64", 2, lower_float, &inverse_root_64},
    {"rsqrt .approx .ftz .f64", 2, lower_float, &inverse_root_upper},
    {"neg .ftz? .f32", 2, lower_float, &negate_32},
    {"neg .f64", 2, lower_float, &negate_64},
    {"abs .ftz? .f32", 2, lower_float, &absolute_32},
    {"abs .f64", 2, lower_float, &absolute_64},
    {"min .ftz? .NaN? .f32", 3, lower_float, &minimum_32},
    {"min .f64", 3, lower_float, &minimum_64},
    {"max .ftz? .NaN? .f32", 3, lower_float, &maximum_32},
    {"max .f64", 3, lower_float, &maximum_64},
    {"copysign .f32|.f64", 3, lower_float, &copy_sign},
    {"sin .approx .ftz? .f32", 2, lower_float, &sine},
    {"cos .approx .ftz? .f32", 2, lower_float, &cosine},
    {"lg2 .approx .ftz? .f32", 2, lower_float, &logarithm},
    {"ex2 .approx .ftz? .f32", 2, lower_float, &power},
    {"tanh .approx .f32", 2, lower_float, &hyperbolic_tangent},
    {0},
};
