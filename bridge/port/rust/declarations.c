/* Moves each declaration to where its variable first gets a value.
 *
 *   let t = 0.0; let s = 0.0;              for i in 0..n { let t = a[i]; f(t); }
 *   for i in 0..n { t = a[i]; f(t); }      let s = if c { 1.0 } else { 2.0 };
 *   if c { s = 1.0; } else { s = 2.0; } */
#include "port/rust/passes.h"

#include <string.h>

bool ferry_rs_binds_name(const ferry_rs *node)
{
    return node->text[strspn(node->text, "abcdefghijklmnopqrstuvwxyz0123456789_")] == '\0';
}

size_t ferry_rs_scope_end(const ferry_rs *block, size_t first, const char *name)
{
    while (first < block->count && !ferry_rs_is(block->parts[first], FERRY_RS_LET, name)) {
        first++;
    }
    return first;
}

bool ferry_rs_uses(const ferry_rs *node, const char *name)
{
    ferry_rs alone = *node;
    alone.count = 0;
    if (ferry_rs_mentions(&alone, name)) {
        return true;
    }
    size_t count = ferry_rs_hides(node, name)              ? 0
                   : ferry_rs_is(node, FERRY_RS_FOR, name) ? 1
                                                           : node->count;
    for (size_t i = 0; i < count; i++) {
        if (ferry_rs_uses(node->parts[i], name)) {
            return true;
        }
        if (ferry_rs_is(node->parts[i], FERRY_RS_LET, name)) {
            break;
        }
    }
    return false;
}

static bool assigns(const ferry_rs *statement, const char *name)
{
    return ferry_rs_is(statement, FERRY_RS_ASSIGN, "=") &&
           ferry_rs_is(statement->parts[0], FERRY_RS_NAME, name) &&
           !ferry_rs_uses(statement->parts[1], name);
}

static bool branches(const ferry_rs *node)
{
    return (node->kind == FERRY_RS_IF && node->count == 3) || node->kind == FERRY_RS_MATCH;
}

/* Whether the statement's only use of the variable is to assign it as its last act, on each path.
 */
static bool ends_by_assigning(const ferry_rs *node, const char *name)
{
    if (node->kind == FERRY_RS_BLOCK || node->kind == FERRY_RS_ARM) {
        bool ends = node->count && !node->label && !node->yields;
        for (size_t i = 0; ends && i + 1 < node->count; i++) {
            ends = !ferry_rs_uses(node->parts[i], name);
        }
        return ends && ends_by_assigning(node->parts[node->count - 1], name);
    }
    if (!branches(node)) {
        return assigns(node, name);
    }
    bool ends = !ferry_rs_uses(node->parts[0], name);
    for (size_t i = 1; ends && i < node->count; i++) {
        ends = ends_by_assigning(node->parts[i], name);
    }
    return ends;
}

/* Turns such a statement into the value that it assigns. */
static void make_value(ferry_rs *node, const char *type)
{
    if (node->kind == FERRY_RS_ASSIGN) {
        ferry_rs_replace(node, node->parts[1]);
        return;
    }
    node->type = type;
    node->yields = node->kind == FERRY_RS_BLOCK;
    for (size_t i = branches(node) ? 1 : node->count - 1; i < node->count; i++) {
        make_value(node->parts[i], type);
    }
}

static void declare_at(ferry_rs *statement, ferry_rs *let)
{
    ferry_rs *value = ferry_rs_alloc(1, sizeof *value);
    *value = *statement;
    value->comment = value->trailing = NULL;
    make_value(value, let->parts[0]->type);
    ferry_rs *moved = ferry_rs_let(let->text, let->type, value);
    moved->is_typed = let->is_typed;
    moved->slice = let->slice;
    moved->trailing = statement->trailing ? NULL : let->trailing;
    let->trailing = statement->trailing ? let->trailing : NULL;
    ferry_rs_replace(statement, moved);
}

static bool sink_into(ferry_rs *statement, ferry_rs *let, bool apply);

/* Whether no value reaches a use in the block, from `first` on, from outside that block or from an
 * inner one. With `apply`, it declares the variable wherever it gets a value. */
