#include "program/source/captures.h"

#include "base/text.h"

#include <limits.h>
#include <stdlib.h>

typedef struct {
    ferry_cxx_decl *variable;
    unsigned at; /* its first mention, in bytes */
    bool is_own; /* the lambda declares it */
} mention;

typedef struct {
    mention *items;
    size_t count;
} mentions;

static mention *mention_of(mentions *all, ferry_cxx_decl *variable)
{
    for (size_t i = 0; i < all->count; i++) {
        if (all->items[i].variable == variable) {
            return &all->items[i];
        }
    }
    *FERRY_APPEND(all->items, all->count) = (mention){variable, UINT_MAX, false};
    return &all->items[all->count - 1];
}

/* `this` is mentioned as NULL. */
static bool find_mentions(ferry_cxx_node *node, void *context)
{
    bool is_local = node->decl && node->decl->kind == FERRY_CXX_DECL_VARIABLE &&
                    node->decl->space <= FERRY_CXX_SPACE_PARAMETER;
    if (is_local || node->kind == FERRY_CXX_THIS) {
        mention *found = mention_of(context, is_local ? node->decl : NULL);
        found->is_own |= is_local && node->kind != FERRY_CXX_NAME;
        found->at =
            node->place.file && node->place.begin < found->at ? node->place.begin : found->at;
    }
    if (node->kind == FERRY_CXX_LAMBDA && node->decl->call_operator) {
        ferry_cxx_walk(node->decl->call_operator->body, find_mentions, context);
    }
    return node->kind != FERRY_CXX_CASE;
}

static void add_field(ferry_cxx_tree *tree, ferry_cxx_decl *closure, mentions *all,
                      mention constant)
{
    size_t index = 0;
    for (size_t i = 0; i < closure->member_count; i++) {
        if (closure->members[i]->captured == constant.variable) {
            return;
        }
        index = mention_of(all, closure->members[i]->captured)->at <= constant.at ? i + 1 : index;
    }
    ferry_cxx_decl **fields =
        ferry_arena_alloc(&tree->arena, closure->member_count + 1, sizeof *fields);
    for (size_t i = 0; i < closure->member_count; i++) {
        fields[i + (i >= index)] = closure->members[i];
    }
    fields[index] = ferry_cxx_decl_new(tree, FERRY_CXX_DECL_FIELD, constant.variable->name,
                                       constant.variable->type);
    fields[index]->parent = closure;
    fields[index]->captured = constant.variable;
    closure->members = fields;
    closure->member_count++;
}

static void lay_out(const ferry_cxx_type *type)
{
    size_t size = 0, align = 1;
    for (size_t i = 0; i < type->decl->member_count; i++) {
        ferry_cxx_decl *field = type->decl->members[i];
        field->offset = size + -size % field->type->align;
        size = field->offset + field->type->size;
        align = field->type->align > align ? field->type->align : align;
    }
    const ferry_cxx_type *forms[] = {type, type->canonical, type->plain, type->decl->type};
    for (size_t i = 0; i < FERRY_COUNT_OF(forms); i++) {
        ((ferry_cxx_type *)forms[i])->size = size + -size % align;
        ((ferry_cxx_type *)forms[i])->align = align;
    }
}

void ferry_cxx_capture_constants(ferry_cxx_tree *tree, const ferry_cxx_decl *kernel)
{
    for (size_t i = 0; i < kernel->member_count; i++) {
        ferry_cxx_decl *closure = kernel->members[i]->type->decl;
        if (!closure || !closure->captures_by_default || !closure->call_operator ||
            closure->parent) {
            continue;
        }
        mentions all = {0};
        size_t field_count = closure->member_count;
        ferry_cxx_walk(closure->call_operator->body, find_mentions, &all);
        for (size_t k = 0; k < all.count; k++) {
            const ferry_cxx_decl *variable = all.items[k].variable;
            if (variable && !all.items[k].is_own && variable->space == FERRY_CXX_SPACE_LOCAL &&
                variable->value.kind && variable->type->kind != FERRY_CXX_TYPE_REFERENCE) {
                add_field(tree, closure, &all, all.items[k]);
            }
        }
        if (closure->member_count > field_count) {
            lay_out(kernel->members[i]->type);
        }
        free(all.items);
    }
}
