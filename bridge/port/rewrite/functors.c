/* Moves the body of a lambda into the kernel that only runs it. What it captures is a field.
 *
 *   __global__ void each(int n, F f) {        __global__ void each(int n, F f) {
 *       int id = ...;                             int id = ...;
 *       if (id < n) f(id);                        if (id < n) { int i = id; f.a[i] = f.x; }
 *   }                                         }
 *   each<<<...>>>(n, [=](int i) { a[i] = x; }); */
#include "port/rewrite/rewrite.h"

#include "port/analysis/effects.h"

typedef struct {
    ferry_cxx_tree *tree;
    const ferry_cxx_decl *closure;
    ferry_cxx_decl *parameter;
} functor;

const ferry_cxx_decl *ferry_port_closure_of(const ferry_cxx_decl *kernel)
{
    for (size_t i = 0; i < kernel->member_count; i++) {
        const ferry_cxx_decl *record = kernel->members[i]->type->decl;
        if (record && record->is_closure) {
            return record;
        }
    }
    return NULL;
}

const ferry_cxx_decl *ferry_port_call_operator(const ferry_cxx_tree *tree,
                                               const ferry_cxx_decl *closure)
{
    for (size_t i = 0; !closure->call_operator && i < tree->decl_count; i++) {
        if (tree->decls[i]->parent == closure && tree->decls[i]->body) {
            return tree->decls[i];
        }
    }
    return closure->call_operator;
}

static ferry_cxx_node *field_of_this(ferry_cxx_tree *tree, const ferry_cxx_node *node)
{
    const ferry_cxx_type *closure = node->capture->parent->type;
    ferry_cxx_node *object = ferry_cxx_node_new(tree, FERRY_CXX_UNARY, closure, 1);
    object->op = FERRY_CXX_OP_DEREFERENCE;
    object->children[0] =
        ferry_cxx_node_new(tree, FERRY_CXX_THIS, ferry_cxx_type_pointer(tree, closure), 0);
    ferry_cxx_node *member = ferry_cxx_node_new(tree, FERRY_CXX_MEMBER, node->capture->type, 1);
    member->decl = node->capture;
    member->children[0] = object;
    member->is_lvalue = object->is_lvalue = object->is_implicit = true;
    member->place = object->place = object->children[0]->place = node->place;
    return member;
}

/* A captured x becomes (*this).x, and a captured `this` the field or its address. */
static bool make_field(ferry_cxx_node *node, void *context)
{
    const functor *self = context;
    if (!node->capture || node->capture->parent != self->closure) {
        return true;
    }
    ferry_cxx_node *member = field_of_this(self->tree, node);
    if (node->kind == FERRY_CXX_NAME) {
        node->kind = FERRY_CXX_MEMBER;
        node->decl = member->decl;
        member = member->children[0];
    } else if (member->type->kind == FERRY_CXX_TYPE_POINTER) {
        node->kind = FERRY_CXX_CAST;
        node->cast = FERRY_CXX_CAST_LOAD;
    } else {
        node->kind = FERRY_CXX_UNARY;
        node->op = FERRY_CXX_OP_ADDRESS;
    }
    node->capture = NULL;
    ferry_cxx_node_insert(self->tree, node, 0, member);
    return false;
}

static void make_fields(ferry_cxx_tree *tree, const ferry_cxx_type *type)
{
    const ferry_cxx_decl *record = type->kind == FERRY_CXX_TYPE_RECORD ? type->decl : NULL;
    for (size_t i = 0; record && i < record->member_count; i++) {
        make_fields(tree, record->members[i]->type);
    }
    for (size_t i = 0; record && record->is_closure && i < tree->decl_count; i++) {
        if (tree->decls[i]->parent == record && tree->decls[i]->body) {
            ferry_cxx_walk(tree->decls[i]->body, make_field,
                           &(functor){.tree = tree, .closure = record});
        }
    }
}

static bool name_object(ferry_cxx_node *node, void *context)
{
    if (ferry_port_is_unary(node, FERRY_CXX_OP_DEREFERENCE) &&
        node->children[0]->kind == FERRY_CXX_THIS) {
        node->kind = FERRY_CXX_NAME;
        node->op = FERRY_CXX_OP_NONE;
        node->decl = ((const functor *)context)->parameter;
        node->count = 0;
    }
    return true;
}

static bool has_one_caller(const ferry_cxx_tree *tree, const ferry_cxx_decl *callee)
{
    size_t calls = 0;
    for (size_t i = 0; i < tree->decl_count; i++) {
        calls += ferry_port_count(tree->decls[i]->body, FERRY_CXX_CALL, callee);
    }
    return calls == 1;
}

/* Only where nothing follows does the lambda's `return` mean what the kernel's does. */
static bool can_merge(const functor *self, const ferry_cxx_node *call, bool is_last)
{
    const ferry_cxx_decl *callee = call->kind == FERRY_CXX_CALL ? call->decl : NULL;
    if (!callee || callee->parent != self->closure || !callee->body || !call->count ||
        callee->type->kind != FERRY_CXX_TYPE_VOID) {
        return false;
    }
    const ferry_cxx_node *object = ferry_cxx_skip_loads(call->children[0]);
    return object->kind == FERRY_CXX_NAME && object->decl == self->parameter &&
           (is_last || !ferry_port_count(callee->body, FERRY_CXX_RETURN, NULL)) &&
           has_one_caller(self->tree, callee);
}

static void merge(functor *self, ferry_cxx_node *call)
{
    const ferry_cxx_decl *callee = call->decl;
    ferry_cxx_node *block = callee->body;
    ferry_cxx_walk(block, name_object, self);
    if (block->count) {
        block->children[0]->comments.blank_line = true;
    }
    for (size_t i = 0; i < callee->member_count; i++) {
        ferry_cxx_node *declaration = ferry_cxx_node_new(self->tree, FERRY_CXX_DECLARE, NULL, 1);
        declaration->decl = callee->members[i];
        declaration->decl->space = FERRY_CXX_SPACE_LOCAL;
        declaration->children[0] = call->children[i + 1];
        declaration->place = call->place;
        ferry_cxx_node_insert(self->tree, block, i, declaration);
    }
    block->comments.before = call->comments.before;
    *call = *block;
}

static void merge_in(functor *self, ferry_cxx_node *node, bool is_last)
{
    if (can_merge(self, node, is_last)) {
        merge(self, node);
        return;
    }
    for (size_t i = 0; !node->type && i < node->count; i++) {
        ferry_cxx_node *child = node->children[i];
        bool is_block = node->kind == FERRY_CXX_BLOCK;
        if (child && (is_block || !child->type)) {
            merge_in(self, child,
                     is_last && (is_block ? i + 1 == node->count : node->kind == FERRY_CXX_IF));
        }
    }
}

void ferry_port_merge_functor(ferry_cxx_tree *tree, ferry_cxx_decl *kernel)
{
    for (size_t i = 0; i < kernel->member_count; i++) {
        ferry_cxx_decl *parameter = kernel->members[i], *record = parameter->type->decl;
        make_fields(tree, parameter->type);
        if (kernel->body && record && record->is_closure) {
            merge_in(&(functor){tree, record, parameter}, kernel->body, true);
        }
    }
}
