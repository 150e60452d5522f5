/* Moves arithmetic down to the code that uses it, where that does not always run. Above all, that
 * takes what only a panic's report needs off the usual path.
 *
 *     index = select failed, i, j              br failed, fail, pass
 *     br failed, fail, pass           =>     fail:
 *   fail:                                      index = select failed, i, j
 *
 * LLVM's own passes move whole formulas, even to code that always runs, and so keep all their
 * operands in registers until then. Nothing moves into a loop, and no load moves. */
#include "compile/llvm/flow.h"
#include "compile/unit.h"

#include <stdlib.h>

typedef struct {
    ferry_llvm_flow flow;
    size_t *depth; /* of each block in the tree of dominators */
    size_t *loop;  /* the header of the innermost loop round each block, or 0 */
} sinker;

static size_t common_dominator(const sinker *self, size_t first, size_t second)
{
    while (first != FERRY_NO_BLOCK && first != second) {
        size_t *lower = self->depth[first] > self->depth[second] ? &first : &second;
        *lower = self->flow.dominator[*lower];
    }
    return second;
}

/* The last block that comes before all uses. A phi uses a value at the end of a predecessor. */
static size_t latest_block(const sinker *self, ir_value value)
{
    size_t latest = FERRY_NO_BLOCK;
    IR_EACH_USE (use, value) {
        ir_value user = llvm.GetUser(use);
        bool is_phi = ir_opcode(user) == IR_PHI;
        for (unsigned i = 0; i < (is_phi ? (unsigned)llvm.GetNumOperands(user) : 1); i++) {
            ir_block block =
                is_phi ? llvm.GetIncomingBlock(user, i) : llvm.GetInstructionParent(user);
            size_t number = ir_map_get(&self->flow.numbers, block);
            if (self->flow.dominator[number] == FERRY_NO_BLOCK) {
                return FERRY_NO_BLOCK;
            }
            if (!is_phi || llvm.GetOperand(user, i) == value) {
                latest = common_dominator(self, latest, number);
            }
        }
    }
    return latest;
}

/* Leaving out panics. */
static bool always_follows(const ferry_llvm_flow *flow, size_t later, size_t block)
{
    while (block != later && block != flow->count && block != FERRY_NO_BLOCK) {
        block = flow->post_dominator[block];
    }
    return block == later;
}

/* Whether moving it would keep two values in registers in the place of one, and save little. */
static bool costs_registers(ir_value instruction)
{
    unsigned opcode = ir_opcode(instruction);
    size_t ended = 0;
    for (int i = 0; i < llvm.GetNumOperands(instruction); i++) {
        ir_value operand = llvm.GetOperand(instruction, (unsigned)i);
        ended += ir_opcode(operand) && ir_has_one_use(operand);
    }
    return ended > 1 && (opcode < IR_UDIV || opcode > IR_FREM);
}

/* Of the blocks from `home` down to `latest`, the first of those that run least often. */
static size_t choose_block(const sinker *self, ir_value instruction, size_t home, size_t latest)
{
    const ferry_llvm_flow *flow = &self->flow;
    if (flow->post_dominator[latest] == FERRY_NO_BLOCK && !self->loop[latest]) {
        return latest;
    }
    for (size_t at = latest; at != home && !costs_registers(instruction);
         at = flow->dominator[at]) {
        size_t above = flow->dominator[at];
        if (self->loop[at] == self->loop[home] && self->loop[above] == self->loop[home] &&
            !always_follows(flow, at, above)) {
            return at;
        }
    }
    return home;
}

static void sink_from(const sinker *self, size_t home)
{
    IR_EACH (instruction, llvm.GetLastInstruction(self->flow.blocks[home]),
             llvm.GetPreviousInstruction) {
        size_t latest =
            ir_is_arithmetic(instruction) ? latest_block(self, instruction) : FERRY_NO_BLOCK;
        size_t target =
            latest == FERRY_NO_BLOCK ? home : choose_block(self, instruction, home, latest);
        if (target != home) {
            ir_value first = llvm.GetFirstInstruction(self->flow.blocks[target]);
            while (ir_opcode(first) == IR_PHI) {
                first = llvm.GetNextInstruction(first);
            }
            ir_builder builder = ir_builder_before(first);
            ir_move(instruction, builder);
            llvm.DisposeBuilder(builder);
        }
    }
}

static void sink_in(ir_value function)
{
    sinker self;
    ferry_llvm_flow *flow = &self.flow;
    ferry_llvm_flow_read(function, flow);
    self.depth = ferry_alloc(flow->count, sizeof *self.depth);
    self.loop = ferry_alloc(flow->count, sizeof *self.loop);
    for (size_t i = 1; i < flow->reached; i++) {
        size_t block = flow->order[i];
        self.depth[block] = self.depth[flow->dominator[block]] + 1;
        bool *inside = ferry_llvm_flow_loop(flow, block);
        for (size_t k = 0; inside && k < flow->count; k++) {
            self.loop[k] = inside[k] ? block : self.loop[k];
        }
        free(inside);
    }
    for (size_t i = flow->reached; i-- > 0;) {
        sink_from(&self, flow->order[i]);
    }
    free(self.loop);
    free(self.depth);
    ferry_llvm_flow_free(flow);
}

ferry_status ferry_sink(ferry_unit *unit)
{
    ferry_llvm_option("-disable-machine-sink");
    IR_EACH_FUNCTION (function, unit->module) {
        if (!llvm.IsDeclaration(function)) {
            sink_in(function);
        }
    }
    return FERRY_OK;
}
