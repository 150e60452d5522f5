#include "ptx/rewrite/nan_casts.h"

#include "ptx/edit.h"

static bool is_wide_cast(const ferry_ptx_instruction *at)
{
    ferry_ptx_type to = at->opcode->first_type, from = at->opcode->type;
    return FERRY_PTX_IS(at->opcode, "cvt") && at->operand_count == 2 && !at->guard &&
           (to.kind == 's' || to.kind == 'u') && from.kind == 'f' && from.bits >= 32 &&
           (to.bits == 64 || from.bits == 64);
}

void ferry_ptx_nan_casts_zero(const ferry_ptx_survey *survey, const ferry_text *text,
                              ferry_text *out)
{
    ferry_ptx_edits edits = {0};
    for (size_t i = 0; i < survey->function_count; i++) {
        const ferry_ptx_function *function = &survey->module->functions[survey->functions[i]];
        for (size_t j = 0; j < function->instruction_count; j++) {
            const ferry_ptx_instruction *at = &function->instructions[j];
            if (!is_wide_cast(at)) {
                continue;
            }
            ferry_ptx_span result = at->operands[0].span, value = at->operands[1].span;
            ferry_text_printf(ferry_ptx_replace(&edits, at->span),
                              "{ .reg .pred %%ferry_nan; setp.nan.f%d %%ferry_nan, %.*s, %.*s;\n"
                              "\t%.*s @%%ferry_nan mov.b%d %.*s, 0; }",
                              at->opcode->type.bits, FERRY_PTX_SPAN(text->data, value),
                              FERRY_PTX_SPAN(text->data, value),
                              FERRY_PTX_SPAN(text->data, at->span), at->operands[0].bits,
                              FERRY_PTX_SPAN(text->data, result));
        }
    }
    if (edits.count) {
        ferry_ptx_edits_apply(&edits, text->data, text->length, out);
    }
}
