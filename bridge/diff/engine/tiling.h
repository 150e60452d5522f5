/* Cutting two datasets of one shape into tiles, the units of work. The cut depends on the files
 * alone, and never on the number of threads or ranks. */
#ifndef FERRY_DIFF_ENGINE_TILING_H
#define FERRY_DIFF_ENGINE_TILING_H

#include "diff/readers/source.h"

typedef struct {
    ferry_diff_grid grid;
    ferry_diff_box whole;
    bool sparse;           /* neither side has written anything outside `listed` */
    ferry_diff_set listed; /* free() its items */
    uint64_t count;        /* of the tiles to read */
    bool alike;            /* each tile is a chunk, whose stored bytes can be compared */
    bool large;            /* worth dividing */
    size_t memory;         /* that one thread needs */
} ferry_diff_tiling;

/* The shape must have elements. */
ferry_diff_tiling ferry_diff_tiling_make(const ferry_diff_source *a, const ferry_diff_source *b);

/* The cell of the grid for each tile to read, and a cell's elements. */
uint64_t ferry_diff_tiling_cell(const ferry_diff_tiling *tiling, uint64_t tile);
ferry_diff_box ferry_diff_tiling_box(const ferry_diff_tiling *tiling, uint64_t cell);

/* Returns the number of elements in no listed tile. If there are any, gives the first of them as a
 * box, and the corners of the box that holds them all. */
uint64_t ferry_diff_tiling_rest(const ferry_diff_tiling *tiling, ferry_diff_box *first,
                                uint64_t *low, uint64_t *high);

#endif
