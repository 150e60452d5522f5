/* Cutting a line of text into numbers and words. Blanks only separate them. */
#ifndef FERRY_DIFF_READERS_TEXT_TOKEN_H
#define FERRY_DIFF_READERS_TEXT_TOKEN_H

#include "diff/readers/text/lines.h"
#include "diff/readers/text/numeral.h"

typedef struct {
    enum {
        FERRY_DIFF_LINE_END,
        FERRY_DIFF_NUMERAL,
        FERRY_DIFF_WORD, /* also a name with digits in it, such as sm_90 or 13.0.88 */
        FERRY_DIFF_MARK, /* any other single character */
        FERRY_DIFF_STARS /* three asterisks or more */
    } kind;
    const char *text; /* in the buffer, until the next token is read */
    size_t length;
    uint64_t column;  /* in characters, from 1 */
    int64_t tabs;     /* those before it; -1 if there are spaces too */
    uint64_t repeats; /* 1, or 3 for Fortran's 3*1.5 */
    ferry_diff_numeral number;
} ferry_diff_token;

void ferry_diff_token_read(ferry_diff_lines *lines, ferry_diff_token *token);

/* A short cut: reads past the next token if it is the same as `word`, with a space before and
 * after each. */
bool ferry_diff_token_pass(ferry_diff_lines *lines, const ferry_diff_token *word);

/* Whether a word is digits with several points: a version, or numbers that cannot be told apart. */
bool ferry_diff_token_runs_together(const ferry_diff_token *token);

#endif
