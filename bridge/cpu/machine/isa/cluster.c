/* Clusters: their barrier, and the addresses of other blocks' shared memory. One host thread runs
 * all blocks of a cluster, so nothing here needs a lock. */
#include "cpu/machine/check/check.h"
#include "cpu/machine/decode/decode.h"

static const ferry_op *wait_for_cluster(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    if (!(lanes & warp->arrived_in_cluster)) {
        return op + 1;
    }
    ferry_warp_split(warp, op, lanes & warp->arrived_in_cluster)->waiting = op;
    return NULL;
}

static bool all_have_arrived(const ferry_cpu_cluster *cluster)
{
    for (uint32_t rank = cluster->count; rank-- > 0;) {
        const ferry_cpu_block *block = cluster->blocks[rank];
        FERRY_FOR_BITS(index, block->live)
        {
            if (block->warps[index].alive & ~block->warps[index].arrived_in_cluster) {
                return false;
            }
        }
    }
    return true;
}

static void let_go(ferry_warp *warp)
{
    warp->arrived_in_cluster = 0;
    for (size_t i = 0; i < warp->path_count; i++) {
        if (warp->paths[i].waiting && warp->paths[i].waiting->execute == wait_for_cluster) {
            warp->paths[i].waiting = NULL;
        }
    }
}

void ferry_cpu_cluster_settle(ferry_cpu_cluster *cluster)
{
    if (!cluster->is_meeting || !all_have_arrived(cluster)) {
        return;
    }
    cluster->is_meeting = false;
    for (uint32_t rank = 0; rank < cluster->count; rank++) {
        ferry_cpu_block *block = cluster->blocks[rank];
        for (uint32_t index = 0; index < block->worker->run->warp_count; index++) {
            let_go(&block->warps[index]);
        }
    }
    if (cluster->blocks[0]->order && !cluster->is_relaxed) {
        ferry_races_cluster_release(cluster);
    }
    cluster->is_relaxed = false;
}

static const ferry_op *arrive(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    ferry_cpu_cluster *cluster = warp->block->cluster;
    warp->arrived_in_cluster |= lanes;
    /* A relaxed arrival orders nothing, unless a fence has. */
    const struct ferry_block_order *order = warp->block->order;
    cluster->is_relaxed |= op->mode && order && order->fenced[0] <= cluster->released;
    cluster->is_meeting = true;
    ferry_cpu_cluster_settle(cluster);
    return op + 1;
}

static void lower_barrier(ferry_decoder *decoder)
{
    bool waits = ferry_decode_has(decoder, ".wait");
    ferry_decode_emit(decoder, (ferry_op){.execute = waits ? wait_for_cluster : arrive,
                                          .mode = ferry_decode_has(decoder, ".relaxed")});
}

/* An address in the block's own memory has no rank, whether it was mapped or not. */
static const ferry_op *map_address(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    const ferry_cpu_block *block = warp->block;
    FERRY_FOR_BITS(lane, lanes)
    {
        uint64_t address = ferry_warp_row(warp, op->in[0])[lane] & ~FERRY_RANK_MASK;
        uint32_t rank = (uint32_t)ferry_warp_row(warp, op->in[1])[lane];
        /* Mapping is harmless, and an access there faults. */
        uint64_t mark = rank == block->rank ? 0 : rank < block->cluster->count ? rank + 1 : 0xff;
        ferry_cpu_path_row(warp, warp->path, op->out[0])[lane] = address | mark << FERRY_RANK_SHIFT;
    }
    return op + 1;
}

static const ferry_op *read_rank(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    FERRY_FOR_BITS(lane, lanes)
    {
        uint64_t address = ferry_warp_row(warp, op->in[0])[lane];
        uint64_t mark = (address & FERRY_RANK_MASK) >> FERRY_RANK_SHIFT;
        ferry_cpu_path_row(warp, warp->path, op->out[0])[lane] =
            mark ? mark - 1 : warp->block->rank;
    }
    return op + 1;
}

static void lower_map(ferry_decoder *decoder)
{
    ferry_op op = {.execute = map_address,
                   .in = {ferry_decode_source(decoder, 1),
                          ferry_decode_value(decoder, &decoder->operands[2], FERRY_TYPE('u', 32))}};
    ferry_decode_result(decoder, ferry_decode_compute(decoder, NULL, op));
}

static void lower_read_rank(ferry_decoder *decoder)
{
    ferry_op op = {.execute = read_rank, .in = {ferry_decode_source(decoder, 1)}};
    ferry_decode_result(decoder, ferry_decode_compute(decoder, NULL, op));
}

const ferry_form ferry_cpu_cluster_forms[] = {
    {"barrier .cluster .arrive .release|.relaxed? .aligned?", 0, lower_barrier, NULL},
    {"barrier .cluster .wait .acquire? .aligned?", 0, lower_barrier, NULL},
    {"mapa .shared::cluster? .u32|.u64", 3, lower_map, NULL},
    {"getctarank .shared::cluster? .u32|.u64", 2, lower_read_rank, NULL},
    {0},
};
