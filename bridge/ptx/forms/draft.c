#include "ptx/forms/draft.h"

#include "ptx/lexer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool has_items(const ferry_ptx_operand *operand)
{
    return operand->kind == FERRY_PTX_LIST || operand->kind == FERRY_PTX_PAIR;
}

static void note_registers(ferry_ptx_draft *draft, const ferry_ptx_operand *operands, size_t count)
{
    for (const ferry_ptx_operand *at = operands; at < operands + count; at++) {
        if (has_items(at)) {
            note_registers(draft, at->items, at->index);
        } else if (at->kind == FERRY_PTX_REGISTER && !draft->registers[at->index].name) {
            const char *name = draft->text.data + at->span.start;
            name += strspn(name, "! \t");
            draft->registers[at->index].name =
                ferry_arena_strndup(&draft->module.arena, name, strcspn(name, " \t\r\n,;+-|)]}"));
            draft->registers[at->index].bits = at->bits;
        }
    }
}

static bool is_same(const ferry_ptx_draft *draft, const ferry_ptx_instruction *a,
                    const ferry_ptx_instruction *b)
{
    size_t length = a->span.end - a->span.start;
    return b->span.end - b->span.start == length &&
           memcmp(draft->text.data + a->span.start, draft->text.data + b->span.start, length) == 0;
}

static void describe(ferry_ptx_draft *draft)
{
    const ferry_ptx_function *kernel = draft->kernel;
    draft->registers =
        FERRY_PTX_DRAFT_ARRAY(draft, kernel->register_count, ferry_ptx_draft_register);
    for (size_t i = 0; i < kernel->instruction_count; i++) {
        const ferry_ptx_instruction *at = &kernel->instructions[i];
        note_registers(draft, at->guard, at->guard != NULL);
        note_registers(draft, at->operands, at->operand_count);
        ferry_ptx_draft_uses uses = ferry_ptx_draft_uses_of(draft, at);
        for (size_t k = 0; k < uses.written; k++) {
            ferry_ptx_draft_register *written = &draft->registers[uses.items[k]];
            bool only = !written->written ||
                        (written->definition && is_same(draft, at, written->definition));
            written->definition = only && !at->guard ? at : NULL;
            written->written = true;
        }
    }
    draft->flow = ferry_ptx_flow_without_panics(&draft->module, kernel);
    draft->normal = FERRY_PTX_DRAFT_ARRAY(draft, kernel->instruction_count, bool);
    draft->normal[0] = draft->flow.nodes[0].successor_count;
    ferry_ptx_flow_reach(&draft->flow, 0, FERRY_PTX_NO_NODE, draft->normal);
}

static void forget(ferry_ptx_draft *draft)
{
    if (draft->kernel) {
        ferry_ptx_flow_free(&draft->flow);
    }
    ferry_ptx_module_free(&draft->module);
    draft->module = (ferry_ptx_module){0};
    draft->kernel = NULL;
    free(draft->declarations.data);
    draft->declarations = (ferry_text){0};
}

static void apply_edits(ferry_ptx_draft *draft)
{
    ferry_text revised = {0};
    ferry_ptx_edits_apply(&draft->edits, draft->text.data, draft->text.length, &revised);
    free(draft->text.data);
    draft->text = revised;
}

bool ferry_ptx_draft_revise(ferry_ptx_draft *draft)
{
    if (draft->declarations.length) {
        ferry_ptx_span body = draft->kernel->body;
        ferry_ptx_lexer lexer =
            ferry_ptx_lexer_start(draft->text.data + body.start, body.end - body.start);
        uint32_t brace = (uint32_t)(ferry_ptx_lexer_next(&lexer).text - draft->text.data);
        ferry_text_printf(ferry_ptx_replace(&draft->edits, (ferry_ptx_span){brace, brace + 1}),
                          "{\n%s", draft->declarations.data);
    }
    apply_edits(draft);
    forget(draft);
    if (ferry_ptx_module_parse(draft->text.data, draft->text.length, &draft->module) != FERRY_OK) {
        return false;
    }
    for (size_t i = 0; i < draft->module.function_count; i++) {
        const ferry_ptx_function *function = &draft->module.functions[i];
        draft->kernel = function->kernel && function->instruction_count ? function : draft->kernel;
    }
    if (draft->kernel) {
        describe(draft);
    }
    return draft->kernel;
}

void ferry_ptx_draft_free(ferry_ptx_draft *draft)
{
    apply_edits(draft);
    forget(draft);
    free(draft->text.data);
}

const char *ferry_ptx_draft_format(ferry_ptx_draft *draft, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *kept = ferry_arena_vformat(&draft->module.arena, format, arguments);
    va_end(arguments);
    return kept;
}

const char *ferry_ptx_draft_spell(ferry_ptx_draft *draft, const ferry_ptx_operand *operand)
{
    return ferry_ptx_draft_format(draft, "%.*s", FERRY_PTX_SPAN(draft->text.data, operand->span));
}

const char *ferry_ptx_draft_temporary(ferry_ptx_draft *draft, unsigned bits)
{
    const char *name = ferry_ptx_draft_format(draft, "%%$%u_", ++draft->serial);
    if (bits == 1) {
        ferry_text_printf(&draft->declarations, "\t.reg .pred %s;\n", name);
    } else {
        ferry_text_printf(&draft->declarations, "\t.reg .b%u %s;\n", bits, name);
    }
    return name;
}

ferry_text *ferry_ptx_draft_insert(ferry_ptx_draft *draft, uint32_t offset)
{
    return ferry_ptx_replace(&draft->edits, (ferry_ptx_span){offset, offset});
}

typedef struct {
    const char *text;
    uint32_t copied; /* up to here */
    const char *const *labels;
    ferry_text *out;
} copier;

