/* The layout of a type: a port's, from its manifest, or a C++ kernel's, as its name, DWARF or the
 * source shows it. Types live in an arena. */
#ifndef FERRY_KERNEL_TYPE_H
#define FERRY_KERNEL_TYPE_H

#include "base/hash.h"
#include "base/text.h"

/* C++ structs that lie behind more pointers than this are opaque. So no type holds itself. */
#define FERRY_TYPE_POINTER_DEPTH 2

typedef enum {
    FERRY_TYPE_BOOL,
    FERRY_TYPE_SIGNED, /* this and the next are also enums */
    FERRY_TYPE_UNSIGNED,
    FERRY_TYPE_FLOAT,
    FERRY_TYPE_POINTER, /* also a reference */
    FERRY_TYPE_ARRAY,
    FERRY_TYPE_STRUCT, /* in C++, its bases' fields are its own, and empty ones are left out */
    FERRY_TYPE_OPAQUE, /* void, a function, or a type whose layout is not known */
    FERRY_TYPE_BYTES   /* only in C++: a union, bit-fields or a long double */
} ferry_type_kind;

typedef struct ferry_type ferry_type;

typedef struct {
    const char *name; /* NULL for a lambda's capture whose name is not known */
    uint64_t offset;
    const ferry_type *type;
} ferry_field;

typedef struct {
    const char *name;
    int64_t value;
} ferry_enumerator;

struct ferry_type {
    ferry_type_kind kind;
    uint64_t size;
    uint64_t align;            /* a power of two */
    const char *name;          /* with its namespaces; NULL for C++'s void and the built-in types */
    const ferry_type *element; /* POINTER, ARRAY */
    bool writable;             /* POINTER: not to const */
    bool is_bfloat;            /* FLOAT of 2 bytes: bf16, and not f16 */
    uint64_t count;            /* ARRAY */
    ferry_field *fields;       /* STRUCT: by offset */
    size_t field_count;

    /* Only C++ has the rest. */
    bool any_sign;     /* plain char, or an enum */
    bool closure;      /* STRUCT: a lambda's captures */
    bool by_reference; /* it has a copy constructor or destructor, so calls pass its address */
    bool maybe_by_reference; /* it has a constructor that a default argument would make one */
    const ferry_enumerator *enumerators;
    size_t enumerator_count;
};

static inline bool ferry_type_is_number(const ferry_type *type)
{
    return type->kind <= FERRY_TYPE_FLOAT;
}

static inline bool ferry_type_is_composite(const ferry_type *type)
{
    return type->kind == FERRY_TYPE_STRUCT || type->kind == FERRY_TYPE_ARRAY;
}

/* Whether two numbers are read alike. */
static inline bool ferry_type_same_number(const ferry_type *a, const ferry_type *b)
{
    return a->kind == b->kind && a->size == b->size && a->is_bfloat == b->is_bfloat;
}

/* What follows the captures of a __host__ __device__ lambda. */
#define FERRY_TYPE_HOST_COPY "_host"

ferry_type *ferry_type_new(ferry_arena *arena, ferry_type type);
const ferry_type *ferry_type_number(ferry_arena *arena, ferry_type_kind kind, uint64_t size);
const ferry_type *ferry_type_pointer(ferry_arena *arena, const ferry_type *to, bool to_const);
const ferry_type *ferry_type_array(ferry_arena *arena, const ferry_type *of, uint64_t count);
const ferry_type *ferry_type_bytes(ferry_arena *arena, uint64_t size, uint64_t align);

/* Adds a field to a struct, in order of offset. One with no name that is a struct, as a base is,
 * gives its own fields. Fields that overlap become bytes. */
void ferry_type_add_field(ferry_arena *arena, ferry_type *to, ferry_field field);

/* Likewise for a bit-field, in bits. */
void ferry_type_add_bits(ferry_arena *arena, ferry_type *to, uint64_t offset, uint64_t width);

/* The part of a composite, one level down, that holds the byte at `*offset`, which becomes relative
 * to it. NULL for padding. Adds the step, such as ".x" or "[2]", to `path`, which may be NULL. */
const ferry_type *ferry_type_step(const ferry_type *type, uint64_t *offset, ferry_text *path);

/* Steps down until it is at no composite. */
const ferry_type *ferry_type_leaf(const ferry_type *type, uint64_t *offset, ferry_text *path);

/* What lies behind all of its pointers and arrays. */
const ferry_type *ferry_type_base(const ferry_type *type);

/* Whether nothing has shown its layout, or that of the type which it points to. */
bool ferry_type_is_unknown(const ferry_type *type);

/* A hash of its fields' names, places and kinds, without what lies behind pointers. */
ferry_hash ferry_type_fingerprint(const ferry_type *type);

/* "double", "const Gas *", "int[3]". */
void ferry_type_spell(const ferry_type *type, ferry_text *text);

/* A number as a kernel spells it in Rust: "f64", "bool", "Half". */
void ferry_type_spell_rust(const ferry_type *number, ferry_text *text);

#endif
