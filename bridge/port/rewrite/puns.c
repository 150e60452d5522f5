/* Type punning. A union becomes a struct of the one field that fills it, and the other fields are
 * casts of that. A number that is read or written as another of its size is converted by value.
 *
 *   union { float f; int i; } u;        struct { float f; } u;
 *   u.i = n;                            u.f = bit_cast<float>(n);
 *   n = *(int *)&x;                     n = bit_cast<int>(x);
 *   memcpy(&n, &x, 4);                  n = bit_cast<int>(x); */
#include "port/rewrite/rewrite.h"

#include "base/text.h"
#include "port/analysis/effects.h"

static ferry_cxx_node *wrap(ferry_cxx_tree *tree, ferry_cxx_cast cast, const ferry_cxx_type *type,
                            ferry_cxx_node *operand)
{
    ferry_cxx_node *node = ferry_cxx_node_new(tree, FERRY_CXX_CAST, type, 1);
    node->cast = cast;
    node->children[0] = operand;
    node->place = operand->place;
    return node;
}

static bool is_number(const ferry_cxx_type *type)
{
    return (type->kind == FERRY_CXX_TYPE_INTEGER ||
            (type->kind == FERRY_CXX_TYPE_FLOAT && type->size >= 4)) &&
           !type->is_volatile;
}

static bool are_alike(const ferry_cxx_type *a, const ferry_cxx_type *b)
{
    return is_number(a) && is_number(b) && a->size == b->size;
}

/* Whether each of its bytes is part of a number, so that a copy keeps them all. */
static bool is_dense(const ferry_cxx_type *type)
{
    if (type->kind != FERRY_CXX_TYPE_RECORD) {
        return type->kind == FERRY_CXX_TYPE_ARRAY ? is_dense(type->target) : is_number(type);
    }
    size_t size = 0;
    for (size_t i = 0; !type->decl->is_union && i < type->decl->member_count; i++) {
        const ferry_cxx_decl *field = type->decl->members[i];
        size += is_dense(field->type) && !field->bit_width ? field->type->size : 0;
    }
    return size == type->size;
}

static void keep_one_field(ferry_cxx_tree *tree, ferry_cxx_decl *record)
{
    ferry_cxx_decl *kept = NULL;
    for (size_t i = 0; i < record->member_count; i++) {
        ferry_cxx_decl *field = record->members[i];
        if (field->bit_width) {
            return;
        }
        kept = !kept && field->type->size == record->type->size && is_dense(field->type) ? field
                                                                                         : kept;
    }
    if (!kept) {
        size_t word =
            record->type->align < sizeof(uint64_t) ? record->type->align : sizeof(uint64_t);
        ferry_cxx_type words = {
            .kind = FERRY_CXX_TYPE_ARRAY,
            .size = record->type->size,
            .align = word,
            .target = ferry_cxx_type_scalar(tree, FERRY_CXX_TYPE_INTEGER, word, false),
            .length = record->type->size / word};
        kept = ferry_cxx_decl_new(tree, FERRY_CXX_DECL_FIELD, "words",
                                  ferry_cxx_type_intern(tree, &words));
        kept->parent = record;
    }
    record->members[0] = kept;
    record->member_count = 1;
}

static void cast_field(ferry_cxx_tree *tree, ferry_cxx_node *member)
{
    ferry_cxx_decl *kept = member->decl->parent->members[0];
    ferry_cxx_node *field = ferry_cxx_node_new(tree, FERRY_CXX_MEMBER, kept->type, 1);
    field->decl = kept;
    field->children[0] = member->children[0];
    field->is_lvalue = member->is_lvalue;
    field->place = member->place;
    member->kind = FERRY_CXX_CAST;
    member->cast = FERRY_CXX_CAST_LVALUE_BITS;
    member->decl = NULL;
    member->children[0] = field;
}

/* The x of `(T *)&x`, or NULL. */
static ferry_cxx_node *addressed(ferry_cxx_node *pointer)
{
    while (ferry_port_is_cast(pointer, FERRY_CXX_CAST_POINTER) ||
           ferry_port_is_cast(pointer, FERRY_CXX_CAST_NO_OP)) {
        pointer = pointer->children[0];
    }
    return ferry_port_is_unary(pointer, FERRY_CXX_OP_ADDRESS) ? pointer->children[0] : NULL;
}

