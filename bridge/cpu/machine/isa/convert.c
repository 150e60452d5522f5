/* Conversions and moves. A float is converted by way of a double, which holds any of them. */
#include "cpu/machine/isa/half.h"

#include <math.h>

#define INTEGERS ".u8|.u16|.u32|.u64|.s8|.s16|.s32|.s64"
#define ROUNDING ".rn|.rz|.rm|.rp"
#define INTEGRAL ".rni|.rzi|.rmi|.rpi"

#define S(row) ferry_single(row)
#define D(row) ferry_double(row)

FERRY_INLINE double integral(double value, uint64_t mode)
{
    return mode == FERRY_PTX_ROUND_ZERO   ? trunc(value)
           : mode == FERRY_PTX_ROUND_DOWN ? floor(value)
           : mode == FERRY_PTX_ROUND_UP   ? ceil(value)
                                          : rint(value);
}

/* `value` is a whole number, or `nan` stands for it. */
static uint64_t saturated(ferry_width w, double value, uint64_t nan)
{
    uint64_t most = w.sign ? w.sign - 1 : w.mask;
    return value != value             ? ferry_extend(w, nan)
           : value >= (double)most    ? most
           : value <= -(double)w.sign ? -w.sign
           : value < 0                ? (uint64_t)(int64_t)value
                                      : (uint64_t)value;
}

static uint64_t clamped(ferry_width w, uint64_t value, bool is_signed)
{
    uint64_t most = w.sign ? w.sign - 1 : w.mask;
    if (is_signed && (int64_t)value < 0) {
        return w.sign && value > -w.sign ? value : -w.sign;
    }
    return value < most ? value : most;
}

uint32_t ferry_half_to_single(uint64_t half)
{
    double value = ferry_short_widen(half, FERRY_SHORT_F16);
    return value != value ? (half & 0x8000) << 16 | 0x7f800000 | (half & 0x3ff) << 13
                          : ferry_single_bits((float)value);
}

uint64_t ferry_single_to_half(uint32_t single, ferry_ptx_rounding mode)
{
    return ferry_short_narrow((double)ferry_single(single), FERRY_SHORT_F16, mode);
}

/* An integer that no double holds is rounded to odd, so that it can be rounded again. */
static double odd_double(ferry_width w, uint64_t a)
{
    bool is_negative = a & w.sign;
    uint64_t size = is_negative ? -ferry_extend(w, a) : a & w.mask;
    uint64_t lost = size >> 53 ? 0x7ff : 0;
    size = (size & ~lost) | (size & lost ? lost + 1 : 0);
    return is_negative ? -(double)size : (double)size;
}

/* Zero is spelt out because some compilers' conversions give -0 when rounding down. */
FERRY_SCALAR(static, integer_to_32,
             ferry_single_bits(a &w.sign         ? (float)(int64_t)ferry_extend(w, a)
                               : (a &w.mask) > 0 ? (float)(a & w.mask)
                                                 : 0));
FERRY_SCALAR(static, integer_to_64,
             ferry_double_bits(a &w.sign         ? (double)(int64_t)ferry_extend(w, a)
                               : (a &w.mask) > 0 ? (double)(a & w.mask)
                                                 : 0));
FERRY_SCALAR(static, integer_to_odd, ferry_double_bits(odd_double(w, a)));
FERRY_SCALAR(static, clamp_16, ferry_half_clamp(a, mode));
FERRY_SCALAR(static, to_integer, saturated(w, integral(D(a), mode), b));
FERRY_SCALAR(static, clamp, clamped(w, a, mode));
FERRY_SCALAR(static, whole_32, ferry_single_result((float)integral(S(a), mode)));
FERRY_SCALAR(static, whole_64, ferry_double_result(integral(D(a), mode), a, 0, 0));
FERRY_SCALAR(static, canonical_32, ferry_single_result(S(a)));
FERRY_VECTOR(static, widen_32, ferry_double_bits(S(a)));
FERRY_VECTOR(static, widen_canonical, ferry_double_bits(S(ferry_single_result(S(a)))));
FERRY_SCALAR(static, canonical_64, D(a) != D(a) ? INT64_MAX : a);
FERRY_VECTOR(static, narrow_32, ferry_single_bits((float)D(a)));
FERRY_VECTOR(static, narrow_flushed,
             ferry_flushed_result(ferry_single_bits((float)D(a)), (float)(2 * D(a))));
