#include "diff/engine/tiling.h"

#include <stdlib.h>
#include <string.h>

/* In bytes on each side. */
enum {
    STREAM_TILE = 256 << 10, /* both sides stay in a core's cache between reading and comparing */
    MAX_TILE = 16 << 20
};

/* Tests set a small size, so that small files take every path. */
static size_t tile_size(size_t usual)
{
    const char *size = getenv("FERRY_INTERNAL_DIFF_TILE");
    return size ? strtoul(size, NULL, 10) : usual;
}

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* What is best read in one piece. */
static ferry_diff_box unit_of(const ferry_diff_source *source)
{
    ferry_diff_box unit = {.rank = source->shape.rank};
    for (int d = 0; d < unit.rank; d++) {
        unit.count[d] =
            source->unit.rank ? smaller(source->unit.count[d], source->shape.size[d]) : 1;
    }
    return unit;
}

static uint64_t common_multiple(uint64_t a, uint64_t b, uint64_t most)
{
    uint64_t divisor = a, multiple;
    for (uint64_t rest = b; rest;) {
        uint64_t next = divisor % rest;
        divisor = rest;
        rest = next;
    }
    return __builtin_mul_overflow(a / divisor, b, &multiple) ? most : smaller(multiple, most);
}

/* The smallest tile that cuts no unit or, if that has more than `limit` elements, few of them. */
static ferry_diff_box fit_units(const ferry_diff_shape *shape, const ferry_diff_box *a,
                                const ferry_diff_box *b, uint64_t limit)
{
    ferry_diff_box tile = {.rank = shape->rank};
    for (int d = 0; d < tile.rank; d++) {
        tile.count[d] = common_multiple(a->count[d], b->count[d], shape->size[d]);
    }
    if (ferry_diff_box_elements(&tile) <= limit) {
        return tile;
    }
    for (int d = 0; d < tile.rank; d++) {
        tile.count[d] = a->count[d] > b->count[d] ? a->count[d] : b->count[d];
    }
    while (ferry_diff_box_elements(&tile) > limit) {
        int widest = 0;
        for (int d = 1; d < tile.rank; d++) {
            if (tile.count[d] / smaller(a->count[d], b->count[d]) >
                tile.count[widest] / smaller(a->count[widest], b->count[widest])) {
                widest = d;
            }
        }
        if (tile.count[widest] / 2 < smaller(a->count[widest], b->count[widest])) {
            break;
        }
        tile.count[widest] = (tile.count[widest] + 1) / 2;
    }
    return tile;
}

static void grow(ferry_diff_box *tile, const ferry_diff_shape *shape, uint64_t target)
{
    for (int d = tile->rank - 1; d >= 0; d--) {
        uint64_t factor = target / ferry_diff_box_elements(tile);
        tile->count[d] = smaller(tile->count[d] * (factor ? factor : 1), shape->size[d]);
    }
}

static void list_tiles(const ferry_diff_source *source, ferry_diff_tiling *tiling)
{
    for (size_t i = 0; i < source->written.count; i++) {
        ferry_diff_box chunk = ferry_diff_grid_box(&source->chunks, source->written.items[i]);
        chunk = ferry_diff_box_common(&chunk, &tiling->whole);
        ferry_diff_box cover = ferry_diff_grid_cover(&tiling->grid, &chunk);
        ferry_diff_box at = cover;
        do {
            *FERRY_APPEND(tiling->listed.items, tiling->listed.count) =
                ferry_diff_index_of(at.rank, tiling->grid.cells.size, at.start);
        } while (ferry_diff_box_step(&cover, cover.rank, at.start));
    }
}

static bool is_sparse(const ferry_diff_source *source)
{
    return source->sparse || source->unwritten;
}

static size_t memory_for(const ferry_diff_source *source, uint64_t elements)
{
    return elements * (source->type.size + 1) + source->scratch +
           (source->plain ? 0 : FERRY_DIFF_HEAP_LIMIT);
}

