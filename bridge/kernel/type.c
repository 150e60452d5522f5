#include "kernel/type.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

ferry_type *ferry_type_new(ferry_arena *arena, ferry_type type)
{
    ferry_type *made = ferry_arena_alloc(arena, 1, sizeof *made);
    *made = type;
    made->align = made->align ? made->align : 1;
    made->name = type.name ? ferry_arena_strndup(arena, type.name, SIZE_MAX) : NULL;
    return made;
}

const ferry_type *ferry_type_bytes(ferry_arena *arena, uint64_t size, uint64_t align)
{
    return ferry_type_new(arena, (ferry_type){FERRY_TYPE_BYTES, size, .align = align});
}

const ferry_type *ferry_type_number(ferry_arena *arena, ferry_type_kind kind, uint64_t size)
{
    bool usual = kind == FERRY_TYPE_FLOAT ? size == 4 || size == 8
                                          : size <= 16 && __builtin_popcountll(size) == 1;
    return usual ? ferry_type_new(arena, (ferry_type){kind, size, .align = size})
                 : ferry_type_bytes(arena, size, size & -size);
}

const ferry_type *ferry_type_pointer(ferry_arena *arena, const ferry_type *to, bool to_const)
{
    return ferry_type_new(
        arena, (ferry_type){FERRY_TYPE_POINTER, 8, 8, .element = to, .writable = !to_const});
}

const ferry_type *ferry_type_array(ferry_arena *arena, const ferry_type *of, uint64_t count)
{
    return of->kind == FERRY_TYPE_OPAQUE
               ? of
               : ferry_type_new(arena, (ferry_type){FERRY_TYPE_ARRAY, of->size * count, of->align,
                                                    .element = of, .count = count,
                                                    .by_reference = of->by_reference,
                                                    .maybe_by_reference = of->maybe_by_reference});
}

static uint64_t end_of(const ferry_field *field)
{
    return field->offset + field->type->size;
}

static void insert(ferry_arena *arena, ferry_type *to, ferry_field field)
{
    size_t count = to->field_count;
    size_t first = count;
    while (first > 0 && end_of(&to->fields[first - 1]) > field.offset) {
        first--;
    }
    size_t end = first;
    for (; end < count && to->fields[end].offset < end_of(&field); end++) {
        const ferry_field *other = &to->fields[end];
        uint64_t start = other->offset < field.offset ? other->offset : field.offset;
        uint64_t limit = end_of(other) > end_of(&field) ? end_of(other) : end_of(&field);
        field = (ferry_field){other->name, start, ferry_type_bytes(arena, limit - start, 1)};
    }
    if (__builtin_popcountll(count) <= 1) {
        ferry_field *more = ferry_arena_alloc(arena, 2 * count + 1, sizeof *more);
        to->fields = count ? memcpy(more, to->fields, count * sizeof *more) : more;
    }
    memmove(&to->fields[first + 1], &to->fields[end], (count - end) * sizeof field);
    to->fields[first] = field;
    to->field_count = first + 1 + count - end;
}

void ferry_type_add_field(ferry_arena *arena, ferry_type *to, ferry_field field)
{
    const ferry_type *type = field.type;
    to->by_reference |= type->by_reference;
    to->maybe_by_reference |= type->maybe_by_reference;
    if (type->kind == FERRY_TYPE_STRUCT && (!field.name || !type->field_count)) {
        for (size_t i = 0; i < type->field_count; i++) {
            ferry_field inner = type->fields[i];
            inner.offset += field.offset;
            ferry_type_add_field(arena, to, inner);
        }
    } else if (type->size && end_of(&field) <= to->size) {
        field.name = ferry_arena_strndup(arena, field.name ? field.name : "unnamed", SIZE_MAX);
        insert(arena, to, field);
    }
}

void ferry_type_add_bits(ferry_arena *arena, ferry_type *to, uint64_t offset, uint64_t width)
{
    uint64_t first = offset / 8;
    ferry_type_add_field(
        arena, to,
        (ferry_field){"bits", first, ferry_type_bytes(arena, (offset + width + 7) / 8 - first, 1)});
}

const ferry_type *ferry_type_step(const ferry_type *type, uint64_t *offset, ferry_text *path)
{
    if (type->kind == FERRY_TYPE_ARRAY && type->element->size) {
        if (path) {
            ferry_text_printf(path, "[%" PRIu64 "]", *offset / type->element->size);
        }
        *offset %= type->element->size;
        return type->element;
    }
    for (size_t i = 0; i < type->field_count; i++) {
        const ferry_field *field = &type->fields[i];
        if (*offset - field->offset < field->type->size) {
            if (path) {
                ferry_text_printf(path, ".%s", field->name);
            }
            *offset -= field->offset;
            return field->type;
        }
    }
    return NULL;
}

