/* Keeps the time of a build in step with the length of its kernels.
 *
 * A few of LLVM's passes compare each instruction of a function with all those before it. Once a
 * function is long, they get a limit or are left out. One of them removes checks that cannot fail.
 * The others run after fusion, and rewrite addresses. LLVM's options hold for a whole module, so
 * the longest function decides. */
#include "compile/unit.h"

enum {
    LONG_FUNCTION = 4000 /* instructions */
};

bool ferry_has_long_function(ir_module module)
{
    IR_EACH_FUNCTION (function, module) {
        size_t length = 0;
        IR_EACH_INSTRUCTION (instruction, function) {
            if (++length > LONG_FUNCTION) {
                return true;
            }
        }
    }
    return false;
}

ferry_status ferry_effort_limit_proofs(ferry_unit *unit)
{
    if (ferry_has_long_function(unit->module)) {
        ferry_llvm_option("-constraint-elimination-max-rows=64");
    }
    return FERRY_OK;
}

/* LLVM 21 ignores -opt-disable. Its slsr has a limit of its own. */
ferry_status ferry_effort_limit_back_end(ferry_unit *unit)
{
    if (ferry_has_long_function(unit->module)) {
        ferry_llvm_option("-opt-disable=slsr,nary-reassociate");
        ferry_llvm_option("-memdep-block-scan-limit=16");
        ferry_llvm_option("-memdep-block-number-limit=16");
    }
    return FERRY_OK;
}
