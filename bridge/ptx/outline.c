#include "ptx/outline.h"

#define IS ferry_ptx_token_is

static void skip_arguments(ferry_ptx_lexer *lexer, ferry_ptx_token before)
{
    for (ferry_ptx_lexer ahead = *lexer;; *lexer = ahead) {
        ferry_ptx_token token = ferry_ptx_lexer_next(&ahead);
        bool word_is_due = IS(before, ",") || IS(before, ".target") || IS(before, "function_name");
        if (token.kind != FERRY_PTX_NUMBER && token.kind != FERRY_PTX_STRING && !IS(token, ",") &&
            !IS(token, "+") && !(token.kind == FERRY_PTX_WORD && word_is_due)) {
            return;
        }
        before = token;
    }
}

ferry_ptx_token ferry_ptx_outline_token(ferry_ptx_lexer *lexer)
{
    for (;;) {
        ferry_ptx_token token = ferry_ptx_lexer_next(lexer);
        if (token.kind != FERRY_PTX_WORD || *token.text != '.' ||
            !(IS(token, ".loc") || IS(token, ".file") || IS(token, ".version") ||
              IS(token, ".target") || IS(token, ".address_size"))) {
            return token;
        }
        skip_arguments(lexer, token);
    }
}

bool ferry_ptx_outline_next(ferry_ptx_lexer *lexer, ferry_ptx_definition *next)
{
    *next = (ferry_ptx_definition){.all = *lexer};
    ferry_ptx_token token = next->first = ferry_ptx_outline_token(lexer);
    bool is_section = IS(token, ".section");
    bool after_string = false; /* a function's head may have a .pragma, with a semicolon */
    for (int depth = 0; token.kind != FERRY_PTX_END; token = ferry_ptx_outline_token(lexer)) {
        char mark = token.kind == FERRY_PTX_MARK ? *token.text : '\0';
        if (!depth && token.kind == FERRY_PTX_WORD && !next->name.text) {
            next->is_kernel |= IS(token, ".entry");
            next->is_function |= next->is_kernel || IS(token, ".func");
            next->name = *token.text == '.' ? next->name : token;
            next->head = *lexer;
        }
        next->head.end = !depth && mark == '{' ? token.text : next->head.end;
        depth += (mark == '(' || mark == '{') - (mark == ')' || mark == '}');
        next->has_body = !depth && mark == '}' && next->is_function;
        if (next->has_body || (!depth && mark == (is_section ? '}' : ';') && !after_string)) {
            next->all.end = lexer->at;
            return true;
        }
        after_string = next->is_function && token.kind == FERRY_PTX_STRING;
    }
    return false;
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
