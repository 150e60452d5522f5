/* Integer arithmetic, logic and bit manipulation. */
#include "cpu/machine/isa/compute.h"

#define INTEGERS ".u16|.u32|.u64|.s16|.s32|.s64"
#define WORDS ".u32|.u64|.s32|.s64"
#define BITS ".b16|.b32|.b64"

#define X(value) ferry_extend(w, value)

FERRY_INLINE uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

FERRY_INLINE uint64_t low_bits(uint64_t count)
{
    return count >= 64 ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}

FERRY_INLINE bool is_negative(ferry_width w, uint64_t a)
{
    return (a & w.sign) != 0;
}

FERRY_INLINE uint64_t shifted_right(ferry_width w, uint64_t a, uint64_t count)
{
    uint64_t fill = a & w.sign ? UINT64_MAX : 0;
    return count > 63 ? fill : ((X(a) ^ fill) >> count) ^ fill;
}

static uint64_t clamped(int64_t value)
{
    return (uint64_t)(value > INT32_MAX ? INT32_MAX : value < INT32_MIN ? INT32_MIN : value);
}

static uint64_t high_product(ferry_width w, uint64_t a, uint64_t b)
{
    if (w.bits < 64) {
        return X(a) * X(b) >> w.bits;
    }
    uint64_t high = (uint64_t)((unsigned __int128)a * b >> 64);
    return high - (is_negative(w, a) ? b : 0) - (is_negative(w, b) ? a : 0);
}

static uint64_t product_24(ferry_width w, uint64_t a, uint64_t b)
{
    ferry_width narrow = {0xffffff, w.sign >> 8, 24};
    return ferry_extend(narrow, a) * ferry_extend(narrow, b);
}

