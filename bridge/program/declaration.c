#include "program/declaration.h"

#include "program/dwarf/dwarf.h"
#include "program/source/source.h"

#include <stdlib.h>
#include <string.h>

void ferry_declaration_offer(ferry_declaration *declaration, size_t index, const ferry_shape *shape)
{
    const ferry_layout *layout = &declaration->kernel->layout;
    if (ferry_shape_is_unknown(declaration->parameters[index].shape) && shape->size &&
        (!layout->count || shape->size == layout->slots[index].size)) {
        declaration->parameters[index].shape = shape;
    }
}

/* Puts `base` behind the pointers and arrays of `shape`. */
static const ferry_shape *rebase(ferry_arena *arena, const ferry_shape *shape,
                                 const ferry_shape *base)
{
    return shape->kind == FERRY_SHAPE_POINTER
               ? ferry_shape_pointer(arena, rebase(arena, shape->element, base), shape->to_const)
               : base;
}

/* A kernel that is only declared has no stub, but its callers have the types. */
static void look_up_types(const ferry_program *program, ferry_declaration *declaration)
{
    for (size_t i = 0; i < declaration->parameter_count; i++) {
        const ferry_shape *shape = declaration->parameters[i].shape;
        const ferry_shape *base = ferry_shape_base(shape);
        const ferry_shape *found = NULL;
        bool wanted = base->kind == FERRY_SHAPE_UNKNOWN && base->name &&
                      !strchr(declaration->kernel->signature.parameters.items[i], '[');
        for (size_t j = 0; wanted && !found && j <= program->object_count; j++) {
            found = ferry_dwarf_type(j ? program->objects[j - 1] : declaration->kernel->object,
                                     base->name);
        }
        if (found) {
            ferry_declaration_offer(declaration, i, rebase(&declaration->arena, shape, found));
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
        declaration->parameters[i].shape =
            types->count == count ? ferry_shape_of_name(&declaration->arena, types->items[i])
                                  : ferry_shape_new(&declaration->arena, (ferry_shape){0});
    }
    const ferry_shape **shapes = ferry_alloc(count, sizeof *shapes);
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
        const ferry_shape *shape = declaration->parameters[i].shape;
        any |= ferry_shape_is_unknown(shape) || ferry_declaration_unnamed(shape);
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
    bool has_flags = true;
    for (size_t i = 0; i < sources->count; i++) {
        has_flags &= ferry_ends_with(sources->items[i], ".json");
    }
    for (size_t i = 0; i < count; i++) {
        all[i].assumed = !has_flags && has_gaps(&all[i]);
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

const ferry_shape *ferry_declaration_variable(const ferry_declaration *declaration,
                                              const char *name)
{
    const ferry_shape *shape = ferry_dwarf_variable(declaration->kernel->object, name);
    for (size_t i = 0; i < declaration->variable_count && !shape; i++) {
        if (strcmp(declaration->variables[i].name, name) == 0) {
            shape = declaration->variables[i].shape;
        }
    }
    return shape;
}

const ferry_shape *ferry_declaration_unnamed(const ferry_shape *shape)
{
    const ferry_shape *found = NULL;
    for (size_t i = 0; i < shape->member_count && !found; i++) {
        found = shape->members[i].name ? ferry_declaration_unnamed(shape->members[i].shape) : shape;
    }
    return found;
}
