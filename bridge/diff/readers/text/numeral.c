#include "diff/readers/text/numeral.h"

#include "base/status.h"

#include <endian.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MANTISSA_DIGITS = 19,
    LONGEST_EXPONENT = 4,
    LONGEST_COLUMN = 40,
    LEAST_POWER = -307, /* with these, any mantissa gives a normal double */
    MOST_POWER = 288
};

static bool is_sign(char c)
{
    return (c == '-') | (c == '+'); /* signs come at random, so a branch would be slow */
}

/* Stops past the longest numeral, so that endless digits are not read again and again. */
static size_t count_digits(const char *text)
{
    size_t count = 0;
    while (ferry_diff_is_digit(text[count]) && count <= FERRY_DIFF_LONGEST_NUMERAL) {
        count++;
    }
    return count;
}

static inline const char *take_digits(const char *at, const char *end, uint64_t *value)
{
    uint64_t sum = *value;
    for (; ferry_diff_is_digit(*at) && at < end; at++) {
        sum = sum * 10 + (uint64_t)(*at - '0');
    }
    *value = sum;
    return at;
}

/* The same, eight bytes at a time. It may go a few bytes past `end`. */
static inline const char *take_many_digits(const char *at, const char *end, uint64_t *value)
{
    static const uint32_t tens[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    for (int count = 8; count == 8 && ferry_diff_is_digit(*at) && at < end; at += count) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        word = le64toh(word) ^ 0x3030303030303030U;
        uint64_t others = ((word + 0x7676767676767676U) | word) & 0x8080808080808080U;
        count = others ? __builtin_ctzll(others) / 8 : 8;
        word <<= 64 - 8 * count;
        word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ffU;
        word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffffU;
        *value = *value * tens[count] + (uint32_t)(word * 10000 + (word >> 32));
    }
    return at;
}

/* The end of a NaN or an infinity, or NULL. */
__attribute__((noinline)) static const char *read_not_finite(const char *at,
                                                             ferry_diff_numeral *number)
{
    static const struct {
        const char *name;
        bool nan;
    } names[] = {{"nan", true},     {"inf", false},    {"infinity", false}, {"nanq", true},
                 {"nans", true},    {"qnan", true},    {"snan", true},      {"1.#inf", false},
                 {"1.#qnan", true}, {"1.#snan", true}, {"1.#ind", true}};
    for (size_t i = 0; i < FERRY_COUNT_OF(names); i++) {
        size_t length = strlen(names[i].name);
        if ((*at | 32) != *names[i].name || strncasecmp(at, names[i].name, length) != 0) {
            continue;
        }
        const char *end = at + length;
        end += *at == '1' ? count_digits(end) : 0;
        if (ferry_diff_is_letter(*end) || ferry_diff_is_digit(*end)) {
            continue;
        }
        const char *close = end + 1;
        while (*end == '(' && close < end + LONGEST_COLUMN &&
               (ferry_diff_is_letter(*close) || ferry_diff_is_digit(*close))) {
            close++;
        }
        number->kind = names[i].nan ? FERRY_DIFF_NAN : FERRY_DIFF_INFINITY;
        return names[i].nan && *end == '(' && *close == ')' ? close + 1 : end;
    }
    return NULL;
}

/* As in L-inf, and inf norm. */
static bool names_a_norm(const char *text, const char *end)
{
    return ferry_diff_is_letter(text[text[-1] == '-' ? -2 : -1]) ||
           ((*end == ' ' || *end == '-') && strncasecmp(end + 1, "norm", 4) == 0);
}

static int hex_digit(char c)
{
    return ferry_diff_is_digit(c)               ? c - '0'
           : (c | 32) >= 'a' && (c | 32) <= 'f' ? (c | 32) - 'a' + 10
                                                : -1;
}

/* The end of an exponent's sign and `count` digits. */
static inline const char *take_exponent(const char *at, size_t count, ferry_diff_numeral *number)
{
    uint64_t value = 0;
    const char *first = at + is_sign(*at);
    const char *end = take_digits(first, first + count, &value);
    number->exponent += (1 - 2 * (*at == '-')) * (int)value;
    number->kind = FERRY_DIFF_REAL;
    return end;
}

/* `at` follows the 0x. One of more than 64 bits is a word. */
__attribute__((noinline)) static const char *read_hexadecimal(const char *at,
                                                              ferry_diff_numeral *number)
{
    const char *start = at;
    bool point = false;
    for (; (hex_digit(*at) >= 0 || (*at == '.' && !point)) && at < start + LONGEST_COLUMN; at++) {
        if (*at == '.') {
            point = true;
        } else if (number->mantissa >> 60) {
            return NULL;
        } else {
            number->mantissa = number->mantissa << 4 | (uint64_t)hex_digit(*at);
            number->exponent -= point ? 4 : 0;
        }
    }
    size_t count = (*at | 32) == 'p' ? count_digits(at + 1 + is_sign(at[1])) : 0;
    if (count > LONGEST_EXPONENT || (point && !count)) {
        return NULL;
    }
    at = count ? take_exponent(at + 1, count, number) : at;
    number->hexadecimal = true;
    number->digits = number->mantissa ? DBL_DECIMAL_DIG : 0; /* %a leaves nothing out */
    return ferry_diff_is_letter(*at) || ferry_diff_is_digit(*at) ? NULL : at;
}

