#include "ptx/rewrite/branches.h"

#include "ptx/edit.h"
#include "ptx/flow.h"
#include "ptx/rewrite/mentions.h"

#include <stdlib.h>

static bool is_register(const ferry_ptx_operand *operand, uint32_t index)
{
    return operand->kind == FERRY_PTX_REGISTER && operand->index == index;
}

/* Whether only the select after it takes its result, and writes none of its operands. */
static bool may_be_discarded(const ferry_ptx_instruction *at, const uint32_t *mentions)
{
    const ferry_ptx_instruction *select = at + 1;
    if (!FERRY_PTX_IS(at->opcode, "fma.rn.f64", "sub.rn.f64") || at->guard || select->guard ||
        !FERRY_PTX_IS(select->opcode, "selp.f64") || select->operand_count != 4 ||
        at->operand_count < 3) {
        return false;
    }
    bool fits = true;
    for (uint32_t i = 0; i < select->operand_count; i++) {
        fits &= select->operands[i].kind == FERRY_PTX_REGISTER;
    }
    for (uint32_t i = 0; i < at->operand_count; i++) {
        fits &= !is_register(&at->operands[i], select->operands->index);
    }
    return fits && is_register(at->operands, select->operands[2].index) &&
           mentions[at->operands->index] == 2;
}

static void rewrite(const char *text, const ferry_ptx_module *module,
                    const ferry_ptx_function *kernel, ferry_ptx_edits *edits)
{
    uint32_t *mentions = ferry_ptx_count_mentions(kernel);
    ferry_ptx_flow flow = ferry_ptx_flow_of(module, kernel);
    for (uint32_t i = 0; i + 1 < flow.end; i++) {
        const ferry_ptx_instruction *at = &kernel->instructions[i];
        if (flow.nodes[i + 1].predecessor_count != 1 || !may_be_discarded(at, mentions)) {
            continue;
        }
        const ferry_ptx_operand *select = at[1].operands;
        ferry_ptx_span rest = {at->operands->span.end, at->span.end};
        ferry_ptx_replace(edits, at->span);
        ferry_text_printf(ferry_ptx_replace(edits, at[1].span),
                          "mov.b64 %.*s, %.*s;\n@%.*s bra $ferry_past%u;\n%s %.*s%.*s\n"
                          "$ferry_past%u:",
                          FERRY_PTX_SPAN(text, select[0].span),
                          FERRY_PTX_SPAN(text, select[1].span),
                          FERRY_PTX_SPAN(text, select[3].span), i, at->opcode->text,
                          FERRY_PTX_SPAN(text, select[0].span), FERRY_PTX_SPAN(text, rest), i);
    }
    ferry_ptx_flow_free(&flow);
    free(mentions);
}

bool ferry_ptx_write_branches(ferry_text *ptx)
{
    ferry_ptx_module module = {0};
    ferry_ptx_edits edits = {0};
    ferry_ptx_module_parse(ptx->data, ptx->length, &module);
    for (size_t i = 0; i < module.function_count; i++) {
        if (module.functions[i].kernel) {
            rewrite(ptx->data, &module, &module.functions[i], &edits);
        }
    }
    bool any = edits.count > 0;
    ferry_ptx_edits_make(&edits, ptx);
    ferry_ptx_module_free(&module);
    return any;
}