static bool sink(ferry_rs *block, size_t first, ferry_rs *let, bool apply)
{
    size_t end = ferry_rs_scope_end(block, first, let->text);
    for (size_t i = first; i < block->count && i <= end; i++) {
        ferry_rs *statement = block->parts[i];
        bool is_value = block->yields && i + 1 == block->count;
        if (!is_value && ends_by_assigning(statement, let->text)) {
            if (apply) {
                declare_at(statement, let);
            }
            return true;
        }
        if (!sink_into(statement, let, apply)) {
            return false;
        }
    }
    return true;
}

static bool sink_into(ferry_rs *statement, ferry_rs *let, bool apply)
{
    if (!ferry_rs_uses(statement, let->text)) {
        return true;
    }
    if (statement->kind == FERRY_RS_BLOCK) {
        return sink(statement, 0, let, apply);
    }
    bool sinks = statement->kind >= FERRY_RS_IF && statement->kind <= FERRY_RS_LOOP;
    for (size_t i = 0; sinks && i < statement->count; i++) {
        sinks = sink_into(statement->parts[i], let, apply);
    }
    return sinks;
}

/* Rust's rule of definite assignment, for one variable. */
typedef struct {
    const char *name;
    bool surely, maybe; /* it has been assigned, at this point */
    bool read_early, borrowed_early, reassigned;
} assignment;

static void follow(const ferry_rs *node, assignment *state);

static void follow_branches(const ferry_rs *node, assignment *state)
{
    follow(node->parts[0], state);
    bool surely = state->surely, maybe = state->maybe;
    bool all = branches(node) || surely, any = maybe;
    for (size_t i = 1; i < node->count; i++) {
        state->surely = surely;
        state->maybe = maybe;
        follow(node->parts[i], state);
        all &= state->surely || ferry_rs_diverges(node->parts[i]);
        any |= state->maybe;
    }
    state->surely = all;
    state->maybe = any;
}

static void follow(const ferry_rs *node, assignment *state)
{
    if (!ferry_rs_uses(node, state->name)) {
        return;
    }
    if (node->kind == FERRY_RS_IF || node->kind == FERRY_RS_MATCH) {
        follow_branches(node, state);
        return;
    }
    bool targets = node->count && ferry_rs_is(node->parts[0], FERRY_RS_NAME, state->name);
    if (targets && ferry_rs_is(node, FERRY_RS_ASSIGN, "=")) {
        follow(node->parts[1], state);
        state->reassigned |= state->maybe;
        state->surely = state->maybe = true;
        return;
    }
    if (targets && ferry_rs_is(node, FERRY_RS_UNARY, "&mut ")) {
        state->borrowed_early |= !state->surely;
        state->surely = state->maybe = state->reassigned = true;
        return;
    }
    state->reassigned |= targets && node->kind == FERRY_RS_ASSIGN;
    state->read_early |= !node->count && !state->surely;
    bool repeats = node->kind >= FERRY_RS_FOR && node->kind <= FERRY_RS_LOOP;
    bool may_skip = repeats || node->label || node->kind == FERRY_RS_CLOSURE ||
                    (node->kind == FERRY_RS_BINARY && ferry_rs_is_among(node->text, "&& ||"));
    bool surely = state->surely, maybe = state->maybe;
    for (size_t i = 0; i < node->count; i++) {
        follow(node->parts[i], state);
        if (ferry_rs_is(node->parts[i], FERRY_RS_LET, state->name)) {
            break;
        }
    }
    state->reassigned |= repeats && state->maybe && !maybe;
    state->surely = may_skip ? surely : state->surely;
}

/* Leaves out the zero if Rust can see that it is never read. */
static void assign_late(const ferry_rs *block, size_t index)
{
    ferry_rs *let = block->parts[index];
    ferry_rs rest = {FERRY_RS_BLOCK, .parts = block->parts + index + 1,
                     .count = block->count - index - 1};
    assignment state = {.name = let->text};
    follow(&rest, &state);
    if (!state.read_early && !state.borrowed_early) {
        let->count = 0;
        let->is_mutable = state.reassigned;
        let->is_typed = true;
    }
    let->unset = state.read_early ? let->unset : NULL;
}

static bool is_plain_value(const ferry_rs *value)
{
    return value->kind == FERRY_RS_LITERAL ||
           (ferry_rs_is(value, FERRY_RS_UNARY, "-") && is_plain_value(value->parts[0]));
}

