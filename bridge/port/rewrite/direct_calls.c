/* Gives a function a copy of its own for each function that it is passed, so that no pointer to one
 * is left.
 *
 *   float fold(float *a, float (*f)(float, float)) { return f(a[0], a[1]); }    fold(a, add)
 *   float fold(float *a) { return add(a[0], a[1]); }                            fold(a) */
#include "port/rewrite/rewrite.h"

#include "port/analysis/effects.h"
#include "port/lower/lower.h"

/* A recursive function would be copied for ever. */
#define MOST_COPIES 256

typedef struct {
    ferry_cxx_tree *tree;
    const ferry_cxx_decl **visited;
    size_t visited_count, copy_count;
} rewriter;

/* The NAME of the function that an expression surely is, or points to; or NULL. */
static ferry_cxx_node *function_in(ferry_cxx_node *node)
{
    if (node->kind == FERRY_CXX_NAME) {
        return node->decl->kind == FERRY_CXX_DECL_FUNCTION &&
                       node->decl->role == FERRY_CXX_FUNCTION_FREE
                   ? node
                   : NULL;
    }
    if (ferry_port_is_cast(node, FERRY_CXX_CAST_FUNCTION_TO_POINTER) ||
        ferry_port_is_cast(node, FERRY_CXX_CAST_LOAD) ||
        ferry_port_is_cast(node, FERRY_CXX_CAST_NO_OP) ||
        ferry_port_is_unary(node, FERRY_CXX_OP_ADDRESS) ||
        ferry_port_is_unary(node, FERRY_CXX_OP_DEREFERENCE)) {
        return function_in(node->children[0]);
    }
    /* A lambda's conversion to a pointer. */
    const ferry_cxx_decl *callee = node->kind == FERRY_CXX_CALL ? node->decl : NULL;
    bool converts = callee && callee->is_implicit && callee->parent && callee->parent->is_closure &&
                    ferry_port_count(callee->body, FERRY_CXX_RETURN, NULL) == 1 &&
                    callee->body->children[0]->kind == FERRY_CXX_RETURN &&
                    callee->body->children[0]->count && !ferry_port_has_effects(node);
    return converts ? function_in(callee->body->children[0]->children[0]) : NULL;
}

/* Macros that take no arguments refer to no nodes, so the copy can keep them. */
static void substitute(ferry_cxx_node *copy, const ferry_cxx_node *original,
                       const ferry_cxx_decl *parameter, ferry_cxx_decl *function)
{
    if (original->expansion && !original->expansion->macro->is_function_like &&
        !original->expansion->inner) {
        copy->expansion = original->expansion;
    }
    if (copy->kind == FERRY_CXX_NAME && copy->decl == parameter) {
        copy->decl = function;
    }
    for (size_t i = 0; i < copy->count; i++) {
        if (copy->children[i]) {
            substitute(copy->children[i], original->children[i], parameter, function);
        }
    }
}

static void remove_child(ferry_cxx_node *node, size_t index)
{
    node->count--;
    for (size_t i = index; i < node->count; i++) {
        node->children[i] = node->children[i + 1];
    }
}

static ferry_cxx_decl *without_parameter(ferry_cxx_tree *tree, const ferry_cxx_decl *callee,
                                         size_t index, ferry_cxx_decl *function)
{
    ferry_cxx_decl *copy = ferry_cxx_decl_new(tree, callee->kind, NULL, NULL);
    size_t id = copy->id;
    *copy = *callee;
    copy->id = id;
    copy->body = ferry_cxx_node_copy(tree, callee->body);
    substitute(copy->body, callee->body, callee->members[index], function);
    copy->members = ferry_arena_alloc(&tree->arena, copy->member_count--, sizeof *copy->members);
    for (size_t i = 0; i < copy->member_count; i++) {
        copy->members[i] = callee->members[i + (i >= index)];
    }
    return copy;
}

static void rewrite_function(rewriter *self, const ferry_cxx_decl *function);

static bool rewrite_call(ferry_cxx_node *call, void *context)
{
    rewriter *self = context;
    if (call->kind == FERRY_CXX_CALL && !call->decl && function_in(call->children[0])) {
        call->decl = function_in(call->children[0])->decl;
        remove_child(call, 0);
    }
    if (call->kind != FERRY_CXX_CALL || !call->decl || !call->decl->body) {
        return true;
    }
    size_t first = call->decl->role == FERRY_CXX_FUNCTION_METHOD;
    for (size_t i = call->decl->member_count; i-- && self->copy_count < MOST_COPIES;) {
        const ferry_cxx_node *name = function_in(call->children[first + i]);
        const ferry_cxx_node *body = call->decl->body;
        if (name && !ferry_port_changes(body, call->decl->members[i]) &&
            !ferry_port_count(body, FERRY_CXX_LAMBDA, NULL)) {
            /* A lambda has no name but the parameter's. */
            if (ferry_same_text(name->decl->name, "__invoke") && name->decl->body &&
                name->decl->body->count && call->decl->members[i]->name) {
                name->decl->name = call->decl->members[i]->name;
            }
            call->decl = without_parameter(self->tree, call->decl, i, name->decl);
            remove_child(call, first + i);
            self->copy_count++;
        }
    }
    rewrite_function(self, call->decl);
    return true;
}

static void rewrite_function(rewriter *self, const ferry_cxx_decl *function)
{
    for (size_t i = 0; i < self->visited_count; i++) {
        if (self->visited[i] == function) {
            return;
        }
    }
    *FERRY_RS_APPEND(self->visited, self->visited_count) = function;
    ferry_cxx_walk(function->body, rewrite_call, self);
}

void ferry_port_make_calls_direct(ferry_cxx_tree *tree, ferry_cxx_decl *kernel)
{
    rewrite_function(&(rewriter){.tree = tree}, kernel);
}
