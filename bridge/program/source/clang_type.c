/* From a type in the source to its layout. */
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
    ferry_type *shape;
    ferry_enumerator *enumerators;
} builder;

static const ferry_type *shape_of(ferry_arena *arena, cx_type type, unsigned depth);

static void add_part(builder *self, const char *name, long long bits, cx_type type)
{
    const ferry_type *shape = shape_of(self->arena, type, self->depth);
    if (bits < 0 || shape->kind == FERRY_TYPE_OPAQUE) {
        self->shape->kind = FERRY_TYPE_BYTES;
    } else {
        ferry_type_add_field(self->arena, self->shape,
                             (ferry_field){name, (uint64_t)bits / 8, shape});
    }
}

static cx_step add_field(cx_cursor field, void *context)
{
    builder *self = context;
    const char *name = ferry_clang_keep(self->arena, clang.getCursorSpelling(field));
    long long offset = clang.Cursor_getOffsetOfField(field);
    int width = clang.getFieldDeclBitWidth(field);
    if (width >= 0 && offset >= 0) {
        ferry_type_add_bits(self->arena, self->shape, (uint64_t)offset, (uint64_t)width);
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
    ferry_type *shape = self->shape;
    shape->kind = self->declaration.kind == CX_UNION ? FERRY_TYPE_BYTES : FERRY_TYPE_STRUCT;
    if (clang.getOffsetOfBase && clang.visitCXXBaseClasses) {
        clang.visitCXXBaseClasses(type, add_base, self);
    }
    clang.Type_visitFields(type, add_field, self);
    /* An instance's members are listed only in its template. */
    clang.visitChildren(self->declaration, read_child, self);
    clang.visitChildren(clang.getSpecializedCursorTemplate(self->declaration), read_child, self);
    uint64_t unseen = shape->field_count ? shape->fields[0].offset : shape->size;
    if (unseen > 1) {
        ferry_type_add_field(self->arena, shape,
                             (ferry_field){"base", 0, ferry_type_bytes(self->arena, unseen, 1)});
    }
    shape->field_count = shape->kind == FERRY_TYPE_STRUCT ? shape->field_count : 0;
}

static void read_enum(builder *self)
{
    ferry_type *shape = self->shape;
    const ferry_type *base =
        shape_of(self->arena, clang.getEnumDeclIntegerType(self->declaration), 0);
    shape->kind = base->kind == FERRY_TYPE_BOOL ? FERRY_TYPE_UNSIGNED : base->kind;
    shape->any_sign = true;
    clang.visitChildren(self->declaration, read_child, self);
    size_t count = shape->enumerator_count;
    ferry_enumerator *kept = ferry_arena_alloc(self->arena, count, sizeof *kept);
    shape->enumerators = count ? memcpy(kept, self->enumerators, count * sizeof *kept) : kept;
    free(self->enumerators);
}

static const ferry_type *read_named(ferry_arena *arena, cx_type type, unsigned depth)
{
    builder self = {.arena = arena, .depth = depth, .declaration = clang.getTypeDeclaration(type)};
    const char *name = ferry_clang_keep(arena, clang.getTypeSpelling(clang.getCanonicalType(
                                                   clang.getCursorType(self.declaration))));
    self.shape = ferry_type_new(
        arena, (ferry_type){FERRY_TYPE_OPAQUE, .name = strstr(name, "(unnamed") ? NULL : name});
    long long size = clang.Type_getSizeOf(type);
    if (size > 0 && !clang.isInvalidDeclaration(self.declaration) &&
        (type.kind == TYPE_ENUM || depth <= FERRY_TYPE_POINTER_DEPTH)) {
        self.shape->size = (uint64_t)size;
        self.shape->align = (uint64_t)clang.Type_getAlignOf(type);
        type.kind == TYPE_ENUM ? read_enum(&self) : read_record(&self, type);
    }
    return self.shape;
}

static const ferry_type *shape_of(ferry_arena *arena, cx_type type, unsigned depth)
{
    type = clang.getCanonicalType(type);
    if (type.kind >= TYPE_BOOL && type.kind <= TYPE_LAST_FLOAT) {
        ferry_type_kind kind = type.kind == TYPE_BOOL            ? FERRY_TYPE_BOOL
                               : type.kind <= TYPE_LAST_UNSIGNED ? FERRY_TYPE_UNSIGNED
                               : type.kind <= TYPE_LAST_SIGNED   ? FERRY_TYPE_SIGNED
                                                                 : FERRY_TYPE_FLOAT;
        ferry_type *number =
            (ferry_type *)ferry_type_number(arena, kind, (uint64_t)clang.Type_getSizeOf(type));
        number->any_sign =
            type.kind == TYPE_PLAIN_CHAR_SIGNED || type.kind == TYPE_PLAIN_CHAR_UNSIGNED;
        return number;
    }
    if (type.kind == TYPE_POINTER || type.kind == TYPE_REFERENCE) {
        cx_type to = clang.getPointeeType(type);
        return ferry_type_pointer(arena, shape_of(arena, to, depth + 1),
                                  clang.isConstQualifiedType(to));
    }
    if (type.kind == TYPE_ARRAY) {
        return ferry_type_array(arena, shape_of(arena, clang.getArrayElementType(type), depth),
                                (uint64_t)clang.getArraySize(type));
    }
    return type.kind == TYPE_RECORD || type.kind == TYPE_ENUM
               ? read_named(arena, type, depth)
               : ferry_type_new(arena, (ferry_type){.kind = FERRY_TYPE_OPAQUE});
}

const ferry_type *ferry_clang_type(ferry_arena *arena, cx_type type)
{
    return shape_of(arena, type, 0);
}
