#include "compile/like/evaluate.h"

#include "base/hash.h"
#include "numeric/short.h"

#include <math.h>
#include <string.h>

#define NOT_FINITE 1.2345678
#define HAS(...) FERRY_PTX_HAS(op, __VA_ARGS__)

__extension__ typedef unsigned __int128 wide_integer;

uint64_t ferry_like_extend(uint64_t bits, ferry_ptx_type type)
{
    unsigned spare = type.bits && type.bits < 64 ? 64U - type.bits : 0;
    return type.kind == 's' ? (uint64_t)((int64_t)(bits << spare) >> spare)
                            : bits << spare >> spare;
}

static const ferry_like_format formats[] = {
    {".f32", ".f32", "0f3F800000", "0f40000000", 32, 32, false},
    {".f64", ".f64", "0d3FF0000000000000", "0d4000000000000000", 64, 64, false},
    {".f16", ".b16", "0x3c00", "0x4000", 16, FERRY_LIKE_F16, true},
    {".bf16", ".b16", "0x3f80", "0x4000", 16, FERRY_LIKE_BF16, true},
    {".f16x2", ".b32", "0x3c003c00", "0x40004000", 32, FERRY_LIKE_F16, true},
    {".bf16x2", ".b32", "0x3f803f80", "0x40004000", 32, FERRY_LIKE_BF16, true},
};

static const ferry_like_format *format_of_type(const ferry_ptx_opcode *op, ferry_ptx_type type)
{
    return &formats[type.kind == 'x' && type.bits == 32 ? 4 + HAS(".bf16x2")
                    : type.kind == 'h'                  ? 3
                    : type.kind != 'f'                  ? 0
                    : type.bits == 16                   ? 2
                                                        : type.bits == 64];
}

const ferry_like_format *ferry_like_format_of(const ferry_ptx_opcode *opcode)
{
    return format_of_type(opcode, opcode->type);
}

static int short_format(unsigned width)
{
    return width == FERRY_LIKE_F16 ? FERRY_SHORT_F16 : FERRY_SHORT_BF16;
}

static double as_is(uint64_t bits, unsigned width)
{
    if (width < 32) {
        return ferry_short_widen(bits, short_format(width));
    }
    uint32_t low = (uint32_t)bits;
    float single;
    double real;
    memcpy(&single, &low, sizeof single);
    memcpy(&real, &bits, sizeof real);
    return width == 32 ? single : real;
}

double ferry_like_real(uint64_t bits, unsigned width)
{
    double real = as_is(bits, width);
    return isfinite(real) ? real : isnan(real) ? NOT_FINITE : copysign(NOT_FINITE, real);
}

uint64_t ferry_like_bits(double real, unsigned width)
{
    if (width < 32) {
        return ferry_short_narrow(real, short_format(width), FERRY_SHORT_NEAREST);
    }
    float single = (float)real;
    uint32_t low;
    uint64_t bits;
    memcpy(&low, &single, sizeof low);
    memcpy(&bits, &real, sizeof bits);
    return width == 32 ? low : bits;
}

uint64_t ferry_like_any_real(uint64_t hash)
{
    return (hash & UINT64_C(0x001fffff001fffff)) | UINT64_C(0x3fe000003fe00000);
}

/* In `expression`, a, b and c are the sources as numbers of the instruction's type. */
#define REAL(name, expression)                                                                     \
    static uint64_t name(const ferry_ptx_opcode *op, const uint64_t *in)                           \
    {                                                                                              \
        unsigned width = ferry_like_format_of(op)->width;                                          \
        double a = ferry_like_real(in[0], width), b = ferry_like_real(in[1], width);               \
        double c = ferry_like_real(in[2], width);                                                  \
        (void)b, (void)c;                                                                          \
        return ferry_like_bits(expression, width);                                                 \
    }
#define INTEGER(name, expression)                                                                  \
    static uint64_t name(const ferry_ptx_opcode *op, const uint64_t *in)                           \
    {                                                                                              \
        uint64_t a = ferry_like_extend(in[0], op->type), b = ferry_like_extend(in[1], op->type);   \
        (void)a, (void)b;                                                                          \
        return (expression);                                                                       \
    }
#define ROUNDED(real) ferry_like_real(ferry_like_bits(real, width), width)
#define IS_SIGNED (op->type.kind == 's')
#define IS_LESS (IS_SIGNED ? (int64_t)a < (int64_t)b : a < b)
#define SIGN_BIT (UINT64_C(1) << (op->type.kind == 'x' ? 15 : op->type.bits - 1))
#define WIDTH (ferry_like_format_of(op)->width)

static uint64_t high_half(const ferry_ptx_opcode *op, uint64_t a, uint64_t b)
{
    wide_integer product =
        IS_SIGNED ? (wide_integer)(int64_t)a * (wide_integer)(int64_t)b : (wide_integer)a * b;
    return (uint64_t)(product >> op->type.bits);
}