/* In 1.23452.3456, the second number fills its column. If the first one's column is as wide, that
 * tells how many digits are its own. The second must then have as many. Returns 0 if it has not. */
static size_t split_fixed(const char *point, const char *next_point, size_t before_point)
{
    size_t between = (size_t)(next_point - point - 1), after = count_digits(next_point + 1);
    size_t decimals =
        between > before_point + 1 && between < LONGEST_COLUMN ? between - before_point : 0;
    bool last = next_point[1 + after] != '.';
    return after == (last ? decimals : between) ? decimals : 0;
}

/* In 1.0E+002.0E+00, the last of the exponent's `count` digits begins the next number. */
static size_t split_exponent(const char *digits, size_t count)
{
    const char *after = digits + count + 1 + count_digits(digits + count + 1);
    size_t bare = is_sign(*after) && after[1] != '0' ? count_digits(after + 1) : 0;
    bool scientific = (ferry_diff_is_exponent_mark(*after) && is_sign(after[1])) ||
                      (bare >= 3 && bare == 3U + (after[1 + bare] == '.'));
    return !scientific || count < 2 ? 0 : count == 2 ? 2 : count - 1;
}

static bool goes_on_with_point(const char *at)
{
    return *at == '.' && ferry_diff_is_digit(at[1]);
}

/* `at` follows a mantissa. Fortran drops the letter for an exponent of three digits, as in
 * 0.1-100. Gives the end of the number, or NULL. */
static const char *read_exponent(const char *at, bool scientific, ferry_diff_numeral *number)
{
    bool marked = ferry_diff_is_exponent_mark(*at);
    const char *digits = at + marked + is_sign(at[marked]);
    size_t count = count_digits(digits);
    bool touches = goes_on_with_point(digits + count);
    if (!count || (!marked && (!scientific || *digits == '0' || count != 3U + touches))) {
        return at;
    }
    count = touches ? split_exponent(digits, count) : count;
    if (!count || count > LONGEST_EXPONENT) {
        return marked ? NULL : at;
    }
    return take_exponent(at + marked, count, number);
}

/* Letters may follow a number, as its unit. With digits among them, it is all one name. */
static bool begins_a_name(const char *text, const char *end)
{
    if (*end == '.') {
        return ferry_diff_is_letter(end[1]);
    }
    const char *after = end;
    while (ferry_diff_is_letter(*after) && after < end + LONGEST_COLUMN) {
        after++;
    }
    size_t plain = count_digits(text);
    bool like_a_hash = ferry_diff_is_letter(text[plain]) && ferry_diff_is_digit(text[plain + 1]);
    return ferry_diff_is_digit(*after) || like_a_hash;
}

static const char *read_decimal(const char *start, size_t lead, ferry_diff_numeral *number)
{
    const char *limit = start + FERRY_DIFF_LONGEST_NUMERAL, *first = start;
    while (*first == '0' && first < limit) {
        first++;
    }
    const char *point = take_digits(first, limit, &number->mantissa), *at = point;
    number->digits = (int)(point - first);
    if (*point == '.') {
        uint64_t whole = number->mantissa;
        for (first = point + 1; !number->digits && *first == '0' && first < limit; first++) {
        }
        at = take_many_digits(first, limit, &number->mantissa);
        if (goes_on_with_point(at)) {
            size_t decimals = split_fixed(point, at, lead + (size_t)(point - start));
            if (!decimals) {
                return NULL;
            }
            at = point + 1 + decimals;
            first = first < at ? first : at;
            number->mantissa = whole;
            take_digits(first, at, &number->mantissa);
        }
        number->digits += (int)(at - first);
        number->exponent = (int)(point + 1 - at);
        number->kind = number->exponent ? FERRY_DIFF_REAL : FERRY_DIFF_WHOLE;
    }
    if ((*at == ',' || (unsigned char)*at <= ' ') && at < limit - 1) {
        return at;
    }
    if (ferry_diff_is_exponent_mark(*at) || is_sign(*at)) {
        at = read_exponent(at, number->exponent && point - start <= 1, number);
    }
    if (!at || at >= limit - 1) {
        return NULL;
    }
    return (ferry_diff_is_letter(*at) || *at == '.') && begins_a_name(start, at) ? NULL : at;
}

bool ferry_diff_numeral_read(const char *text, size_t blanks, ferry_diff_numeral *number)
{
    const char *at = text + is_sign(*text), *end;
    *number = (ferry_diff_numeral){.negative = *text == '-', .text = text};
    if (!ferry_diff_is_digit(*at) && !goes_on_with_point(at)) {
        end = read_not_finite(at, number);
        end = end && names_a_norm(text, end) ? NULL : end;
    } else if (*at == '0' && (at[1] | 32) == 'x' && hex_digit(at[2]) >= 0) {
        end = read_hexadecimal(at + 2, number);
    } else {
        end = read_decimal(at, blanks + (size_t)(at - text), number);
        end = end && *end == '#' && end[-1] == '.' ? read_not_finite(at, number) : end;
    }
    number->length = end ? (size_t)(end - text) : 0;
    return end != NULL;
}

