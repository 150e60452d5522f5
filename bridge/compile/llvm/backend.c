/* Runs LLVM's code generator. On code that it cannot compile, that ends its process, and seldom
 * says where. So it runs in a child. After a failure, further children try each kernel alone, and
 * then each of its instructions, to find the place. */
#include "compile/unit.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/system/process.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void keep_only(ferry_unit *unit, ir_value kept)
{
    IR_EACH_FUNCTION (function, unit->module) {
        if (function != kept && !llvm.IsDeclaration(function)) {
            llvm.SetLinkage(function, IR_INTERNAL);
        }
    }
    ferry_unit_run(unit, unit->module, "globaldce");
}

static bool is_variable(ir_value operand)
{
    return ir_opcode(operand) || llvm.IsAArgument(operand);
}

/* A function that has only a copy of `instruction`, and takes its operands. */
static ir_value isolate(ferry_unit *unit, ir_value instruction)
{
    unsigned count = (unsigned)llvm.GetNumOperands(instruction);
    ir_type *types = ferry_alloc(count + 1, sizeof *types);
    for (unsigned i = 0; i < count; i++) {
        ir_value operand = llvm.GetOperand(instruction, i);
        types[i] =
            is_variable(operand) ? llvm.TypeOf(operand) : llvm.IntTypeInContext(unit->context, 32);
    }
    ir_type result = llvm.TypeOf(instruction);
    ir_value function =
        llvm.AddFunction(unit->module, "isolated", llvm.FunctionType(result, types, count, false));
    free(types);
    ir_builder builder = llvm.CreateBuilderInContext(unit->context);
    llvm.PositionBuilderAtEnd(builder, llvm.AppendBasicBlockInContext(unit->context, function, ""));
    ir_value copy = llvm.InstructionClone(instruction);
    llvm.InsertIntoBuilder(builder, copy);
    llvm.InstructionSetDebugLoc(copy, NULL);
    for (unsigned i = 0; i < count; i++) {
        if (is_variable(llvm.GetOperand(copy, i))) {
            llvm.SetOperand(copy, i, llvm.GetParam(function, i));
        }
    }
    llvm.BuildRet(builder, result == llvm.VoidTypeInContext(unit->context) ? NULL : copy);
    llvm.DisposeBuilder(builder);
    return function;
}

static _Noreturn void stop(void *context, const char *message)
{
    (void)context;
    message += ferry_starts_with(message, FERRY_LLVM_FAILED) ? strlen(FERRY_LLVM_FAILED) : 0;
    ferry_file_write_all(STDOUT_FILENO, message, strcspn(message, "\n"));
    _exit(EXIT_FAILURE);
}

typedef struct {
    ferry_unit *unit;
    ir_value part;
} job;

static int generate_in_child(void *context)
{
    ferry_unit *unit = ((job *)context)->unit;
    ir_value part = ((job *)context)->part;
    ferry_log_redirect(stop, NULL);
    if (part) {
        keep_only(unit, ir_opcode(part) ? isolate(unit, part) : part);
    }
    char *problem = NULL;
    ir_buffer buffer = NULL;
    if (llvm.VerifyModule(unit->module, IR_RETURN_STATUS, &problem) ||
        llvm.TargetMachineEmitToMemoryBuffer(unit->machine, unit->module, IR_ASSEMBLY, &problem,
                                             &buffer)) {
        stop(NULL, problem);
    }
    return !ferry_file_write_all(STDOUT_FILENO, llvm.GetBufferStart(buffer),
                                 llvm.GetBufferSize(buffer));
}

/* Compiles `part`: a function, an instruction, or with NULL the whole module. Adds to `said` the
 * PTX, or else the reason, in which case it returns FERRY_FAILED. */
static ferry_status generate(ferry_unit *unit, ir_value part, ferry_text *said)
{
    int exit_status = 0;
    ferry_status status =
        ferry_process_call(generate_in_child, &(job){unit, part}, said, &exit_status);
    if (exit_status > 128) {
        ferry_text_printf(said, "LLVM ended with signal %d", exit_status - 128);
    }
    return exit_status ? FERRY_FAILED : status;
}

static bool fails(ferry_unit *unit, ir_value part)
{
    ferry_text said = {0};
    bool failed = generate(unit, part, &said) == FERRY_FAILED;
    free(said.data);
    return failed;
}

