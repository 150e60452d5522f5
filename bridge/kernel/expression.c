#include "kernel/expression.h"

#include <string.h>

static bool read_integer(const ferry_term *term, void *const *arguments, int64_t *value)
{
    uint64_t bits = 0;
    const char *at = (const char *)arguments[term->parameter] + term->offset;
    if (term->size == 4) {
        memcpy(&bits, at, 4); /* the usual case, without a call */
    } else {
        memcpy(&bits, at, term->size);
    }
    unsigned unused = 64 - 8u * term->size;
    *value = term->is_signed ? (int64_t)(bits << unused) >> unused : (int64_t)bits;
    return term->is_signed || *value >= 0;
}

static bool apply(ferry_term_kind kind, int64_t right, int64_t *left)
{
    if (kind == FERRY_TERM_DIVIDE) {
        bool defined = right != 0 && (right != -1 || *left != INT64_MIN);
        *left = defined ? *left / right : 0;
        return defined;
    }
    return !(kind == FERRY_TERM_ADD        ? __builtin_add_overflow(*left, right, left)
             : kind == FERRY_TERM_SUBTRACT ? __builtin_sub_overflow(*left, right, left)
                                           : __builtin_mul_overflow(*left, right, left));
}

bool ferry_expression_evaluate(const ferry_expression *expression, void *const *arguments,
                               ferry_text *why, int64_t *value)
{
    int64_t stack[FERRY_EXPRESSION_DEPTH] = {0};
    size_t depth = 0;
    bool defined = true;
    for (size_t i = 0; i < expression->term_count && defined; i++) {
        const ferry_term *term = &expression->terms[i];
        if (term->kind == FERRY_TERM_CONSTANT) {
            stack[depth++] = term->constant;
        } else if (term->kind == FERRY_TERM_PARAMETER) {
            defined = read_integer(term, arguments, &stack[depth++]);
        } else {
            defined = depth >= 2 && apply(term->kind, stack[depth - 1], &stack[depth - 2]);
            depth--;
        }
    }
    if (!defined) {
        ferry_text_printf(why, "%s overflows or divides by zero", expression->text);
    }
    *value = stack[0];
    return defined;
}
