#include "program/dwarf/dwarf_type.h"

#include "kernel/cpp_type.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#define DEEPEST 64 /* a type that is nested further is unknown; only damage makes one */

static const ferry_type unknown = {FERRY_TYPE_OPAQUE, .align = 1};

static const ferry_type *shape_of(ferry_dwarf_types *shapes, Dwarf_Die *type, unsigned depth);

Dwarf_Die *ferry_dwarf_type_of(Dwarf_Die *entry, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &attribute), type);
}

static uint64_t number_of(Dwarf_Die *entry, unsigned name, uint64_t otherwise)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), &value) == 0 ? value
                                                                                       : otherwise;
}

static bool is_qualifier(int tag)
{
    return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
           tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type;
}

static bool is_const(Dwarf_Die *type)
{
    Dwarf_Die next;
    for (int i = 0; type && i < DEEPEST; i++, type = ferry_dwarf_type_of(type, &next)) {
        int tag = dwarf_tag(type);
        if (tag == DW_TAG_const_type || (!is_qualifier(tag) && tag != DW_TAG_array_type)) {
            return tag == DW_TAG_const_type;
        }
    }
    return false;
}

/* Returns NULL for a type without a name. */
static char *qualified_name(Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    Dwarf_Die declared = *type;
    dwarf_formref_die(dwarf_attr(type, DW_AT_specification, &attribute), &declared);
    Dwarf_Die *scopes = NULL;
    int count = dwarf_diename(type) ? dwarf_getscopes_die(&declared, &scopes) : 0;
    ferry_text name = {0};
    for (int i = count - 2; i >= 0; i--) {
        const char *part = dwarf_diename(&scopes[i]);
        if (part) {
            ferry_text_printf(&name, "%s%s", name.length ? "::" : "", part);
        }
    }
    free(count > 0 ? scopes : NULL);
    return name.data;
}

static const ferry_type *read_number(ferry_dwarf_types *shapes, Dwarf_Die *type)
{
    uint64_t encoding = number_of(type, DW_AT_encoding, 0);
    uint64_t size = number_of(type, DW_AT_byte_size, 0);
    if (encoding == DW_ATE_complex_float) {
        return ferry_type_array(&shapes->arena,
                                ferry_type_number(&shapes->arena, FERRY_TYPE_FLOAT, size / 2), 2);
    }
    ferry_type_kind kind = encoding == DW_ATE_boolean ? FERRY_TYPE_BOOL
                           : encoding == DW_ATE_float ? FERRY_TYPE_FLOAT
                           : encoding == DW_ATE_signed || encoding == DW_ATE_signed_char
                               ? FERRY_TYPE_SIGNED
                               : FERRY_TYPE_UNSIGNED;
    ferry_type *number = (ferry_type *)ferry_type_number(&shapes->arena, kind, size);
    number->any_sign = dwarf_diename(type) && strcmp(dwarf_diename(type), "char") == 0;
    return number;
}

static void read_enum(ferry_dwarf_types *shapes, Dwarf_Die *type, ferry_type *shape)
{
    Dwarf_Die child;
    const ferry_type *base = shape_of(shapes, ferry_dwarf_type_of(type, &child), 0);
    size_t count = 0;
    FERRY_DWARF_EACH_CHILD (child, type) {
        count++;
    }
    ferry_enumerator *values = ferry_arena_alloc(&shapes->arena, count, sizeof *values);
    FERRY_DWARF_EACH_CHILD (child, type) {
        if (dwarf_diename(&child)) {
            values[shape->enumerator_count++] = (ferry_enumerator){
                dwarf_diename(&child), (int64_t)number_of(&child, DW_AT_const_value, 0)};
        }
    }
    ferry_type_kind integer = base->kind == FERRY_TYPE_UNSIGNED ? base->kind : FERRY_TYPE_SIGNED;
    shape->kind =
        shape->size <= 16 && __builtin_popcountll(shape->size) == 1 ? integer : FERRY_TYPE_BYTES;
    shape->any_sign = true;
    shape->align = shape->size & -shape->size;
    shape->enumerators = values;
}

/* `bound` is the outermost of those that are left. */
static const ferry_type *read_bounds(ferry_dwarf_types *shapes, const ferry_type *element,
                                     Dwarf_Die bound)
{
    uint64_t count =
        number_of(&bound, DW_AT_count, number_of(&bound, DW_AT_upper_bound, UINT64_MAX) + 1);
    if (dwarf_siblingof(&bound, &bound) == 0) {
        element = read_bounds(shapes, element, bound);
    }
    bool sane = count <= UINT32_MAX && element->size <= UINT32_MAX;
    return sane ? ferry_type_array(&shapes->arena, element, count) : &unknown;
}

