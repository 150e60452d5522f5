/* Reads the instances' trees side by side. Where types differ, only what their bounds allow may be
 * done with a value, since anything else would not build. */
#include "port/generic/unifier.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* What takes any type, what takes integers, and what takes ferry::Scalar. */
static const char for_any[] =
    "get set update len is_empty plus Offset::new shared! size_of block::dynamic_shared";
static const char for_integers[] = "min max";
static const char for_scalars[] =
    "atomic load store swap fetch_add fetch_sub fetch_min fetch_max fetch_and fetch_or fetch_xor "
    "shuffle shuffle_up shuffle_down shuffle_xor";

#define ROW(self, nodes, field) row_of(self, nodes, offsetof(ferry_rs, field))

static const char **row_of(const ferry_generic_unifier *self, ferry_rs *const *nodes, size_t field)
{
    const char **row = ferry_rs_alloc(self->count, sizeof *row);
    for (size_t i = 0; i < self->count; i++) {
        memcpy(&row[i], (const char *)nodes[i] + field, sizeof *row);
    }
    return row;
}

static ferry_rs **parts_at(const ferry_generic_unifier *self, ferry_rs *const *nodes, size_t index)
{
    ferry_rs **row = ferry_rs_alloc(self->count, sizeof *row);
    for (size_t i = 0; i < self->count; i++) {
        row[i] = nodes[i]->parts[index];
    }
    return row;
}

static bool all_are(const ferry_generic_unifier *self, ferry_rs *const *nodes,
                    bool (*is)(const char *type))
{
    bool are = true;
    for (size_t i = 0; i < self->count; i++) {
        are &= is(nodes[i]->type);
    }
    return are;
}

static bool is_known(const char *type)
{
    return type != NULL;
}

static bool is_number(const char *type)
{
    return (ferry_rs_is_integer_type(type) || ferry_rs_is_float_type(type)) &&
           ferry_rs_bits(type) <= 64;
}

static bool is_i32(const char *type)
{
    return ferry_same_text(type, "i32");
}

static bool types_differ(const ferry_generic_unifier *self, ferry_rs *const *nodes)
{
    return all_are(self, nodes, is_known) && !ferry_generic_agree(self, ROW(self, nodes, type));
}

static bool have_same_types(const ferry_generic_unifier *self, ferry_rs *const *a,
                            ferry_rs *const *b)
{
    bool same = true;
    for (size_t i = 0; i < self->count; i++) {
        same &= ferry_same_text(a[i]->type, b[i]->type);
    }
    return same;
}

/* A node of the generic function, and whether its type may differ between the instances. */
typedef struct {
    ferry_rs *node;
    bool varies;
} unified;

static unified unify(ferry_generic_unifier *self, ferry_rs *const *nodes);

static unified fail(ferry_generic_unifier *self, ferry_rs *const *nodes)
{
    self->has_failed = true;
    return (unified){.node = nodes[0]};
}

/* `f64::from` of a number gives what `as` does. */
static size_t casts_of(const ferry_rs *node)
{
    bool converts = node->kind == FERRY_RS_CAST || ferry_rs_is(node, FERRY_RS_CALL, "f64::from");
    return converts && is_number(node->type) && is_number(node->parts[0]->type)
               ? 1 + casts_of(node->parts[0])
               : 0;
}

/* An instance that has fewer casts than another has left out one that changes nothing. */
static unified unify_casts(ferry_generic_unifier *self, ferry_rs *const *nodes, size_t most)
{
    ferry_rs **values = ferry_rs_alloc(self->count, sizeof *values);
    const ferry_rs *model = NULL;
    for (size_t i = 0; i < self->count; i++) {
        model = casts_of(nodes[i]) == most ? nodes[i] : model;
        values[i] = casts_of(nodes[i]) == most ? nodes[i]->parts[0] : nodes[i];
    }
    if (!model || !all_are(self, nodes, is_number)) {
        return fail(self, nodes);
    }
    ferry_rs *value = unify(self, values).node, *cast;
    const char *type = ferry_generic_text(self, ROW(self, nodes, type));
    if (types_differ(self, values)) {
        cast = ferry_rs_method(value, ferry_rs_text("cast::<%s>", type));
    } else if (types_differ(self, nodes)) {
        cast = ferry_rs_call(ferry_rs_text("%s::cast_from", type), value);
    } else {
        cast = ferry_rs_typed(ferry_rs_node(model->kind, model->text, value), type);
    }
    return (unified){cast, types_differ(self, nodes)};
}

