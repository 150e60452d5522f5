#include "program/shape.h"

#include "kernel/cpp_type.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

ferry_shape *ferry_shape_new(ferry_arena *arena, ferry_shape shape)
{
    ferry_shape *made = ferry_arena_alloc(arena, 1, sizeof *made);
    *made = shape;
    made->align = made->align ? made->align : 1;
    made->name = shape.name ? ferry_arena_strndup(arena, shape.name, SIZE_MAX) : NULL;
    return made;
}

const ferry_shape *ferry_shape_bytes(ferry_arena *arena, uint64_t size, uint64_t align)
{
    return ferry_shape_new(arena, (ferry_shape){FERRY_SHAPE_BYTES, size, .align = align});
}

const ferry_shape *ferry_shape_number(ferry_arena *arena, ferry_type_kind kind, uint64_t size)
{
    bool usual = kind == FERRY_TYPE_FLOAT ? size == 4 || size == 8
                                          : size <= 16 && __builtin_popcountll(size) == 1;
    return usual ? ferry_shape_new(arena,
                                   (ferry_shape){FERRY_SHAPE_NUMBER, size, size, .number = kind})
                 : ferry_shape_bytes(arena, size, size & -size);
}

const ferry_shape *ferry_shape_pointer(ferry_arena *arena, const ferry_shape *to, bool to_const)
{
    return ferry_shape_new(
        arena, (ferry_shape){FERRY_SHAPE_POINTER, 8, 8, .element = to, .to_const = to_const});
}

const ferry_shape *ferry_shape_array(ferry_arena *arena, const ferry_shape *of, uint64_t count)
{
    return of->kind == FERRY_SHAPE_UNKNOWN
               ? of
               : ferry_shape_new(arena,
                                 (ferry_shape){FERRY_SHAPE_ARRAY, of->size * count, of->align,
                                               .element = of, .count = count,
                                               .by_reference = of->by_reference,
                                               .maybe_by_reference = of->maybe_by_reference});
}

static const ferry_shape *vector_of(ferry_arena *arena, const char *name, const ferry_shape *scalar,
                                    unsigned lanes)
{
    uint64_t size = lanes * scalar->size;
    uint64_t align = ferry_ends_with(name, "_32a") ? 32
                     : lanes == 3                  ? scalar->size
                     : size < 16                   ? size
                                                   : 16;
    ferry_shape *vector =
        ferry_shape_new(arena, (ferry_shape){FERRY_SHAPE_STRUCT, size, align, .name = name});
    static const char *const names[] = {"x", "y", "z", "w"};
    for (unsigned i = 0; i < lanes; i++) {
        ferry_shape_add_member(arena, vector, (ferry_member){names[i], i * scalar->size, scalar});
    }
    return vector;
}

const ferry_shape *ferry_shape_of_name(ferry_arena *arena, const char *type)
{
    ferry_cpp_type parsed = ferry_cpp_type_parse(type);
    const char *name = ferry_arena_strndup(arena, type, parsed.base_length);
    const ferry_shape *shape;
    if (parsed.base == FERRY_CPP_NUMBER) {
        shape = ferry_shape_number(arena, parsed.kind, parsed.size);
        ((ferry_shape *)shape)->any_sign = parsed.any_sign;
        shape = parsed.lanes ? vector_of(arena, name, shape, parsed.lanes) : shape;
    } else {
        shape = ferry_shape_new(
            arena, (ferry_shape){.name = parsed.base == FERRY_CPP_NAMED ? name : NULL});
    }
    shape = parsed.extent > 1 ? ferry_shape_array(arena, shape, parsed.extent) : shape;
    for (unsigned level = parsed.levels; level > 0; level--) {
        shape = ferry_shape_pointer(arena, shape, parsed.to_const[level - 1]);
    }
    return shape;
}

static uint64_t end_of(const ferry_member *member)
{
    return member->offset + member->shape->size;
}

static void insert(ferry_arena *arena, ferry_shape *to, ferry_member member)
{
    size_t count = to->member_count;
    size_t first = count;
    while (first > 0 && end_of(&to->members[first - 1]) > member.offset) {
        first--;
    }
    size_t end = first;
    for (; end < count && to->members[end].offset < end_of(&member); end++) {
        const ferry_member *other = &to->members[end];
        uint64_t start = other->offset < member.offset ? other->offset : member.offset;
        uint64_t limit = end_of(other) > end_of(&member) ? end_of(other) : end_of(&member);
        member = (ferry_member){other->name, start, ferry_shape_bytes(arena, limit - start, 1)};
    }
    if (__builtin_popcountll(count) <= 1) {
        ferry_member *more = ferry_arena_alloc(arena, 2 * count + 1, sizeof *more);
        to->members = count ? memcpy(more, to->members, count * sizeof *more) : more;
    }
    memmove(&to->members[first + 1], &to->members[end], (count - end) * sizeof member);
    to->members[first] = member;
    to->member_count = first + 1 + count - end;
}

