/* An index is widened for its bounds check, where it may still be negative. A copy at each later
 * use lets LLVM see that there it is not, which halves the cost of multiplying it.
 *
 *     wide = sext i                        wide = sext i
 *     check(wide >= n)             =>      check(wide >= n)
 *     offset = wide * stride               offset = (sext i) * stride
 *
 * A copy has the original's value and no flag. It goes later than the original, never earlier, so
 * what LLVM then infers of it holds only behind the checks that it follows. */
#include "compile/unit.h"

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
