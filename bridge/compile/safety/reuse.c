/* Puts a barrier before a collective only where threads may still be reading its shared memory.
 *
 *     claim(a); ...; release(a)                          ...
 *     claim(b); ...; release(b)                =>        ...
 *     claim(a); ...; release(a)                          barrier; ...
 *     barrier; claim(a); ...; release(a)                 barrier; ...
 */
#include "compile/llvm/flow.h"
#include "compile/unit.h"

#include <stdlib.h>
#include <string.h>

#define CLAIM "ferry.claim"
#define RELEASE "ferry.release"
#define BARRIER "ferry.unaligned_barrier"

typedef enum {
    NOTHING,
    BEHIND_BARRIER,
    MAY_BE_IN_USE
} finding;

/* Each is the start of an allocation, so different constants are different memory. */
static bool may_be_same(ir_value a, ir_value b)
{
    return a == b || !llvm.IsConstant(a) || !llvm.IsConstant(b);
}

/* The last thing that matters in a block, before `end`; which is NULL for the whole of it. */
static finding search_block(ir_block block, ir_value end, ir_value storage)
{
    finding last = NOTHING;
    for (ir_value at = llvm.GetFirstInstruction(block); at != end;
         at = llvm.GetNextInstruction(at)) {
        if (ir_opcode(at) != IR_CALL) {
            continue;
        }
        const char *name = ir_callee(at);
        ir_value callee = llvm.GetCalledValue(at);
        bool is_hidden =
            llvm.IsAFunction(callee) ? !llvm.IsDeclaration(callee) : !llvm.IsAInlineAsm(callee);
        if (strcmp(name, BARRIER) == 0 || strcmp(name, "ferry.barrier") == 0) {
            last = BEHIND_BARRIER;
        } else if (is_hidden ||
                   (strcmp(name, RELEASE) == 0 && may_be_same(llvm.GetOperand(at, 0), storage))) {
            last = MAY_BE_IN_USE;
        }
    }
    return last;
}

static bool is_entry(const ferry_unit *unit, ir_value function)
{
    for (size_t i = 0; i < unit->manifest.kernel_count; i++) {
        if (ferry_unit_entry(unit, i) == function) {
            return true;
        }
    }
    return false;
}

static bool needs_barrier(const ferry_unit *unit, ir_value claim)
{
    ferry_llvm_flow flow;
    ferry_llvm_flow_read(ir_function_of(claim), &flow);
    bool *is_listed = ferry_alloc(flow.count, sizeof *is_listed);
    size_t *pending = ferry_alloc(flow.count + 1, sizeof *pending), count = 0;
    pending[count++] = ferry_llvm_flow_block_of(&flow, claim);
    bool needs = !is_entry(unit, ir_function_of(claim));
    for (ir_value end = claim; count && !needs; end = NULL) {
        size_t block = pending[--count];
        finding found = search_block(flow.blocks[block], end, llvm.GetOperand(claim, 0));
        needs = found == MAY_BE_IN_USE;
        for (size_t i = 0; found == NOTHING && i < flow.previous[block].count; i++) {
            size_t before = flow.previous[block].items[i];
            if (!is_listed[before]) {
                is_listed[before] = true;
                pending[count++] = before;
            }
        }
    }
    free(pending);
    free(is_listed);
    ferry_llvm_flow_free(&flow);
    return needs;
}

ferry_status ferry_barriers_guard_reuse(ferry_unit *unit)
{
    ir_value claims = llvm.GetNamedFunction(unit->module, CLAIM);
    if (!claims) {
        return FERRY_OK;
    }
    IR_EACH_USE (use, claims) {
        ir_value claim = llvm.GetUser(use);
        if (needs_barrier(unit, claim)) {
            ir_builder builder = ir_builder_before(claim);
            ir_build_call(builder, BARRIER, llvm.VoidTypeInContext(unit->context), NULL, 0);
            llvm.DisposeBuilder(builder);
        }
        llvm.InstructionEraseFromParent(claim);
    }
    ir_value releases = llvm.GetNamedFunction(unit->module, RELEASE);
    if (releases) {
        IR_EACH_USE (use, releases) {
            llvm.InstructionEraseFromParent(llvm.GetUser(use));
        }
    }
    return FERRY_OK;
}
