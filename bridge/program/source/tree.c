#include "program/source/tree.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

void ferry_cxx_tree_free(ferry_cxx_tree *tree)
{
    ferry_hashmap_free(&tree->types);
    ferry_hashmap_free(&tree->shared_decls);
    ferry_hashmap_free(&tree->paths);
    ferry_arena_free(&tree->arena);
    free(tree->decls);
    *tree = (ferry_cxx_tree){0};
}

ferry_cxx_node *ferry_cxx_node_new(ferry_cxx_tree *tree, ferry_cxx_kind kind,
                                   const ferry_cxx_type *type, size_t count)
{
    ferry_cxx_node *node = ferry_arena_alloc(&tree->arena, 1, sizeof *node);
    *node = (ferry_cxx_node){.kind = kind, .id = tree->node_count++, .type = type, .count = count};
    node->children = ferry_arena_alloc(&tree->arena, count, sizeof *node->children);
    return node;
}

ferry_cxx_node *ferry_cxx_node_copy(ferry_cxx_tree *tree, const ferry_cxx_node *node)
{
    if (!node) {
        return NULL;
    }
    ferry_cxx_node *copy = ferry_cxx_node_new(tree, node->kind, node->type, node->count);
    ferry_cxx_node fresh = *copy;
    *copy = *node;
    copy->id = fresh.id;
    copy->children = fresh.children;
    copy->expansion = NULL;
    for (size_t i = 0; i < node->count; i++) {
        copy->children[i] = ferry_cxx_node_copy(tree, node->children[i]);
    }
    return copy;
}

void ferry_cxx_node_insert(ferry_cxx_tree *tree, ferry_cxx_node *parent, size_t index,
                           ferry_cxx_node *child)
{
    ferry_cxx_node **all = ferry_arena_alloc(&tree->arena, parent->count + 1, sizeof *all);
    for (size_t i = 0; i < parent->count; i++) {
        all[i + (i >= index)] = parent->children[i];
    }
    all[index] = child;
    parent->children = all;
    parent->count++;
}

ferry_cxx_decl *ferry_cxx_decl_new(ferry_cxx_tree *tree, ferry_cxx_decl_kind kind, const char *name,
                                   const ferry_cxx_type *type)
{
    ferry_cxx_decl *decl = ferry_arena_alloc(&tree->arena, 1, sizeof *decl);
    *decl = (ferry_cxx_decl){.kind = kind, .id = tree->decl_count, .type = type};
    decl->name = name ? ferry_arena_strndup(&tree->arena, name, SIZE_MAX) : NULL;
    *FERRY_APPEND(tree->decls, tree->decl_count) = decl;
    return decl;
}

void ferry_cxx_walk(ferry_cxx_node *node, ferry_cxx_visitor *visit, void *context)
{
    if (node && visit(node, context)) {
        for (size_t i = 0; i < node->count; i++) {
            ferry_cxx_walk(node->children[i], visit, context);
        }
    }
}

ferry_cxx_node *ferry_cxx_skip_loads(const ferry_cxx_node *node)
{
    while (node && node->kind == FERRY_CXX_CAST &&
           (node->cast == FERRY_CXX_CAST_LOAD || node->cast == FERRY_CXX_CAST_NO_OP)) {
        node = node->children[0];
    }
    return (ferry_cxx_node *)node;
}

static const char *spell_scalar(const ferry_cxx_type *type)
{
    static const char *const integers[][2] = {[1] = {"unsigned char", "signed char"},
                                              [2] = {"unsigned short", "short"},
                                              [4] = {"unsigned", "int"},
                                              [8] = {"unsigned long", "long"},
                                              [16] = {"unsigned __int128", "__int128"}};
    static const char *const floats[] = {
        [2] = "_Float16", [4] = "float", [8] = "double", [16] = "long double"};
    const char *found = NULL;
    if (type->kind == FERRY_CXX_TYPE_INTEGER && type->size < FERRY_COUNT_OF(integers)) {
        found = type->is_char ? "char" : integers[type->size][type->is_signed];
    } else if (type->kind == FERRY_CXX_TYPE_FLOAT && type->size < FERRY_COUNT_OF(floats)) {
        found = floats[type->size];
    } else if (type->kind == FERRY_CXX_TYPE_BOOL || type->kind == FERRY_CXX_TYPE_VOID) {
        found = type->kind == FERRY_CXX_TYPE_BOOL ? "bool" : "void";
    }
    return found ? found : type->kind == FERRY_CXX_TYPE_NULLPTR ? "nullptr_t" : "?";
}