/* Writes the significant digits of a decimal without its last zeros, and gives their exponent. */
static int spell_digits(const ferry_diff_numeral *number, char *digits)
{
    int count = 0, exponent = number->exponent;
    for (const char *at = number->text; count < number->digits; at++) {
        if (ferry_diff_is_digit(*at) && (count || *at != '0')) {
            digits[count++] = *at;
        }
    }
    for (; count && digits[count - 1] == '0'; count--) {
        exponent++;
    }
    digits[count] = '\0';
    return count ? exponent : 0;
}

__attribute__((noinline)) static double convert_slowly(const ferry_diff_numeral *number)
{
    char text[FERRY_DIFF_LONGEST_NUMERAL + 16] = "0";
    int exponent = spell_digits(number, text + 1);
    snprintf(text + strlen(text), 14, "e%d", exponent);
    return strtod(text, NULL);
}

/* A power of ten is about digits * 2^exponent. */
typedef struct {
    uint64_t digits;
    int exponent;
} power;

__attribute__((noinline)) static power find_power(int exponent)
{
    char text[16];
    power found;
    snprintf(text, sizeof text, "1e%d", exponent);
    found.digits = (uint64_t)ldexpl(frexpl(strtold(text, NULL), &found.exponent), 64);
    return found;
}

static const power *power_of_ten(int exponent)
{
    static power powers[MOST_POWER - LEAST_POWER + 1];
    power *found = &powers[exponent - LEAST_POWER];
    if (!found->digits) {
        *found = find_power(exponent);
    }
    return found;
}

/* The top 64 bits of the product are within a few units of the truth. Unless that is too near a
 * tie, they round to the right 53. */
static inline double convert(const ferry_diff_numeral *number)
{
    _Static_assert(LDBL_MANT_DIG >= 64, "the powers of ten need 64 bits");
    if (number->digits > MANTISSA_DIGITS || number->exponent < LEAST_POWER ||
        number->exponent > MOST_POWER) {
        return convert_slowly(number);
    }
    const power *ten = power_of_ten(number->exponent);
    int shift = __builtin_clzll(number->mantissa);
    uint64_t top = (uint64_t)(((unsigned __int128)(number->mantissa << shift) * ten->digits) >> 64);
    int short_by = !(top >> 63);
    top <<= short_by;
    uint64_t rest = top & 0x7ff;
    if (rest - (0x400 - 8) <= 16) {
        return convert_slowly(number);
    }
    /* The mantissa's leading one adds 1 to the exponent, and rounding may carry into it too. */
    int exponent = ten->exponent - shift - short_by + 63 + (DBL_MAX_EXP - 1) - 1;
    uint64_t bits = ((uint64_t)exponent << 52) + (top >> 11) + (rest > 0x400);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static long double exact_hexadecimal(const ferry_diff_numeral *number)
{
    return ldexpl((long double)number->mantissa, number->exponent);
}

double ferry_diff_numeral_convert(const ferry_diff_numeral *number)
{
    double size = number->kind == FERRY_DIFF_NAN        ? NAN
                  : number->kind == FERRY_DIFF_INFINITY ? INFINITY
                  : !number->digits                     ? 0
                  : number->hexadecimal                 ? (double)exact_hexadecimal(number)
                                                        : convert(number);
    return copysign(size, 1 - 2 * number->negative);
}

static bool equals_hexadecimal(const ferry_diff_numeral *hex, const ferry_diff_numeral *other)
{
    if (other->hexadecimal) {
        return exact_hexadecimal(hex) == exact_hexadecimal(other);
    }
    if (other->kind == FERRY_DIFF_WHOLE) {
        return other->digits <= MANTISSA_DIGITS && exact_hexadecimal(hex) == other->mantissa;
    }
    char digits[FERRY_DIFF_LONGEST_NUMERAL + 1];
    spell_digits(other, digits);
    return strlen(digits) <= DBL_DECIMAL_DIG && exact_hexadecimal(hex) == convert(other);
}

bool ferry_diff_numeral_equal(const ferry_diff_numeral *a, const ferry_diff_numeral *b)
{
    if (a->negative != b->negative || a->kind > FERRY_DIFF_REAL || b->kind > FERRY_DIFF_REAL) {
        return a->negative == b->negative && a->kind == b->kind;
    }
    if (!a->digits || !b->digits) {
        return a->digits == b->digits;
    }
    if (a->hexadecimal || b->hexadecimal) {
        return a->hexadecimal ? equals_hexadecimal(a, b) : equals_hexadecimal(b, a);
    }
    if (a->exponent == b->exponent && a->mantissa != b->mantissa) {
        return false;
    }
    char digits[2][FERRY_DIFF_LONGEST_NUMERAL + 1];
    return spell_digits(a, digits[0]) == spell_digits(b, digits[1]) &&
           strcmp(digits[0], digits[1]) == 0;
}
