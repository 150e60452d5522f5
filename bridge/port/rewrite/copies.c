/* Gives CUDA's ways to copy asynchronously the one form that rewrite.h describes.
 *
 *   cg::memcpy_async(block, to, from, size);      ferry::copy(to, from, 4, size, rank, threads);
 *                                                 ferry::commit();
 *   cg::wait(block);                              ferry::wait(0); block.sync();
 *
 * In code for a GPU before sm_80, the library copies at once, and so does the result. */
#include "port/analysis/effects.h"
#include "port/rewrite/copy_rewriter.h"

#include <string.h>

typedef ferry_port_copy_rewriter rewriter;

enum {
    WIDEST = 16,
    NARROWEST = 4
};

bool ferry_port_is_copy(const ferry_cxx_node *node)
{
    return node->kind == FERRY_CXX_CALL && node->decl &&
           ferry_same_text(node->decl->qualified, "ferry::copy");
}

/* Copies. */

/* An argument as a size_t. It may be passed by reference, or be a cuda::aligned_size_t. */
static ferry_cxx_node *size_of(rewriter *self, ferry_cxx_node *argument)
{
    ferry_cxx_node *node = unwrap(argument);
    if (argument_of(node->type, "aligned_size_t") > 0) {
        ferry_cxx_node *first = ferry_port_initialiser_of(self->body, node);
        first = first ? unwrap(first) : node;
        if (first->kind == FERRY_CXX_CONSTRUCT &&
            (first == node || first->children[0]->value.kind)) {
            return ferry_cxx_node_copy(self->tree, first->children[0]);
        }
        ferry_cxx_decl *field = node->type->decl->members[0];
        node = make(self->tree,
                    (ferry_cxx_node){FERRY_CXX_MEMBER, .type = field->type, .decl = field,
                                     .is_lvalue = node->is_lvalue},
                    node, NULL);
    }
    node = node->is_lvalue ? cast(self->tree, FERRY_CXX_CAST_LOAD, node->type->plain, node) : node;
    if (node->type->plain != size_type(self->tree)) {
        ferry_cxx_value constant = node->value;
        node = cast(self->tree, FERRY_CXX_CAST_INTEGER, size_type(self->tree), node);
        node->value = constant;
    }
    return node;
}

static ferry_cxx_node *piece_of(const rewriter *self, int64_t alignment)
{
    bool has_pieces = self->is_asynchronous && alignment >= NARROWEST;
    return size(self->tree, !has_pieces ? 0 : alignment < WIDEST ? (size_t)alignment : WIDEST);
}

/* `group` is NULL for one thread. `shape` is the argument that may promise an alignment. */
static void add_group_copy(rewriter *self, ferry_cxx_node *group, ferry_cxx_node *to,
                           ferry_cxx_node *from, ferry_cxx_node *bytes, const ferry_cxx_node *shape)
{
    ferry_cxx_tree *tree = self->tree;
    int64_t promised = argument_of(shape->type, "aligned_size_t");
    int64_t natural = (int64_t)to->type->target->align;
    add(self, CALL_OF(tree, self->calls.copy, to, from,
                      piece_of(self, promised > natural ? promised : natural), bytes,
                      group ? CALL_OF(tree, self->rank, group) : size(tree, 0),
                      group ? CALL_OF(tree, self->threads, ferry_cxx_node_copy(tree, group))
                            : size(tree, 1)));
}

