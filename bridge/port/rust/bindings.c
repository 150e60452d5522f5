/* Drops variables that nothing reads, and puts `mut` on those that change. */
#include "port/rust/passes.h"

#include <string.h>

/* The statements in which the variable that `block` declares at `index` can be seen. */
static ferry_rs scope_of(const ferry_rs *block, size_t index)
{
    return (ferry_rs){FERRY_RS_BLOCK, .parts = block->parts + index + 1,
                      .count = block->count - index - 1};
}

static bool is_dead_store(const ferry_rs *node, const char *name)
{
    return node->kind == FERRY_RS_ASSIGN && ferry_rs_is(node->parts[0], FERRY_RS_NAME, name) &&
           ferry_rs_is_pure(node->parts[1]);
}

/* Whether there is a use other than in a statement that only assigns to it. */
static bool is_read(const ferry_rs *node, const char *name)
{
    if (node->kind < FERRY_RS_BLOCK || node->kind > FERRY_RS_LOOP) {
        return ferry_rs_uses(node, name);
    }
    size_t count = ferry_rs_is(node, FERRY_RS_FOR, name) ? 1 : node->count;
    for (size_t i = 0; i < count; i++) {
        bool is_store = node->kind == FERRY_RS_BLOCK && is_dead_store(node->parts[i], name);
        if (!is_store && is_read(node->parts[i], name)) {
            return true;
        }
        if (ferry_rs_is(node->parts[i], FERRY_RS_LET, name)) {
            break;
        }
    }
    return false;
}

static void drop_stores(ferry_rs *node, size_t first, const char *name)
{
    for (size_t i = first; i < node->count && !ferry_rs_is(node, FERRY_RS_FOR, name); i++) {
        if (node->kind == FERRY_RS_BLOCK && is_dead_store(node->parts[i], name)) {
            ferry_rs_drop_statement(node, i--);
            continue;
        }
        drop_stores(node->parts[i], 0, name);
        if (ferry_rs_is(node->parts[i], FERRY_RS_LET, name)) {
            break;
        }
    }
}

static bool can_be_unused(const ferry_rs *node)
{
    return ferry_rs_binds_name(node) && node->text[0] != '_' && strcmp(node->text, "self") != 0;
}

/* Gives whether it dropped anything, which may leave more unused. */
static bool drop_lets(ferry_rs *node)
{
    bool dropped = false;
    for (size_t i = node->count; i--;) {
        ferry_rs *let = node->parts[i];
        dropped |= drop_lets(let);
        if (node->kind != FERRY_RS_BLOCK || let->kind != FERRY_RS_LET || !can_be_unused(let)) {
            continue;
        }
        ferry_rs scope = scope_of(node, i);
        if (is_read(&scope, let->text)) {
            continue;
        }
        drop_stores(node, i + 1, let->text);
        if (ferry_rs_is_pure(let)) {
            ferry_rs_drop_statement(node, i);
            dropped = true;
        } else {
            let->text = ferry_rs_text("_%s", let->text);
        }
    }
    if (node->kind == FERRY_RS_FOR && can_be_unused(node) &&
        !ferry_rs_uses(node->parts[1], node->text)) {
        node->text = "_";
    }
    return dropped;
}

void ferry_rs_drop_unused(ferry_rs *function)
{
    while (drop_lets(function->parts[0])) {
    }
    for (size_t i = 1; i < function->count; i++) {
        ferry_rs *parameter = function->parts[i];
        /* A bare #[variable] takes the C++ variable's name from the parameter. */
        bool names_variable = parameter->attributes && strstr(parameter->attributes, "#[variable]");
        if (can_be_unused(parameter) && !names_variable &&
            !ferry_rs_uses(function, parameter->text)) {
            parameter->text = ferry_rs_text("_%s", parameter->text);
        }
    }
}

/* Through a reference, only an assignment to the variable itself needs `mut`. */
static bool changes(const ferry_rs *node, const char *name, bool is_reference)
{
    if (node->kind == FERRY_RS_CALL && node->mutates && strcmp(node->text, name) == 0) {
        return true;
    }
    bool writes = node->kind == FERRY_RS_ASSIGN || ferry_rs_is(node, FERRY_RS_UNARY, "&mut ") ||
                  ferry_rs_is(node, FERRY_RS_UNARY, "&raw mut ") ||
                  (node->kind == FERRY_RS_METHOD && node->mutates);
    const ferry_rs *target = writes ? node->parts[0] : NULL;
    size_t places = !target ? 0 : target->kind == FERRY_RS_TUPLE ? target->count : 1;
    for (size_t i = 0; i < places; i++) {
        const ferry_rs *place = target->kind == FERRY_RS_TUPLE ? target->parts[i] : target;
        const ferry_rs *root = ferry_rs_root(place);
        if (root && strcmp(root->text, name) == 0 &&
            (!is_reference || (root == place && node->kind != FERRY_RS_METHOD))) {
            return true;
        }
    }
    size_t count = ferry_rs_is(node, FERRY_RS_FOR, name) ? 1 : node->count;
    for (size_t i = 0; i < count; i++) {
        if (changes(node->parts[i], name, is_reference)) {
            return true;
        }
        if (ferry_rs_is(node->parts[i], FERRY_RS_LET, name)) {
            break;
        }
    }
    return false;
}

static void mark(ferry_rs *binding, const ferry_rs *scope)
{
    const ferry_rs *value = binding->count ? binding->parts[0] : NULL;
    bool is_reference = (binding->type && binding->type[0] == '&') ||
                        (value && value->kind == FERRY_RS_UNARY && value->text[0] == '&');
    if (ferry_rs_binds_name(binding)) {
        binding->is_mutable |= changes(scope, binding->text, is_reference);
    }
}

void ferry_rs_mark_mutable(ferry_rs *node)
{
    for (size_t i = 0; i < node->count; i++) {
        ferry_rs *part = node->parts[i];
        if (part->kind == FERRY_RS_PARAMETER) {
            mark(part, node->parts[0]);
        } else if (part->kind == FERRY_RS_FOR) {
            mark(part, part->parts[1]);
        } else if (part->kind == FERRY_RS_LET && part->count) {
            ferry_rs scope = scope_of(node, i);
            mark(part, &scope);
        }
        ferry_rs_mark_mutable(part);
    }
}

static bool copies_name(const ferry_rs *node)
{
    return node->kind == FERRY_RS_LET && node->count && node->parts[0]->kind == FERRY_RS_NAME;
}

/* `let (a, b) = f(); let s = a; let c = b;` is `let (s, c) = f();` */
void ferry_rs_name_pairs(ferry_rs *node)
{
    for (size_t i = 0; i < node->count; i++) {
        ferry_rs *pair = node->parts[i], **next = node->parts + i + 1;
        ferry_rs_name_pairs(pair);
        if (pair->kind != FERRY_RS_LET || i + 2 >= node->count || !copies_name(next[0]) ||
            !copies_name(next[1])) {
            continue;
        }
        const char *first = next[0]->parts[0]->text, *second = next[1]->parts[0]->text;
        ferry_rs rest = scope_of(node, i + 2);
        if (strcmp(pair->text, ferry_rs_text("(%s, %s)", first, second)) == 0 &&
            !ferry_rs_uses(&rest, first) && !ferry_rs_uses(&rest, second)) {
            pair->text =
                ferry_rs_text("(%s%s, %s%s)", next[0]->is_mutable ? "mut " : "", next[0]->text,
                              next[1]->is_mutable ? "mut " : "", next[1]->text);
            ferry_rs_drop_statement(node, i + 1);
            ferry_rs_drop_statement(node, i + 1);
        }
    }
}
