/* Fuses products into sums as nvcc does, so that a port gives the original's bits. Where a sum has
 * two products the choice shows in the result, and LLVM's own would differ.
 *
 * nvcc chooses twice. Its front half fuses the products that only additions use, the left one first
 * (order.c decides which that is). Then ptxas fuses those that only additions and subtractions
 * use. Both steps are taken here, and whatever remains is written with .rn, so that no later
 * compiler has a choice left. */
#include "ptx/analysis/fusion.h"
#include "compile/llvm/flow.h"
#include "compile/unit.h"

#include <stdlib.h>
#include <string.h>

/* The first user of `value`, if all of them are in one other block and none is a phi. */
static ir_value first_user(ir_value value)
{
    ir_map users = {0};
    ir_block block = NULL;
    bool together = true;
    IR_EACH_USE (use, value) {
        ir_value user = llvm.GetUser(use);
        together &=
            ir_opcode(user) != IR_PHI && (!block || block == llvm.GetInstructionParent(user));
        block = llvm.GetInstructionParent(user);
        ir_map_set(&users, user, true);
    }
    ir_value first = NULL;
    if (together && block && block != llvm.GetInstructionParent(value)) {
        first = ir_has_one_use(value) ? llvm.GetUser(llvm.GetFirstUse(value))
                                      : llvm.GetFirstInstruction(block);
    }
    while (first && !ir_map_get(&users, first)) {
        first = llvm.GetNextInstruction(first);
    }
    ferry_hashmap_free(&users);
    return first;
}

/* Whether `to` is reached from `from` without passing a place where paths join. */
static bool follows_alone(const ferry_llvm_flow *flow, size_t from, size_t to)
{
    while (to != from && flow->previous[to].count == 1) {
        to = flow->previous[to].items[0];
    }
    return to == from;
}

/* A product that only one arm of a branch needs is computed there. */
static void sink_products(const ferry_llvm_flow *flow)
{
    for (size_t i = flow->reached; i-- > 0;) {
        size_t from = flow->order[i];
        IR_EACH (product, llvm.GetLastInstruction(flow->blocks[from]),
                 llvm.GetPreviousInstruction) {
            ir_value user = ir_opcode(product) == IR_FMUL || ir_opcode(product) == IR_FNEG
                                ? first_user(product)
                                : NULL;
            if (user && follows_alone(flow, from, ferry_llvm_flow_block_of(flow, user))) {
                ir_builder builder = ir_builder_before(user);
                ir_move(product, builder);
                llvm.DisposeBuilder(builder);
            }
        }
    }
}

static ir_value without_negation(ir_value value, bool *negated)
{
    for (; ir_opcode(value) == IR_FNEG; value = llvm.GetOperand(value, 0)) {
        *negated = !*negated;
    }
    return value;
}

/* Returns what takes the place of `sum`. */
static ir_value fuse(ir_value sum, ir_value product)
{
    bool negated = false;
    unsigned side = without_negation(llvm.GetOperand(sum, 0), &negated) != product;
    negated = side && ir_opcode(sum) == IR_FSUB;
    without_negation(llvm.GetOperand(sum, side), &negated);
    ir_value operands[] = {llvm.GetOperand(product, 0), llvm.GetOperand(product, 1),
                           llvm.GetOperand(sum, !side)};
    ir_builder builder = ir_builder_before(sum);
    if (negated) {
        operands[1] = llvm.BuildFNeg(builder, operands[1], "");
    }
    if (!side && ir_opcode(sum) == IR_FSUB) {
        operands[2] = llvm.BuildFNeg(builder, operands[2], "");
    }
    ir_value fused = ir_build_call(builder, ir_is_float(sum) ? "llvm.fma.f32" : "llvm.fma.f64",
                                   llvm.TypeOf(sum), operands, 3);
    ir_replace(sum, fused);
    llvm.DisposeBuilder(builder);
    return fused;
}

typedef struct {
    ir_block block;
    ir_map uses; /* of each float constant, in that block */
} additions;

static void count_constants(additions *self, ir_value instruction, int change)
{
    for (int i = 0; i < llvm.GetNumOperands(instruction); i++) {
        ir_value operand = llvm.GetOperand(instruction, (unsigned)i);
        if (llvm.IsAConstantFP(operand)) {
            ir_map_set(&self->uses, operand, ir_map_get(&self->uses, operand) + (size_t)change);
        }
    }
}

/* Whether nvcc can change the sign of `value` at no cost, as in a constant factor. */
static bool negates_freely(const additions *self, ir_value value, unsigned depth)
{
    unsigned opcode = ir_opcode(value);
    if (!opcode) {
        return ir_map_get(&self->uses, value) == 1;
    }
    if (llvm.GetInstructionParent(value) != self->block || opcode == IR_FNEG) {
        return llvm.GetInstructionParent(value) == self->block;
    }
    return (opcode == IR_FMUL || opcode == IR_FDIV) && ir_has_one_use(value) && depth < 6 &&
           (negates_freely(self, llvm.GetOperand(value, 0), depth + 1) ||
            negates_freely(self, llvm.GetOperand(value, 1), depth + 1));
}

static bool counts_as_addition(const additions *self, ir_value sum)
{
    return ir_is_sum(sum) && llvm.GetInstructionParent(sum) == self->block &&
           (ir_opcode(sum) == IR_FADD || negates_freely(self, llvm.GetOperand(sum, 1), 0));
}