FERRY_SCALAR(static, widen_half, ferry_double_bits(ferry_short_widen(a, FERRY_SHORT_F16)));
FERRY_SCALAR(static, narrow_half, ferry_short_narrow(D(a), FERRY_SHORT_F16, mode));
FERRY_SCALAR(static, widen_bfloat, a << 16);
FERRY_SCALAR(static, widen_bfloat_64, ferry_double_bits(ferry_short_widen(a, FERRY_SHORT_BF16)));
FERRY_SCALAR(static, narrow_bfloat, ferry_short_narrow(D(a), FERRY_SHORT_BF16, mode));
FERRY_VECTOR(, ferry_pack, (a & w.mask) | b << w.bits);
FERRY_VECTOR(, ferry_unpack, a >> mode);

static ferry_row apply_mode(ferry_decoder *decoder, const ferry_compute *compute,
                            ferry_ptx_type type, ferry_row value, unsigned mode)
{
    return ferry_decode_compute(
        decoder, compute,
        (ferry_op){.width = ferry_cpu_type_width(type), .in = {value}, .mode = mode});
}

static void lower_between_integers(ferry_decoder *decoder)
{
    ferry_ptx_type from = decoder->type;
    ferry_ptx_type to = decoder->opcode->first_type;
    bool saturates = ferry_decode_has(decoder, ".sat");
    ferry_row value = ferry_decode_source(decoder, 1);
    if (from.bits < to.bits || saturates) {
        value = FERRY_APPLY(decoder, &ferry_extension, from, value);
    }
    if (saturates) {
        value = apply_mode(decoder, &clamp, to, value, from.kind == 's');
    } else if (decoder->operands[0].bits > to.bits) {
        value = FERRY_APPLY(decoder, &ferry_extension, to, value);
    }
    ferry_decode_result(decoder, value);
}

/* The source as a double. */
static ferry_row widened(ferry_decoder *decoder)
{
    ferry_ptx_type from = decoder->type;
    ferry_row value = ferry_decode_source(decoder, 1);
    const ferry_compute *widen = from.bits == 32    ? &widen_32
                                 : from.kind == 'h' ? &widen_bfloat_64
                                                    : &widen_half;
    return from.bits == 64 ? value : FERRY_APPLY(decoder, widen, from, value);
}

static void finish_float(ferry_decoder *decoder, ferry_row value)
{
    ferry_ptx_type to = decoder->opcode->first_type;
    if (to.bits == 32 && ferry_decode_has(decoder, ".ftz")) {
        value = FERRY_APPLY(decoder, &ferry_flush, to, value);
    }
    if (ferry_decode_has(decoder, ".sat")) {
        value = FERRY_APPLY(
            decoder, to.bits == 32 ? &ferry_saturate_single : &ferry_saturate_double, to, value);
    }
    ferry_decode_result(decoder, value);
}

static void lower_rounded(ferry_decoder *decoder)
{
    ferry_op op = {.width = ferry_cpu_type_width(decoder->type),
                   .in = {ferry_decode_source(decoder, 1)},
                   .rounding = decoder->opcode->rounding};
    finish_float(decoder, ferry_decode_compute(decoder, decoder->form->compute, op));
}

static void lower_whole(ferry_decoder *decoder)
{
    finish_float(decoder, apply_mode(decoder, decoder->form->compute, decoder->type,
                                     ferry_decode_source(decoder, 1), decoder->opcode->rounding));
}

static void lower_to_integer(ferry_decoder *decoder)
{
    ferry_ptx_type to = decoder->opcode->first_type;
    bool nan_is_zero = decoder->type.bits < 64 && to.bits < 64;
    ferry_row nan = ferry_decode_constant(decoder, nan_is_zero ? 0 : (uint64_t)1 << (to.bits - 1));
    ferry_op op = {.width = ferry_cpu_type_width(to),
                   .in = {widened(decoder), nan},
                   .mode = decoder->opcode->rounding};
    ferry_decode_result(decoder, ferry_decode_compute(decoder, &to_integer, op));
}

