#include "ptx/analysis/survey.h"

#include "ptx/analysis/taint.h"
#include "ptx/instruction.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    ferry_ptx_survey found;
    bool *functions_seen;
    bool *variables_seen;
    bool multiplies, adds; /* with no rounding mode */
    bool callees_matter;   /* a function other than the kernel may store, or end the thread */
} surveyor;

static void obstruct(surveyor *s, const char *what, const char *name)
{
    if (!s->found.obstacle) {
        s->found.obstacle = ferry_format("%s%s", what, name);
    }
}

static void add_function(surveyor *s, uint32_t index)
{
    const ferry_ptx_function *function = &s->found.module->functions[index];
    if (s->functions_seen[index]) {
        return;
    }
    s->functions_seen[index] = true;
    *FERRY_APPEND(s->found.functions, s->found.function_count) = index;
    s->found.prints |= strcmp(function->name, "vprintf") == 0;
    if (!function->defined && !FERRY_PTX_NAMED(function->name, "vprintf", "__assertfail")) {
        obstruct(s, "it calls ", function->name);
    }
}

static void add_operands(surveyor *s, const ferry_ptx_instruction *instruction,
                         const ferry_ptx_operand *operands, uint32_t count, bool *read)
{
    for (const ferry_ptx_operand *operand = operands; operand < operands + count; operand++) {
        if (operand->kind == FERRY_PTX_LIST || operand->kind == FERRY_PTX_PAIR) {
            add_operands(s, instruction, operand->items, operand->index,
                         operand == ferry_ptx_result(instruction) ? NULL : read);
        } else if (operand->kind == FERRY_PTX_REGISTER) {
            if (read && operand != ferry_ptx_result(instruction)) {
                read[operand->index] = true;
            }
        } else if (operand->kind == FERRY_PTX_FUNCTION) {
            if (operand != ferry_ptx_callee(instruction)) {
                obstruct(s, "it takes the address of a function", "");
            }
            add_function(s, operand->index);
        } else if (operand->kind == FERRY_PTX_VARIABLE && !s->variables_seen[operand->index]) {
            s->variables_seen[operand->index] = true;
            *FERRY_APPEND(s->found.variables, s->found.variable_count) = operand->index;
        } else if (operand->kind == FERRY_PTX_UNRESOLVED) {
            s->found.syncs_grid |= ferry_starts_with(operand->name, "%envreg");
        }
    }
}

static void add_instruction(surveyor *s, const ferry_ptx_instruction *instruction, bool in_kernel)
{
    const ferry_ptx_opcode *opcode = instruction->opcode;
    const ferry_ptx_operand *callee = ferry_ptx_callee(instruction);
    ferry_ptx_writing writing = ferry_ptx_writes(instruction);
    if (callee && callee->kind != FERRY_PTX_FUNCTION) {
        obstruct(s, "it calls a function through a pointer", "");
    } else if (writing == FERRY_PTX_WRITES_UNKNOWN) {
        obstruct(s, "it writes with ", opcode->text);
    }
    s->callees_matter |= !in_kernel && (writing || FERRY_PTX_IS(opcode, "exit", "trap") ||
                                        ferry_ptx_begins_panic(s->found.module, instruction));
    s->found.sums_floats |= opcode->atomic && opcode->is_float;
    s->found.maps_shared |= FERRY_PTX_IS(opcode, "mapa");
    s->found.reads |= opcode->copies;
    s->multiplies |= opcode->fusable_product;
    s->adds |= opcode->fusable_sum;
}

static bool is_read(const ferry_ptx_operand *result, const bool *read)
{
    uint32_t count;
    const ferry_ptx_operand *items = ferry_ptx_items(result, &count);
    bool any = false;
    for (uint32_t i = 0; i < count; i++) {
        any |= items[i].kind == FERRY_PTX_REGISTER && read[items[i].index];
    }
    return any;
}

