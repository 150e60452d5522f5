/* Splits PTX into tokens. It accepts any bytes, allocates nothing and never fails. */
#ifndef FERRY_PTX_LEXER_H
#define FERRY_PTX_LEXER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    FERRY_PTX_END,
    /* A name, directive or opcode, with all its dotted parts: step_param_0, $L__BB0_2, %tid.x,
     * .entry, ld.global.L2::128B.f64 */
    FERRY_PTX_WORD,
    FERRY_PTX_NUMBER, /* anything that begins with a digit: 12, 0x1F, 0f3F800000, 8.5, 1e-3 */
    FERRY_PTX_STRING, /* with its quotes; one that is not closed ends with its line */
    FERRY_PTX_MARK    /* any other single byte */
} ferry_ptx_token_kind;

/* `text` points into the source, and is not terminated. */
typedef struct {
    ferry_ptx_token_kind kind;
    uint32_t line; /* from 1 */
    const char *text;
    size_t length;
} ferry_ptx_token;

/* Copy it to look ahead. */
typedef struct {
    const char *at;
    const char *end;
    uint32_t line;
} ferry_ptx_lexer;

/* The text ends after `length` bytes, or at a NUL. */
ferry_ptx_lexer ferry_ptx_lexer_start(const char *text, size_t length);

/* Skips white space and comments. At the end it gives FERRY_PTX_END, again and again. */
ferry_ptx_token ferry_ptx_lexer_next(ferry_ptx_lexer *lexer);

bool ferry_ptx_token_is(ferry_ptx_token token, const char *text);
bool ferry_ptx_begins(ferry_ptx_token token, const char *prefix);

/* The value of a decimal, hexadecimal, octal or binary integer. False for any other token, and for
 * one past 64 bits. */
bool ferry_ptx_token_integer(ferry_ptx_token token, uint64_t *value);

#endif
