/* From a type in the source to its shape. */
#include "program/source/clang.h"

#include <stdlib.h>
#include <string.h>

enum {
    TYPE_BOOL = 3,
    TYPE_PLAIN_CHAR_UNSIGNED = 4,
    TYPE_LAST_UNSIGNED = 12,
    TYPE_PLAIN_CHAR_SIGNED = 13,
    TYPE_LAST_SIGNED = 20,
    TYPE_LAST_FLOAT = 23,
    TYPE_POINTER = 101,
    TYPE_REFERENCE = 103,
    TYPE_RECORD = 105,
    TYPE_ENUM = 106,
    TYPE_ARRAY = 112
};

typedef struct {
    ferry_arena *arena;
    unsigned depth;
    cx_cursor declaration;
    ferry_shape *shape;
    ferry_enumerator *enumerators;
} builder;

static const ferry_shape *shape_of(ferry_arena *arena, cx_type type, unsigned depth);

static void add_part(builder *self, const char *name, long long bits, cx_type type)
{
    const ferry_shape *shape = shape_of(self->arena, type, self->depth);
    if (bits < 0 || shape->kind == FERRY_SHAPE_UNKNOWN) {
        self->shape->kind = FERRY_SHAPE_BYTES;
    } else {
        ferry_shape_add_member(self->arena, self->shape,
                               (ferry_member){name, (uint64_t)bits / 8, shape});
    }
}

static cx_step add_field(cx_cursor field, void *context)
{
    builder *self = context;
    const char *name = ferry_clang_keep(self->arena, clang.getCursorSpelling(field));
    long long offset = clang.Cursor_getOffsetOfField(field);
    int width = clang.getFieldDeclBitWidth(field);
    if (width >= 0 && offset >= 0) {
        ferry_shape_add_bits(self->arena, self->shape, (uint64_t)offset, (uint64_t)width);
    } else {
        add_part(self, *name && !strchr(name, ' ') ? name : NULL, offset,
                 clang.getCursorType(field));
    }
    return CX_CONTINUE;
}

static cx_step add_base(cx_cursor base, void *context)
{
    builder *self = context;
    add_part(self, NULL, clang.getOffsetOfBase(self->declaration, base), clang.getCursorType(base));
    return CX_CONTINUE;
}

static cx_step read_child(cx_cursor child, cx_cursor parent, void *context)
{
    (void)parent;
    builder *self = context;
    if (child.kind == CX_ENUMERATOR) {
        *FERRY_APPEND(self->enumerators, self->shape->enumerator_count) =
            (ferry_enumerator){ferry_clang_keep(self->arena, clang.getCursorSpelling(child)),
                               clang.getEnumConstantDeclValue(child)};
    }
    self->shape->by_reference |=
        (child.kind == CX_DESTRUCTOR || clang.CXXConstructor_isCopyConstructor(child) ||
         clang.CXXConstructor_isMoveConstructor(child)) &&
        !clang.CXXMethod_isDefaulted(child);
    return CX_CONTINUE;
}

static void read_record(builder *self, cx_type type)
{
    ferry_shape *shape = self->shape;
    shape->kind = self->declaration.kind == CX_UNION ? FERRY_SHAPE_BYTES : FERRY_SHAPE_STRUCT;
    if (clang.getOffsetOfBase && clang.visitCXXBaseClasses) {
        clang.visitCXXBaseClasses(type, add_base, self);
    }
    clang.Type_visitFields(type, add_field, self);
    /* An instance's members are listed only in its template. */
    clang.visitChildren(self->declaration, read_child, self);
    clang.visitChildren(clang.getSpecializedCursorTemplate(self->declaration), read_child, self);
    uint64_t unseen = shape->member_count ? shape->members[0].offset : shape->size;
    if (unseen > 1) {
        ferry_shape_add_member(
            self->arena, shape,
            (ferry_member){"base", 0, ferry_shape_bytes(self->arena, unseen, 1)});
    }
    shape->member_count = shape->kind == FERRY_SHAPE_STRUCT ? shape->member_count : 0;
}

static void read_enum(builder *self)
{
    ferry_shape *shape = self->shape;
    const ferry_shape *base =
        shape_of(self->arena, clang.getEnumDeclIntegerType(self->declaration), 0);
    shape->kind = base->size <= 8 ? base->kind : FERRY_SHAPE_BYTES;
    shape->number = base->number == FERRY_TYPE_SIGNED ? FERRY_TYPE_SIGNED : FERRY_TYPE_UNSIGNED;
    shape->any_sign = true;
    clang.visitChildren(self->declaration, read_child, self);
    size_t count = shape->enumerator_count;
    ferry_enumerator *kept = ferry_arena_alloc(self->arena, count, sizeof *kept);
    shape->enumerators = count ? memcpy(kept, self->enumerators, count * sizeof *kept) : kept;
    free(self->enumerators);
}

static const ferry_shape *read_named(ferry_arena *arena, cx_type type, unsigned depth)
{
    builder self = {.arena = arena, .depth = depth, .declaration = clang.getTypeDeclaration(type)};
    const char *name = ferry_clang_keep(arena, clang.getTypeSpelling(clang.getCanonicalType(
                                                   clang.getCursorType(self.declaration))));
    self.shape =
        ferry_shape_new(arena, (ferry_shape){.name = strstr(name, "(unnamed") ? NULL : name});
    long long size = clang.Type_getSizeOf(type);
    if (size > 0 && !clang.isInvalidDeclaration(self.declaration) &&
        (type.kind == TYPE_ENUM || depth <= FERRY_SHAPE_POINTER_DEPTH)) {
        self.shape->size = (uint64_t)size;
        self.shape->align = (uint64_t)clang.Type_getAlignOf(type);
        type.kind == TYPE_ENUM ? read_enum(&self) : read_record(&self, type);
    }
    return self.shape;
}

static const ferry_shape *shape_of(ferry_arena *arena, cx_type type, unsigned depth)
{
    type = clang.getCanonicalType(type);
    if (type.kind >= TYPE_BOOL && type.kind <= TYPE_LAST_FLOAT) {
        ferry_type_kind kind = type.kind == TYPE_BOOL            ? FERRY_TYPE_BOOL
                               : type.kind <= TYPE_LAST_UNSIGNED ? FERRY_TYPE_UNSIGNED
                               : type.kind <= TYPE_LAST_SIGNED   ? FERRY_TYPE_SIGNED
                                                                 : FERRY_TYPE_FLOAT;
        ferry_shape *number =
            (ferry_shape *)ferry_shape_number(arena, kind, (uint64_t)clang.Type_getSizeOf(type));
        number->any_sign =
            type.kind == TYPE_PLAIN_CHAR_SIGNED || type.kind == TYPE_PLAIN_CHAR_UNSIGNED;
        return number;
    }
    if (type.kind == TYPE_POINTER || type.kind == TYPE_REFERENCE) {
        cx_type to = clang.getPointeeType(type);
        return ferry_shape_pointer(arena, shape_of(arena, to, depth + 1),
                                   clang.isConstQualifiedType(to));
    }
    if (type.kind == TYPE_ARRAY) {
        return ferry_shape_array(arena, shape_of(arena, clang.getArrayElementType(type), depth),
                                 (uint64_t)clang.getArraySize(type));
    }
    return type.kind == TYPE_RECORD || type.kind == TYPE_ENUM
               ? read_named(arena, type, depth)
               : ferry_shape_new(arena, (ferry_shape){0});
}

const ferry_shape *ferry_clang_shape(ferry_arena *arena, cx_type type)
{
    return shape_of(arena, type, 0);
}
