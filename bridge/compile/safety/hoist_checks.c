/* Takes the checks of indices that are affine in a loop's counter out of the loop. It can then be
 * unrolled, and keep a sum in a register, as it could with no checks.
 *
 *                                          if !(j < n && j + (m - 1) * s < n && no wrapping) {
 *     for k in 0..m {                          for k in 0..m { check(j + k * s >= n) }
 *         check(j + k * s >= n)     =>     }
 *         sum += a[j + k * s]              for k in 0..m {
 *     }                                        sum += a[j + k * s]
 *                                          }
 *
 * The test before the loop is enough for those checks to pass in every round. Where it fails, an
 * inspector runs: a copy of the loop with all its checks, in order, and only what they need. So the
 * same check fails, with the same index. If none does, the loop is safe to run.
 *
 * That needs a loop whose checks all run in each round, and depend only on integers and read-only
 * memory. The inspector stays a call that may not return until the checks are expanded, so nothing
 * of the loop moves above it. */
#include "compile/safety/affine.h"
#include "compile/unit.h"

#include <stdlib.h>

typedef struct {
    ferry_affine_loop loop;
    ir_list checks;
    ir_map needed;  /* by the checks, and by the branch that ends the loop */
    ir_list inputs; /* those of them that are from outside the loop */
} hoister;

static ir_value latch_branch(const ferry_affine_loop *loop)
{
    return llvm.GetBasicBlockTerminator(loop->flow->blocks[loop->latch]);
}

/* Floats are left out, since a copy of their arithmetic might be fused in another way. */
static bool need(hoister *self, ir_value value)
{
    if ((!ir_opcode(value) && !llvm.IsAArgument(value)) || ir_map_get(&self->needed, value)) {
        return true;
    }
    ir_map_set(&self->needed, value, true);
    if (!ferry_affine_is_inside(&self->loop, value)) {
        ir_list_add(&self->inputs, value);
        return true;
    }
    const ferry_llvm_flow *flow = self->loop.flow;
    size_t block = ferry_llvm_flow_block_of(flow, value);
    bool possible = ir_opcode(value) == IR_PHI
                        ? block == self->loop.header
                        : ir_is_arithmetic(value) || ferry_is_check(value) ||
                              (ir_is_plain_load(value) && ir_has_metadata(value, "invariant.load"));
    possible &= !ir_is_real(value);
    for (int i = 0; i < llvm.GetNumOperands(value) && possible; i++) {
        possible = need(self, llvm.GetOperand(value, (unsigned)i));
    }
    return possible;
}

/* A call might print before the check that fails, or panic, or never return. */
static bool is_harmless(ir_value instruction)
{
    return ir_opcode(instruction) != IR_CALL || ir_is_arithmetic(instruction) ||
           ir_is_tensor_operation(instruction) ||
           ferry_starts_with(ir_callee(instruction), "llvm.") ||
           (*ir_callee(instruction) &&
            ir_has_attribute(llvm.GetCalledValue(instruction), IR_WHOLE_FUNCTION, "willreturn"));
}

static bool read_checks(hoister *self)
{
    const ferry_llvm_flow *flow = self->loop.flow;
    bool possible = need(self, llvm.GetCondition(latch_branch(&self->loop)));
    for (size_t i = 0; i < flow->reached && possible; i++) {
        size_t block = flow->order[i];
        if (!self->loop.inside[block]) {
            continue;
        }
        IR_EACH_IN_BLOCK (instruction, flow->blocks[block]) {
            if (ferry_is_check(instruction)) {
                ir_list_add(&self->checks, instruction);
                possible &= ferry_llvm_flow_dominates(flow, block, self->loop.latch) &&
                            need(self, instruction);
            } else {
                possible &= is_harmless(instruction);
            }
        }
    }
    return possible && self->checks.count;
}

static ir_value copy_of(const ferry_hashmap *copies, ir_value value)
{
    const ir_value *copy = ferry_hashmap_find(copies, &value, sizeof value);
    return copy ? *copy : value;
}

