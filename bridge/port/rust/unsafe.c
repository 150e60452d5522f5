/* Puts an `unsafe` block round each operation that needs one, and the reason above its statement.
 * A place cannot stand in a block, so there the block takes what is done with the place.
 *
 *   x = *p + 1.0;      x = unsafe { *p } + 1.0;
 *   (*p).y = x;        unsafe { (*p).y = x; } */
#include "port/rust/passes.h"

#include <string.h>

/* Whether part 0 may be used as a place. */
static bool takes_place(const ferry_rs *node)
{
    return node->kind == FERRY_RS_FIELD || node->kind == FERRY_RS_INDEX ||
           node->kind == FERRY_RS_ASSIGN || node->kind == FERRY_RS_METHOD ||
           node->kind == FERRY_RS_FORM || (node->kind == FERRY_RS_UNARY && node->text[0] == '&');
}

static bool needs_block(const ferry_rs *node)
{
    return node->unsafe_reason || (node->count && takes_place(node) && needs_block(node->parts[0]));
}

static void collect_reasons(const ferry_rs *node, ferry_rs *statement)
{
    if (node->unsafe_reason) {
        const char *line = ferry_rs_text("SAFETY: %s%s", node->unsafe_reason,
                                         ferry_ends_with(node->unsafe_reason, ".") ? "" : ".");
        if (!statement->comment || !strstr(statement->comment, line)) {
            statement->comment = ferry_rs_join(statement->comment, line);
        }
    }
    for (size_t i = 0; i < node->count; i++) {
        collect_reasons(node->parts[i], statement);
    }
}

static void wrap(ferry_rs *node, ferry_rs *statement, bool is_value)
{
    if (needs_block(node)) {
        collect_reasons(node, statement);
        ferry_rs *inner = ferry_rs_alloc(1, sizeof *inner);
        *inner = *node;
        inner->comment = inner->trailing = NULL;
        ferry_rs *block = ferry_rs_add(ferry_rs_block(), inner);
        block->yields = is_value;
        node->kind = FERRY_RS_UNSAFE;
        node->text = node->label = node->unsafe_reason = NULL;
        node->callee = NULL;
        node->parts = NULL;
        node->count = 0;
        ferry_rs_add(node, block);
        return;
    }
    for (size_t i = 0; i < node->count; i++) {
        bool is_last = node->yields && i + 1 == node->count;
        bool is_statement = node->kind == FERRY_RS_BLOCK && !(is_last && node->count == 1);
        wrap(node->parts[i], is_statement || !statement ? node->parts[i] : statement,
             node->kind != FERRY_RS_BLOCK || is_last);
    }
}

void ferry_rs_wrap_unsafe(ferry_rs *function)
{
    if (!function->unsafe_reason) {
        wrap(function->parts[0], NULL, false);
    }
}