/* A destructor or a copy or move constructor that the program's authors wrote. */
static bool is_special(Dwarf_Die *owner, Dwarf_Die *function, bool *maybe)
{
    const char *name = dwarf_diename(function);
    const char *own = dwarf_diename(owner);
    if (!name || !own || dwarf_hasattr(function, DW_AT_artificial) ||
        dwarf_hasattr(function, DW_AT_deleted) ||
        number_of(function, DW_AT_defaulted, 0) == DW_DEFAULTED_in_class) {
        return false;
    }
    size_t stem = strcspn(own, "<");
    if (*name == '~' || strlen(name) != stem || strncmp(name, own, stem) != 0) {
        return *name == '~';
    }
    Dwarf_Die parameter;
    Dwarf_Die type;
    size_t count = 0;
    bool of_own = false;
    FERRY_DWARF_EACH_CHILD (parameter, function) {
        count += dwarf_tag(&parameter) == DW_TAG_formal_parameter;
        of_own |= count == 2 && ferry_dwarf_type_of(&parameter, &type) &&
                  (dwarf_tag(&type) == DW_TAG_reference_type ||
                   dwarf_tag(&type) == DW_TAG_rvalue_reference_type) &&
                  ferry_dwarf_type_of(&type, &type) && dwarf_peel_type(&type, &type) == 0 &&
                  type.addr == owner->addr;
    }
    *maybe |= count > 2 && of_own; /* DWARF does not show default arguments */
    return count == 2 && of_own;
}

static void read_member(ferry_dwarf_types *shapes, Dwarf_Die *entry, unsigned depth,
                        ferry_type *owner)
{
    Dwarf_Die type;
    const ferry_type *shape = shape_of(shapes, ferry_dwarf_type_of(entry, &type), depth);
    uint64_t align = number_of(entry, DW_AT_alignment, shape->align);
    uint64_t offset = number_of(entry, DW_AT_data_member_location, 0);
    uint64_t bits = number_of(entry, DW_AT_bit_size, 0);
    owner->align = align > owner->align ? align : owner->align;
    if (bits && dwarf_hasattr(entry, DW_AT_data_bit_offset)) {
        ferry_type_add_bits(&shapes->arena, owner, number_of(entry, DW_AT_data_bit_offset, 0),
                            bits);
    } else if (bits) {
        /* DWARF 4 counts from the most significant bit of a unit. */
        uint64_t above = number_of(entry, DW_AT_bit_offset, 0) + bits;
        ferry_type_add_bits(&shapes->arena, owner, 8 * (offset + shape->size) - above, bits);
    } else if (shape->kind == FERRY_TYPE_OPAQUE || dwarf_hasattr(entry, DW_AT_virtuality)) {
        owner->kind = FERRY_TYPE_BYTES;
    } else {
        owner->by_reference |= dwarf_hasattr(entry, DW_AT_artificial);
        ferry_type_add_field(&shapes->arena, owner,
                             (ferry_field){dwarf_diename(entry), offset, shape});
    }
}

/* On the host, nvcc puts a struct with members f1, f2... in a lambda's place. That of a __host__
 * __device__ lambda is made from the lambda itself, whose members have the captures' names. */
static void name_captures(ferry_dwarf_types *shapes, Dwarf_Die *wrapper, unsigned depth,
                          ferry_type *closure)
{
    const ferry_type *lambda = NULL;
    Dwarf_Die child;
    Dwarf_Die inner;
    FERRY_DWARF_EACH_CHILD (child, wrapper) {
        FERRY_DWARF_EACH_CHILD (inner, &child) {
            const char *name = dwarf_diename(&inner);
            Dwarf_Die type;
            if (!lambda && dwarf_tag(&inner) == DW_TAG_template_type_parameter && name &&
                strcmp(name, "Lambda") == 0) {
                lambda = shape_of(shapes, ferry_dwarf_type_of(&inner, &type), depth);
            }
        }
    }
    size_t count = closure->field_count;
    if (count && strcmp(closure->fields[count - 1].name, "data") == 0) {
        closure->fields[--count].name = FERRY_TYPE_HOST_COPY;
    }
    bool alike = lambda && lambda->field_count == count;
    for (size_t i = 0; alike && i < count; i++) {
        alike = lambda->fields[i].offset == closure->fields[i].offset &&
                lambda->fields[i].type->size == closure->fields[i].type->size;
    }
    for (size_t i = 0; i < count; i++) {
        const char *name = alike ? lambda->fields[i].name : NULL;
        closure->fields[i].name = name && ferry_starts_with(name, "__") ? name + 2 : name;
    }
    closure->closure = true;
}