/* The same for instructions that do one thing to values of the same types. Atomics have more to
 * them, so each is of its own kind. */
static const void *kind_of(ir_value instruction)
{
    unsigned opcode = ir_opcode(instruction);
    bool is_access = opcode == IR_LOAD || opcode == IR_STORE;
    if (is_access ? llvm.GetOrdering(instruction) : opcode >= IR_FENCE && opcode <= IR_ATOMICRMW) {
        return instruction;
    }
    ferry_text kind = {0};
    ferry_text_printf(&kind, "%u %p", opcode, (void *)llvm.TypeOf(instruction));
    for (int i = 0; i < llvm.GetNumOperands(instruction); i++) {
        ir_value operand = llvm.GetOperand(instruction, (unsigned)i);
        bool plain =
            is_variable(operand) || llvm.IsAConstantInt(operand) || llvm.IsAConstantFP(operand);
        ferry_text_printf(&kind, " %p", plain ? (void *)llvm.TypeOf(operand) : (void *)operand);
    }
    const void *hash;
    memcpy(&hash, ferry_hash_bytes(kind.data, kind.length).hex, sizeof hash);
    free(kind.data);
    return hash;
}

static bool stands_alone(ir_value instruction)
{
    bool calls_ours =
        *ir_callee(instruction) && !llvm.IsDeclaration(llvm.GetCalledValue(instruction));
    return !calls_ours && ir_opcode(instruction) != IR_PHI && !llvm.IsATerminatorInst(instruction);
}

static ir_value find_instruction(ferry_unit *unit)
{
    ir_map tried = {0};
    ir_value found = NULL;
    IR_EACH_FUNCTION (function, unit->module) {
        IR_EACH (instruction, found ? NULL : ir_first(function), ir_next) {
            const void *kind = found || !stands_alone(instruction) ? NULL : kind_of(instruction);
            if (kind && !ir_map_get(&tried, kind)) {
                ir_map_set(&tried, kind, true);
                found = fails(unit, instruction) ? instruction : NULL;
            }
        }
    }
    ferry_hashmap_free(&tried);
    return found;
}

#define REFUSAL                                                                                    \
    "this cannot be compiled for the GPU: %s\n  Write it in another way, or leave the kernel in "  \
    "C++."

static void explain(ferry_unit *unit, const char *reason)
{
    for (size_t i = 0; i < unit->manifest.kernel_count; i++) {
        ir_value entry = ferry_unit_entry(unit, i);
        ferry_text own = {0};
        if (generate(unit, entry, &own) == FERRY_FAILED) {
            const char *said = ferry_text_view(&own);
            keep_only(unit, entry);
            ir_value instruction = find_instruction(unit);
            if (instruction && llvm.InstructionGetDebugLoc(instruction)) {
                ferry_unit_refuse(unit, instruction, REFUSAL, said);
            } else {
                ferry_unit_refuse_kernel(unit, &unit->manifest.kernels[i], REFUSAL, said);
            }
            free(own.data);
            return;
        }
        free(own.data);
    }
    ferry_log("%s: the kernels compile one by one, but not together: %s", unit->request->source,
              reason);
}

ferry_status ferry_backend_run(ferry_unit *unit, ferry_text *assembly)
{
    ferry_text said = {0};
    ferry_status status = generate(unit, NULL, &said);
    if (status == FERRY_OK) {
        *assembly = said;
        return FERRY_OK;
    }
    if (status == FERRY_FAILED) {
        explain(unit, ferry_text_view(&said));
    }
    free(said.data);
    return status;
}

ferry_status ferry_backend_run_quickly(ferry_unit *unit, ferry_text *assembly)
{
    char *architecture = llvm.GetTargetMachineCPU(unit->machine);
    char *features = llvm.GetTargetMachineFeatureString(unit->machine);
    llvm.DisposeTargetMachine(unit->machine);
    unit->machine = llvm.CreateTargetMachine(llvm.GetTargetFromName("nvptx64"), FERRY_RUST_TARGET,
                                             architecture, features, IR_UNOPTIMISED, 0, 0);
    llvm.DisposeMessage(features);
    llvm.DisposeMessage(architecture);
    return generate(unit, NULL, assembly);
}
