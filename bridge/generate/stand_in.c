#include "generate/stand_in.h"

#include "kernel/entries.h"
#include "ptx/edit.h"
#include "ptx/outline.h"

#include <stdlib.h>
#include <string.h>

/* Always zero, which ptxas cannot know. It also takes the place of the bridge's parameters. */
#define ZEROS "ferry_never_set"
#define GUARD                                                                                      \
    "\t{\n\t.reg .b32 %set;\n\t.reg .pred %unset;\n\tld.const.b32 %set, [" ZEROS "];\n"            \
    "\tsetp.eq.b32 %unset, %set, 0;\n\t@%unset trap;\n\t}\n"

static const ferry_pairing *find_bodiless(const ferry_pairings *pairings, const char *entry)
{
    for (const ferry_pairing *pairing = pairings->items;
         pairing < pairings->items + pairings->count; pairing++) {
        if (!pairing->original->kernel->compilation_count &&
            strcmp(entry, pairing->port->entry) == 0) {
            return pairing;
        }
    }
    return NULL;
}

static ferry_ptx_span first_token(const char *text, ferry_ptx_span span)
{
    ferry_ptx_lexer lexer = ferry_ptx_lexer_start(text + span.start, span.end - span.start);
    ferry_ptx_lexer_next(&lexer);
    return (ferry_ptx_span){span.start, (uint32_t)(lexer.at - text)};
}

static void edit_kernel(const char *text, const ferry_ptx_function *kernel,
                        const ferry_pairing *pairing, ferry_ptx_edits *edits)
{
    ferry_text_printf(ferry_ptx_replace(edits, first_token(text, kernel->head)), " %s",
                      pairing->original->kernel->signature.symbol);
    ferry_text_add(ferry_ptx_replace(edits, first_token(text, kernel->body)), "\n{\n" GUARD);
    size_t declared = pairing->port->kernel->parameter_count;
    if (declared >= kernel->slot_count) {
        return;
    }
    const ferry_ptx_slot *added = &kernel->slots[declared];
    ferry_ptx_replace(edits, (ferry_ptx_span){declared ? added[-1].span.end : added->span.start,
                                              kernel->slots[kernel->slot_count - 1].span.end});
    for (size_t i = 0; i < kernel->instruction_count; i++) {
        const ferry_ptx_instruction *load = &kernel->instructions[i];
        const ferry_ptx_operand *operands = load->operands;
        if (FERRY_PTX_IS(load->opcode, "ld.param") && load->operand_count == 2 &&
            operands[1].kind == FERRY_PTX_PARAMETER && operands[1].value >= added->offset) {
            ferry_text_printf(ferry_ptx_replace(edits, load->span),
                              "ld.const%s %.*s, [" ZEROS "+%u];",
                              strchrnul(load->opcode->text + strlen("ld.param"), '.'),
                              FERRY_PTX_SPAN(text, operands[0].span),
                              8 + (unsigned)operands[1].value - added->offset);
        }
    }
}

/* Debug information would name the kernels that are gone. */
static void add_code(const ferry_text *text, ferry_text *ptx)
{
    ferry_ptx_lexer lexer = ferry_ptx_lexer_start(text->data, text->length);
    for (ferry_ptx_definition next; ferry_ptx_outline_next(&lexer, &next);) {
        const char *end = NULL;
        for (ferry_ptx_token token;
             next.name.text && (token = ferry_ptx_outline_token(&next.all)).kind;
             end = next.all.at) {
            ferry_text_printf(ptx, "%s%.*s",
                              token.text == end        ? ""
                              : !end || end[-1] == ';' ? "\n"
                                                       : " ",
                              (int)token.length, token.text);
        }
    }
}

void ferry_stand_ins_write(const ferry_kernel_file *file, const ferry_pairings *pairings,
                           ferry_text *ptx)
{
    ferry_ptx_module module = {0};
    ferry_ptx_edits edits = {0};
    ferry_text edited = {0};
    ferry_ptx_module_parse(file->text.data, file->text.length, &module);
    for (const ferry_ptx_function *at = module.functions;
         at < module.functions + module.function_count; at++) {
        const ferry_pairing *pairing = find_bodiless(pairings, at->name);
        if (pairing) {
            edit_kernel(file->text.data, at, pairing, &edits);
        } else if (at->kernel) {
            ferry_ptx_replace(&edits, at->span);
        }
    }
    ferry_ptx_edits_apply(&edits, file->text.data, file->text.length, &edited);
    ferry_text_printf(ptx,
                      ".version %u.%u\n.target sm_%u%.1s\n.address_size 64\n"
                      ".const .align 8 .b8 " ZEROS "[%d];",
                      module.version / 10, module.version % 10, module.target, &module.suffix,
                      8 * (1 + FERRY_PARAMETER_LIMIT));
    add_code(&edited, ptx);
    ferry_text_add(ptx, "\n");
    free(edited.data);
    ferry_ptx_module_free(&module);
}