static void set_copy(ferry_hashmap *copies, ir_value value, ir_value copy)
{
    *(ir_value *)ferry_hashmap_enter(copies, &value, sizeof value, sizeof copy) = copy;
}

/* Fills the inspector's one block of a loop. Its code gets the line of the call. */
static void copy_loop(const hoister *self, ir_builder builder, ferry_hashmap *copies)
{
    const ferry_llvm_flow *flow = self->loop.flow;
    for (size_t i = 0; i < flow->reached; i++) {
        size_t block = flow->order[i];
        IR_EACH (original,
                 self->loop.inside[block] ? llvm.GetFirstInstruction(flow->blocks[block]) : NULL,
                 llvm.GetNextInstruction) {
            if (!ir_map_get(&self->needed, original)) {
                continue;
            }
            if (ir_opcode(original) == IR_PHI) {
                set_copy(copies, original, llvm.BuildPhi(builder, llvm.TypeOf(original), ""));
                continue;
            }
            ir_value copy = llvm.InstructionClone(original);
            for (unsigned k = 0; k < (unsigned)llvm.GetNumOperands(copy); k++) {
                llvm.SetOperand(copy, k, copy_of(copies, llvm.GetOperand(copy, k)));
            }
            llvm.InsertIntoBuilder(builder, copy);
            llvm.InstructionSetDebugLoc(copy, NULL);
            set_copy(copies, original, copy);
        }
    }
}

/* It takes the inputs, and last whether it has nothing to do. */
static ir_value write_inspector(const ferry_unit *unit, const hoister *self)
{
    const ferry_affine_loop *loop = &self->loop;
    unsigned count = (unsigned)self->inputs.count;
    ir_type *types = ferry_alloc(count, sizeof *types);
    for (unsigned i = 0; i < count; i++) {
        types[i] = llvm.TypeOf(self->inputs.items[i]);
    }
    ir_type type = llvm.FunctionType(llvm.VoidTypeInContext(unit->context), types, count, false);
    free(types);
    ir_value function = llvm.AddFunction(unit->module, FERRY_INSPECTOR, type);
    ir_add_attribute(function, IR_WHOLE_FUNCTION, "noinline");
    ir_add_attribute(function, IR_WHOLE_FUNCTION, "nounwind");
    ferry_hashmap copies = {0};
    for (unsigned i = 0; i + 1 < count; i++) {
        set_copy(&copies, self->inputs.items[i], llvm.GetParam(function, i));
    }
    ir_block ways[] = {llvm.AppendBasicBlockInContext(unit->context, function, ""),
                       llvm.AppendBasicBlockInContext(unit->context, function, "inspect")};
    ir_block done = llvm.AppendBasicBlockInContext(unit->context, function, "inspected");
    ir_builder builder = llvm.CreateBuilderInContext(unit->context);
    llvm.PositionBuilderAtEnd(builder, ways[0]);
    llvm.BuildCondBr(builder, llvm.GetParam(function, count - 1), done, ways[1]);
    llvm.PositionBuilderAtEnd(builder, ways[1]);
    copy_loop(self, builder, &copies);
    bool goes_on = llvm.GetSuccessor(latch_branch(loop), 0) == loop->flow->blocks[loop->header];
    llvm.BuildCondBr(builder, copy_of(&copies, llvm.GetCondition(latch_branch(loop))),
                     goes_on ? ways[1] : done, goes_on ? done : ways[1]);
    llvm.PositionBuilderAtEnd(builder, done);
    llvm.BuildRet(builder, NULL);
    llvm.DisposeBuilder(builder);
    IR_EACH_IN_BLOCK (phi, loop->flow->blocks[loop->header]) {
        if (ir_opcode(phi) == IR_PHI && ir_map_get(&self->needed, phi)) {
            ir_value values[] = {copy_of(&copies, ferry_affine_incoming(loop, phi, loop->before)),
                                 copy_of(&copies, ferry_affine_incoming(loop, phi, loop->latch))};
            llvm.AddIncoming(copy_of(&copies, phi), values, ways, 2);
        }
    }
    ferry_hashmap_free(&copies);
    ferry_llvm_flow flow;
    ferry_llvm_flow_read(function, &flow);
    ferry_llvm_flow_hint(&flow, 1, "llvm.loop.unroll.disable", 0, false);
    ferry_llvm_flow_free(&flow);
    return function;
}

