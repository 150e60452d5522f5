/* Leaves to the host the divisions whose operands are the same for a whole launch. An integer
 * division by such a value becomes a multiplication.
 *
 *     ld.param.f64 %dt, [dt];
 *     ld.param.f64 %dx, [dx];     =>    ld.param.b64 %ratio, [$words+24];
 *     div.rn.f64 %ratio, %dt, %dx; */
#include "ptx/forms/draft.h"
#include "ptx/forms/recipe.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    NO_STEP = -1,
    DEEPEST = 32, /* expression */
    /* What one division can add, besides the steps of its operands. */
    DIVISION_STEPS = 12,
    DIVISION_WORDS = 3
};

typedef struct {
    ferry_ptx_draft *draft;
    ferry_strings steps;
    size_t words;
} writer;

/* A step that is there already is not added again. */
static int add_step(writer *self, const char *step)
{
    size_t at = 0;
    while (at < self->steps.count && strcmp(self->steps.items[at], step) != 0) {
        at++;
    }
    if (at == self->steps.count) {
        ferry_strings_add(&self->steps, step);
    }
    return (int)at;
}

#define STEP(...) add_step(self, ferry_ptx_draft_format(self->draft, __VA_ARGS__))

static int add_load(writer *self, ferry_ptx_type type, uint64_t offset)
{
    const ferry_ptx_function *kernel = self->draft->kernel;
    for (size_t i = 0; i < kernel->slot_count; i++) {
        const ferry_ptx_slot *slot = &kernel->slots[i];
        if (type.bits <= 64 && offset >= slot->offset &&
            offset + type.bits / 8u <= slot->offset + slot->size) {
            return STEP("ld.param.%c%u,%zu,%" PRIu64, type.kind == 's' ? 's' : 'b', type.bits, i,
                        offset - slot->offset);
        }
    }
    return NO_STEP;
}

static int add_operation(writer *self, const ferry_ptx_instruction *at, unsigned depth);

static int add_operand(writer *self, const ferry_ptx_instruction *user, uint32_t number,
                       unsigned depth)
{
    const ferry_ptx_operand *operand = &user->operands[number];
    unsigned bits = user->opcode->type.bits;
    if ((operand->kind == FERRY_PTX_INTEGER && !user->opcode->is_float) ||
        (operand->kind == FERRY_PTX_SINGLE && bits == 32) ||
        (operand->kind == FERRY_PTX_DOUBLE && bits == 64)) {
        return STEP("const,%" PRIu64, operand->value);
    }
    const ferry_ptx_instruction *definition =
        operand->kind == FERRY_PTX_REGISTER && !operand->value && depth < DEEPEST
            ? self->draft->registers[operand->index].definition
            : NULL;
    if (!definition || definition->operand_count < 2) {
        return NO_STEP;
    }
    uint64_t offset;
    return ferry_ptx_draft_parameter_in(self->draft, operand->index, &offset)
               ? add_load(self, definition->opcode->type, offset)
               : add_operation(self, definition, depth + 1);
}

static int add_operation(writer *self, const ferry_ptx_instruction *at, unsigned depth)
{
    unsigned count = ferry_ptx_recipe_operands(at->opcode);
    if (!count || ferry_ptx_address(at) || at->operand_count != count + 1 ||
        at->operands->kind != FERRY_PTX_REGISTER) {
        return NO_STEP;
    }
    const char *step = at->opcode->text;
    for (uint32_t i = 1; i <= count; i++) {
        int operand = add_operand(self, at, i, depth);
        if (operand == NO_STEP) {
            return NO_STEP;
        }
        step = ferry_ptx_draft_format(self->draft, "%s,%d", step, operand);
    }
    return add_step(self, step);
}

/* Adds a load of that step's value. */
static const char *fetch(writer *self, int step, unsigned bits, const char *into, ferry_text *out)
{
    int keep = STEP("keep,%d", step);
    size_t word = FERRY_PTX_FORM_GRID_WORDS;
    for (int i = 0; i < keep; i++) {
        word += ferry_starts_with(self->steps.items[i], "keep,");
    }
    self->words = word < self->words ? self->words : word + 1;
    into = into ? into : ferry_ptx_draft_temporary(self->draft, bits);
    ferry_text_printf(out, "ld.param.b%u %s, [" FERRY_PTX_DRAFT_WORDS "+%zu];\n\t", bits, into,
                      8 * word);
    return into;
}