static bool rewrite_primitive(rewriter *self, ferry_cxx_node *call)
{
    ferry_cxx_node **arguments = call->children;
    if (calls(call, "__pipeline_", "__pipeline_memcpy_async")) {
        ferry_cxx_node *bytes = arguments[2], *zeros = arguments[3], *read = NULL;
        if (!zeros->value.kind || zeros->value.integer) {
            read = operation(self->tree, bytes->type, ferry_cxx_node_copy(self->tree, bytes),
                             FERRY_CXX_OP_SUB, zeros);
        }
        add(self,
            CALL_OF(self->tree, self->calls.copy, arguments[0], arguments[1],
                    piece_of(self, bytes->value.kind ? bytes->value.integer : 0), bytes, read));
        return !read || !ferry_port_has_effects(bytes);
    }
    if (calls(call, "__pipeline_", "__pipeline_commit")) {
        add_commit(self);
        return true;
    }
    if (calls(call, "__pipeline_", "__pipeline_wait_prior")) {
        add_wait(self, arguments[0]);
        return true;
    }
    return false;
}

/* The lesser of two counts of elements, in bytes. */
static ferry_cxx_node *bytes_of(rewriter *self, ferry_cxx_node *first, ferry_cxx_node *second,
                                size_t element)
{
    ferry_cxx_tree *tree = self->tree;
    first = size_of(self, first);
    second = size_of(self, second);
    ferry_cxx_node *less = operation(
        tree, ferry_cxx_type_scalar(tree, FERRY_CXX_TYPE_BOOL, 1, false),
        ferry_cxx_node_copy(tree, first), FERRY_CXX_OP_LT, ferry_cxx_node_copy(tree, second));
    ferry_cxx_node *least =
        make(tree, (ferry_cxx_node){FERRY_CXX_CONDITIONAL, .type = first->type}, less, first);
    ferry_cxx_node_insert(tree, least, 2, second);
    return operation(tree, first->type, least, FERRY_CXX_OP_MUL, size(tree, element));
}

static bool rewrite_group_call(rewriter *self, ferry_cxx_node *call)
{
    ferry_cxx_node **arguments = call->children;
    if (calls(call, GROUPS, "wait wait_prior") && call->count == 1 &&
        call->decl->role == FERRY_CXX_FUNCTION_FREE) {
        add_wait(self, size(self->tree, call->decl->template_arguments[0].value.integer));
        add(self, CALL_OF(self->tree, self->sync, arguments[0]));
        return true;
    }
    if (!calls(call, GROUPS, "memcpy_async") || call->count > 5) {
        return false;
    }
    if (call->count == 4) {
        add_group_copy(self, arguments[0], arguments[1], arguments[2], size_of(self, arguments[3]),
                       arguments[3]);
    } else {
        ferry_cxx_node *bytes =
            bytes_of(self, arguments[2], arguments[4], arguments[1]->type->target->size);
        if (ferry_port_has_effects(bytes)) {
            return false;
        }
        add_group_copy(self, arguments[0], arguments[1], arguments[3], bytes, arguments[2]);
    }
    add_commit(self);
    return true;
}

static bool rewrite_library_copy(rewriter *self, ferry_cxx_node *call)
{
    if (!calls(call, "cuda::", "memcpy_async") || call->count < 4) {
        return false;
    }
    ferry_cxx_node **ends = call->children + call->count - 4;
    if ((pipeline_scope(ends[3]) < 0 && !ferry_port_is_block_barrier(self, ends[3])) ||
        ends[0]->type->kind != FERRY_CXX_TYPE_POINTER ||
        ends[1]->type->kind != FERRY_CXX_TYPE_POINTER) {
        return false;
    }
    add_group_copy(self, call->count > 4 ? call->children[0] : NULL, ends[0], ends[1],
                   size_of(self, ends[2]), ends[2]);
    return true;
}

/* Statements. */

/* Sets self->statements, and gives whether they stand for `statement`. */
static bool rewrite_statement(rewriter *self, ferry_cxx_node *statement)
{
    if (statement->kind == FERRY_CXX_ASM) {
        return (self->statements = ferry_port_read_copy_ptx(&self->calls, statement));
    }
    statement = unwrap(statement);
    bool is_call =
        statement->kind == FERRY_CXX_CALL && statement->decl && statement->decl->is_system;
    if (!is_call && statement->kind != FERRY_CXX_DECLARE) {
        return false;
    }
    self->statements = ferry_cxx_node_new(self->tree, FERRY_CXX_BLOCK, NULL, 0);
    if (!is_call) {
        return ferry_port_rewrite_pipeline(self, statement);
    }
    return rewrite_primitive(self, statement) ||
           (statement->count &&
            (rewrite_group_call(self, statement) || rewrite_library_copy(self, statement) ||
             ferry_port_rewrite_barrier_call(self, statement) ||
             ferry_port_rewrite_pipeline_call(self, statement)));
}