const ferry_type *ferry_type_leaf(const ferry_type *type, uint64_t *offset, ferry_text *path)
{
    while (type && ferry_type_is_composite(type)) {
        type = ferry_type_step(type, offset, path);
    }
    return type;
}

const ferry_type *ferry_type_base(const ferry_type *type)
{
    return type->element ? ferry_type_base(type->element) : type;
}

bool ferry_type_is_unknown(const ferry_type *type)
{
    const ferry_type *base = ferry_type_base(type);
    return !type->size || (base->kind == FERRY_TYPE_OPAQUE && base->name);
}

void ferry_type_spell(const ferry_type *type, ferry_text *text)
{
    static const char *const integers[] = {"char", "short", "int", "long", "__int128"};
    if (type->kind == FERRY_TYPE_POINTER) {
        ferry_text_add(text, type->writable ? "" : "const ");
        ferry_type_spell(type->element, text);
        ferry_text_add(text, " *");
    } else if (type->kind == FERRY_TYPE_ARRAY) {
        ferry_type_spell(type->element, text);
        ferry_text_printf(text, "[%" PRIu64 "]", type->count);
    } else if (type->closure || type->name) {
        ferry_text_add(text, type->closure ? "a lambda" : type->name);
    } else if (!ferry_type_is_number(type)) {
        ferry_text_printf(text, type->size ? "%" PRIu64 " bytes" : "void", type->size);
    } else if (type->kind == FERRY_TYPE_FLOAT && type->size == 2) {
        ferry_text_add(text, type->is_bfloat ? "__nv_bfloat16" : "__half");
    } else if (type->kind == FERRY_TYPE_FLOAT || type->kind == FERRY_TYPE_BOOL) {
        ferry_text_add(text, type->size == 1 ? "bool" : type->size == 4 ? "float" : "double");
    } else {
        ferry_text_printf(text, "%s%s", type->kind == FERRY_TYPE_UNSIGNED ? "unsigned " : "",
                          integers[__builtin_ctzll(type->size)]);
    }
}

void ferry_type_spell_rust(const ferry_type *number, ferry_text *text)
{
    if (number->kind == FERRY_TYPE_FLOAT && number->size == 2) {
        ferry_text_add(text, number->is_bfloat ? "BFloat16" : "Half");
        return;
    }
    int letter = number->kind == FERRY_TYPE_FLOAT    ? 'f'
                 : number->kind == FERRY_TYPE_SIGNED ? 'i'
                                                     : 'u';
    ferry_text_printf(text, number->kind == FERRY_TYPE_BOOL ? "bool" : "%c%" PRIu64, letter,
                      8 * number->size);
}

/* Crates that `ferry new` wrote hold fingerprints, so this text must not change. */
static void describe(const ferry_type *type, ferry_text *text)
{
    static const int codes[] = {[FERRY_TYPE_OPAQUE] = 0,
                                [FERRY_TYPE_POINTER] = 2,
                                [FERRY_TYPE_ARRAY] = 3,
                                [FERRY_TYPE_STRUCT] = 4,
                                [FERRY_TYPE_BYTES] = 5};
    ferry_text_printf(text, "(%d %" PRIu64 " %d",
                      ferry_type_is_number(type) ? 1 : codes[type->kind], type->size,
                      (type->kind == FERRY_TYPE_FLOAT) + type->is_bfloat);
    if (type->kind == FERRY_TYPE_ARRAY) {
        describe(type->element, text);
    }
    for (size_t i = 0; i < type->field_count; i++) {
        const ferry_field *field = &type->fields[i];
        ferry_text_printf(text, " %s %" PRIu64, field->name ? field->name : "", field->offset);
        describe(field->type, text);
    }
    for (size_t i = 0; i < type->enumerator_count; i++) {
        /* Readers differ on the sign of what lies above its bytes. */
        ferry_text_printf(text, " %s %" PRIu64, type->enumerators[i].name,
                          (uint64_t)type->enumerators[i].value << (64 - 8 * type->size) % 64);
    }
    ferry_text_add(text, ")");
}

ferry_hash ferry_type_fingerprint(const ferry_type *type)
{
    ferry_text text = {0};
    describe(type, &text);
    ferry_hash hash = ferry_hash_bytes(text.data, text.length);
    free(text.data);
    return hash;
}
