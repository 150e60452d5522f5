/* Makes checks cheap. Once LLVM has removed those that it can, a branch to a panic becomes a call
 * of ferry.check(failed, site, kernel, index, length). The code round it is then straight, as the
 * C++ is, and is fused and unrolled in the same way. At the end neighbouring checks share one
 * branch, ahead of the loads that they guard, so that those are in flight together.
 *
 * Checks keep their order. One may move ahead of a store, since a panic voids the results. */
#include "toolchain/flow.h"
#include "toolchain/unit.h"

#include <stdlib.h>
#include <string.h>

enum {
    INDEX_OPERAND = 3,
    CHECK_OPERANDS = 5
};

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

/* The call of ferry.fail in a block that does nothing else, or NULL. */
static ir_value failure_in(ir_block block)
{
    IR_EACH_IN_BLOCK (instruction, block) {
        if (!ir_is_arithmetic(instruction) && ir_opcode(instruction) != IR_PHI) {
            return strcmp(ir_callee(instruction), FERRY_FAIL) == 0 ? instruction : NULL;
        }
    }
    return NULL;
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
    ir_value operands[CHECK_OPERANDS] = {side ? llvm.BuildNot(builder, condition, "") : condition};
    for (unsigned i = 1; i < CHECK_OPERANDS; i++) {
        operands[i] = bring_forward(builder, llvm.GetOperand(failure, i - 1), failing);
    }
    ir_value check = ir_build_call(builder, FERRY_CHECK, llvm.VoidTypeInContext(unit->context),
                                   operands, CHECK_OPERANDS);
    ferry_check_describe(llvm.GetCalledValue(check));
    llvm.SetCondition(branch, llvm.ConstInt(llvm.TypeOf(condition), side, false));
    llvm.DisposeBuilder(builder);
}

void ferry_check_describe(ir_value function)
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

/* A run of instructions in which checks can move up. An instruction's stage is the number of
 * branches that have to come before it. */
typedef struct {
    ir_value *items;
    size_t count;
    ir_map stages; /* from 1 */
    ir_map loaded; /* what is computed from the stretch's own loads */
    size_t last;   /* the stage of the last check, or 0 */
    size_t guard;  /* the same, leaving out checks of an index that was loaded */
    bool has_store;
} stretch;

static void hoist(stretch *self, ir_value value, ir_builder builder)
{
    if (!ir_map_get(&self->stages, value)) {
        return;
    }
    ir_map_set(&self->stages, value, 0);
    for (int i = 0; i < llvm.GetNumOperands(value); i++) {
        hoist(self, llvm.GetOperand(value, (unsigned)i), builder);
    }
    ir_move(value, builder);
}

/* Makes `check` stand for `earlier` too, which wins if both fail. */
static void absorb(ir_value check, ir_value earlier)
{
    ir_builder builder = ir_builder_before(check);
    ir_value failed = llvm.GetOperand(earlier, 0);
    for (unsigned i = 0; i < CHECK_OPERANDS; i++) {
        ir_value first = llvm.GetOperand(earlier, i);
        ir_value second = llvm.GetOperand(check, i);
        llvm.SetOperand(check, i,
                        i == 0            ? llvm.BuildOr(builder, first, second, "")
                        : first == second ? first
                                          : llvm.BuildSelect(builder, failed, first, second, ""));
    }
    llvm.DisposeBuilder(builder);
    llvm.InstructionEraseFromParent(earlier);
}

/* Moves each stage's loads and then its checks to the front. The rest follows, in its order. */
static void arrange(stretch *self)
{
    if (self->last) {
        ir_builder builder = ir_builder_before(self->items[0]);
        ir_value front = llvm.BuildUnreachable(builder);
        llvm.PositionBuilderBefore(builder, front);
        for (size_t stage = 1; stage <= self->last; stage++) {
            ir_value earlier = NULL;
            for (size_t i = 0; i < 2 * self->count; i++) {
                ir_value item = self->items[i % self->count];
                if (ir_map_get(&self->stages, item) != stage ||
                    !(i < self->count ? ir_opcode(item) == IR_LOAD : ferry_is_check(item))) {
                    continue;
                }
                hoist(self, item, builder);
                if (ferry_is_check(item) && earlier) {
                    absorb(item, earlier);
                }
                earlier = ferry_is_check(item) ? item : NULL;
            }
        }
        llvm.InstructionEraseFromParent(front);
        llvm.DisposeBuilder(builder);
    }
    free(self->items);
    free(self->stages.slots);
    free(self->loaded.slots);
    *self = (stretch){0};
}

/* The check of a loaded index guards only loads through what was loaded. So in an unrolled gather
 * all the indices are fetched first, then checked at once, and then used. */
static void add(stretch *self, ir_value instruction)
{
    bool is_load = ir_opcode(instruction) == IR_LOAD;
    bool loaded = false;
    size_t stage = 1;
    for (int i = 0; i < llvm.GetNumOperands(instruction); i++) {
        ir_value operand = llvm.GetOperand(instruction, (unsigned)i);
        size_t other = ir_map_get(&self->stages, operand);
        stage = other > stage ? other : stage;
        loaded |= ir_map_get(&self->loaded, operand) != 0;
    }
    size_t earliest = ferry_is_check(instruction) ? self->last : 0;
    if (is_load) {
        bool overtakes = !loaded && ir_has_metadata(instruction, "invariant.load");
        earliest = 1 + (overtakes ? self->guard : self->last);
    }
    stage = earliest > stage ? earliest : stage;
    if (ferry_is_check(instruction)) {
        self->last = stage;
        if (!ir_map_get(&self->loaded, llvm.GetOperand(instruction, INDEX_OPERAND))) {
            self->guard = stage;
        }
    }
    ir_map_set(&self->stages, instruction, stage);
    ir_map_set(&self->loaded, instruction, loaded || is_load);
    *FERRY_APPEND(self->items, self->count) = instruction;
}

static void gather(ir_block block)
{
    stretch self = {0};
    IR_EACH_IN_BLOCK (instruction, block) {
        bool is_load = ir_is_plain_load(instruction);
        if (is_load && self.has_store && !ir_has_metadata(instruction, "invariant.load")) {
            arrange(&self);
        }
        if (is_load || ferry_is_check(instruction) || ir_is_arithmetic(instruction)) {
            add(&self, instruction);
        } else if (ir_opcode(instruction) == IR_STORE && !llvm.GetVolatile(instruction)) {
            self.has_store = true;
        } else {
            arrange(&self);
        }
    }
    arrange(&self);
}

ferry_status ferry_checks_expand(ferry_unit *unit)
{
    IR_EACH_FUNCTION (function, unit->module) {
        IR_EACH_INSTRUCTION (hint, function) {
            if (strcmp(ir_callee(hint), "llvm.assume") == 0 ||
                strstr(ir_callee(hint), ".noalias.scope.decl")) {
                llvm.InstructionEraseFromParent(hint);
            }
        }
        IR_EACH_BLOCK (block, function) {
            gather(block);
        }
    }
    ferry_text text = {(char *)definitions, strlen(definitions), 0};
    ferry_status status = ferry_link_text(unit, "checks", &text);
    return status == FERRY_OK ? ferry_unit_run(unit, unit->module, "always-inline") : status;
}
