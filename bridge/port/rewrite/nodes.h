/* Short ways to make nodes, for the rewrites. A node takes the place of its first child. */
#ifndef FERRY_PORT_REWRITE_NODES_H
#define FERRY_PORT_REWRITE_NODES_H

#include "port/rewrite/rewrite.h"

static inline ferry_cxx_node *make(ferry_cxx_tree *tree, ferry_cxx_node model,
                                   ferry_cxx_node *first, ferry_cxx_node *second)
{
    ferry_cxx_node *node = ferry_cxx_node_new(tree, model.kind, model.type, !!first + !!second);
    model.id = node->id;
    model.children = node->children;
    model.count = node->count;
    *node = model;
    if (first) {
        node->children[0] = first;
        node->place = first->place;
    }
    if (second) {
        node->children[1] = second;
    }
    return node;
}

static inline ferry_cxx_node *cast(ferry_cxx_tree *tree, ferry_cxx_cast how,
                                   const ferry_cxx_type *type, ferry_cxx_node *operand)
{
    return make(tree, (ferry_cxx_node){FERRY_CXX_CAST, .type = type, .cast = how}, operand, NULL);
}

static inline const ferry_cxx_type *size_type(ferry_cxx_tree *tree)
{
    return ferry_cxx_type_scalar(tree, FERRY_CXX_TYPE_INTEGER, 8, false);
}

static inline ferry_cxx_node *size(ferry_cxx_tree *tree, size_t value)
{
    ferry_cxx_value constant = {FERRY_CXX_VALUE_INTEGER, .integer = (int64_t)value};
    return make(tree,
                (ferry_cxx_node){FERRY_CXX_LITERAL, .type = size_type(tree), .value = constant},
                NULL, NULL);
}

static inline ferry_cxx_node *name(ferry_cxx_tree *tree, ferry_cxx_decl *variable)
{
    return make(tree,
                (ferry_cxx_node){FERRY_CXX_NAME, .type = variable->type, .decl = variable,
                                 .is_lvalue = true},
                NULL, NULL);
}

static inline ferry_cxx_node *value_of(ferry_cxx_tree *tree, ferry_cxx_decl *variable)
{
    return cast(tree, FERRY_CXX_CAST_LOAD, variable->type, name(tree, variable));
}

static inline ferry_cxx_node *operation(ferry_cxx_tree *tree, const ferry_cxx_type *type,
                                        ferry_cxx_node *left, ferry_cxx_operator op,
                                        ferry_cxx_node *right)
{
    ferry_cxx_kind kind = right ? FERRY_CXX_BINARY : FERRY_CXX_UNARY;
    return make(tree, (ferry_cxx_node){kind, .type = type, .op = op}, left, right);
}

static inline ferry_cxx_node *declare(ferry_cxx_tree *tree, const char *hint, ferry_cxx_node *value)
{
    ferry_cxx_decl *variable = ferry_cxx_decl_new(tree, FERRY_CXX_DECL_VARIABLE, hint, value->type);
    return make(tree, (ferry_cxx_node){FERRY_CXX_DECLARE, .decl = variable}, value, NULL);
}

/* A call of `function`. The arguments end at the first NULL. */
#define CALL_OF(tree, function, ...)                                                               \
    call_of(tree, function, (ferry_cxx_node *[]){__VA_ARGS__, NULL})

static inline ferry_cxx_node *call_of(ferry_cxx_tree *tree, ferry_cxx_decl *function,
                                      ferry_cxx_node **arguments)
{
    ferry_cxx_node *call = ferry_cxx_node_new(tree, FERRY_CXX_CALL, function->type, 0);
    call->decl = function;
    for (; *arguments; arguments++) {
        ferry_cxx_node_insert(tree, call, call->count, *arguments);
    }
    return call;
}

static inline const ferry_cxx_type *int_type(ferry_cxx_tree *tree)
{
    return ferry_cxx_type_scalar(tree, FERRY_CXX_TYPE_INTEGER, 4, true);
}

static inline ferry_cxx_node *literal(ferry_cxx_tree *tree, const ferry_cxx_type *type,
                                      int64_t value)
{
    ferry_cxx_node *node = size(tree, (size_t)value);
    node->type = type->plain;
    return node;
}

#endif
