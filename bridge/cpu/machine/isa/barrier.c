/* The barriers of a block. A warp arrives when all its living lanes have, and one that has ended is
 * not waited for. */
#include "cpu/machine/check/check.h"
#include "cpu/machine/decode/decode.h"

typedef enum {
    ARRIVE,
    COUNT,
    ALL,
    ANY,
    SYNC
} barrier_kind;

enum {
    NUMBER,
    THREADS,
    VOTE
}; /* the inputs */

static void let_go(ferry_warp *warp, const ferry_barrier *barrier)
{
    for (size_t i = 0; i < warp->path_count; i++) {
        ferry_cpu_path *path = &warp->paths[i];
        const ferry_op *op = path->waiting;
        uint64_t result = op->mode == COUNT ? barrier->votes
                          : op->mode == ALL ? barrier->votes == barrier->voters
                                            : barrier->votes > 0;
        FERRY_FOR_BITS(lane, op->out[0] ? path->lanes : 0)
        {
            ferry_cpu_path_row(warp, path, op->out[0])[lane] = result;
        }
        path->waiting = NULL;
    }
    warp->at_barrier = 0;
}

static void release_if_complete(ferry_cpu_block *block, unsigned number)
{
    ferry_barrier *barrier = &block->barriers[number];
    bool enough =
        barrier->needed && (unsigned)__builtin_popcount(barrier->arrived) >= barrier->needed;
    if (!barrier->arrived || !(enough || !(block->live & ~barrier->arrived))) {
        return;
    }
    if (block->order) {
        ferry_check_barrier_release(block, number);
        ferry_races_barrier_release(block, number);
    }
    FERRY_FOR_BITS(index, barrier->held)
    {
        let_go(&block->warps[index], barrier);
    }
    *barrier = (ferry_barrier){0};
}

void ferry_barrier_settle(ferry_warp *warp)
{
    ferry_cpu_block *block = warp->block;
    if (!warp->alive) {
        for (unsigned number = 0; number < FERRY_BARRIERS; number++) {
            if (block->barriers[number].arrived) {
                release_if_complete(block, number);
            }
        }
        return;
    }
    if (warp->at_barrier != warp->alive) {
        return;
    }
    uint32_t number = warp->partners[__builtin_ctz(warp->paths[0].lanes)];
    for (size_t i = 1; i < warp->path_count; i++) {
        if (warp->partners[__builtin_ctz(warp->paths[i].lanes)] != number) {
            return;
        }
    }
    ferry_barrier *barrier = &block->barriers[number];
    barrier->arrived |= 1U << warp->index;
    if (block->order) {
        ferry_races_barrier_arrive(warp, number);
    }
    if (warp->paths[0].waiting->mode == ARRIVE) {
        let_go(warp, barrier);
    } else {
        barrier->held |= 1U << warp->index;
    }
    release_if_complete(block, number);
}

static const ferry_op *arrive(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    unsigned first = __builtin_ctz(lanes);
    unsigned number = ferry_warp_row(warp, op->in[NUMBER])[first] % FERRY_BARRIERS;
    ferry_barrier *barrier = &warp->block->barriers[number];
    barrier->needed = (uint32_t)ferry_warp_row(warp, op->in[THREADS])[first] / FERRY_LANES;
    FERRY_FOR_BITS(lane, lanes)
    {
        warp->partners[lane] = number;
        if (op->in[VOTE]) {
            barrier->votes += ferry_warp_row(warp, op->in[VOTE])[lane] & 1;
            barrier->voters++;
        }
    }
    if (warp->run->races) {
        ferry_check_barrier_arrive(warp, op, first, number);
    }
    warp->at_barrier |= lanes;
    ferry_warp_split(warp, op, lanes)->waiting = op;
    ferry_barrier_settle(warp);
    return NULL;
}

/* The operands are number{, threads}, or with a vote result, number{, threads}, vote. */
static void lower_barrier(ferry_decoder *decoder)
{
    static const char *const kinds[] = {".arrive", ".popc", ".and", ".or", NULL};
    size_t votes = ferry_decode_has(decoder, ".red");
    size_t count = decoder->instruction->operand_count;
    if (count != 1 + 2 * votes && count != 2 + 2 * votes) {
        ferry_decode_invalid(decoder, "has the wrong number of operands");
        return;
    }
    const ferry_ptx_operand *number = &decoder->operands[votes];
    bool aligned = FERRY_PTX_IS(decoder->opcode, "bar") || ferry_decode_has(decoder, ".aligned");
    ferry_op op = {.execute = arrive,
                   .role = FERRY_ROLE_BARRIER,
                   .mode = ferry_decode_choice(decoder, kinds, SYNC),
                   .order = aligned ? FERRY_ORDER_ALIGNED : 0};
    op.in[NUMBER] = ferry_decode_value(decoder, number, FERRY_TYPE('u', 32));
    op.in[THREADS] = count == 2 + 2 * votes
                         ? ferry_decode_value(decoder, number + 1, FERRY_TYPE('u', 32))
                         : ferry_decode_constant(decoder, 0);
    if (votes) {
        op.in[VOTE] =
            ferry_decode_value(decoder, &decoder->operands[count - 1], FERRY_TYPE('p', 1));
        op.out[0] = ferry_decode_target(decoder, &decoder->operands[0]);
    }
    ferry_decode_emit(decoder, op);
}

const ferry_form ferry_barrier_forms[] = {
    {"bar .cta? .sync|.arrive", FERRY_ANY_OPERANDS, lower_barrier, NULL},
    {"bar .cta? .red .popc .u32", FERRY_ANY_OPERANDS, lower_barrier, NULL},
    {"bar .cta? .red .and|.or .pred", FERRY_ANY_OPERANDS, lower_barrier, NULL},
    {"barrier .cta? .sync|.arrive .aligned?", FERRY_ANY_OPERANDS, lower_barrier, NULL},
    {"barrier .cta? .red .popc .aligned? .u32", FERRY_ANY_OPERANDS, lower_barrier, NULL},
    {"barrier .cta? .red .and|.or .aligned? .pred", FERRY_ANY_OPERANDS, lower_barrier, NULL},
    {0},
};
