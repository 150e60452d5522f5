/* Gives the rarer ways to reach memory the form of a pointer to elements.
 *
 *   memcpy(to, from, 3 * sizeof *to);      for (size_t k = 0; k < 3; k++) to[k] = from[k];
 *   memset(to, 0, 3 * sizeof *to);         for (size_t k = 0; k < 3; k++) to[k] = {};
 *   (&v.x)[k]                              ((float *)&v)[k]
 *   &(c ? a : b)                           c ? &a : &b
 *   (int4 *)((half *)p + 16)               p + 2, if p is an int4 *
 *   struct { float &r; } s;  s.r           struct { float *r; } s;  *s.r */
#include "port/rewrite/rewrite.h"

#include "port/analysis/effects.h"
#include "port/rewrite/nodes.h"
#include "port/rust/syntax.h"

static ferry_cxx_decl *add_variable(ferry_cxx_tree *tree, ferry_cxx_node *block, const char *hint,
                                    ferry_cxx_node *value)
{
    ferry_cxx_node *declaration = declare(tree, hint, value);
    ferry_cxx_node_insert(tree, block, block->count, declaration);
    return declaration->decl;
}

/* The pointer, before it became a `void *`. */
static ferry_cxx_node *typed(ferry_cxx_node *pointer)
{
    while (pointer->kind == FERRY_CXX_CAST && pointer->type->target->kind == FERRY_CXX_TYPE_VOID &&
           (pointer->cast == FERRY_CXX_CAST_POINTER || pointer->cast == FERRY_CXX_CAST_NO_OP)) {
        pointer = pointer->children[0];
    }
    return pointer;
}

static const ferry_cxx_type *element_of(ferry_cxx_node *pointer)
{
    const ferry_cxx_type *type = typed(pointer)->type->target;
    while (type->kind == FERRY_CXX_TYPE_ARRAY) {
        type = type->target;
    }
    return type->plain;
}

/* What one turn of the loop copies or sets. */
static const ferry_cxx_type *unit_of(ferry_cxx_tree *tree, const ferry_cxx_node *call, bool copies)
{
    const ferry_cxx_type *to = element_of(call->children[0]);
    const ferry_cxx_type *from = copies ? element_of(call->children[1]) : to;
    const ferry_cxx_type *unit = from->align < to->align ? from : to;
    const ferry_cxx_value *byte = &call->children[1]->value;
    bool is_number = unit->kind == FERRY_CXX_TYPE_INTEGER || unit->kind == FERRY_CXX_TYPE_FLOAT;
    bool fits = unit->size && (from == to || is_number) &&
                ferry_port_divisor(NULL, call->children[2]) % unit->size == 0 &&
                (copies || (byte->kind && !byte->integer));
    return fits ? unit : ferry_cxx_type_scalar(tree, FERRY_CXX_TYPE_INTEGER, 1, false);
}

static ferry_cxx_node *element(ferry_cxx_tree *tree, ferry_cxx_node *block, ferry_cxx_node *pointer,
                               const ferry_cxx_type *unit, ferry_cxx_decl *counter)
{
    pointer = typed(pointer);
    if (pointer->type->target->plain != unit) {
        pointer = cast(tree, FERRY_CXX_CAST_POINTER, ferry_cxx_type_pointer(tree, unit), pointer);
    }
    ferry_cxx_decl *start = add_variable(tree, block, block->count ? "from" : "to", pointer);
    return make(tree,
                (ferry_cxx_node){FERRY_CXX_INDEX, .type = pointer->type->target, .is_lvalue = true},
                value_of(tree, start), value_of(tree, counter));
}

