/* Unrolls the loops that index a small local array, as nvcc does, so that the array can be held in
 * registers. LLVM's limit for unrolling takes no account of that.
 *
 *     for k in 0..3 { sum += f(local[k]) }     =>     sum += f(local[0]); sum += f(local[1]); ...
 *
 * This pass only leaves hints, never in the place of the user's, and takes them off again. LLVM
 * unrolls such a loop if it knows the number of its rounds. An inner loop or an index may become
 * constant only once another loop is unrolled, so that is repeated. */
#include "compile/llvm/flow.h"
#include "compile/unit.h"

#include <stdlib.h>

#define UNROLL_FULLY "llvm.loop.unroll.full"

enum {
    LARGEST_ARRAY = 1024, /* bytes, which is all the registers that a thread can have */
    WIDEST_ACCESS = 16,
    MOST_ROUNDS = 4
};

static uint64_t size_of(ir_module module, ir_value array)
{
    return llvm.ABISizeOfType(llvm.GetModuleDataLayout(module), llvm.GetAllocatedType(array));
}

static bool is_small_local(ir_module module, ir_value pointer)
{
    /* An iterator over a slice steps a pointer. */
    pointer = ir_base(pointer);
    for (int i = 0; ir_opcode(pointer) == IR_PHI && i < llvm.GetNumOperands(pointer); i++) {
        ir_value start = ir_base(llvm.GetOperand(pointer, (unsigned)i));
        pointer = ir_opcode(start) == IR_ALLOCA ? start : pointer;
    }
    return ir_opcode(pointer) == IR_ALLOCA && size_of(module, pointer) <= LARGEST_ARRAY;
}

/* Unrolling does not tell what such a load gives. */
static bool loads_data(ir_module module, ir_value instruction)
{
    if (ir_opcode(instruction) != IR_LOAD) {
        return false;
    }
    ir_value address = llvm.GetOperand(instruction, 0);
    ir_value base = ir_base(address);
    return ir_opcode(base) == IR_ALLOCA ? !is_small_local(module, address)
                                        : !!llvm.IsAArgument(base);
}

/* Whether the loop reaches a small local array at a place that its own phis decide. */
static bool indexes_local(ir_module module, const ferry_llvm_flow *flow, size_t header,
                          const bool *inside)
{
    ir_map varying = {0};
    bool found = false;
    for (size_t i = 0; i < flow->reached && !found; i++) {
        size_t block = flow->order[i];
        IR_EACH (instruction, inside[block] ? llvm.GetFirstInstruction(flow->blocks[block]) : NULL,
                 llvm.GetNextInstruction) {
            bool varies =
                (block == header && ir_opcode(instruction) == IR_PHI) ||
                (ir_map_has_operand(&varying, instruction) && !loads_data(module, instruction));
            ir_map_set(&varying, instruction, varies);
            found |= varies && ir_is_pointer(instruction) && is_small_local(module, instruction);
        }
    }
    ferry_hashmap_free(&varying);
    return found;
}

/* Adds to `hints` those that it leaves. Returns how many loops the function has. */
static size_t hint_loops(ir_module module, ir_value function, ir_map *hints)
{
    ferry_llvm_flow flow;
    ferry_llvm_flow_read(function, &flow);
    size_t loops = 0;
    for (size_t header = 0; header < flow.count; header++) {
        bool *inside = ferry_llvm_flow_loop(&flow, header);
        loops += inside != NULL;
        if (hints && inside && !ferry_llvm_flow_hint_of(&flow, header) &&
            indexes_local(module, &flow, header, inside)) {
            ferry_llvm_flow_hint(&flow, header, UNROLL_FULLY, 0, false);
            ir_map_set(hints, ferry_llvm_flow_hint_of(&flow, header), true);
        }
        free(inside);
    }
    ferry_llvm_flow_free(&flow);
    return loops;
}

static bool has_local(ir_value function)
{
    bool found = false;
    IR_EACH_INSTRUCTION (instruction, function) {
        found |= ir_opcode(instruction) == IR_ALLOCA;
    }
    return found;
}

static void remove_hints(ir_value function, const ir_map *hints)
{
    IR_EACH_BLOCK (block, function) {
        ir_value last = llvm.GetBasicBlockTerminator(block);
        if (ir_map_get(hints, ir_get_metadata(last, "llvm.loop"))) {
            ir_set_metadata(last, "llvm.loop", NULL);
        }
    }
}

static ferry_status unroll_in(ferry_unit *unit, ir_value function)
{
    ferry_status status = FERRY_OK;
    bool changed = true;
    for (int round = 0; round < MOST_ROUNDS && changed && has_local(function); round++) {
        ir_map hints = {0};
        size_t loops = hint_loops(unit->module, function, &hints);
        if (hints.count && status == FERRY_OK) {
            status = ferry_simplify_function(unit, function);
            remove_hints(function, &hints);
        }
        changed = hints.count && hint_loops(unit->module, function, NULL) != loops;
        ferry_hashmap_free(&hints);
    }
    return status;
}

/* An array that stays in memory can then be reached 16 bytes at a time. */
static void align_arrays(ir_module module, ir_value function)
{
    IR_EACH_INSTRUCTION (array, function) {
        if (ir_opcode(array) == IR_ALLOCA && llvm.GetAlignment(array) < WIDEST_ACCESS &&
            size_of(module, array) >= 2 * (uint64_t)WIDEST_ACCESS) {
            llvm.SetAlignment(array, WIDEST_ACCESS);
        }
    }
}

ferry_status ferry_unroll_local(ferry_unit *unit)
{
    ferry_status status = FERRY_OK;
    IR_EACH_FUNCTION (function, unit->module) {
        status = status == FERRY_OK ? unroll_in(unit, function) : status;
        align_arrays(unit->module, function);
    }
    return status;
}
