/* Unrolls the loops over axes in the ferry crate's own functions, before those are inlined.
 *
 *     for d in 0..2 { axes[d].check(place[d]) }    =>    axes[0].check(place[0])
 *                                                        axes[1].check(place[1])
 *
 * Each access to a field would otherwise bring three loops into the kernel, and LLVM looks at the
 * whole kernel for each loop that it unrolls. These functions hold no barrier and no float
 * arithmetic, so neither the check of uniformity nor fusion can tell.
 *
 * LLVM removes fewer checks from the result, so this is done only for long kernels. */
#include "compile/unit.h"

#include <stdlib.h>

static bool is_about_axes(ir_value function)
{
    ferry_text path = {0};
    ir_demangle(ir_name(function), &path);
    bool found = ferry_starts_with(ferry_text_view(&path), "ferry::layout::axes::") ||
                 ferry_starts_with(ferry_text_view(&path), "ferry::field::");
    free(path.data);
    return found && !llvm.IsDeclaration(function);
}

ferry_status ferry_unroll_axes(ferry_unit *unit)
{
    if (!ferry_has_long_function(unit->module)) {
        return FERRY_OK;
    }
    ferry_status status = FERRY_OK;
    IR_EACH_FUNCTION (function, unit->module) {
        if (status != FERRY_OK || !is_about_axes(function)) {
            continue;
        }
        /* LLVM leaves a loop alone while it may yet inline a call in it. Flattening undoes this. */
        IR_EACH_INSTRUCTION (call, function) {
            if (ir_opcode(call) == IR_CALL && !ferry_starts_with(ir_callee(call), "llvm.")) {
                ir_add_attribute(call, IR_WHOLE_FUNCTION, "noinline");
            }
        }
        /* For each variable that is set twice, sroa too would look at the whole kernel. */
        status = ferry_unit_run_on(unit, function,
                                   "sroa,instsimplify," FERRY_KEEP_BRANCHES
                                   ",loop(loop-rotate,loop-unroll-full),instsimplify,dse");
    }
    return status;
}
