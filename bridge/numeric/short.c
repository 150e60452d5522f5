#include "numeric/short.h"

#include <float.h>
#include <stdbool.h>
#include <string.h>

#define FRACTION (DBL_MANT_DIG - 1)
#define BIAS (DBL_MAX_EXP - 1)
#define QUIET (UINT64_C(1) << (FRACTION - 1))
#define INFINITE (UINT64_C(0x7ff) << FRACTION)

static double from_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

double ferry_short_widen(uint64_t bits, int format)
{
    int top = (1 << (15 - format)) - 1;
    int exponent = (int)(bits >> format) & top;
    uint64_t digits = bits & ((1U << format) - 1);
    uint64_t sign = (bits >> 15 & 1) << 63;
    if (exponent == top) {
        return from_bits(sign | INFINITE | (digits ? QUIET : 0) | digits << (FRACTION - format));
    }
    digits |= (uint64_t)(exponent > 0) << format;
    int scale = (exponent > 0 ? exponent : 1) - top / 2 - format;
    return (double)digits * from_bits(sign | (uint64_t)(scale + BIAS) << FRACTION);
}

uint64_t ferry_short_narrow(double value, int format, uint64_t rounding)
{
    uint64_t wide;
    memcpy(&wide, &value, sizeof wide);
    int top = (1 << (15 - format)) - 1;
    uint64_t infinity = (uint64_t)top << format;
    uint64_t sign = wide >> 63 << 15;
    uint64_t digits = wide & (2 * QUIET - 1);
    if ((wide & INFINITE) == INFINITE) {
        return sign | infinity | (digits ? digits | QUIET : 0) >> (FRACTION - format);
    }
    int exponent = (int)((wide & INFINITE) >> FRACTION) - BIAS + top / 2;
    digits |= wide & INFINITE ? 2 * QUIET : 0;
    int dropped = FRACTION - format + (exponent > 0 ? 0 : 1 - exponent);
    dropped = dropped < 63 ? dropped : 63;
    uint64_t bits = ((uint64_t)(exponent > 0 ? exponent - 1 : 0) << format) + (digits >> dropped);
    uint64_t rest = digits & ((UINT64_C(1) << dropped) - 1);
    bool goes_outwards = rounding == (sign ? FERRY_SHORT_DOWN : FERRY_SHORT_UP);
    if (rounding == FERRY_SHORT_NEAREST) {
        bits += rest + (bits & 1) > UINT64_C(1) << (dropped - 1);
    } else {
        bits += goes_outwards && rest;
        infinity -= !goes_outwards;
    }
    return sign | (bits < infinity ? bits : infinity);
}