/* A double as the form's 16-bit float. */
static ferry_row narrowed(ferry_decoder *decoder, ferry_row value)
{
    uint64_t mode = ferry_half_mode(decoder->opcode);
    value = apply_mode(decoder, decoder->form->compute, decoder->type, value,
                       decoder->opcode->rounding);
    return mode & (FERRY_HALF_RECTIFIES | FERRY_HALF_FINITE)
               ? apply_mode(decoder, &clamp_16, FERRY_TYPE('b', 16), value, mode)
               : value;
}

static void lower_to_short(ferry_decoder *decoder)
{
    ferry_row value = ferry_decode_source(decoder, 1);
    if (decoder->type.bits == 32) {
        value = FERRY_APPLY(decoder, &widen_canonical, decoder->type, value);
    }
    ferry_decode_result(decoder, narrowed(decoder, value));
}

static void lower_integer_to_half(ferry_decoder *decoder)
{
    ferry_row value =
        FERRY_APPLY(decoder, &integer_to_odd, decoder->type, ferry_decode_source(decoder, 1));
    ferry_decode_result(decoder, narrowed(decoder, value));
}

static void lower_between_halves(ferry_decoder *decoder)
{
    ferry_row value = FERRY_APPLY(decoder, &canonical_64, decoder->type, widened(decoder));
    ferry_decode_result(decoder, narrowed(decoder, value));
}

static void lower_whole_half(ferry_decoder *decoder)
{
    ferry_row value =
        apply_mode(decoder, &whole_64, decoder->type, widened(decoder), decoder->opcode->rounding);
    value = FERRY_APPLY(decoder, &canonical_64, decoder->type, value);
    ferry_decode_result(decoder, narrowed(decoder, value));
}

/* The first source goes to the upper half. */
static void lower_to_pair(ferry_decoder *decoder)
{
    ferry_row halves[2];
    for (size_t i = 0; i < 2; i++) {
        ferry_row value = FERRY_APPLY(decoder, &widen_canonical, decoder->type,
                                      ferry_decode_source(decoder, 2 - i));
        halves[i] = narrowed(decoder, value);
    }
    ferry_decode_result(
        decoder, FERRY_APPLY(decoder, &ferry_pack, FERRY_TYPE('b', 16), halves[0], halves[1]));
}

static void lower_from_half(ferry_decoder *decoder)
{
    ferry_row value = FERRY_APPLY(decoder, &narrow_32, decoder->type, widened(decoder));
    ferry_decode_result(decoder, FERRY_APPLY(decoder, &canonical_32, decoder->type, value));
}

/* The type of the parts in mov.b64 {a, b}, or one of no bits if they cannot be. */
static ferry_ptx_type part_type(ferry_decoder *decoder, const ferry_ptx_operand *list)
{
    if ((list->index != 2 && list->index != 4) || decoder->type.bits / list->index < 8) {
        ferry_decode_invalid(decoder, "has a vector of the wrong length");
        return FERRY_TYPE('b', 0);
    }
    return FERRY_TYPE('b', decoder->type.bits / list->index);
}

static void lower_move(ferry_decoder *decoder)
{
    const ferry_ptx_operand *to = &decoder->operands[0];
    const ferry_ptx_operand *from = &decoder->operands[1];
    if (to->kind == FERRY_PTX_LIST) {
        ferry_ptx_type part = part_type(decoder, to);
        ferry_row whole = ferry_decode_source(decoder, 1);
        for (unsigned i = 0; part.bits && i < to->index; i++) {
            ferry_row target = ferry_decode_target(decoder, &to->items[i]);
            ferry_decode_assign(decoder, target,
                                apply_mode(decoder, &ferry_unpack, part, whole, i * part.bits));
        }
    } else if (from->kind == FERRY_PTX_LIST) {
        ferry_ptx_type part = part_type(decoder, from);
        ferry_row whole = 0;
        for (unsigned i = part.bits ? from->index : 0; i-- > 0;) {
            ferry_row value = ferry_decode_value(decoder, &from->items[i], part);
            whole = whole ? FERRY_APPLY(decoder, &ferry_pack, part, value, whole) : value;
        }
        ferry_decode_result(decoder, whole);
    } else {
        ferry_decode_result(decoder, ferry_decode_source(decoder, 1));
    }
}