/* What follows the start of a panic says nothing about the kernel. */
static void add_results(surveyor *s, const ferry_ptx_function *function, const bool *read)
{
    const ferry_ptx_module *module = s->found.module;
    ferry_ptx_flow flow = ferry_ptx_flow_of(module, function);
    bool *runs = ferry_alloc(flow.end + 1, sizeof *runs);
    ferry_ptx_flow_reach(&flow, 0, FERRY_PTX_NO_NODE, runs);
    runs[0] = true;
    for (uint32_t i = 0; i < flow.end; i++) {
        const ferry_ptx_instruction *instruction = &function->instructions[i];
        const ferry_ptx_operand *result = ferry_ptx_result(instruction);
        if (runs[i] && result && is_read(result, read) &&
            !ferry_ptx_begins_panic(module, instruction)) {
            s->found.racy |= ferry_ptx_sees_timing(instruction);
            s->found.takes_turns |=
                FERRY_PTX_IS(instruction->opcode, "atom") &&
                !(s->found.syncs_grid && FERRY_PTX_HAS(instruction->opcode, ".release"));
            s->found.reads |=
                ferry_ptx_address(instruction) && instruction->opcode->space < FERRY_PTX_SHARED;
        }
    }
    free(runs);
    ferry_ptx_flow_free(&flow);
}

static void survey_function(surveyor *s, const ferry_ptx_function *function)
{
    bool *read = ferry_alloc(function->register_count + 1, sizeof *read);
    for (size_t i = 0; i < function->instruction_count; i++) {
        const ferry_ptx_instruction *instruction = &function->instructions[i];
        add_operands(s, instruction, instruction->guard, instruction->guard != NULL, read);
        add_operands(s, instruction, instruction->operands, instruction->operand_count, read);
        add_instruction(s, instruction, function->kernel);
    }
    add_results(s, function, read);
    free(read);
}

/* Whether no store of the kernel depends on `source`. A twin has to find its way past the branches
 * that do, which it cannot through a table of labels or a loop with no way out. */
static bool writes_regardless(const ferry_ptx_survey *survey, ferry_ptx_source source)
{
    ferry_ptx_flow flow = ferry_ptx_flow_of(survey->module, survey->kernel);
    bool *tainted = ferry_ptx_taint(survey->kernel, &flow, source);
    bool *runs = ferry_alloc(flow.end + 1, sizeof *runs);
    ferry_ptx_flow_reach(&flow, 0, FERRY_PTX_NO_NODE, runs);
    runs[0] = true;
    bool regardless = true;
    for (uint32_t i = 0; i < flow.end; i++) {
        const ferry_ptx_instruction *instruction = &survey->kernel->instructions[i];
        regardless &=
            !runs[i] || !tainted[i] ||
            (!ferry_ptx_writes(instruction) && !FERRY_PTX_IS(instruction->opcode, "brx") &&
             flow.nodes[i].distance != FERRY_PTX_NO_NODE);
    }
    free(runs);
    free(tainted);
    ferry_ptx_flow_free(&flow);
    return regardless;
}

ferry_ptx_survey ferry_ptx_survey_of(const ferry_ptx_module *module, const char *kernel)
{
    surveyor s = {.found = {.module = module, .kernel = ferry_ptx_kernel_find(module, kernel)},
                  .functions_seen = ferry_alloc(module->function_count + 1, sizeof(bool)),
                  .variables_seen = ferry_alloc(module->variable_count + 1, sizeof(bool))};
    ferry_ptx_survey *found = &s.found;
    if (found->kernel) {
        add_function(&s, (uint32_t)(found->kernel - module->functions));
    } else {
        obstruct(&s, "the program has no PTX for it that ferry can read", "");
    }
    for (size_t i = 0; i < found->function_count; i++) {
        survey_function(&s, &module->functions[found->functions[i]]);
    }
    found->fusable = s.multiplies && s.adds && !module->debug;
    if (found->kernel && !found->obstacle) {
        found->oblivious = !s.callees_matter && writes_regardless(found, FERRY_PTX_TAINT_DATA);
        found->repeatable = found->oblivious || !(found->fusable || found->racy) ||
                            (!s.callees_matter && writes_regardless(found, FERRY_PTX_TAINT_CHANCE));
    }
    free(s.functions_seen);
    free(s.variables_seen);
    return s.found;
}

void ferry_ptx_survey_free(ferry_ptx_survey *survey)
{
    free(survey->functions);
    free(survey->variables);
    free(survey->obstacle);
    *survey = (ferry_ptx_survey){0};
}
