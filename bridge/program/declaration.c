#include "program/declaration.h"

#include "kernel/cpp_type.h"
#include "program/dwarf/dwarf.h"
#include "program/source/source.h"

#include <stdlib.h>
#include <string.h>

void ferry_declaration_offer(ferry_declaration *declaration, size_t index, const ferry_type *type)
{
    const ferry_layout *layout = &declaration->kernel->layout;
    if (ferry_type_is_unknown(declaration->parameters[index].type) && type->size &&
        (!layout->count || type->size == layout->slots[index].size)) {
        declaration->parameters[index].type = type;
    }
}

/* Puts `base` behind the pointers and arrays of `type`. */
static const ferry_type *rebase(ferry_arena *arena, const ferry_type *type, const ferry_type *base)
{
    return type->kind == FERRY_TYPE_POINTER
               ? ferry_type_pointer(arena, rebase(arena, type->element, base), !type->writable)
               : base;
}

/* A kernel that is only declared has no stub, but its callers have the types. */
static void look_up_types(const ferry_program *program, ferry_declaration *declaration)
{
    for (size_t i = 0; i < declaration->parameter_count; i++) {
        const ferry_type *type = declaration->parameters[i].type;
        const ferry_type *base = ferry_type_base(type);
        const ferry_type *found = NULL;
        bool wanted = base->kind == FERRY_TYPE_OPAQUE && base->name &&
                      !strchr(declaration->kernel->signature.parameters.items[i], '[');
        for (size_t j = 0; wanted && !found && j <= program->object_count; j++) {
            found = ferry_dwarf_type(j ? program->objects[j - 1] : declaration->kernel->object,
                                     base->name);
        }
        if (found) {
            ferry_declaration_offer(declaration, i, rebase(&declaration->arena, type, found));
        }
    }
}

static void read_binary(const ferry_program *program, ferry_declaration *declaration)
{
    const ferry_program_kernel *kernel = declaration->kernel;
    const ferry_strings *types = &kernel->signature.parameters;
    bool has_body = kernel->compilation_count;
    size_t count = declaration->parameter_count = has_body ? kernel->layout.count : types->count;
    declaration->parameters = ferry_arena_alloc(&declaration->arena, count, sizeof(ferry_declared));
    for (size_t i = 0; i < count; i++) {
        declaration->parameters[i].type =
            types->count == count
                ? ferry_cpp_type_parse(&declaration->arena, types->items[i])
                : ferry_type_new(&declaration->arena, (ferry_type){.kind = FERRY_TYPE_OPAQUE});
    }
    const ferry_type **shapes = ferry_alloc(count, sizeof *shapes);
    if (!has_body) {
        look_up_types(program, declaration);
    } else if (ferry_dwarf_parameters(kernel->object, &kernel->signature, count, shapes,
                                      &declaration->contested)) {
        for (size_t i = 0; i < count; i++) {
            ferry_declaration_offer(declaration, i, shapes[i]);
        }
    }
    free(shapes);
}

static bool has_gaps(const ferry_declaration *declaration)
{
    bool any = false;
    for (size_t i = 0; i < declaration->parameter_count; i++) {
        const ferry_type *type = declaration->parameters[i].type;
        any |= ferry_type_is_unknown(type) || ferry_declaration_unnamed(type);
    }
    return any;
}

ferry_status ferry_declarations_read(const ferry_program *program,
                                     ferry_program_kernel *const *kernels, size_t count,
                                     const ferry_strings *sources, ferry_declaration **declarations)
{
    ferry_declaration *all = *declarations = ferry_alloc(count, sizeof *all);
    for (size_t i = 0; i < count; i++) {
        all[i].kernel = kernels[i];
        read_binary(program, &all[i]);
    }
    if (!sources->count || !count) {
        return FERRY_OK;
    }
    for (size_t i = 0; i < count; i++) {
        all[i].assumed = has_gaps(&all[i]);
    }
    return ferry_source_read(sources, all, count);
}

void ferry_declarations_free(ferry_declaration *declarations, size_t count)
{
    for (size_t i = 0; declarations && i < count; i++) {
        free(declarations[i].variables);
        free(declarations[i].constants);
        ferry_arena_free(&declarations[i].arena);
    }
    free(declarations);
}

const ferry_type *ferry_declaration_variable(const ferry_declaration *declaration, const char *name)
{
    const ferry_type *type = ferry_dwarf_variable(declaration->kernel->object, name);
    for (size_t i = 0; i < declaration->variable_count && !type; i++) {
        if (strcmp(declaration->variables[i].name, name) == 0) {
            type = declaration->variables[i].type;
        }
    }
    return type;
}

const ferry_type *ferry_declaration_unnamed(const ferry_type *type)
{
    const ferry_type *found = NULL;
    for (size_t i = 0; i < type->field_count && !found; i++) {
        found = type->fields[i].name ? ferry_declaration_unnamed(type->fields[i].type) : type;
    }
    return found;
}