static uint64_t divide(const ferry_ptx_opcode *op, uint64_t a, uint64_t b)
{
    if (b == 0 || (IS_SIGNED && b == UINT64_MAX)) {
        return a * b;
    }
    return IS_SIGNED ? (uint64_t)((int64_t)a / (int64_t)b) : a / b;
}

static uint64_t shift_right(const ferry_ptx_opcode *op, uint64_t a, uint32_t count)
{
    return IS_SIGNED ? (uint64_t)((int64_t)a >> (count < 64 ? count : 63))
                     : (count < 64 ? a >> count : 0);
}

static uint64_t low_bits(uint64_t count)
{
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

// clang-format off
REAL(real_add, a + b)
REAL(real_sub, a - b)
REAL(real_mul, a * b)
REAL(real_fma, ROUNDED(a * b) + c)
REAL(real_div, a / b)
REAL(real_rcp, 1 / a)
REAL(real_sqrt, sqrt(fabs(a)))
REAL(real_rsqrt, 1 / ROUNDED(sqrt(fabs(a))))
REAL(real_ex2, exp2(a))
REAL(real_lg2, log2(fabs(a)))
REAL(real_sin, sin(a))
REAL(real_cos, cos(a))
REAL(real_tanh, tanh(a))
INTEGER(real_min, ferry_like_bits(fmin(as_is(a, WIDTH), as_is(b, WIDTH)), WIDTH))
INTEGER(real_max, ferry_like_bits(fmax(as_is(a, WIDTH), as_is(b, WIDTH)), WIDTH))
INTEGER(real_neg, a ^ SIGN_BIT)
INTEGER(real_abs, a & ~SIGN_BIT)
INTEGER(real_copysign, (a & SIGN_BIT) | (b & ~SIGN_BIT))
INTEGER(add, a + b)
INTEGER(subtract, a - b)
INTEGER(multiply, a * b + in[2])
INTEGER(multiply_high, high_half(op, a, b) + in[2])
INTEGER(quotient, divide(op, a, b))
INTEGER(remainder_of, a - divide(op, a, b) * b)
INTEGER(negate, -a)
INTEGER(absolute, (int64_t)a < 0 ? -a : a)
INTEGER(least, IS_LESS ? a : b)
INTEGER(greatest, IS_LESS ? b : a)
INTEGER(both, a & b)
INTEGER(either, a | b)
INTEGER(one_of, a ^ b)
INTEGER(invert, ~a)
INTEGER(left, (uint32_t)in[1] < 64 ? a << (uint32_t)in[1] : 0)
INTEGER(right, shift_right(op, a, (uint32_t)in[1]))
INTEGER(funnel_left, (b << 32 | a) << (in[2] & 31) >> 32)
INTEGER(funnel_right, (b << 32 | a) >> (in[2] & 31))
INTEGER(extract, ferry_like_extend(a >> (in[1] & 63), (ferry_ptx_type){op->type.kind, (uint8_t)in[2]}))
INTEGER(insert, b ^ ((b ^ a << (in[2] & 63)) & low_bits(in[3]) << (in[2] & 63)))
INTEGER(count_ones, (uint64_t)__builtin_popcountll(a))
INTEGER(count_zeros, (uint64_t)(a ? __builtin_clzll(a) - (64 - op->type.bits) : op->type.bits))
/* Another lane's value is near this one's, and not the same. */
INTEGER(shuffle, a >> 20 ? a ^ (ferry_hash_mix(b) & 0xfffff) : a)
// clang-format on

static uint64_t permute(const ferry_ptx_opcode *op, const uint64_t *in)
{
    (void)op;
    uint64_t bytes = in[1] << 32 | (uint32_t)in[0];
    uint64_t result = 0;
    for (unsigned i = 0; i < 4; i++) {
        uint64_t selector = in[2] >> 4 * i;
        uint64_t byte = bytes >> 8 * (selector & 7) & 0xff;
        result |= (selector & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
    }
    return result;
}

static uint64_t compare(const ferry_ptx_opcode *op, const uint64_t *in)
{
    enum {
        LESS = 1,
        EQUAL = 2,
        GREATER = 4,
        UNORDERED = 8
    };
    /* The place of a name is the set of the relations for which it holds. */
    static const char names[][5] = {"",     ".lt",  ".eq",  ".le",  ".gt",  ".ne",  ".ge",  ".num",
                                    ".nan", ".ltu", ".equ", ".leu", ".gtu", ".neu", ".geu", "",
                                    "",     ".lo",  "",     ".ls",  ".hi",  "",     ".hs"};
    uint64_t a = ferry_like_extend(in[0], op->type), b = ferry_like_extend(in[1], op->type);
    unsigned relation = IS_LESS ? LESS : a == b ? EQUAL : GREATER;
    if (op->is_float) {
        double x = as_is(a, WIDTH), y = as_is(b, WIDTH);
        relation = x < y ? LESS : x > y ? GREATER : x == y ? EQUAL : UNORDERED;
    }
    unsigned place = 0;
    while (place + 1 < FERRY_COUNT_OF(names) && strcmp(names[place], op->modifiers[0]) != 0) {
        place++;
    }
    return (place & relation) != 0;
}

static uint64_t set(const ferry_ptx_opcode *op, const uint64_t *in)
{
    bool is_mask = !strchr("fhx", op->first_type.kind);
    uint64_t truth = ferry_like_bits(1, format_of_type(op, op->first_type)->width);
    return !compare(op, in) ? 0 : is_mask ? UINT64_MAX : truth;
}

static uint64_t convert(const ferry_ptx_opcode *op, const uint64_t *in)
{
    static double (*const to_whole[])(double) = {nearbyint, trunc, floor, ceil};
    ferry_ptx_type to = op->first_type;
    uint64_t integer = ferry_like_extend(in[0], op->type);
    bool to_float = strchr("fhx", to.kind);
    if (!op->is_float && !to_float) {
        return ferry_like_extend(integer, to);
    }
    double real = op->is_float ? ferry_like_real(in[0], WIDTH)
                  : IS_SIGNED  ? (double)(int64_t)integer
                               : (double)integer;
    if (op->is_float && HAS(".rni", ".rzi", ".rmi", ".rpi")) {
        real = to_whole[op->rounding](real);
    }
    if (to_float) {
        unsigned width = format_of_type(op, to)->width;
        uint64_t bits = ferry_like_bits(HAS(".sat") ? fmin(fmax(real, 0), 1) : real, width);
        return to.kind == 'x' ? bits << 16 | ferry_like_bits(ferry_like_real(in[1], WIDTH), width)
                              : bits;
    }
    double limit = ldexp(1, to.bits - 1);
    return (uint64_t)(int64_t)fmin(fmax(real, to.kind == 's' ? -limit : 0), nextafter(limit, 0));
}

static uint64_t unknown(const ferry_ptx_opcode *op, const uint64_t *in)
{
    uint64_t hash = (uint64_t)op->text[0];
    for (unsigned i = 0; i < FERRY_LIKE_SOURCES; i++) {
        hash = ferry_hash_mix(hash + in[i]);
    }
    return op->is_float ? ferry_like_any_real(hash) : hash & 3;
}

typedef struct {
    const char *name;
    ferry_like_evaluator *evaluate;
} row;

static const row of_reals[] = {
    {"add", real_add},     {"sub", real_sub},   {"mul", real_mul},
    {"fma", real_fma},     {"mad", real_fma},   {"div", real_div},
    {"rcp", real_rcp},     {"sqrt", real_sqrt}, {"ex2", real_ex2},
    {"rsqrt", real_rsqrt}, {"lg2", real_lg2},   {"sin", real_sin},
    {"cos", real_cos},     {"tanh", real_tanh}, {"min", real_min},
    {"max", real_max},     {"neg", real_neg},   {"copysign", real_copysign},
    {"abs", real_abs},     {"setp", compare},   {"cvt", convert},
    {"set", set},          {NULL, unknown},
};

static const row of_integers[] = {
    {"add", add},
    {"sub", subtract},
    {"mul.hi", multiply_high},
    {"mad.hi", multiply_high},
    {"mul", multiply},
    {"mad", multiply},
    {"mul24", multiply},
    {"mad24", multiply},
    {"div", quotient},
    {"rem", remainder_of},
    {"neg", negate},
    {"abs", absolute},
    {"min", least},
    {"max", greatest},
    {"and", both},
    {"or", either},
    {"xor", one_of},
    {"not", invert},
    {"shl", left},
    {"shr", right},
    {"shf.l", funnel_left},
    {"shf.r", funnel_right},
    {"bfe", extract},
    {"bfi", insert},
    {"popc", count_ones},
    {"clz", count_zeros},
    {"prmt", permute},
    {"shfl", shuffle},
    {"setp", compare},
    {"cvt", convert},
    {NULL, unknown},
};

static ferry_like_evaluator *find(const ferry_ptx_opcode *opcode)
{
    const row *found = opcode->is_float ? of_reals : of_integers;
    while (found->name && !FERRY_PTX_IS(opcode, found->name)) {
        found++;
    }
    return found->evaluate;
}

static uint64_t each_part(const ferry_ptx_opcode *op, const uint64_t *in)
{
    ferry_like_evaluator *evaluate = find(op);
    uint64_t upper[FERRY_LIKE_SOURCES];
    for (unsigned i = 0; i < FERRY_LIKE_SOURCES; i++) {
        upper[i] = in[i] >> 16;
    }
    return (evaluate(op, in) & UINT16_MAX) | (evaluate(op, upper) & UINT16_MAX) << 16;
}

ferry_like_evaluator *ferry_like_evaluator_of(const ferry_ptx_opcode *opcode)
{
    if (!opcode->type.bits || opcode->type.bits > (opcode->type.kind == 'x' ? 32 : 64)) {
        return unknown;
    }
    return opcode->type.kind == 'x' && find(opcode) != unknown ? each_part : find(opcode);
}