static char *spell(const ferry_cxx_type *type)
{
    const char *constant = type->is_const ? "const " : "";
    const char *changing = type->is_volatile ? "volatile " : "";
    if (type->name) {
        return ferry_format("%s%s%s", constant, changing, type->name);
    }
    if (type->kind == FERRY_CXX_TYPE_POINTER || type->kind == FERRY_CXX_TYPE_REFERENCE) {
        return ferry_format("%s %s%s%s%s", type->target->spelling,
                            type->kind == FERRY_CXX_TYPE_POINTER ? "*" : "&",
                            type->is_const ? " const" : "", type->is_volatile ? " volatile" : "",
                            type->is_restrict ? " __restrict__" : "");
    }
    if (type->kind == FERRY_CXX_TYPE_ARRAY) {
        const char *element = type->target->spelling;
        int length = (int)strcspn(element, "[");
        return ferry_format("%.*s[%zu]%s", length, element, type->length, element + length);
    }
    return ferry_format("%s%s%s", constant, changing,
                        type->decl && type->decl->text ? type->decl->text : spell_scalar(type));
}

const ferry_cxx_type *ferry_cxx_type_intern(ferry_cxx_tree *tree, const ferry_cxx_type *model)
{
    char *key = ferry_format(
        "%d %zu %zu %d%d%d%d%d %p %zu %p %d %p %p %s", model->kind, model->size, model->align,
        model->is_signed, model->is_char, model->is_const, model->is_volatile, model->is_restrict,
        (const void *)model->target, model->length, (void *)model->decl, model->sugar,
        (void *)model->alias, (const void *)model->meaning, model->name ? model->name : "");
    ferry_cxx_type *type = ferry_hashmap_enter(&tree->types, key, strlen(key), sizeof *type);
    free(key);
    if (type->spelling) {
        return type;
    }
    *type = *model;
    char *spelling = spell(type);
    type->spelling = ferry_arena_strndup(&tree->arena, spelling, SIZE_MAX);
    free(spelling);
    type->name = model->name ? ferry_arena_strndup(&tree->arena, model->name, SIZE_MAX) : NULL;

    ferry_cxx_type bare = type->meaning ? *type->meaning->canonical : *type;
    bare.is_char = false;
    bare.is_const = type->is_const;
    bare.is_volatile = type->is_volatile;
    bare.is_restrict = type->is_restrict;
    bare.target = bare.target ? bare.target->canonical : NULL;
    type->canonical = ferry_cxx_type_intern(tree, &bare);
    bare.is_const = bare.is_volatile = bare.is_restrict = false;
    bare.target = bare.kind == FERRY_CXX_TYPE_ARRAY ? bare.target->plain : bare.target;
    type->plain = ferry_cxx_type_intern(tree, &bare);
    return type;
}

const ferry_cxx_type *ferry_cxx_type_scalar(ferry_cxx_tree *tree, ferry_cxx_type_kind kind,
                                            size_t size, bool is_signed)
{
    size = kind == FERRY_CXX_TYPE_VOID ? 0 : kind == FERRY_CXX_TYPE_BOOL ? 1 : size;
    return ferry_cxx_type_intern(
        tree, &(ferry_cxx_type){.kind = kind,
                                .size = size,
                                .align = size,
                                .is_signed = is_signed && kind == FERRY_CXX_TYPE_INTEGER});
}

const ferry_cxx_type *ferry_cxx_type_pointer(ferry_cxx_tree *tree, const ferry_cxx_type *target)
{
    return ferry_cxx_type_intern(
        tree,
        &(ferry_cxx_type){.kind = FERRY_CXX_TYPE_POINTER, .size = 8, .align = 8, .target = target});
}
