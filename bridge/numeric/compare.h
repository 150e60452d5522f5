/* Comparing arrays of numbers.
 *
 * Without a tolerance, numbers match only if they are identical: -0 is not +0, and a NaN matches
 * only a NaN of the same sign and payload. With any tolerance, even 0, they are compared by value:
 * -0 is +0, and a NaN matches any NaN. An infinity only ever matches the same infinity, and no
 * tolerance excuses a NaN or an infinity against a number. Subnormals are ordinary numbers. */
#ifndef FERRY_NUMERIC_COMPARE_H
#define FERRY_NUMERIC_COMPARE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How a number is stored. Positions count bits from the least significant. */
typedef struct {
    enum {
        FERRY_NUMBER_SIGNED,
        FERRY_NUMBER_UNSIGNED,
        FERRY_NUMBER_FLOAT
    } kind;
    uint8_t size; /* in bytes, up to 16 */
    bool big_endian;
    uint8_t digits_at; /* an integer's bits, or a float's mantissa */
    uint8_t digits;
    uint8_t sign_at; /* the rest is for floats, none wider than IEEE binary128 */
    uint8_t exponent_at;
    uint8_t exponent_digits;
    bool explicit_one; /* the mantissa holds its leading 1, as in x87's long double */
    int32_t bias;
    enum {
        FERRY_TOP_NOT_FINITE, /* what the greatest exponent holds: as in IEEE 754, */
        FERRY_TOP_ONE_NAN,    /* numbers and, where all digits are 1, a NaN, as in FP8's E4M3, */
        FERRY_TOP_FINITE      /* or only numbers, as in FP6 and FP4 */
    } top;
} ferry_number_format;

/* IEEE 754's format of 2, 4, 8 or 16 bytes, little-endian. */
ferry_number_format ferry_number_ieee(size_t size);
/* The same, or bfloat16's. */
ferry_number_format ferry_number_float(size_t size, bool is_bfloat);
bool ferry_number_same_format(const ferry_number_format *a, const ferry_number_format *b);

/* The fewest digits that tell a number from its neighbours, up to those of a long double. */
typedef struct {
    char text[48];
} ferry_number_text;
ferry_number_text ferry_number_show(const ferry_number_format *format, const void *number);

typedef struct {
    const char *data;
    size_t stride; /* in bytes; nothing need be aligned */
} ferry_strided;

/* The magnitudes that stand for missing data in a field, such as NetCDF's 9.97e36. */
typedef struct {
    double items[32];
    size_t count;
    double most_valid; /* if not 0, all above it do too */
} ferry_marks;

/* The largest finite magnitude that is not a mark, as near as an f32 can tell; or 0. */
double ferry_number_largest(const ferry_number_format *format, ferry_strided numbers, size_t count,
                            const ferry_marks *marks);

/* A pair of finite numbers passes if |a - b| meets any one of these. {0} asks for identity. */
typedef struct {
    bool by_value; /* some tolerance was given */
    double absolute;
    double relative;   /* of the larger of |a| and |b| */
    double of_first;   /* of |a| */
    double of_largest; /* of the largest magnitude in the field */
    uint64_t ulp;      /* floats only: steps in the more precise of the two formats */
    bool epsilon;      /* floats only: that format's epsilon, as an absolute error */
} ferry_tolerance;

/* A sum of numbers that are not negative, whose bits do not depend on the order of its terms. It
 * keeps the four highest of a fixed grid of 32-bit digits, with no carries between them. */
typedef struct {
    unsigned __int128 digits[4];
    int top; /* the place of digits[0] on the grid; 0 while empty */
} ferry_sum;

void ferry_sum_add(ferry_sum *sum, long double term);
void ferry_sum_merge(ferry_sum *sum, const ferry_sum *other);
long double ferry_sum_value(const ferry_sum *sum);

/* What comparisons found. Starts as {0}. */
typedef struct {
    uint64_t unequal; /* not identical */
    uint64_t failed;  /* of those, outside the tolerance */
    uint64_t wild;    /* of those, with a NaN or an infinity */
    struct {
        uint64_t finite; /* on both sides */
        uint64_t nan;    /* on both sides */
        uint64_t infinite;
    } census;
    /* Of |a - b|, over the pairs that are finite: */
    double worst;
    double worst_relative;
    ferry_sum sum;
    ferry_sum squares;
} ferry_tally;

/* Adds `more`, `times` over. A count stops at 2^63 - 1, so that failures never wrap round to none.
 */
static inline void ferry_count_add(uint64_t *count, uint64_t more, uint64_t times)
{
    unsigned __int128 total = *count + (unsigned __int128)more * times;
    *count = total < INT64_MAX ? (uint64_t)total : INT64_MAX;
}

/* Adds `other` to `tally`, `times` over. */
void ferry_tally_merge(ferry_tally *tally, const ferry_tally *other, uint64_t times);

typedef struct {
    ferry_number_format a, b; /* of the same kind */
    ferry_tolerance tolerance;
    double largest; /* the field's, for tolerance.of_largest */
} ferry_comparison;

enum {
    FERRY_COMPARE_BLOCK = 1024
};

/* Compares up to FERRY_COMPARE_BLOCK pairs, and returns how many fail. If any does, errors[i] is
 * negative where pair i passes, and else |a - b|, or infinity where one is not finite. The result
 * is the same on every processor, and in any floating-point mode. Thread-safe. */
size_t ferry_compare_block(const ferry_comparison *how, ferry_strided a, ferry_strided b,
                           size_t count, ferry_tally *tally, double errors[FERRY_COMPARE_BLOCK]);

#endif
