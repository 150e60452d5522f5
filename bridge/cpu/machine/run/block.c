/* One host thread's share of a launch. It runs a block to its end, unless the block spins: then
 * what it waits for may be a block that has not begun, so the thread takes on more of them. */
#include "cpu/machine/check/check.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

/* Rounds of spinning before another block begins. In an ordinary launch, what a block waits for is
 * nearly always running on another thread already. */
enum {
    PATIENCE = 256
};

typedef enum {
    ENDED,
    BUSY,
    SPINNING
} block_state;

static void free_block(ferry_cpu_block *block)
{
    for (size_t i = 0; i < block->worker->run->warp_count; i++) {
        free(block->warps[i].stacks.rows);
        free(block->warps[i].stacks.local);
    }
    ferry_races_block_free(block);
    free(block->shared);
    free(block);
}

static ferry_cpu_block *make_block(ferry_worker *worker)
{
    const ferry_run *run = worker->run;
    ferry_cpu_block *block = ferry_alloc(1, sizeof *block + run->warp_count * sizeof *block->warps);
    block->worker = worker;
    block->shared = ferry_alloc(run->shared_end - FERRY_SHARED_START, 1);
    for (uint32_t i = 0; i < run->warp_count; i++) {
        block->warps[i].run = worker->run;
        block->warps[i].block = block;
        block->warps[i].index = i;
    }
    return block;
}

static bool begin_next(ferry_cpu_block *block)
{
    ferry_run *run = block->worker->run;
    block->number = atomic_fetch_add_explicit(&run->next_block, 1, memory_order_relaxed);
    if (block->number >= run->block_count) {
        return false;
    }
    if (run->order) {
        uint64_t turned = (block->number + run->order / 2) % run->block_count;
        block->number = run->order & 1 ? run->block_count - 1 - turned : turned;
    }
    ferry_run_block_index(run, block->number, block->index);
    block->live = FERRY_ALL_LANES >> (FERRY_LANES - run->warp_count);
    memset(block->shared, 0, run->shared_end - FERRY_SHARED_START);
    memset(block->barriers, 0, sizeof block->barriers);
    for (uint32_t i = 0; i < run->warp_count; i++) {
        ferry_warp *warp = &block->warps[i];
        uint32_t lanes = run->thread_count - i * FERRY_LANES;
        warp->alive = lanes < FERRY_LANES ? (1U << lanes) - 1 : FERRY_ALL_LANES;
        warp->paths[0] = (ferry_cpu_path){.op = run->program->ops, .lanes = warp->alive};
        warp->path_count = 1;
        warp->polled = warp->polled_before = warp->repeats = warp->turns = 0;
    }
    if (run->races) {
        ferry_races_block_begin(block);
    }
    return true;
}

/* Without barriers, one warp ends before the next begins, and all use the same few cache lines. */
static bool run_warp(ferry_worker *worker, ferry_warp *warp)
{
    const ferry_routine *kernel = worker->run->program->routines;
    if (!warp->stacks.rows && worker->spare_count > 0) {
        warp->stacks = worker->spare[--worker->spare_count];
    }
    bool ran = ferry_warp_reserve(warp, kernel->rows, kernel->frame_bytes) && ferry_warp_run(warp);
    if (!warp->alive && worker->spare_count < worker->run->warp_count) {
        worker->spare[worker->spare_count++] = warp->stacks;
        warp->stacks = (ferry_stacks){0};
    }
    return ran;
}

static void report_deadlock(ferry_cpu_block *block)
{
    ferry_warp *warp = &block->warps[__builtin_ctz(block->live)];
    const ferry_cpu_path *path = warp->paths;
    bool logged = warp->run->races && ferry_check_deadlock(block);
    ferry_warp_fault(warp, path->waiting, __builtin_ctz(path->lanes), FERRY_FAULT_TRAP,
                     logged ? NULL : "threads wait at a barrier for others that can never arrive");
}

static block_state run_round(ferry_cpu_block *block)
{
    bool ran = false;
    block->spun = false;
    FERRY_FOR_BITS(index, block->live)
    {
        ran |= run_warp(block->worker, &block->warps[index]);
    }
    if (!ran && !block->worker->run->fault) {
        report_deadlock(block);
    }
    return !block->live ? ENDED : block->spun ? SPINNING : BUSY;
}

static void hand_in_count(ferry_worker *worker)
{
    atomic_fetch_add_explicit(&worker->run->executed, worker->executed, memory_order_relaxed);
    worker->executed = 0;
}

static void enforce_limit(ferry_cpu_block *block)
{
    ferry_run *run = block->worker->run;
    /* Counting the round itself ends even a launch of empty blocks. */
    block->worker->executed++;
    hand_in_count(block->worker);
    if (run->executed > run->launch->instruction_limit) {
        ferry_warp_fault(block->warps, NULL, 0, FERRY_FAULT_TIMEOUT, "it ran past its limit");
    }
}

typedef struct {
    ferry_cpu_block **blocks;
    size_t count;
} residents;

static bool admit(ferry_worker *worker, residents *resident)
{
    ferry_run *run = worker->run;
    if (run->next_block >= run->block_count ||
        (resident->count > 0 &&
         run->resident_warps * FERRY_LANES >= FERRY_MACHINE_RESIDENT_THREADS)) {
        return false;
    }
    ferry_cpu_block *block = make_block(worker);
    if (!begin_next(block)) {
        free_block(block);
        return false;
    }
    run->resident_warps += run->warp_count;
    *FERRY_APPEND(resident->blocks, resident->count) = block;
    return true;
}

/* Gives each resident block a round, and gives whether all of them only spun. */
static bool run_residents(ferry_worker *worker, residents *resident)
{
    bool spinning = true;
    for (size_t i = 0; i < resident->count;) {
        ferry_cpu_block *block = resident->blocks[i];
        block_state state = run_round(block);
        spinning &= state == SPINNING;
        if (worker->run->launch->instruction_limit) {
            enforce_limit(block);
        }
        if (state == ENDED && !begin_next(block)) {
            worker->run->resident_warps -= worker->run->warp_count;
            free_block(block);
            resident->blocks[i] = resident->blocks[--resident->count];
        } else {
            i++;
        }
    }
    return spinning;
}

void ferry_run_work(ferry_run *run)
{
    ferry_stacks spare[FERRY_LANES];
    ferry_worker worker = {.run = run, .spare = spare};
    residents resident = {0};
    admit(&worker, &resident);
    for (unsigned idle = 0; resident.count > 0 && !run->fault;) {
        idle = run_residents(&worker, &resident) ? idle + 1 : 0;
        if (idle > (run->launch->cooperative ? 0 : PATIENCE) && admit(&worker, &resident)) {
            idle = 0;
        } else if (idle > 1 && !run->races) {
            sched_yield();
        }
    }
    for (size_t i = 0; i < resident.count; i++) {
        free_block(resident.blocks[i]);
    }
    for (size_t i = 0; i < worker.spare_count; i++) {
        free(spare[i].rows);
        free(spare[i].local);
    }
    free(resident.blocks);
    hand_in_count(&worker);
    run->flags |= worker.flags;
}