static ferry_cxx_node *as_loop(ferry_cxx_tree *tree, const ferry_cxx_node *call, bool copies)
{
    const ferry_cxx_type *unit = unit_of(tree, call, copies), *sizes = size_type(tree);
    ferry_cxx_node *block = ferry_cxx_node_new(tree, FERRY_CXX_BLOCK, NULL, 0);
    ferry_cxx_node *start = declare(tree, "k", size(tree, 0)), *source = call->children[1];
    ferry_cxx_node *target = element(tree, block, call->children[0], unit, start->decl);
    if (copies) {
        source =
            cast(tree, FERRY_CXX_CAST_LOAD, unit, element(tree, block, source, unit, start->decl));
    } else if (source->value.kind && !source->value.integer) {
        source = make(tree, (ferry_cxx_node){FERRY_CXX_ZERO, .type = unit}, NULL, NULL);
    } else {
        source = value_of(tree, add_variable(tree, block, "byte",
                                             cast(tree, FERRY_CXX_CAST_INTEGER, unit, source)));
    }
    ferry_cxx_node *bytes = call->children[2], *count;
    if (bytes->value.kind) {
        count = size(tree, (size_t)bytes->value.integer / unit->size);
    } else {
        count = operation(tree, sizes, bytes, FERRY_CXX_OP_DIV, size(tree, unit->size));
        count = value_of(tree, add_variable(tree, block, "count", count));
    }
    ferry_cxx_node *store =
        make(tree, (ferry_cxx_node){FERRY_CXX_ASSIGN, .type = target->type, .is_lvalue = true},
             target, source);
    ferry_cxx_node *loop = ferry_cxx_node_new(tree, FERRY_CXX_FOR, NULL, 4);
    loop->children[0] = start;
    loop->children[1] = operation(tree, ferry_cxx_type_scalar(tree, FERRY_CXX_TYPE_BOOL, 1, false),
                                  value_of(tree, start->decl), FERRY_CXX_OP_LT, count);
    loop->children[2] =
        operation(tree, sizes, name(tree, start->decl), FERRY_CXX_OP_POST_INCREMENT, NULL);
    loop->children[3] = make(tree, (ferry_cxx_node){.kind = FERRY_CXX_BLOCK}, store, NULL);
    ferry_cxx_node_insert(tree, block, block->count, loop);
    block->place = loop->place = call->place;
    block->comments.before = call->comments.before;
    block->comments.blank_line = call->comments.blank_line;
    loop->comments.after = call->comments.after;
    return block;
}

static bool calls(const ferry_cxx_node *node, const char *names)
{
    return node->kind == FERRY_CXX_CALL && node->decl && node->decl->is_system &&
           node->count == 3 && ferry_rs_is_among(node->decl->name, names);
}

/* Whether it is the address of the first field of a struct whose fields are all alike. */
static bool starts_fields(const ferry_cxx_node *pointer)
{
    const ferry_cxx_node *member =
        ferry_port_is_unary(pointer, FERRY_CXX_OP_ADDRESS) ? pointer->children[0] : NULL;
    if (!member || member->kind != FERRY_CXX_MEMBER || !ferry_port_is_arithmetic(member->type)) {
        return false;
    }
    const ferry_cxx_decl *record = member->decl->parent;
    bool alike = record->member_count > 1 && record->members[0] == member->decl;
    for (size_t i = 0; alike && i < record->member_count; i++) {
        alike = record->members[i]->type->plain == member->type->plain;
    }
    return alike && record->type->size == record->member_count * member->type->size;
}

/* The pointer to a choice is the choice of two pointers. */
static void choose_pointers(ferry_cxx_tree *tree, ferry_cxx_node *node)
{
    bool points = ferry_port_is_cast(node, FERRY_CXX_CAST_ARRAY_TO_POINTER) ||
                  ferry_port_is_unary(node, FERRY_CXX_OP_ADDRESS);
    ferry_cxx_node *choice = points ? node->children[0] : NULL;
    if (choice && choice->kind == FERRY_CXX_CONDITIONAL) {
        for (size_t i = 1; i < choice->count; i++) {
            choice->children[i] = make(tree, *node, choice->children[i], NULL);
        }
        choice->type = node->type;
        choice->is_lvalue = false;
        *node = *choice;
    }
}

static bool is_pointer_cast(const ferry_cxx_node *node)
{
    return !node->is_lvalue && node->type && node->type->kind == FERRY_CXX_TYPE_POINTER &&
           (ferry_port_is_cast(node, FERRY_CXX_CAST_POINTER) ||
            ferry_port_is_cast(node, FERRY_CXX_CAST_NO_OP));
}