void ferry_shape_add_member(ferry_arena *arena, ferry_shape *to, ferry_member member)
{
    const ferry_shape *shape = member.shape;
    to->by_reference |= shape->by_reference;
    to->maybe_by_reference |= shape->maybe_by_reference;
    if (shape->kind == FERRY_SHAPE_STRUCT && (!member.name || !shape->member_count)) {
        for (size_t i = 0; i < shape->member_count; i++) {
            ferry_member inner = shape->members[i];
            inner.offset += member.offset;
            ferry_shape_add_member(arena, to, inner);
        }
    } else if (shape->size && end_of(&member) <= to->size) {
        member.name = ferry_arena_strndup(arena, member.name ? member.name : "unnamed", SIZE_MAX);
        insert(arena, to, member);
    }
}

void ferry_shape_add_bits(ferry_arena *arena, ferry_shape *to, uint64_t offset, uint64_t width)
{
    uint64_t first = offset / 8;
    ferry_shape_add_member(
        arena, to,
        (ferry_member){"bits", first,
                       ferry_shape_bytes(arena, (offset + width + 7) / 8 - first, 1)});
}

const ferry_shape *ferry_shape_base(const ferry_shape *shape)
{
    return shape->element ? ferry_shape_base(shape->element) : shape;
}

bool ferry_shape_is_unknown(const ferry_shape *shape)
{
    const ferry_shape *base = ferry_shape_base(shape);
    return !shape->size || (base->kind == FERRY_SHAPE_UNKNOWN && base->name);
}

void ferry_shape_spell(const ferry_shape *shape, ferry_text *text)
{
    static const char *const integers[] = {"char", "short", "int", "long", "__int128"};
    if (shape->kind == FERRY_SHAPE_POINTER) {
        ferry_text_add(text, shape->to_const ? "const " : "");
        ferry_shape_spell(shape->element, text);
        ferry_text_add(text, " *");
    } else if (shape->kind == FERRY_SHAPE_ARRAY) {
        ferry_shape_spell(shape->element, text);
        ferry_text_printf(text, "[%" PRIu64 "]", shape->count);
    } else if (shape->closure || shape->name) {
        ferry_text_add(text, shape->closure ? "a lambda" : shape->name);
    } else if (shape->kind != FERRY_SHAPE_NUMBER) {
        ferry_text_printf(text, shape->size ? "%" PRIu64 " bytes" : "void", shape->size);
    } else if (shape->number == FERRY_TYPE_FLOAT || shape->number == FERRY_TYPE_BOOL) {
        ferry_text_add(text, shape->size == 1 ? "bool" : shape->size == 4 ? "float" : "double");
    } else {
        ferry_text_printf(text, "%s%s", shape->number == FERRY_TYPE_UNSIGNED ? "unsigned " : "",
                          integers[__builtin_ctzll(shape->size)]);
    }
}

static void describe(const ferry_shape *shape, ferry_text *text)
{
    ferry_text_printf(text, "(%d %" PRIu64 " %d", shape->kind, shape->size,
                      shape->kind == FERRY_SHAPE_NUMBER && shape->number == FERRY_TYPE_FLOAT);
    if (shape->kind == FERRY_SHAPE_ARRAY) {
        describe(shape->element, text);
    }
    for (size_t i = 0; i < shape->member_count; i++) {
        const ferry_member *member = &shape->members[i];
        ferry_text_printf(text, " %s %" PRIu64, member->name ? member->name : "", member->offset);
        describe(member->shape, text);
    }
    for (size_t i = 0; i < shape->enumerator_count; i++) {
        /* Readers differ on the sign of what lies above its bytes. */
        ferry_text_printf(text, " %s %" PRIu64, shape->enumerators[i].name,
                          (uint64_t)shape->enumerators[i].value << (64 - 8 * shape->size) % 64);
    }
    ferry_text_add(text, ")");
}

ferry_hash ferry_shape_fingerprint(const ferry_shape *shape)
{
    ferry_text text = {0};
    describe(shape, &text);
    ferry_hash hash = ferry_hash_bytes(text.data, text.length);
    free(text.data);
    return hash;
}
