/* A light reading of one kernel's PTX, a statement at a time, for specialising it. */
#ifndef FERRY_PTX_STATEMENT_H
#define FERRY_PTX_STATEMENT_H

#include "base/text.h"
#include "ptx/lexer.h"

#define FERRY_PTX_MOST_OPERANDS 8

/* An instruction or a declaration: its first word, and the words and numbers after it. */
typedef struct {
    ferry_ptx_token guard; /* its text is NULL if there is none */
    ferry_ptx_token first;
    ferry_ptx_token operands[FERRY_PTX_MOST_OPERANDS];
    size_t count;
    bool subtracts; /* it has a minus sign */
} ferry_ptx_statement;

/* Returns false at the end of the text. */
bool ferry_ptx_statement_read(ferry_ptx_lexer *lexer, ferry_ptx_statement *next);

bool ferry_ptx_begins(ferry_ptx_token token, const char *prefix);
bool ferry_ptx_has(ferry_ptx_token token, const char *part);

/* The count of `names`, if the token is none of them. */
size_t ferry_ptx_index_in(const ferry_strings *names, ferry_ptx_token token);
void ferry_ptx_add_token(ferry_strings *names, ferry_ptx_token token);

/* A module without its other kernels. */
typedef struct {
    ferry_text text;
    size_t body; /* where the body of the kernel that was kept begins and ends */
    size_t end;
    ferry_strings parameters;
} ferry_ptx_isolated;

ferry_ptx_isolated ferry_ptx_isolate(const char *ptx, size_t length, const char *entry);
void ferry_ptx_isolated_free(ferry_ptx_isolated *module);

#endif
