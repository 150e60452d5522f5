#include "ptx/analysis/steering.h"

#include "ptx/analysis/taint.h"

#include <stdlib.h>

/* Parameters are passed by loads and stores too, but those are only moves. */
static bool is_access(const ferry_ptx_instruction *instruction)
{
    const ferry_ptx_operand *address = ferry_ptx_address(instruction);
    return address &&
           (instruction->opcode->space != FERRY_PTX_PARAM || address->kind == FERRY_PTX_REGISTER);
}

/* Whether some loop has only instructions that are `among`. Those that no other leads to are taken
 * out, until only loops and what follows them are left. */
static bool has_loop(const ferry_ptx_flow *flow, const bool *among)
{
    uint32_t *entries = ferry_alloc(flow->end + 1, sizeof *entries);
    uint32_t *taken = ferry_alloc(flow->end + 1, sizeof *taken);
    size_t count = 0, taken_count = 0;
    for (uint32_t i = 0; i < flow->end; i++) {
        for (size_t k = 0; among[i] && k < flow->nodes[i].successor_count; k++) {
            entries[flow->nodes[i].successors[k]]++;
        }
    }
    for (uint32_t i = 0; i < flow->end; i++) {
        count += among[i];
        if (among[i] && !entries[i]) {
            taken[taken_count++] = i;
        }
    }
    for (size_t next = 0; next < taken_count; next++) {
        const ferry_ptx_node *node = &flow->nodes[taken[next]];
        for (size_t k = 0; k < node->successor_count; k++) {
            uint32_t to = node->successors[k];
            if (to < flow->end && among[to] && !--entries[to]) {
                taken[taken_count++] = to;
            }
        }
    }
    free(entries);
    free(taken);
    return taken_count < count;
}

static bool *find_running(const ferry_ptx_flow *flow)
{
    bool *runs = ferry_alloc(flow->end + 1, sizeof *runs);
    ferry_ptx_flow_reach(flow, 0, FERRY_PTX_NO_NODE, runs);
    runs[0] = true;
    return runs;
}

/* Values are not followed into a function, so it must be harmless on any, as the body of pow is. */
static bool only_computes(const ferry_ptx_module *module, const ferry_ptx_function *function)
{
    ferry_ptx_flow flow = ferry_ptx_flow_of(module, function);
    bool *runs = find_running(&flow);
    bool computes = !has_loop(&flow, runs);
    for (uint32_t i = 0; i < flow.end; i++) {
        const ferry_ptx_instruction *instruction = &function->instructions[i];
        computes &= !is_access(instruction) && !instruction->opcode->waits &&
                    !FERRY_PTX_IS(instruction->opcode, "call", "trap", "exit", "brx");
    }
    free(runs);
    ferry_ptx_flow_free(&flow);
    return computes;
}

static unsigned steering_at(const ferry_ptx_module *module,
                            const ferry_ptx_instruction *instruction, uint8_t tainted)
{
    const ferry_ptx_operand *callee = ferry_ptx_callee(instruction);
    const ferry_ptx_function *function = callee ? &module->functions[callee->index] : NULL;
    bool guarded = tainted & FERRY_PTX_TAINTED_GUARD;
    if (function && function->defined) {
        return only_computes(module, function)
                   ? 0
                   : FERRY_PTX_STEERS_ACCESSES | FERRY_PTX_STEERS_PROGRESS;
    }
    unsigned progress = instruction->opcode->waits && guarded ? FERRY_PTX_STEERS_PROGRESS : 0;
    if (FERRY_PTX_IS(instruction->opcode, "brx")) {
        return tainted ? FERRY_PTX_STEERS_ACCESSES | FERRY_PTX_STEERS_PROGRESS : 0;
    }
    /* A copy's other operands say how much it reads. */
    guarded |= instruction->opcode->copies && tainted;
    bool acts = function || is_access(instruction) || FERRY_PTX_IS(instruction->opcode, "trap");
    bool steered = acts && (guarded || tainted & FERRY_PTX_TAINTED_ADDRESS);
    return progress | (steered ? FERRY_PTX_STEERS_ACCESSES : 0);
}

static bool may_see(const ferry_ptx_instruction *instruction, bool apart)
{
    const ferry_ptx_operand *address = ferry_ptx_address(instruction);
    return address && ferry_ptx_result(instruction) && !apart &&
           (instruction->opcode->space != FERRY_PTX_PARAM || address->kind == FERRY_PTX_FRAME);
}

unsigned ferry_ptx_steering(const ferry_ptx_survey *survey, ferry_ptx_memory memory)
{
    const ferry_ptx_function *kernel = survey->kernel;
    ferry_ptx_flow flow = ferry_ptx_flow_of(survey->module, kernel);
    bool *runs = find_running(&flow);
    bool *sources = ferry_ptx_effects_loads_apart(survey->module, kernel, memory);
    for (uint32_t i = 0; i < flow.end; i++) {
        sources[i] = runs[i] && may_see(&kernel->instructions[i], sources[i]);
    }
    uint8_t *tainted = ferry_ptx_taint_from(kernel, &flow, sources);
    bool *controlled = ferry_alloc(flow.end + 1, sizeof *controlled);
    unsigned steers = 0;
    for (uint32_t i = 0; i < flow.end; i++) {
        steers |= runs[i] ? steering_at(survey->module, &kernel->instructions[i], tainted[i]) : 0;
        controlled[i] = runs[i] && tainted[i] & FERRY_PTX_TAINTED_GUARD;
    }
    steers |= has_loop(&flow, controlled) ? FERRY_PTX_STEERS_PROGRESS : 0;
    free(controlled);
    free(tainted);
    free(sources);
    free(runs);
    ferry_ptx_flow_free(&flow);
    return steers;
}
