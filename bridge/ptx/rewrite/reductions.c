#include "ptx/rewrite/reductions.h"

#include "ptx/edit.h"
#include "ptx/flow.h"
#include "ptx/instruction.h"
#include "ptx/rewrite/mentions.h"

#include <stdlib.h>
#include <string.h>

/* Whether it has a fence in the report of a panic, or with `normal`, outside that. */
static bool has_fence(const ferry_ptx_module *module, const ferry_ptx_function *function,
                      bool normal)
{
    ferry_ptx_flow flow = ferry_ptx_flow_without_panics(module, function);
    bool *reached = ferry_alloc(flow.end + 1, sizeof *reached);
    reached[0] = true;
    ferry_ptx_flow_reach(&flow, 0, FERRY_PTX_NO_NODE, reached);
    bool found = false;
    for (uint32_t i = 0; i < flow.end; i++) {
        found |= FERRY_PTX_IS(function->instructions[i].opcode, "membar", "fence") &&
                 reached[i] == normal;
    }
    free(reached);
    ferry_ptx_flow_free(&flow);
    return found;
}

static bool has_reduction(const ferry_ptx_instruction *at)
{
    return FERRY_PTX_IS(at->opcode, "atom") && at->operand_count == 3 && !at->guard &&
           at->operands->kind == FERRY_PTX_REGISTER && at->opcode->space <= FERRY_PTX_GLOBAL &&
           !FERRY_PTX_HAS(at->opcode, ".exch", ".acquire", ".acq_rel");
}

static void rewrite(const char *text, const ferry_ptx_function *kernel, ferry_ptx_edits *edits)
{
    uint32_t *mentions = ferry_ptx_count_mentions(kernel);
    for (size_t i = 0; i < kernel->instruction_count; i++) {
        const ferry_ptx_instruction *at = &kernel->instructions[i];
        if (has_reduction(at) && mentions[at->operands->index] == 1) {
            ferry_text_printf(ferry_ptx_replace(edits, at->span), "red%s \t[%.*s], %.*s;",
                              at->opcode->text + strlen("atom"),
                              FERRY_PTX_SPAN(text, at->operands[1].span),
                              FERRY_PTX_SPAN(text, at->operands[2].span));
        }
    }
    free(mentions);
}

void ferry_ptx_write_reductions(ferry_text *ptx)
{
    ferry_ptx_module module = {0};
    bool possible = ferry_ptx_module_parse(ptx->data, ptx->length, &module) == FERRY_OK;
    for (size_t i = 0; i < module.function_count && possible; i++) {
        possible = module.functions[i].kernel || !has_fence(&module, &module.functions[i], true);
    }
    ferry_ptx_edits edits = {0};
    for (size_t i = 0; i < module.function_count && possible; i++) {
        const ferry_ptx_function *function = &module.functions[i];
        if (function->kernel && has_fence(&module, function, false) &&
            !has_fence(&module, function, true)) {
            rewrite(ptx->data, function, &edits);
        }
    }
    ferry_ptx_edits_make(&edits, ptx);
    ferry_ptx_module_free(&module);
}
