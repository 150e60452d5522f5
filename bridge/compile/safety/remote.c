/* Proves that safe code reaches another block's shared memory only while that block runs.
 *
 *     barrier; x = map(tile, rank)[i]; barrier      is accepted
 *     barrier; x = map(tile, rank)[i]; return       is refused: that block may have ended
 *
 * All of a cluster's threads pass its barriers together, as uniform.c proves. So a block has begun
 * if a barrier comes before an access on every path, and has not ended if one comes after it.
 *
 * A pointer is remote if it may come from a mapping. Once one has been stored or passed to a
 * function, so may every pointer whose origin is lost to view.
 *
 * It also proves that cluster::map is given memory that all threads reach as Unordered. */
#include "compile/llvm/flow.h"
#include "compile/unit.h"

#include <stdlib.h>
#include <string.h>

#define MAP_SHARED "ferry.cluster_map_shared"
#define MAP_TILE "ferry.cluster_map_tile"

static bool is_mapping(ir_value instruction)
{
    const char *callee = ir_callee(instruction);
    return strcmp(callee, MAP_SHARED) == 0 || strcmp(callee, MAP_TILE) == 0;
}

typedef struct {
    ir_map remote;
    bool lost; /* a remote pointer is in memory, or with another function */
} pointers;

/* Any but an intrinsic or one of ferry's. */
static bool calls_function(ir_value instruction)
{
    const char *callee = ir_callee(instruction);
    return ir_opcode(instruction) == IR_CALL && !ferry_starts_with(callee, "llvm.") &&
           !ferry_starts_with(callee, "ferry.") && !ferry_starts_with(callee, "__nv_") &&
           !(*callee && ferry_is_panic(llvm.GetCalledValue(instruction)));
}

static bool gives_remote(const pointers *self, ir_value instruction)
{
    unsigned opcode = ir_opcode(instruction);
    if (opcode == IR_LOAD) {
        return self->lost && ir_is_pointer(instruction) &&
               !llvm.IsAArgument(ir_base(llvm.GetOperand(instruction, 0)));
    }
    if (calls_function(instruction)) {
        return self->lost;
    }
    bool carries = ir_is_pointer(instruction) || opcode == IR_INSERT_VALUE || opcode == IR_PHI ||
                   opcode == IR_SELECT || opcode == IR_PTRTOINT || opcode == IR_FREEZE;
    return is_mapping(instruction) || (self->lost && opcode == IR_INTTOPTR) ||
           (carries && ir_map_has_operand(&self->remote, instruction));
}

static pointers find_remote(ir_value function)
{
    pointers self = {0};
    for (bool changed = true; changed;) {
        changed = false;
        IR_EACH_INSTRUCTION (instruction, function) {
            if (!ir_map_get(&self.remote, instruction) && gives_remote(&self, instruction)) {
                ir_map_set(&self.remote, instruction, changed = true);
            }
            bool loses =
                ir_opcode(instruction) == IR_STORE
                    ? ir_map_get(&self.remote, llvm.GetOperand(instruction, 0))
                    : calls_function(instruction) && ir_map_has_operand(&self.remote, instruction);
            changed |= loses && !self.lost;
            self.lost |= loses;
        }
    }
    return self;
}

static bool is_remote_access(const pointers *self, ir_value instruction)
{
    unsigned opcode = ir_opcode(instruction);
    if (opcode == IR_STORE) {
        return ir_map_get(&self->remote, llvm.GetOperand(instruction, 1));
    }
    bool touches = opcode == IR_LOAD || opcode == IR_ATOMICRMW || opcode == IR_CMPXCHG ||
                   (opcode == IR_CALL && !ir_is_hint(instruction) && !is_mapping(instruction));
    /* Inline PTX has no name, and reaches only what it is given. */
    return (touches && ir_map_has_operand(&self->remote, instruction)) ||
           (self->lost && calls_function(instruction) && !ir_is_inline_ptx(instruction));
}

/* Follows all paths up to their first barrier: from the entry, or backwards from the returns. */
static ir_value find_unguarded(const pointers *self, const ferry_llvm_flow *flow, bool backwards)
{
    const ferry_edges *edges = backwards ? flow->previous : flow->next;
    bool *seen = ferry_alloc(flow->count + 1, sizeof *seen);
    size_t *pending = ferry_alloc(flow->count + 1, sizeof *pending);
    size_t count = 1;
    pending[0] = backwards ? flow->count : 0;
    seen[pending[0]] = true;
    ir_value found = NULL;
    while (count && !found) {
        size_t block = pending[--count];
        ir_value at = block == flow->count ? NULL
                      : backwards          ? llvm.GetBasicBlockTerminator(flow->blocks[block])
                                           : llvm.GetFirstInstruction(flow->blocks[block]);
        while (at && strcmp(ir_callee(at), "ferry.cluster_barrier") != 0 &&
               !is_remote_access(self, at)) {
            at = backwards ? llvm.GetPreviousInstruction(at) : llvm.GetNextInstruction(at);
        }
        found = at && is_remote_access(self, at) ? at : NULL;
        for (size_t i = 0; !at && i < edges[block].count; i++) {
            size_t other = edges[block].items[i];
            if (!seen[other]) {
                seen[other] = true;
                pending[count++] = other;
            }
        }
    }
    free(pending);
    free(seen);
    return found;
}

static void check_kernel(ferry_unit *unit, ir_value function)
{
    pointers self = find_remote(function);
    ferry_llvm_flow flow;
    ferry_llvm_flow_read(function, &flow);
    ir_value early = find_unguarded(&self, &flow, false);
    ir_value late = find_unguarded(&self, &flow, true);
    if (early) {
        ferry_unit_refuse(unit, early,
                          "this may reach the shared memory of a block that has not begun\n"
                          "  Call cluster::barrier() before it.");
    } else if (late) {
        ferry_unit_refuse(unit, late,
                          "this may reach the shared memory of a block that has ended\n"
                          "  Call cluster::barrier() after it, on every way out of the kernel.");
    }
    ferry_llvm_flow_free(&flow);
    ferry_hashmap_free(&self.remote);
}

static void check_origin(ferry_unit *unit, ir_value mapping)
{
    if (strcmp(ir_callee(mapping), MAP_SHARED) == 0 &&
        !ir_all_origins(llvm.GetOperand(mapping, 0), ferry_unordered_is_shared)) {
        ferry_unit_refuse(unit, mapping,
                          "cluster::map may be given memory that is not this block's to share\n"
                          "  Give it a shared!, block::dynamic_shared(), or a part of those.");
    }
}

ferry_status ferry_remote_check(ferry_unit *unit)
{
    if (!llvm.GetNamedFunction(unit->module, MAP_SHARED) &&
        !llvm.GetNamedFunction(unit->module, MAP_TILE)) {
        return FERRY_OK;
    }
    IR_EACH_FUNCTION (function, unit->module) {
        ir_value mapping = NULL;
        IR_EACH_INSTRUCTION (instruction, function) {
            if (is_mapping(instruction)) {
                mapping = instruction;
                check_origin(unit, mapping);
            }
        }
        if (mapping && ferry_starts_with(ir_name(function), FERRY_ENTRY_PREFIX)) {
            check_kernel(unit, function);
        } else if (mapping) {
            ferry_unit_refuse(unit, mapping,
                              "this needs a barrier of the cluster on both sides, which cannot be "
                              "proved in a function that is recursive or is called through a "
                              "pointer");
        }
    }
    return FERRY_OK;
}