/* A declaration with no value waits until the statement that first needs it. Gives its index. */
static size_t move_down(ferry_rs *block, size_t index)
{
    ferry_rs *let = block->parts[index];
    for (; !let->comment && !let->spaced && index + 1 < block->count &&
           !ferry_rs_mentions(block->parts[index + 1], let->text) &&
           !ferry_rs_is(block->parts[index + 1], FERRY_RS_LET, let->text);
         index++) {
        block->parts[index] = block->parts[index + 1];
        block->parts[index + 1] = let;
    }
    ferry_rs *next = index + 1 < block->count ? block->parts[index + 1] : NULL;
    if (next && !let->comment && !let->spaced) {
        let->comment = next->comment;
        let->spaced = next->spaced;
        next->comment = NULL;
        next->spaced = false;
    }
    return index;
}

/* `let p = P::default(); p.x = a; p.y = b;` is `let p = P { x: a, y: b };` */
static void gather_fields(ferry_rs *block, size_t index)
{
    ferry_rs *let = block->parts[index];
    size_t count = let->parts[0]->field_count;
    ferry_rs *literal = ferry_rs_node(FERRY_RS_STRUCT, let->parts[0]->type);
    for (size_t i = index + 1; literal->count < count && i < block->count; i++) {
        const ferry_rs *statement = block->parts[i];
        const ferry_rs *field =
            ferry_rs_is(statement, FERRY_RS_ASSIGN, "=") ? statement->parts[0] : NULL;
        if (!field || field->kind != FERRY_RS_FIELD ||
            !ferry_rs_is(field->parts[0], FERRY_RS_NAME, let->text) ||
            ferry_rs_uses(statement->parts[1], let->text)) {
            break;
        }
        for (size_t k = 0; k < literal->count; k++) {
            count = strcmp(literal->parts[k]->text, field->text) == 0 ? 0 : count;
        }
        ferry_rs_add(literal, ferry_rs_node(FERRY_RS_MEMBER, field->text, statement->parts[1]));
    }
    if (count && literal->count == count) {
        let->parts[0] = ferry_rs_typed(literal, literal->text);
        let->unset = NULL;
        for (size_t i = 0; i < count; i++) {
            const ferry_rs *gone = block->parts[index + 1];
            let->comment =
                ferry_rs_join(let->comment, ferry_rs_join(gone->comment, gone->trailing));
            ferry_rs_remove(block, index + 1);
        }
    }
}

/* The first `+=` to an offset that starts at zero sets it. */
static void set_at_first_step(const ferry_rs *block, size_t index)
{
    const ferry_rs *let = block->parts[index];
    size_t first = index + 1;
    while (first < block->count && !ferry_rs_uses(block->parts[first], let->text)) {
        first++;
    }
    ferry_rs *step = first < block->count ? block->parts[first] : NULL;
    if (step && ferry_same_text(let->type, "usize") &&
        ferry_rs_is(let->parts[0], FERRY_RS_LITERAL, "0") &&
        ferry_rs_is(step, FERRY_RS_ASSIGN, "+=") &&
        ferry_rs_is(step->parts[0], FERRY_RS_NAME, let->text) &&
        !ferry_rs_uses(step->parts[1], let->text)) {
        step->text = "=";
    }
}

void ferry_rs_sink_declarations(ferry_rs *node)
{
    for (size_t i = node->count; node->kind == FERRY_RS_BLOCK && i--;) {
        ferry_rs *let = node->parts[i];
        if (let->kind != FERRY_RS_LET || !let->count || !ferry_rs_binds_name(let) ||
            !(let->unset || is_plain_value(let->parts[0]))) {
            continue;
        }
        set_at_first_step(node, i);
        if (sink(node, i + 1, let, false)) {
            sink(node, i + 1, let, true);
            ferry_rs_drop_statement(node, i);
        } else if (let->unset && let->parts[0]->kind == FERRY_RS_LITERAL) {
            assign_late(node, i);
            if (!let->count) {
                move_down(node, i);
            }
        } else if (let->parts[0]->field_count) {
            gather_fields(node, move_down(node, i));
        }
    }
    for (size_t i = 0; i < node->count; i++) {
        ferry_rs_sink_declarations(node->parts[i]);
    }
}