static void replace(rewriter *self, ferry_cxx_node *block, size_t index, ferry_cxx_node *statements)
{
    const ferry_cxx_node *old = block->children[index];
    if (!statements->count) {
        ferry_cxx_node_insert(self->tree, statements, 0,
                              ferry_cxx_node_new(self->tree, FERRY_CXX_EMPTY, NULL, 0));
    }
    statements->children[0]->comments = old->comments;
    block->children[index] = statements->children[0];
    for (size_t i = 0; i < statements->count; i++) {
        statements->children[i]->place = old->place;
        if (i) {
            ferry_cxx_node_insert(self->tree, block, index + i, statements->children[i]);
        }
    }
}

/* Whether it is an `if` with nothing in it, as one is that only set up a barrier. */
static bool is_idle(const ferry_cxx_node *node)
{
    if (!node || node->kind != FERRY_CXX_IF || node->children[2] ||
        node->children[1]->kind != FERRY_CXX_BLOCK) {
        return false;
    }
    for (size_t i = 0; i < node->children[1]->count; i++) {
        if (node->children[1]->children[i]->kind != FERRY_CXX_EMPTY) {
            return false;
        }
    }
    return !ferry_port_has_effects(node->children[0]);
}

/* In the order of the source, since a barrier is known from its `init` on. */
static void rewrite(rewriter *self, ferry_cxx_node *node)
{
    for (size_t i = 0; node && i < node->count; i++) {
        self->block = node;
        if (node->kind == FERRY_CXX_BLOCK && rewrite_statement(self, node->children[i])) {
            replace(self, node, i, self->statements);
            continue;
        }
        size_t barriers = self->block_barrier_count;
        rewrite(self, node->children[i]);
        if (self->block_barrier_count > barriers && is_idle(node->children[i])) {
            node->children[i]->kind = FERRY_CXX_EMPTY;
            node->children[i]->count = 0;
        }
    }
}

/* A copy that starts at `&v.x` and runs on past that field is one of `v`. */
static void widen(const rewriter *self, ferry_cxx_node **end, const ferry_cxx_value *bytes)
{
    ferry_cxx_node *pointer = *end;
    while (ferry_port_is_cast(pointer, FERRY_CXX_CAST_POINTER) ||
           ferry_port_is_cast(pointer, FERRY_CXX_CAST_NO_OP)) {
        pointer = pointer->children[0];
    }
    if (!ferry_port_is_unary(pointer, FERRY_CXX_OP_ADDRESS)) {
        return;
    }
    ferry_cxx_node *object = pointer->children[0];
    while (object->kind == FERRY_CXX_MEMBER && !object->decl->offset &&
           (!bytes->kind || (size_t)bytes->integer > object->type->size)) {
        object = object->children[0];
        *end = operation(self->tree, ferry_cxx_type_pointer(self->tree, object->type), object,
                         FERRY_CXX_OP_ADDRESS, NULL);
    }
}

static void refuse(ferry_cxx_node *node, const char *construct)
{
    node->kind = FERRY_CXX_UNSUPPORTED;
    node->text = construct;
    node->count = 0;
}

/* Drops the objects that are no longer used, and refuses the uses that are left. A helper of the
 * program's may take a pipeline, unless that has separate producers. */