const ferry_form ferry_convert_forms[] = {
    {"mov .pred|.b16|.b32|.b64|.u16|.u32|.u64|.s16|.s32|.s64|.f32|.f64", 2, lower_move, NULL},
    {"cvt .sat? " INTEGERS " " INTEGERS, 2, lower_between_integers, NULL},
    {"cvt " ROUNDING " .ftz? .sat? .f32 " INTEGERS, 2, lower_rounded, &integer_to_32},
    {"cvt " ROUNDING " .sat? .f64 " INTEGERS, 2, lower_rounded, &integer_to_64},
    {"cvt " INTEGRAL " .ftz? .sat? " INTEGERS " .f32", 2, lower_to_integer, NULL},
    {"cvt " INTEGRAL " .sat? " INTEGERS " .f64", 2, lower_to_integer, NULL},
    {"cvt " INTEGRAL " .ftz? .sat? .f32 .f32", 2, lower_whole, &whole_32},
    {"cvt " INTEGRAL " .sat? .f64 .f64", 2, lower_whole, &whole_64},
    {"cvt .f32 .f32", 2, lower_move, NULL},
    {"cvt .ftz? .sat? .f32 .f32", 2, lower_rounded, &canonical_32},
    {"cvt .sat? .f64 .f64", 2, lower_rounded, &ferry_move},
    {"cvt .sat? .f64 .f32", 2, lower_rounded, &widen_32},
    {"cvt .ftz .sat? .f64 .f32", 2, lower_rounded, &widen_canonical},
    {"cvt " ROUNDING " .sat? .f32 .f64", 2, lower_rounded, &narrow_32},
    {"cvt " ROUNDING " .ftz .sat? .f32 .f64", 2, lower_rounded, &narrow_flushed},
    {"cvt " ROUNDING " .f16 .f32|.f64", 2, lower_to_short, &narrow_half},
    {"cvt .rn .ftz .f16 .f32", 2, lower_to_short, &narrow_half}, /* a subnormal gives 0 anyway */
    {"cvt " ROUNDING " .bf16 .f32|.f64", 2, lower_to_short, &narrow_bfloat},
    {"cvt .rn|.rz .relu? .satfinite? .f16 .f32", 2, lower_to_short, &narrow_half},
    {"cvt .rn|.rz .relu? .satfinite? .bf16 .f32", 2, lower_to_short, &narrow_bfloat},
    {"cvt .rn|.rz .relu? .satfinite? .f16x2 .f32", 3, lower_to_pair, &narrow_half},
    {"cvt .rn|.rz .relu? .satfinite? .bf16x2 .f32", 3, lower_to_pair, &narrow_bfloat},
    {"cvt " ROUNDING " .f16 " INTEGERS, 2, lower_integer_to_half, &narrow_half},
    {"cvt " ROUNDING " .bf16 " INTEGERS, 2, lower_integer_to_half, &narrow_bfloat},
    {"cvt " INTEGRAL " " INTEGERS " .f16|.bf16", 2, lower_to_integer, NULL},
    {"cvt " INTEGRAL " .f16 .f16", 2, lower_whole_half, &narrow_half},
    {"cvt " INTEGRAL " .bf16 .bf16", 2, lower_whole_half, &narrow_bfloat},
    {"cvt " ROUNDING "? .f16 .bf16", 2, lower_between_halves, &narrow_half},
    {"cvt " ROUNDING "? .bf16 .f16", 2, lower_between_halves, &narrow_bfloat},
    {"cvt .f64 .f16", 2, ferry_lower_compute, &widen_half},
    {"cvt .f64 .bf16", 2, ferry_lower_compute, &widen_bfloat_64},
    {"cvt .ftz? .f32 .f16", 2, lower_from_half, NULL},
    {"cvt .f32 .bf16", 2, ferry_lower_compute, &widen_bfloat},
    {0},
};