static void copy_operand(copier *self, const ferry_ptx_operand *operand,
                         const char *const *registers)
{
    for (uint32_t i = 0; has_items(operand) && i < operand->index; i++) {
        copy_operand(self, &operand->items[i], registers);
    }
    const char *const *names = operand->kind == FERRY_PTX_REGISTER ? registers
                               : operand->kind == FERRY_PTX_LABEL  ? self->labels
                                                                   : NULL;
    if (!names || !names[operand->index]) {
        return;
    }
    ferry_text_append(self->out, self->text + self->copied, operand->span.start - self->copied);
    ferry_text_printf(self->out, "%s%s", operand->negated ? "!" : "", names[operand->index]);
    if (operand->kind == FERRY_PTX_REGISTER && operand->value) {
        ferry_text_printf(self->out, "+%" PRId64, (int64_t)operand->value);
    }
    self->copied = operand->span.end;
}

void ferry_ptx_draft_copy(const ferry_ptx_draft *draft, const ferry_ptx_instruction *instruction,
                          ferry_ptx_draft_names names, ferry_text *out)
{
    copier self = {draft->text.data, instruction->span.start, names.labels, out};
    ferry_text_add(out, "\t");
    if (instruction->guard) {
        copy_operand(&self, instruction->guard, names.reads);
    }
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const ferry_ptx_operand *operand = &instruction->operands[i];
        copy_operand(&self, operand,
                     operand == ferry_ptx_result(instruction) ? names.writes : names.reads);
    }
    ferry_text_append(out, self.text + self.copied, instruction->span.end - self.copied);
    ferry_text_add(out, "\n");
}

/* Only counts while `uses` has no items. */
static void list_registers(const ferry_ptx_operand *operands, size_t count,
                           ferry_ptx_draft_uses *uses)
{
    for (const ferry_ptx_operand *at = operands; at < operands + count; at++) {
        if (has_items(at)) {
            list_registers(at->items, at->index, uses);
        } else if (at->kind == FERRY_PTX_REGISTER && uses->items) {
            uses->items[uses->count++] = at->index;
        } else if (at->kind == FERRY_PTX_REGISTER) {
            uses->count++;
        }
    }
}

static void list_uses(const ferry_ptx_instruction *instruction, ferry_ptx_draft_uses *uses)
{
    size_t results = ferry_ptx_result(instruction) != NULL;
    uses->count = 0;
    list_registers(instruction->operands, results, uses);
    uses->written = uses->count;
    if (instruction->operand_count) {
        list_registers(instruction->operands + results, instruction->operand_count - results, uses);
    }
    if (instruction->guard) {
        list_registers(instruction->guard, 1, uses);
    }
}

ferry_ptx_draft_uses ferry_ptx_draft_uses_of(ferry_ptx_draft *draft,
                                             const ferry_ptx_instruction *instruction)
{
    ferry_ptx_draft_uses uses = {0};
    list_uses(instruction, &uses);
    uses.items = FERRY_PTX_DRAFT_ARRAY(draft, uses.count, uint32_t);
    list_uses(instruction, &uses);
    return uses;
}

const char *ferry_ptx_draft_special(const ferry_ptx_instruction *instruction)
{
    return instruction && !instruction->guard &&
                   FERRY_PTX_IS(instruction->opcode, "mov.u32", "mov.b32") &&
                   instruction->operand_count == 2 &&
                   instruction->operands[0].kind == FERRY_PTX_REGISTER &&
                   instruction->operands[1].kind == FERRY_PTX_UNRESOLVED
               ? instruction->operands[1].name
               : NULL;
}

/* LLVM also reads a parameter through a register that holds its address. */
bool ferry_ptx_draft_parameter_in(const ferry_ptx_draft *draft, uint32_t index, uint64_t *offset)
{
    const ferry_ptx_instruction *load = draft->registers[index].definition;
    if (!load || !FERRY_PTX_IS(load->opcode, "ld.param") || load->operand_count != 2) {
        return false;
    }
    const ferry_ptx_operand *address = &load->operands[1];
    *offset = address->value;
    if (address->kind == FERRY_PTX_REGISTER) {
        const ferry_ptx_instruction *move = draft->registers[address->index].definition;
        if (!move || !FERRY_PTX_IS(move->opcode, "mov") || move->operand_count != 2) {
            return false;
        }
        address = &move->operands[1];
        *offset += address->value;
    }
    uint32_t count;
    for (const ferry_ptx_operand *item = ferry_ptx_items(load->operands, &count);
         count > 1 && (item->kind != FERRY_PTX_REGISTER || item->index != index); item++, count--) {
        *offset += load->opcode->type.bits / 8u;
    }
    return address->kind == FERRY_PTX_PARAMETER;
}

void ferry_ptx_draft_divide(ferry_ptx_draft *draft, unsigned bits, const char *quotient,
                            const char *dividend, ferry_ptx_draft_divisor divisor, ferry_text *out)
{
    const char *high = ferry_ptx_draft_temporary(draft, bits);
    const char *rest = ferry_ptx_draft_temporary(draft, bits);
    ferry_text_printf(out, "mul.hi.u%u %s, %s, %s;\n", bits, high, dividend, divisor.reciprocal);
    ferry_text_printf(out, "\tsub.u%u %s, %s, %s;\n", bits, rest, dividend, high);
    ferry_text_printf(out, "\tshr.u%u %s, %s, %s;\n", bits, rest, rest, divisor.shifts[0]);
    ferry_text_printf(out, "\tadd.u%u %s, %s, %s;\n", bits, rest, rest, high);
    ferry_text_printf(out, "\tshr.u%u %s, %s, %s;\n\t", bits, quotient, rest, divisor.shifts[1]);
}
