/* Maths functions of constants. nvcc works out some with the host's maths library, in double and
 * under every float policy, once it has inlined the code and before it unrolls loops. So does this:
 *
 *     call double @__nv_log(double 2.0)    =>    0.6931471805599453
 *
 * How much of any other call of constants folds away depends on LLVM's version, and would change
 * what is fused round it. So such a call's argument is hidden until the sums are in order. */
#include "compile/unit.h"

#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <string.h>

#define LIBDEVICE "__nv_"

static const struct {
    const char *name;
    double (*of_one)(double);
    double (*of_two)(double, double);
} folded[] = {
    {"floor", floor, NULL}, {"ceil", ceil, NULL},   {"round", round, NULL}, {"sqrt", sqrt, NULL},
    {"exp", exp, NULL},     {"exp2", exp2, NULL},   {"log", log, NULL},     {"log10", log10, NULL},
    {"sin", sin, NULL},     {"cos", cos, NULL},     {"tan", tan, NULL},     {"asin", asin, NULL},
    {"acos", acos, NULL},   {"atan", atan, NULL},   {"sinh", sinh, NULL},   {"cosh", cosh, NULL},
    {"tanh", tanh, NULL},   {"atan2", NULL, atan2}, {"pow", NULL, pow},     {"fmod", NULL, fmod},
};

/* Each of these is one instruction, which every LLVM folds. */
static const char *const simple[] = {"fabs", "copysign", "fma", "floor", "ceil", "trunc", "rint"};

/* Whether `call` is of libdevice's function `name`, for either type. */
static bool calls(ir_value call, const char *name)
{
    const char *callee = ir_callee(call) + strlen(LIBDEVICE);
    return ferry_starts_with(callee, name) &&
           strcmp(callee + strlen(name), ir_is_float(call) ? "f" : "") == 0;
}

static bool is_maths(ir_value instruction)
{
    return ferry_starts_with(ir_callee(instruction), LIBDEVICE) &&
           llvm.GetNumArgOperands(instruction) > 0;
}

static unsigned count_constants(ir_value call)
{
    unsigned count = 0;
    for (unsigned i = 0; i < llvm.GetNumArgOperands(call); i++) {
        count += llvm.IsAConstantFP(llvm.GetOperand(call, i)) &&
                 llvm.TypeOf(llvm.GetOperand(call, i)) == llvm.TypeOf(call);
    }
    return count;
}

static double argument_of(ir_value call, unsigned index)
{
    int inexact;
    return llvm.ConstRealGetDouble(llvm.GetOperand(call, index), &inexact);
}

/* Like nvcc, it leaves a call that overflows, underflows or is outside its domain. */
static bool fold(ir_value call)
{
    unsigned count = llvm.GetNumArgOperands(call);
    size_t i = 0;
    while (i < FERRY_COUNT_OF(folded) && !calls(call, folded[i].name)) {
        i++;
    }
    if (i == FERRY_COUNT_OF(folded) || count != (folded[i].of_one ? 1 : 2) ||
        count_constants(call) != count) {
        return false;
    }
    double x = argument_of(call, 0);
    double y = argument_of(call, count - 1);
    errno = 0;
    feclearexcept(FE_ALL_EXCEPT);
    double result = folded[i].of_one ? folded[i].of_one(x) : folded[i].of_two(x, y);
    if (errno || fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT) || !isfinite(x) || !isfinite(y)) {
        return false;
    }
    ir_replace(call, llvm.ConstReal(llvm.TypeOf(call), result));
    return true;
}

static void hide_argument(ir_value call)
{
    bool wanted = count_constants(call) == llvm.GetNumArgOperands(call);
    for (size_t i = 0; i < FERRY_COUNT_OF(simple); i++) {
        wanted &= !calls(call, simple[i]);
    }
    if (wanted) {
        ir_builder builder = ir_builder_before(call);
        llvm.SetOperand(call, 0, ferry_reading_build(builder, llvm.GetOperand(call, 0), 0));
        llvm.DisposeBuilder(builder);
    }
}

ferry_status ferry_constants_fold(ferry_unit *unit)
{
    ferry_status status = FERRY_OK;
    for (bool changed = true; changed && status == FERRY_OK;) {
        changed = false;
        IR_EACH_FUNCTION (function, unit->module) {
            IR_EACH_INSTRUCTION (call, function) {
                changed |= is_maths(call) && fold(call);
            }
        }
        status = changed ? ferry_unit_run(unit, unit->module, "function(instsimplify)") : status;
    }
    IR_EACH_FUNCTION (function, unit->module) {
        IR_EACH_INSTRUCTION (call, function) {
            if (is_maths(call)) {
                hide_argument(call);
            }
        }
    }
    return status;
}
