/* Whether one piece of Rust may change what another gives. Safe Rust writes a variable, or what a
 * reference leads to, only through its name. Shared cells and raw pointers may overlap anything. */
#include "port/rust/syntax.h"

#include <string.h>

static bool is_call(const ferry_rs *node)
{
    return node->kind == FERRY_RS_CALL || node->kind == FERRY_RS_METHOD;
}

static bool is_effect(const ferry_rs *node)
{
    ferry_rs alone = *node;
    alone.count = 0;
    return is_call(node) && !ferry_rs_is_pure(&alone);
}

/* The name through which a place or a reference is reached, or NULL. */
static const char *origin_of(const ferry_rs *place)
{
    while (place->kind != FERRY_RS_NAME && place->count) {
        place = place->parts[0];
    }
    return place->kind == FERRY_RS_NAME ? place->text : NULL;
}

/* A call may be given a cell or a pointer, or be a closure that holds one. */
static bool reads_shared(const ferry_rs *node)
{
    bool found =
        node->unsafe_reason || ferry_rs_is(node, FERRY_RS_METHOD, "load") ||
        (ferry_rs_is(node, FERRY_RS_METHOD, "get") && node->parts[0]->kind != FERRY_RS_CALL);
    for (size_t i = 0; !found && i < node->count; i++) {
        const char *type = node->parts[i]->type;
        found = (node->kind == FERRY_RS_CALL && (!type || strchr("&*", *type))) ||
                reads_shared(node->parts[i]);
    }
    return found;
}

static bool writes(const ferry_rs *node, size_t index)
{
    const ferry_rs *part = node->parts[index];
    if (node->kind == FERRY_RS_ASSIGN || (node->kind == FERRY_RS_METHOD && node->mutates)) {
        return index == 0 || (is_call(node) && !part->type);
    }
    return ferry_rs_is(node, FERRY_RS_UNARY, "&mut ") ||
           (is_effect(node) && (!part->type || *part->type == '&'));
}

/* Whether the address of a variable may be in a raw pointer is not known here. */
static bool stores_raw(const ferry_rs *node)
{
    const ferry_rs *place = node->kind == FERRY_RS_ASSIGN ? node->parts[0] : NULL;
    while (place && !place->unsafe_reason && place->count) {
        place = place->parts[0];
    }
    return place ? place->unsafe_reason != NULL : is_effect(node) && node->unsafe_reason;
}

static bool reads_variable(const ferry_rs *node)
{
    bool found = node->kind == FERRY_RS_NAME;
    for (size_t i = 0; !found && i < node->count; i++) {
        found = reads_variable(node->parts[i]);
    }
    return found;
}

static bool has_unsafe(const ferry_rs *node)
{
    bool found = node->unsafe_reason;
    for (size_t i = 0; !found && i < node->count; i++) {
        found = has_unsafe(node->parts[i]);
    }
    return found;
}

bool ferry_rs_disturbs(const ferry_rs *code, const ferry_rs *value)
{
    if ((stores_raw(code) && reads_variable(value)) || (is_effect(code) && reads_shared(value)) ||
        (code->kind == FERRY_RS_ASSIGN && has_unsafe(value))) {
        return true;
    }
    for (size_t i = 0; i < code->count; i++) {
        const char *name = writes(code, i) ? origin_of(code->parts[i]) : NULL;
        if ((name && ferry_rs_mentions(value, name)) || ferry_rs_disturbs(code->parts[i], value)) {
            return true;
        }
    }
    return false;
}
