#include "ptx/rewrite/trace.h"

#include "ptx/edit.h"
#include "ptx/instruction.h"

#include <inttypes.h>
#include <string.h>

#define AT(field) offsetof(ferry_ptx_trace, field)
#define ENTRY_BYTES sizeof(ferry_ptx_trace_entry)

/* Each function has its own cursor, and hands it on through memory. */
#define LOAD_CURSOR                                                                                \
    "\tld.volatile.global.u64 %ferry_cursor, [%ferry_length];\n"                                   \
    "\tadd.s64 %ferry_cursor, %ferry_cursor, %ferry_first;\n"
#define STORE_CURSOR                                                                               \
    "sub.s64 %ferry_word, %ferry_cursor, %ferry_first;\n"                                          \
    "\tst.volatile.global.u64 [%ferry_length], %ferry_word;\n\t"

const ferry_ptx_operand *ferry_ptx_trace_values(const ferry_ptx_instruction *instruction)
{
    const ferry_ptx_operand *address = ferry_ptx_address(instruction);
    if (FERRY_PTX_IS(instruction->opcode, "st", "red", "atom")) {
        return address && address + 1 < instruction->operands + instruction->operand_count
                   ? address + 1
                   : NULL;
    }
    return FERRY_PTX_IS(instruction->opcode, "call") ? NULL : ferry_ptx_result(instruction);
}

bool ferry_ptx_trace_omits(const ferry_ptx_instruction *instruction)
{
    const ferry_ptx_opcode *opcode = instruction->opcode;
    const ferry_ptx_operand *operands = instruction->operands;
    bool is_wide_float = opcode->type.kind == 'f' && opcode->type.bits >= 32;
    if (instruction->operand_count < 2 || operands[0].kind != FERRY_PTX_REGISTER) {
        return false;
    }
    return (is_wide_float && opcode->fusable_product) ||
           (operands[1].kind == FERRY_PTX_REGISTER &&
            (FERRY_PTX_IS(opcode, "mov") || (is_wide_float && FERRY_PTX_IS(opcode, "neg"))));
}

/* Leaves in `result` the flat index of a block in its grid, or of a thread in its block. */
static void add_flat_index(const char *index, const char *size, const char *result, ferry_text *out)
{
    ferry_text_printf(out, "\tmov.u64 %s, 0;\n", result);
    for (const char *axis = "zyx"; *axis; axis++) {
        ferry_text_printf(out,
                          "\tmov.u32 %%ferry_half, %%%s.%c; cvt.u64.u32 %%ferry_word, %%ferry_half;"
                          " mul.lo.s64 %s, %s, %%ferry_word;\n"
                          "\tmov.u32 %%ferry_half, %%%s.%c; cvt.u64.u32 %%ferry_word, %%ferry_half;"
                          " add.s64 %s, %s, %%ferry_word;\n",
                          size, *axis, result, result, index, *axis, result, result);
    }
}

void ferry_ptx_trace_begin(bool alone, ferry_text *out)
{
    ferry_text_add(out, "\n\t.reg .b64 %ferry_cursor, %ferry_first, %ferry_last, %ferry_length, "
                        "%ferry_step, %ferry_id, %ferry_word, %ferry_block, %ferry_thread;\n"
                        "\t.reg .b32 %ferry_half; .reg .pred %ferry_traced;\n"
                        "\tld.global.nc.u64 %ferry_first, [" FERRY_PTX_TRACE_PLACE "];\n");
    add_flat_index("ctaid", "nctaid", "%ferry_block", out);
    add_flat_index("tid", "ntid", "%ferry_thread", out);
    ferry_text_add(out, "\tld.global.u64 %ferry_id, [%ferry_first];\n");
    if (alone) {
        ferry_text_add(out, "\tshr.u64 %ferry_word, %ferry_id, 10;\n"
                            "\tsetp.ne.u64 %ferry_traced, %ferry_word, %ferry_block;\n"
                            "\t@%ferry_traced exit;\n");
    }
    ferry_text_printf(out,
                      "\tmad.lo.s64 %%ferry_thread, %%ferry_block, 1024, %%ferry_thread;\n"
                      "\tsetp.eq.u64 %%ferry_traced, %%ferry_id, %%ferry_thread;\n"
                      "\tselp.u64 %%ferry_step, %zu, 0, %%ferry_traced;\n"
                      "\tselp.u64 %%ferry_word, %zu, %zu, %%ferry_traced;\n"
                      "\tadd.s64 %%ferry_length, %%ferry_first, %%ferry_word;\n"
                      "\tselp.u64 %%ferry_word, %zu, %zu, %%ferry_traced;\n"
                      "\tadd.s64 %%ferry_first, %%ferry_first, %%ferry_word;\n"
                      "\tadd.s64 %%ferry_last, %%ferry_first, %zu;\n%s",
                      ENTRY_BYTES, AT(length), AT(others), AT(entries), AT(others[2]),
                      FERRY_PTX_TRACE_STEPS * ENTRY_BYTES, LOAD_CURSOR);
}

