/* Marks each way of each branch in the user's source. It runs while kernels are inlined, and their
 * constants folded. Only a branch whose arms compute nothing has become a select by then.
 *
 *     br %c, %then, %else      =>      then: call ferry.probe(0) ...     else: call ferry.probe(1)
 *     select %c, %a, %b        =>      call ferry.probe.either(%c, 2, 3)
 *
 * Copies of one branch in one function share their numbers. A way that only panics has none, so an
 * assertion or a bounds check is no branch. */
#include "compile/coverage/coverage.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    ferry_unit *unit;
    ferry_strings *places;
    ferry_hashmap numbers; /* from 1, by the place of a branch in the function and its way */
    ir_map doomed;         /* blocks that lead only to panics */
} marker;

static bool is_dead_end(ir_block block)
{
    ir_value end = llvm.GetBasicBlockTerminator(block);
    const char *callee =
        ir_callee(llvm.GetPreviousInstruction(end) ? llvm.GetPreviousInstruction(end) : end);
    return ir_opcode(end) == IR_UNREACHABLE && (!*callee || strcmp(callee, FERRY_FAIL) == 0);
}

static unsigned count_live_ways(const marker *self, ir_value end)
{
    unsigned live = 0;
    for (unsigned i = 0; i < llvm.GetNumSuccessors(end); i++) {
        live += !ir_map_get(&self->doomed, llvm.GetSuccessor(end, i));
    }
    return live;
}

static void find_doomed(marker *self, ir_value function)
{
    for (bool grown = true; grown;) {
        grown = false;
        IR_EACH_BLOCK (block, function) {
            ir_value end = llvm.GetBasicBlockTerminator(block);
            if (!ir_map_get(&self->doomed, block) &&
                (llvm.GetNumSuccessors(end) ? !count_live_ways(self, end) : is_dead_end(block))) {
                ir_map_set(&self->doomed, block, true);
                grown = true;
            }
        }
    }
}

/* The first other line of the branch's own function that `block` runs; or 0. */
static unsigned find_first_line(ir_block block, ir_metadata branch)
{
    ir_metadata call = llvm.DILocationGetInlinedAt(branch);
    IR_EACH_IN_BLOCK (instruction, block) {
        ir_metadata place = llvm.InstructionGetDebugLoc(instruction);
        while (place && llvm.DILocationGetInlinedAt(place) != call) {
            place = llvm.DILocationGetInlinedAt(place);
        }
        unsigned line = place ? llvm.DILocationGetLine(place) : 0;
        if (line > llvm.DILocationGetLine(branch) && !llvm.IsATerminatorInst(instruction) &&
            ir_opcode(instruction) != IR_PHI) {
            return line;
        }
    }
    return 0;
}

/* `branch` may be a select. */
static ir_value number_way(marker *self, ir_value branch, unsigned way)
{
    bool is_select = ir_opcode(branch) == IR_SELECT;
    ir_metadata place = llvm.InstructionGetDebugLoc(branch);
    unsigned line = llvm.DILocationGetLine(place);
    char *path = ferry_place_path(place);
    for (char *newline; (newline = strchr(path, '\n'));) {
        *newline = '?';
    }
    char *key = ferry_format("%u %u %u %u %s", line, llvm.DILocationGetColumn(place), way,
                             is_select ? 2 : llvm.GetNumSuccessors(branch), path);
    size_t *number = ferry_hashmap_enter(&self->numbers, key, strlen(key), sizeof *number);
    if (!*number) {
        ferry_strings_printf(self->places, "%u %u %s", line,
                             is_select ? 0 : find_first_line(llvm.GetSuccessor(branch, way), place),
                             path);
        *number = self->places->count;
    }
    free(key);
    free(path);
    return llvm.ConstInt(llvm.IntTypeInContext(self->unit->context, 32), *number - 1, false);
}

static void mark_way(marker *self, ir_value branch, unsigned way)
{
    ir_context context = self->unit->context;
    ir_value number = number_way(self, branch, way);
    ir_value first = llvm.GetFirstInstruction(llvm.GetSuccessor(branch, way));
    while (ir_opcode(first) == IR_PHI) {
        first = llvm.GetNextInstruction(first);
    }
    ir_builder builder = ir_builder_before(first);
    ir_build_call(builder, FERRY_PTX_PROBE, llvm.VoidTypeInContext(context), &number, 1);
    llvm.DisposeBuilder(builder);
}

static void mark_selects(marker *self, ir_block block)
{
    IR_EACH_IN_BLOCK (instruction, block) {
        if (ir_opcode(instruction) != IR_SELECT || !ferry_unit_is_users(self->unit, instruction)) {
            continue;
        }
        ir_value arguments[3] = {llvm.GetOperand(instruction, 0)};
        arguments[1] = number_way(self, instruction, 0);
        arguments[2] = number_way(self, instruction, 1);
        ir_builder builder = ir_builder_before(instruction);
        ir_build_call(builder, FERRY_PROBE_EITHER, llvm.VoidTypeInContext(self->unit->context),
                      arguments, FERRY_COUNT_OF(arguments));
        llvm.DisposeBuilder(builder);
    }
}

static void mark_function(marker *self, ir_value function)
{
    find_doomed(self, function);
    IR_EACH_BLOCK (block, function) {
        if (!ir_map_get(&self->doomed, block)) {
            mark_selects(self, block);
        }
        ir_value end = llvm.GetBasicBlockTerminator(block);
        if (count_live_ways(self, end) < 2 || !ferry_unit_is_users(self->unit, end)) {
            continue;
        }
        for (unsigned way = 0; way < llvm.GetNumSuccessors(end); way++) {
            if (!ir_map_get(&self->doomed, llvm.GetSuccessor(end, way))) {
                mark_way(self, end, way);
            }
        }
    }
    ferry_hashmap_free(&self->numbers);
    ferry_hashmap_free(&self->doomed);
}

ferry_status ferry_compile_mark_branches(ferry_unit *unit, ferry_strings *places)
{
    /* Each way then begins with a block of its own. */
    ferry_status status = ferry_unit_run(unit, unit->module, "function(break-crit-edges)");
    IR_EACH (function, status == FERRY_OK ? llvm.GetFirstFunction(unit->module) : NULL,
             llvm.GetNextFunction) {
        mark_function(&(marker){.unit = unit, .places = places}, function);
    }
    return status;
}
