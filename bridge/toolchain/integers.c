/* Spares Rust's integers the instructions that C++'s do not need. */
#include "toolchain/unit.h"

/* An index is widened for its bounds check, where it may still be negative. A copy at each later
 * use lets LLVM see that there it is not, which halves the cost of multiplying it. */
ferry_status ferry_integers_widen_late(ferry_unit *unit)
{
    IR_EACH_FUNCTION (function, unit->module) {
        IR_EACH_INSTRUCTION (user, function) {
            for (int i = 0; i < llvm.GetNumOperands(user) && ir_is_arithmetic(user); i++) {
                ir_value wide = llvm.GetOperand(user, (unsigned)i);
                if (ir_opcode(wide) == IR_SEXT &&
                    llvm.GetInstructionParent(wide) != llvm.GetInstructionParent(user)) {
                    ir_builder builder = ir_builder_before(user);
                    ir_value copy = llvm.InstructionClone(wide);
                    llvm.InsertIntoBuilder(builder, copy);
                    llvm.SetOperand(user, (unsigned)i, copy);
                    llvm.DisposeBuilder(builder);
                }
            }
        }
    }
    return FERRY_OK;
}

/* The GPU's own conversions saturate, as Rust's `as` must. Only one of each sign also makes NaN 0.
 */
static const struct {
    const char *generic;
    const char *native;
    bool zeroes_nan;
} conversions[] = {
    {"llvm.fptosi.sat.i32.f32", "llvm.nvvm.f2i.rz", true},
    {"llvm.fptoui.sat.i32.f32", "llvm.nvvm.f2ui.rz", true},
    {"llvm.fptosi.sat.i32.f64", "llvm.nvvm.d2i.rz", false},
    {"llvm.fptoui.sat.i32.f64", "llvm.nvvm.d2ui.rz", false},
    {"llvm.fptosi.sat.i64.f32", "llvm.nvvm.f2ll.rz", false},
    {"llvm.fptoui.sat.i64.f32", "llvm.nvvm.f2ull.rz", false},
    {"llvm.fptosi.sat.i64.f64", "llvm.nvvm.d2ll.rz", false},
    {"llvm.fptoui.sat.i64.f64", "llvm.nvvm.d2ull.rz", false},
};

static void convert_natively(ir_value call, const char *native, bool zeroes_nan)
{
    ir_builder builder = ir_builder_before(call);
    ir_value real = llvm.GetOperand(call, 0);
    ir_value integer = ir_build_call(builder, native, llvm.TypeOf(call), &real, 1);
    if (!zeroes_nan) {
        integer = llvm.BuildSelect(builder, llvm.BuildFCmp(builder, IR_ORDERED, real, real, ""),
                                   integer, llvm.ConstInt(llvm.TypeOf(call), 0, false), "");
    }
    ir_replace(call, integer);
    llvm.DisposeBuilder(builder);
}

ferry_status ferry_integers_convert(ferry_unit *unit)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(conversions); i++) {
        ir_value generic = llvm.GetNamedFunction(unit->module, conversions[i].generic);
        IR_EACH (use, generic ? llvm.GetFirstUse(generic) : NULL, llvm.GetNextUse) {
            convert_natively(llvm.GetUser(use), conversions[i].native, conversions[i].zeroes_nan);
        }
    }
    return FERRY_OK;
}
