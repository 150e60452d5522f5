/* Casts between floats and integers. One of up to 64 bits becomes the GPU's own instruction. LLVM
 * would call a library for a wider one, so that becomes a call of device.ll.
 *
 *     llvm.fptosi.sat.i32.f32     =>    llvm.nvvm.f2i.rz
 *     uitofp i128 %n to double    =>    ferry.u128_to_f64 */
#include "compile/unit.h"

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

/* Rounding to an integer keeps a NaN and makes none. If only the conversion uses its result, ptxas
 * makes one instruction of the two. */
static ir_value before_rounding(ir_value real)
{
    static const char *const roundings[] = {"llvm.floor.", "llvm.ceil.", "llvm.trunc.",
                                            "llvm.rint.", "llvm.roundeven."};
    for (size_t i = 0; i < FERRY_COUNT_OF(roundings); i++) {
        if (ferry_starts_with(ir_callee(real), roundings[i])) {
            return llvm.GetOperand(real, 0);
        }
    }
    return real;
}

static void convert_natively(ir_value call, const char *native, bool zeroes_nan)
{
    ir_builder builder = ir_builder_before(call);
    ir_value real = llvm.GetOperand(call, 0);
    ir_value integer = ir_build_call(builder, native, llvm.TypeOf(call), &real, 1);
    if (!zeroes_nan) {
        real = before_rounding(real);
        integer = llvm.BuildSelect(builder, llvm.BuildFCmp(builder, IR_ORDERED, real, real, ""),
                                   integer, llvm.ConstInt(llvm.TypeOf(call), 0, false), "");
    }
    ir_replace(call, integer);
    llvm.DisposeBuilder(builder);
}

static bool is_wide(ir_value value)
{
    ir_type type = llvm.TypeOf(value);
    return llvm.GetTypeKind(type) == IR_INTEGER_TYPE && llvm.GetIntTypeWidth(type) > 64;
}

static void convert_to_wide(ferry_unit *unit, ir_value cast, bool is_signed)
{
    ir_builder builder = ir_builder_before(cast);
    ir_value real = llvm.BuildCast(builder, IR_FPEXT, llvm.GetOperand(cast, 0),
                                   llvm.DoubleTypeInContext(unit->context), "");
    ir_value integer = ir_build_call(builder, is_signed ? "ferry.f64_to_i128" : "ferry.f64_to_u128",
                                     llvm.IntTypeInContext(unit->context, 128), &real, 1);
    ir_replace(cast, llvm.BuildIntCast2(builder, integer, llvm.TypeOf(cast), is_signed, ""));
    llvm.DisposeBuilder(builder);
}

static void convert_from_wide(ferry_unit *unit, ir_value cast, bool is_signed)
{
    ir_builder builder = ir_builder_before(cast);
    ir_type wide = llvm.IntTypeInContext(unit->context, 128);
    ir_value integer = llvm.BuildIntCast2(builder, llvm.GetOperand(cast, 0), wide, is_signed, "");
    ir_value zero = llvm.ConstInt(wide, 0, false);
    ir_value natural = is_signed ? llvm.BuildICmp(builder, IR_SGE, integer, zero, "") : NULL;
    if (natural) {
        integer = llvm.BuildSelect(builder, natural, integer,
                                   llvm.BuildBinOp(builder, IR_SUB, zero, integer, ""), "");
    }
    ir_value real =
        ir_build_call(builder, ir_is_float(cast) ? "ferry.u128_to_f32" : "ferry.u128_to_f64",
                      llvm.TypeOf(cast), &integer, 1);
    if (natural) {
        real = llvm.BuildSelect(builder, natural, real, llvm.BuildFNeg(builder, real, ""), "");
    }
    ir_replace(cast, real);
    llvm.DisposeBuilder(builder);
}

static void convert_if_wide(ferry_unit *unit, ir_value cast)
{
    unsigned opcode = ir_opcode(cast);
    bool to_signed = opcode == IR_FPTOSI || ferry_starts_with(ir_callee(cast), "llvm.fptosi.sat.");
    bool to_unsigned =
        opcode == IR_FPTOUI || ferry_starts_with(ir_callee(cast), "llvm.fptoui.sat.");
    if ((to_signed || to_unsigned) && is_wide(cast)) {
        convert_to_wide(unit, cast, to_signed);
    } else if ((opcode == IR_SITOFP || opcode == IR_UITOFP) && is_wide(llvm.GetOperand(cast, 0))) {
        convert_from_wide(unit, cast, opcode == IR_SITOFP);
    }
}

ferry_status ferry_casts_lower(ferry_unit *unit)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(conversions); i++) {
        ir_value generic = llvm.GetNamedFunction(unit->module, conversions[i].generic);
        IR_EACH (use, generic ? llvm.GetFirstUse(generic) : NULL, llvm.GetNextUse) {
            convert_natively(llvm.GetUser(use), conversions[i].native, conversions[i].zeroes_nan);
        }
    }
    IR_EACH_FUNCTION (function, unit->module) {
        IR_EACH_INSTRUCTION (instruction, function) {
            convert_if_wide(unit, instruction);
        }
    }
    return FERRY_OK;
}
