/* Compares an index of 32 bits with a parameter of 64 in 32 bits, which takes a GPU one instruction
 * and not three. Such a parameter is mostly the length of a `#[len(rest)]` buffer.
 *
 *                                          low = trunc n                      ; once, at the start
 *                                          limit = sext low == n ? low : 2^31
 *     wide = sext i                =>      ...
 *     failed = wide >=u n                  failed = i >=u limit
 *
 * If n is the extension of its low half, the two comparisons are the same. Any other n lies above
 * the extension of every index that is not negative, and below that of every other, as 2^31 does.
 */
#include "compile/unit.h"

static ir_value limit_of(ir_value function, ir_value parameter, ir_type narrow)
{
    ir_builder builder = ir_builder_before(ir_first(function));
    ir_value low = llvm.BuildCast(builder, IR_TRUNC, parameter, narrow, "");
    ir_value extended = llvm.BuildCast(builder, IR_SEXT, low, llvm.TypeOf(parameter), "");
    ir_value fits = llvm.BuildICmp(builder, IR_EQ, extended, parameter, "");
    ir_value limit =
        llvm.BuildSelect(builder, fits, low, llvm.ConstInt(narrow, 1U << 31, false), "limit");
    llvm.DisposeBuilder(builder);
    return limit;
}

/* The i32 that a comparison sets against the parameter, as `index < n` or its negation; or NULL. */
static ir_value index_of(ir_value user, ir_value parameter, unsigned *side)
{
    unsigned predicate = ir_opcode(user) == IR_ICMP ? llvm.GetICmpPredicate(user) : IR_EQ;
    if (predicate < IR_UGT || predicate > IR_ULE) {
        return NULL;
    }
    *side = predicate == IR_UGT || predicate == IR_ULE;
    ir_value wide = llvm.GetOperand(user, *side);
    if (llvm.GetOperand(user, !*side) != parameter || ir_opcode(wide) != IR_SEXT) {
        return NULL;
    }
    ir_value index = llvm.GetOperand(wide, 0);
    return llvm.GetIntTypeWidth(llvm.TypeOf(index)) == 32 ? index : NULL;
}

static void narrow(ir_value function, ir_value parameter)
{
    ir_value limit = NULL;
    IR_EACH_USE (use, parameter) {
        unsigned side;
        ir_value comparison = llvm.GetUser(use), operands[2];
        ir_value index = index_of(comparison, parameter, &side);
        if (index) {
            limit = limit ? limit : limit_of(function, parameter, llvm.TypeOf(index));
            operands[side] = index;
            operands[!side] = limit;
            ir_builder builder = ir_builder_before(comparison);
            llvm.ReplaceAllUsesWith(comparison,
                                    llvm.BuildICmp(builder, llvm.GetICmpPredicate(comparison),
                                                   operands[0], operands[1], ""));
            llvm.DisposeBuilder(builder);
        }
    }
}

ferry_status ferry_checks_narrow(ferry_unit *unit)
{
    IR_EACH_FUNCTION (function, unit->module) {
        for (unsigned i = 0; i < llvm.CountParams(function); i++) {
            ir_value parameter = llvm.GetParam(function, i);
            if (llvm.GetTypeKind(llvm.TypeOf(parameter)) == IR_INTEGER_TYPE) {
                narrow(function, parameter);
            }
        }
    }
    return FERRY_OK;
}
