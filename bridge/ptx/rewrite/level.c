#include "ptx/rewrite/level.h"

#include "ptx/edit.h"
#include "ptx/lexer.h"

#include <stdlib.h>
#include <string.h>

/* 32 or 64 for an instruction on such floats; else 0. */
static unsigned float_bits(const ferry_ptx_opcode *opcode)
{
    return opcode->type.kind == 'f' && opcode->type.bits >= 32 ? opcode->type.bits : 0;
}

static bool is_nearest(const ferry_ptx_opcode *opcode)
{
    return float_bits(opcode) && FERRY_PTX_HAS(opcode, ".rn");
}

static bool is_half(const ferry_ptx_opcode *opcode)
{
    return FERRY_PTX_HAS(opcode, ".f16", ".f16x2", ".bf16", ".bf16x2");
}

static bool is_fma(const ferry_ptx_opcode *opcode)
{
    return FERRY_PTX_IS(opcode, "fma", "mad") && (is_nearest(opcode) || is_half(opcode));
}

/* An approximate quotient is left to its own level. */
static bool is_fusable(const ferry_ptx_opcode *opcode)
{
    return float_bits(opcode) && (opcode->fusable_sum || opcode->fusable_product) &&
           !opcode->approximate;
}

static unsigned levels_of(const ferry_ptx_opcode *opcode)
{
    bool divides = FERRY_PTX_IS(opcode, "div", "rcp", "sqrt", "rsqrt") && float_bits(opcode) == 32;
    bool is_open = is_half(opcode) && (opcode->fusable_sum || opcode->fusable_product);
    return (is_fma(opcode) || is_fusable(opcode) || is_open ? FERRY_LEVEL_FUSION : 0) |
           (opcode->flushes && FERRY_PTX_HAS(opcode, ".f32", ".f32x2") ? FERRY_LEVEL_FLUSHING : 0) |
           (divides && opcode->approximate ? FERRY_LEVEL_APPROXIMATION : 0);
}

#define SPAN(span) FERRY_PTX_SPAN(text, span)

/* Before sm_90 bf16 has only fma, so that makes both the product and the sum. */
static void unfuse_halves(const char *text, const ferry_ptx_instruction *instruction,
                          const char *guard, ferry_text *out)
{
    const ferry_ptx_opcode *opcode = instruction->opcode;
    const ferry_ptx_operand *o = instruction->operands;
    ferry_ptx_span all = {o[0].span.start, o[instruction->operand_count - 1].span.end};
    if (!is_fma(opcode) || instruction->operand_count != 4) {
        const char *rest = strchr(opcode->text, '.');
        ferry_text_printf(out, "%s%.*s%s%s %.*s;", guard, (int)(rest - opcode->text), opcode->text,
                          opcode->rounds ? "" : ".rn", rest, SPAN(all));
        return;
    }
    unsigned bits = opcode->type.bits, each = bits == 16 ? 1 : 0x10001;
    unsigned one = FERRY_PTX_HAS(opcode, ".bf16", ".bf16x2") ? 0x3f80 : 0x3c00;
    ferry_text_printf(out, "{ .reg .b%u ferry_part, ferry_one; mov.b%u ferry_part, %#x; ", bits,
                      bits, 0x8000 * each);
    ferry_text_printf(out, "mov.b%u ferry_one, %#x; fma.rn%s ferry_part, %.*s, %.*s, ferry_part; ",
                      bits, one * each, strrchr(opcode->text, '.'), SPAN(o[1].span),
                      SPAN(o[2].span));
    ferry_text_printf(out, "%s%s %.*s, ferry_part, ferry_one, %.*s; }", guard, opcode->text,
                      SPAN(o[0].span), SPAN(o[3].span));
}

static void rewrite(const char *text, const ferry_ptx_instruction *instruction, unsigned levels,
                    ferry_text *out)
{
    const ferry_ptx_opcode *opcode = instruction->opcode;
    const ferry_ptx_operand *o = instruction->operands;
    ferry_ptx_span all = {o[0].span.start, o[instruction->operand_count - 1].span.end};
    char *guard = instruction->guard ? ferry_format("@%.*s ", SPAN(instruction->guard->span))
                                     : ferry_strdup("");
    const char *ftz = opcode->flushes && !(levels & FERRY_LEVEL_FLUSHING) ? ".ftz" : "";
    const char *sat = FERRY_PTX_HAS(opcode, ".sat") ? ".sat" : "";
    unsigned bits = float_bits(opcode);
    if (levels & FERRY_LEVEL_FUSION && is_half(opcode)) {
        unfuse_halves(text, instruction, guard, out);
    } else if (levels & FERRY_LEVEL_FUSION && is_fma(opcode) && instruction->operand_count == 4) {
        ferry_text_printf(out, "{ .reg .f%u ferry_part; mul.rn%s.f%u ferry_part, %.*s, %.*s; ",
                          bits, ftz, bits, SPAN(o[1].span), SPAN(o[2].span));
        ferry_text_printf(out, "%sadd.rn%s%s.f%u %.*s, ferry_part, %.*s; }", guard, ftz, sat, bits,
                          SPAN(o[0].span), SPAN(o[3].span));
    } else if (levels & FERRY_LEVEL_APPROXIMATION && FERRY_PTX_IS(opcode, "rsqrt")) {
        ferry_text_printf(out, "%ssqrt.rn%s.f32 %.*s; %srcp.rn%s.f32 %.*s, %.*s;", guard, ftz,
                          SPAN(all), guard, ftz, SPAN(o[0].span), SPAN(o[0].span));
    } else if (levels & (FERRY_LEVEL_FUSION | FERRY_LEVEL_APPROXIMATION)) {
        ferry_text_printf(out, "%s%.*s.rn%s%s.f%u %.*s;", guard, (int)strcspn(opcode->text, "."),
                          opcode->text, ftz, sat, bits, SPAN(all));
    } else {
        const char *flush = strstr(opcode->text, ".ftz");
        ferry_text_printf(out, "%s%.*s%s %.*s;", guard, (int)(flush - opcode->text), opcode->text,
                          flush + strlen(".ftz"), SPAN(all));
    }
    free(guard);
}

