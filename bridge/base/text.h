/* Growing strings, lists of strings, and wording helpers. */
#ifndef FERRY_BASE_TEXT_H
#define FERRY_BASE_TEXT_H

#include "base/memory.h"
#include "base/status.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

/* Starts as {0}. `data` is NULL until something is added, then always terminated; free() it. */
typedef struct {
    char *data;
    size_t length;
    size_t capacity;
} ferry_text;

void ferry_text_append(ferry_text *text, const char *bytes, size_t length);
void ferry_text_add(ferry_text *text, const char *string);
void ferry_text_printf(ferry_text *text, const char *format, ...) FERRY_PRINTF(2, 3);
void ferry_text_vprintf(ferry_text *text, const char *format, va_list arguments) FERRY_PRINTF(2, 0);

/* The bytes of the character that `text` begins with; 0 if that is not UTF-8. */
size_t ferry_utf8_length(const char *text);

/* Adds `string` as a JSON string, or null for NULL. Bytes that are not UTF-8 become U+FFFD. */
void ferry_text_add_json(ferry_text *text, const char *string);

/* The contents, "" while empty. */
const char *ferry_text_view(const ferry_text *text) FERRY_NEVER_NULL;

/* Hands the contents to the caller and leaves `text` empty. */
char *ferry_text_take(ferry_text *text) FERRY_NEVER_NULL;

/* A newly allocated, formatted string. */
char *ferry_format(const char *format, ...) FERRY_PRINTF(1, 2) FERRY_NEVER_NULL;

/* Likewise, but it lives as long as the arena. */
char *ferry_arena_vformat(ferry_arena *arena, const char *format, va_list arguments)
    FERRY_PRINTF(2, 0) FERRY_NEVER_NULL;

/* A list that owns its strings. Starts as {0}. Once it has any, items[count] is NULL, as exec
 * wants. */
typedef struct {
    char **items;
    size_t count;
} ferry_strings;

void ferry_strings_add(ferry_strings *list, const char *string);
void ferry_strings_add_once(ferry_strings *list, const char *string); /* unless it is there */
void ferry_strings_printf(ferry_strings *list, const char *format, ...) FERRY_PRINTF(2, 3);
bool ferry_strings_contain(const ferry_strings *list, const char *string);
void ferry_strings_free(ferry_strings *list);

/* Either may be NULL, which equals only NULL. */
bool ferry_same_text(const char *a, const char *b);

bool ferry_starts_with(const char *string, const char *prefix);
bool ferry_ends_with(const char *string, const char *suffix);

/* A count with thousands separators, for use in an argument list: ferry_grouped(4096).digits */
typedef struct {
    char digits[28];
} ferry_grouped_count;
ferry_grouped_count ferry_grouped(uint64_t count);

/* The candidate with the fewest edits from `name`, ignoring case; NULL if there are none. */
const char *ferry_nearest(const char *name, const ferry_strings *candidates);

/* Likewise, but only if it is close enough to be a misspelling. */
const char *ferry_suggest(const char *name, const ferry_strings *candidates);

#endif
