/* Makes the copy of a small struct from one buffer to another a load and a store of a vector.
 *
 *     memcpy(to, from, 16)      =>      x = load <2 x i64>, from
 *                                       store x, to
 *
 * LLVM would copy it a word at a time, and wait for each load before it starts the next. This way
 * the loads go together, are as wide as the alignment allows, and can be marked as read-only. */
#include "compile/unit.h"

enum {
    MOST_WORDS = 16
};

static void split(const ferry_unit *unit, ir_value call)
{
    ir_value to = llvm.GetOperand(call, 0);
    ir_value from = llvm.GetOperand(call, 1);
    ir_value length = llvm.GetOperand(call, 2);
    /* LLVM takes a local variable apart by its fields. */
    if (ir_opcode(ir_base(to)) == IR_ALLOCA || ir_opcode(ir_base(from)) == IR_ALLOCA ||
        !llvm.IsAConstantInt(length) || !llvm.IsNull(llvm.GetOperand(call, 3))) {
        return;
    }
    uint64_t size = llvm.ConstIntGetZExtValue(length);
    uint64_t bits = size | ir_argument_alignment(call, 1) | ir_argument_alignment(call, 2) | 8;
    unsigned word = (unsigned)(bits & -bits);
    if (!size || size / word > MOST_WORDS) {
        return;
    }
    ir_type type =
        llvm.VectorType(llvm.IntTypeInContext(unit->context, 8 * word), (unsigned)(size / word));
    ir_builder builder = ir_builder_before(call);
    ir_value load = llvm.BuildLoad2(builder, type, from, "");
    llvm.SetAlignment(load, ir_argument_alignment(call, 2));
    llvm.SetAlignment(llvm.BuildStore(builder, load, to), ir_argument_alignment(call, 1));
    llvm.DisposeBuilder(builder);
    llvm.InstructionEraseFromParent(call);
}

ferry_status ferry_copies_split(ferry_unit *unit)
{
    IR_EACH_FUNCTION (function, unit->module) {
        IR_EACH_INSTRUCTION (call, function) {
            if (ferry_starts_with(ir_callee(call), "llvm.memcpy.") ||
                ferry_starts_with(ir_callee(call), "llvm.memmove.")) {
                split(unit, call);
            }
        }
    }
    return FERRY_OK;
}
