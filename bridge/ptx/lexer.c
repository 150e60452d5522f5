#include "ptx/lexer.h"

#include <string.h>

/* <ctype.h> follows the locale of the program that ferry is inside. */
static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_word_part(char c)
{
    return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || is_digit(c) || c == '_' || c == '$' ||
           c == '.';
}

static bool looking_at(const ferry_ptx_lexer *lexer, const char pair[2])
{
    return lexer->end - lexer->at >= 2 && lexer->at[0] == pair[0] && lexer->at[1] == pair[1];
}

static void skip_blanks(ferry_ptx_lexer *lexer)
{
    while (lexer->at < lexer->end) {
        if (looking_at(lexer, "//")) {
            const char *newline = memchr(lexer->at, '\n', (size_t)(lexer->end - lexer->at));
            lexer->at = newline ? newline : lexer->end;
        } else if (looking_at(lexer, "/*")) {
            for (lexer->at += 2; lexer->at < lexer->end && !looking_at(lexer, "*/"); lexer->at++) {
                lexer->line += *lexer->at == '\n';
            }
            lexer->at += lexer->at < lexer->end ? 2 : 0;
        } else if (*lexer->at == ' ' || (*lexer->at >= '\t' && *lexer->at <= '\r')) {
            lexer->line += *lexer->at++ == '\n';
        } else {
            return;
        }
    }
}

static void skip_word(ferry_ptx_lexer *lexer)
{
    while (lexer->at < lexer->end) {
        if (is_word_part(*lexer->at)) {
            lexer->at++;
        } else if (looking_at(lexer, "::")) {
            lexer->at += 2;
        } else {
            return;
        }
    }
}

static void skip_number(ferry_ptx_lexer *lexer, const char *start)
{
    bool decimal = lexer->at == lexer->end || *start != '0' || !strchr("xXfFdDbB", *lexer->at);
    for (; lexer->at < lexer->end; lexer->at++) {
        bool sign = *lexer->at == '+' || *lexer->at == '-';
        if (!is_word_part(*lexer->at) && !(decimal && sign && (lexer->at[-1] | 0x20) == 'e')) {
            return;
        }
    }
}

static void skip_string(ferry_ptx_lexer *lexer)
{
    while (lexer->at < lexer->end && *lexer->at != '\n') {
        if (looking_at(lexer, "\\\"") || looking_at(lexer, "\\\\")) {
            lexer->at += 2;
        } else if (*lexer->at++ == '"') {
            return;
        }
    }
}

ferry_ptx_lexer ferry_ptx_lexer_start(const char *text, size_t length)
{
    return (ferry_ptx_lexer){.at = text, .end = text + strnlen(text, length), .line = 1};
}

ferry_ptx_token ferry_ptx_lexer_next(ferry_ptx_lexer *lexer)
{
    skip_blanks(lexer);
    ferry_ptx_token token = {.kind = FERRY_PTX_END, .line = lexer->line, .text = lexer->at};
    if (lexer->at == lexer->end) {
        return token;
    }
    char first = *lexer->at++;
    if (is_digit(first)) {
        token.kind = FERRY_PTX_NUMBER;
        skip_number(lexer, token.text);
    } else if (is_word_part(first) || first == '%') {
        token.kind = FERRY_PTX_WORD;
        skip_word(lexer);
    } else if (first == '"') {
        token.kind = FERRY_PTX_STRING;
        skip_string(lexer);
    } else {
        token.kind = FERRY_PTX_MARK;
    }
    token.length = (size_t)(lexer->at - token.text);
    return token;
}

bool ferry_ptx_token_is(ferry_ptx_token token, const char *text)
{
    return strncmp(token.text, text, token.length) == 0 && text[token.length] == '\0';
}

bool ferry_ptx_begins(ferry_ptx_token token, const char *prefix)
{
    return token.length >= strlen(prefix) && strncmp(token.text, prefix, strlen(prefix)) == 0;
}

bool ferry_ptx_token_integer(ferry_ptx_token token, uint64_t *value)
{
    if (token.kind != FERRY_PTX_NUMBER) {
        return false;
    }
    const char *at = token.text;
    const char *end = at + token.length - (token.text[token.length - 1] == 'U');
    int base = *at == '0' ? 8 : 10;
    if (end - at > 2 && *at == '0' && ((at[1] | 0x20) == 'x' || (at[1] | 0x20) == 'b')) {
        base = (at[1] | 0x20) == 'x' ? 16 : 2;
        at += 2;
    }
    uint64_t sum = 0;
    for (; at < end; at++) {
        int digit = is_digit(*at) ? *at - '0' : *at >= 'A' ? (*at | 0x20) - 'a' + 10 : base;
        if (digit < 0 || digit >= base || __builtin_mul_overflow(sum, base, &sum) ||
            __builtin_add_overflow(sum, digit, &sum)) {
            return false;
        }
    }
    *value = sum;
    return true;
}
