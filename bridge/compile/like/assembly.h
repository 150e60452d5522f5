/* What ptxas makes of an original's sums and products. PTX leaves it free to fuse those that name
 * no rounding, so ptxas is asked: it compiles the PTX with a table of lines, and the opcodes of
 * each line are read. */
#ifndef FERRY_COMPILE_LIKE_ASSEMBLY_H
#define FERRY_COMPILE_LIKE_ASSEMBLY_H

#include "ptx/module.h"

/* The machine instructions of one line of PTX. A line has several if ptxas has copied it. */
typedef struct {
    bool adds;
    bool multiplies;
    bool fuses;
    uint32_t addend; /* the line of the product that its fused instruction adds; or 0 */
} ferry_like_line;

/* One source file of the program. */
typedef struct {
    char *text;              /* its PTX */
    ferry_ptx_module module; /* of that, and then of what it calls in other files */
    unsigned architecture;
    bool relocatable;
    ferry_strings entries; /* the kernels in which ptxas has a choice */
    bool assembled;
    ferry_like_line *lines; /* by number */
    size_t line_count;
} ferry_like_unit;

/* Compiles the unit's entries, once. It warns if ptxas cannot, and then no line has anything. */
ferry_like_line ferry_like_unit_line(ferry_like_unit *unit, uint32_t line);

void ferry_like_unit_free(ferry_like_unit *unit);

#endif
