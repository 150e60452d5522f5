/* The passes of LLVM's that run between ferry's own. */
#include "toolchain/unit.h"

#define COMBINE "instcombine<no-verify-fixpoint>"
#define TIDY "simplifycfg," COMBINE

/* Like the first half of O3, but without reassociate, which would reorder the operands of sums
 * before fusion has seen them. */
#define SIMPLIFY                                                                                   \
    "sroa,early-cse<memssa>,jump-threading,correlated-propagation," TIDY                           \
    ",constraint-elimination,"                                                                     \
    "loop-mssa(loop-instsimplify,loop-simplifycfg,licm<no-allowspeculation>,loop-rotate,licm,"     \
    "simple-loop-unswitch)," TIDY ",loop(indvars,loop-deletion,loop-unroll-full),"                 \
    "sroa,gvn,sccp,bdce," COMBINE ",memcpyopt,dse,adce,simplifycfg"

ferry_status ferry_simplify(ferry_unit *unit)
{
    ferry_llvm_option("-instcombine-code-sinking=false");
    return ferry_unit_run(unit, unit->module,
                          "always-inline,globaldce,function(nvvm-intr-range," SIMPLIFY "," SIMPLIFY
                          ",jump-threading,correlated-propagation,constraint-elimination," TIDY
                          ")");
}

ferry_status ferry_simplify_again(ferry_unit *unit)
{
    return ferry_unit_run(unit, unit->module, "function(simplifycfg," SIMPLIFY ")");
}

ferry_status ferry_optimise(ferry_unit *unit)
{
    ferry_llvm_option("-instcombine-code-sinking=true");
    return ferry_unit_run(unit, unit->module, "default<O3>");
}

ferry_status ferry_finish(ferry_unit *unit)
{
    return ferry_unit_run(unit, unit->module, "always-inline,globaldce,function(adce,sink)");
}
