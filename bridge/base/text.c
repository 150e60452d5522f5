#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *reserve(ferry_text *text, size_t extra)
{
    size_t needed = text->length + extra + 1;
    if (!text->data || needed > text->capacity) {
        text->capacity = 2 * needed;
        text->data = ferry_resize(text->data, text->capacity, 1);
    }
    return text->data + text->length;
}

void ferry_text_append(ferry_text *text, const char *bytes, size_t length)
{
    char *end = reserve(text, length);
    if (length) {
        memcpy(end, bytes, length);
    }
    end[length] = '\0';
    text->length += length;
}

void ferry_text_add(ferry_text *text, const char *string)
{
    ferry_text_append(text, string, strlen(string));
}

void ferry_text_vprintf(ferry_text *text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, arguments);
    if (length >= 0) {
        vsnprintf(reserve(text, (size_t)length), (size_t)length + 1, format, again);
        text->length += (size_t)length;
    }
    va_end(again);
}

void ferry_text_printf(ferry_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    ferry_text_vprintf(text, format, arguments);
    va_end(arguments);
}

size_t ferry_utf8_length(const char *text)
{
    const unsigned char *at = (const unsigned char *)text;
    if (*at < 0x80) {
        return 1;
    }
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = *at >= 0xf8 ? 0 : *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : *at >= 0xc0 ? 2 : 0;
    uint32_t point = *at & (0x7fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80) {
            return 0;
        }
        point = point << 6 | (at[i] & 0x3fu);
    }
    bool surrogate = point >= 0xd800 && point <= 0xdfff;
    return point < smallest[length] || point > 0x10ffff || surrogate ? 0 : length;
}

void ferry_text_add_json(ferry_text *text, const char *string)
{
    if (!string) {
        ferry_text_add(text, "null");
        return;
    }
    ferry_text_add(text, "\"");
    for (const unsigned char *at = (const unsigned char *)string; *at;) {
        size_t length = ferry_utf8_length((const char *)at);
        if (*at == '"' || *at == '\\') {
            ferry_text_printf(text, "\\%c", *at);
        } else if (*at < 0x20 || !length) {
            ferry_text_printf(text, "\\u%04x", length ? *at : 0xfffd);
        } else {
            ferry_text_append(text, (const char *)at, length);
        }
        at += length ? length : 1;
    }
    ferry_text_add(text, "\"");
}

const char *ferry_text_view(const ferry_text *text)
{
    return text->data ? text->data : "";
}

char *ferry_text_take(ferry_text *text)
{
    char *data = text->data ? text->data : ferry_strdup("");
    *text = (ferry_text){0};
    return data;
}

char *ferry_format(const char *format, ...)
{
    ferry_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    ferry_text_vprintf(&text, format, arguments);
    va_end(arguments);
    return ferry_text_take(&text);
}

char *ferry_arena_vformat(ferry_arena *arena, const char *format, va_list arguments)
{
    ferry_text text = {0};
    ferry_text_vprintf(&text, format, arguments);
    char *kept = ferry_arena_strndup(arena, ferry_text_view(&text), text.length);
    free(text.data);
    return kept;
}

static void adopt(ferry_strings *list, char *string)
{
    if (!list->items) {
        list->items = ferry_grow(NULL, 0, sizeof *list->items);
    }
    list->items = ferry_grow(list->items, list->count + 1, sizeof *list->items);
    list->items[list->count++] = string;
}

void ferry_strings_add(ferry_strings *list, const char *string)
{
    adopt(list, ferry_strdup(string));
}

void ferry_strings_add_once(ferry_strings *list, const char *string)
{
    if (!ferry_strings_contain(list, string)) {
        ferry_strings_add(list, string);
    }
}

void ferry_strings_printf(ferry_strings *list, const char *format, ...)
{
    ferry_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    ferry_text_vprintf(&text, format, arguments);
    va_end(arguments);
    adopt(list, ferry_text_take(&text));
}

bool ferry_strings_contain(const ferry_strings *list, const char *string)
{
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->items[i], string) == 0) {
            return true;
        }
    }
    return false;
}

void ferry_strings_free(ferry_strings *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i]);
    }
    free(list->items);
    *list = (ferry_strings){0};
}

bool ferry_same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool ferry_starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool ferry_ends_with(const char *string, const char *suffix)
{
    size_t length = strlen(string);
    size_t tail = strlen(suffix);
    return length >= tail && strcmp(string + length - tail, suffix) == 0;
}

ferry_grouped_count ferry_grouped(uint64_t count)
{
    char plain[21];
    int length = snprintf(plain, sizeof plain, "%" PRIu64, count);
    ferry_grouped_count result = {{0}};
    char *out = result.digits;
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0) {
            *out++ = ',';
        }
        *out++ = plain[i];
    }
    return result;
}

/* Levenshtein distance over the first LONGEST characters, which bounds its cost. */
static size_t edit_distance(const char *a, const char *b)
{
    enum {
        LONGEST = 255
    };
    size_t row[LONGEST + 1];
    size_t width = strnlen(b, LONGEST);
    for (size_t j = 0; j <= width; j++) {
        row[j] = j;
    }
    for (size_t i = 0; i < LONGEST && a[i]; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= width; j++) {
            bool same = tolower((unsigned char)a[i]) == tolower((unsigned char)b[j - 1]);
            size_t gap = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            size_t change = diagonal + !same;
            diagonal = row[j];
            row[j] = change < gap ? change : gap;
        }
    }
    return row[width];
}

const char *ferry_nearest(const char *name, const ferry_strings *candidates)
{
    const char *best = NULL;
    size_t fewest = SIZE_MAX;
    for (size_t i = 0; i < candidates->count; i++) {
        size_t edits = edit_distance(name, candidates->items[i]);
        if (edits < fewest) {
            fewest = edits;
            best = candidates->items[i];
        }
    }
    return best;
}

const char *ferry_suggest(const char *name, const ferry_strings *candidates)
{
    const char *best = ferry_nearest(name, candidates);
    return best && edit_distance(name, best) <= 1 + strlen(name) / 4 ? best : NULL;
}
