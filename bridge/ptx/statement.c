#include "ptx/statement.h"

#include <string.h>

bool ferry_ptx_begins(ferry_ptx_token token, const char *prefix)
{
    return token.length >= strlen(prefix) && strncmp(token.text, prefix, strlen(prefix)) == 0;
}

bool ferry_ptx_has(ferry_ptx_token token, const char *part)
{
    return memmem(token.text, token.length, part, strlen(part));
}

size_t ferry_ptx_index_in(const ferry_strings *names, ferry_ptx_token token)
{
    size_t i = 0;
    while (i < names->count && !ferry_ptx_token_is(token, names->items[i])) {
        i++;
    }
    return i;
}

void ferry_ptx_add_token(ferry_strings *names, ferry_ptx_token token)
{
    ferry_strings_printf(names, "%.*s", (int)token.length, token.text);
}

/* Reads up to the next semicolon. Whatever has none of its own (a label, a brace, a directive on an
 * earlier line) is passed over. Compilers put a statement's first two words on one line. */
bool ferry_ptx_statement_read(ferry_ptx_lexer *lexer, ferry_ptx_statement *next)
{
    *next = (ferry_ptx_statement){0};
    for (;;) {
        ferry_ptx_token token = ferry_ptx_lexer_next(lexer);
        if (token.kind == FERRY_PTX_END || *token.text == ';') {
            return token.kind != FERRY_PTX_END;
        }
        bool is_operand = token.kind == FERRY_PTX_WORD || token.kind == FERRY_PTX_NUMBER;
        if (next->first.text && token.line != next->first.line &&
            !ferry_ptx_begins(next->first, "call")) {
            *next = (ferry_ptx_statement){0};
        }
        if (*token.text == ':' || (*token.text == '{' && ferry_ptx_begins(next->first, "."))) {
            *next = (ferry_ptx_statement){0};
        } else if (*token.text == '@') {
            while (ferry_ptx_lexer_next(lexer).kind == FERRY_PTX_MARK) {
            }
        } else if (is_operand && !next->first.text) {
            next->first = token;
        } else if (is_operand && next->count < FERRY_PTX_MOST_OPERANDS) {
            next->operands[next->count++] = token;
        }
    }
}
