/* From a type in the source to its layout. */
#ifndef FERRY_PROGRAM_SOURCE_LAYOUT_H
#define FERRY_PROGRAM_SOURCE_LAYOUT_H

#include "kernel/type.h"
#include "program/source/tree.h"

/* Opaque if the type is incomplete or has errors. The result does not point into the tree. */
const ferry_type *ferry_cxx_layout(ferry_arena *arena, const ferry_cxx_type *type);

#endif
