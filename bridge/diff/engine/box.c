#include "diff/engine/box.h"

#include <stdlib.h>
#include <string.h>

ferry_status ferry_diff_shape_settle(ferry_diff_shape *shape, const char *file)
{
    if (!shape->rank) {
        shape->class = shape->class == FERRY_DIFF_NULL ? FERRY_DIFF_NULL : FERRY_DIFF_SCALAR;
        shape->rank = 1;
        shape->size[0] = shape->class == FERRY_DIFF_SCALAR;
    }
    bool empty = false, overflow = false;
    shape->elements = 1;
    for (int d = 0; d < shape->rank; d++) {
        empty |= !shape->size[d];
        overflow |= __builtin_mul_overflow(shape->elements, shape->size[d], &shape->elements);
    }
    if (!empty && (overflow || shape->elements > INT64_MAX)) {
        return ferry_fail(FERRY_TOO_LARGE, "its shape in %s is over the limit of 2^63 values",
                          file);
    }
    return FERRY_OK;
}

bool ferry_diff_shape_equal(const ferry_diff_shape *a, const ferry_diff_shape *b)
{
    return a->class == b->class && a->rank == b->rank &&
           memcmp(a->size, b->size, (size_t)a->rank * sizeof *a->size) == 0;
}

void ferry_diff_shape_describe(const ferry_diff_shape *shape, ferry_text *text)
{
    if (shape->class == FERRY_DIFF_SIMPLE) {
        ferry_diff_point_describe(shape->rank, shape->size, text);
    } else {
        ferry_text_add(text, shape->class == FERRY_DIFF_SCALAR ? "scalar" : "null");
    }
}

uint64_t ferry_diff_index_of(int rank, const uint64_t *size, const uint64_t *point)
{
    uint64_t index = 0;
    for (int d = 0; d < rank; d++) {
        index = index * size[d] + point[d];
    }
    return index;
}

void ferry_diff_point_of(int rank, const uint64_t *size, uint64_t index, uint64_t *point)
{
    for (int d = rank - 1; d > 0; d--) {
        point[d] = index % size[d];
        index /= size[d];
    }
    point[0] = index;
}

void ferry_diff_point_describe(int rank, const uint64_t *point, ferry_text *text)
{
    ferry_text_add(text, "[");
    for (int d = 0; d < rank; d++) {
        ferry_text_printf(text, "%s%llu", d ? ", " : "", (unsigned long long)point[d]);
    }
    ferry_text_add(text, "]");
}

ferry_diff_box ferry_diff_box_whole(const ferry_diff_shape *shape)
{
    ferry_diff_box box = {.rank = shape->rank};
    memcpy(box.count, shape->size, sizeof box.count);
    return box;
}

uint64_t ferry_diff_box_elements(const ferry_diff_box *box)
{
    uint64_t elements = 1;
    for (int d = 0; d < box->rank; d++) {
        elements *= box->count[d];
    }
    return elements;
}

ferry_diff_box ferry_diff_box_common(const ferry_diff_box *a, const ferry_diff_box *b)
{
    ferry_diff_box box = {.rank = a->rank};
    for (int d = 0; d < box.rank; d++) {
        uint64_t a_end = a->start[d] + a->count[d], b_end = b->start[d] + b->count[d];
        box.start[d] = a->start[d] > b->start[d] ? a->start[d] : b->start[d];
        box.count[d] = (a_end < b_end ? a_end : b_end) - box.start[d];
    }
    return box;
}

bool ferry_diff_box_step(const ferry_diff_box *box, int rank, uint64_t *point)
{
    for (int d = rank - 1; d >= 0; d--) {
        if (++point[d] < box->start[d] + box->count[d]) {
            return true;
        }
        point[d] = box->start[d];
    }
    return false;
}

static uint64_t offset_in(const ferry_diff_box *box, const uint64_t *point)
{
    uint64_t offset = 0;
    for (int d = 0; d < box->rank; d++) {
        offset = offset * box->count[d] + point[d] - box->start[d];
    }
    return offset;
}

bool ferry_diff_box_runs(const ferry_diff_box *part, const ferry_diff_box *from,
                         const ferry_diff_box *to, ferry_diff_run_visitor *visit, void *context)
{
    int outer = part->rank - 1;
    uint64_t length = part->count[outer];
    while (outer > 0 && part->count[outer] == from->count[outer] &&
           part->count[outer] == to->count[outer]) {
        length *= part->count[--outer];
    }
    ferry_diff_box at = *part;
    do {
        if (!visit(context, offset_in(from, at.start), offset_in(to, at.start), length)) {
            return false;
        }
    } while (ferry_diff_box_step(part, outer, at.start));
    return true;
}

ferry_diff_grid ferry_diff_grid_make(const ferry_diff_shape *shape, const uint64_t *cell)
{
    ferry_diff_grid grid = {
        .cells = {.class = FERRY_DIFF_SIMPLE, .rank = shape->rank, .elements = 1}};
    for (int d = 0; d < shape->rank; d++) {
        grid.cell[d] = cell[d];
        grid.cells.size[d] = (shape->size[d] + cell[d] - 1) / cell[d];
        grid.cells.elements *= grid.cells.size[d];
    }
    return grid;
}

ferry_diff_box ferry_diff_grid_box(const ferry_diff_grid *grid, uint64_t index)
{
    ferry_diff_box box = {.rank = grid->cells.rank};
    ferry_diff_point_of(box.rank, grid->cells.size, index, box.start);
    for (int d = 0; d < box.rank; d++) {
        box.start[d] *= grid->cell[d];
        box.count[d] = grid->cell[d];
    }
    return box;
}

ferry_diff_box ferry_diff_grid_cover(const ferry_diff_grid *grid, const ferry_diff_box *box)
{
    ferry_diff_box cover = {.rank = box->rank};
    for (int d = 0; d < box->rank; d++) {
        cover.start[d] = box->start[d] / grid->cell[d];
        cover.count[d] = (box->start[d] + box->count[d] - 1) / grid->cell[d] - cover.start[d] + 1;
    }
    return cover;
}

static int by_value(const void *a, const void *b)
{
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

void ferry_diff_set_settle(ferry_diff_set *set)
{
    if (!set->count) {
        return;
    }
    qsort(set->items, set->count, sizeof *set->items, by_value);
    size_t kept = 1;
    for (size_t i = 1; i < set->count; i++) {
        if (set->items[i] != set->items[kept - 1]) {
            set->items[kept++] = set->items[i];
        }
    }
    set->count = kept;
}

bool ferry_diff_set_has(const ferry_diff_set *set, uint64_t number)
{
    return set->count && bsearch(&number, set->items, set->count, sizeof number, by_value);
}
