/* Division under the fast policy, as nvcc has it. Each division of f32 values is approximate from
 * the start, as an intrinsic: LLVM's passes would drop a flag that said so.
 *
 *     fdiv float %x, %y       =>    div.approx.ftz.f32
 *     fdiv float 1.0, %y      =>    rcp.approx.ftz.f32
 *     fdiv float 1.0, sqrt    =>    rsqrt.approx.ftz.f32
 *     fdiv float 1.0, 3.0     =>    the nearest float */
#include "compile/unit.h"

#include <string.h>

#define DIVIDE "llvm.nvvm.div.approx.ftz.f"

static bool is_quotient(ir_value value)
{
    return strcmp(ir_callee(value), DIVIDE) == 0;
}

/* 0 for what is not a constant. */
static double constant_operand(ir_value quotient, unsigned side)
{
    ir_value operand = llvm.GetOperand(quotient, side);
    int inexact;
    return llvm.IsAConstantFP(operand) ? llvm.ConstRealGetDouble(operand, &inexact) : 0;
}

void ferry_quotient_approximate(ir_value division)
{
    ir_replace_by_call(division, DIVIDE, 2);
}

bool ferry_quotient_is_product(ir_value value)
{
    return is_quotient(value) && __builtin_fabs(constant_operand(value, 0)) != 1 &&
           __builtin_fabs(constant_operand(value, 1)) != 1;
}

static bool fold_constants(ir_value function)
{
    bool folded = false;
    IR_EACH_INSTRUCTION (call, function) {
        if (is_quotient(call) && llvm.IsAConstantFP(llvm.GetOperand(call, 0)) &&
            llvm.IsAConstantFP(llvm.GetOperand(call, 1))) {
            ir_builder builder = ir_builder_before(call);
            ir_replace(call, llvm.BuildBinOp(builder, IR_FDIV, llvm.GetOperand(call, 0),
                                             llvm.GetOperand(call, 1), ""));
            llvm.DisposeBuilder(builder);
            folded = true;
        }
    }
    return folded;
}

ferry_status ferry_quotients_fold(ferry_unit *unit)
{
    ferry_status status = FERRY_OK;
    for (bool folded = true; folded && status == FERRY_OK;) {
        folded = false;
        IR_EACH_FUNCTION (function, unit->module) {
            folded |= ferry_is_fast(function) && fold_constants(function);
        }
        status = folded ? ferry_unit_run(unit, unit->module, "function(instsimplify)") : status;
    }
    return status;
}

static void take_reciprocal(ir_value quotient)
{
    ir_value divisor = llvm.GetOperand(quotient, 1);
    bool is_root = strcmp(ir_callee(divisor), "llvm.nvvm.sqrt.approx.ftz.f") == 0;
    ir_value operand = is_root ? llvm.GetOperand(divisor, 0) : divisor;
    ir_builder builder = ir_builder_before(quotient);
    ir_replace(quotient, ir_build_call(builder,
                                       is_root ? "llvm.nvvm.rsqrt.approx.ftz.f"
                                               : "llvm.nvvm.rcp.approx.ftz.f",
                                       llvm.TypeOf(quotient), &operand, 1));
    llvm.DisposeBuilder(builder);
}

/* An fdiv of f32 values is now one of f64 values that LLVM has narrowed, which nvcc does not. */
static void widen(ferry_unit *unit, ir_value division)
{
    ir_builder builder = ir_builder_before(division);
    ir_type wide = llvm.DoubleTypeInContext(unit->context);
    ir_value dividend = llvm.BuildCast(builder, IR_FPEXT, llvm.GetOperand(division, 0), wide, "");
    ir_value divisor = llvm.BuildCast(builder, IR_FPEXT, llvm.GetOperand(division, 1), wide, "");
    ir_value quotient = llvm.BuildBinOp(builder, IR_FDIV, dividend, divisor, "");
    ir_replace(division, llvm.BuildCast(builder, IR_FPTRUNC, quotient, llvm.TypeOf(division), ""));
    llvm.DisposeBuilder(builder);
}

ferry_status ferry_quotients_lower(ferry_unit *unit)
{
    ferry_status status = ferry_quotients_fold(unit);
    IR_EACH_FUNCTION (function, unit->module) {
        IR_EACH (instruction, ferry_is_fast(function) ? ir_first(function) : NULL, ir_next) {
            if (is_quotient(instruction) && constant_operand(instruction, 0) == 1) {
                take_reciprocal(instruction);
            } else if (ir_opcode(instruction) == IR_FDIV && ir_is_float(instruction)) {
                widen(unit, instruction);
            }
        }
    }
    return status;
}