/* PTX leaves division by zero to the machine. The GPU gives all ones. */
FERRY_INLINE uint64_t quotient(ferry_width w, uint64_t a, uint64_t b)
{
    if (b == 0) {
        return UINT64_MAX;
    }
    if ((a | b) >> 32 == 0) {
        return (uint32_t)a / (uint32_t)b;
    }
    return !w.sign ? a / b : b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

static uint64_t reversed(ferry_width w, uint64_t a)
{
    a = (a & 0x5555555555555555) << 1 | (a >> 1 & 0x5555555555555555);
    a = (a & 0x3333333333333333) << 2 | (a >> 2 & 0x3333333333333333);
    a = (a & 0x0f0f0f0f0f0f0f0f) << 4 | (a >> 4 & 0x0f0f0f0f0f0f0f0f);
    return __builtin_bswap64(a) >> (64 - w.bits);
}

/* The place of the top bit that differs from the sign, or -1. */
static uint64_t top_bit(ferry_width w, uint64_t a)
{
    a = (is_negative(w, a) ? ~a : a) & w.mask;
    return a ? 63 - (uint64_t)__builtin_clzll(a) : UINT64_MAX;
}

static uint64_t field(ferry_width w, uint64_t a, uint64_t place, uint64_t length)
{
    uint64_t value = shifted_right(w, a, place) & low_bits(length);
    bool negative = w.sign && length > 0 && (a >> smaller(place + length - 1, w.bits - 1) & 1);
    return negative ? value | ~low_bits(length) : value;
}

static uint64_t with_field(uint64_t value, uint64_t into, uint64_t place, uint64_t length)
{
    return place > 63 ? into : into ^ ((into ^ value << place) & low_bits(length) << place);
}

static uint64_t nth_bit(uint32_t mask, uint32_t base, int64_t offset)
{
    if (offset == 0) {
        return base < 32 && (mask >> base & 1) ? base : UINT64_MAX;
    }
    int step = offset > 0 ? 1 : -1;
    for (uint32_t place = base; place < 32; place += (uint32_t)step) {
        if ((mask >> place & 1) && (offset -= step) == 0) {
            return place;
        }
    }
    return UINT64_MAX;
}

FERRY_INLINE uint64_t looked_up(uint64_t a, uint64_t b, uint64_t c, uint64_t table)
{
    uint64_t result = 0;
    for (unsigned i = 0; i < 8; i++) {
        result |= -(table >> i & 1) & (i & 4 ? a : ~a) & (i & 2 ? b : ~b) & (i & 1 ? c : ~c);
    }
    return result;
}

FERRY_INLINE uint64_t joined(uint64_t low, uint64_t high)
{
    return high << 32 | (uint32_t)low;
}

/* Each mode of prmt, as the selectors that it stands for. */
static const char *const permute_modes[] = {".f4e", ".b4e", ".rc8", ".ecl", ".ecr", ".rc16", NULL};
static const uint16_t permute_selectors[][4] = {
    {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
    {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
    {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232}};

static uint64_t permuted(uint64_t bytes, uint64_t selectors, uint64_t mode)
{
    selectors = mode < FERRY_COUNT_OF(permute_selectors) ? permute_selectors[mode][selectors & 3]
                                                         : selectors;
    uint64_t result = 0;
    for (unsigned i = 0; i < 4; i++, selectors >>= 4) {
        uint64_t byte = bytes >> 8 * (selectors & 7) & 0xff;
        result |= (selectors & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
    }
    return result;
}

enum {
    DOT_A_SIGNED = 1,
    DOT_PAIRS = 2,
    DOT_HIGH = 4
};

static uint64_t dot_product(ferry_width w, uint64_t a, uint64_t b, uint64_t mode)
{
    unsigned bits = mode & DOT_PAIRS ? 16 : 8;
    ferry_width of_a = {low_bits(bits), (mode & DOT_A_SIGNED) << (bits - 1), bits};
    ferry_width of_b = {0xff, w.sign >> 24, 8};
    uint64_t sum = 0;
    b >>= mode & DOT_HIGH ? 16 : 0;
    for (unsigned i = 0; i < 32 / bits; i++) {
        sum += ferry_extend(of_a, a >> bits * i) * ferry_extend(of_b, b >> 8 * i);
    }
    return sum;
}

/* For shf, bmsk and szext, a count of bits either stops at 32 or wraps. */
FERRY_INLINE uint64_t limited(uint64_t count, uint64_t clamp)
{
    return clamp ? smaller((uint32_t)count, 32) : count & 31;
}

static uint64_t carried(ferry_width w, uint64_t a, uint64_t b, uint64_t carry)
{
    return (uint64_t)(((unsigned __int128)(a & w.mask) + (b & w.mask) + (carry & 1)) >> w.bits);
}

FERRY_VECTOR(, ferry_move, a);
FERRY_VECTOR(, ferry_add, a + b);
FERRY_VECTOR(, ferry_and, a &b);
FERRY_VECTOR(, ferry_or, a | b);
FERRY_VECTOR(, ferry_xor, a ^ b);
FERRY_VECTOR(, ferry_not, ~a);
FERRY_VECTOR(, ferry_extension, X(a));
FERRY_VECTOR(static, subtract, a - b);
FERRY_VECTOR(static, negate, -a);
FERRY_VECTOR(static, absolute, a &w.sign ? -a : a);
FERRY_VECTOR(static, multiply, a *b);
FERRY_VECTOR(static, multiply_add, a *b + c);
FERRY_VECTOR(static, multiply_widening, X(a) * X(b));
FERRY_VECTOR(static, minimum, ferry_integer_less(w, a, b) ? a : b);
FERRY_VECTOR(static, maximum, ferry_integer_less(w, a, b) ? b : a);
FERRY_VECTOR(static, shift_left, (b & UINT32_MAX) > 63 ? 0 : a << (b & 63));
FERRY_VECTOR(static, shift_right, shifted_right(w, a, b &UINT32_MAX));
FERRY_SCALAR(static, add_clamped, clamped((int64_t)(X(a) + X(b))));
FERRY_SCALAR(static, subtract_clamped, clamped((int64_t)(X(a) - X(b))));
FERRY_SCALAR(static, multiply_high, high_product(w, a, b));
FERRY_SCALAR(static, multiply_24, product_24(w, a, b));
FERRY_SCALAR(static, multiply_24_high, product_24(w, a, b) >> 16);
FERRY_SCALAR(static, divide, quotient(w, X(a), X(b)));
FERRY_SCALAR(static, modulo, X(b) ? a - quotient(w, X(a), X(b)) * b : UINT64_MAX);
FERRY_SCALAR(static, distance_add, c + (ferry_integer_less(w, a, b) ? b - a : a - b));
FERRY_SCALAR(static, is_zero, (a & w.mask) == 0);
FERRY_SCALAR(static, count_ones, (uint64_t)__builtin_popcountll(a &w.mask));
FERRY_SCALAR(static, count_zeros, w.bits - 1 - top_bit(w, a));
FERRY_SCALAR(static, find_bit, top_bit(w, a));
FERRY_SCALAR(static, find_shift, top_bit(w, a) > 63 ? UINT64_MAX : w.bits - 1 - top_bit(w, a));
FERRY_SCALAR(static, find_nth, nth_bit(a, b, (int32_t)c));
FERRY_SCALAR(static, reverse, reversed(w, a));
FERRY_SCALAR(static, extract, field(w, a, b & 0xff, c & 0xff));
FERRY_SCALAR(static, insert, with_field(a, b, c & 0xff, d & 0xff));
FERRY_SCALAR(static, look_up, looked_up(a, b, c, d));
FERRY_SCALAR(static, permute, permuted(joined(a, b), c, mode));
FERRY_SCALAR(static, funnel_left, joined(a, b) << limited(c, mode) >> 32);
FERRY_SCALAR(static, funnel_right, joined(a, b) >> limited(c, mode));
FERRY_SCALAR(static, make_mask, low_bits(limited(b, mode)) << limited(a, mode));
FERRY_SCALAR(static, extend_from, field(w, a, 0, limited(b, mode)));
FERRY_SCALAR(static, dot_add, c + dot_product(w, a, b, mode));
FERRY_SCALAR(static, add_carry, a + b + (c & 1));
FERRY_SCALAR(static, carry_out, carried(w, a, b, c));

static void lower_with_mode(ferry_decoder *decoder, unsigned mode)
{
    ferry_lower_compute(decoder);
    decoder->program->ops[decoder->program->op_count - 1].mode = mode;
}

static void lower_limited(ferry_decoder *decoder)
{
    lower_with_mode(decoder, ferry_decode_has(decoder, ".clamp"));
}

static void lower_permute(ferry_decoder *decoder)
{
    lower_with_mode(decoder, ferry_decode_choice(decoder, permute_modes, UINT8_MAX));
}

static void lower_dot(ferry_decoder *decoder)
{
    lower_with_mode(decoder, (decoder->opcode->first_type.kind == 's' ? DOT_A_SIGNED : 0) |
                                 (FERRY_PTX_IS(decoder->opcode, "dp2a") ? DOT_PAIRS : 0) |
                                 (ferry_decode_has(decoder, ".hi") ? DOT_HIGH : 0));
}

/* The two terms of a sum. In a form with a third source, the first is the form's product. */
static void decode_terms(ferry_decoder *decoder, ferry_row *a, ferry_row *b)
{
    *a = ferry_decode_source(decoder, 1);
    *b = ferry_decode_source(decoder, 2);
    if (decoder->form->operands == 4) {
        *a = FERRY_APPLY(decoder, decoder->form->compute, decoder->type, *a, *b);
        *b = ferry_decode_source(decoder, 3);
    }
}

static void lower_product_sum(ferry_decoder *decoder)
{
    ferry_row a, b;
    decode_terms(decoder, &a, &b);
    const ferry_compute *sum = ferry_decode_has(decoder, ".sat") ? &add_clamped : &ferry_add;
    ferry_decode_result(decoder, FERRY_APPLY(decoder, sum, decoder->type, a, b));
}

/* A GPU subtracts by adding the complement, so its flag is set where there is no borrow. PTX's
 * manual says otherwise, but nvcc's division of 128-bit integers reads that flag with addc. */
static void lower_carrying(ferry_decoder *decoder)
{
    bool subtracts = FERRY_PTX_IS(decoder->opcode, "sub", "subc");
    ferry_row a, b;
    decode_terms(decoder, &a, &b);
    b = subtracts ? FERRY_APPLY(decoder, &ferry_not, decoder->type, b) : b;
    ferry_row carry = FERRY_PTX_IS(decoder->opcode, "addc", "subc", "madc")
                          ? decoder->carry
                          : ferry_decode_constant(decoder, subtracts);
    ferry_row sum = FERRY_APPLY(decoder, &add_carry, decoder->type, a, b, carry);
    if (ferry_decode_has(decoder, ".cc")) {
        ferry_decode_assign(decoder, decoder->carry,
                            FERRY_APPLY(decoder, &carry_out, decoder->type, a, b, carry));
    }
    ferry_decode_result(decoder, sum);
}

const ferry_form ferry_integer_forms[] = {
    {"add " INTEGERS, 3, ferry_lower_compute, &ferry_add},
    {"add .sat .s32", 3, ferry_lower_compute, &add_clamped},
    {"add .cc " WORDS, 3, lower_carrying, NULL},
    {"addc .cc? " WORDS, 3, lower_carrying, NULL},
    {"sub " INTEGERS, 3, ferry_lower_compute, &subtract},
    {"sub .sat .s32", 3, ferry_lower_compute, &subtract_clamped},
    {"sub .cc " WORDS, 3, lower_carrying, NULL},
    {"subc .cc? " WORDS, 3, lower_carrying, NULL},
    {"mul .lo " INTEGERS, 3, ferry_lower_compute, &multiply},
    {"mul .hi " INTEGERS, 3, ferry_lower_compute, &multiply_high},
    {"mul .wide .u16|.u32|.s16|.s32", 3, ferry_lower_compute, &multiply_widening},
    {"mad .lo " INTEGERS, 4, ferry_lower_compute, &multiply_add},
    {"mad .hi " INTEGERS, 4, lower_product_sum, &multiply_high},
    {"mad .hi .sat .s32", 4, lower_product_sum, &multiply_high},
    {"mad .wide .u16|.u32|.s16|.s32", 4, lower_product_sum, &multiply_widening},
    {"mad .lo .cc " WORDS, 4, lower_carrying, &multiply},
    {"mad .hi .cc " WORDS, 4, lower_carrying, &multiply_high},
    {"madc .lo .cc? " WORDS, 4, lower_carrying, &multiply},
    {"madc .hi .cc? " WORDS, 4, lower_carrying, &multiply_high},
    {"mul24 .lo .u32|.s32", 3, ferry_lower_compute, &multiply_24},
    {"mul24 .hi .u32|.s32", 3, ferry_lower_compute, &multiply_24_high},
    {"mad24 .lo .u32|.s32", 4, lower_product_sum, &multiply_24},
    {"mad24 .hi .u32|.s32", 4, lower_product_sum, &multiply_24_high},
    {"mad24 .hi .sat .s32", 4, lower_product_sum, &multiply_24_high},
    {"sad " INTEGERS, 4, ferry_lower_compute, &distance_add},
    {"div " INTEGERS, 3, ferry_lower_compute, &divide},
    {"rem " INTEGERS, 3, ferry_lower_compute, &modulo},
    {"abs .s16|.s32|.s64", 2, ferry_lower_compute, &absolute},
    {"neg .s16|.s32|.s64", 2, ferry_lower_compute, &negate},
    {"min " INTEGERS, 3, ferry_lower_compute, &minimum},
    {"max " INTEGERS, 3, ferry_lower_compute, &maximum},
    {"dp4a .u32|.s32 .u32|.s32", 4, lower_dot, &dot_add},
    {"dp2a .lo|.hi .u32|.s32 .u32|.s32", 4, lower_dot, &dot_add},
    {"and .pred|" BITS, 3, ferry_lower_compute, &ferry_and},
    {"or .pred|" BITS, 3, ferry_lower_compute, &ferry_or},
    {"xor .pred|" BITS, 3, ferry_lower_compute, &ferry_xor},
    {"not .pred|" BITS, 2, ferry_lower_compute, &ferry_not},
    {"cnot " BITS, 2, ferry_lower_compute, &is_zero},
    {"lop3 .b32", 5, ferry_lower_compute, &look_up},
    {"shl " BITS, 3, ferry_lower_compute, &shift_left},
    {"shr " BITS "|" INTEGERS, 3, ferry_lower_compute, &shift_right},
    {"shf .l .clamp|.wrap .b32", 4, lower_limited, &funnel_left},
    {"shf .r .clamp|.wrap .b32", 4, lower_limited, &funnel_right},
    {"bmsk .clamp|.wrap .b32", 3, lower_limited, &make_mask},
    {"szext .clamp|.wrap .u32|.s32", 3, lower_limited, &extend_from},
    {"popc .b32|.b64", 2, ferry_lower_compute, &count_ones},
    {"clz .b32|.b64", 2, ferry_lower_compute, &count_zeros},
    {"bfind " WORDS, 2, ferry_lower_compute, &find_bit},
    {"bfind .shiftamt " WORDS, 2, ferry_lower_compute, &find_shift},
    {"fns .b32", 4, ferry_lower_compute, &find_nth},
    {"brev .b32|.b64", 2, ferry_lower_compute, &reverse},
    {"bfe " WORDS, 4, ferry_lower_compute, &extract},
    {"bfi .b32|.b64", 5, ferry_lower_compute, &insert},
    {"prmt .b32 .f4e|.b4e|.rc8|.ecl|.ecr|.rc16?", 4, lower_permute, &permute},
    {0},
};
