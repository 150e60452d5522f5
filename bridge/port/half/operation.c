/* CUDA's headers define half precision by inline PTX and casts of pointers, which would make a port
 * unsafe, and complex numbers by layers of templates. So their functions are known by name, and
 * become operations of the ferry crate's types.
 *
 *     sum += __hmul(a, b);       =>     sum = sum + a * b;
 *     z.real() * abs(w)                 z.re * w.abs() */
#include "port/half/operation.h"

#include "port/lower/rules.h"

#include <string.h>

#define OPERATION "operation of the ferry crate"
#define REVERSED "operation whose second operand comes first"

const char *ferry_port_half_find(const ferry_port_half_row *table, size_t count, const char *name)
{
    for (size_t i = 0; name && i < count; i++) {
        if (ferry_rs_is_among(name, table[i][0])) {
            return table[i][1];
        }
    }
    return NULL;
}

static ferry_cxx_node *above(ferry_cxx_tree *tree, ferry_cxx_kind kind, const ferry_cxx_type *type,
                             ferry_cxx_node *child)
{
    ferry_cxx_node *node = ferry_cxx_node_new(tree, kind, type, 1);
    node->children[0] = child;
    node->place = child->place;
    return node;
}

ferry_cxx_node *ferry_port_half_cast(ferry_cxx_tree *tree, ferry_cxx_cast kind,
                                     const ferry_cxx_type *type, ferry_cxx_node *operand)
{
    ferry_cxx_node *node = above(tree, FERRY_CXX_CAST, type, operand);
    node->cast = kind;
    node->is_implicit = true;
    return node;
}

ferry_cxx_node *ferry_port_half_value(ferry_cxx_tree *tree, ferry_cxx_node *node)
{
    while (ferry_port_is_cast(node, FERRY_CXX_CAST_NO_OP) || node->kind == FERRY_CXX_TEMPORARY) {
        node = node->children[0];
    }
    return node->is_lvalue
               ? ferry_port_half_cast(tree, FERRY_CXX_CAST_LOAD, node->type->plain, node)
               : node;
}

ferry_cxx_node *ferry_port_half_operation(ferry_cxx_tree *tree, const char *rust,
                                          const ferry_cxx_type *type,
                                          ferry_cxx_node *const *operands, size_t count)
{
    ferry_cxx_node *call = ferry_cxx_node_new(tree, FERRY_CXX_CALL, type->plain, count);
    for (size_t i = 0; i < count; i++) {
        if (!operands[i]) {
            return NULL;
        }
        call->children[i] = ferry_port_half_value(tree, operands[i]);
    }
    call->decl = ferry_cxx_decl_new(tree, FERRY_CXX_DECL_FUNCTION, OPERATION, type->plain);
    call->decl->qualified = OPERATION;
    call->decl->is_system = true;
    call->decl->text = ferry_arena_strndup(&tree->arena, rust, strlen(rust));
    call->place = count ? operands[0]->place : call->place;
    return call;
}

ferry_cxx_node *ferry_port_half_part(ferry_cxx_tree *tree, ferry_cxx_node *pair, size_t index)
{
    pair = ferry_port_half_value(tree, pair);
    pair = ferry_port_is_cast(pair, FERRY_CXX_CAST_LOAD) ? pair->children[0] : pair;
    ferry_cxx_decl *field = pair->type->decl->members[index];
    ferry_cxx_node *part = above(tree, FERRY_CXX_MEMBER, field->type->plain, pair);
    part->decl = field;
    part->is_lvalue = pair->is_lvalue;
    return part;
}

ferry_cxx_node *ferry_port_half_list(ferry_cxx_tree *tree, const ferry_cxx_type *type,
                                     ferry_cxx_node *const *values, size_t count)
{
    ferry_cxx_node *list = ferry_cxx_node_new(tree, FERRY_CXX_LIST, type->plain, count);
    for (size_t i = 0; i < count; i++) {
        list->children[i] = ferry_port_half_value(tree, values[i]);
    }
    list->place = values[0]->place;
    return list;
}

ferry_cxx_node *ferry_port_half_assign(ferry_cxx_tree *tree, ferry_cxx_node *target,
                                       ferry_cxx_node *value)
{
    ferry_cxx_node *node = above(tree, FERRY_CXX_ASSIGN, target->type, target);
    ferry_cxx_node_insert(tree, node, 1, value);
    node->is_lvalue = true;
    return value ? node : NULL;
}

const char *ferry_port_half_updated_by(const ferry_cxx_node *call)
{
    const char *name = call->decl->name;
    bool updates = ferry_rs_is_among(name, "operator+= operator-= operator*= operator/=");
    return updates && !ferry_port_has_effects(call->children[0])
               ? ferry_rs_text("%.*s", (int)strlen(name) - 1, name)
               : NULL;
}

ferry_cxx_node *ferry_port_half_update(ferry_cxx_tree *tree, ferry_cxx_node *target,
                                       ferry_cxx_node *operation)
{
    ferry_cxx_node *value = operation ? operation->children[1] : NULL;
    bool stays = value && target->kind == FERRY_CXX_NAME && ferry_port_is_local(target->decl) &&
                 target->decl->type->kind != FERRY_CXX_TYPE_REFERENCE &&
                 !ferry_port_changes(value, target->decl);
    if (value && !stays && ferry_port_has_effects(value)) {
        operation->children[1] = operation->children[0];
        operation->children[0] = value;
        operation->text = REVERSED;
    }
    return ferry_port_half_assign(tree, target, operation);
}

