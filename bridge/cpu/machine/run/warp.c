/* The interpreter's inner loop, and the choice among a warp's paths. */
#include "cpu/machine/run/warp.h"

#include "cpu/machine/isa/compute.h"

#include <fenv.h>
#include <stdlib.h>

static const int host_rounding[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};

#define FOUR_LANES(first) 1ULL << (first), 2ULL << (first), 4ULL << (first), 8ULL << (first)
static const uint64_t lane_bits[FERRY_LANES] = {FOUR_LANES(0),  FOUR_LANES(4),  FOUR_LANES(8),
                                                FOUR_LANES(12), FOUR_LANES(16), FOUR_LANES(20),
                                                FOUR_LANES(24), FOUR_LANES(28)};

FERRY_INLINE uint32_t true_lanes(const uint64_t *row)
{
    uint64_t lanes = 0;
#pragma omp simd reduction(| : lanes)
    for (int lane = 0; lane < FERRY_LANES; lane++) {
        lanes |= -(row[lane] & 1) & lane_bits[lane];
    }
    return (uint32_t)lanes;
}

FERRY_INLINE void compute(const ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    const uint64_t *in[] = {ferry_warp_row(warp, op->in[0]), ferry_warp_row(warp, op->in[1]),
                            ferry_warp_row(warp, op->in[2]), ferry_warp_row(warp, op->in[3])};
    uint64_t *out = warp->frame + (ptrdiff_t)op->out[0] * FERRY_LANES;
    if ((op->spills || lanes == warp->alive) && op->rounding == FERRY_PTX_ROUND_NEAREST) {
        op->compute(op, out, in);
        return;
    }
    _Alignas(32) uint64_t values[FERRY_LANES];
    if (op->rounding == FERRY_PTX_ROUND_NEAREST) {
        op->compute(op, values, in);
    } else {
        fesetround(host_rounding[op->rounding]);
        op->compute(op, values, in);
        fesetround(FE_TONEAREST);
    }
#pragma omp simd
    for (int lane = 0; lane < FERRY_LANES; lane++) {
        uint64_t chosen = -(uint64_t)((lane_bits[lane] & lanes) != 0);
        out[lane] ^= (out[lane] ^ values[lane]) & chosen;
    }
}

/* Runs warp->path until it reaches `stop`, where another path is, or an op ends its turn. */
FERRY_INLINE void run_path(ferry_warp *warp, const ferry_op *stop)
{
    const ferry_op *op = warp->path->op;
    const uint32_t path_lanes = warp->path->lanes;
    uint64_t instructions = 0;
    unsigned flags = 0;
    do {
        uint32_t lanes = path_lanes;
        instructions += op->weight;
        if (op->guard) {
            lanes &= true_lanes(ferry_warp_row(warp, op->guard)) ^ op->guard_flip;
            if (!lanes) {
                op++;
                continue;
            }
        }
        flags |= op->flags;
        if (op->compute) {
            compute(warp, op++, lanes);
        } else {
            op = op->execute(warp, op, lanes);
        }
    } while (op && op != stop);
    if (op) {
        warp->path->op = op;
    }
    warp->block->worker->executed += instructions * (unsigned)__builtin_popcount(path_lanes);
    warp->block->worker->flags |= flags;
}

static void run_path_plain(ferry_warp *warp, const ferry_op *stop)
{
    run_path(warp, stop);
}

FERRY_WIDE static void run_path_wide(ferry_warp *warp, const ferry_op *stop)
{
    run_path(warp, stop);
}

static bool is_behind(const ferry_cpu_path *a, const ferry_cpu_path *b)
{
    return a->frame != b->frame ? a->frame > b->frame : a->op < b->op;
}

/* Sets warp->path, with all that are at the same place joined to it, and where it should stop. */
static bool choose_path(ferry_warp *warp, const ferry_op **stop)
{
    ferry_cpu_path *best = NULL;
    size_t count = 0;
    for (size_t i = 0; i < warp->path_count; i++) {
        if (warp->paths[i].lanes) {
            ferry_cpu_path *path = &warp->paths[count++];
            *path = warp->paths[i];
            if (!path->waiting && !path->yielded && (!best || is_behind(path, best))) {
                best = path;
            }
        }
    }
    warp->path_count = count;
    *stop = NULL;
    for (size_t i = warp->path_count; best && i-- > 0;) {
        ferry_cpu_path *other = &warp->paths[i];
        if (other == best || other->waiting || other->frame != best->frame ||
            other->stack != best->stack) {
            continue;
        }
        if (other->op == best->op) {
            best->lanes |= other->lanes;
            *other = warp->paths[--warp->path_count];
            best = best == &warp->paths[warp->path_count] ? other : best;
        } else if (other->op > best->op && (!*stop || other->op < *stop)) {
            *stop = other->op;
        }
    }
    warp->path = best;
    return best != NULL;
}

