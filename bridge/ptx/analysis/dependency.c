#include "ptx/analysis/dependency.h"

#include "ptx/flow.h"
#include "ptx/instruction.h"

#include <stdlib.h>

typedef bool opcode_test(const ferry_ptx_opcode *opcode);

static bool has_any(const ferry_ptx_survey *survey, opcode_test *test)
{
    for (size_t i = 0; i < survey->function_count; i++) {
        const ferry_ptx_function *function = &survey->module->functions[survey->functions[i]];
        for (size_t k = 0; k < function->instruction_count; k++) {
            if (test(function->instructions[k].opcode)) {
                return true;
            }
        }
    }
    return false;
}

static bool waits(const ferry_ptx_opcode *opcode)
{
    return FERRY_PTX_IS(opcode, "griddepcontrol.wait");
}

static bool launches(const ferry_ptx_opcode *opcode)
{
    return FERRY_PTX_IS(opcode, "griddepcontrol.launch_dependents");
}

/* ptxas takes what these read for constant, and may load it ahead of the wait. */
static bool reads_as_constant(const ferry_ptx_opcode *opcode)
{
    return FERRY_PTX_HAS(opcode, ".nc") || FERRY_PTX_IS(opcode, "ldu") || opcode->reads_opaque;
}

static bool may_touch_global(const ferry_ptx_instruction *instruction)
{
    const ferry_ptx_opcode *opcode = instruction->opcode;
    return ferry_ptx_callee(instruction) ||
           (ferry_ptx_address(instruction) &&
            (opcode->space < FERRY_PTX_SHARED || FERRY_PTX_HAS(opcode, ".global")));
}

static const char *follow_to_wait(const ferry_ptx_survey *survey, const ferry_ptx_flow *flow)
{
    bool *seen = ferry_alloc(flow->end + 1, sizeof *seen);
    uint32_t *pending = ferry_alloc(flow->end + 1, sizeof *pending);
    size_t count = 1;
    seen[0] = true;
    const char *obstacle = NULL;
    while (count && !obstacle) {
        uint32_t index = pending[--count];
        const ferry_ptx_instruction *at = &survey->kernel->instructions[index];
        if (index == flow->end) {
            obstacle = "some of its threads can end without waiting";
        } else if ((waits(at->opcode) && !at->guard) ||
                   ferry_ptx_begins_panic(survey->module, at)) {
            continue;
        } else if (may_touch_global(at)) {
            obstacle = "it can reach global memory before it waits";
        }
        for (size_t i = 0; i < flow->nodes[index].successor_count; i++) {
            uint32_t next = flow->nodes[index].successors[i];
            if (!seen[next]) {
                seen[next] = true;
                pending[count++] = next;
            }
        }
    }
    free(pending);
    free(seen);
    return obstacle;
}

const char *ferry_ptx_early_start_obstacle(const ferry_ptx_survey *survey)
{
    if (!survey->kernel || survey->obstacle) {
        return "ferry cannot follow all of its code";
    }
    if (!has_any(survey, waits)) {
        return "it does not wait for that kernel";
    }
    if (has_any(survey, reads_as_constant)) {
        return "it reads through a texture or the read-only cache, which does not wait";
    }
    ferry_ptx_flow flow = ferry_ptx_flow_of(survey->module, survey->kernel);
    const char *obstacle = follow_to_wait(survey, &flow);
    ferry_ptx_flow_free(&flow);
    return obstacle;
}

bool ferry_ptx_launches_dependents(const ferry_ptx_survey *survey)
{
    return has_any(survey, launches);
}
