/* Makes each kernel one function in SSA form, without yet moving or copying any of its code. */
#include "compile/llvm/flow.h"
#include "compile/unit.h"

#include <stdlib.h>
#include <string.h>

/* A marker means something only inside its kernel, so #[inline(never)] yields to it. */
static void inline_callers(ir_value function, ir_map *seen)
{
    IR_EACH_USE (use, function) {
        ir_value call = llvm.GetUser(use);
        ir_value caller = ir_opcode(call) ? ir_function_of(call) : NULL;
        if (caller && !ir_map_get(seen, caller)) {
            ir_map_set(seen, caller, true);
            ir_remove_attribute(caller, IR_WHOLE_FUNCTION, "noinline");
            inline_callers(caller, seen);
        }
    }
}

static void mark_functions(ir_module module)
{
    static const char *const markers[] = {
        "ferry.shared",          "ferry.tile",        "ferry.together", FERRY_UNALIGNED_BARRIER,
        FERRY_COPY_SOURCE,       FERRY_WARP_TOGETHER, FERRY_SPACE,      "ferry.cluster_map_shared",
        "ferry.cluster_map_tile"};
    ir_map seen = {0};
    for (size_t i = 0; i < FERRY_COUNT_OF(markers); i++) {
        ir_value marker = llvm.GetNamedFunction(module, markers[i]);
        if (marker) {
            inline_callers(marker, &seen);
        }
    }
    ferry_hashmap_free(&seen);
    IR_EACH_FUNCTION (function, module) {
        if (ferry_starts_with(ir_name(function), "llvm.")) {
            continue;
        }
        /* Any function may hold a barrier. LLVM takes this off again where there is none. */
        ir_add_attribute(function, IR_WHOLE_FUNCTION, "convergent");
        llvm.RemoveStringAttributeAtIndex(function, IR_WHOLE_FUNCTION, "target-cpu", 10);
        llvm.RemoveStringAttributeAtIndex(function, IR_WHOLE_FUNCTION, "target-features", 15);
        if (ferry_is_panic(function)) {
            ir_remove_attribute(function, IR_WHOLE_FUNCTION, "alwaysinline");
            ir_add_attribute(function, IR_WHOLE_FUNCTION, "noinline");
        } else if (!llvm.IsDeclaration(function) &&
                   !ir_has_attribute(function, IR_WHOLE_FUNCTION, "noinline")) {
            ir_add_attribute(function, IR_WHOLE_FUNCTION, "alwaysinline");
        }
        IR_EACH_INSTRUCTION (call, function) {
            if (ir_opcode(call) == IR_CALL) {
                ir_remove_attribute(call, IR_WHOLE_FUNCTION, "noinline");
                if (!*ir_callee(call)) {
                    ir_add_attribute(call, IR_WHOLE_FUNCTION, "convergent");
                }
            }
        }
    }
}

/* Turns each call of `marker`(size, align) into an allocation of its own. */
static void allocate_shared(ferry_unit *unit, const char *marker)
{
    IR_EACH_FUNCTION (function, unit->module) {
        IR_EACH_INSTRUCTION (call, function) {
            if (strcmp(ir_callee(call), marker) != 0) {
                continue;
            }
            ir_value size = llvm.GetOperand(call, 0);
            ir_value align = llvm.GetOperand(call, 1);
            if (!llvm.IsAConstantInt(size) || !llvm.IsAConstantInt(align)) {
                ferry_unit_refuse(unit, call, "the size of this shared memory is not a constant");
                continue;
            }
            uint64_t bytes = llvm.ConstIntGetZExtValue(size);
            ir_type type = llvm.ArrayType2(llvm.IntTypeInContext(unit->context, 8), bytes + !bytes);
            ir_value memory =
                llvm.AddGlobalInAddressSpace(unit->module, type, "shared", IR_SHARED_SPACE);
            llvm.SetLinkage(memory, IR_INTERNAL);
            llvm.SetInitializer(memory, llvm.GetUndef(type));
            llvm.SetExternallyInitialized(memory, true); /* what is left there is a real value */
            llvm.SetAlignment(memory, (unsigned)llvm.ConstIntGetZExtValue(align));
            ir_replace(call, llvm.ConstAddrSpaceCast(memory, llvm.TypeOf(call)));
        }
    }
}

/* ferry.unroll(count) is #pragma unroll for the innermost loop round it: 0 asks for all of it. */
static void apply_unroll_hints(ferry_unit *unit)
{
    ir_value marker = llvm.GetNamedFunction(unit->module, "ferry.unroll");
    if (!marker) {
        return;
    }
    IR_EACH_USE (use, marker) {
        ir_value call = llvm.GetUser(use);
        ir_value count = llvm.GetOperand(call, 0);
        ferry_llvm_flow flow;
        ferry_llvm_flow_read(ir_function_of(call), &flow);
        size_t header = ferry_llvm_flow_header(&flow, ferry_llvm_flow_block_of(&flow, call));
        if (!llvm.IsAConstantInt(count)) {
            ferry_unit_refuse(unit, call, "the count of an unroll hint is not a constant");
        } else if (header != FERRY_NO_BLOCK) {
            unsigned times = (unsigned)llvm.ConstIntGetZExtValue(count);
            ferry_llvm_flow_hint(&flow, header,
                                 times == 0   ? "llvm.loop.unroll.enable"
                                 : times == 1 ? "llvm.loop.unroll.disable"
                                              : "llvm.loop.unroll.count",
                                 times == 1 ? 0 : times, false);
        }
        ferry_llvm_flow_free(&flow);
    }
}

static void drop_calls(ferry_unit *unit, const char *marker)
{
    ir_value function = llvm.GetNamedFunction(unit->module, marker);
    if (function) {
        IR_EACH_USE (use, function) {
            llvm.InstructionEraseFromParent(llvm.GetUser(use));
        }
    }
}

/* Each loop first gets a single way back. Once there are phis, LLVM would take a `continue` for the
 * end of an inner loop, and the loop's checks would stay in it. */
#define INLINE_AND(tidy)                                                                           \
    "function(lower-expect,loop-simplify,sroa," tidy "),cgscc(devirt<4>(inline<only-mandatory>,"   \
    "function(sroa,instsimplify," tidy "))),globaldce"

/* Where a flag is tested twice, tidying may let the first test jump past the second. If the first
 * is inside a branch that varies, a barrier under the second then seems to be inside it too. */
static const char *choose_passes(ferry_unit *unit)
{
    const char *usual = INLINE_AND(FERRY_KEEP_BRANCHES);
    if (!llvm.GetNamedFunction(unit->module, "ferry.together")) {
        return usual;
    }
    ir_module trial = llvm.CloneModule(unit->module);
    bool holds = ferry_unit_run(unit, trial, usual) != FERRY_OK || ferry_uniformity_holds(trial);
    llvm.DisposeModule(trial);
    return holds ? usual : INLINE_AND("simplifycfg<no-speculate-blocks;no-simplify-cond-branch>");
}

ferry_status ferry_flatten(ferry_unit *unit)
{
    mark_functions(unit->module);
    allocate_shared(unit, "ferry.shared");
    return ferry_unit_run(unit, unit->module, choose_passes(unit));
}

ferry_status ferry_markers_lower(ferry_unit *unit)
{
    allocate_shared(unit, "ferry.tile");
    drop_calls(unit, "ferry.together");
    drop_calls(unit, "ferry.together_in_cluster");
    drop_calls(unit, "ferry.together_in_grid");
    apply_unroll_hints(unit);
    drop_calls(unit, "ferry.unroll");
    return FERRY_OK;
}
