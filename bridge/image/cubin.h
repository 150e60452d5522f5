/* Cubins: a GPU's machine code, in ELF. */
#ifndef FERRY_IMAGE_CUBIN_H
#define FERRY_IMAGE_CUBIN_H

#include "core/text.h"

/* The length that a cubin in memory gives for itself, or 0 if `bytes` begins with something else.
 * Safe on any terminated string. */
size_t ferry_cubin_length(const void *bytes);

/* Adds the symbols of all its data. Returns false if it is damaged. */
bool ferry_cubin_variables(const void *bytes, size_t length, ferry_strings *symbols);

#endif
