/* Special registers, and other values that are the same for a whole warp. */
#include "cpu/machine/isa/compute.h"
#include "cpu/machine/run/warp.h"

#include <time.h>

typedef enum {
    THREAD = 0, /* each of the first four has x, y and z */
    BLOCK_SIZE = 3,
    BLOCK = 6,
    GRID_SIZE = 9,
    LANE = 12,
    LANES_EQUAL,
    LANES_BELOW,
    LANES_UP_TO,
    LANES_ABOVE,
    LANES_FROM,
    WARP,
    LAUNCH,
    TIME,
    DYNAMIC_SHARED,
    WORKSPACE_HIGH,
    WORKSPACE_LOW,
    CLUSTER, /* these four have x, y and z too */
    CLUSTER_COUNT = CLUSTER + 3,
    BLOCK_IN_CLUSTER = CLUSTER_COUNT + 3,
    CLUSTER_SIZE = BLOCK_IN_CLUSTER + 3,
    RANK = CLUSTER_SIZE + 3,
    RANK_COUNT,
    FRAME,
    CONSTANT
} special;

static const struct {
    const char *name;
    special what;
    uint64_t constant;
} registers[] = {
    {"%tid.x", THREAD, 0},
    {"%tid.y", THREAD + 1, 0},
    {"%tid.z", THREAD + 2, 0},
    {"%ntid.x", BLOCK_SIZE, 0},
    {"%ntid.y", BLOCK_SIZE + 1, 0},
    {"%ntid.z", BLOCK_SIZE + 2, 0},
    {"%ctaid.x", BLOCK, 0},
    {"%ctaid.y", BLOCK + 1, 0},
    {"%ctaid.z", BLOCK + 2, 0},
    {"%nctaid.x", GRID_SIZE, 0},
    {"%nctaid.y", GRID_SIZE + 1, 0},
    {"%nctaid.z", GRID_SIZE + 2, 0},
    {"%laneid", LANE, 0},
    {"%lanemask_eq", LANES_EQUAL, 0},
    {"%lanemask_lt", LANES_BELOW, 0},
    {"%lanemask_le", LANES_UP_TO, 0},
    {"%lanemask_gt", LANES_ABOVE, 0},
    {"%lanemask_ge", LANES_FROM, 0},
    {"%warpid", WARP, 0},
    {"%gridid", LAUNCH, 0},
    {"%clock", TIME, 0},
    {"%clock64", TIME, 0},
    {"%globaltimer", TIME, 0},
    {"%dynamic_smem_size", DYNAMIC_SHARED, 0},
    {"%envreg1", WORKSPACE_HIGH, 0},
    {"%envreg2", WORKSPACE_LOW, 0},
    {"%clusterid.x", CLUSTER, 0},
    {"%clusterid.y", CLUSTER + 1, 0},
    {"%clusterid.z", CLUSTER + 2, 0},
    {"%nclusterid.x", CLUSTER_COUNT, 0},
    {"%nclusterid.y", CLUSTER_COUNT + 1, 0},
    {"%nclusterid.z", CLUSTER_COUNT + 2, 0},
    {"%cluster_ctaid.x", BLOCK_IN_CLUSTER, 0},
    {"%cluster_ctaid.y", BLOCK_IN_CLUSTER + 1, 0},
    {"%cluster_ctaid.z", BLOCK_IN_CLUSTER + 2, 0},
    {"%cluster_nctaid.x", CLUSTER_SIZE, 0},
    {"%cluster_nctaid.y", CLUSTER_SIZE + 1, 0},
    {"%cluster_nctaid.z", CLUSTER_SIZE + 2, 0},
    {"%cluster_ctarank", RANK, 0},
    {"%cluster_nctarank", RANK_COUNT, 0},
    {"%nwarpid", CONSTANT, 64},
    {"%smid", CONSTANT, 0},
    {"%nsmid", CONSTANT, 1},
    {"WARP_SZ", CONSTANT, FERRY_LANES},
};

