/* Puts the operands of each sum in nvcc's order, which decides the product that is fused: on the
 * left goes the one that is ready first.
 *
 * A load is ready where its statement reads it, which statements.c has marked. The marks end here.
 */
#include "compile/llvm/flow.h"
#include "compile/unit.h"

#include <string.h>

enum {
    RANKS_IN_BLOCK = 1 << 16
};

static bool reads_parameter(ir_value load)
{
    return ir_is_byval(ir_base(llvm.GetOperand(load, 0)));
}

/* Whether an instruction takes its rank from its place, rather than from its operands. */
static bool is_pinned(ir_value instruction)
{
    unsigned opcode = ir_opcode(instruction);
    const char *callee = ir_callee(instruction);
    if (ferry_is_reading(instruction)) {
        ir_value source = llvm.GetOperand(instruction, 0);
        return ir_opcode(source) == IR_LOAD && !reads_parameter(source);
    }
    if (opcode == IR_CALL) {
        return !ferry_starts_with(callee, "llvm.")
                   ? !ferry_is_check(instruction)
                   : strstr(callee, ".barrier") || strstr(callee, ".shfl");
    }
    if (opcode == IR_LOAD) {
        ir_use use = llvm.GetFirstUse(instruction);
        return !reads_parameter(instruction) && !(use && ferry_is_reading(llvm.GetUser(use)));
    }
    return opcode == IR_PHI || opcode == IR_STORE || opcode == IR_ATOMICRMW;
}

/* Parameters rank lowest; then loads, in their order; and a result one above its operands. */
static void rank_block(ir_block block, size_t base, ir_map *ranks)
{
    IR_EACH_IN_BLOCK (instruction, block) {
        size_t rank = 0;
        for (int i = 0; i < llvm.GetNumOperands(instruction); i++) {
            size_t other = ir_map_get(ranks, llvm.GetOperand(instruction, (unsigned)i));
            rank = other > rank ? other : rank;
        }
        rank += ir_opcode(instruction) != IR_FNEG && !ferry_is_reading(instruction);
        ir_map_set(ranks, instruction, is_pinned(instruction) ? ++base : rank);
    }
}

static void rank_function(ir_value function, const ferry_llvm_flow *flow, ir_map *ranks)
{
    unsigned parameters = llvm.CountParams(function);
    for (unsigned i = 0; i < parameters; i++) {
        ir_map_set(ranks, llvm.GetParam(function, i), i + 1);
    }
    for (size_t i = 0; i < flow->reached; i++) {
        rank_block(flow->blocks[flow->order[i]], (i + 1) * RANKS_IN_BLOCK, ranks);
    }
}

static bool has_negative_factor(ir_value value)
{
    if (ir_opcode(value) != IR_FMUL || !ir_has_one_use(value)) {
        return false;
    }
    ir_value factor = llvm.GetOperand(value, 1);
    int inexact;
    return llvm.IsAConstantFP(factor) && llvm.ConstRealGetDouble(factor, &inexact) < 0;
}

/* x + -3y becomes x - 3y, and x - -3y becomes x + 3y. */
static ir_value move_sign(ir_value sum, ir_map *ranks)
{
    bool adds = ir_opcode(sum) == IR_FADD;
    for (unsigned side = !adds; side < 2; side++) {
        ir_value product = llvm.GetOperand(sum, side);
        if (has_negative_factor(product)) {
            ir_builder builder = ir_builder_before(sum);
            llvm.SetOperand(product, 1, llvm.BuildFNeg(builder, llvm.GetOperand(product, 1), ""));
            ir_value other = llvm.BuildBinOp(builder, adds ? IR_FSUB : IR_FADD,
                                             llvm.GetOperand(sum, !side), product, "");
            llvm.DisposeBuilder(builder);
            ir_map_set(ranks, other, ir_map_get(ranks, sum));
            ir_replace(sum, other);
            return other;
        }
    }
    return sum;
}

static void order_operands(ir_value function, const ferry_llvm_flow *flow)
{
    ir_map ranks = {0};
    rank_function(function, flow, &ranks);
    IR_EACH_INSTRUCTION (instruction, function) {
        ir_value sum = ir_is_sum(instruction) ? move_sign(instruction, &ranks) : NULL;
        if (sum && ir_opcode(sum) == IR_FADD) {
            ir_value left = llvm.GetOperand(sum, 0);
            ir_value right = llvm.GetOperand(sum, 1);
            if (ir_map_get(&ranks, right) < ir_map_get(&ranks, left)) {
                llvm.SetOperand(sum, 0, right);
                llvm.SetOperand(sum, 1, left);
            }
        }
    }
    ferry_hashmap_free(&ranks);
}

ferry_status ferry_order_sums(ferry_unit *unit)
{
    IR_EACH_FUNCTION (function, unit->module) {
        if (ferry_is_fused(function)) {
            ferry_llvm_flow flow;
            ferry_llvm_flow_read(function, &flow);
            order_operands(function, &flow);
            ferry_llvm_flow_free(&flow);
        }
        IR_EACH_INSTRUCTION (call, function) {
            if (ferry_is_reading(call)) {
                ir_replace(call, llvm.GetOperand(call, 0));
            }
        }
    }
    return FERRY_OK;
}