static ferry_ptx_draft_divisor fetch_divisor(writer *self, int step, ferry_ptx_type type,
                                             ferry_text *out)
{
    int reciprocal = STEP("reciprocal.%c%u,%d", type.kind, type.bits, step);
    int logarithm = STEP("logarithm.%c%u,%d", type.kind, type.bits, step);
    int one = STEP("const,1");
    int first = STEP("min.u32,%d,%d", logarithm, one);
    int second = STEP("sub.u32,%d,%d", logarithm, first);
    ferry_ptx_draft_divisor divisor = {.reciprocal = fetch(self, reciprocal, type.bits, NULL, out)};
    divisor.shifts[0] = fetch(self, first, 32, NULL, out);
    divisor.shifts[1] = fetch(self, second, 32, NULL, out);
    return divisor;
}

/* A signed quotient is that of the dividend's magnitude, with the dividend's sign. */
static void divide(writer *self, const ferry_ptx_instruction *at, int step, ferry_text *out)
{
    ferry_ptx_draft *draft = self->draft;
    unsigned bits = at->opcode->type.bits;
    const char *dividend = ferry_ptx_draft_spell(draft, &at->operands[1]);
    const char *quotient = ferry_ptx_draft_temporary(draft, bits);
    ferry_ptx_draft_divisor divisor = fetch_divisor(self, step, at->opcode->type, out);
    if (at->opcode->type.kind == 's') {
        const char *sign = ferry_ptx_draft_temporary(draft, bits);
        ferry_text_printf(out, "shr.s%u %s, %s, %u;\n\t", bits, sign, dividend, bits - 1);
        ferry_text_printf(out, "abs.s%u %s, %s;\n\t", bits, quotient, dividend);
        ferry_ptx_draft_divide(draft, bits, quotient, quotient, divisor, out);
        ferry_text_printf(out, "xor.b%u %s, %s, %s;\n\t", bits, quotient, quotient, sign);
        ferry_text_printf(out, "sub.s%u %s, %s, %s;\n\t", bits, quotient, quotient, sign);
    } else {
        ferry_ptx_draft_divide(draft, bits, quotient, dividend, divisor, out);
    }
    if (FERRY_PTX_IS(at->opcode, "rem")) {
        ferry_text_printf(out, "mul.lo.s%u %s, %s, %s;\n\t", bits, quotient, quotient,
                          ferry_ptx_draft_spell(draft, &at->operands[2]));
        ferry_text_printf(out, "sub.s%u %s, %s, %s;\n\t", bits, quotient, dividend, quotient);
    }
    ferry_text_printf(out, "mov.b%u %s, %s;", bits, ferry_ptx_draft_spell(draft, at->operands),
                      quotient);
}

static void rewrite(writer *self, const ferry_ptx_instruction *at)
{
    bool whole = FERRY_PTX_IS(at->opcode, "div.rn", "rcp.rn");
    bool integer = FERRY_PTX_IS(at->opcode, "div", "rem") && !at->opcode->is_float &&
                   at->opcode->type.bits >= 32 && at->operand_count == 3;
    size_t before = self->steps.count;
    int step = whole ? add_operation(self, at, 0) : integer ? add_operand(self, at, 2, 0) : NO_STEP;
    if (step == NO_STEP || self->steps.count + DIVISION_STEPS > FERRY_PTX_RECIPE_STEPS) {
        while (self->steps.count > before) {
            free(self->steps.items[--self->steps.count]);
            self->steps.items[self->steps.count] = NULL;
        }
        return;
    }
    ferry_text *out = ferry_ptx_replace(&self->draft->edits, at->span);
    if (whole) {
        fetch(self, step, at->opcode->type.bits, ferry_ptx_draft_spell(self->draft, at->operands),
              out);
    } else {
        divide(self, at, step, out);
    }
}

size_t ferry_ptx_draft_use_host_values(ferry_ptx_draft *draft, ferry_text *recipe)
{
    writer self = {draft, .words = FERRY_PTX_FORM_GRID_WORDS};
    for (size_t i = 0; i < draft->kernel->instruction_count && draft->form->uniform; i++) {
        const ferry_ptx_instruction *at = &draft->kernel->instructions[i];
        if (draft->normal[i] && !at->guard && self.words + DIVISION_WORDS <= FERRY_PTX_FORM_WORDS) {
            rewrite(&self, at);
        }
    }
    for (size_t i = 0; i < self.steps.count; i++) {
        ferry_text_printf(recipe, " %s", self.steps.items[i]);
    }
    ferry_strings_free(&self.steps);
    return self.words;
}