/* Code that it builds in vain is dead, and LLVM removes it. */
static void hoist(const ferry_unit *unit, hoister *self)
{
    ferry_affine_loop *loop = &self->loop;
    loop->builder =
        ir_builder_before(llvm.GetBasicBlockTerminator(loop->flow->blocks[loop->before]));
    llvm.SetCurrentDebugLocation2(loop->builder,
                                  llvm.InstructionGetDebugLoc(self->checks.items[0]));
    ir_value passes = ferry_affine_count(loop);
    ir_list hoisted = {0};
    for (size_t i = 0; passes && i < self->checks.count; i++) {
        ir_value own = ferry_affine_always(loop, llvm.GetOperand(self->checks.items[i], 0), false);
        if (own) {
            passes = llvm.BuildBinOp(loop->builder, IR_AND, passes, own, "");
            ir_list_add(&hoisted, self->checks.items[i]);
        }
    }
    if (hoisted.count) {
        ir_list_add(&self->inputs, passes);
        ir_value inspector = write_inspector(unit, self);
        llvm.BuildCall2(loop->builder, llvm.GlobalGetValueType(inspector), inspector,
                        self->inputs.items, (unsigned)self->inputs.count, "");
    }
    for (size_t i = 0; i < hoisted.count; i++) {
        llvm.InstructionEraseFromParent(hoisted.items[i]);
    }
    free(hoisted.items);
    llvm.DisposeBuilder(loop->builder);
}

static bool has_check(ir_value function)
{
    bool found = false;
    IR_EACH_INSTRUCTION (instruction, function) {
        found |= ferry_is_check(instruction);
    }
    return found;
}

ferry_status ferry_checks_hoist(ferry_unit *unit)
{
    ferry_status status = FERRY_OK;
    IR_EACH_FUNCTION (function, unit->module) {
        if (status != FERRY_OK || ferry_is_inspector(function) || !has_check(function)) {
            continue;
        }
        status = ferry_unit_run_on(unit, function, FERRY_KEEP_BRANCHES ",loop-simplify");
        ferry_llvm_flow flow;
        ferry_llvm_flow_read(function, &flow);
        for (size_t header = 0; header < flow.count; header++) {
            bool *inside = ferry_llvm_flow_loop(&flow, header);
            hoister self = {.loop = {.flow = &flow, .inside = inside, .header = header}};
            if (inside && ferry_affine_read_shape(&self.loop) && read_checks(&self)) {
                hoist(unit, &self);
            }
            ferry_hashmap_free(&self.loop.known);
            ferry_hashmap_free(&self.needed);
            free(self.checks.items);
            free(self.inputs.items);
            free(inside);
        }
        ferry_llvm_flow_free(&flow);
    }
    return status;
}

bool ferry_is_inspector(ir_value function)
{
    return ferry_starts_with(ir_name(function), FERRY_INSPECTOR);
}

ferry_status ferry_inspectors_inline(ferry_unit *unit)
{
    IR_EACH_FUNCTION (function, unit->module) {
        if (ferry_is_inspector(function)) {
            llvm.SetLinkage(function, IR_INTERNAL);
            ir_remove_attribute(function, IR_WHOLE_FUNCTION, "noinline");
            ir_add_attribute(function, IR_WHOLE_FUNCTION, "alwaysinline");
        }
    }
    return ferry_unit_run(unit, unit->module, "always-inline,globaldce");
}
