/* One source file, as ferry-clang writes it, and its way into a tree. */
#ifndef FERRY_PROGRAM_SOURCE_UNIT_H
#define FERRY_PROGRAM_SOURCE_UNIT_H

#include "base/hash.h"
#include "program/source/tree.h"

#include <jansson.h>

#define FERRY_CXX_UNIT_VERSION 1

/* Adds the unit's declarations to the tree, but for those that it has already. Gives the unit's
 * roots, as an array to free. `json` is an object of the present version. */
ferry_cxx_decl **ferry_cxx_unit_read(ferry_cxx_tree *tree, const json_t *json, size_t *count);

/* Starts with only `items`. */
typedef struct {
    const json_t *items;
    ferry_hash *hashes; /* free it */
} ferry_cxx_identities;

/* Equal for the declarations of two units if they are at one place, and all that they reach is
 * alike. So one header gives two declarations where macros make it mean two things. */
const ferry_hash *ferry_cxx_identity(ferry_cxx_identities *known, size_t index);

#endif
