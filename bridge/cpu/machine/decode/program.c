/* Decoding a kernel, function by function. */
#include "base/system/float_mode.h"
#include "cpu/machine/check/check.h"
#include "cpu/machine/decode/decode.h"
#include "cpu/machine/memory.h"
#include "kernel/signature.h"

#include <stdlib.h>
#include <string.h>

enum {
    FRAME_ALIGNMENT = 64,
    SHARED_GAP = 1024 /* between variables under --check, so that an overrun lands in none */
};

static void decode_instruction(ferry_decoder *decoder, const ferry_ptx_instruction *instruction)
{
    decoder->instruction = instruction;
    decoder->operands = instruction->operands;
    decoder->guard = instruction->guard ? (ferry_row)instruction->guard->index + 1 : 0;
    decoder->guard_negated = instruction->guard && instruction->guard->negated;
    decoder->form = ferry_form_find(instruction->opcode);
    decoder->opcode = instruction->opcode;
    decoder->type = instruction->opcode->type;
    if (!decoder->form) {
        ferry_decode_lacks(decoder, "instruction", instruction->opcode->text);
        return;
    }
    if (decoder->form->operands != FERRY_ANY_OPERANDS &&
        decoder->form->operands != (int)instruction->operand_count) {
        ferry_decode_invalid(decoder, "has the wrong number of operands");
        return;
    }
    ferry_cpu_program *program = decoder->program;
    size_t first = program->op_count;
    decoder->form->lower(decoder);
    if (program->op_count > first) {
        ferry_op *op = &program->ops[first];
        op->weight = 1;
        if (decoder->opcode->approximate) {
            op->flags |= FERRY_OP_APPROXIMATE;
        }
        if (decoder->fusions[instruction - decoder->function->ptx->instructions].fusable) {
            op->flags |= FERRY_OP_FUSABLE;
        }
    }
}

/* Until the function is done, a jump's target is an instruction. */
static void decode_block(ferry_decoder *decoder, ferry_ptx_block block, const ferry_ptx_block *next)
{
    const ferry_ptx_function *function = decoder->function->ptx;
    for (uint32_t i = block.first; i < block.end && decoder->status == FERRY_OK; i++) {
        if (!FERRY_PTX_IS(function->instructions[i].opcode, ".branchtargets")) {
            decode_instruction(decoder, &function->instructions[i]);
        }
    }
    decoder->guard = 0;
    decoder->guard_negated = false;
    if (block.first == function->instruction_count) {
        ferry_lower_return(decoder);
    } else if (block.falls && (!next || next->first != block.end)) {
        ferry_decode_jump(decoder, block.end);
    }
}

static void decode_routine(ferry_decoder *decoder, ferry_routine *routine)
{
    ferry_cpu_program *program = decoder->program;
    const ferry_ptx_function *function = routine->function->ptx;
    size_t count;
    /* In this order, running the path that is furthest behind joins lanes early. */
    ferry_ptx_block *blocks = ferry_ptx_flow_blocks(function, &count);
    uint32_t *starts = ferry_alloc(function->instruction_count + 1, sizeof *starts);
    decoder->function = routine->function;
    decoder->instruction = NULL;
    decoder->fusions = routine->function->unit->ptx.debug
                           ? ferry_alloc(function->instruction_count, sizeof *decoder->fusions)
                           : ferry_ptx_fusion_plan(function, blocks, count);
    decoder->factors = ferry_alloc(function->instruction_count, sizeof *decoder->factors);
    decoder->carry = decoder->last_row = (ferry_row)function->register_count + 1;

    routine->entry = program->op_count;
    for (size_t i = 0; i < count; i++) {
        starts[blocks[i].first] = program->op_count;
        decode_block(decoder, blocks[i], i + 1 < count ? &blocks[i + 1] : NULL);
    }
    if (decoder->status == FERRY_OK) {
        for (size_t i = routine->entry; i < program->op_count; i++) {
            ferry_op *op = &program->ops[i];
            op->target = op->jumps ? starts[op->target] : op->target;
        }
        routine->rows =
            ferry_rows_allocate(program->ops + routine->entry, program->op_count - routine->entry,
                                routine->entry, decoder->last_row + 1);
        routine->frame_bytes = (function->frame_bytes + FRAME_ALIGNMENT - 1) & -FRAME_ALIGNMENT;
    }
    free(decoder->fusions);
    free(decoder->factors);
    free(starts);
    free(blocks);
}