/* A small whole number is the same in every type that has it. */
static unified unify_literals(ferry_generic_unifier *self, ferry_rs *const *nodes)
{
    if (!types_differ(self, nodes)) {
        const char *type = nodes[0]->type;
        ferry_rs *name = ferry_generic_value(self, ROW(self, nodes, text), type,
                                             !ferry_same_text(type, "usize"));
        return name ? (unified){.node = name} : fail(self, nodes);
    }
    double value = strtod(nodes[0]->text, NULL);
    bool agree = all_are(self, nodes, is_number) && value < 1 << 24 && value == (int)value;
    for (size_t i = 0; i < self->count; i++) {
        char *end;
        agree &= strtod(nodes[i]->text, &end) == value && !*end;
    }
    if (!agree) {
        return fail(self, nodes);
    }
    const char *type = ferry_generic_text(self, ROW(self, nodes, type));
    ferry_rs *number = ferry_rs_is_integer(nodes[0], NULL) ? ferry_rs_literal(nodes[0]->text, "i32")
                                                           : ferry_rs_integer((int)value, "i32");
    return (unified){ferry_rs_call(ferry_rs_text("%s::cast_from", type), number), true};
}

static bool can_operate(const ferry_generic_unifier *self, ferry_rs *const *nodes)
{
    const ferry_rs *node = nodes[0];
    ferry_rs **left = parts_at(self, nodes, 0), **right = parts_at(self, nodes, 1);
    if (ferry_rs_is(node, FERRY_RS_ASSIGN, "=")) {
        return true;
    }
    /* The += of a generic type borrows its target before it reads its operand. */
    const ferry_rs *root = ferry_rs_root(node->parts[0]);
    if (node->kind == FERRY_RS_ASSIGN && root != node->parts[0] &&
        (!root || !ferry_rs_is_pure(right[0]) || ferry_rs_mentions(right[0], root->text))) {
        return false;
    }
    return node->text[0] != '.' && all_are(self, left, is_number) &&
           (ferry_rs_is_among(node->text, "<< >> <<= >>=") ? all_are(self, right, is_i32)
                                                           : have_same_types(self, left, right));
}

static bool is_varying_name(const ferry_generic_scope *scope, const char *name)
{
    bool is = false;
    for (size_t i = 0; i < scope->varying_count; i++) {
        is |= ferry_rs_find_word(scope->varying[i], name) != NULL;
    }
    return is;
}

static bool can_call(ferry_generic_unifier *self, ferry_rs *const *nodes)
{
    const char *text = nodes[0]->text, *arguments = strstr(text, "::<");
    const char *name = arguments ? ferry_rs_text("%.*s", (int)(arguments - text), text) : text;
    if (ferry_rs_is_among(name, for_scalars)) {
        ferry_rs *const *values = nodes[0]->count > 1 ? parts_at(self, nodes, 1) : nodes;
        if (types_differ(self, values)) {
            ferry_generic_require(ferry_generic_parameter_of(self, ROW(self, values, type), NULL),
                                  "ferry::Scalar");
        }
        return all_are(self, values, is_number) || strcmp(name, "atomic") == 0;
    }
    bool is_closure = nodes[0]->kind == FERRY_RS_CALL && is_varying_name(self->scope, name);
    return is_closure || ferry_rs_is_among(name, for_any) ||
           (ferry_rs_is_among(name, for_integers) &&
            all_are(self, nodes, ferry_rs_is_integer_type));
}

/* Whether the node can be generic, if its own type or those of its parts are. */
static bool allows_generics(ferry_generic_unifier *self, ferry_rs *const *nodes, const bool *varies)
{
    const ferry_rs *node = nodes[0];
    switch (node->kind) {
    case FERRY_RS_UNARY:
        return node->text[0] == '!' ? all_are(self, nodes, is_number) : node->text[0] != '-';
    case FERRY_RS_BINARY:
    case FERRY_RS_ASSIGN:
        return can_operate(self, nodes);
    case FERRY_RS_CALL:
    case FERRY_RS_METHOD:
        return node->callee || can_call(self, nodes);
    case FERRY_RS_INDEX:
        return !varies[1];
    case FERRY_RS_FOR:
    case FERRY_RS_MATCH:
        return !varies[0];
    case FERRY_RS_FORM:
        return !node->count;
    default:
        return node->kind != FERRY_RS_CAST && node->kind != FERRY_RS_FIELD &&
               node->kind != FERRY_RS_STRUCT && node->kind != FERRY_RS_MEMBER;
    }
}

static bool have_one_shape(const ferry_generic_unifier *self, ferry_rs *const *nodes)
{
    const ferry_rs *first = nodes[0];
    bool have = !first->unsafe_reason && ferry_generic_agree(self, ROW(self, nodes, label));
    for (size_t i = 1; i < self->count; i++) {
        have &= nodes[i]->kind == first->kind && nodes[i]->count == first->count &&
                nodes[i]->yields == first->yields && nodes[i]->is_mutable == first->is_mutable &&
                !nodes[i]->callee == !first->callee && !nodes[i]->unsafe_reason;
    }
    return have;
}