bool ferry_warp_run(ferry_warp *warp)
{
    bool ran = false;
    const ferry_op *stop;
    warp->pausing = false;
    while (!warp->pausing && !atomic_load_explicit(&warp->run->fault, memory_order_relaxed)) {
        if (!choose_path(warp, &stop)) {
            for (size_t i = 0; i < warp->path_count; i++) {
                ran |= warp->paths[i].yielded;
                warp->paths[i].yielded = false;
            }
            break;
        }
        warp->frame = ferry_cpu_path_row(warp, warp->path, 0);
        (warp->run->wide ? run_path_wide : run_path_plain)(warp, stop);
        ran = true;
    }
    return ran;
}

ferry_cpu_path *ferry_cpu_path_split(ferry_warp *warp, ferry_cpu_path *path, uint32_t lanes)
{
    if (lanes == path->lanes) {
        return path;
    }
    ferry_cpu_path *part = &warp->paths[warp->path_count++];
    *part = *path;
    part->lanes = lanes;
    path->lanes &= ~lanes;
    return part;
}

ferry_cpu_path *ferry_warp_split(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    warp->path->op = op + 1;
    return ferry_cpu_path_split(warp, warp->path, lanes);
}

/* Gives zeroed memory for `count` pieces of `size`, each starting with its piece of `old`. */
static void *regrow(void *old, size_t count, size_t old_size, size_t size)
{
    uint8_t *grown = aligned_alloc(64, count * size);
    if (grown) {
        memset(grown, 0, count * size);
        for (size_t i = 0; old && i < count; i++) {
            memcpy(grown + i * size, (uint8_t *)old + i * old_size, old_size);
        }
        free(old);
    }
    return grown;
}

bool ferry_warp_reserve(ferry_warp *warp, uint32_t rows, uint32_t local_bytes)
{
    ferry_stacks *stacks = &warp->stacks;
    if (rows > stacks->row_count) {
        size_t row = FERRY_LANES * sizeof *stacks->rows;
        uint32_t count = rows + stacks->row_count / 2;
        void *grown = regrow(stacks->rows, 1, stacks->row_count * row, count * row);
        stacks->rows = grown ? grown : stacks->rows;
        stacks->row_count = grown ? count : stacks->row_count;
    }
    if (local_bytes > stacks->local_bytes) {
        uint32_t size = (local_bytes + stacks->local_bytes / 2 + 63) & ~63U;
        void *grown = regrow(stacks->local, FERRY_LANES, stacks->local_bytes, size);
        stacks->local = grown ? grown : stacks->local;
        stacks->local_bytes = grown ? size : stacks->local_bytes;
    }
    if (rows > stacks->row_count || local_bytes > stacks->local_bytes) {
        ferry_warp_fault(warp, NULL, 0, FERRY_FAULT_RESOURCES, "no memory for a warp's stack");
        return false;
    }
    return true;
}

void ferry_run_block_index(const ferry_run *run, uint64_t block, uint32_t index[3])
{
    const uint32_t *grid = run->launch->grid;
    index[0] = block % grid[0];
    index[1] = block / grid[0] % grid[1];
    index[2] = block / grid[0] / grid[1];
}

bool ferry_run_describe(const ferry_run *run, uint64_t block, uint32_t thread, const ferry_op *op,
                        ferry_text *text)
{
    uint32_t index[3];
    ferry_run_block_index(run, block, index);
    ferry_text_printf(text, "thread (%u, %u, %u) of block (%u, %u, %u) at ",
                      (unsigned)run->thread_index[0][thread],
                      (unsigned)run->thread_index[1][thread],
                      (unsigned)run->thread_index[2][thread], index[0], index[1], index[2]);
    return ferry_cpu_program_describe(run->program, op->routine, op->source, text);
}

const ferry_op *ferry_warp_fault(ferry_warp *warp, const ferry_op *op, unsigned lane,
                                 ferry_machine_fault fault, const char *format, ...)
{
    int none = FERRY_FAULT_NONE;
    if (!atomic_compare_exchange_strong(&warp->run->fault, &none, (int)fault) || !format) {
        return NULL;
    }
    ferry_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    ferry_text_vprintf(&text, format, arguments);
    va_end(arguments);
    if (op) {
        ferry_text_add(&text, "\n  in ");
        ferry_run_describe(warp->run, warp->block->number, ferry_warp_thread(warp, lane), op,
                           &text);
    }
    warp->run->fault_message = ferry_text_take(&text);
    return NULL;
}
