/* Gives an entry the C++ kernel's parameters. What the mapping computes is put in registers at its
 * start, and each load of an old parameter takes its bytes from those or from the new ones.
 *
 *     .entry f(.param .u64 p0, .param .u64 p1)     .entry f(.param .u64 a0, .param .b32 a1)
 *                                                      ld.param.s32 %length, [a1];
 *         ld.param.u64 %rd1, [p0];                     ld.param.u64 %rd1, [a0];
 *         ld.param.u64 %rd2, [p1];                     mov.b64 %rd2, %length;
 *
 * All else stays as it is, so the kernel's arithmetic is its own compiler's. */
#include "kernel/foreign/mapping.h"

#include "ptx/instruction.h"
#include "ptx/lexer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define PARAMETER "ferry_argument_%zu"
#define PIECE "%%ferry_piece_%zu"
#define TERM "%%ferry_term_%zu"

typedef struct {
    const ferry_foreign_mapping *mapping;
    const char *text;
    ferry_ptx_edits *edits;
    ferry_foreign_usage usage;
} rewriter;

static void add_parameters(const ferry_foreign_mapping *mapping, ferry_text *out)
{
    size_t count = mapping->parameter_count + ferry_foreign_rest_number(mapping, NULL);
    for (size_t i = 0; i < count; i++) {
        const ferry_type *type = i < mapping->parameter_count ? mapping->parameters[i].type : NULL;
        ferry_text_add(out, i ? ",\n\t.param " : "\n\t.param ");
        if (!type || (!ferry_type_is_composite(type) && type->size >= 4 && type->size <= 8)) {
            ferry_text_printf(out, ".%c%d " PARAMETER,
                              type && type->kind == FERRY_TYPE_FLOAT ? 'f' : 'u',
                              type ? 8 * (int)type->size : 64, i);
        } else {
            ferry_text_printf(out, ".align %" PRIu64 " .b8 " PARAMETER "[%" PRIu64 "]", type->align,
                              i, type->size);
        }
    }
}

/* Launch bounds and the like follow the parameters, and stay. */
static void edit_head(const rewriter *self)
{
    const ferry_ptx_function *entry = self->mapping->entry;
    uint32_t from =
        entry->slot_count ? entry->slots[entry->slot_count - 1].span.end : entry->head.start;
    ferry_ptx_lexer lexer = ferry_ptx_lexer_start(self->text + from, entry->head.end - from);
    ferry_ptx_token token = ferry_ptx_lexer_next(&lexer);
    ferry_ptx_lexer ahead = lexer;
    if (!entry->slot_count && ferry_ptx_token_is(ferry_ptx_lexer_next(&ahead), "(")) {
        token = ferry_ptx_lexer_next(&ahead);
    }
    uint32_t end = (uint32_t)(token.text + token.length - self->text);
    ferry_text *out = ferry_ptx_replace(self->edits, (ferry_ptx_span){entry->span.start, end});
    ferry_text_printf(out, ".visible .entry %s(", self->mapping->name);
    add_parameters(self->mapping, out);
    ferry_text_add(out, "\n)");
}

/* Leaves the value in term 0. The launch checks have shown that no step overflows. */
static void add_expression(const ferry_expression *expression, ferry_text *out)
{
    static const char *const opcodes[] = {[FERRY_TERM_ADD] = "add",
                                          [FERRY_TERM_SUBTRACT] = "sub",
                                          [FERRY_TERM_MULTIPLY] = "mul.lo",
                                          [FERRY_TERM_DIVIDE] = "div"};
    size_t stack[FERRY_MANIFEST_TERMS] = {0}, depth = 0;
    ferry_text_printf(out, "\t.reg .b64 %%ferry_term_<%zu>;\n", expression->term_count);
    for (size_t i = 0; i < expression->term_count; i++) {
        const ferry_term *term = &expression->terms[i];
        size_t result = expression->term_count - 1 - i;
        if (term->kind == FERRY_TERM_CONSTANT) {
            ferry_text_printf(out, "\tmov.b64 " TERM ", %" PRId64 ";\n", result, term->constant);
        } else if (term->kind == FERRY_TERM_PARAMETER) {
            ferry_text_printf(out, "\tld.param.%c%d " TERM ", [" PARAMETER "+%u];\n",
                              term->is_signed ? 's' : 'u', 8 * term->size, result,
                              (size_t)term->parameter, term->offset);
        } else if (depth >= 2) {
            depth -= 2;
            ferry_text_printf(out, "\t%s.s64 " TERM ", " TERM ", " TERM ";\n", opcodes[term->kind],
                              result, stack[depth], stack[depth + 1]);
        }
        stack[depth++] = result;
    }
}

