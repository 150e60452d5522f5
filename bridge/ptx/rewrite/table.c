#include "ptx/rewrite/table.h"

#include "ptx/edit.h"
#include "ptx/flow.h"
#include "ptx/instruction.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define READ_ONLY_LOAD "ld.global.nc"

/* Copying the table takes about 2 microseconds. */
enum {
    FEWEST_VALUES = 12,
    FEWEST_THREADS = 1 << 19 /* of a kernel with no loop */
};

typedef const ferry_ptx_table_part *target;

/* The variable that each register points to, or NULL. Free it. */
static target *find_pointers(const ferry_ptx_function *kernel, const ferry_ptx_table_part *parts,
                             size_t count)
{
    uint8_t *writes = ferry_ptx_count_writes(kernel);
    target *points = ferry_alloc(kernel->register_count + 1, sizeof(target));
    for (size_t i = 0; i < kernel->instruction_count; i++) {
        const ferry_ptx_instruction *at = &kernel->instructions[i];
        const ferry_ptx_operand *to = at->operands;
        if (at->guard || at->operand_count != 2 || to->kind != FERRY_PTX_REGISTER ||
            writes[to->index] != 1) {
            continue;
        }
        const ferry_ptx_operand *from = to + 1;
        if (FERRY_PTX_IS(at->opcode, "ld.param.b64", "ld.param.u64")) {
            for (size_t k = 0; k < count && from->kind == FERRY_PTX_PARAMETER; k++) {
                if (parts[k].parameter < kernel->slot_count &&
                    from->value == kernel->slots[parts[k].parameter].offset) {
                    points[to->index] = &parts[k];
                }
            }
        } else if (FERRY_PTX_IS(at->opcode, "cvta.to.global.u64") &&
                   from->kind == FERRY_PTX_REGISTER && !from->value) {
            points[to->index] = points[from->index];
        }
    }
    free(writes);
    return points;
}

/* Where in the table an instruction reads; or UINT64_MAX. */
static uint64_t place_read(const ferry_ptx_instruction *at, const target *points)
{
    if (!FERRY_PTX_IS(at->opcode, READ_ONLY_LOAD) || at->guard || at->operand_count != 2) {
        return UINT64_MAX;
    }
    uint32_t count;
    ferry_ptx_items(at->operands, &count);
    uint64_t bytes = (uint64_t)count * at->opcode->type.bits / 8;
    const ferry_ptx_operand *address = &at->operands[1];
    target part = address->kind == FERRY_PTX_REGISTER ? points[address->index] : NULL;
    return part && bytes && address->value < part->size && bytes <= part->size - address->value &&
                   (part->offset + address->value) % bytes == 0
               ? part->offset + address->value
               : UINT64_MAX;
}

static size_t count_values(const ferry_ptx_function *kernel, const target *points)
{
    size_t values = 0;
    for (size_t i = 0; i < kernel->instruction_count; i++) {
        const ferry_ptx_instruction *at = &kernel->instructions[i];
        values += place_read(at, points) != UINT64_MAX ? at->opcode->vector : 0;
    }
    return values;
}

static bool has_loop(const ferry_ptx_module *module, const ferry_ptx_function *kernel)
{
    ferry_ptx_flow flow = ferry_ptx_flow_without_panics(module, kernel);
    bool found = false;
    for (uint32_t i = 0; i < flow.end && !found; i++) {
        if (flow.nodes[i].successor_count && flow.nodes[i].successors[0] <= i) {
            bool *reached = ferry_alloc(flow.end + 1, sizeof *reached);
            ferry_ptx_flow_reach(&flow, i, FERRY_PTX_NO_NODE, reached);
            found = reached[i];
            free(reached);
        }
    }
    ferry_ptx_flow_free(&flow);
    return found;
}

static void rewrite(const char *text, const ferry_ptx_function *kernel, const target *points,
                    uint64_t size, ferry_ptx_edits *edits)
{
    ferry_text_printf(
        ferry_ptx_replace(edits, (ferry_ptx_span){kernel->span.start, kernel->span.start}),
        ".const .align 16 .b8 " FERRY_PTX_TABLE_SYMBOL "[%" PRIu64 "];\n", size);
    for (size_t i = 0; i < kernel->instruction_count; i++) {
        const ferry_ptx_instruction *at = &kernel->instructions[i];
        uint64_t place = place_read(at, points);
        if (place != UINT64_MAX) {
            ferry_text_printf(ferry_ptx_replace(edits, at->span),
                              "ld.const%s %.*s, [" FERRY_PTX_TABLE_SYMBOL "+%" PRIu64 "];",
                              at->opcode->text + strlen(READ_ONLY_LOAD),
                              FERRY_PTX_SPAN(text, at->operands->span), place);
        }
    }
}

bool ferry_ptx_table_write(ferry_text *ptx, const char *entry, const ferry_ptx_table_part *parts,
                           size_t count, uint64_t size, double threads)
{
    ferry_ptx_module module = {0};
    bool possible = !strstr(ptx->data, FERRY_PTX_TABLE_SYMBOL) &&
                    ferry_ptx_module_parse(ptx->data, ptx->length, &module) == FERRY_OK;
    const ferry_ptx_function *kernel = possible ? ferry_ptx_kernel_find(&module, entry) : NULL;
    bool written = false;
    if (kernel) {
        ferry_ptx_edits edits = {0};
        target *points = find_pointers(kernel, parts, count);
        written = count_values(kernel, points) >= FEWEST_VALUES &&
                  (threads >= FEWEST_THREADS || has_loop(&module, kernel));
        if (written) {
            rewrite(ptx->data, kernel, points, size, &edits);
        }
        ferry_ptx_edits_make(&edits, ptx);
        free(points);
    }
    ferry_ptx_module_free(&module);
    return written;
}
