/* The float policies. Each gets its own copy of the functions that its kernels call. */
#include "toolchain/unit.h"

#include <stdlib.h>
#include <string.h>

#define FUSED "ferry-fused"

typedef struct {
    const char *name;
    bool fused;
    bool fast;
} policy;

static const policy policies[] = {
    {"contract", true, false}, {"strict", false, false}, {"fast", true, true}};

/* What --use_fast_math turns into intrinsics. */
static const char *const approximated[] = {"sinf",  "cosf",   "tanf", "sincosf", "logf",
                                           "log2f", "log10f", "expf", "exp10f",  "powf"};

static void replace_by_call(ir_value instruction, const char *name, unsigned count)
{
    ir_value arguments[3];
    for (unsigned i = 0; i < count; i++) {
        arguments[i] = llvm.GetOperand(instruction, i);
    }
    ir_builder builder = ir_builder_before(instruction);
    ir_replace(instruction,
               ir_build_call(builder, name, llvm.TypeOf(instruction), arguments, count));
    llvm.DisposeBuilder(builder);
}

static void choose_function(ir_value instruction, const policy *chosen)
{
    /* LLVM's own expansion of % is not exact. */
    if (ir_opcode(instruction) == IR_FREM) {
        replace_by_call(instruction, ir_is_float(instruction) ? "__nv_fmodf" : "__nv_fmod", 2);
        return;
    }
    const char *callee = ir_callee(instruction);
    if (!chosen->fast || !ferry_starts_with(callee, "__nv_")) {
        return;
    }
    for (size_t i = 0; i < FERRY_COUNT_OF(approximated); i++) {
        if (strcmp(callee + strlen("__nv_"), approximated[i]) == 0) {
            char *name = ferry_format("__nv_fast_%s", approximated[i]);
            replace_by_call(instruction, name, llvm.GetNumArgOperands(instruction));
            free(name);
            return;
        }
    }
}

/* libdevice asks how it is being compiled. */
static void answer_reflection(ir_value call, const policy *chosen)
{
    ir_value question = llvm.GetOperand(call, 0);
    while (!llvm.IsAGlobalVariable(question) && llvm.GetNumOperands(question) > 0) {
        question = llvm.GetOperand(question, 0);
    }
    size_t length;
    const char *name = ir_constant_bytes(question, &length);
    if (name) {
        unsigned answer = strcmp(name, "__CUDA_FTZ") == 0           ? chosen->fast
                          : ferry_starts_with(name, "__CUDA_PREC_") ? !chosen->fast
                          : strcmp(name, "__CUDA_ARCH") == 0        ? 700
                                                                    : 0;
        ir_replace(call, llvm.ConstInt(llvm.TypeOf(call), answer, false));
    }
}

static void mark_instruction(ir_value instruction, const policy *chosen)
{
    unsigned opcode = ir_opcode(instruction);
    if (chosen->fast && opcode == IR_FDIV && ir_is_float(instruction)) {
        llvm.SetFastMathFlags(instruction, IR_ALLOW_APPROXIMATE);
    } else if (strcmp(ir_callee(instruction), "__nvvm_reflect") == 0) {
        answer_reflection(instruction, chosen);
    }
}

static void visit_instructions(ir_module module, void (*visit)(ir_value, const policy *),
                               const policy *chosen)
{
    IR_EACH_FUNCTION (function, module) {
        IR_EACH_INSTRUCTION (instruction, function) {
            visit(instruction, chosen);
        }
    }
}

/* Leaves in unit->module only the kernels of one policy, and applies it. */
static ferry_status apply(ferry_unit *unit, const policy *chosen)
{
    for (size_t i = 0; i < unit->manifest.kernel_count; i++) {
        if (strcmp(unit->manifest.kernels[i].float_policy, chosen->name) != 0) {
            llvm.DeleteFunction(ferry_unit_entry(unit, i));
        }
    }
    visit_instructions(unit->module, choose_function, chosen);
    ferry_status status = ferry_link_libdevice(unit);
    visit_instructions(unit->module, mark_instruction, chosen);
    IR_EACH_FUNCTION (function, unit->module) {
        if (llvm.IsDeclaration(function)) {
            continue;
        }
        if (chosen->fused) {
            ir_set_text_attribute(function, FUSED, "");
        }
        if (chosen->fast) {
            ir_set_text_attribute(function, "denormal-fp-math-f32", "preserve-sign,preserve-sign");
        }
        if (!ferry_starts_with(ir_name(function), FERRY_ENTRY_PREFIX)) {
            llvm.SetLinkage(function, IR_INTERNAL);
        }
    }
    return status;
}

static bool is_used(const ferry_manifest *manifest, const policy *candidate)
{
    bool used = false;
    for (size_t i = 0; i < manifest->kernel_count; i++) {
        used |= strcmp(manifest->kernels[i].float_policy, candidate->name) == 0;
    }
    return used;
}

ferry_status ferry_floats_apply(ferry_unit *unit)
{
    ir_module whole = unit->module;
    ir_module joined = NULL;
    /* A variable stays one, whichever kernels use it. */
    IR_EACH_GLOBAL (global, whole) {
        if (!llvm.IsDeclaration(global) && !llvm.IsGlobalConstant(global)) {
            llvm.SetLinkage(global, IR_WEAK);
        }
    }
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < FERRY_COUNT_OF(policies) && status == FERRY_OK; i++) {
        if (is_used(&unit->manifest, &policies[i])) {
            unit->module = llvm.CloneModule(whole);
            status = apply(unit, &policies[i]);
            if (!joined) {
                joined = unit->module;
            } else if (llvm.LinkModules2(joined, unit->module)) {
                status = FERRY_INVALID;
            }
        }
    }
    llvm.DisposeModule(whole);
    unit->module = joined;
    return status;
}

bool ferry_is_fused(ir_value function)
{
    return llvm.GetStringAttributeAtIndex(function, IR_WHOLE_FUNCTION, FUSED, strlen(FUSED));
}
