#include "numeric/compare_number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

ferry_number_format ferry_number_ieee(size_t size)
{
    return ferry_number_float(size, false);
}

ferry_number_format ferry_number_float(size_t size, bool is_bfloat)
{
    uint8_t exponent = size == 4 || is_bfloat ? 8 : size == 2 ? 5 : size == 8 ? 11 : 15;
    uint8_t digits = (uint8_t)(8 * size - 1 - exponent);
    return (ferry_number_format){.kind = FERRY_NUMBER_FLOAT,
                                 .size = (uint8_t)size,
                                 .digits = digits,
                                 .sign_at = (uint8_t)(8 * size - 1),
                                 .exponent_at = digits,
                                 .exponent_digits = exponent,
                                 .bias = (1 << (exponent - 1)) - 1};
}

bool ferry_number_same_format(const ferry_number_format *a, const ferry_number_format *b)
{
    return a->kind == b->kind && a->size == b->size && a->big_endian == b->big_endian &&
           a->digits_at == b->digits_at && a->digits == b->digits && a->sign_at == b->sign_at &&
           a->exponent_at == b->exponent_at && a->exponent_digits == b->exponent_digits &&
           a->explicit_one == b->explicit_one && a->bias == b->bias && a->top == b->top;
}

static bool is_ieee(const ferry_number_format *format, size_t size)
{
    ferry_number_format ieee = ferry_number_ieee(size);
    ieee.big_endian = format->big_endian;
    return ferry_number_same_format(format, &ieee);
}

ferry_float ferry_float_decode(const ferry_number_format *format, const char *number)
{
    ferry_bits bits = ferry_number_bits(format, number);
    int top = (1 << format->exponent_digits) - 1;
    int exponent = (int)(bits >> format->exponent_at & (unsigned)top);
    int fraction = ferry_float_fraction(format);
    ferry_float decoded = {.negative = bits >> format->sign_at & 1,
                           .digits = bits >> format->digits_at & ferry_bits_mask(format->digits)};
    if (exponent == top && format->top == FERRY_TOP_ONE_NAN &&
        decoded.digits == ferry_bits_mask(format->digits)) {
        return (ferry_float){FERRY_FLOAT_NAN, decoded.negative, 0, (ferry_bits)1 << 127};
    }
    if (exponent == top && format->top == FERRY_TOP_NOT_FINITE) {
        decoded.digits = decoded.digits << (127 - fraction) << 1;
        decoded.class = decoded.digits ? FERRY_FLOAT_NAN : FERRY_FLOAT_INFINITE;
        return decoded;
    }
    if (exponent && !format->explicit_one) {
        decoded.digits |= (ferry_bits)1 << fraction;
    }
    decoded.exponent = (exponent ? exponent : 1) - format->bias - fraction;
    return decoded;
}

static ferry_quad power_of_two(int exponent)
{
    ferry_bits bits = (ferry_bits)(exponent + 16383) << 112;
    ferry_quad power;
    memcpy(&power, &bits, sizeof power);
    return power;
}

ferry_quad ferry_float_value(ferry_float number)
{
    /* In two steps, since the exponent of a subnormal is that of no normal number. */
    int half = number.exponent / 2;
    ferry_quad magnitude =
        (ferry_quad)number.digits * power_of_two(half) * power_of_two(number.exponent - half);
    return number.negative ? -magnitude : magnitude;
}

ferry_bits ferry_float_steps(const ferry_number_format *format, ferry_float number)
{
    if (!number.digits) {
        return 0;
    }
    uint64_t high = (uint64_t)(number.digits >> 64);
    int top = high ? 127 - __builtin_clzll(high) : 63 - __builtin_clzll((uint64_t)number.digits);
    int fraction = ferry_float_fraction(format);
    int binade = top + number.exponent - (1 - format->bias);
    binade = binade > 0 ? binade : 0;
    int shift = number.exponent - (binade + 1 - format->bias - fraction);
    ferry_bits within = shift >= 0     ? number.digits << shift
                        : shift > -128 ? number.digits >> -shift
                                       : 0;
    return ((ferry_bits)binade << fraction) + within;
}

