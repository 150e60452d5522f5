/* Shapes, and boxes within them. Elements lie in C order. */
#ifndef FERRY_DIFF_ENGINE_BOX_H
#define FERRY_DIFF_ENGINE_BOX_H

#include "base/log.h"
#include "base/text.h"

enum {
    FERRY_DIFF_MAX_RANK = 32
};

/* A scalar has one dimension of 1 here, and a null space one of 0. */
typedef struct {
    enum {
        FERRY_DIFF_SIMPLE,
        FERRY_DIFF_SCALAR,
        FERRY_DIFF_NULL,
        FERRY_DIFF_LINES /* the lines and columns of a series */
    } class;
    int rank;
    uint64_t size[FERRY_DIFF_MAX_RANK];
    uint64_t elements;
} ferry_diff_shape;

typedef struct {
    int rank;
    uint64_t start[FERRY_DIFF_MAX_RANK];
    uint64_t count[FERRY_DIFF_MAX_RANK];
} ferry_diff_box;

/* A shape cut into equal cells, which are numbered in C order. */
typedef struct {
    uint64_t cell[FERRY_DIFF_MAX_RANK];
    ferry_diff_shape cells;
} ferry_diff_grid;

/* Whole numbers in rising order. */
typedef struct {
    uint64_t *items;
    size_t count;
} ferry_diff_set;

/* Counts the elements of a shape whose sizes are set. With a rank of 0 it is a scalar, unless it is
 * null. Fails, with a message about `file`, on 2^63 elements or more. */
ferry_status ferry_diff_shape_settle(ferry_diff_shape *shape, const char *file);
bool ferry_diff_shape_equal(const ferry_diff_shape *a, const ferry_diff_shape *b);
void ferry_diff_shape_describe(const ferry_diff_shape *shape, ferry_text *text);

/* Between an element's number and its coordinates. */
uint64_t ferry_diff_index_of(int rank, const uint64_t *size, const uint64_t *point);
void ferry_diff_point_of(int rank, const uint64_t *size, uint64_t index, uint64_t *point);
/* Adds "[1, 2, 3]". */
void ferry_diff_point_describe(int rank, const uint64_t *point, ferry_text *text);

ferry_diff_box ferry_diff_box_whole(const ferry_diff_shape *shape);
uint64_t ferry_diff_box_elements(const ferry_diff_box *box);
/* The two must overlap. */
ferry_diff_box ferry_diff_box_common(const ferry_diff_box *a, const ferry_diff_box *b);

/* Moves `point` on through the first `rank` dimensions of `box`. False after the last. */
bool ferry_diff_box_step(const ferry_diff_box *box, int rank, uint64_t *point);

/* Calls `visit` for each stretch of `part` that is unbroken in both `from` and `to`, which contain
 * it, with its offsets in them and its length, in elements. Stops if `visit` returns false. */
typedef bool ferry_diff_run_visitor(void *context, uint64_t from, uint64_t to, uint64_t length);
bool ferry_diff_box_runs(const ferry_diff_box *part, const ferry_diff_box *from,
                         const ferry_diff_box *to, ferry_diff_run_visitor *visit, void *context);

ferry_diff_grid ferry_diff_grid_make(const ferry_diff_shape *shape, const uint64_t *cell);
/* The box of a cell, which may reach past the shape. */
ferry_diff_box ferry_diff_grid_box(const ferry_diff_grid *grid, uint64_t index);
/* The cells that `box` touches, as a box of cell coordinates. */
ferry_diff_box ferry_diff_grid_cover(const ferry_diff_grid *grid, const ferry_diff_box *box);

/* Puts what was appended in order, and drops repeats. */
void ferry_diff_set_settle(ferry_diff_set *set);
bool ferry_diff_set_has(const ferry_diff_set *set, uint64_t number);

#endif