static bool clear_up(ferry_cxx_node *node, void *context)
{
    rewriter *self = context;
    bool is_helper = node->kind == FERRY_CXX_CALL && node->decl && !node->decl->is_system;
    for (size_t i = 0; is_helper && i < node->count; i++) {
        if (pipeline_scope(node->children[i]) >= 0 &&
            !ferry_port_is_split(self, node->children[i])) {
            node->children[i] = pending_of(self, node->children[i]);
        }
    }
    for (size_t i = FERRY_PORT_COPY_TO; ferry_port_is_copy(node) && i <= FERRY_PORT_COPY_FROM;
         i++) {
        widen(self, &node->children[i], &node->children[FERRY_PORT_COPY_SIZE]->value);
    }
    if (node->kind == FERRY_CXX_NAME && argument_of(node->type, "pipeline") >= 0) {
        refuse(node, "cuda::pipeline");
    }
    if (node->kind != FERRY_CXX_DECLARE) {
        return true;
    }
    bool is_used = ferry_port_count(self->body, FERRY_CXX_NAME, node->decl);
    bool is_shared = argument_of(node->decl->type, "barrier pipeline_shared_state") >= 0 &&
                     node->decl->space == FERRY_CXX_SPACE_SHARED;
    bool is_size = argument_of(node->decl->type, "aligned_size_t") >= 0 && node->count &&
                   node->children[0] && !ferry_port_has_effects(node->children[0]);
    if ((is_shared || is_size) && !is_used) {
        node->kind = FERRY_CXX_EMPTY;
        node->count = 0;
    } else if (is_shared || argument_of(node->decl->type, "pipeline") >= 0) {
        refuse(node, class_of(node->decl->type)->qualified);
    }
    return true;
}

static void rewrite_function(rewriter *self, ferry_cxx_decl *function)
{
    self->body = function->body;
    self->block_barrier_count = 0;
    rewrite(self, function->body);
    ferry_cxx_walk(function->body, clear_up, self);
    for (size_t i = 0; i < function->member_count; i++) {
        const ferry_cxx_type **type = &function->members[i]->type;
        if ((*type)->kind == FERRY_CXX_TYPE_REFERENCE && argument_of(*type, "pipeline") >= 0) {
            ferry_cxx_type reference = {.kind = FERRY_CXX_TYPE_REFERENCE,
                                        .size = (*type)->size,
                                        .align = (*type)->align,
                                        .target = int_type(self->tree)};
            *type = ferry_cxx_type_intern(self->tree, &reference);
        }
    }
}

static bool find_instruction(ferry_cxx_node *node, void *found)
{
    *(bool *)found |= node->kind == FERRY_CXX_ASM && node->text && strstr(node->text, "cp.async");
    return true;
}

void ferry_port_rewrite_copies(ferry_cxx_tree *tree)
{
    const ferry_cxx_type *nothing = ferry_cxx_type_scalar(tree, FERRY_CXX_TYPE_VOID, 0, false);
    rewriter self = {{tree, declare_function(tree, "ferry::copy", nothing),
                      declare_function(tree, "ferry::commit", nothing),
                      declare_function(tree, "ferry::wait", nothing)},
                     tree,
                     declare_function(tree, "__syncthreads", nothing),
                     declare_function(tree, GROUPS "sync", nothing),
                     declare_function(tree, GROUPS "thread_rank", int_type(tree)),
                     declare_function(tree, GROUPS "size", int_type(tree)),
                     .is_asynchronous = false};
    for (size_t i = 0; i < tree->decl_count; i++) {
        ferry_cxx_walk(tree->decls[i]->body, find_instruction, &self.is_asynchronous);
        ferry_cxx_walk(tree->decls[i]->body, ferry_port_find_split, &self);
    }
    for (size_t i = 0; i < tree->decl_count; i++) {
        ferry_cxx_decl *decl = tree->decls[i];
        if (decl->kind == FERRY_CXX_DECL_FUNCTION && decl->body && !decl->is_system) {
            rewrite_function(&self, decl);
        }
    }
}
