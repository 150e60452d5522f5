/* Numbers as C and Fortran print them. */
#ifndef FERRY_DIFF_READERS_TEXT_NUMERAL_H
#define FERRY_DIFF_READERS_TEXT_NUMERAL_H

#include <float.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    FERRY_DIFF_LONGEST_NUMERAL = 1024, /* in bytes; a longer one is a word */
    FERRY_DIFF_NUMERAL_PADDING = 8     /* so many bytes may be read from a text's NUL on */
};

typedef struct {
    enum {
        FERRY_DIFF_WHOLE, /* no digit after a point, and no exponent */
        FERRY_DIFF_REAL,
        FERRY_DIFF_INFINITY,
        FERRY_DIFF_NAN
    } kind;
    bool negative;
    bool hexadecimal;
    int digits;        /* the significant ones, in decimal */
    int exponent;      /* of ten; for a hexadecimal one, of two */
    uint64_t mantissa; /* all of its digits, if they are at most 19 */
    const char *text;
    size_t length;
} ferry_diff_numeral;

/* Reads the number that `text` begins with. False if it begins with none, or with something that
 * only starts like one, such as 1.2.3 or 3e5f1a. `text` has a NUL somewhere after that, and two
 * bytes before it. `blanks` precede it, and tell where fixed columns end if they touch. */
bool ferry_diff_numeral_read(const char *text, size_t blanks, ferry_diff_numeral *number);

/* The nearest double, which may be zero or infinite. For one thread only. */
double ferry_diff_numeral_convert(const ferry_diff_numeral *number);

/* The same, and faster for a short decimal: a division of two exact doubles is rounded once. */
static inline double ferry_diff_numeral_value(const ferry_diff_numeral *number)
{
    static const double tens[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                  1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                  1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    static const double signs[] = {1, -1};
    unsigned decimals = (unsigned)-number->exponent;
    if (number->digits > DBL_DIG || decimals >= sizeof tens / sizeof *tens ||
        number->kind > FERRY_DIFF_REAL || number->hexadecimal) {
        return ferry_diff_numeral_convert(number);
    }
    return (double)(int64_t)number->mantissa / tens[decimals] * signs[number->negative];
}

/* Whether two numbers are exactly equal, whatever their spelling and however long. The signs of
 * zeros and NaNs count. A hexadecimal double equals the decimals of up to 17 digits that round to
 * it. */
bool ferry_diff_numeral_equal(const ferry_diff_numeral *a, const ferry_diff_numeral *b);

static inline bool ferry_diff_is_digit(char c)
{
    return (unsigned char)(c - '0') < 10;
}

/* Underscores count, and so does all that is not ASCII. */
static inline bool ferry_diff_is_letter(char c)
{
    return (unsigned char)((c | 32) - 'a') < 26 || c == '_' || (unsigned char)c >= 128;
}

/* The letters that stand before an exponent. */
static inline bool ferry_diff_is_exponent_mark(char c)
{
    return (c | 32) == 'e' || (c | 32) == 'd' || (c | 32) == 'q';
}

#endif
