#include "ptx/rewrite/table.h"

#include "ptx/edit.h"
#include "ptx/instruction.h"
#include "ptx/rewrite/mentions.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define READ_ONLY_LOAD "ld.global.nc"

enum {
    FEWEST_HELD = 32,
    LARGEST_TABLE = 4096 /* bytes */
};

/* Which registers hold nothing but the parameter's value. Free it. */
static bool *find_pointers(const ferry_ptx_function *kernel, const ferry_ptx_slot *parameter)
{
    uint8_t *writes = ferry_ptx_count_writes(kernel);
    bool *points = ferry_alloc(kernel->register_count + 1, sizeof *points);
    for (size_t i = 0; i < kernel->instruction_count; i++) {
        const ferry_ptx_instruction *at = &kernel->instructions[i];
        const ferry_ptx_operand *to = at->operands;
        if (at->guard || at->operand_count != 2 || to->kind != FERRY_PTX_REGISTER ||
            writes[to->index] != 1) {
            continue;
        }
        const ferry_ptx_operand *from = to + 1;
        if (FERRY_PTX_IS(at->opcode, "ld.param.b64", "ld.param.u64")) {
            points[to->index] =
                from->kind == FERRY_PTX_PARAMETER && from->value == parameter->offset;
        } else if (FERRY_PTX_IS(at->opcode, "cvta.to.global.u64")) {
            points[to->index] =
                from->kind == FERRY_PTX_REGISTER && points[from->index] && !from->value;
        }
    }
    free(writes);
    return points;
}

static bool reads_table(const ferry_ptx_instruction *at, const bool *points, uint64_t size)
{
    if (!FERRY_PTX_IS(at->opcode, READ_ONLY_LOAD) || at->guard || at->operand_count != 2) {
        return false;
    }
    uint32_t count;
    ferry_ptx_items(at->operands, &count);
    uint64_t bytes = (uint64_t)count * at->opcode->type.bits / 8;
    const ferry_ptx_operand *address = &at->operands[1];
    return address->kind == FERRY_PTX_REGISTER && points[address->index] && bytes &&
           address->value < size && bytes <= size - address->value && address->value % bytes == 0;
}

/* A value that is used once need not be held, and can come faster through the cache. */
static size_t count_held(const ferry_ptx_function *kernel, const bool *points, uint64_t size)
{
    uint32_t *mentions = ferry_ptx_count_mentions(kernel);
    size_t held = 0;
    for (size_t i = 0; i < kernel->instruction_count; i++) {
        const ferry_ptx_instruction *at = &kernel->instructions[i];
        uint32_t count = 0;
        const ferry_ptx_operand *values =
            reads_table(at, points, size) ? ferry_ptx_items(at->operands, &count) : NULL;
        for (uint32_t k = 0; k < count; k++) {
            held += values[k].kind == FERRY_PTX_REGISTER && mentions[values[k].index] > 2;
        }
    }
    free(mentions);
    return held;
}

static bool rewrite(const char *text, const ferry_ptx_function *kernel, const bool *points,
                    uint64_t size, ferry_ptx_edits *edits)
{
    if (count_held(kernel, points, size) < FEWEST_HELD) {
        return false;
    }
    ferry_text_printf(
        ferry_ptx_replace(edits, (ferry_ptx_span){kernel->span.start, kernel->span.start}),
        ".const .align 16 .b8 " FERRY_PTX_TABLE_SYMBOL "[%" PRIu64 "];\n", size);
    for (size_t i = 0; i < kernel->instruction_count; i++) {
        const ferry_ptx_instruction *at = &kernel->instructions[i];
        if (reads_table(at, points, size)) {
            ferry_text_printf(ferry_ptx_replace(edits, at->span),
                              "ld.const%s %.*s, [" FERRY_PTX_TABLE_SYMBOL "+%" PRIu64 "];",
                              at->opcode->text + strlen(READ_ONLY_LOAD),
                              FERRY_PTX_SPAN(text, at->operands->span), at->operands[1].value);
        }
    }
    return true;
}

bool ferry_ptx_table_write(ferry_text *ptx, const char *entry, size_t parameter, uint64_t size)
{
    ferry_ptx_module module = {0};
    bool possible = size <= LARGEST_TABLE && !strstr(ptx->data, FERRY_PTX_TABLE_SYMBOL) &&
                    ferry_ptx_module_parse(ptx->data, ptx->length, &module) == FERRY_OK;
    const ferry_ptx_function *kernel = possible ? ferry_ptx_kernel_find(&module, entry) : NULL;
    bool written = false;
    if (kernel && parameter < kernel->slot_count) {
        ferry_ptx_edits edits = {0};
        bool *points = find_pointers(kernel, &kernel->slots[parameter]);
        written = rewrite(ptx->data, kernel, points, size, &edits);
        ferry_ptx_edits_make(&edits, ptx);
        free(points);
    }
    ferry_ptx_module_free(&module);
    return written;
}
