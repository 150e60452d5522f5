/* Memory whose bytes are pieces of expressions, and which notices accesses whose order matters.
 *
 * Threads run one after another, from one barrier to the next. That gives what every other order
 * gives only if no two unordered accesses conflict, so each byte keeps who last wrote and read it.
 */
#ifndef FERRY_PROVE_EXECUTE_MEMORY_H
#define FERRY_PROVE_EXECUTE_MEMORY_H

#include "prove/expr/operation.h"
#include "prove/prover.h"

/* The content of a register. If `expr` is 0 it is `bits`, of which the high ones may mean nothing.
 */
typedef struct {
    uint64_t bits;
    ferry_expr expr;
} ferry_prove_value;

ferry_prove_value ferry_prove_value_of(const ferry_expr_graph *graph, ferry_expr expr);
ferry_expr ferry_prove_expr_of(ferry_expr_graph *graph, ferry_prove_value value, unsigned bits);

/* The clock advances at each synchronisation. These are its readings at the latest ones. */
typedef struct {
    uint32_t now;
    uint32_t block_start;
    uint32_t block_sync;
    uint32_t warp_syncs[FERRY_MACHINE_BLOCK_THREADS / FERRY_LANES];
} ferry_prove_clock;

/* Stands for one access or several: the latest time, and a thread, a warp or the whole block. */
typedef struct __attribute__((packed, aligned(2))) {
    uint32_t time; /* 0 for none */
    uint16_t who;
} ferry_prove_stamp;

typedef struct {
    ferry_expr expr; /* 0 if the byte is a constant, or is as it was captured */
    uint32_t op;     /* that last wrote it, from 1; or 0 */
    ferry_prove_stamp written, read;
    uint8_t byte; /* the constant, or which of the expression's it is */
    uint8_t constant_stored;
    uint16_t update; /* what the last write did, if several of those commute; else 0 */
} ferry_prove_cell;

enum {
    FERRY_PROVE_PAGE_BYTES = 256,
    FERRY_PROVE_STORES_CONSTANT = 1 /* as an `update`; those above it are atomic operations */
};

/* One kernel's copy of a region, or of its shared or local memory. */
typedef struct {
    ferry_prove_region region; /* without `bytes`, it starts undefined; without `contents`, FIXED */
    uint32_t number;           /* that its inputs have as their `region` */
    bool read_only;
    bool per_thread;
    ferry_prove_cell **pages; /* each is NULL until it is used */
    size_t page_count;
} ferry_prove_area;

/* Makes it as it was at the start. */
void ferry_prove_area_clear(ferry_expr_graph *graph, ferry_prove_area *area);

/* 1, 2, 4 or 8 aligned bytes inside an area. */
typedef struct {
    ferry_prove_area *area;
    uint64_t offset;
    unsigned size;
} ferry_prove_place;

/* The cell of the place's first byte. The others follow it. */
ferry_prove_cell *ferry_prove_cells(ferry_expr_graph *graph, ferry_prove_place place);

ferry_prove_value ferry_prove_peek(ferry_expr_graph *graph, ferry_prove_place place, bool as_float);
void ferry_prove_poke(ferry_expr_graph *graph, ferry_prove_place place, ferry_prove_value value,
                      uint32_t op);

/* Each notes an access by `thread` of the block. It gives a cell at which an earlier access
 * conflicts with this one, or NULL. `constant` is what FERRY_PROVE_STORES_CONSTANT stores. */
const ferry_prove_cell *ferry_prove_note_read(ferry_expr_graph *graph, ferry_prove_place place,
                                              const ferry_prove_clock *clock, unsigned thread);
const ferry_prove_cell *ferry_prove_note_write(ferry_expr_graph *graph, ferry_prove_place place,
                                               const ferry_prove_clock *clock, unsigned thread,
                                               unsigned update, uint64_t constant);

#endif