uint64_t ferry_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t ferry_special_value(const ferry_op *op, const ferry_machine_launch *launch,
                             const uint32_t block[3], uint32_t thread, uint32_t stack)
{
    const uint32_t *size = launch->block;
    if (op->mode < BLOCK_SIZE) {
        const uint32_t index[] = {thread % size[0], thread / size[0] % size[1],
                                  thread / size[0] / size[1]};
        return index[op->mode];
    }
    if (op->mode < LANE) {
        const uint32_t *shapes[] = {size, block, launch->grid};
        return shapes[op->mode / 3 - 1][op->mode % 3];
    }
    if (op->mode <= LANES_FROM) {
        uint32_t lane = thread % FERRY_LANES;
        uint32_t bit = 1U << lane;
        const uint32_t values[] = {lane, bit, bit - 1, bit | (bit - 1), -bit ^ bit, -bit};
        return values[op->mode - LANE];
    }
    return op->mode == DYNAMIC_SHARED ? launch->dynamic_shared_bytes : stack + op->offset;
}

static uint64_t cluster_value(const ferry_warp *warp, unsigned what)
{
    unsigned axis = (what - CLUSTER) % 3;
    uint32_t size = warp->run->cluster[axis], index = warp->block->index[axis];
    const uint32_t values[] = {index / size, warp->run->launch->grid[axis] / size, index % size,
                               size};
    return values[(what - CLUSTER) / 3];
}

static uint64_t warp_value(const ferry_warp *warp, const ferry_op *op)
{
    const ferry_run *run = warp->run;
    if (op->mode >= CLUSTER && op->mode < RANK) {
        return cluster_value(warp, op->mode);
    }
    switch (op->mode) {
    case RANK:
        return warp->block->rank;
    case RANK_COUNT:
        return warp->block->cluster->count;
    case WARP:
        return warp->index;
    case LAUNCH:
        return run->number;
    case TIME:
        return ferry_nanoseconds();
    case WORKSPACE_HIGH:
        return run->workspace >> 32;
    case WORKSPACE_LOW:
        return run->workspace;
    default:
        return ferry_special_value(op, run->launch, warp->block->index, 0, warp->path->stack);
    }
}

void ferry_warp_fill(ferry_warp *warp, ferry_row row, uint32_t lanes, uint64_t value)
{
    uint64_t *out = warp->frame + (ptrdiff_t)row * FERRY_LANES;
    if (lanes == warp->alive) {
        for (int lane = 0; lane < FERRY_LANES; lane++) {
            out[lane] = value;
        }
        return;
    }
    FERRY_FOR_BITS(lane, lanes)
    {
        out[lane] = value;
    }
}

static const ferry_op *read_for_warp(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    ferry_warp_fill(warp, op->out[0], lanes, warp_value(warp, op));
    return op + 1;
}

static const ferry_op *read_thread(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    const uint64_t *values = &warp->run->thread_index[op->mode][ferry_warp_thread(warp, 0)];
    uint64_t *out = ferry_cpu_path_row(warp, warp->path, op->out[0]);
    if (lanes == warp->alive) {
        memcpy(out, values, FERRY_LANES * sizeof *out);
        return op + 1;
    }
    FERRY_FOR_BITS(lane, lanes)
    {
        out[lane] = values[lane];
    }
    return op + 1;
}

static const ferry_op *read_lane(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    FERRY_FOR_BITS(lane, lanes)
    {
        ferry_cpu_path_row(warp, warp->path, op->out[0])[lane] =
            ferry_special_value(op, warp->run->launch, warp->block->index, lane, 0);
    }
    return op + 1;
}

ferry_row ferry_decode_special(ferry_decoder *decoder, const char *name)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(registers); i++) {
        special what = registers[i].what;
        if (strcmp(registers[i].name, name) != 0) {
            continue;
        }
        if (what == CONSTANT) {
            return ferry_decode_constant(decoder, registers[i].constant);
        }
        ferry_execute_function *read = what < BLOCK_SIZE                    ? read_thread
                                       : what >= LANE && what <= LANES_FROM ? read_lane
                                                                            : read_for_warp;
        ferry_role role =
            what <= LANES_FROM || what == DYNAMIC_SHARED ? FERRY_ROLE_SHAPE : FERRY_ROLE_OTHER;
        return ferry_decode_compute(
            decoder, NULL, (ferry_op){.execute = read, .role = role, .steady = true, .mode = what});
    }
    return 0;
}

const char *ferry_special_at(size_t index)
{
    return index < FERRY_COUNT_OF(registers) ? registers[index].name : NULL;
}

ferry_row ferry_decode_frame_address(ferry_decoder *decoder, uint64_t offset)
{
    if (decoder->function->ptx->kernel) {
        return ferry_decode_constant(decoder, offset);
    }
    return ferry_decode_compute(
        decoder, NULL,
        (ferry_op){
            .execute = read_for_warp, .role = FERRY_ROLE_SHAPE, .mode = FRAME, .offset = offset});
}
