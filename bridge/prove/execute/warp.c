/* Shuffles, votes and the barrier of a warp. Which lanes take part never depends on data. */
#include "cpu/machine/run/warp.h"
#include "cpu/machine/decode/decode.h"
#include "prove/execute/run.h"

enum {
    MEMBERS = FERRY_EXCHANGE_ROWS /* the input that has the member mask */
};

typedef struct {
    ferry_prove_run *run;
    ferry_prove_path *paths[FERRY_LANES]; /* of the lanes that wait here */
    uint32_t members[FERRY_LANES];
    uint32_t alive;
} warp;

static const ferry_op *op_of(const warp *self, unsigned lane)
{
    return &self->run->program->ops[self->paths[lane]->op];
}

static bool read_constant(const warp *self, unsigned lane, size_t input, uint32_t *constant)
{
    const ferry_op *op = op_of(self, lane);
    ferry_prove_value value = ferry_prove_as_integer(
        self->run, ferry_prove_row(self->run, self->paths[lane], op->in[input]));
    *constant = (uint32_t)value.bits;
    return !value.expr ||
           ferry_prove_stop(self->run, op, "address", "data decides which lanes exchange values");
}

static bool shuffle(const warp *self, unsigned lane, uint32_t group, ferry_prove_value *out)
{
    uint32_t step, limits;
    if (!read_constant(self, lane, 1, &step) || !read_constant(self, lane, 2, &limits)) {
        return false;
    }
    bool in_range;
    unsigned source = ferry_shuffle_source(op_of(self, lane), lane, step, limits, &in_range);
    out[0] = group >> source & 1
                 ? ferry_prove_row(self->run, self->paths[source], op_of(self, source)->in[0])
                 : (ferry_prove_value){0, ferry_expr_undefined(self->run->graph, 32)};
    out[1] = (ferry_prove_value){in_range, 0};
    return true;
}

static ferry_prove_value vote(const warp *self, const ferry_ptx_opcode *opcode, uint32_t group)
{
    ferry_expr_graph *graph = self->run->graph;
    bool ballot = FERRY_PTX_HAS(opcode, ".ballot");
    ferry_expr all = FERRY_EXPR_TRUE, any = FERRY_EXPR_FALSE, bits = 0;
    for (unsigned lane = 0; lane < FERRY_LANES; lane++) {
        bool votes = group >> lane & 1;
        ferry_expr own =
            votes ? ferry_prove_condition(self->run, self->paths[lane], op_of(self, lane)->in[0])
                  : FERRY_EXPR_FALSE;
        if (ballot) {
            bits = bits ? ferry_expr_join(graph, bits, own) : own;
        } else if (votes) {
            all = ferry_expr_and(graph, all, own);
            any = ferry_expr_or(graph, any, own);
        }
    }
    return ferry_prove_value_of(graph, ballot                          ? bits
                                       : FERRY_PTX_HAS(opcode, ".all") ? all
                                       : FERRY_PTX_HAS(opcode, ".any")
                                           ? any
                                           : ferry_expr_or(graph, all, ferry_expr_not(graph, any)));
}

/* Only the barrier orders memory. It is given credit for that if all of the warp takes part. */
static bool exchange(warp *self, uint32_t group, unsigned warp_index)
{
    ferry_prove_run *run = self->run;
    const ferry_op *first = op_of(self, __builtin_ctz(group));
    const ferry_ptx_opcode *opcode = first->source->opcode;
    bool shuffles = FERRY_PTX_IS(opcode, "shfl"), votes = FERRY_PTX_IS(opcode, "vote");
    if (!shuffles && !votes && !FERRY_PTX_IS(opcode, "bar")) {
        return ferry_prove_stop_unsupported(run, first);
    }
    ferry_prove_value outs[FERRY_LANES][2] = {{{0}}};
    ferry_prove_value voted = votes ? vote(self, opcode, group) : (ferry_prove_value){0};
    FERRY_FOR_BITS(lane, group)
    {
        outs[lane][0] = voted;
        if (op_of(self, lane)->mode != first->mode || !(self->members[lane] >> lane & 1)) {
            return ferry_prove_stop(run, first, "barrier", "a warp's lanes do not agree on a %s",
                                    opcode->text);
        }
        if (shuffles && !shuffle(self, lane, group, outs[lane])) {
            return false;
        }
    }
    FERRY_FOR_BITS(lane, group)
    {
        ferry_prove_path *path = self->paths[lane];
        for (size_t i = 0; i < 2 && op_of(self, lane)->out[i]; i++) {
            path->rows[op_of(self, lane)->out[i]] = outs[lane][i];
        }
        path->op++;
        path->waiting = false;
    }
    if (!shuffles && !votes && group == self->alive) {
        run->clock.warp_syncs[warp_index] = ++run->clock.now;
    }
    return true;
}

bool ferry_prove_warp_settle(ferry_prove_run *run, ferry_prove_thread *lanes, unsigned count,
                             bool *any)
{
    warp self = {.run = run};
    uint32_t waiting = 0;
    for (unsigned lane = 0; lane < count; lane++) {
        self.alive |= (uint32_t)(lanes[lane].frame_count > 0) << lane;
        self.paths[lane] = ferry_prove_thread_waiting(&lanes[lane]);
        if (self.paths[lane] && op_of(&self, lane)->role == FERRY_ROLE_COLLECTIVE) {
            waiting |= 1U << lane;
            if (!read_constant(&self, lane, MEMBERS, &self.members[lane])) {
                return false;
            }
        }
    }
    while (waiting) {
        uint32_t members = self.members[__builtin_ctz(waiting)], group = 0;
        FERRY_FOR_BITS(lane, waiting)
        {
            group |= (uint32_t)(self.members[lane] == members) << lane;
        }
        waiting &= ~group;
        if (!(members & self.alive & ~group)) {
            *any = true;
            if (!exchange(&self, group, lanes->index / FERRY_LANES)) {
                return false;
            }
        }
    }
    return true;
}
