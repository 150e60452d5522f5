#include "prove/execute/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_WARP = FERRY_MACHINE_BLOCK_THREADS, /* in a stamp's `who` */
    WHOLE_BLOCK = UINT16_MAX,
    WORD_BYTES = 4
};

#define PAGE_COST (FERRY_PROVE_PAGE_BYTES * sizeof(ferry_prove_cell))

ferry_prove_value ferry_prove_value_of(const ferry_expr_graph *graph, ferry_expr expr)
{
    return ferry_expr_is(graph, expr, FERRY_EXPR_CONSTANT)
               ? (ferry_prove_value){ferry_expr_value(graph, expr), 0}
               : (ferry_prove_value){0, expr};
}

ferry_expr ferry_prove_expr_of(ferry_expr_graph *graph, ferry_prove_value value, unsigned bits)
{
    return value.expr ? ferry_expr_resize(graph, value.expr, bits)
                      : ferry_expr_constant(graph, value.bits, bits);
}

void ferry_prove_area_clear(ferry_expr_graph *graph, ferry_prove_area *area)
{
    for (size_t i = 0; i < area->page_count; i++) {
        graph->bytes_left += area->pages[i] ? PAGE_COST : 0;
        free(area->pages[i]);
    }
    free(area->pages);
    area->pages = NULL;
    area->page_count = 0;
}

ferry_prove_cell *ferry_prove_cells(ferry_expr_graph *graph, ferry_prove_place place)
{
    /* Pages are aligned as addresses are, so that no place lies across two. */
    ferry_prove_area *area = place.area;
    uint64_t at = area->region.address % FERRY_PROVE_PAGE_BYTES + place.offset;
    size_t page = at / FERRY_PROVE_PAGE_BYTES;
    if (page >= area->page_count) {
        size_t count = 2 * page + 1;
        area->pages = ferry_resize(area->pages, count, sizeof(void *));
        memset(area->pages + area->page_count, 0, (count - area->page_count) * sizeof(void *));
        area->page_count = count;
    }
    if (!area->pages[page]) {
        ferry_expr_spend(graph, PAGE_COST);
        area->pages[page] = ferry_alloc(FERRY_PROVE_PAGE_BYTES, sizeof(ferry_prove_cell));
    }
    return &area->pages[page][at % FERRY_PROVE_PAGE_BYTES];
}

/* What a byte that was never written holds: a byte of an input, or else a constant. */
static ferry_prove_cell captured(ferry_expr_graph *graph, const ferry_prove_area *area,
                                 uint64_t offset, bool as_float)
{
    const ferry_prove_region *region = &area->region;
    if (!region->bytes) {
        return (ferry_prove_cell){.expr = ferry_expr_undefined(graph, 8)};
    }
    ferry_prove_content content = region->contents ? region->contents[offset] : FERRY_PROVE_FIXED;
    if (content == FERRY_PROVE_FIXED || (content == FERRY_PROVE_INTEGER && !as_float)) {
        return (ferry_prove_cell){.byte = region->bytes[offset]};
    }
    bool typed = content >= FERRY_PROVE_HALF;
    unsigned size = typed ? ferry_prove_float_size(content) : WORD_BYTES;
    unsigned within = (region->address + offset) % size;
    if (within > offset || offset - within + size > region->size) {
        size = 1;
        within = 0;
    }
    ferry_expr_node input = {typed ? FERRY_EXPR_INPUT : FERRY_EXPR_UNTYPED, 8 * size,
                             .settled = !typed};
    input.region = area->number;
    input.offset = offset - within;
    memcpy(input.value, region->bytes + input.offset, size);
    return (ferry_prove_cell){.expr = ferry_expr_intern(graph, input), .byte = within};
}

/* Fills `bytes` with the place's, whether written or not. */
static void gather(ferry_expr_graph *graph, ferry_prove_place place, bool as_float,
                   ferry_prove_cell *bytes)
{
    const ferry_prove_cell *cells = ferry_prove_cells(graph, place);
    for (unsigned i = 0; i < place.size; i++) {
        ferry_expr before = i ? bytes[i - 1].expr : 0;
        if (cells[i].op) {
            bytes[i] = cells[i];
        } else if (before && !cells[i - 1].op && ferry_expr_is(graph, before, FERRY_EXPR_INPUT) &&
                   8U * (bytes[i - 1].byte + 1) < ferry_expr_bits(graph, before)) {
            bytes[i] = (ferry_prove_cell){.expr = before, .byte = bytes[i - 1].byte + 1};
        } else {
            bytes[i] = captured(graph, place.area, place.offset + i, as_float);
        }
    }
}