static bool is_call(const ferry_cxx_node *node)
{
    return node && (node->kind == FERRY_CXX_CALL || node->kind == FERRY_CXX_CONSTRUCT) &&
           node->decl && node->decl->is_system && node->decl->name;
}

/* Where its value is not used, `h++` is `++h`. */
static void drop_postfix(ferry_cxx_node *statement)
{
    if (is_call(statement) && ferry_port_half_is_in_headers(statement->decl) &&
        ferry_rs_is_among(statement->decl->name, "operator++ operator--")) {
        statement->count = 1;
    }
}

static bool rewrite(ferry_cxx_node *node, void *context)
{
    for (size_t i = 0; i < node->count; i++) {
        if (node->kind == FERRY_CXX_BLOCK || (node->kind == FERRY_CXX_FOR && i == 2)) {
            drop_postfix(node->children[i]);
        }
        ferry_cxx_walk(node->children[i], rewrite, context);
    }
    /* libcu++ reaches the bits through a derived class. What does so stays C++. */
    if (node->kind == FERRY_CXX_MEMBER && ferry_port_half_name(node->decl->parent) &&
        node->decl->parent->member_count == 1) {
        node->kind = FERRY_CXX_UNSUPPORTED;
        node->text = "the private field of a half";
        node->count = 0;
    }
    ferry_cxx_node *made = !is_call(node) ? NULL
                           : !node->count ? ferry_port_half_rewrite_limit(context, node)
                           : ferry_port_half_is_in_headers(node->decl)
                               ? ferry_port_half_rewrite_call(context, node)
                               : ferry_port_complex_rewrite_call(context, node);
    if (made) {
        ferry_cxx_comments comments = node->comments;
        made->place = made->place.file ? made->place : node->place;
        *node = *made;
        node->comments = comments;
    }
    return false;
}

void ferry_port_half_rewrite(ferry_cxx_tree *tree)
{
    size_t count = tree->decl_count;
    /* With no body, a function that is not known here is refused by its own name. */
    for (size_t i = 0; i < count; i++) {
        ferry_cxx_decl *decl = tree->decls[i];
        if (ferry_port_complex_name(decl)) {
            ferry_port_complex_name_parts(decl);
        } else if (ferry_port_half_is_in_headers(decl) || ferry_port_complex_name(decl->parent)) {
            decl->body = NULL;
        }
    }
    for (size_t i = 0; i < count; i++) {
        ferry_cxx_walk(tree->decls[i]->body, rewrite, tree);
    }
}

bool ferry_port_half_is_operation(const ferry_cxx_decl *function)
{
    return ferry_same_text(function->qualified, OPERATION);
}

ferry_rs *ferry_port_half_lower(ferry_port_function *function, ferry_cxx_node *operation)
{
    const char *text = operation->decl->text, *type = ferry_port_type(function, operation->type);
    const char *extra = strchr(text, ' ');
    const char *rust = ferry_rs_text("%.*s", (int)strcspn(text, " "), text);
    ferry_rs *result = ferry_rs_call(ferry_rs_text("%s%s", type, rust));
    if (!operation->count) {
        return ferry_rs_typed(ferry_rs_name(result->text), type);
    }
    bool is_reversed = ferry_same_text(operation->text, REVERSED);
    ferry_rs *second = is_reversed ? ferry_port_pure_value(function, operation->children[0]) : NULL;
    for (size_t i = is_reversed; i < operation->count; i++) {
        size_t mark = function->block->count;
        ferry_port_add_operand(function, result, mark,
                               ferry_port_value(function, operation->children[i]));
    }
    if (second) {
        ferry_rs_add(result, second);
    }
    if (extra) {
        ferry_rs *last = result->parts[result->count - 1];
        ferry_rs_add(result, ferry_rs_name(extra + 1));
        if (ferry_starts_with(extra, " Relation")) {
            result->parts[1] = result->parts[2];
            result->parts[2] = last;
        }
    }
    result->is_pure = true;
    if (*rust == '.') {
        result->kind = FERRY_RS_METHOD;
        result->text = rust + 1;
    } else if (*rust != ':') {
        result = result->count == 1 ? ferry_rs_unary(rust, result->parts[0])
                                    : ferry_rs_binary(result->parts[0], rust, result->parts[1]);
    }
    return ferry_rs_typed(result, type);
}

ferry_rs *ferry_port_half_literal(const ferry_cxx_decl *record, ferry_rs *literal)
{
    if (!ferry_port_half_name(record) && !ferry_port_complex_name(record)) {
        return literal;
    }
    ferry_rs *call = ferry_rs_call(
        ferry_rs_text("%s::%s", literal->text, literal->count == 1 ? "from_bits" : "new"));
    for (size_t i = 0; i < literal->count; i++) {
        ferry_rs_add(call, literal->parts[i]->parts[0]);
    }
    call->is_pure = true;
    return ferry_rs_typed(call, literal->text);
}
