/* The layout of a C++ type, as its name, DWARF or the source shows it. Shapes live in an arena. */
#ifndef FERRY_PROGRAM_SHAPE_H
#define FERRY_PROGRAM_SHAPE_H

#include "base/hash.h"
#include "kernel/manifest.h"

/* Structs that lie behind more pointers than this are unknown. So no shape holds itself. */
#define FERRY_SHAPE_POINTER_DEPTH 2

typedef enum {
    FERRY_SHAPE_UNKNOWN, /* void, a function, or a type of which only the name is known */
    FERRY_SHAPE_NUMBER,  /* also an enum */
    FERRY_SHAPE_POINTER,
    FERRY_SHAPE_ARRAY,
    FERRY_SHAPE_STRUCT, /* its bases' members are its own; empty members are left out */
    FERRY_SHAPE_BYTES   /* a union, bit-fields or a long double */
} ferry_shape_kind;

typedef struct ferry_shape ferry_shape;

typedef struct {
    const char *name; /* NULL for a capture whose name is not known */
    uint64_t offset;
    const ferry_shape *shape;
} ferry_member;

typedef struct {
    const char *name;
    int64_t value;
} ferry_enumerator;

struct ferry_shape {
    ferry_shape_kind kind;
    uint64_t size;
    uint64_t align;
    const char *name;           /* with its namespaces; NULL for void and the built-in types */
    ferry_type_kind number;     /* NUMBER */
    bool any_sign;              /* NUMBER: plain char, or an enum */
    const ferry_shape *element; /* POINTER, ARRAY */
    bool to_const;              /* POINTER */
    uint64_t count;             /* ARRAY */
    ferry_member *members;      /* STRUCT: by offset */
    size_t member_count;
    bool closure; /* STRUCT: a lambda's captures */
    bool
        by_reference; /* it has its own copy constructor or destructor, so calls pass its address */
    bool maybe_by_reference; /* it has a constructor that a default argument would make one */
    const ferry_enumerator *enumerators;
    size_t enumerator_count;
};

/* What follows the captures of a __host__ __device__ lambda. */
#define FERRY_SHAPE_HOST_COPY "_host"

ferry_shape *ferry_shape_new(ferry_arena *arena, ferry_shape shape);
const ferry_shape *ferry_shape_number(ferry_arena *arena, ferry_type_kind kind, uint64_t size);
const ferry_shape *ferry_shape_pointer(ferry_arena *arena, const ferry_shape *to, bool to_const);
const ferry_shape *ferry_shape_array(ferry_arena *arena, const ferry_shape *of, uint64_t count);
const ferry_shape *ferry_shape_bytes(ferry_arena *arena, uint64_t size, uint64_t align);

/* From a demangled type. */
const ferry_shape *ferry_shape_of_name(ferry_arena *arena, const char *type);

/* Adds a member to a struct, in order of offset. One with no name that is a struct, as a base is,
 * gives its own members. Members that overlap become bytes. */
void ferry_shape_add_member(ferry_arena *arena, ferry_shape *to, ferry_member member);

/* Likewise for a bit-field, in bits. */
void ferry_shape_add_bits(ferry_arena *arena, ferry_shape *to, uint64_t offset, uint64_t width);

/* What lies behind all of its pointers and arrays. */
const ferry_shape *ferry_shape_base(const ferry_shape *shape);

/* Whether nothing has shown its layout, or that of the type which it points to. */
bool ferry_shape_is_unknown(const ferry_shape *shape);

/* A hash of its fields' names, places and kinds, without what lies behind pointers. */
ferry_hash ferry_shape_fingerprint(const ferry_shape *shape);

/* "double", "const Gas *", "int[3]". */
void ferry_shape_spell(const ferry_shape *shape, ferry_text *text);

#endif
