/* From a kernel's addresses to the host's. No other address is ever followed. */
#include "cpu/machine/check/check.h"

#include <stdlib.h>
#include <string.h>

static void find_global(const ferry_run *run, uint64_t address, ferry_cpu_region *region)
{
    const ferry_cpu_memory_entry *entry = region->entry =
        ferry_cpu_memory_lookup(run->memory, address, 0);
    if (!entry && run->pageable->count) {
        /* The guards around an allocation are host memory too, and --check keeps them. */
        const ferry_cpu_memory_entry *near =
            run->observed ? ferry_cpu_memory_lookup(run->memory, address, FERRY_MEMORY_GUARD)
                          : NULL;
        bool in_guard = near && address - (uintptr_t)near->block < near->block_size;
        entry = in_guard ? NULL : ferry_cpu_memory_lookup(run->pageable, address, 0);
    }
    if (entry && !entry->freed) {
        region->host = entry->allocation.base;
        region->start = (uintptr_t)region->host;
        region->size = entry->allocation.size;
        region->read_only = entry->allocation.read_only;
    }
}

ferry_cpu_region ferry_cpu_region_find(const ferry_warp *warp, const ferry_op *op,
                                       ferry_ptx_space space, uint64_t address)
{
    const ferry_run *run = warp->run;
    ferry_cpu_region region = {.space = space};
    if (space == FERRY_PTX_GENERIC) {
        uint64_t window = (address - FERRY_WINDOW(0)) >> 56;
        bool in_window = window >= FERRY_PTX_SHARED && window <= FERRY_PTX_PARAM;
        region.space = in_window ? (ferry_ptx_space)window : FERRY_PTX_GLOBAL;
        region.start = region.window = in_window ? FERRY_WINDOW(window) : 0;
    }
    if (region.space == FERRY_PTX_SHARED) {
        uint64_t mark = (address - region.window) >> FERRY_RANK_SHIFT;
        const ferry_cpu_cluster *cluster = warp->block->cluster;
        bool is_remote = mark && mark <= cluster->count && mark != warp->block->rank + 1;
        region.block = is_remote ? cluster->blocks[mark - 1] : warp->block;
        region.window += is_remote ? mark << FERRY_RANK_SHIFT : 0;
        region.start = region.window + FERRY_SHARED_START;
        region.size = region.block->live ? run->shared_end - FERRY_SHARED_START : 0;
        region.host = region.block->shared;
    } else if (region.space == FERRY_PTX_LOCAL) {
        region.size =
            warp->path->stack + run->program->routines[op->routine].function->ptx->frame_bytes;
        region.host = warp->stacks.local;
        region.lane_stride = warp->stacks.local_bytes;
    } else if (region.space == FERRY_PTX_PARAM) {
        region.size = run->program->kernel->parameter_bytes;
        region.host = (uint8_t *)run->launch->parameters;
        region.read_only = true;
    } else {
        find_global(run, address, &region);
    }
    return region;
}

static void fault(ferry_warp *warp, const ferry_check_access *access, bool misaligned, bool logged)
{
    char *place = ferry_check_describe_place(warp, access);
    ferry_warp_fault(
        warp, access->op, access->lane, misaligned ? FERRY_FAULT_MISALIGNED : FERRY_FAULT_ADDRESS,
        logged ? NULL : "%s %s of %u bytes, %s", misaligned ? "a misaligned" : "an illegal",
        ferry_use_name(access->use), access->size, place);
    free(place);
}

bool ferry_address_admit(ferry_warp *warp, ferry_check_access *access, unsigned alignment)
{
    const ferry_run *run = warp->run;
    const ferry_cpu_region *found = &access->region;
    uint64_t offset = access->address - found->start;
    bool inside = offset < found->size && access->size <= found->size - offset &&
                  !(found->read_only && (access->use & FERRY_WRITE));
    if (inside && access->address & (alignment - 1)) {
        fault(warp, access, true, run->races && ferry_check_misaligned(warp, access));
        return false;
    }
    if (inside && (!run->races || ferry_check_in_bounds(warp, access))) {
        access->host = found->host + offset + access->lane * found->lane_stride;
        return true;
    }
    bool logged = false;
    if (run->races && ferry_check_stray(warp, access, &logged)) {
        return true;
    }
    fault(warp, access, false, logged);
    return false;
}

uint8_t *ferry_address_resolve(ferry_warp *warp, const ferry_op *op, unsigned lane,
                               uint64_t address, ferry_use use, ferry_cpu_region *region)
{
    /* Where an access goes that --check has reported and lets pass. */
    static _Alignas(32) uint8_t nowhere[32];

    const ferry_run *run = warp->run;
    ferry_check_access access = {.op = op,
                                 .lane = lane,
                                 .use = use,
                                 .address = address,
                                 .size = op->count * op->width.bits / 8,
                                 .region = ferry_cpu_region_find(warp, op, op->space, address)};
    const ferry_cpu_region *found = &access.region;
    if (found->block && !found->block->live) {
        ferry_warp_fault(warp, op, lane, FERRY_FAULT_TRAP,
                         "%s %s of the shared memory of a block that has ended",
                         use == FERRY_UPDATE ? "an" : "a", ferry_use_name(use));
        return NULL;
    }
    if (!ferry_address_admit(warp, &access, access.size)) {
        return NULL;
    }
    if (!access.host) {
        return memset(nowhere, 0, sizeof nowhere);
    }
    bool watched = found->space == FERRY_PTX_SHARED
                       ? run->races != NULL
                       : found->entry && run->observed && (run->races || (use & FERRY_WRITE));
    if (watched) {
        ferry_check_observe(warp, &access);
    } else if (found->entry || found->space >= FERRY_PTX_SHARED || !run->observed) {
        /* Pageable memory can hold allocations, whose accesses --check must see. */
        *region = *found;
        region->size -= access.size - 1;
    }
    return access.host;
}
