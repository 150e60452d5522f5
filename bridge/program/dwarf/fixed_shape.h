/* Whether a kernel is declared with __block_size__ or __cluster_dims__. nvcc stores those with the
 * body alone, so once that is gone, only the source has them. DWARF says which files to read. */
#ifndef FERRY_PROGRAM_DWARF_FIXED_SHAPE_H
#define FERRY_PROGRAM_DWARF_FIXED_SHAPE_H

#include "program/program.h"

typedef struct {
    const char *attribute; /* the one that it has, or that a macro may give it; or NULL */
    bool by_macro;
    bool plain; /* its declaration was read, and has no macro that could hide one */
} ferry_fixed_shape;

ferry_fixed_shape ferry_fixed_shape_read(const ferry_program_kernel *kernel);

#endif
