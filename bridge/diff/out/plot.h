/* Difference maps: a dataset seen along all but its two longest dimensions, each cell holding the
 * largest error of the values that fail there. */
#ifndef FERRY_DIFF_OUT_PLOT_H
#define FERRY_DIFF_OUT_PLOT_H

#include "diff/engine/box.h"

typedef struct {
    int axes[2];       /* the dimensions down and across; the first is -1 for a single row */
    uint64_t sizes[2]; /* of those dimensions */
    uint64_t steps[2]; /* elements in a cell */
    size_t cells[2];
    _Atomic uint64_t *errors; /* 0 for none; else one more than the bits of a double */
} ferry_diff_map;

/* The shape must have elements. free() the map's errors. */
ferry_diff_map ferry_diff_map_make(const ferry_diff_shape *shape);

/* Thread-safe. */
void ferry_diff_map_mark(const ferry_diff_map *map, const uint64_t *point, double error);

/* For ranks to send each other. Unpacking merges, and returns the end of what it read. */
void ferry_diff_map_pack(const ferry_diff_map *map, ferry_text *bytes);
const char *ferry_diff_map_unpack(const ferry_diff_map *map, const char *bytes);

/* Writes a PNG in `folder`, named after `title`, and gives its path. */
ferry_status ferry_diff_map_draw(const ferry_diff_map *map, const char *folder, const char *title,
                                 char **path);

#endif
