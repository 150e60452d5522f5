/* A manifest's types and names, as C spells them. */
#ifndef FERRY_GENERATE_C_TYPES_H
#define FERRY_GENERATE_C_TYPES_H

#include "kernel/manifest.h"

/* The structs that declarations have needed so far. Starts as {0}. */
typedef struct {
    ferry_strings names;
    ferry_strings bodies;
    ferry_text preamble; /* what must come before the definitions, outside any namespace */
    ferry_text definitions;
    bool has_half[2];  /* f16, and bf16 */
    const char *scope; /* the namespace that they are defined in; may be NULL */
} ferry_c_types;

/* `name`, changed if it is no identifier in C and C++, or is among `taken`. It is added to those,
 * and lives as long. */
const char *ferry_c_name(const char *name, ferry_strings *taken);

/* Adds to `out` a declaration of `declarator`, such as "x" or "*x", whose base is `type`. */
void ferry_c_declare(ferry_c_types *types, const ferry_type *type, bool constant,
                     const char *declarator, ferry_text *out);

void ferry_c_types_free(ferry_c_types *types);

#endif