/* A pointer that is cast only to take a constant step takes it in its own elements. */
static void step_in_own_type(ferry_cxx_tree *tree, ferry_cxx_node *node)
{
    ferry_cxx_node *sum = is_pointer_cast(node) ? node->children[0] : NULL;
    if (!sum || sum->kind != FERRY_CXX_BINARY || sum->op != FERRY_CXX_OP_ADD ||
        !is_pointer_cast(sum->children[0])) {
        return;
    }
    ferry_cxx_node *start = sum->children[0]->children[0];
    const ferry_cxx_value *by = &sum->children[1]->value;
    size_t bytes = (size_t)by->integer * sum->type->target->size, unit = node->type->target->size;
    if (start->type->plain == node->type->plain && by->kind == FERRY_CXX_VALUE_INTEGER &&
        by->integer >= 0 && by->integer <= INT32_MAX && unit && bytes % unit == 0) {
        *node = *operation(tree, node->type, start, FERRY_CXX_OP_ADD, size(tree, bytes / unit));
    }
}

static bool is_reference_field(const ferry_cxx_decl *decl)
{
    return decl->kind == FERRY_CXX_DECL_FIELD && decl->type->kind == FERRY_CXX_TYPE_REFERENCE &&
           !decl->parent->is_closure && !decl->parent->is_system;
}

static void bind_field(ferry_cxx_tree *tree, const ferry_cxx_decl *field, ferry_cxx_node **lvalue)
{
    if (field && is_reference_field(field)) {
        *lvalue = operation(tree, ferry_cxx_type_pointer(tree, field->type->target), *lvalue,
                            FERRY_CXX_OP_ADDRESS, NULL);
    }
}

static bool use_references_as_pointers(ferry_cxx_node *node, void *context)
{
    ferry_cxx_tree *tree = context;
    bool is_record = node->kind == FERRY_CXX_LIST && node->type->kind == FERRY_CXX_TYPE_RECORD;
    for (size_t i = 0; i < node->count; i++) {
        ferry_cxx_walk(node->children[i], use_references_as_pointers, tree);
        if (is_record || node->kind == FERRY_CXX_INITIALISE) {
            bind_field(tree, is_record ? node->type->decl->members[i] : node->decl,
                       &node->children[i]);
        }
    }
    if (node->kind == FERRY_CXX_MEMBER && is_reference_field(node->decl)) {
        ferry_cxx_node *pointer = make(tree, *node, node->children[0], NULL);
        pointer->type = ferry_cxx_type_pointer(tree, node->type);
        pointer->is_lvalue = node->children[0]->is_lvalue;
        pointer->expansion = NULL;
        node->children[0] =
            pointer->is_lvalue ? cast(tree, FERRY_CXX_CAST_LOAD, pointer->type, pointer) : pointer;
        node->kind = FERRY_CXX_UNARY;
        node->op = FERRY_CXX_OP_DEREFERENCE;
        node->decl = NULL;
    }
    return false;
}

static bool visit(ferry_cxx_node *node, void *context)
{
    ferry_cxx_tree *tree = context;
    for (size_t i = 0; node->kind == FERRY_CXX_BLOCK && i < node->count; i++) {
        bool copies = calls(node->children[i], "memcpy __builtin_memcpy");
        if (copies || calls(node->children[i], "memset __builtin_memset")) {
            node->children[i] = as_loop(tree, node->children[i], copies);
        }
    }
    choose_pointers(tree, node);
    step_in_own_type(tree, node);
    bool may_move = node->kind == FERRY_CXX_INDEX || node->kind == FERRY_CXX_DECLARE ||
                    (node->kind == FERRY_CXX_BINARY && node->op == FERRY_CXX_OP_ADD);
    ferry_cxx_node *pointer = may_move && node->count ? node->children[0] : NULL;
    if (pointer && starts_fields(pointer)) {
        ferry_cxx_node *record = pointer->children[0]->children[0];
        ferry_cxx_node *whole = operation(tree, ferry_cxx_type_pointer(tree, record->type), record,
                                          FERRY_CXX_OP_ADDRESS, NULL);
        node->children[0] = cast(tree, FERRY_CXX_CAST_POINTER, pointer->type, whole);
    }
    return true;
}

void ferry_port_rewrite_addresses(ferry_cxx_tree *tree)
{
    for (size_t i = 0; i < tree->decl_count; i++) {
        if (tree->decls[i]->kind == FERRY_CXX_DECL_FUNCTION) {
            ferry_cxx_walk(tree->decls[i]->body, use_references_as_pointers, tree);
            ferry_cxx_walk(tree->decls[i]->body, visit, tree);
        }
    }
    for (size_t i = 0; i < tree->decl_count; i++) {
        if (is_reference_field(tree->decls[i])) {
            tree->decls[i]->type = ferry_cxx_type_pointer(tree, tree->decls[i]->type->target);
        }
    }
}
