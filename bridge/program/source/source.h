/* What the C++ source adds to a kernel's declaration. */
#ifndef FERRY_PROGRAM_SOURCE_SOURCE_H
#define FERRY_PROGRAM_SOURCE_SOURCE_H

#include "program/declaration.h"

/* A kernel that the sources do not have is left as it is, with a warning. */
ferry_status ferry_source_read(const ferry_strings *sources, ferry_declaration *declarations,
                               size_t count);

#endif
