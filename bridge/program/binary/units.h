/* The source files of a program that was linked with -rdc. Its own fatbin has only machine code,
 * and the PTX is in the fatbins that it was linked from, which are its units. */
#ifndef FERRY_PROGRAM_BINARY_UNITS_H
#define FERRY_PROGRAM_BINARY_UNITS_H

#include "base/text.h"

/* Adds the PTX of each unit that has some. `units` ends with NULL. */
void ferry_units_read_ptx(const void *const *units, unsigned architecture, ferry_strings *texts);

/* The index of the text that defines the kernel `symbol`, or their count if none does. */
size_t ferry_units_find(const ferry_strings *texts, const char *symbol);

/* Adds the program's fatbin, and then each unit, as a capture holds them. A driver that is given
 * those bytes sees only the first. */
void ferry_units_pack(const void *fatbin, const void *const *units, ferry_text *packed);

/* The units in such bytes, then NULL; or NULL if there are none. Free the list. */
const void **ferry_units_unpack(const char *packed, size_t length);

#endif