/* Adds `instruction`, which may read the expression's value as term 0. */
static void add_with(const ferry_expression *expression, ferry_text *out, const char *format, ...)
    FERRY_PRINTF(3, 4);

static void add_with(const ferry_expression *expression, ferry_text *out, const char *format, ...)
{
    ferry_text_add(out, "\t{\n");
    add_expression(expression, out);
    va_list arguments;
    va_start(arguments, format);
    ferry_text_vprintf(out, format, arguments);
    va_end(arguments);
    ferry_text_add(out, "\n\t}\n");
}

static void add_range(const ferry_foreign_mapping *mapping, size_t i, ferry_text *out)
{
    const ferry_foreign_range *range = &mapping->ranges[mapping->pieces[i].range];
    const ferry_expression *start = range->start.postfix ? &range->start.value : NULL;
    if (mapping->pieces[i].source == FERRY_FOREIGN_ADDRESS) {
        ferry_text_printf(out, "\tld.param.u64 " PIECE ", [" PARAMETER "+%u];\n", i,
                          (size_t)range->pointer.parameter, range->pointer.offset);
        if (start) {
            add_with(start, out, "\tmad.lo.s64 " PIECE ", %%ferry_term_0, %" PRIu64 ", " PIECE ";",
                     i, range->pointer.type->element->size, i);
        }
    } else if (!range->end.postfix) {
        ferry_text_printf(out, "\tld.param.u64 " PIECE ", [" PARAMETER "];\n", i,
                          mapping->parameter_count + ferry_foreign_rest_number(mapping, range));
    } else {
        add_with(&range->end.value, out, "\tmov.b64 " PIECE ", %%ferry_term_0;", i);
        if (start) {
            add_with(start, out, "\tsub.s64 " PIECE ", " PIECE ", %%ferry_term_0;", i, i);
        }
    }
}

static void add_conversion(const ferry_foreign_piece *piece, size_t i, ferry_text *out)
{
    ferry_text_add(out, "\t{\n\t.reg .b32 %ferry_single;\n");
    if (piece->size == 8) {
        ferry_text_printf(out,
                          "\tld.param.f32 %%ferry_single, [" PARAMETER "+%u];\n"
                          "\tcvt.f64.f32 " PIECE ", %%ferry_single;\n\t}\n",
                          (size_t)piece->place.parameter, piece->place.offset, i);
    } else {
        ferry_text_printf(out,
                          "\t.reg .b64 %%ferry_double;\n"
                          "\tld.param.f64 %%ferry_double, [" PARAMETER "+%u];\n"
                          "\tcvt.rn.f32.f64 %%ferry_single, %%ferry_double;\n"
                          "\tcvt.u64.u32 " PIECE ", %%ferry_single;\n\t}\n",
                          (size_t)piece->place.parameter, piece->place.offset, i);
    }
}

static uint64_t bits_of(const ferry_foreign_piece *piece)
{
    uint64_t bits = 0;
    float single = (float)piece->number;
    piece->size == 4 ? memcpy(&bits, &single, 4) : memcpy(&bits, &piece->number, 8);
    return bits;
}

/* Each piece that is not a copy gets a register of 64 bits, with its value in the low ones. */
static void add_prologue(const rewriter *self)
{
    const ferry_foreign_mapping *mapping = self->mapping;
    ferry_ptx_span body = mapping->entry->body;
    ferry_ptx_lexer lexer = ferry_ptx_lexer_start(self->text + body.start, body.end - body.start);
    uint32_t start = (uint32_t)(ferry_ptx_lexer_next(&lexer).text + 1 - self->text);
    ferry_text *out = ferry_ptx_replace(self->edits, (ferry_ptx_span){start, start});
    ferry_text_printf(out, "\n\t.reg .b64 %%ferry_piece_<%zu>;\n", mapping->piece_count + 1);
    for (size_t i = 0; i < mapping->piece_count; i++) {
        const ferry_foreign_piece *piece = &mapping->pieces[i];
        if (piece->source == FERRY_FOREIGN_CONVERSION) {
            add_conversion(piece, i, out);
        } else if (piece->source == FERRY_FOREIGN_FLOAT) {
            ferry_text_printf(out, "\tmov.b64 " PIECE ", 0x%" PRIx64 ";\n", i, bits_of(piece));
        } else if (piece->source == FERRY_FOREIGN_INTEGER) {
            add_with(&piece->expression.value, out, "\tmov.b64 " PIECE ", %%ferry_term_0;", i);
        } else if (piece->source != FERRY_FOREIGN_COPY) {
            add_range(mapping, i, out);
        }
    }
}

