#include "base/device_printf.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_WIDTH = 4096 /* of a field, and its precision */
};

static int read_amount(const ferry_printf_values *values, const char **format)
{
    long amount;
    if (**format == '*') {
        amount = (int32_t)values->next(values->context, 4);
        ++*format;
    } else {
        amount = **format >= '0' && **format <= '9' ? strtol(*format, (char **)format, 10) : 0;
    }
    return amount > MOST_WIDTH ? MOST_WIDTH : amount < -MOST_WIDTH ? -MOST_WIDTH : (int)amount;
}

static unsigned long long extend(uint64_t value, unsigned bits, bool is_signed)
{
    uint64_t top = value << (64 - bits);
    return is_signed ? (uint64_t)((int64_t)top >> (64 - bits)) : top >> (64 - bits);
}

/* Formats the conversion that starts after a % at `start`, and gives its end. The host's printf
 * sees only a specification that is rebuilt here. */
static const char *convert(const ferry_printf_values *values, const char *start, ferry_text *text)
{
    int flag_count = (int)strspn(start, "#0- +");
    const char *at = start + flag_count;
    int width = read_amount(values, &at);
    int precision = -1;
    if (*at == '.') {
        at++;
        precision = read_amount(values, &at);
    }
    size_t shorts = strspn(at, "h");
    size_t longs = strspn(at + shorts, "lzjt");
    at += shorts + longs;
    char kind = *at;
    if (!kind || !strchr("diouxXceEfFgGaAsp", kind)) {
        const char *end = kind ? at + 1 : at;
        ferry_text_printf(text, "%%%.*s", kind == '%' ? 0 : (int)(end - start), start);
        return end;
    }

    bool whole = strchr("diouxX", kind);
    uint64_t value = values->next(values->context, kind == 'c' || (whole && !longs) ? 4 : 8);
    char specification[24];
    snprintf(specification, sizeof specification, "%%%.*s*.*%s%c", flag_count < 8 ? flag_count : 8,
             start, whole ? "ll" : "", kind);
    if (whole) {
        unsigned bits = longs ? 64 : shorts == 0 ? 32 : shorts == 1 ? 16 : 8;
        ferry_text_printf(text, specification, width, precision,
                          extend(value, bits, kind == 'd' || kind == 'i'));
    } else if (kind == 's') {
        char *string = values->string(values->context, value);
        ferry_text_printf(text, specification, width, precision, value ? string : "(null)");
        free(string);
    } else if (kind == 'c') {
        ferry_text_printf(text, specification, width, precision, (int)value);
    } else if (kind == 'p') {
        ferry_text_printf(text, specification, width, precision, (void *)value);
    } else {
        double number;
        memcpy(&number, &value, sizeof number);
        ferry_text_printf(text, specification, width, precision, number);
    }
    return at + 1;
}

void ferry_printf_format(const char *format, const ferry_printf_values *values, ferry_text *text)
{
    for (const char *at = format; *at;) {
        size_t plain = strcspn(at, "%");
        ferry_text_append(text, at, plain);
        at = at[plain] ? convert(values, at + plain + 1, text) : at + plain;
    }
}
