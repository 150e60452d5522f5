/* One host thread's share of a launch. It runs a block to its end, unless the block spins: then
 * what it waits for may be a block that has not begun, so the thread takes on more of them. The
 * blocks of a cluster begin together, on one thread, and keep their memory until all have ended. */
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
        free(block->warps[i].copies);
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

static void free_cluster(ferry_cpu_cluster *cluster)
{
    for (uint32_t rank = 0; rank < cluster->count; rank++) {
        free_block(cluster->blocks[rank]);
    }
    free(cluster);
}

static ferry_cpu_cluster *make_cluster(ferry_worker *worker)
{
    const uint32_t *size = worker->run->cluster;
    ferry_cpu_cluster *cluster = ferry_alloc(1, sizeof *cluster);
    cluster->count = size[0] * size[1] * size[2];
    for (uint32_t rank = 0; rank < cluster->count; rank++) {
        cluster->blocks[rank] = make_block(worker);
        cluster->blocks[rank]->cluster = cluster;
        cluster->blocks[rank]->rank = rank;
    }
    return cluster;
}

static void begin_block(ferry_cpu_block *block, uint64_t cluster)
{
    ferry_run *run = block->worker->run;
    const uint32_t *grid = run->launch->grid, *size = run->cluster;
    uint32_t rank = block->rank;
    for (size_t i = 0; i < 3; i++) {
        uint32_t clusters = grid[i] / size[i];
        block->index[i] = (uint32_t)(cluster % clusters) * size[i] + rank % size[i];
        cluster /= clusters;
        rank /= size[i];
    }
    block->number =
        ((uint64_t)block->index[2] * grid[1] + block->index[1]) * grid[0] + block->index[0];
    block->live = FERRY_ALL_LANES >> (FERRY_LANES - run->warp_count);
    memset(block->shared, 0, run->shared_end - FERRY_SHARED_START);
    memset(block->barriers, 0, sizeof block->barriers);
    for (uint32_t i = 0; i < run->warp_count; i++) {
        ferry_warp *warp = &block->warps[i];
        uint32_t lanes = run->thread_count - i * FERRY_LANES;
        warp->alive = lanes < FERRY_LANES ? (1U << lanes) - 1 : FERRY_ALL_LANES;
        warp->paths[0] = (ferry_cpu_path){.op = run->program->ops, .lanes = warp->alive};
        warp->path_count = 1;
        warp->copy_count = 0;
        warp->polled = warp->polled_before = warp->repeats = warp->turns = 0;
        warp->arrived_in_cluster = 0;
    }
    if (run->races) {
        ferry_races_block_begin(block);
    }
}

static bool begin_next(ferry_cpu_cluster *cluster)
{
    ferry_run *run = cluster->blocks[0]->worker->run;
    uint64_t number = atomic_fetch_add_explicit(&run->next_cluster, 1, memory_order_relaxed);
    if (number >= run->cluster_count) {
        return false;
    }
    if (run->order) {
        uint64_t turned = (number + run->order / 2) % run->cluster_count;
        number = run->order & 1 ? run->cluster_count - 1 - turned : turned;
    }
    cluster->is_meeting = cluster->is_relaxed = false;
    cluster->released = 0;
    for (uint32_t rank = 0; rank < cluster->count; rank++) {
        begin_block(cluster->blocks[rank], number);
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

static block_state run_round(ferry_cpu_cluster *cluster)
{
    bool ran = false, spun = false;
    ferry_cpu_block *live = NULL;
    for (uint32_t rank = 0; rank < cluster->count; rank++) {
        ferry_cpu_block *block = cluster->blocks[rank];
        block->spun = false;
        FERRY_FOR_BITS(index, block->live)
        {
            ran |= run_warp(block->worker, &block->warps[index]);
        }
        spun |= block->spun;
        live = block->live && !live ? block : live;
    }
    if (live && !ran && !live->worker->run->fault) {
        report_deadlock(live);
    }
    return !live ? ENDED : spun ? SPINNING : BUSY;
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
    ferry_cpu_cluster **clusters;
    size_t count;
} residents;

static bool admit(ferry_worker *worker, residents *resident)
{
    ferry_run *run = worker->run;
    if (run->next_cluster >= run->cluster_count ||
        (resident->count > 0 &&
         run->resident_warps * FERRY_LANES >= FERRY_MACHINE_RESIDENT_THREADS)) {
        return false;
    }
    ferry_cpu_cluster *cluster = make_cluster(worker);
    if (!begin_next(cluster)) {
        free_cluster(cluster);
        return false;
    }
    run->resident_warps += run->warp_count * cluster->count;
    *FERRY_APPEND(resident->clusters, resident->count) = cluster;
    return true;
}

/* Gives each resident block a round, and gives whether all of them only spun. */
static bool run_residents(ferry_worker *worker, residents *resident)
{
    bool spinning = true;
    for (size_t i = 0; i < resident->count;) {
        ferry_cpu_cluster *cluster = resident->clusters[i];
        block_state state = run_round(cluster);
        spinning &= state == SPINNING;
        if (worker->run->launch->instruction_limit) {
            enforce_limit(cluster->blocks[0]);
        }
        if (state == ENDED && !begin_next(cluster)) {
            worker->run->resident_warps -= worker->run->warp_count * cluster->count;
            free_cluster(cluster);
            resident->clusters[i] = resident->clusters[--resident->count];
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
        free_cluster(resident.clusters[i]);
    }
    for (size_t i = 0; i < worker.spare_count; i++) {
        free(spare[i].rows);
        free(spare[i].local);
    }
    free(resident.clusters);
    hand_in_count(&worker);
    run->flags |= worker.flags;
}
