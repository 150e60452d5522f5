/* Floats of 16 bits. */
#ifndef FERRY_NUMERIC_SHORT_H
#define FERRY_NUMERIC_SHORT_H

#include <stdint.h>

/* A format is the number of bits in its fraction. */
enum {
    FERRY_SHORT_F16 = 10,
    FERRY_SHORT_BF16 = 7
};

/* In the order of ferry_ptx_rounding. */
enum {
    FERRY_SHORT_NEAREST,
    FERRY_SHORT_ZERO,
    FERRY_SHORT_DOWN,
    FERRY_SHORT_UP
};

/* Both make a NaN quiet, and keep its sign and the top of its payload. Bits above 16 are ignored.
 */
double ferry_short_widen(uint64_t bits, int format);
uint64_t ferry_short_narrow(double value, int format, uint64_t rounding);

#endif
