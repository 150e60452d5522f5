#include "program/source/layout.h"

#include "kernel/cpp_type.h"

static const ferry_type *layout_of(ferry_arena *arena, const ferry_cxx_type *type, unsigned depth);

static void add_fields(ferry_arena *arena, const ferry_cxx_decl *record, unsigned depth,
                       ferry_type *layout)
{
    bool is_plain = !record->is_union;
    for (size_t i = 0; i < record->member_count; i++) {
        const ferry_cxx_decl *field = record->members[i];
        const ferry_type *part = layout_of(arena, field->type, depth);
        is_plain &= part->kind != FERRY_TYPE_OPAQUE;
        if (field->bit_width) {
            ferry_type_add_bits(arena, layout, 8 * field->offset + field->bit_offset,
                                field->bit_width);
        } else {
            ferry_type_add_field(
                arena, layout,
                (ferry_field){field->is_base ? NULL : field->name, field->offset, part});
        }
    }
    /* The pointer to the table of virtual functions is no field. */
    uint64_t unseen = layout->field_count ? layout->fields[0].offset : layout->size;
    if (record->has_vtable && unseen) {
        ferry_type_add_field(arena, layout,
                             (ferry_field){"base", 0, ferry_type_bytes(arena, unseen, 1)});
    }
    layout->kind = is_plain ? FERRY_TYPE_STRUCT : FERRY_TYPE_BYTES;
    layout->field_count = is_plain ? layout->field_count : 0;
}

static void add_enumerators(ferry_arena *arena, const ferry_cxx_decl *decl, ferry_type *layout)
{
    ferry_enumerator *all = ferry_arena_alloc(arena, decl->member_count, sizeof *all);
    for (size_t i = 0; i < decl->member_count; i++) {
        all[i] = (ferry_enumerator){ferry_arena_strndup(arena, decl->members[i]->name, SIZE_MAX),
                                    decl->members[i]->value.integer};
    }
    layout->kind = decl->type->is_signed ? FERRY_TYPE_SIGNED : FERRY_TYPE_UNSIGNED;
    layout->any_sign = true;
    layout->enumerators = all;
    layout->enumerator_count = decl->member_count;
}

static const ferry_type *layout_named(ferry_arena *arena, const ferry_cxx_type *type,
                                      unsigned depth)
{
    const ferry_cxx_decl *decl = type->decl;
    bool has_name = decl->name && !decl->is_closure;
    const ferry_type *of_library = ferry_cpp_type_of_library(arena, has_name ? decl->text : NULL);
    if (of_library) {
        return of_library;
    }
    ferry_type *layout = ferry_type_new(
        arena, (ferry_type){FERRY_TYPE_OPAQUE, .name = has_name ? decl->text : NULL});
    if (!type->size || (type->kind == FERRY_CXX_TYPE_RECORD && depth > FERRY_TYPE_POINTER_DEPTH)) {
        return layout;
    }
    layout->size = type->size;
    layout->align = type->canonical->align;
    layout->closure = decl->is_closure;
    layout->by_reference = decl->is_passed_by_address;
    if (type->kind == FERRY_CXX_TYPE_ENUM) {
        add_enumerators(arena, decl, layout);
    } else {
        add_fields(arena, decl, depth, layout);
    }
    return layout;
}

static const ferry_type *layout_of(ferry_arena *arena, const ferry_cxx_type *type, unsigned depth)
{
    switch (type->kind) {
    case FERRY_CXX_TYPE_BOOL:
        return ferry_type_number(arena, FERRY_TYPE_BOOL, type->size);
    case FERRY_CXX_TYPE_FLOAT:
        return ferry_type_number(arena, FERRY_TYPE_FLOAT, type->size);
    case FERRY_CXX_TYPE_INTEGER:
        return ferry_type_new(
            arena, (ferry_type){type->is_signed ? FERRY_TYPE_SIGNED : FERRY_TYPE_UNSIGNED,
                                type->size, type->size, .any_sign = type->is_char});
    case FERRY_CXX_TYPE_POINTER:
    case FERRY_CXX_TYPE_REFERENCE:
        return ferry_type_pointer(arena, layout_of(arena, type->target, depth + 1),
                                  type->target->is_const);
    case FERRY_CXX_TYPE_ARRAY:
        return ferry_type_array(arena, layout_of(arena, type->target, depth), type->length);
    case FERRY_CXX_TYPE_RECORD:
    case FERRY_CXX_TYPE_ENUM:
        return layout_named(arena, type, depth);
    default:
        return ferry_type_new(arena, (ferry_type){.kind = FERRY_TYPE_OPAQUE});
    }
}

const ferry_type *ferry_cxx_layout(ferry_arena *arena, const ferry_cxx_type *type)
{
    return layout_of(arena, type, 0);
}
