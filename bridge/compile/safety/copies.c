/* Proves that each asynchronous copy of safe code goes between the right kinds of memory.
 *
 *     ferry.copy_source(b + i)        is accepted if b is a read-only buffer
 *     ferry.copy_target(s + i)        is accepted if s is from shared! or block::dynamic_shared
 *
 * A copy outlives the borrows that it was given, and a reference does not say which state space it
 * is in. A read-only buffer is global memory that stays as it is. Those two kinds of shared memory
 * are only ever reached as Unordered, which a tile or a local variable is just for the length of a
 * borrow.
 *
 * This runs while a tile is still a call, and removes the markers. */
#include "compile/unit.h"

#include <string.h>

enum {
    WIDEST_COPY = 16
};

/* Whether a pointer starts in unordered shared memory. It aligns that for any copy. */
static bool admit_target(ir_value origin)
{
    ir_value variable = ir_shared_variable(origin);
    if (variable && llvm.GetAlignment(variable) < WIDEST_COPY) {
        llvm.SetAlignment(variable, WIDEST_COPY);
    }
    return ferry_unordered_is_shared(origin);
}

/* Why a marker's pointer is refused, or NULL. */
static const char *objection(ferry_unit *unit, ir_value call, bool is_source)
{
    ir_value function = ir_function_of(call);
    ir_value pointer = llvm.GetOperand(call, 0);
    if (is_source) {
        const ferry_kernel *kernel = ferry_starts_with(ir_name(function), FERRY_ENTRY_PREFIX)
                                         ? ferry_unit_kernel_of(unit, function)
                                         : NULL;
        return kernel && ferry_is_read_only(kernel, function, pointer)
                   ? NULL
                   : "this asynchronous copy may not be from a read-only buffer\n"
                     "  Copy from a part of one of the kernel's &[T] parameters.";
    }
    bool shared = ir_all_origins(pointer, admit_target);
    return shared ? NULL
                  : "this asynchronous copy may not be to unordered shared memory\n"
                    "  Copy to a part of what shared! or block::dynamic_shared gives.";
}

ferry_status ferry_copies_check(ferry_unit *unit)
{
    IR_EACH_FUNCTION (function, unit->module) {
        const char *refused = NULL;
        IR_EACH_INSTRUCTION (call, function) {
            bool is_source = strcmp(ir_callee(call), FERRY_COPY_SOURCE) == 0;
            if (!is_source && strcmp(ir_callee(call), FERRY_COPY_TARGET) != 0) {
                continue;
            }
            if (!refused && (refused = objection(unit, call, is_source))) {
                ferry_unit_refuse(unit, call, "%s", refused);
            }
            llvm.InstructionEraseFromParent(call);
        }
    }
    return FERRY_OK;
}