static void spread_constants(ferry_cpu_program *program, const uint64_t *values)
{
    size_t count = program->constant_count;
    program->constants = ferry_alloc(count, FERRY_LANES * sizeof *program->constants);
    for (size_t i = 0; i < count * FERRY_LANES; i++) {
        program->constants[i] = values[count - 1 - i / FERRY_LANES];
    }
}

static ferry_status decode(ferry_module_kernel *kernel)
{
    const ferry_machine_module *module = kernel->public.module;
    ferry_cpu_program *program = ferry_alloc(1, sizeof *program);
    program->kernel = &kernel->public;
    program->checked = ferry_check_covers(kernel->public.name);
    program->reach =
        ferry_module_reach(module, kernel->function, program->checked ? SHARED_GAP : 0);
    program->routines = ferry_alloc(program->reach.function_count, sizeof *program->routines);
    program->routine_of = ferry_alloc(module->function_count, sizeof *program->routine_of);
    for (uint32_t i = 0; i < program->reach.function_count; i++) {
        program->routines[i].function = &module->functions[program->reach.functions[i]];
        program->routine_of[program->reach.functions[i]] = i + 1;
    }

    ferry_decoder decoder = {.program = program, .module = module, .wide = ferry_machine_wide()};
    for (; decoder.routine < program->reach.function_count && decoder.status == FERRY_OK;
         decoder.routine++) {
        decode_routine(&decoder, &program->routines[decoder.routine]);
    }
    if (decoder.status == FERRY_OK) {
        spread_constants(program, decoder.constants);
        kernel->program = program;
    } else {
        ferry_cpu_program_free(program);
    }
    free(decoder.constants);
    return decoder.status;
}

bool ferry_machine_wide(void)
{
#ifdef __x86_64__
    /* The variable lets tests reach the handlers that older processors get. */
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           !getenv("FERRY_INTERNAL_CPU_PLAIN");
#else
    return false;
#endif
}

ferry_status ferry_cpu_program_get(const ferry_machine_kernel *kernel, ferry_cpu_program **program)
{
    ferry_module_kernel *whole = (ferry_module_kernel *)kernel;
    ferry_status status = whole->program ? FERRY_OK : decode(whole);
    if (status == FERRY_OK) {
        *program = whole->program;
    }
    return status;
}

ferry_status ferry_machine_kernel_prepare(const ferry_machine_kernel *kernel)
{
    FERRY_DEFAULT_FLOAT_MODE;
    ferry_cpu_program *program;
    ferry_machine_lock();
    ferry_status status = ferry_cpu_program_get(kernel, &program);
    ferry_machine_unlock();
    return status;
}

void ferry_cpu_program_free(ferry_cpu_program *program)
{
    if (program) {
        ferry_cpu_reach_free(&program->reach);
        free(program->routines);
        free(program->routine_of);
        free(program->ops);
        free(program->constants);
        free(program->findings);
        free(program);
    }
}

bool ferry_cpu_program_describe(const ferry_cpu_program *program, uint32_t routine,
                                const ferry_ptx_instruction *instruction, ferry_text *text)
{
    const ferry_module_function *function = program->routines[routine].function;
    const char *path;
    uint32_t line;
    if (instruction &&
        ferry_ptx_source_find(&function->unit->ptx, function->ptx, instruction, &path, &line)) {
        ferry_text_printf(text, "%s:%u", path, line);
        return true;
    }
    ferry_text_printf(text, "PTX line %u", instruction ? instruction->line : 0);
    return false;
}

char *ferry_cpu_program_name(const ferry_cpu_program *program)
{
    ferry_signature signature;
    ferry_signature_parse(program->kernel->name, &signature);
    char *name = ferry_strdup(signature.name);
    ferry_signature_free(&signature);
    return name;
}
