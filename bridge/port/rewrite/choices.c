/* Turns a store through `?:` into a branch, so that nothing borrows both sides at once.
 *
 *   (c ? a : b) += x;        { int value = x; if (c) { a += value; } else { b += value; } } */
#include "port/rewrite/rewrite.h"

static ferry_cxx_node *holding(ferry_cxx_tree *tree, ferry_cxx_kind kind,
                               const ferry_cxx_type *type, ferry_cxx_node *child)
{
    ferry_cxx_node *node = ferry_cxx_node_new(tree, kind, type, 1);
    node->children[0] = child;
    node->place = child->place;
    return node;
}

static ferry_cxx_node *value_of(ferry_cxx_tree *tree, ferry_cxx_decl *variable)
{
    ferry_cxx_node *name = ferry_cxx_node_new(tree, FERRY_CXX_NAME, variable->type, 0);
    name->decl = variable;
    name->is_lvalue = true;
    name->place = variable->place;
    ferry_cxx_node *load = holding(tree, FERRY_CXX_CAST, variable->type, name);
    load->cast = FERRY_CXX_CAST_LOAD;
    return load;
}

static ferry_cxx_node *as_branch(ferry_cxx_tree *tree, const ferry_cxx_node *assignment)
{
    ferry_cxx_node *choice = assignment->children[0], *value = assignment->children[1];
    ferry_cxx_node *declaration = holding(tree, FERRY_CXX_DECLARE, NULL, value);
    declaration->decl = ferry_cxx_decl_new(tree, FERRY_CXX_DECL_VARIABLE, "value", value->type);
    declaration->decl->place = value->place;
    ferry_cxx_node *branch = ferry_cxx_node_new(tree, FERRY_CXX_IF, NULL, 3);
    branch->children[0] = choice->children[0];
    branch->place = assignment->place;
    for (size_t i = 1; i < 3; i++) {
        ferry_cxx_node *store =
            holding(tree, FERRY_CXX_ASSIGN, assignment->type, choice->children[i]);
        ferry_cxx_node_insert(tree, store, 1, value_of(tree, declaration->decl));
        store->op = assignment->op;
        store->operand_type = assignment->operand_type;
        store->is_lvalue = true;
        branch->children[i] = holding(tree, FERRY_CXX_BLOCK, NULL, store);
    }
    ferry_cxx_node *block = holding(tree, FERRY_CXX_BLOCK, NULL, declaration);
    ferry_cxx_node_insert(tree, block, 1, branch);
    declaration->comments = assignment->comments;
    return block;
}

static bool rewrite(ferry_cxx_node *node, void *tree)
{
    for (size_t i = 0; node->kind == FERRY_CXX_BLOCK && i < node->count; i++) {
        const ferry_cxx_node *statement = node->children[i];
        if (statement->kind == FERRY_CXX_ASSIGN &&
            statement->children[0]->kind == FERRY_CXX_CONDITIONAL) {
            node->children[i] = as_branch(tree, statement);
        }
    }
    /* The last statement of such a block is its value. */
    return node->kind != FERRY_CXX_BLOCK_VALUE;
}

void ferry_port_rewrite_choices(ferry_cxx_tree *tree)
{
    for (size_t i = 0; i < tree->decl_count; i++) {
        ferry_cxx_walk(tree->decls[i]->body, rewrite, tree);
    }
}