/* The piece that is all of the parameter at `offset`, as C++ passes it; or NULL. */
static const ferry_foreign_piece *unchanged_at(const ferry_foreign_mapping *mapping,
                                               uint64_t offset)
{
    const ferry_ptx_slot *slot =
        &mapping->entry->slots[ferry_foreign_slot_at(mapping->entry, offset)];
    for (size_t i = 0; i < mapping->piece_count; i++) {
        if (mapping->pieces[i].offset == slot->offset &&
            ferry_foreign_is_unchanged(&mapping->pieces[i], 1, slot)) {
            return &mapping->pieces[i];
        }
    }
    return NULL;
}

/* Leaves `size` bytes of piece `i`, from its byte `from`, in %ferry_part. Gives how many it took:
 * a copy is loaded in steps that are aligned. */
static uint32_t add_part(const ferry_foreign_mapping *mapping, size_t i, uint32_t from,
                         uint32_t size, ferry_text *out)
{
    const ferry_foreign_piece *piece = &mapping->pieces[i];
    if (piece->source != FERRY_FOREIGN_COPY) {
        ferry_text_printf(out, " mov.b64 %%ferry_part, " PIECE ";", i);
        if (size < 8) {
            ferry_text_printf(out, " shr.u64 %%ferry_part, %%ferry_part, %u;", 8 * from);
            ferry_text_printf(out, " and.b64 %%ferry_part, %%ferry_part, 0x%" PRIx64 ";",
                              (UINT64_C(1) << 8 * size) - 1);
        }
        return size;
    }
    uint32_t offset = piece->place.offset + from, step = 8;
    while (step > size || offset % step ||
           step > mapping->parameters[piece->place.parameter].type->align) {
        step /= 2;
    }
    ferry_text_printf(out, " ld.param.u%u %%ferry_part, [" PARAMETER "+%u];", 8 * step,
                      (size_t)piece->place.parameter, offset);
    return step;
}

/* Leaves `size` bytes of the old parameters in %ferry_bytes. Padding is zero. */
static void add_gather(const ferry_foreign_mapping *mapping, uint32_t offset, uint32_t size,
                       ferry_text *out)
{
    bool begun = false;
    for (size_t i = 0; i < mapping->piece_count; i++) {
        const ferry_foreign_piece *piece = &mapping->pieces[i];
        uint32_t at = piece->offset > offset ? piece->offset : offset;
        uint32_t end = piece->offset + piece->size < offset + size ? piece->offset + piece->size
                                                                   : offset + size;
        for (; at < end; begun = true) {
            uint32_t taken = add_part(mapping, i, at - piece->offset, end - at, out);
            if (at > offset) {
                ferry_text_printf(out, " shl.b64 %%ferry_part, %%ferry_part, %u;",
                                  8 * (at - offset));
            }
            ferry_text_add(out, begun ? " or.b64 %ferry_bytes, %ferry_bytes, %ferry_part;"
                                      : " mov.b64 %ferry_bytes, %ferry_part;");
            at += taken;
        }
    }
    ferry_text_add(out, begun ? "" : " mov.b64 %ferry_bytes, 0;");
}

/* The copy that holds all of those bytes, in a place that is aligned for one load; or NULL. */
static const ferry_foreign_piece *copy_at(const ferry_foreign_mapping *mapping, uint32_t offset,
                                          uint32_t size)
{
    for (size_t i = 0; i < mapping->piece_count; i++) {
        const ferry_foreign_piece *piece = &mapping->pieces[i];
        if (piece->source == FERRY_FOREIGN_COPY && piece->offset <= offset &&
            offset + size <= piece->offset + piece->size &&
            (piece->place.offset + offset - piece->offset) % size == 0 &&
            mapping->parameters[piece->place.parameter].type->align >= size) {
            return piece;
        }
    }
    return NULL;
}

