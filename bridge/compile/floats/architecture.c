/* Tells a kernel which architecture it is built for, as __CUDA_ARCH__ tells C++. Half precision
 * chooses its instructions by that.
 *
 *     %a = call i32 @ferry.architecture(i32 80)
 *     %new = icmp uge i32 %a, 90                  =>    br label %fma
 *     br i1 %new, label %add, label %fma
 *
 * It is the oldest that --arch names, else that of the kernel's original, but no older than
 * the kernel asks for. If nothing names one, it is the call's own. */
#include "compile/like/like.h"
#include "compile/unit.h"

ferry_status ferry_architecture_state(ferry_unit *unit)
{
    ir_value marker = llvm.GetNamedFunction(unit->module, "ferry.architecture");
    if (!marker) {
        return FERRY_OK;
    }
    IR_EACH_USE (use, marker) {
        ir_value call = llvm.GetUser(use);
        const ferry_kernel *kernel = ferry_unit_kernel_of(unit, ir_function_of(call));
        ferry_choices_list *choices = kernel ? ferry_like_choices_of(unit->like, kernel) : NULL;
        unsigned architecture = unit->oldest_architecture;
        if (choices) {
            choices->uses_architecture = true;
            architecture = architecture ? architecture : choices->architecture;
        }
        if (kernel && kernel->architecture > architecture) {
            architecture = kernel->architecture;
        }
        ir_replace(call, architecture ? llvm.ConstInt(llvm.TypeOf(call), architecture, false)
                                      : llvm.GetOperand(call, 0));
    }
    return ferry_unit_run(unit, unit->module, "function(sccp,instsimplify),globaldce");
}