void ferry_ptx_level(const char *text, size_t length, unsigned levels, ferry_text *levelled)
{
    ferry_ptx_module module = {0};
    ferry_ptx_edits edits = {0};
    if (levels) {
        ferry_ptx_module_parse(text, length, &module);
    }
    for (size_t f = 0; f < module.function_count; f++) {
        for (size_t i = 0; i < module.functions[f].instruction_count; i++) {
            const ferry_ptx_instruction *instruction = &module.functions[f].instructions[i];
            unsigned wanted = levels & levels_of(instruction->opcode);
            if (wanted && instruction->operand_count) {
                rewrite(text, instruction, wanted, ferry_ptx_replace(&edits, instruction->span));
            }
        }
    }
    ferry_ptx_edits_apply(&edits, text, length, levelled);
    ferry_ptx_module_free(&module);
}

void ferry_ptx_level_halves(ferry_text *text)
{
    ferry_text rounded = {0};
    const char *done = text->data;
    ferry_ptx_lexer lexer = ferry_ptx_lexer_start(text->data, text->length);
    for (ferry_ptx_token word; (word = ferry_ptx_lexer_next(&lexer)).kind != FERRY_PTX_END;) {
        if (FERRY_PTX_NAMED(word.text, "add", "sub", "mul") &&
            memmem(word.text, word.length, "f16", strlen("f16")) &&
            !memmem(word.text, word.length, ".rn", strlen(".rn"))) {
            const char *rest = word.text + strlen("add");
            ferry_text_append(&rounded, done, (size_t)(rest - done));
            ferry_text_add(&rounded, ".rn");
            done = rest;
        }
    }
    if (rounded.length) {
        ferry_text_append(&rounded, done, (size_t)(text->data + text->length - done));
        free(text->data);
        *text = rounded;
    }
}

static void note_traits(const ferry_ptx_module *module, const ferry_ptx_function *kernel,
                        ferry_ptx_float_traits *traits)
{
    bool fusable = false;
    bool keeps_subnormals = false;
    for (size_t i = 0; i < kernel->instruction_count; i++) {
        const ferry_ptx_instruction *instruction = &kernel->instructions[i];
        const ferry_ptx_opcode *opcode = instruction->opcode;
        fusable |= is_fusable(opcode);
        traits->unfused |= FERRY_PTX_IS(opcode, "add", "sub", "mul") && is_nearest(opcode);
        if ((FERRY_PTX_IS(opcode, "add", "sub", "mul", "div", "setp") || is_fma(opcode)) &&
            float_bits(opcode) == 32) {
            traits->flushed |= opcode->flushes;
            keeps_subnormals |= !opcode->flushes;
        }
        if (!traits->narrows && FERRY_PTX_IS(opcode, "cvt") && float_bits(opcode) == 64 &&
            FERRY_PTX_HAS(opcode, ".f32")) {
            traits->narrows = true;
            ferry_ptx_source_find(module, kernel, instruction, &traits->narrowing_file,
                                  &traits->narrowing_line);
        }
    }
    traits->unfused &= !fusable;
    traits->flushed &= !keeps_subnormals;
}

ferry_ptx_float_traits ferry_ptx_float_traits_of(const ferry_ptx_module *module, const char *kernel)
{
    ferry_ptx_float_traits traits = {0};
    for (size_t f = 0; f < module->function_count; f++) {
        const ferry_ptx_function *function = &module->functions[f];
        if (function->kernel && strcmp(function->name, kernel) != 0) {
            continue;
        }
        for (size_t i = 0; i < function->instruction_count; i++) {
            traits.levels |= levels_of(function->instructions[i].opcode);
        }
        if (function->kernel) {
            note_traits(module, function, &traits);
        }
    }
    return traits;
}