/* Sets the text, and the type if that is written. */
static void unify_texts(ferry_generic_unifier *self, ferry_rs *const *nodes, ferry_rs *result)
{
    ferry_rs_kind kind = result->kind;
    const char **texts = ROW(self, nodes, text);
    if (result->callee) {
        result->text = ferry_generic_call(self, nodes);
    } else if (kind == FERRY_RS_FORM || kind == FERRY_RS_CLOSURE ||
               (kind == FERRY_RS_CALL && strstr(result->text, "::<"))) {
        result->text = ferry_generic_text(self, texts);
    } else {
        self->has_failed |= !ferry_generic_agree(self, texts);
    }
    result->attributes = ferry_generic_text(self, ROW(self, nodes, attributes));
    for (size_t i = 0; i < self->count; i++) {
        result->is_typed |= nodes[i]->is_typed;
    }
    if (kind == FERRY_RS_LET && result->count && nodes[0]->parts[0]->kind == FERRY_RS_LITERAL) {
        result->is_typed &= !types_differ(self, nodes);
    }
    bool is_written = kind == FERRY_RS_LET ? result->is_typed
                                           : kind >= FERRY_RS_PARAMETER ||
                                                 kind == FERRY_RS_CLOSURE || kind == FERRY_RS_CAST;
    result->type = is_written ? ferry_generic_text(self, ROW(self, nodes, type)) : result->type;
}

static unified unify_alike(ferry_generic_unifier *self, ferry_rs *const *nodes)
{
    ferry_rs *result = ferry_rs_alloc(1, sizeof *result);
    *result = *nodes[0];
    result->parts = NULL;
    result->count = 0;
    while (result->count < nodes[0]->count) {
        ferry_rs_add(result, NULL);
    }
    bool *varies = ferry_rs_alloc(result->count + 1, sizeof *varies), any = false;
    for (size_t k = 0; k < result->count; k++) {
        /* A function's parameters come before its body. */
        size_t i = result->kind == FERRY_RS_FUNCTION ? (k + 1) % result->count : k;
        unified part = unify(self, parts_at(self, nodes, i));
        result->parts[i] = part.node;
        any |= varies[i] = part.varies;
    }
    unify_texts(self, nodes, result);
    any |= types_differ(self, nodes) || !ferry_generic_agree(self, ROW(self, nodes, text));
    self->has_failed |= any && !allows_generics(self, nodes, varies);
    bool own = all_are(self, nodes, is_known) ? types_differ(self, nodes)
                                              : any || (result->kind == FERRY_RS_NAME &&
                                                        is_varying_name(self->scope, result->text));
    if (own && (result->kind == FERRY_RS_LET || result->kind == FERRY_RS_PARAMETER)) {
        *FERRY_RS_APPEND(self->scope->varying, self->scope->varying_count) = result->text;
    }
    return (unified){result, own};
}

static unified unify(ferry_generic_unifier *self, ferry_rs *const *nodes)
{
    size_t casts = 0;
    for (size_t i = 0; i < self->count; i++) {
        casts = casts_of(nodes[i]) > casts ? casts_of(nodes[i]) : casts;
    }
    if (self->has_failed || (!casts && !have_one_shape(self, nodes))) {
        return fail(self, nodes);
    }
    bool is_literal =
        nodes[0]->kind == FERRY_RS_LITERAL &&
        (types_differ(self, nodes) || !ferry_generic_agree(self, ROW(self, nodes, text)));
    unified result = casts        ? unify_casts(self, nodes, casts)
                     : is_literal ? unify_literals(self, nodes)
                                  : unify_alike(self, nodes);
    result.node->comment = nodes[0]->comment;
    result.node->trailing = nodes[0]->trailing;
    result.node->spaced = nodes[0]->spaced;
    return result;
}

/* The functions without the constants at their start that become parameters. */
static ferry_rs **take_constants(ferry_generic_unifier *self, ferry_rs *const *functions)
{
    ferry_rs **copies = ferry_rs_alloc(self->count, sizeof *copies);
    size_t length = SIZE_MAX;
    for (size_t i = 0; i < self->count; i++) {
        copies[i] = ferry_rs_copy(functions[i]);
        const ferry_rs *body = copies[i]->parts[0];
        size_t constants = 0;
        while (constants < body->count && body->parts[constants]->kind == FERRY_RS_VERBATIM) {
            constants++;
        }
        length = constants < length ? constants : length;
    }
    ferry_rs **bodies = parts_at(self, copies, 0);
    for (size_t at = 0; length--;) {
        bool is_taken =
            ferry_generic_take_constant(self, ROW(self, parts_at(self, bodies, at), text));
        for (size_t i = 0; is_taken && i < self->count; i++) {
            ferry_rs_remove(bodies[i], at);
        }
        at += !is_taken;
    }
    return copies;
}

ferry_rs *ferry_generic_function(ferry_generic_unifier *self, ferry_rs *const *functions,
                                 ferry_generic_scope *scope)
{
    ferry_generic_scope *outer = self->scope;
    self->scope = scope;
    scope->first = functions[0];
    ferry_rs *result = unify(self, take_constants(self, functions)).node;
    if (!self->has_failed) {
        result->label = ferry_generic_join(ferry_generic_declarations(scope), result->label);
    }
    self->scope = outer;
    return result;
}
