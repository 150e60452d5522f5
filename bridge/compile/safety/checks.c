/* Takes checks out of the control flow, and at the end puts them back.
 *
 *         br failed, fail, pass
 *     fail:                                    check(failed, site, kernel, index, length)
 *         fail(site, kernel, index, length)    ...
 *     pass:                              <=>
 *         ...
 *
 * This is done once LLVM has removed the checks that it can. The code round the others is then
 * straight, as the C++ is, and is fused and unrolled in the same way.
 *
 * ferry.check lacks the attribute willreturn. So LLVM moves nothing above it that it could not have
 * moved above the branch. What only the report needs is computed before the check, on every path,
 * and so has to be defined for all operands. */
#include "compile/unit.h"

#include <string.h>

static const char definitions[] =
    "declare void @" FERRY_FAIL "(i32, i32, i64, i64)\n"
    "define void @" FERRY_CHECK "(i1 %failed, i32 %site, i32 %kernel, i64 %index, i64 %length)\n"
    "    alwaysinline {\n"
    "  br i1 %failed, label %fail, label %pass, !prof !{!\"branch_weights\", i32 1, i32 100000}\n"
    "fail:\n"
    "  call void @" FERRY_FAIL "(i32 %site, i32 %kernel, i64 %index, i64 %length)\n"
    "  unreachable\n"
    "pass:\n"
    "  ret void\n"
    "}\n";

bool ferry_is_check(ir_value instruction)
{
    return strcmp(ir_callee(instruction), FERRY_CHECK) == 0;
}

/* The call of ferry.fail in a block that does nothing else, or NULL. Stores do not count, since a
 * panic voids the results. LLVM puts them there when it keeps an element in a register. */
static ir_value failure_in(ir_block block)
{
    IR_EACH_IN_BLOCK (instruction, block) {
        if (!ir_is_arithmetic(instruction) && ir_opcode(instruction) != IR_PHI &&
            !ir_is_unordered_store(instruction)) {
            return strcmp(ir_callee(instruction), FERRY_FAIL) == 0 ? instruction : NULL;
        }
    }
    return NULL;
}

void ferry_compile_drop_void_stores(ir_value function)
{
    IR_EACH_BLOCK (block, function) {
        IR_EACH (store, failure_in(block) ? llvm.GetFirstInstruction(block) : NULL,
                 llvm.GetNextInstruction) {
            if (ir_is_unordered_store(store)) {
                llvm.InstructionEraseFromParent(store);
            }
        }
    }
}

/* What `value` would be in the block `failing`, computed where the builder is. */
static ir_value bring_forward(ir_builder builder, ir_value value, ir_block failing)
{
    if (!ir_opcode(value) || llvm.GetInstructionParent(value) != failing) {
        return value;
    }
    if (ir_opcode(value) == IR_PHI) {
        unsigned way = 0;
        while (llvm.GetIncomingBlock(value, way) != llvm.GetInsertBlock(builder)) {
            way++;
        }
        return llvm.GetOperand(value, way);
    }
    ir_value copy = llvm.InstructionClone(value);
    for (unsigned i = 0; i < (unsigned)llvm.GetNumOperands(copy); i++) {
        llvm.SetOperand(copy, i, bring_forward(builder, llvm.GetOperand(copy, i), failing));
    }
    llvm.InsertIntoBuilder(builder, copy);
    ir_make_speculatable(copy);
    return copy;
}

static void straighten(ferry_unit *unit, ir_value branch)
{
    if (ir_opcode(branch) == IR_SWITCH || llvm.GetNumSuccessors(branch) != 2) {
        return;
    }
    unsigned side = !failure_in(llvm.GetSuccessor(branch, 0));
    ir_block failing = llvm.GetSuccessor(branch, side);
    ir_value failure = failure_in(failing);
    ir_value condition = llvm.GetCondition(branch);
    if (!failure || llvm.IsAConstantInt(condition)) {
        return;
    }
    ir_builder builder = ir_builder_before(branch);
    llvm.SetCurrentDebugLocation2(builder, llvm.InstructionGetDebugLoc(failure));
    ir_value operands[FERRY_CHECK_OPERANDS] = {side ? llvm.BuildNot(builder, condition, "")
                                                    : condition};
    for (unsigned i = 1; i < FERRY_CHECK_OPERANDS; i++) {
        operands[i] = bring_forward(builder, llvm.GetOperand(failure, i - 1), failing);
    }
    ir_value check = ir_build_call(builder, FERRY_CHECK, llvm.VoidTypeInContext(unit->context),
                                   operands, FERRY_CHECK_OPERANDS);
    ferry_compile_check_describe(llvm.GetCalledValue(check));
    llvm.SetCondition(branch, llvm.ConstInt(llvm.TypeOf(condition), side, false));
    llvm.DisposeBuilder(builder);
}

void ferry_compile_check_describe(ir_value function)
{
    enum {
        ONLY_HIDDEN_MEMORY = 3 << 2 /* memory(inaccessiblemem: readwrite) */
    };
    ir_add_attribute(function, IR_WHOLE_FUNCTION, "nounwind");
    ir_set_attribute(function, IR_WHOLE_FUNCTION, "memory", ONLY_HIDDEN_MEMORY);
}

ferry_status ferry_checks_drop_passed(ferry_unit *unit)
{
    ir_value check = llvm.GetNamedFunction(unit->module, FERRY_CHECK);
    IR_EACH (use, check ? llvm.GetFirstUse(check) : NULL, llvm.GetNextUse) {
        if (llvm.IsNull(llvm.GetOperand(llvm.GetUser(use), 0))) {
            llvm.InstructionEraseFromParent(llvm.GetUser(use));
        }
    }
    return FERRY_OK;
}

ferry_status ferry_checks_straighten(ferry_unit *unit)
{
    IR_EACH_FUNCTION (function, unit->module) {
        IR_EACH_BLOCK (block, function) {
            straighten(unit, llvm.GetBasicBlockTerminator(block));
        }
    }
    return FERRY_OK;
}

/* Inlining a check moves the rest of its block, which is short if the later ones are done. The
 * inliner begins with the use that was set last. */
static void inline_last_first(ir_module module)
{
    IR_EACH_FUNCTION (function, module) {
        IR_EACH_INSTRUCTION (call, function) {
            if (ferry_is_check(call)) {
                llvm.SetOperand(call, FERRY_CHECK_OPERANDS, llvm.GetCalledValue(call));
            }
        }
    }
}

ferry_status ferry_checks_expand(ferry_unit *unit)
{
    IR_EACH_FUNCTION (function, unit->module) {
        IR_EACH_INSTRUCTION (hint, function) {
            if (ir_is_hint(hint)) {
                llvm.InstructionEraseFromParent(hint);
            }
        }
    }
    ferry_text text = {(char *)definitions, strlen(definitions), 0};
    ferry_status status = ferry_link_text(unit, "checks", &text);
    if (status != FERRY_OK) {
        return status;
    }
    inline_last_first(unit->module);
    return ferry_unit_run(unit, unit->module, "always-inline");
}
