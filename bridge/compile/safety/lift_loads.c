/* Starts an unordered load from a buffer before the stores to shared memory that precede it. ptxas
 * does that for a plain load, but keeps relaxed accesses in their order, so this one would wait for
 * the loads that those stores need.
 *
 *     x = load a[i]                            x = load a[i]
 *     store x, tile[t]                         check(j >= n)
 *     check(j >= n)                =>          y = load unordered b[j]
 *     y = load unordered b[j]                  store x, tile[t]
 *
 * Every check on the way goes up too, in its order and with what it needs. So nothing moves above a
 * check, and a check only above stores and loads. */
#include "compile/unit.h"

#include <stdlib.h>

enum {
    FARTHEST = 256 /* instructions */
};

/* The host cannot pass a pointer to shared memory. */
static bool is_from_host(ir_value pointer)
{
    ir_value base = ir_base(pointer);
    return ir_opcode(base) == IR_LOAD ? ir_is_byval(ir_base(llvm.GetOperand(base, 0)))
                                      : llvm.IsAArgument(base) && !ir_is_byval(base);
}

static void need_operands(ir_map *needed, ir_value instruction)
{
    for (int i = 0; i < llvm.GetNumOperands(instruction); i++) {
        ir_map_set(needed, llvm.GetOperand(instruction, (unsigned)i), true);
    }
}

static void lift(ir_value load)
{
    ir_map needed = {0};
    ir_list moving = {0}; /* from the last to the first */
    size_t count = 0;     /* of those that are after `store` */
    ir_value store = NULL;
    ir_list_add(&moving, load);
    need_operands(&needed, load);
    ir_value at = llvm.GetPreviousInstruction(load);
    for (size_t i = 0; at && i < FARTHEST; i++, at = llvm.GetPreviousInstruction(at)) {
        bool is_needed = ir_map_get(&needed, at);
        if (ferry_is_check(at) || (is_needed && ir_is_arithmetic(at))) {
            ir_list_add(&moving, at);
            need_operands(&needed, at);
        } else if (ir_is_unordered_store(at) &&
                   ir_shared_variable(ir_base(llvm.GetOperand(at, 1)))) {
            store = at;
            count = moving.count;
        } else if (is_needed ||
                   !(ir_is_arithmetic(at) || ir_is_hint(at) || ir_is_unordered_load(at))) {
            break;
        }
    }
    while (count > 0) {
        ir_builder builder = ir_builder_before(store);
        ir_move(moving.items[--count], builder);
        llvm.DisposeBuilder(builder);
    }
    free(moving.items);
    ferry_hashmap_free(&needed);
}

ferry_status ferry_compile_lift_loads(ferry_unit *unit)
{
    for (size_t i = 0; i < unit->manifest.kernel_count; i++) {
        IR_EACH_INSTRUCTION (load, ferry_unit_entry(unit, i)) {
            if (ir_is_unordered_load(load) && !ir_is_plain_load(load) &&
                is_from_host(llvm.GetOperand(load, 0))) {
                lift(load);
            }
        }
    }
    return FERRY_OK;
}