/* The number that an lvalue of another type is a cast of, or NULL. */
static ferry_cxx_node *punned(ferry_cxx_node *lvalue)
{
    ferry_cxx_node *source =
        ferry_port_is_cast(lvalue, FERRY_CXX_CAST_LVALUE_BITS)  ? lvalue->children[0]
        : ferry_port_is_unary(lvalue, FERRY_CXX_OP_DEREFERENCE) ? addressed(lvalue->children[0])
                                                                : NULL;
    return source && are_alike(source->type, lvalue->type) ? source : NULL;
}

static ferry_cxx_node *load(ferry_cxx_tree *tree, ferry_cxx_node *lvalue)
{
    return wrap(tree, FERRY_CXX_CAST_LOAD, lvalue->type->plain, lvalue);
}

static void assign_bits(ferry_cxx_tree *tree, ferry_cxx_node *statement, ferry_cxx_node *target,
                        ferry_cxx_node *value)
{
    statement->kind = FERRY_CXX_ASSIGN;
    statement->decl = NULL;
    statement->type = target->type;
    statement->count = 2;
    statement->children[0] = target;
    statement->children[1] = wrap(tree, FERRY_CXX_CAST_BITS, target->type->plain, value);
}

static void rewrite_statement(ferry_cxx_tree *tree, ferry_cxx_node *node)
{
    ferry_cxx_node **operands = node->children;
    if (node->kind == FERRY_CXX_ASSIGN && !node->op && punned(operands[0])) {
        assign_bits(tree, node, punned(operands[0]), operands[1]);
    }
    if (node->kind == FERRY_CXX_CALL && node->decl && node->decl->is_system && node->count == 3 &&
        ferry_same_text(node->decl->name, "memcpy")) {
        ferry_cxx_node *to = addressed(operands[0]), *from = addressed(operands[1]);
        if (to && from && are_alike(to->type, from->type) &&
            operands[2]->value.integer == (int64_t)to->type->size) {
            assign_bits(tree, node, to, load(tree, from));
        }
    }
}

static void rewrite(ferry_cxx_tree *tree, ferry_cxx_node *node)
{
    for (size_t i = 0; node && i < node->count; i++) {
        rewrite(tree, node->children[i]);
        if (node->kind == FERRY_CXX_BLOCK) {
            rewrite_statement(tree, node->children[i]);
        }
    }
    const ferry_cxx_decl *record = node && node->decl ? node->decl->parent : NULL;
    bool is_other_field = record && node->decl->kind == FERRY_CXX_DECL_FIELD && record->is_union &&
                          record->member_count == 1 && node->decl != record->members[0];
    if (is_other_field && node->kind == FERRY_CXX_MEMBER) {
        cast_field(tree, node);
    } else if (is_other_field && node->count == 1 &&
               are_alike(node->decl->type, record->members[0]->type)) {
        node->decl = record->members[0];
        node->children[0] = wrap(tree, FERRY_CXX_CAST_BITS, node->decl->type, node->children[0]);
    } else if (node && ferry_port_is_cast(node, FERRY_CXX_CAST_LOAD) && punned(node->children[0])) {
        node->cast = FERRY_CXX_CAST_BITS;
        node->children[0] = punned(node->children[0]);
    }
    if (node && ferry_port_is_cast(node, FERRY_CXX_CAST_BITS) && node->children[0]->is_lvalue &&
        is_number(node->children[0]->type)) {
        node->children[0] = load(tree, node->children[0]);
    }
}

void ferry_port_rewrite_puns(ferry_cxx_tree *tree)
{
    for (size_t i = 0; i < tree->decl_count; i++) {
        ferry_cxx_decl *decl = tree->decls[i];
        if (decl->kind == FERRY_CXX_DECL_RECORD && decl->is_union && decl->member_count > 1) {
            keep_one_field(tree, decl);
        }
    }
    for (size_t i = 0; i < tree->decl_count; i++) {
        rewrite(tree, tree->decls[i]->body);
    }
}
