#include "base/escape.h"

#include <string.h>

static const char base64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void ferry_escape_markup(ferry_text *text, const char *string)
{
    for (const char *at = string; *at;) {
        size_t length = ferry_utf8_length(at);
        bool allowed = length && ((unsigned char)*at >= ' ' || *at == '\n') &&
                       !ferry_starts_with(at, "\xef\xbf\xbe") &&
                       !ferry_starts_with(at, "\xef\xbf\xbf");
        if (strchr("<>&\"'", *at)) {
            ferry_text_printf(text, "&#%d;", *at);
        } else {
            ferry_text_append(text, allowed ? at : "?", allowed ? length : 1);
        }
        at += length ? length : 1;
    }
}

void ferry_base64_encode(ferry_text *text, const void *bytes, size_t length)
{
    unsigned bits = 0;
    unsigned count = 0;
    for (size_t i = 0; i < length; i++) {
        bits = bits << 8 | ((const unsigned char *)bytes)[i];
        for (count += 8; count >= 6; count -= 6) {
            ferry_text_append(text, &base64[bits >> (count - 6) & 63], 1);
        }
    }
    if (count) {
        ferry_text_printf(text, "%c%s", base64[bits << (6 - count) & 63], count == 2 ? "==" : "=");
    }
}

void ferry_base64_decode(ferry_text *bytes, const char *text)
{
    unsigned bits = 0;
    unsigned count = 0;
    for (const char *digit; *text && (digit = strchr(base64, *text)); text++) {
        bits = bits << 6 | (unsigned)(digit - base64);
        count += 6;
        if (count >= 8) {
            count -= 8;
            ferry_text_append(bytes, &(char){(char)(bits >> count)}, 1);
        }
    }
}
