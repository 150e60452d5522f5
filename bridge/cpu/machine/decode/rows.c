/* Row allocation, by linear scan. PTX has a register for every value, thousands in a large kernel;
 * with rows shared, a warp's frame stays in the processor's cache.
 *
 * A value that dies before its path can be set aside is fleeting. A kernel keeps such values in
 * rows of their own, where idle lanes hold nothing, so they are written without a mask. */
#include "cpu/machine/decode/decode.h"

#include <stdlib.h>

enum {
    OP_ROWS = FERRY_OP_INPUTS + 1 + FERRY_OP_OUTPUTS
};

typedef struct {
    uint32_t first; /* op, from 1 */
    uint32_t last;
    uint32_t block;   /* that writes it before any read and has all its uses, from 1; or 0 */
    uint32_t stretch; /* likewise, for a run of ops that a path goes through in one go */
    uint32_t next_starting;
    uint32_t next_ending;
    ferry_row row;
} lifetime;

/* For each op, from 1. */
typedef struct {
    bool leader;
    uint32_t loop_first; /* of the overlapping loops that it lies in; else itself */
    uint32_t loop_last;
    uint32_t starting; /* lists of lifetimes */
    uint32_t ending;
} position;

/* Reads come before writes. */
static ferry_row *row_at(ferry_op *op, size_t index)
{
    return index < FERRY_OP_INPUTS    ? &op->in[index]
           : index == FERRY_OP_INPUTS ? &op->guard
                                      : &op->out[index - FERRY_OP_INPUTS - 1];
}

static position *find_loops(const ferry_op *ops, uint32_t count, uint32_t first)
{
    position *positions = ferry_alloc(count + 2, sizeof *positions);
    for (uint32_t at = 1; at <= count; at++) {
        if (ops[at - 1].jumps) {
            position *target = &positions[ops[at - 1].target - first + 1];
            target->leader = true;
            target->loop_last = at;
        }
    }
    for (uint32_t start = 1, last = 1, at = 1; at <= count; at++) {
        last = positions[at].loop_last > last ? positions[at].loop_last : last;
        if (at < last) {
            continue;
        }
        for (uint32_t inside = start; inside <= at; inside++) {
            positions[inside].loop_first = start;
            positions[inside].loop_last = at;
        }
        start = at + 1;
    }
    return positions;
}

static lifetime *find_lifetimes(ferry_op *ops, uint32_t count, const position *positions,
                                uint32_t row_count)
{
    lifetime *lifetimes = ferry_alloc(row_count, sizeof *lifetimes);
    for (uint32_t block = 1, stretch = 1, at = 1; at <= count; at++) {
        bool steady = ops[at - 1].compute || ops[at - 1].steady;
        block += positions[at].leader;
        stretch += positions[at].leader || !steady;
        for (size_t k = 0; k < OP_ROWS; k++) {
            ferry_row row = *row_at(&ops[at - 1], k);
            if (row <= 0) {
                continue;
            }
            lifetime *life = &lifetimes[row];
            if (!life->first) {
                life->first = at;
                life->block = k > FERRY_OP_INPUTS && !ops[at - 1].guard ? block : 0;
                life->stretch = life->block && steady ? stretch : 0;
            }
            life->stretch = life->stretch == stretch && !(k > FERRY_OP_INPUTS && ops[at - 1].guard)
                                ? stretch
                                : 0;
            life->block = life->block == block ? block : 0;
            life->last = at;
        }
    }
    return lifetimes;
}

/* Takes out what an op writes and nothing reads, so that --check does not count it as a read. */
static void drop_unread(ferry_op *op, const lifetime *lifetimes)
{
    for (size_t k = 0; k < op->count; k++) {
        const lifetime *life = &lifetimes[op->out[k]];
        if (life->block && life->first == life->last) {
            op->out[k] = 0;
        }
    }
}

uint32_t ferry_rows_allocate(ferry_op *ops, size_t count, uint32_t first, uint32_t row_count)
{
    position *positions = find_loops(ops, count, first);
    lifetime *lifetimes = find_lifetimes(ops, count, positions, row_count);
    for (uint32_t row = 1; row < row_count; row++) {
        lifetime *life = &lifetimes[row];
        if (life->first) {
            position *start =
                &positions[life->block ? life->first : positions[life->first].loop_first];
            position *end = &positions[life->block ? life->last : positions[life->last].loop_last];
            life->next_starting = start->starting;
            life->next_ending = end->ending;
            start->starting = end->ending = row;
        }
    }

    /* For lasting values, and for fleeting ones. Only a kernel, which is first, has its frame to
     * itself. */
    ferry_row *vacant[2] = {ferry_alloc(row_count, sizeof(ferry_row)),
                            ferry_alloc(row_count, sizeof(ferry_row))};
    size_t vacant_count[2] = {0};
    ferry_row used = 1;
    for (uint32_t at = 1; at <= count; at++) {
        for (uint32_t i = positions[at].starting; i > 0; i = lifetimes[i].next_starting) {
            bool pool = first == 0 && lifetimes[i].stretch;
            lifetimes[i].row = vacant_count[pool] > 0 ? vacant[pool][--vacant_count[pool]] : used++;
        }
        ops[at - 1].spills =
            first == 0 && lifetimes[ops[at - 1].out[0]].stretch && ops[at - 1].compute;
        drop_unread(&ops[at - 1], lifetimes);
        for (size_t k = 0; k < OP_ROWS; k++) {
            ferry_row *row = row_at(&ops[at - 1], k);
            *row = *row > 0 ? lifetimes[*row].row : *row;
        }
        for (uint32_t i = positions[at].ending; i > 0; i = lifetimes[i].next_ending) {
            bool pool = first == 0 && lifetimes[i].stretch;
            vacant[pool][vacant_count[pool]++] = lifetimes[i].row;
        }
    }
    free(vacant[0]);
    free(vacant[1]);
    free(lifetimes);
    free(positions);
    return used;
}