bool ferry_number_fits_double(const ferry_number_format *format)
{
    if (format->kind != FERRY_NUMBER_FLOAT) {
        return format->digits <= 32;
    }
    return ferry_float_fraction(format) < DBL_MANT_DIG && format->bias < DBL_MAX_EXP &&
           (1 << format->exponent_digits) - 1 - format->bias <= DBL_MAX_EXP;
}

static double to_double(ferry_float number)
{
    double magnitude = number.class == FERRY_FLOAT_NAN ? NAN
                       : number.class == FERRY_FLOAT_INFINITE
                           ? INFINITY
                           : ldexp((double)(uint64_t)number.digits, number.exponent);
    return number.negative ? -magnitude : magnitude;
}

/* Inlined with constants for all but the count, so that the compiler can vectorise it. */
static inline __attribute__((always_inline)) void widen_ieee(const char *restrict data,
                                                             size_t stride, size_t size, bool swap,
                                                             size_t count, double *restrict values)
{
    for (size_t i = 0; i < count && size == 8; i++) {
        uint64_t word;
        memcpy(&word, data + i * stride, 8);
        word = swap ? __builtin_bswap64(word) : word;
        memcpy(&values[i], &word, 8);
    }
    for (size_t i = 0; i < count && size == 4; i++) {
        uint32_t word;
        float value;
        memcpy(&word, data + i * stride, 4);
        word = swap ? __builtin_bswap32(word) : word;
        memcpy(&value, &word, 4);
        values[i] = value;
    }
}

FERRY_VECTORISED static void widen_packed(const char *data, size_t size, bool swap, size_t count,
                                          double *values)
{
    if (size == 8 && swap) {
        widen_ieee(data, 8, 8, true, count, values);
    } else if (size == 8) {
        memcpy(values, data, 8 * count);
    } else if (swap) {
        widen_ieee(data, 4, 4, true, count, values);
    } else {
        widen_ieee(data, 4, 4, false, count, values);
    }
}

/* Moves each number to the top of 32 bits, where flipping the sign bit makes unsigned ones signed.
 */
static inline __attribute__((always_inline)) void widen_words(const char *restrict data,
                                                              size_t size, bool swap,
                                                              bool is_signed, size_t count,
                                                              double *restrict values)
{
    int spare = 32 - 8 * (int)size;
    uint32_t flip = is_signed ? 0 : 1u << 31;
    double offset = flip >> spare;
    for (size_t i = 0; i < count; i++) {
        uint32_t word = (unsigned char)data[i * size];
        if (size == 2) {
            uint16_t half;
            memcpy(&half, data + 2 * i, 2);
            word = swap ? __builtin_bswap16(half) : half;
        } else if (size == 4) {
            memcpy(&word, data + 4 * i, 4);
            word = swap ? __builtin_bswap32(word) : word;
        }
        values[i] = ((int32_t)(word << spare ^ flip) >> spare) + offset;
    }
}

FERRY_VECTORISED static void widen_integers(const ferry_number_format *format,
                                            ferry_strided numbers, bool swap, size_t count,
                                            double *values)
{
    bool is_signed = format->kind == FERRY_NUMBER_SIGNED;
    size_t packed =
        numbers.stride == format->size && format->digits == 8 * format->size ? format->size : 0;
    if (packed == 1) {
        widen_words(numbers.data, 1, false, is_signed, count, values);
    } else if (packed == 2) {
        widen_words(numbers.data, 2, swap, is_signed, count, values);
    } else if (packed == 4) {
        widen_words(numbers.data, 4, swap, is_signed, count, values);
    } else {
        for (size_t i = 0; i < count; i++) {
            bool negative;
            int64_t magnitude = (int64_t)ferry_numeric_integer_decode(
                format, numbers.data + i * numbers.stride, &negative);
            values[i] = (double)(negative ? -magnitude : magnitude);
        }
    }
}

void ferry_number_widen(const ferry_number_format *format, ferry_strided numbers, size_t count,
                        double *values)
{
    bool swap = format->big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    if (format->kind != FERRY_NUMBER_FLOAT) {
        widen_integers(format, numbers, swap, count, values);
    } else if (!is_ieee(format, 8) && !is_ieee(format, 4)) {
        for (size_t i = 0; i < count; i++) {
            values[i] = to_double(ferry_float_decode(format, numbers.data + i * numbers.stride));
        }
    } else if (numbers.stride == format->size) {
        widen_packed(numbers.data, format->size, swap, count, values);
    } else {
        widen_ieee(numbers.data, numbers.stride, format->size, swap, count, values);
    }
}