void ferry_ptx_trace_before(const ferry_ptx_instruction *instruction, ferry_text *out)
{
    if (FERRY_PTX_IS(instruction->opcode, "call", "ret")) {
        ferry_text_add(out, STORE_CURSOR);
    }
}

/* Leaves an operand's bits in %ferry_word, or 0 if it is of no size that is logged. */
static void add_value(const char *text, const ferry_ptx_operand *operand, ferry_ptx_type type,
                      ferry_text *out)
{
    unsigned bits = operand->kind == FERRY_PTX_REGISTER ? operand->bits : 0;
    if (bits == 64) {
        ferry_text_printf(out, "mov.b64 %%ferry_word, %.*s;", FERRY_PTX_SPAN(text, operand->span));
    } else if (bits == 32) {
        ferry_text_printf(out,
                          "mov.b32 %%ferry_half, %.*s; cvt.u64.u32 %%ferry_word, %%ferry_half;",
                          FERRY_PTX_SPAN(text, operand->span));
    } else if (bits == 1) {
        ferry_text_printf(out, "selp.u64 %%ferry_word, 1, 0, %.*s;",
                          FERRY_PTX_SPAN(text, operand->span));
    } else {
        bool is_number = operand->kind >= FERRY_PTX_INTEGER && operand->kind <= FERRY_PTX_DOUBLE;
        ferry_text_printf(
            out, "mov.u64 %%ferry_word, %#" PRIx64 ";",
            is_number ? ferry_ptx_number_bits(operand, type.kind == 'f' ? type.bits : 0) : 0);
    }
}

/* An instruction whose guard is false leaves an entry of 0, which the next overwrites. */
static void add_entry(const char *text, const ferry_ptx_operand *guard, ferry_ptx_trace_entry entry,
                      ferry_text *out)
{
    uint64_t id;
    memcpy(&id, &entry, sizeof id);
    const char *step = "%ferry_step";
    ferry_text_printf(out, " mov.u64 %%ferry_id, %#" PRIx64 ";", id);
    if (guard) {
        ferry_ptx_span name = guard->span;
        name.start += (uint32_t)strcspn(text + name.start, "!") < name.end - name.start;
        step = "%ferry_thread";
        ferry_text_printf(
            out, " selp.u64 %%ferry_id, %s, %.*s; selp.u64 %s, %s, %.*s;",
            guard->negated ? "0, %ferry_id" : "%ferry_id, 0", FERRY_PTX_SPAN(text, name), step,
            guard->negated ? "0, %ferry_step" : "%ferry_step, 0", FERRY_PTX_SPAN(text, name));
    }
    ferry_text_printf(out,
                      "\n\tst.global.v2.u64 [%%ferry_cursor], {%%ferry_id, %%ferry_word};"
                      " add.s64 %%ferry_cursor, %%ferry_cursor, %s;"
                      " min.u64 %%ferry_cursor, %%ferry_cursor, %%ferry_last;\n\t",
                      step);
}

static void add_address(const char *text, const ferry_ptx_operand *address, bool bound,
                        ferry_text *out)
{
    const char *name = text + address->span.start;
    if (address->kind == FERRY_PTX_REGISTER && address->bits == 64) {
        ferry_text_printf(out, "add.s64 %%ferry_word, %.*s, %" PRId64 ";",
                          (int)strcspn(name, "+-] \t"), name, (int64_t)address->value);
    } else {
        ferry_text_printf(out, "mov.u64 %%ferry_word, %s;", bound ? "%ferry_bound" : "0");
    }
}

void ferry_ptx_trace_after(const char *text, const ferry_ptx_module *module,
                           const ferry_ptx_function *function, uint32_t index,
                           const ferry_ptx_operand *bound, ferry_text *out)
{
    const ferry_ptx_instruction *instruction = &function->instructions[index];
    const ferry_ptx_operand *address = ferry_ptx_address(instruction);
    const ferry_ptx_operand *values = ferry_ptx_trace_values(instruction);
    ferry_ptx_trace_entry entry = {index + 1, (uint32_t)(function - module->functions),
                                   .item = FERRY_PTX_TRACE_ADDRESS};
    ferry_text_add(out, "\n\t");
    if (FERRY_PTX_IS(instruction->opcode, "call")) {
        ferry_text_add(out, LOAD_CURSOR);
    } else if (address && values == address + 1) {
        add_address(text, address, address == bound, out);
        add_entry(text, instruction->guard, entry, out);
    }
    uint32_t count = 0;
    const ferry_ptx_operand *items = values ? ferry_ptx_items(values, &count) : NULL;
    for (uint32_t i = 0; i < count && i < FERRY_PTX_TRACE_ADDRESS; i++) {
        entry.item = i;
        add_value(text, ferry_ptx_trace_omits(instruction) ? &(ferry_ptx_operand){0} : &items[i],
                  instruction->opcode->type, out);
        add_entry(text, instruction->guard, entry, out);
    }
}