/* One element of a load. */
static void add_element(const rewriter *self, const ferry_ptx_instruction *load,
                        const ferry_ptx_operand *target, uint32_t offset, ferry_text *out)
{
    ferry_ptx_type type = load->opcode->type;
    const ferry_foreign_piece *copy = copy_at(self->mapping, offset, type.bits / 8u);
    ferry_text guard = {0};
    if (load->guard) {
        ferry_text_printf(&guard, "%.*s", (int)strcspn(self->text + load->span.start, " \t") + 1,
                          self->text + load->span.start);
    }
    if (copy) {
        ferry_text_printf(out, "%sld.param%s %.*s, [" PARAMETER "+%u]; ", ferry_text_view(&guard),
                          strrchr(load->opcode->text, '.'),
                          FERRY_PTX_SPAN(self->text, target->span), (size_t)copy->place.parameter,
                          copy->place.offset + offset - copy->offset);
    } else {
        ferry_text_printf(out, "{ .reg .b64 %%ferry_bytes, %%ferry_part; .reg .b%u %%ferry_value;",
                          target->bits);
        add_gather(self->mapping, offset, type.bits / 8u, out);
        if (type.kind == 's' && type.bits < target->bits) {
            ferry_text_printf(out,
                              " shl.b64 %%ferry_bytes, %%ferry_bytes, %u;"
                              " shr.s64 %%ferry_bytes, %%ferry_bytes, %u;",
                              64u - type.bits, 64u - type.bits);
        }
        ferry_text_printf(out, target->bits == 64 ? " mov.b%u" : " cvt.u%u.u64", target->bits);
        ferry_text_printf(out, " %%ferry_value, %%ferry_bytes; %smov.b%u %.*s, %%ferry_value; } ",
                          ferry_text_view(&guard), target->bits,
                          FERRY_PTX_SPAN(self->text, target->span));
    }
    free(guard.data);
}

static void edit_load(const rewriter *self, const ferry_ptx_instruction *load, uint32_t offset)
{
    ferry_text *out = ferry_ptx_replace(self->edits, load->span);
    uint32_t count;
    const ferry_ptx_operand *targets = ferry_ptx_items(load->operands, &count);
    for (uint32_t i = 0; i < count && load->opcode->type.bits >= 8; i++) {
        if (targets[i].kind == FERRY_PTX_REGISTER) {
            add_element(self, load, &targets[i], offset + i * load->opcode->type.bits / 8u, out);
        }
    }
}

/* An address that only leads to loads, all of which are rewritten, is left unused. */
static void edit_address(const rewriter *self, const ferry_ptx_operand *operand)
{
    size_t slot = ferry_foreign_slot_at(self->mapping->entry, operand->value);
    const ferry_foreign_piece *piece = unchanged_at(self->mapping, operand->value);
    ferry_text *out = ferry_ptx_replace(self->edits, operand->span);
    if (!piece || !self->usage.escapes[slot]) {
        ferry_text_add(out, "0");
        return;
    }
    uint64_t offset = piece->place.offset + operand->value - piece->offset;
    ferry_text_printf(out, PARAMETER, (size_t)piece->place.parameter);
    if (offset) {
        ferry_text_printf(out, "+%" PRIu64, offset);
    }
}

void ferry_foreign_edit_entry(const ferry_foreign_mapping *mapping, const char *text,
                              const ferry_ptx_module *module, ferry_ptx_edits *edits)
{
    const ferry_ptx_function *entry = mapping->entry;
    ferry_arena arena = {0};
    rewriter self = {mapping, text, edits, ferry_foreign_usage_of(module, entry, &arena)};
    edit_head(&self);
    add_prologue(&self);
    for (size_t i = 0; i < entry->instruction_count; i++) {
        const ferry_ptx_instruction *at = &entry->instructions[i];
        if (self.usage.loads[i] != FERRY_FOREIGN_NO_LOAD) {
            edit_load(&self, at, self.usage.loads[i]);
            continue;
        }
        for (size_t k = 0; k < at->operand_count; k++) {
            if (at->operands[k].kind == FERRY_PTX_PARAMETER) {
                edit_address(&self, &at->operands[k]);
            }
        }
    }
    ferry_arena_free(&arena);
}
