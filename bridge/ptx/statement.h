/* A tolerant reading of any PTX, a statement at a time, for where the parser may refuse it. */
#ifndef FERRY_PTX_STATEMENT_H
#define FERRY_PTX_STATEMENT_H

#include "base/text.h"
#include "ptx/lexer.h"

#define FERRY_PTX_MOST_OPERANDS 8

/* An instruction or a declaration: its first word, and the words and numbers after it. */
typedef struct {
    ferry_ptx_token first;
    ferry_ptx_token operands[FERRY_PTX_MOST_OPERANDS];
    size_t count;
} ferry_ptx_statement;

/* Returns false at the end of the text. */
bool ferry_ptx_statement_read(ferry_ptx_lexer *lexer, ferry_ptx_statement *next);

bool ferry_ptx_begins(ferry_ptx_token token, const char *prefix);
bool ferry_ptx_has(ferry_ptx_token token, const char *part);

/* The count of `names`, if the token is none of them. */
size_t ferry_ptx_index_in(const ferry_strings *names, ferry_ptx_token token);
void ferry_ptx_add_token(ferry_strings *names, ferry_ptx_token token);

#endif
