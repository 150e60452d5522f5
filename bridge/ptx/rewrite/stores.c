#include "ptx/rewrite/stores.h"

#include "ptx/edit.h"
#include "ptx/flow.h"
#include "ptx/instruction.h"

#include <stdlib.h>
#include <string.h>

enum {
    SECTOR_BYTES = 32,
    WIDEST_BITS = 128
};

static bool is_plain_store(const ferry_ptx_instruction *at)
{
    return FERRY_PTX_IS(at->opcode, "st.global.b32", "st.global.b64") && !at->guard &&
           at->operand_count == 2 && at->operands[0].kind == FERRY_PTX_REGISTER;
}

/* How many stores from `first` on go to one field after another, with no jump among them. */
static uint32_t count_fields(const ferry_ptx_function *function, const ferry_ptx_flow *flow,
                             uint32_t first)
{
    const ferry_ptx_instruction *at = &function->instructions[first];
    uint32_t count = is_plain_store(at);
    for (; count && first + count < flow->end; count++, at++) {
        if (!is_plain_store(at + 1) || flow->nodes[first + count].predecessor_count != 1 ||
            at[1].opcode->type.bits != at->opcode->type.bits ||
            at[1].operands->index != at->operands->index ||
            at[1].operands->value != at->operands->value + at->opcode->type.bits / 8) {
            break;
        }
    }
    return count;
}

/* Which of them has the value that is computed last. */
static uint32_t find_latest(const ferry_ptx_instruction *all, uint32_t first, uint32_t count)
{
    for (uint32_t i = first; i-- > 0;) {
        const ferry_ptx_operand *result = ferry_ptx_result(&all[i]);
        for (uint32_t k = 0; result && result->kind == FERRY_PTX_REGISTER && k < count; k++) {
            const ferry_ptx_operand *value = &all[first + k].operands[1];
            if (value->kind == FERRY_PTX_REGISTER && value->index == result->index) {
                return k;
            }
        }
    }
    return 0;
}

typedef struct {
    const char *text;
    const ferry_ptx_instruction *stores;
    uint32_t count;
    uint32_t latest;
} fields;

/* Each store takes `width` fields. */
static void write_stores(const fields *run, uint32_t width, const char *guard, ferry_text *out)
{
    for (uint32_t k = 0; k < run->count; k += width) {
        const ferry_ptx_instruction *store =
            &run->stores[(run->latest / width * width + k) % run->count];
        ferry_text_printf(out, "%sst.relaxed.gpu.global%s.b%u [%.*s], %s", guard,
                          width == 1   ? ""
                          : width == 2 ? ".v2"
                                       : ".v4",
                          (unsigned)store->opcode->type.bits,
                          FERRY_PTX_SPAN(run->text, store->operands[0].span), width > 1 ? "{" : "");
        for (uint32_t i = 0; i < width; i++) {
            ferry_text_printf(out, "%s%.*s", i ? ", " : "",
                              FERRY_PTX_SPAN(run->text, store[i].operands[1].span));
        }
        ferry_text_add(out, width > 1 ? "};\n" : ";\n");
    }
}

static void write_fields(const fields *run, ferry_text *out)
{
    unsigned bits = run->stores->opcode->type.bits;
    uint32_t width = WIDEST_BITS / bits;
    const ferry_ptx_operand *address = run->stores->operands;
    bool widens = run->count % width == 0 && address->bits == 64;
    for (uint32_t k = 0; k < run->count; k++) {
        const ferry_ptx_operand *value = &run->stores[k].operands[1];
        widens &= value->kind == FERRY_PTX_REGISTER && value->bits == bits;
    }
    if (!widens) {
        write_stores(run, 1, "", out);
        return;
    }
    const char *base = run->text + address->span.start;
    ferry_text_printf(out,
                      "{\n.reg .b64 %%ferry_low;\n.reg .pred %%ferry_aligned;\n"
                      "and.b64 %%ferry_low, %.*s, 15;\n"
                      "setp.eq.b64 %%ferry_aligned, %%ferry_low, %u;\n",
                      (int)strcspn(base, "+-]"), base, (unsigned)(-address->value & 15));
    write_stores(run, width, "@%ferry_aligned ", out);
    write_stores(run, 1, "@!%ferry_aligned ", out);
    ferry_text_add(out, "}");
}

static void group(const char *text, const ferry_ptx_module *module,
                  const ferry_ptx_function *function, ferry_ptx_edits *edits)
{
    ferry_ptx_flow flow = ferry_ptx_flow_of(module, function);
    const ferry_ptx_instruction *all = function->instructions;
    for (uint32_t first = 0, count; first < flow.end; first += count + !count) {
        count = count_fields(function, &flow, first);
        bool fills_sector = count > 1 && count * all[first].opcode->type.bits / 8 >= SECTOR_BYTES;
        if (!fills_sector) {
            continue;
        }
        fields run = {text, &all[first], count, find_latest(all, first, count)};
        for (uint32_t k = 1; k < count; k++) {
            ferry_ptx_replace(edits, run.stores[k].span);
        }
        write_fields(&run, ferry_ptx_replace(edits, run.stores->span));
    }
    ferry_ptx_flow_free(&flow);
}

void ferry_ptx_group_stores(ferry_text *ptx)
{
    ferry_ptx_module module = {0};
    ferry_ptx_edits edits = {0};
    ferry_ptx_module_parse(ptx->data, ptx->length, &module);
    for (size_t i = 0; i < module.function_count; i++) {
        group(ptx->data, &module, &module.functions[i], &edits);
    }
    ferry_ptx_edits_make(&edits, ptx);
    ferry_ptx_module_free(&module);
}