ferry_diff_tiling ferry_diff_tiling_make(const ferry_diff_source *a, const ferry_diff_source *b)
{
    const ferry_diff_shape *shape = &a->shape;
    size_t size = a->type.size > b->type.size ? a->type.size : b->type.size;
    ferry_diff_box units[] = {unit_of(a), unit_of(b)};
    uint64_t elements[] = {ferry_diff_box_elements(&units[0]), ferry_diff_box_elements(&units[1])};
    uint64_t unit = elements[0] > elements[1] ? elements[0] : elements[1];
    ferry_diff_box tile =
        fit_units(shape, &units[0], &units[1], unit > MAX_TILE / size ? unit : MAX_TILE / size);
    ferry_diff_tiling tiling = {.whole = ferry_diff_box_whole(shape),
                                .sparse = is_sparse(a) && is_sparse(b),
                                .alike = ferry_diff_sources_alike(a, b)};
    bool gathers = unit > 1 || a->gathered || b->gathered;
    bool chunk_by_chunk =
        tiling.sparse && (unit > 1 || a->chunk_bytes + b->chunk_bytes <= MAX_TILE);
    if (!tiling.alike && !chunk_by_chunk) {
        grow(&tile, shape,
             tile_size(gathers && a->plain ? FERRY_DIFF_GATHER_TILE : STREAM_TILE) / size);
    }
    tiling.grid = ferry_diff_grid_make(shape, tile.count);
    if (tiling.sparse) {
        list_tiles(a, &tiling);
        list_tiles(b, &tiling);
        ferry_diff_set_settle(&tiling.listed);
    }
    uint64_t each = ferry_diff_box_elements(&tile);
    tiling.count = tiling.sparse ? tiling.listed.count : tiling.grid.cells.elements;
    tiling.large = tiling.count > 1 && tiling.count * each >= tile_size(STREAM_TILE) / size;
    tiling.memory = memory_for(a, each) + memory_for(b, each);
    return tiling;
}

uint64_t ferry_diff_tiling_cell(const ferry_diff_tiling *tiling, uint64_t tile)
{
    return tiling->sparse ? tiling->listed.items[tile] : tile;
}

ferry_diff_box ferry_diff_tiling_box(const ferry_diff_tiling *tiling, uint64_t cell)
{
    ferry_diff_box box = ferry_diff_grid_box(&tiling->grid, cell);
    return ferry_diff_box_common(&box, &tiling->whole);
}

/* How many slabs at one end of dimension `d` consist of listed tiles alone. */
static uint64_t full_slabs(const ferry_diff_tiling *tiling, int d, bool from_end)
{
    const ferry_diff_shape *cells = &tiling->grid.cells;
    size_t count = tiling->listed.count;
    uint64_t *listed = ferry_alloc(count + 1, sizeof *listed);
    for (size_t i = 0; i < count; i++) {
        uint64_t point[FERRY_DIFF_MAX_RANK];
        ferry_diff_point_of(cells->rank, cells->size, tiling->listed.items[i], point);
        uint64_t slab = from_end ? cells->size[d] - 1 - point[d] : point[d];
        if (slab < count) {
            listed[slab]++;
        }
    }
    uint64_t full = 0;
    while (listed[full] == cells->elements / cells->size[d]) {
        full++;
    }
    free(listed);
    return full;
}

uint64_t ferry_diff_tiling_rest(const ferry_diff_tiling *tiling, ferry_diff_box *first,
                                uint64_t *low, uint64_t *high)
{
    if (tiling->count == tiling->grid.cells.elements) {
        return 0;
    }
    uint64_t rest = ferry_diff_box_elements(&tiling->whole), cell = 0;
    for (size_t i = 0; i < tiling->listed.count; i++) {
        ferry_diff_box box = ferry_diff_tiling_box(tiling, tiling->listed.items[i]);
        rest -= ferry_diff_box_elements(&box);
        cell += tiling->listed.items[i] == cell;
    }
    *first = ferry_diff_tiling_box(tiling, cell);
    for (int d = 0; d < first->rank; d++) {
        uint64_t step = tiling->grid.cell[d];
        uint64_t end = (tiling->grid.cells.size[d] - full_slabs(tiling, d, true)) * step;
        first->count[d] = 1;
        low[d] = full_slabs(tiling, d, false) * step;
        high[d] = smaller(end, tiling->whole.count[d]) - 1;
    }
    return rest;
}
