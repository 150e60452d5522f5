/* What rules out forms of a kernel. */
#include "ptx/analysis/survey.h"
#include "ptx/forms/draft.h"

#include <stdlib.h>

/* Returns whether `unknown` grew. */
static bool pass_on(const ferry_ptx_instruction *at, bool *unknown)
{
    const char *special = ferry_ptx_draft_special(at);
    bool reads = ferry_ptx_address(at) || (special && FERRY_PTX_NAMED(special, "%ctaid"));
    for (uint32_t i = 1; i < at->operand_count; i++) {
        uint32_t count;
        for (const ferry_ptx_operand *read = ferry_ptx_items(&at->operands[i], &count); count > 0;
             count--, read++) {
            reads |= read->kind == FERRY_PTX_REGISTER && unknown[read->index];
        }
    }
    bool grown = false;
    uint32_t count = 0;
    for (const ferry_ptx_operand *written =
             reads && ferry_ptx_result(at) ? ferry_ptx_items(at->operands, &count) : NULL;
         count > 0; count--, written++) {
        if (written->kind == FERRY_PTX_REGISTER && !unknown[written->index]) {
            grown = unknown[written->index] = true;
        }
    }
    return grown;
}

/* A form has the block's shape as constants. The driver's compiler folds an approximate instruction
 * on constants to other bits than the hardware gives. */
static bool may_fold_approximation(const ferry_ptx_function *kernel)
{
    bool *unknown = ferry_alloc(kernel->register_count + 1, sizeof *unknown);
    for (bool grown = true; grown;) {
        grown = false;
        for (size_t i = 0; i < kernel->instruction_count; i++) {
            grown |= pass_on(&kernel->instructions[i], unknown);
        }
    }
    bool found = false;
    for (size_t i = 0; i < kernel->instruction_count; i++) {
        const ferry_ptx_instruction *at = &kernel->instructions[i];
        if (at->opcode->approximate && at->operand_count) {
            const ferry_ptx_operand *last = &at->operands[at->operand_count - 1];
            found |= last->kind == FERRY_PTX_REGISTER && !unknown[last->index];
        }
    }
    free(unknown);
    return found;
}

const char *ferry_ptx_form_obstacle(const ferry_ptx_module *module, const char *kernel)
{
    ferry_ptx_survey survey = ferry_ptx_survey_of(module, kernel);
    const ferry_ptx_function *function = survey.kernel;
    const char *obstacle =
        !function || survey.obstacle ? "ferry cannot follow all that it does"
        : module->debug              ? "it was built with --debug"
        : !function->slot_count      ? "it has no parameters"
        : function->cluster[0]       ? "it runs in clusters"
        : survey.prints              ? "it prints"
        : survey.fusable ? "the driver is free to fuse a multiply and an add in it, and might "
                           "choose otherwise"
        : may_fold_approximation(function)
            ? "constants could reach its approximate instructions, and be folded to other bits"
            : NULL;
    ferry_ptx_survey_free(&survey);
    return obstacle;
}

/* Only a plain copy of a thread's or a block's number can be given another value. */
static const char *depends_by_operands(const ferry_ptx_module *module,
                                       const ferry_ptx_instruction *at, bool in_kernel)
{
    const char *special = in_kernel ? ferry_ptx_draft_special(at) : NULL;
    if (special && FERRY_PTX_NAMED(special, "%tid", "%ntid", "%ctaid", "%nctaid")) {
        return NULL;
    }
    for (uint32_t i = 0; i < at->operand_count; i++) {
        uint32_t count;
        for (const ferry_ptx_operand *item = ferry_ptx_items(&at->operands[i], &count); count > 0;
             count--, item++) {
            if (item->kind == FERRY_PTX_UNRESOLVED && *item->name == '%') {
                return "it reads a special register";
            }
            if (item->kind == FERRY_PTX_VARIABLE &&
                module->variables[item->index].space == FERRY_PTX_SHARED) {
                return "it has shared memory";
            }
        }
    }
    return NULL;
}

/* A panic's own atomics and fences order only its report. */
static const char *depends_in(const ferry_ptx_module *module, const ferry_ptx_function *function)
{
    ferry_ptx_flow flow = ferry_ptx_flow_without_panics(module, function);
    bool *normal = ferry_alloc(flow.end + 1, sizeof *normal);
    normal[0] = true;
    ferry_ptx_flow_reach(&flow, 0, FERRY_PTX_NO_NODE, normal);
    const char *reason = NULL;
    for (uint32_t i = 0; i < flow.end && !reason; i++) {
        const ferry_ptx_instruction *at = &function->instructions[i];
        const ferry_ptx_opcode *opcode = at->opcode;
        reason = opcode->waits || FERRY_PTX_IS(opcode, "activemask")
                     ? "it has barriers or collectives"
                 : normal[i] && (opcode->atomic || opcode->sees_timing)
                     ? "it has atomics or unordered memory"
                     : depends_by_operands(module, at, function->kernel);
    }
    free(normal);
    ferry_ptx_flow_free(&flow);
    return reason;
}

const char *ferry_ptx_form_dependence(const ferry_ptx_module *module, const char *kernel)
{
    ferry_ptx_survey survey = ferry_ptx_survey_of(module, kernel);
    const char *reason = NULL;
    for (size_t i = 0; i < survey.function_count && !reason; i++) {
        reason = depends_in(module, &module->functions[survey.functions[i]]);
    }
    ferry_ptx_survey_free(&survey);
    return reason;
}
