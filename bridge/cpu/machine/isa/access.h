/* What loads, stores and atomics share. */
#ifndef FERRY_CPU_MACHINE_ISA_ACCESS_H
#define FERRY_CPU_MACHINE_ISA_ACCESS_H

#include "cpu/machine/isa/compute.h"
#include "cpu/machine/run/warp.h"

#define FERRY_SCOPES ".cta|.cluster|.gpu|.sys"

uint8_t ferry_decode_order(const ferry_decoder *decoder, bool atomic);

/* An op with the address, type and order of an access. */
ferry_op ferry_decode_access(ferry_decoder *decoder, size_t address_index, bool atomic);

/* An op's way through its lanes. It has copies, which a store cannot seem to change. */
typedef struct {
    const uint64_t *addresses;
    uint64_t offset;
    uint64_t mask;
    ferry_cpu_region region; /* that the last lane went to */
} ferry_cursor;

FERRY_INLINE ferry_cursor ferry_cursor_for(const ferry_warp *warp, const ferry_op *op)
{
    return (ferry_cursor){.addresses = ferry_warp_row(warp, op->in[0]),
                          .offset = op->offset,
                          .mask = op->short_address ? UINT32_MAX : UINT64_MAX};
}

/* Where a lane's access goes, or NULL after a fault. */
FERRY_INLINE uint8_t *ferry_locate(ferry_warp *warp, const ferry_op *op, ferry_cursor *at,
                                   unsigned lane, unsigned size, ferry_use use)
{
    const ferry_cpu_region *region = &at->region;
    uint64_t address = (at->addresses[lane] + at->offset) & at->mask;
    if (__builtin_expect(address - region->start < region->size && address % size == 0, 1)) {
        return region->host + (address - region->start) + lane * region->lane_stride;
    }
    /* By way of a copy, so that the caller's can stay in registers. */
    ferry_cpu_region found = *region;
    uint8_t *host = ferry_address_resolve(warp, op, lane, address, use, &found);
    at->region = found;
    return host;
}

static inline void ferry_note_poll(ferry_warp *warp, const uint8_t *host, uint64_t value)
{
    warp->polled = ((warp->polled ^ (uintptr_t)host) * 0x9e3779b97f4a7c15 + 2 * value) | 1;
}

#endif
