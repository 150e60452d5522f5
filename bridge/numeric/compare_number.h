/* Decoding numbers of any format exactly. Internal to compare*.c. */
#ifndef FERRY_NUMERIC_COMPARE_NUMBER_H
#define FERRY_NUMERIC_COMPARE_NUMBER_H

#include "numeric/compare.h"

#include <float.h>
#include <string.h>

typedef unsigned __int128 ferry_bits;

#if LDBL_MANT_DIG >= 113
typedef long double ferry_quad;
#else
typedef __float128 ferry_quad;
#endif

/* A finite float is digits * 2^exponent. A NaN has its payload at the top of `digits`. */
typedef struct {
    enum {
        FERRY_FLOAT_FINITE,
        FERRY_FLOAT_INFINITE,
        FERRY_FLOAT_NAN
    } class;
    bool negative;
    int exponent;
    ferry_bits digits;
} ferry_float;

static inline ferry_bits ferry_bits_mask(unsigned count)
{
    return count < 128 ? ((ferry_bits)1 << count) - 1 : ~(ferry_bits)0;
}

static inline ferry_bits ferry_number_bits(const ferry_number_format *format, const char *number)
{
    bool swap = format->big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    if (format->size == 8) {
        uint64_t word;
        memcpy(&word, number, 8);
        return swap ? __builtin_bswap64(word) : word;
    }
    if (format->size == 4) {
        uint32_t word;
        memcpy(&word, number, 4);
        return swap ? __builtin_bswap32(word) : word;
    }
    ferry_bits bits = 0;
    for (size_t i = 0; i < format->size; i++) {
        bits = bits << 8 | (unsigned char)number[format->big_endian ? i : format->size - 1 - i];
    }
    return bits;
}

/* Returns an integer's magnitude. */
static inline ferry_bits ferry_numeric_integer_decode(const ferry_number_format *format,
                                                      const char *number, bool *negative)
{
    ferry_bits mask = ferry_bits_mask(format->digits);
    ferry_bits bits = ferry_number_bits(format, number) >> format->digits_at & mask;
    *negative = format->kind == FERRY_NUMBER_SIGNED && bits > mask >> 1;
    return *negative ? -bits & mask : bits;
}

ferry_float ferry_float_decode(const ferry_number_format *format, const char *number);

/* The value of a finite float. */
ferry_quad ferry_float_value(ferry_float number);

/* How many of `format`'s steps a finite float lies from zero. */
ferry_bits ferry_float_steps(const ferry_number_format *format, ferry_float number);

/* The digits after a float's point. */
static inline int ferry_float_fraction(const ferry_number_format *format)
{
    return format->digits - format->explicit_one;
}

/* Whether a double holds every number of a format and, for integers, every difference. */
bool ferry_number_fits_double(const ferry_number_format *format);

/* Converts numbers of such a format. NaN payloads are not kept. */
void ferry_number_widen(const ferry_number_format *format, ferry_strided numbers, size_t count,
                        double *values);

/* Builds a function for each of the processors that differ in what matters here. */
#ifdef __x86_64__
#define FERRY_VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define FERRY_VECTORISED
#endif

#endif
