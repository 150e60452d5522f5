/* Defining compute functions by what they do to one lane. */
#ifndef FERRY_CPU_MACHINE_ISA_COMPUTE_H
#define FERRY_CPU_MACHINE_ISA_COMPUTE_H

#include "cpu/machine/decode/decode.h"

#include <string.h>

#define FERRY_INLINE static inline __attribute__((always_inline))

/* The expression sees the inputs a, b, c and d, the op's width w, and its mode. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `pragma` is no expression */
#define FERRY_EACH_LANE(name, pragma, expression)                                                  \
    void name(const ferry_op *op, uint64_t *out, const uint64_t *const *in)                        \
    {                                                                                              \
        const ferry_width w = op->width;                                                           \
        const uint64_t mode = op->mode;                                                            \
        const uint64_t *as = in[0], *bs = in[1], *cs = in[2], *ds = in[3];                         \
        pragma for (int lane = 0; lane < FERRY_LANES; lane++)                                      \
        {                                                                                          \
            const uint64_t a = as[lane], b = bs[lane], c = cs[lane], d = ds[lane];                 \
            (void)w, (void)mode, (void)a, (void)b, (void)c, (void)d;                               \
            out[lane] = (expression);                                                              \
        }                                                                                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* Each defines a ferry_compute called `name`. The second is for what is common and vectorises. */
#define FERRY_SCALAR(linkage, name, expression)                                                    \
    static FERRY_EACH_LANE(name##_plain, , expression)                                             \
        linkage const ferry_compute name = {name##_plain, NULL, #name}

#ifdef __x86_64__
#define FERRY_WIDE __attribute__((target("avx2,fma")))
#define FERRY_VECTOR(linkage, name, expression)                                                    \
    static FERRY_EACH_LANE(name##_plain, , expression)                                             \
        FERRY_WIDE static FERRY_EACH_LANE(name##_wide, _Pragma("omp simd"), expression)            \
            linkage const ferry_compute name = {name##_plain, name##_wide, #name}
#else
#define FERRY_WIDE
#define FERRY_VECTOR(linkage, name, expression)                                                    \
    static FERRY_EACH_LANE(name##_plain, _Pragma("omp simd"), expression)                          \
        linkage const ferry_compute name = {name##_plain, NULL, #name}
#endif

/* Those that more than one family uses. */
extern const ferry_compute ferry_move, ferry_add, ferry_and, ferry_or, ferry_xor, ferry_not,
    ferry_extension, ferry_flush, ferry_saturate_single, ferry_saturate_double;

/* An f16 as a float's bits; a NaN keeps all of its own (convert.c). */
uint32_t ferry_half_to_single(uint64_t half);
uint64_t ferry_single_to_half(uint32_t single, ferry_ptx_rounding mode);

#define FERRY_SIGN_32 0x80000000U
#define FERRY_SIGN_64 0x8000000000000000U
#define FERRY_NAN_32 0x7fffffffU         /* every NaN that single-precision arithmetic gives */
#define FERRY_NAN_64 0xfff8000000000000U /* what double precision gives when no input is NaN */
#define FERRY_QUIET_64 0x0008000000000000U

FERRY_INLINE float ferry_single(uint64_t row)
{
    uint32_t bits = (uint32_t)row;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

FERRY_INLINE double ferry_double(uint64_t row)
{
    double value;
    memcpy(&value, &row, sizeof value);
    return value;
}

FERRY_INLINE uint32_t ferry_single_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

FERRY_INLINE uint64_t ferry_double_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

FERRY_INLINE uint64_t ferry_single_result(float value)
{
    return value != value ? FERRY_NAN_32 : ferry_single_bits(value);
}

/* A NaN result is the first input that is one, made quiet. */
FERRY_INLINE uint64_t ferry_double_result(double value, uint64_t first, uint64_t second,
                                          uint64_t third)
{
    uint64_t nan = ferry_double(third) != ferry_double(third) ? third : FERRY_NAN_64;
    nan = ferry_double(second) != ferry_double(second) ? second : nan;
    nan = ferry_double(first) != ferry_double(first) ? first : nan;
    return value != value ? nan | FERRY_QUIET_64 : ferry_double_bits(value);
}

FERRY_INLINE uint64_t ferry_single_flushed(uint64_t row)
{
    return row & 0x7f800000 ? row : row & FERRY_SIGN_32;
}

/* .ftz flushes what is subnormal when rounded to a float's full precision, even if rounding it as a
 * subnormal gives the least normal number. `doubled` is twice the result, so it has that precision.
 */
FERRY_INLINE uint64_t ferry_flushed_result(uint64_t result, float doubled)
{
    return __builtin_fabsf(doubled) < 0x1p-125F ? result & FERRY_SIGN_32 : result;
}

FERRY_INLINE bool ferry_integer_less(ferry_width w, uint64_t a, uint64_t b)
{
    return ((a & w.mask) ^ w.sign) < ((b & w.mask) ^ w.sign);
}

#endif
