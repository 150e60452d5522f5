/* The types that a file's host DWARF gives to kernels' parameters and to variables. They live
 * as long as the object. */
#ifndef FERRY_PROGRAM_DWARF_DWARF_H
#define FERRY_PROGRAM_DWARF_DWARF_H

#include "kernel/type.h"
#include "program/program.h"

/* Fills in one type for each of `count` parameters, from the kernel's host stub. Returns false,
 * and changes nothing, if that has no DWARF. Sets `contested` if another source file has a stub of
 * that symbol with other structs. */
bool ferry_dwarf_parameters(ferry_object *object, const ferry_signature *kernel, size_t count,
                            const ferry_type **shapes, bool *contested);

/* By names with their namespaces. NULL if the DWARF does not have it. */
const ferry_type *ferry_dwarf_variable(ferry_object *object, const char *name);
const ferry_type *ferry_dwarf_type(ferry_object *object, const char *name);

/* Adds the path of each source file and header that the DWARF names, once. */
void ferry_dwarf_sources(ferry_object *object, ferry_strings *paths);

/* Takes NULL. */
void ferry_dwarf_close(struct ferry_dwarf *dwarf);

#endif
