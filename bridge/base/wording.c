#include "base/wording.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LIST_WIDTH 140

static const char *cutting_command;

void ferry_wording_cut_for(const char *command)
{
    cutting_command = command;
}

size_t ferry_wording_most(size_t usual)
{
    return cutting_command ? usual : SIZE_MAX;
}

char *ferry_wording_list(const ferry_strings *items)
{
    ferry_text text = {0};
    for (size_t i = 0; i < items->count; i++) {
        bool last = i + 1 == items->count;
        if (i && !last && text.length + strlen(items->items[i]) > ferry_wording_most(LIST_WIDTH)) {
            ferry_text_printf(&text, " and %s more (ferry %s --all lists them)",
                              ferry_grouped(items->count - i).digits, cutting_command);
            break;
        }
        ferry_text_printf(&text, "%s%s", !i ? "" : last ? " and " : ", ", items->items[i]);
    }
    return ferry_text_take(&text);
}

const char *ferry_wording_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

char *ferry_wording_values(uint64_t values, uint64_t inexact)
{
    return ferry_format("%s value%s, %s%s", ferry_grouped(values).digits,
                        ferry_wording_plural(values), inexact ? ferry_grouped(inexact).digits : "",
                        inexact ? " of them only within the tolerance" : "bit-identical");
}

char *ferry_wording_numbers(uint64_t numbers, uint64_t inexact, const int digits[2],
                            uint64_t ignored_lines)
{
    ferry_text text = {0};
    ferry_text_printf(&text, "%s number%s", ferry_grouped(numbers).digits,
                      ferry_wording_plural(numbers));
    if (!digits[1]) {
        ferry_text_add(&text, " with no digits but those of integers and zeros");
    } else if (digits[0] == digits[1]) {
        ferry_text_printf(&text, " printed with %d digit%s", digits[1], digits[1] > 1 ? "s" : "");
    } else {
        ferry_text_printf(&text, " printed with %d to %d digits", digits[0], digits[1]);
    }
    ferry_text_printf(&text, ", %s%s", inexact ? ferry_grouped(inexact).digits : "",
                      inexact ? " of them only within the tolerance" : "equal as printed");
    if (ignored_lines) {
        ferry_text_printf(&text, "; %s line%s ignored", ferry_grouped(ignored_lines).digits,
                          ferry_wording_plural(ignored_lines));
    }
    return ferry_text_take(&text);
}

void ferry_wording_line(ferry_text *text, const char *label, const char *format, ...)
{
    ferry_text body = {0};
    va_list arguments;
    va_start(arguments, format);
    ferry_text_vprintf(&body, format, arguments);
    va_end(arguments);

    ferry_text_add(text, label);
    for (const char *at = ferry_text_view(&body); *at; at++) {
        bool control = (unsigned char)*at < ' ' && !ferry_starts_with(at, "\n  ");
        ferry_text_append(text, control ? "?" : at, 1);
    }
    ferry_text_add(text, "\n");
    free(body.data);
}

ferry_duration ferry_wording_duration(double ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    for (; ns >= 999.5 && unit + 1 < FERRY_COUNT_OF(units); unit++) {
        ns /= 1000;
    }
    ferry_duration duration;
    snprintf(duration.text, sizeof duration.text, "%.*f %s", ns < 9.995 ? 2 : ns < 99.95, ns,
             units[unit]);
    return duration;
}
