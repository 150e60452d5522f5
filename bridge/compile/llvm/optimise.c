/* The passes of LLVM's that run between ferry's own. They keep the meaning of any IR whose
 * behaviour is defined, so each of ferry's passes must leave it so. */
#include "compile/unit.h"

#define COMBINE "instcombine<no-verify-fixpoint>"
#define TIDY "simplifycfg,correlated-propagation," COMBINE

/* Like the first half of O3, but without reassociate, which would reorder the operands of sums
 * before fusion has seen them. */
#define SIMPLIFY(before_rotation)                                                                  \
    "sroa,early-cse<memssa>," TIDY ",constraint-elimination,"                                      \
    "loop-mssa(loop-instsimplify,loop-simplifycfg," before_rotation "loop-rotate,licm,"            \
    "simple-loop-unswitch)," TIDY ",loop(indvars,loop-deletion,loop-unroll-full),"                 \
    "sroa,gvn,sccp,bdce," COMBINE ",memcpyopt,dse,adce,simplifycfg"
#define SIMPLIFY_FULLY SIMPLIFY("licm<no-allowspeculation>,")

/* licm keeps an element in a register, and stores it on the way to a panic too. If only that store
 * uses a phi, LLVM rotates the loop a second time, so that its first check comes last and none can
 * be hoisted. So those stores go first, and licm waits for the rotation. */
ferry_status ferry_simplify_function(ferry_unit *unit, ir_value function)
{
    ferry_compile_drop_void_stores(function);
    return ferry_unit_run_on(unit, function, SIMPLIFY(""));
}

/* Each Option, and so each `for` loop, is a branch that sets a tag and then a branch on the tag.
 * Jump threading makes them one, but LLVM skips that pass on a GPU. So it runs here with no target,
 * and may copy only blocks that do next to nothing. */
static ferry_status thread_jumps(ferry_unit *unit)
{
    ir_machine machine = unit->machine;
    unit->machine = NULL;
    ferry_status status = ferry_unit_run(
        unit, unit->module, "function(sroa,early-cse," COMBINE ",loop-simplify,jump-threading)");
    unit->machine = machine;
    return status;
}

ferry_status ferry_simplify(ferry_unit *unit)
{
    ferry_llvm_option("-instcombine-code-sinking=false");
    /* Counters stay 32 bits wide, and keep the comparison that shows them not to overflow. */
    ferry_llvm_option("-indvars-widen-indvars=false");
    ferry_llvm_option("-disable-lftr");
    ferry_llvm_option("-jump-threading-threshold=3");
    /* A division stays behind its branch. With operands that the branch rules out, it is slow. */
    ferry_llvm_option("-speculate-one-expensive-inst=false");
    ferry_llvm_option("-two-entry-phi-node-folding-threshold=3");
    ferry_llvm_option("-spec-exec-max-speculation-cost=3");
    ferry_status status = ferry_unit_run(unit, unit->module, "always-inline,globaldce");
    status = status == FERRY_OK ? thread_jumps(unit) : status;
    if (status == FERRY_OK) {
        status = ferry_unit_run(unit, unit->module, "function(nvvm-intr-range," SIMPLIFY_FULLY ")");
    }
    status = status == FERRY_OK ? thread_jumps(unit) : status;
    IR_EACH_FUNCTION (function, unit->module) {
        if (status == FERRY_OK && !llvm.IsDeclaration(function)) {
            status = ferry_simplify_function(unit, function);
        }
    }
    return status;
}

ferry_status ferry_propagate_facts(ferry_unit *unit)
{
    return ferry_unit_run(unit, unit->module,
                          "function(correlated-propagation,constraint-elimination," TIDY ")");
}

ferry_status ferry_simplify_again(ferry_unit *unit)
{
    return ferry_unit_run(unit, unit->module, "function(simplifycfg," SIMPLIFY_FULLY ")");
}

ferry_status ferry_optimise(ferry_unit *unit)
{
    /* With the remainder unrolled too, a loop of up to 7 rounds is straight code. */
    ferry_llvm_option("-unroll-max-count=8");
    ferry_llvm_option("-unroll-remainder");
    /* nvcc unrolls a loop of a few rounds even if they are long, and then the loops inside it. */
    ferry_llvm_option("-unroll-threshold=1200");
    ferry_llvm_option("-unroll-full-max-count=32");
    /* A load that all branches have would move behind them, and wait for their own loads. */
    ferry_llvm_option("-sink-common-insts=false");
    ferry_status status = ferry_unit_run(unit, unit->module, "default<O3>");
    /* The defaults of the passes before fusion, for the next kernel file that this process builds.
     */
    ferry_llvm_option("-unroll-threshold=150");
    ferry_llvm_option("-unroll-full-max-count=4294967295");
    return status;
}

/* Merging checks adds tests of divisors and bounds. An earlier branch settles most of them. */
ferry_status ferry_fold_guards(ferry_unit *unit)
{
    return ferry_unit_run(unit, unit->module, "function(instsimplify,correlated-propagation)");
}

ferry_status ferry_finish(ferry_unit *unit)
{
    return ferry_unit_run(unit, unit->module,
                          "always-inline,globaldce,function(instsimplify,adce)");
}
