#include "kernel/foreign/scanner.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$';
}

static const char *skip_blanks(const char *at)
{
    for (;;) {
        at += strspn(at, " \t\r\n");
        const char *close = ferry_starts_with(at, "/*") ? strstr(at + 2, "*/") : NULL;
        if (close) {
            at = close + 2;
        } else if (ferry_starts_with(at, "//")) {
            at += strcspn(at, "\n");
        } else {
            return at;
        }
    }
}

static size_t token_length(const char *at)
{
    size_t length = 0;
    if (isdigit((unsigned char)*at)) {
        while (in_word(at[length]) || (at[length] == '.' && at[length + 1] != '.') ||
               (at[length] == '-' && tolower((unsigned char)at[length - 1]) == 'e' &&
                tolower((unsigned char)at[1]) != 'x')) {
            length++;
        }
        return length;
    }
    while (in_word(at[length]) || ferry_starts_with(at + length, "::")) {
        length += in_word(at[length]) ? 1 : 2;
    }
    const char *quote = *at == '"' ? strchr(at + 1, '"') : NULL;
    size_t character = ferry_utf8_length(at);
    return length                        ? length
           : quote                       ? (size_t)(quote + 1 - at)
           : ferry_starts_with(at, "..") ? 2
           : character                   ? character
                                         : 1;
}

ferry_foreign_scanner ferry_foreign_scan(ferry_foreign_mapping *mapping, const char *text)
{
    ferry_foreign_scanner in = {.mapping = mapping};
    if (strlen(text) > FERRY_FOREIGN_TEXT_LIMIT) {
        ferry_foreign_refuse(mapping, "this text is over the limit of 16 KiB");
        return in;
    }
    in.tokens = ferry_arena_alloc(&mapping->arena, strlen(text) + 1, sizeof *in.tokens);
    for (const char *at = skip_blanks(text); *at; at = skip_blanks(at + token_length(at))) {
        in.tokens[in.count++] = ferry_arena_strndup(&mapping->arena, at, token_length(at));
    }
    return in;
}

const char *ferry_foreign_peek(const ferry_foreign_scanner *in, size_t ahead)
{
    return in->at + ahead < in->count && !in->mapping->problem.length ? in->tokens[in->at + ahead]
                                                                      : "";
}

const char *ferry_foreign_take(ferry_foreign_scanner *in)
{
    const char *token = ferry_foreign_peek(in, 0);
    in->at += *token != '\0';
    return token;
}

bool ferry_foreign_sees(const ferry_foreign_scanner *in, const char *token)
{
    return strcmp(ferry_foreign_peek(in, 0), token) == 0;
}

bool ferry_foreign_accept(ferry_foreign_scanner *in, const char *token)
{
    return ferry_foreign_sees(in, token) && *ferry_foreign_take(in);
}

bool ferry_foreign_unexpected(ferry_foreign_scanner *in, const char *wanted)
{
    const char *token = ferry_foreign_peek(in, 0);
    const char *before = ferry_foreign_spell(in, in->at > 6 ? in->at - 6 : 0);
    const char *where =
        *before ? ferry_foreign_format(in->mapping, "after '%s'", before) : "at the start";
    return *token ? ferry_foreign_refuse(in->mapping, "%s should come %s, and not '%s'%s", wanted,
                                         where, token,
                                         *token & 0x80 ? "\n  Type it in plain ASCII." : "")
                  : ferry_foreign_refuse(in->mapping, "%s is missing %s", wanted, where);
}

void ferry_foreign_expect(ferry_foreign_scanner *in, const char *token)
{
    if (!ferry_foreign_accept(in, token)) {
        ferry_foreign_unexpected(in, ferry_foreign_format(in->mapping, "'%s'", token));
    }
}

bool ferry_foreign_is_name(const char *token)
{
    return (in_word(*token) && !isdigit((unsigned char)*token)) || ferry_starts_with(token, "::");
}

const char *ferry_foreign_take_name(ferry_foreign_scanner *in, const char *what)
{
    if (!ferry_foreign_is_name(ferry_foreign_peek(in, 0))) {
        ferry_foreign_unexpected(in, what);
    }
    return ferry_foreign_take(in);
}

int64_t ferry_foreign_take_integer(ferry_foreign_scanner *in, int64_t most)
{
    const char *token = ferry_foreign_peek(in, 0);
    char *digits = ferry_arena_alloc(&in->mapping->arena, strlen(token) + 1, 1);
    for (size_t from = 0, to = 0; token[from]; from++) {
        if (token[from] != '_') {
            digits[to++] = token[from];
        }
    }
    char *end;
    errno = 0;
    long long value = strtoll(digits, &end, ferry_starts_with(digits, "0x") ? 16 : 10);
    if (!isdigit((unsigned char)*token) || *end) {
        ferry_foreign_unexpected(in, "a whole number");
    } else if (errno || value > most) {
        ferry_foreign_refuse(in->mapping, "%s is over the limit of %s", token,
                             ferry_grouped((uint64_t)most).digits);
    }
    return *ferry_foreign_take(in) ? value : 0;
}

static bool is_one_of(const char *token, const char *marks)
{
    return *token && !token[1] && strchr(marks, *token);
}

static bool ends_operand(const char *token)
{
    return in_word(*token) || is_one_of(token, ")]");
}

/* Whether a space comes before token `i`. */
static bool is_spaced(const char *const *tokens, size_t i, size_t start)
{
    const char *left = tokens[i - 1], *right = tokens[i];
    if (is_one_of(left, "+-*/")) {
        return i - 1 > start && ends_operand(tokens[i - 2]);
    }
    return (is_one_of(left, ",:{") && !is_one_of(right, ")]")) || is_one_of(right, "{}") ||
           (ends_operand(left) && (in_word(*right) || is_one_of(right, "+-*/")));
}

const char *ferry_foreign_spell(const ferry_foreign_scanner *in, size_t start)
{
    ferry_text text = {0};
    for (size_t i = start; i < in->at; i++) {
        if (is_one_of(in->tokens[i], ",") && i + 1 < in->at &&
            is_one_of(in->tokens[i + 1], ")]}")) {
            continue;
        }
        ferry_text_add(&text, i > start && is_spaced(in->tokens, i, start) ? " " : "");
        ferry_text_add(&text, in->tokens[i]);
    }
    const char *kept = ferry_arena_strndup(&in->mapping->arena, ferry_text_view(&text), SIZE_MAX);
    free(text.data);
    return kept;
}
