/* Chooses how far to unroll gathers: loops of one block that load through an index that they load.
 * Their speed depends on how many loads are in flight. ptxas unrolls a plain one up to 16 times,
 * and does best when given 4, as by nvcc. It leaves a loop with a check in it as it is. Other loops
 * that load get nvcc's 4 too, where they are too long for LLVM.
 *
 *     loop:                                    loop:
 *         j = load index[k]            =>          the same
 *         check(j >= n), load a[j]
 *         br more, loop, done                      br more, loop, done, !llvm.loop.unroll.count 8
 *
 * This pass moves no code. It only leaves a hint, and never in the place of the user's. LLVM's
 * unroller keeps each round's checks and loads in order, and adds no branch round a barrier.
 *
 * A short loop that loads WMMA fragments from a buffer is unrolled 4 times too, as by nvcc. */
#include "compile/llvm/flow.h"
#include "compile/unit.h"

#include <string.h>

enum {
    PLAIN_COUNT = 4,
    CHECKED_COUNT = 8,
    MOST_TENSOR_OPERATIONS = 6,
    LONGEST_GATHER = 40, /* instructions; copies of a longer one would cost too many registers */
    SHORTEST_LEFT = 24,  /* LLVM makes 4 or 8 copies of a shorter loop */
    LONGEST_LOOP = 128,
    DIVISION_LENGTH = 32
};

/* ptxas makes many instructions of a division or a root. */
static size_t length_of(ir_value instruction)
{
    unsigned opcode = ir_opcode(instruction);
    const char *callee = ir_callee(instruction);
    bool is_long = (opcode >= IR_UDIV && opcode <= IR_FREM) || strstr(callee, "div") ||
                   strstr(callee, "sqrt") || strstr(callee, "rcp");
    return is_long ? DIVISION_LENGTH : 1;
}

/* 0 for a loop that is left to LLVM. */
static unsigned choose_count(ir_block body)
{
    ir_map loaded = {0};  /* what is computed from this round's loads */
    ir_map varying = {0}; /* from round to round; the rest will be hoisted */
    size_t length = 0;
    size_t repeated = 0;
    bool gathers = false;
    bool checks = false;
    bool loads = false;
    bool is_plain = true;
    IR_EACH_IN_BLOCK (instruction, body) {
        bool is_load = ir_opcode(instruction) == IR_LOAD;
        bool depends = ir_map_has_operand(&loaded, instruction);
        ir_map_set(&loaded, instruction, is_load || depends);
        gathers |= is_load && depends;
        checks |= ferry_is_check(instruction);
        bool varies = ir_opcode(instruction) == IR_PHI || ir_map_has_operand(&varying, instruction);
        ir_map_set(&varying, instruction, varies);
        loads |= is_load && varies && ir_has_metadata(instruction, "invariant.load");
        is_plain &= ir_opcode(instruction) != IR_CALL || ir_is_arithmetic(instruction) ||
                    ir_is_hint(instruction);
        length++;
        repeated += varies ? length_of(instruction) : 0;
    }
    ferry_hashmap_free(&loaded);
    ferry_hashmap_free(&varying);
    if (gathers) {
        return length > LONGEST_GATHER ? 0 : checks ? CHECKED_COUNT : PLAIN_COUNT;
    }
    return loads && is_plain && repeated >= SHORTEST_LEFT && repeated <= LONGEST_LOOP ? PLAIN_COUNT
                                                                                      : 0;
}

static bool is_own_successor(const ferry_llvm_flow *flow, size_t block)
{
    bool found = false;
    for (size_t i = 0; i < flow->next[block].count; i++) {
        found |= flow->next[block].items[i] == block;
    }
    return found;
}

ferry_status ferry_unroll_gathers(ferry_unit *unit)
{
    IR_EACH_FUNCTION (function, unit->module) {
        if (llvm.IsDeclaration(function)) {
            continue;
        }
        ferry_llvm_flow flow;
        ferry_llvm_flow_read(function, &flow);
        for (size_t i = 0; i < flow.reached; i++) {
            size_t block = flow.order[i];
            bool hinted =
                ir_has_metadata(llvm.GetBasicBlockTerminator(flow.blocks[block]), "llvm.loop");
            unsigned count =
                is_own_successor(&flow, block) && !hinted ? choose_count(flow.blocks[block]) : 0;
            if (count) {
                ferry_llvm_flow_hint(&flow, block, "llvm.loop.unroll.count", count,
                                     count == PLAIN_COUNT);
            }
        }
        ferry_llvm_flow_free(&flow);
    }
    return FERRY_OK;
}

/* Whether it loads fragments from global memory, and all that waits for other lanes is such work.
 */
static bool streams_fragments(ir_block body)
{
    size_t operations = 0;
    bool loads = false, plain = true;
    IR_EACH_IN_BLOCK (instruction, body) {
        bool is_tensor = ir_is_tensor_operation(instruction);
        operations += is_tensor;
        loads |= ir_is_global_tensor_load(instruction);
        plain &= ir_opcode(instruction) != IR_CALL || is_tensor || ir_is_arithmetic(instruction) ||
                 ir_is_hint(instruction) || ferry_is_check(instruction);
    }
    return loads && plain && operations <= MOST_TENSOR_OPERATIONS;
}

/* LLVM gives no remainder to a loop that is convergent, since lanes with different counts would
 * then part. Here a warp's lanes have one count, so the mark comes off while this loop is unrolled.
 */
ferry_status ferry_unroll_fragments(ferry_unit *unit)
{
    ferry_status status = FERRY_OK;
    for (size_t k = 0; k < unit->manifest.kernel_count && status == FERRY_OK; k++) {
        ir_value entry = ferry_unit_entry(unit, k);
        ferry_llvm_flow flow;
        ferry_llvm_flow_read(entry, &flow);
        bool found = false;
        for (size_t block = 0; block < flow.count; block++) {
            if (!is_own_successor(&flow, block) || !streams_fragments(flow.blocks[block])) {
                continue;
            }
            found = true;
            if (!ferry_llvm_flow_hint_of(&flow, block)) {
                ferry_llvm_flow_hint(&flow, block, "llvm.loop.unroll.count", PLAIN_COUNT, true);
            }
            IR_EACH_IN_BLOCK (call, flow.blocks[block]) {
                if (ir_is_tensor_operation(call)) {
                    ir_remove_attribute(call, IR_WHOLE_FUNCTION, "convergent");
                }
            }
        }
        ferry_llvm_flow_free(&flow);
        status = found ? ferry_unit_run_on(unit, entry, "loop-unroll<runtime>") : status;
        IR_EACH (call, found ? ir_first(entry) : NULL, ir_next) {
            if (ir_is_tensor_operation(call)) {
                ir_add_attribute(call, IR_WHOLE_FUNCTION, "convergent");
            }
        }
    }
    return status;
}