static bool is_only_added(const additions *self, ir_value product)
{
    bool all = ir_opcode(product) == IR_FMUL && llvm.GetInstructionParent(product) == self->block;
    IR_EACH (use, all ? llvm.GetFirstUse(product) : NULL, llvm.GetNextUse) {
        all &= counts_as_addition(self, llvm.GetUser(use));
    }
    return all;
}

static void fuse_additions(ir_block block)
{
    additions self = {.block = block};
    IR_EACH_IN_BLOCK (instruction, block) {
        count_constants(&self, instruction, 1);
    }
    IR_EACH_IN_BLOCK (sum, block) {
        for (unsigned side = 0; side < 2 && counts_as_addition(&self, sum); side++) {
            ir_value product = llvm.GetOperand(sum, side);
            if (is_only_added(&self, product)) {
                count_constants(&self, sum, -1);
                count_constants(&self, fuse(sum, product), 1);
                break;
            }
        }
    }
    ferry_hashmap_free(&self.uses);
}

/* ptxas sees a doubling as x + x. */
static bool is_product(ir_value value)
{
    ir_value factor = ir_opcode(value) == IR_FMUL ? llvm.GetOperand(value, 1) : NULL;
    int inexact;
    return factor &&
           !(llvm.IsAConstantFP(factor) && llvm.ConstRealGetDouble(factor, &inexact) == 2);
}

/* ptxas has made branches of these by the time that it fuses. */
static bool ends_stretch(ir_value instruction)
{
    const char *callee = ir_callee(instruction);
    if (ir_opcode(instruction) == IR_FDIV) {
        return true;
    }
    if (ferry_starts_with(callee, "llvm.")) {
        return (strstr(callee, ".sqrt.") || strstr(callee, ".div.") || strstr(callee, ".rcp.")) &&
               !strstr(callee, ".approx");
    }
    return *callee && !ferry_is_check(instruction) && !ir_is_arithmetic(instruction);
}

/* Whether nothing but sums in its stretch uses `value`. */
static bool is_only_summed(const ir_map *stretches, ir_value value)
{
    bool all = true;
    IR_EACH_USE (use, value) {
        ir_value user = llvm.GetUser(use);
        bool ignored = false;
        all = all && ir_map_get(stretches, user) == ir_map_get(stretches, value) &&
              (ir_is_sum(user) ? without_negation(llvm.GetOperand(user, 0), &ignored) !=
                                     without_negation(llvm.GetOperand(user, 1), &ignored)
                               : ir_opcode(user) == IR_FNEG && is_only_summed(stretches, user));
    }
    return all;
}

/* ptxas makes a product of an approximate quotient, with a reciprocal that only it can fold as it
 * does for nvcc. So it is left to fuse these, in a sum that LLVM cannot round or turn about. */
static void leave_to_ptxas(ir_value sum)
{
    ir_value operands[] = {llvm.GetOperand(sum, 0), llvm.GetOperand(sum, 1)};
    const char *name = ir_opcode(sum) == IR_FADD ? "ferry.fusable_add" : "ferry.fusable_sub";
    ir_builder builder = ir_builder_before(sum);
    ir_replace(sum, ir_build_pure_call(builder, name, llvm.TypeOf(sum), operands, 2));
    llvm.DisposeBuilder(builder);
}

static void fuse_the_rest(ir_block block)
{
    bool fast = ferry_is_fast(llvm.GetBasicBlockParent(block));
    ir_map stretches = {0}; /* both count the block's instructions from 1 */
    ir_map places = {0};
    ir_value *all = NULL;
    size_t count = 0;
    size_t stretch = 1;
    IR_EACH_IN_BLOCK (instruction, block) {
        *FERRY_APPEND(all, count) = instruction;
        ir_map_set(&places, instruction, count);
        ir_map_set(&stretches, instruction, stretch);
        stretch += ends_stretch(instruction);
    }
    ferry_ptx_fusion *plan = ferry_alloc(count, sizeof *plan);
    for (size_t i = 0; i < count; i++) {
        plan[i].rounded = !(is_product(all[i]) || (fast && ferry_quotient_is_product(all[i]))) ||
                          !is_only_summed(&stretches, all[i]);
        for (unsigned side = 0; side < 2 && ir_is_sum(all[i]); side++) {
            size_t place = ir_map_get(
                &places, without_negation(llvm.GetOperand(all[i], side), &plan[i].negated[side]));
            plan[i].sides[side] = (uint32_t)place;
            if (place) {
                plan[place - 1].uses++;
            }
        }
    }
    ferry_ptx_fusion_choose(plan, count);
    for (size_t i = 0; i < count; i++) {
        uint32_t place = plan[i].fused ? plan[i].sides[plan[i].side] : 0;
        if (place && is_product(all[place - 1])) {
            fuse(all[i], all[place - 1]);
        } else if (place) {
            leave_to_ptxas(all[i]);
        }
    }
    free(plan);
    free(all);
    free(places.slots);
    free(stretches.slots);
}

ferry_status ferry_fuse(ferry_unit *unit)
{
    IR_EACH_FUNCTION (function, unit->module) {
        if (!ferry_is_fused(function)) {
            continue;
        }
        ferry_llvm_flow flow;
        ferry_llvm_flow_read(function, &flow);
        sink_products(&flow);
        ferry_llvm_flow_free(&flow);
        IR_EACH_BLOCK (block, function) {
            fuse_additions(block);
            fuse_the_rest(block);
        }
    }
    return FERRY_OK;
}
