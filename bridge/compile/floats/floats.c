/* The float policies. Each gets its own copy of the functions that its kernels call. */
#include "compile/like/like.h"
#include "compile/unit.h"

#include <stdlib.h>
#include <string.h>

#define FUSED "ferry-fused"
#define FAST "ferry-fast"

typedef struct {
    const char *name;
    bool fused;
    bool fast;
    bool chosen; /* for kernels with stored choices, which are fused once they are PTX */
} policy;

static const policy policies[] = {
    {"contract", true, false, false}, {"strict", false, false, false}, {"fast", true, true, false},
    {"contract", false, false, true}, {"strict", false, false, true},  {"fast", false, true, true}};

static bool applies(const ferry_unit *unit, const policy *candidate, size_t index)
{
    const ferry_kernel *kernel = &unit->manifest.kernels[index];
    return strcmp(kernel->float_policy, candidate->name) == 0 &&
           candidate->chosen == (ferry_like_choices_of(unit->like, kernel) != NULL);
}

/* What --use_fast_math turns into intrinsics. */
static const char *const approximated[] = {"sinf",  "cosf",   "tanf", "sincosf", "logf",
                                           "log2f", "log10f", "expf", "exp10f",  "powf"};

static void choose_function(ir_value instruction, const policy *chosen)
{
    /* LLVM's own expansion of % is not exact. */
    if (ir_opcode(instruction) == IR_FREM) {
        ir_replace_by_call(instruction, ir_is_float(instruction) ? "__nv_fmodf" : "__nv_fmod", 2);
        return;
    }
    const char *callee = ir_callee(instruction);
    if (!chosen->fast || !ferry_starts_with(callee, "__nv_")) {
        return;
    }
    for (size_t i = 0; i < FERRY_COUNT_OF(approximated); i++) {
        if (strcmp(callee + strlen("__nv_"), approximated[i]) == 0) {
            char *name = ferry_format("__nv_fast_%s", approximated[i]);
            ir_replace_by_call(instruction, name, llvm.GetNumArgOperands(instruction));
            free(name);
            return;
        }
    }
}

/* nvcc approximates tanh from sm_75 on, with an instruction that earlier GPUs lack. */
static void approximate_tanh(ferry_unit *unit)
{
    ir_value function = llvm.GetNamedFunction(unit->module, "__nv_tanhf");
    bool possible = function && !(unit->oldest_architecture && unit->oldest_architecture < 75);
    IR_EACH (use, possible ? llvm.GetFirstUse(function) : NULL, llvm.GetNextUse) {
        ir_value call = llvm.GetUser(use);
        if (ir_opcode(call) == IR_CALL && llvm.GetCalledValue(call) == function) {
            ir_builder builder = ir_builder_before(call);
            ir_value operand = llvm.GetOperand(call, 0);
            ir_replace(call, ir_build_pure_call(builder, "ferry.fast_tanh", llvm.TypeOf(call),
                                                &operand, 1));
            llvm.DisposeBuilder(builder);
            ferry_unit_target(unit, "sm_75");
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
        ferry_quotient_approximate(instruction);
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

/* The attribute by which a function flushes f32 subnormals. LLVM 23 has a new one, and ignores the
 * old. How it numbers the new one's values is its own affair, so it reads them from text. */
static ferry_status flush_subnormals(ferry_unit *unit, ir_attribute *attribute)
{
    static const char old[] = "denormal-fp-math-f32";
    static const char value[] = "preserve-sign,preserve-sign";
    unsigned kind = llvm.GetEnumAttributeKindForName("denormal_fpenv", strlen("denormal_fpenv"));
    if (!kind) {
        *attribute =
            llvm.CreateStringAttribute(unit->context, old, strlen(old), value, strlen(value));
        return FERRY_OK;
    }
    ir_module sample;
    ferry_status status = ferry_link_parse(
        unit, "flushing", "declare void @f() denormal_fpenv(float: preservesign)", &sample);
    if (status == FERRY_OK) {
        *attribute =
            llvm.GetEnumAttributeAtIndex(llvm.GetFirstFunction(sample), IR_WHOLE_FUNCTION, kind);
        llvm.DisposeModule(sample);
    }
    return status;
}

/* Leaves in unit->module only the kernels of one policy, and applies it. */
static ferry_status apply(ferry_unit *unit, const policy *chosen)
{
    for (size_t i = 0; i < unit->manifest.kernel_count; i++) {
        if (!applies(unit, chosen, i)) {
            llvm.DeleteFunction(ferry_unit_entry(unit, i));
        }
    }
    ferry_status status = ferry_unit_run(unit, unit->module, "globaldce");
    visit_instructions(unit->module, choose_function, chosen);
    if (chosen->fast) {
        approximate_tanh(unit);
    }
    if (status == FERRY_OK) {
        status = ferry_link_libdevice(unit);
    }
    visit_instructions(unit->module, mark_instruction, chosen);
    ir_attribute flushes = NULL;
    if (status == FERRY_OK && chosen->fast) {
        status = flush_subnormals(unit, &flushes);
    }
    IR_EACH_FUNCTION (function, unit->module) {
        if (llvm.IsDeclaration(function)) {
            continue;
        }
        if (chosen->fused) {
            ir_set_text_attribute(function, FUSED, "");
        }
        if (flushes) {
            ir_set_text_attribute(function, FAST, "");
            llvm.AddAttributeAtIndex(function, IR_WHOLE_FUNCTION, flushes);
        }
        if (!ferry_starts_with(ir_name(function), FERRY_ENTRY_PREFIX)) {
            llvm.SetLinkage(function, IR_INTERNAL);
        }
    }
    return status;
}

static bool is_used(const ferry_unit *unit, const policy *candidate)
{
    bool used = false;
    for (size_t i = 0; i < unit->manifest.kernel_count; i++) {
        used |= applies(unit, candidate, i);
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
        if (is_used(unit, &policies[i])) {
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

bool ferry_is_fast(ir_value function)
{
    return llvm.GetStringAttributeAtIndex(function, IR_WHOLE_FUNCTION, FAST, strlen(FAST));
}

bool ferry_is_fused(ir_value function)
{
    return llvm.GetStringAttributeAtIndex(function, IR_WHOLE_FUNCTION, FUSED, strlen(FUSED));
}
