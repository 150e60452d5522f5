/* Rust's types for C++'s, with assertions that they have the same layout. */
#ifndef FERRY_GENERATE_RUST_TYPES_H
#define FERRY_GENERATE_RUST_TYPES_H

#include "kernel/type.h"

/* How a definition says which C++ type it is, so that a later stub can share it. */
#define FERRY_RUST_TYPE_MARK "/// C++'s `"

/* What follows on the next line: the start of the type's fingerprint. */
#define FERRY_RUST_LAYOUT_MARK "// Layout "
#define FERRY_RUST_LAYOUT_DIGITS 8

/* Starts as {0}, or with what a crate already has. */
typedef struct {
    ferry_strings known; /* for each type, its C++ name, its layout or "", and its Rust name */
    ferry_strings taken; /* the names of all types */
    ferry_text shared;   /* new definitions of types that have names */
    ferry_text local;    /* and of those that belong to the stub in hand */
    const ferry_type **locals;
    ferry_strings local_names;
    bool uses_shared; /* that stub does */
} ferry_rust_types;

/* Adds the type, and defines what it needs. In memory a bool is a Bool, since it can hold any byte.
 */
void ferry_rust_type(ferry_rust_types *types, const ferry_type *type, bool in_memory,
                     ferry_text *text);

/* Whether a field that is this pointer points to c_void. One to a struct with further pointers
 * mostly leads into the host's own structures, which a port has no use for. */
bool ferry_rust_is_opaque(const ferry_type *pointer);

/* Adds the name of each member of a struct. */
void ferry_rust_fields(const ferry_type *type, ferry_strings *names);

/* Forgets what belonged to a stub. */
void ferry_rust_types_next(ferry_rust_types *types);
void ferry_rust_types_free(ferry_rust_types *types);

#endif