static double finite_magnitude(const ferry_number_format *format, const char *number)
{
    bool negative;
    if (format->kind != FERRY_NUMBER_FLOAT) {
        return (double)ferry_numeric_integer_decode(format, number, &negative);
    }
    ferry_float decoded = ferry_float_decode(format, number);
    double size =
        decoded.class == FERRY_FLOAT_FINITE ? fabs((double)ferry_float_value(decoded)) : 0;
    return size < DBL_MAX ? size : DBL_MAX; /* not fmin: libferry.so does without libm */
}

static bool is_mark(double magnitude, const ferry_marks *marks)
{
    bool found = marks->most_valid > 0 && magnitude > marks->most_valid;
    for (size_t i = 0; i < marks->count; i++) {
        found |= fabs(magnitude - marks->items[i]) <= FLT_EPSILON * magnitude;
    }
    return found;
}

double ferry_number_largest(const ferry_number_format *format, ferry_strided numbers, size_t count,
                            const ferry_marks *marks)
{
    bool narrow = ferry_number_fits_double(format);
    double values[FERRY_COMPARE_BLOCK];
    double largest = 0;
    while (count) {
        size_t some = count < FERRY_COMPARE_BLOCK ? count : FERRY_COMPARE_BLOCK;
        if (narrow) {
            ferry_number_widen(format, numbers, some, values);
        }
        for (size_t i = 0; i < some; i++) {
            double magnitude = narrow ? fabs(values[i])
                                      : finite_magnitude(format, numbers.data + i * numbers.stride);
            if (magnitude > largest && magnitude <= DBL_MAX && !is_mark(magnitude, marks)) {
                largest = magnitude;
            }
        }
        numbers.data += some * numbers.stride;
        count -= some;
    }
    return largest;
}

static ferry_number_text show_integer(const ferry_number_format *format, const char *number)
{
    ferry_number_text shown;
    char *end = shown.text + sizeof shown.text;
    char *at = end;
    bool negative;
    ferry_bits magnitude = ferry_numeric_integer_decode(format, number, &negative);
    *--at = '\0';
    do {
        *--at = (char)('0' + (int)(magnitude % 10));
    } while (magnitude /= 10);
    if (negative) {
        *--at = '-';
    }
    memmove(shown.text, at, (size_t)(end - at));
    return shown;
}

ferry_number_text ferry_number_show(const ferry_number_format *format, const void *number)
{
    if (format->kind != FERRY_NUMBER_FLOAT) {
        return show_integer(format, number);
    }
    ferry_number_text shown;
    ferry_float decoded = ferry_float_decode(format, number);
    const char *sign = decoded.negative ? "-" : "";
    if (decoded.class == FERRY_FLOAT_NAN && decoded.digits != (ferry_bits)1 << 127) {
        uint64_t payload = (uint64_t)(decoded.digits >> (128 - ferry_float_fraction(format)));
        snprintf(shown.text, sizeof shown.text, "%sNaN(0x%llx)", sign, (unsigned long long)payload);
    } else if (decoded.class != FERRY_FLOAT_FINITE) {
        snprintf(shown.text, sizeof shown.text, "%s%s", sign, decoded.digits ? "NaN" : "Inf");
    } else {
        long double value = (long double)ferry_float_value(decoded);
        int width = ferry_float_fraction(format) + 1;
        for (int digits = width > FLT_MANT_DIG ? DBL_DIG : FLT_DIG; digits <= LDBL_DIG + 3;
             digits++) {
            snprintf(shown.text, sizeof shown.text, "%.*Lg", digits, value);
            if ((width <= FLT_MANT_DIG && strtof(shown.text, NULL) == value) ||
                (width <= DBL_MANT_DIG && strtod(shown.text, NULL) == value) ||
                strtold(shown.text, NULL) == value) {
                break;
            }
        }
    }
    return shown;
}
