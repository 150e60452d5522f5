#include "compile/like/code.h"

#include "ptx/instruction.h"

#include <stdlib.h>

#define IS(...) FERRY_PTX_IS(opcode, __VA_ARGS__)

static ferry_like_role role_of_arithmetic(const ferry_ptx_opcode *opcode, uint32_t operands)
{
    /* ptxas fuses a product into a sum of halves that saturates. */
    bool is_half = ferry_like_format_of(opcode)->is_half;
    if ((opcode->type.kind != 'f' && !is_half) || opcode->rounding != FERRY_PTX_ROUND_NEAREST ||
        (FERRY_PTX_HAS(opcode, ".sat") && !(is_half && IS("add", "sub")))) {
        return FERRY_LIKE_OTHER;
    }
    static const struct {
        const char *name;
        uint32_t operands;
        bool only_f32;
        ferry_like_role role;
    } rows[] = {
        {"add", 3, false, FERRY_LIKE_SUM},       {"sub", 3, false, FERRY_LIKE_SUM},
        {"mul", 3, false, FERRY_LIKE_PRODUCT},   {"fma", 4, false, FERRY_LIKE_FMA},
        {"mad", 4, false, FERRY_LIKE_FMA},       {"neg", 2, false, FERRY_LIKE_NEGATION},
        {"div", 3, true, FERRY_LIKE_QUOTIENT},   {"rcp", 2, true, FERRY_LIKE_QUOTIENT},
        {"rsqrt", 2, true, FERRY_LIKE_QUOTIENT}, {"sqrt", 2, true, FERRY_LIKE_ROOT},
    };
    for (size_t i = 0; i < FERRY_COUNT_OF(rows); i++) {
        if (IS(rows[i].name) && operands == rows[i].operands &&
            (!rows[i].only_f32 || FERRY_PTX_HAS(opcode, ".f32"))) {
            return rows[i].role;
        }
    }
    return FERRY_LIKE_OTHER;
}

static ferry_like_role role_of(const ferry_ptx_instruction *instruction)
{
    const ferry_ptx_opcode *opcode = instruction->opcode;
    uint32_t operands = instruction->operand_count;
    bool accesses = ferry_ptx_address(instruction) && operands >= 2 && opcode->type.bits >= 8;
    return opcode->jumps                         ? FERRY_LIKE_JUMP
           : opcode->ends                        ? FERRY_LIKE_END
           : IS("call")                          ? FERRY_LIKE_CALL
           : accesses && IS("ld", "ldu", "atom") ? FERRY_LIKE_LOAD
           : accesses && IS("st")                ? FERRY_LIKE_STORE
           : operands == 2 && IS("cvta")         ? FERRY_LIKE_CAST
           : operands == 2 && IS("mov")          ? FERRY_LIKE_MOVE
           : operands == 4 && IS("selp")         ? FERRY_LIKE_SELECTION
                                                 : role_of_arithmetic(opcode, operands);
}

static ferry_like_step step_of(const ferry_ptx_instruction *instruction)
{
    const ferry_ptx_opcode *opcode = instruction->opcode;
    const ferry_ptx_operand *operands = instruction->operands;
    ferry_like_step step = {role_of(instruction), ferry_like_evaluator_of(opcode), IS("sub"),
                            false};
    bool doubles = step.role == FERRY_LIKE_SUM && !step.subtracts &&
                   !ferry_like_format_of(opcode)->is_half &&
                   operands[1].kind == FERRY_PTX_REGISTER &&
                   operands[2].kind == FERRY_PTX_REGISTER && operands[1].index == operands[2].index;
    step.is_product = doubles || step.role == FERRY_LIKE_PRODUCT ||
                      (step.role == FERRY_LIKE_QUOTIENT && IS("div"));
    return step;
}

const ferry_like_function *ferry_like_function_of(ferry_like_code *code,
                                                  const ferry_ptx_function *function)
{
    if (!code->functions) {
        code->functions = ferry_alloc(code->module->function_count, sizeof *code->functions);
    }
    ferry_like_function *found = &code->functions[function - code->module->functions];
    if (!found->ptx) {
        found->ptx = function;
        found->flow = ferry_ptx_flow_without_panics(code->module, function);
        found->steps = ferry_alloc(function->instruction_count + 1, sizeof *found->steps);
        for (size_t i = 0; i < function->instruction_count; i++) {
            found->steps[i] = step_of(&function->instructions[i]);
        }
    }
    return found;
}

const ferry_ptx_function **ferry_like_reach(const ferry_ptx_module *module,
                                            const ferry_ptx_function *kernel, size_t *count)
{
    const ferry_ptx_function **reached = NULL;
    bool *seen = ferry_alloc(module->function_count, sizeof *seen);
    *count = 0;
    *FERRY_APPEND(reached, *count) = kernel;
    for (size_t f = 0; f < *count; f++) {
        for (size_t i = 0; i < reached[f]->instruction_count; i++) {
            const ferry_ptx_operand *callee = ferry_ptx_callee(&reached[f]->instructions[i]);
            if (callee && callee->kind == FERRY_PTX_FUNCTION && !seen[callee->index] &&
                module->functions[callee->index].defined) {
                seen[callee->index] = true;
                *FERRY_APPEND(reached, *count) = &module->functions[callee->index];
            }
        }
    }
    free(seen);
    return reached;
}

void ferry_like_code_free(ferry_like_code *code)
{
    for (size_t i = 0; code->functions && i < code->module->function_count; i++) {
        if (code->functions[i].ptx) {
            ferry_ptx_flow_free(&code->functions[i].flow);
            free(code->functions[i].steps);
        }
    }
    free(code->functions);
    code->functions = NULL;
}