static void read_struct(ferry_dwarf_types *shapes, Dwarf_Die *type, unsigned depth,
                        ferry_type *shape)
{
    shape->kind = dwarf_tag(type) == DW_TAG_union_type ? FERRY_TYPE_BYTES : FERRY_TYPE_STRUCT;
    Dwarf_Die child;
    FERRY_DWARF_EACH_CHILD (child, type) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_inheritance ||
            (tag == DW_TAG_member && !dwarf_hasattr(&child, DW_AT_declaration))) {
            read_member(shapes, &child, depth, shape);
        }
        shape->by_reference |=
            tag == DW_TAG_subprogram && is_special(type, &child, &shape->maybe_by_reference);
    }
    /* DWARF does not say that a struct is packed, but its offsets do. */
    uint64_t offsets = shape->size;
    for (size_t i = 0; i < shape->field_count; i++) {
        const ferry_field *member = &shape->fields[i];
        offsets |= member->offset % member->type->align;
    }
    uint64_t most = offsets & -offsets;
    shape->align =
        number_of(type, DW_AT_alignment, most && most < shape->align ? most : shape->align);
    shape->field_count = shape->kind == FERRY_TYPE_STRUCT ? shape->field_count : 0;
    if (shape->name && (ferry_starts_with(shape->name, "__nv_dl_wrapper_t<") ||
                        ferry_starts_with(shape->name, "__nv_hdl_wrapper_t<"))) {
        name_captures(shapes, type, depth, shape);
    }
}

static const ferry_type *read_named(ferry_dwarf_types *shapes, Dwarf_Die *type, unsigned depth)
{
    bool is_enum = dwarf_tag(type) == DW_TAG_enumeration_type;
    bool known = !dwarf_hasattr(type, DW_AT_declaration) &&
                 (is_enum || depth <= FERRY_TYPE_POINTER_DEPTH) &&
                 number_of(type, DW_AT_byte_size, 0) <= UINT32_MAX;
    char *name = qualified_name(type);
    const ferry_type *of_library = ferry_cpp_type_of_library(&shapes->arena, name);
    if (of_library) {
        free(name);
        return of_library;
    }
    ferry_type *shape =
        ferry_type_new(&shapes->arena, (ferry_type){FERRY_TYPE_OPAQUE, .name = name});
    free(name);
    if (known) {
        shape->size = number_of(type, DW_AT_byte_size, 0);
        is_enum ? read_enum(shapes, type, shape) : read_struct(shapes, type, depth, shape);
    }
    shape->align = __builtin_popcountll(shape->align) == 1 ? shape->align : 1;
    return shape;
}

static const ferry_type *read_type(ferry_dwarf_types *shapes, Dwarf_Die *type, unsigned depth)
{
    int tag = dwarf_tag(type);
    Dwarf_Die other;
    Dwarf_Attribute attribute;
    if (dwarf_formref_die(dwarf_attr(type, DW_AT_signature, &attribute), &other)) {
        return shape_of(shapes, &other, depth);
    }
    Dwarf_Die *inner = ferry_dwarf_type_of(type, &other);
    if (is_qualifier(tag)) {
        const ferry_type *shape = shape_of(shapes, inner, depth);
        /* typedef struct { ... } Gas; */
        if (tag == DW_TAG_typedef && !shape->name && (shape->field_count || shape->enumerators)) {
            ferry_type named = *shape;
            named.name = dwarf_diename(type);
            return ferry_type_new(&shapes->arena, named);
        }
        return shape;
    }
    if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
        tag == DW_TAG_rvalue_reference_type) {
        return ferry_type_pointer(&shapes->arena, shape_of(shapes, inner, depth + 1),
                                  is_const(inner));
    }
    Dwarf_Die bound;
    if (tag == DW_TAG_array_type && dwarf_child(type, &bound) == 0) {
        return read_bounds(shapes, shape_of(shapes, inner, depth), bound);
    }
    if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type ||
        tag == DW_TAG_enumeration_type) {
        return read_named(shapes, type, depth);
    }
    return tag == DW_TAG_base_type ? read_number(shapes, type) : &unknown;
}

static const ferry_type *shape_of(ferry_dwarf_types *shapes, Dwarf_Die *type, unsigned depth)
{
    if (!type || shapes->nesting == DEEPEST) {
        return &unknown;
    }
    uintptr_t key[] = {(uintptr_t)type->addr, depth};
    const ferry_type **shape = ferry_hashmap_enter(&shapes->known, key, sizeof key, sizeof(void *));
    if (!*shape) {
        *shape = &unknown; /* for a type that holds itself */
        shapes->nesting++;
        *shape = read_type(shapes, type, depth);
        shapes->nesting--;
    }
    return *shape;
}

const ferry_type *ferry_dwarf_convert(ferry_dwarf_types *shapes, Dwarf_Die *type)
{
    return shape_of(shapes, type, 0);
}

void ferry_dwarf_types_free(ferry_dwarf_types *shapes)
{
    ferry_hashmap_free(&shapes->known);
    ferry_arena_free(&shapes->arena);
}