ferry_prove_value ferry_prove_peek(ferry_expr_graph *graph, ferry_prove_place place, bool as_float)
{
    ferry_prove_cell bytes[sizeof(uint64_t)];
    gather(graph, place, as_float, bytes);
    ferry_expr whole = 0;
    for (unsigned first = 0, end; first < place.size; first = end) {
        ferry_expr expr = bytes[first].expr;
        uint64_t constant = bytes[first].byte;
        for (end = first + 1; end < place.size && bytes[end].expr == expr &&
                              (!expr || bytes[end].byte == bytes[end - 1].byte + 1);
             end++) {
            constant |= (uint64_t)bytes[end].byte << 8 * (end - first);
        }
        unsigned bits = 8 * (end - first);
        if (!expr && end - first == place.size) {
            return (ferry_prove_value){constant, 0};
        }
        ferry_expr run = expr ? ferry_expr_slice(graph, expr, 8 * bytes[first].byte, bits)
                              : ferry_expr_constant(graph, constant, bits);
        whole = whole ? ferry_expr_join(graph, whole, run) : run;
    }
    return ferry_prove_value_of(graph, whole);
}

void ferry_prove_poke(ferry_expr_graph *graph, ferry_prove_place place, ferry_prove_value value,
                      uint32_t op)
{
    ferry_prove_cell *cells = ferry_prove_cells(graph, place);
    ferry_expr expr = value.expr ? ferry_expr_resize(graph, value.expr, 8 * place.size) : 0;
    for (unsigned i = 0; i < place.size; i++) {
        cells[i].expr = expr;
        cells[i].byte = expr ? i : (uint8_t)(value.bits >> 8 * i);
        cells[i].op = op + 1;
    }
}

static unsigned warp_of(unsigned who)
{
    return who < FIRST_WARP ? who / FERRY_LANES : who - FIRST_WARP;
}

/* Whether all that the stamp stands for is sure to happen before what the thread does now. */
static bool precedes(ferry_prove_stamp stamp, const ferry_prove_clock *clock, unsigned thread)
{
    if (stamp.time < clock->block_start) {
        return !stamp.time;
    }
    return stamp.time < clock->block_sync || stamp.who == thread ||
           (warp_of(stamp.who) == warp_of(thread) &&
            stamp.time < clock->warp_syncs[warp_of(thread)]);
}

/* Nothing is ever ordered after an access of an earlier block, so its stamp stays. */
static ferry_prove_stamp with_access(ferry_prove_stamp stamp, const ferry_prove_clock *clock,
                                     unsigned thread)
{
    if (precedes(stamp, clock, thread)) {
        return (ferry_prove_stamp){clock->now, thread};
    }
    bool one_warp = warp_of(stamp.who) == warp_of(thread);
    return stamp.time < clock->block_start
               ? stamp
               : (ferry_prove_stamp){clock->now,
                                     one_warp ? FIRST_WARP + warp_of(thread) : WHOLE_BLOCK};
}

const ferry_prove_cell *ferry_prove_note_read(ferry_expr_graph *graph, ferry_prove_place place,
                                              const ferry_prove_clock *clock, unsigned thread)
{
    if (place.area->per_thread || place.area->read_only) {
        return NULL;
    }
    ferry_prove_cell *cells = ferry_prove_cells(graph, place);
    for (ferry_prove_cell *cell = cells; cell < cells + place.size; cell++) {
        if (!precedes(cell->written, clock, thread)) {
            return cell;
        }
        cell->read = with_access(cell->read, clock, thread);
    }
    return NULL;
}

const ferry_prove_cell *ferry_prove_note_write(ferry_expr_graph *graph, ferry_prove_place place,
                                               const ferry_prove_clock *clock, unsigned thread,
                                               unsigned update, uint64_t constant)
{
    if (place.area->per_thread) {
        return NULL;
    }
    ferry_prove_cell *cells = ferry_prove_cells(graph, place);
    for (ferry_prove_cell *cell = cells; cell < cells + place.size; cell++, constant >>= 8) {
        bool alike = update == cell->update && cell->constant_stored == (uint8_t)constant;
        bool follows = precedes(cell->written, clock, thread);
        if (!precedes(cell->read, clock, thread) || !(follows || (update && alike))) {
            return cell;
        }
        /* Later writes may commute with this one, and must still follow one of another kind. The
         * stamp of the reads keeps that, since every write must follow those. */
        if (!alike && cell->written.time) {
            bool settled =
                cell->written.time < clock->block_sync && cell->read.time < clock->block_sync;
            cell->read = settled ? cell->written : (ferry_prove_stamp){clock->now, thread};
        }
        cell->written = with_access(cell->written, clock, thread);
        cell->update = update;
        cell->constant_stored = (uint8_t)constant;
    }
    return NULL;
}
