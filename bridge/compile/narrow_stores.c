#include "compile/narrow_stores.h"

#include "ptx/edit.h"
#include "ptx/instruction.h"

#include <inttypes.h>
#include <stdlib.h>

static bool *find_floats(const ferry_ptx_function *function)
{
    bool *is_float = ferry_alloc(function->register_count + 1, sizeof *is_float);
    for (size_t i = 0; i < function->instruction_count; i++) {
        const ferry_ptx_instruction *at = &function->instructions[i];
        char kind = at->opcode->first_type.kind;
        if (!at->operand_count || at->operands->address ||
            (kind != 'f' && kind != 'h' && kind != 'x')) {
            continue;
        }
        uint32_t count;
        const ferry_ptx_operand *results = ferry_ptx_items(at->operands, &count);
        for (uint32_t k = 0; k < count; k++) {
            if (results[k].kind == FERRY_PTX_REGISTER) {
                is_float[results[k].index] = true;
            }
        }
    }
    return is_float;
}

static void mask(const char *text, const ferry_ptx_instruction *store, const bool *is_float,
                 ferry_ptx_edits *edits)
{
    unsigned bits = store->opcode->type.bits;
    ferry_text masks = {0}, changed = {0};
    ferry_ptx_span rest = store->span;
    uint32_t count;
    const ferry_ptx_operand *values = ferry_ptx_items(&store->operands[1], &count);
    for (uint32_t k = 0; k < count; k++) {
        const ferry_ptx_operand *value = &values[k];
        if (value->kind == FERRY_PTX_REGISTER && value->bits > bits && is_float[value->index]) {
            ferry_text_printf(&masks, ".reg .b%u %%low%u; and.b%u %%low%u, %.*s, %#" PRIx64 "; ",
                              value->bits, k, value->bits, k, FERRY_PTX_SPAN(text, value->span),
                              (UINT64_C(1) << bits) - 1);
            ferry_ptx_span before = {rest.start, value->span.start};
            ferry_text_printf(&changed, "%.*s%%low%u", FERRY_PTX_SPAN(text, before), k);
            rest.start = value->span.end;
        }
    }
    if (masks.length) {
        ferry_text_printf(ferry_ptx_replace(edits, store->span), "{ %s%s%.*s }", masks.data,
                          changed.data, FERRY_PTX_SPAN(text, rest));
    }
    free(masks.data);
    free(changed.data);
}

void ferry_compile_narrow_stores_mask(ferry_text *ptx)
{
    ferry_ptx_module module = {0};
    bool parsed = ferry_ptx_module_parse(ptx->data, ptx->length, &module) == FERRY_OK;
    ferry_ptx_edits edits = {0};
    for (size_t i = 0; i < module.function_count && parsed; i++) {
        const ferry_ptx_function *function = &module.functions[i];
        bool *is_float = find_floats(function);
        for (size_t k = 0; k < function->instruction_count; k++) {
            const ferry_ptx_instruction *at = &function->instructions[k];
            if (FERRY_PTX_IS(at->opcode, "st") && at->operand_count > 1) {
                mask(ptx->data, at, is_float, &edits);
            }
        }
        free(is_float);
    }
    ferry_ptx_edits_make(&edits, ptx);
    ferry_ptx_module_free(&module);
}
