/* A tolerant reading of any PTX, whatever its version or instructions, for where the parser may
 * refuse it. Names are not resolved, and nothing fails. */
#ifndef FERRY_PTX_OUTLINE_H
#define FERRY_PTX_OUTLINE_H

#include "ptx/lexer.h"

/* The next token of code. It skips the directives that have no semicolon (.version, .target,
 * .address_size, .file and .loc). */
ferry_ptx_token ferry_ptx_outline_token(ferry_ptx_lexer *lexer);

/* A function, a variable or a section. */
typedef struct {
    ferry_ptx_token first;
    ferry_ptx_token name; /* its text is NULL if there is none */
    ferry_ptx_lexer all;
    ferry_ptx_lexer head; /* from after the name up to the body */
    bool is_function;
    bool is_kernel;
    bool has_body;
} ferry_ptx_definition;

/* Returns false at the end of the text. `first` then begins whatever was cut short. */
bool ferry_ptx_outline_next(ferry_ptx_lexer *lexer, ferry_ptx_definition *next);

#define FERRY_PTX_MOST_OPERANDS 8

/* An instruction or a declaration: its first word, and the words and numbers after it. */
typedef struct {
    ferry_ptx_token first;
    ferry_ptx_token operands[FERRY_PTX_MOST_OPERANDS];
    size_t count;
} ferry_ptx_statement;

/* Returns false at the end of the text. */
bool ferry_ptx_statement_read(ferry_ptx_lexer *lexer, ferry_ptx_statement *next);

#endif
