/* Hides most conditions of a function that has very many checks, while LLVM simplifies it.
 *
 *     br inside, pass, fail      <=>      br hidden(inside), pass, fail
 *
 * For each use of a value, instcombine looks at every branch that compares it with a constant. A
 * field's checks do that to its coordinates, so the time would grow with the square of their
 * number.
 *
 * No branch goes or moves. To LLVM, ferry.hidden is some function of its argument, and what holds
 * for any such function holds for the identity. Once the conditions are shown again, the checks
 * that earlier ones imply are removed. */
#include "compile/llvm/flow.h"
#include "compile/unit.h"

#include <stdlib.h>
#include <string.h>

#define HIDDEN "ferry.hidden"

enum {
    MANY_CHECKS = 512,
    SHOWN_CHECKS = 32 /* the first ones, which are mostly those of the views */
};

/* Whether just one of the two ways out of `block` can only end in a panic. */
static bool ends_in_check(const ferry_llvm_flow *flow, size_t block)
{
    const ferry_edges *next = &flow->next[block];
    return next->count == 2 &&
           ir_opcode(llvm.GetBasicBlockTerminator(flow->blocks[block])) != IR_SWITCH &&
           (flow->post_dominator[next->items[0]] == FERRY_NO_BLOCK) !=
               (flow->post_dominator[next->items[1]] == FERRY_NO_BLOCK);
}

static void hide_in(ir_value function)
{
    ferry_llvm_flow flow;
    ferry_llvm_flow_read(function, &flow);
    ir_list checks = {0};
    for (size_t i = 0; i < flow.reached; i++) {
        if (ends_in_check(&flow, flow.order[i])) {
            ir_list_add(&checks, llvm.GetBasicBlockTerminator(flow.blocks[flow.order[i]]));
        }
    }
    for (size_t i = SHOWN_CHECKS; checks.count > MANY_CHECKS && i < checks.count; i++) {
        ir_builder builder = ir_builder_before(checks.items[i]);
        ir_value condition = llvm.GetCondition(checks.items[i]);
        llvm.SetCondition(
            checks.items[i],
            ir_build_pure_call(builder, HIDDEN, llvm.TypeOf(condition), &condition, 1));
        llvm.DisposeBuilder(builder);
    }
    free(checks.items);
    ferry_llvm_flow_free(&flow);
}

ferry_status ferry_checks_hide(ferry_unit *unit)
{
    IR_EACH_FUNCTION (function, unit->module) {
        if (!llvm.IsDeclaration(function)) {
            hide_in(function);
        }
    }
    return FERRY_OK;
}

ferry_status ferry_checks_show(ferry_unit *unit)
{
    ferry_status status = FERRY_OK;
    IR_EACH_FUNCTION (function, unit->module) {
        bool found = false;
        IR_EACH_INSTRUCTION (call, function) {
            if (strcmp(ir_callee(call), HIDDEN) == 0) {
                ir_replace(call, llvm.GetOperand(call, 0));
                found = true;
            }
        }
        if (found && status == FERRY_OK) {
            status = ferry_unit_run_on(unit, function,
                                       "correlated-propagation,constraint-elimination,simplifycfg");
        }
    }
    return status;
}
