#include "ptx/rewrite/specialize.h"

#include "ptx/edit.h"
#include "ptx/instruction.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *text;
    const ferry_ptx_function *kernel;
    const ferry_ptx_constant *constants;
    size_t count;
    const unsigned *block;
    uint8_t *writes; /* of each register, as are the next two */
    bool *is_constant;
    uint64_t *values;
    ferry_ptx_edits edits;
} rewriter;

#define SPAN(operand) FERRY_PTX_SPAN(with->text, (operand).span)

static ferry_text *insert_after(rewriter *with, const ferry_ptx_instruction *at)
{
    return ferry_ptx_replace(&with->edits, (ferry_ptx_span){at->span.end, at->span.end});
}

static void note_constant(const rewriter *with, const ferry_ptx_operand *target, uint64_t value)
{
    if (target->kind == FERRY_PTX_REGISTER) {
        with->is_constant[target->index] = with->writes[target->index] == 1 && target->bits >= 32;
        with->values[target->index] = target->bits == 32 ? (uint32_t)value : value;
    }
}

/* An operand, if it is constant, as `type` reads it. */
static bool read_constant(const rewriter *with, const ferry_ptx_operand *operand,
                          ferry_ptx_type type, uint64_t *value)
{
    if (operand->kind == FERRY_PTX_REGISTER && with->is_constant[operand->index]) {
        *value = with->values[operand->index] + operand->value;
    } else if (operand->kind == FERRY_PTX_INTEGER) {
        *value = operand->value;
    } else {
        return false;
    }
    if (type.bits == 32) {
        *value = type.kind == 's' ? (uint64_t)(int32_t)*value : (uint32_t)*value;
    }
    return true;
}

/* Follows constants through the arithmetic by which a divisor is made of sizes. */
static void fold(const rewriter *with, const ferry_ptx_instruction *at)
{
    static const struct {
        const char *opcode;
        char operation;
    } foldable[] = {
        {"mov.b32", '='},     {"mov.b64", '='},      {"cvt.u64.u32", '='}, {"cvt.s64.s32", '='},
        {"cvt.u32.u64", '='}, {"add.s32", '+'},      {"add.s64", '+'},     {"sub.s32", '-'},
        {"sub.s64", '-'},     {"mul.lo.s32", '*'},   {"mul.lo.s64", '*'},  {"mul.wide.s32", '*'},
        {"max.s32", '>'},     {"mul.wide.u32", '*'},
    };
    for (size_t i = 0; i < FERRY_COUNT_OF(foldable); i++) {
        char operation = foldable[i].operation;
        ferry_ptx_type type = at->opcode->type;
        uint64_t a;
        uint64_t b = 0;
        if (strcmp(at->opcode->text, foldable[i].opcode) == 0 &&
            at->operand_count == (operation == '=' ? 2 : 3) &&
            read_constant(with, &at->operands[1], type, &a) &&
            (operation == '=' || read_constant(with, &at->operands[2], type, &b))) {
            note_constant(with, at->operands,
                          operation == '*'   ? a * b
                          : operation == '-' ? a - b
                          : operation == '>' ? ((int64_t)a > (int64_t)b ? a : b)
                                             : a + b);
        }
    }
}

/* The driver's compiler divides by a constant as slowly as by a variable. This writes a 32-bit div
 * or rem as a multiplication by the reciprocal, rounded up, in fixed point (Granlund and
 * Montgomery, 1994). */
static void divide_by_multiplying(rewriter *with, const ferry_ptx_instruction *at)
{
    bool is_signed = FERRY_PTX_HAS(at->opcode, ".s32");
    uint64_t divisor;
    if (at->operand_count != 3 || !FERRY_PTX_HAS(at->opcode, ".s32", ".u32") ||
        !read_constant(with, &at->operands[2], at->opcode->type, &divisor) || divisor < 2 ||
        divisor > INT32_MAX) {
        return;
    }
    ferry_text *out = ferry_ptx_replace(&with->edits, at->span);
    unsigned bits = 64 - (unsigned)__builtin_clzll(divisor - 1);
    uint32_t reciprocal = (uint32_t)((UINT64_C(1) << (32 + bits - is_signed)) / divisor + 1);
    ferry_text_printf(out, "{ .reg .b32 %%whole, %%part, %%spare; mov.b32 %%whole, %.*s; ",
                      SPAN(at->operands[1]));
    ferry_text_printf(out,
                      is_signed ? "mad.hi.s32 %%part, %%whole, 0x%x, %%whole; "
                                  "shr.s32 %%part, %%part, %u; shr.u32 %%spare, %%whole, 31; "
                                  "add.s32 %%part, %%part, %%spare; "
                                : "mul.hi.u32 %%part, %%whole, 0x%x; "
                                  "sub.s32 %%spare, %%whole, %%part; shr.u32 %%spare, %%spare, 1; "
                                  "add.s32 %%part, %%part, %%spare; shr.u32 %%part, %%part, %u; ",
                      reciprocal, bits - 1);
    if (FERRY_PTX_IS(at->opcode, "rem")) {
        ferry_text_printf(out, "mad.lo.s32 %%part, %%part, -%" PRIu64 ", %%whole; ", divisor);
    }
    ferry_text_printf(out, "mov.b32 %.*s, %%part; }", SPAN(at->operands[0]));
}

/* Gathers `size` bytes of the parameters, if every one of them is constant. */
static bool constant_at(const rewriter *with, uint64_t offset, unsigned size, uint64_t *value)
{
    unsigned gathered = 0;
    *value = 0;
    for (size_t i = 0; i < with->count; i++) {
        const ferry_ptx_constant *constant = &with->constants[i];
        for (unsigned byte = 0;
             byte < constant->size && constant->parameter < with->kernel->slot_count; byte++) {
            uint64_t place =
                with->kernel->slots[constant->parameter].offset + constant->offset + byte - offset;
            if (place < size) {
                *value |= (constant->value >> 8 * byte & 0xff) << 8 * place;
                gathered |= 1u << place;
            }
        }
    }
    return gathered == (1u << size) - 1;
}

/* ld.param.v2.s32 {%r1, %r2}, [name+8] is followed by a mov to each register that is constant. The
 * load is then dead, or loads the rest. */
static void overwrite_load(rewriter *with, const ferry_ptx_instruction *load)
{
    unsigned bits = load->opcode->type.bits;
    uint32_t count;
    const ferry_ptx_operand *targets = ferry_ptx_items(load->operands, &count);
    ferry_text *out = insert_after(with, load);
    for (size_t i = 0; i < count && bits >= 8 && bits <= 64; i++) {
        unsigned target_bits = targets[i].bits;
        uint64_t value;
        if (target_bits >= bits && target_bits >= 16 && target_bits <= 64 &&
            constant_at(with, load->operands[1].value + i * bits / 8, bits / 8, &value)) {
            if (load->opcode->type.kind == 's') {
                value = (uint64_t)((int64_t)(value << (64 - bits)) >> (64 - bits));
            }
            ferry_text_printf(out, " mov.b%u %.*s, 0x%" PRIx64 ";", target_bits, SPAN(targets[i]),
                              value & UINT64_MAX >> (64 - target_bits));
            note_constant(with, &targets[i], value);
        }
    }
}

static void rewrite(rewriter *with, const ferry_ptx_instruction *at)
{
    if (at->guard || at->operand_count < 2) {
        return;
    }
    const ferry_ptx_operand *source = &at->operands[1];
    if (FERRY_PTX_IS(at->opcode, "div", "rem")) {
        divide_by_multiplying(with, at);
    } else if (FERRY_PTX_IS(at->opcode, "ld.param") && source->kind == FERRY_PTX_PARAMETER) {
        overwrite_load(with, at);
    } else if (FERRY_PTX_IS(at->opcode, "mov") && source->kind == FERRY_PTX_UNRESOLVED &&
               FERRY_PTX_NAMED(source->name, "%ntid.x", "%ntid.y", "%ntid.z")) {
        unsigned extent = with->block[source->name[strlen("%ntid.")] - 'x'];
        ferry_text_printf(insert_after(with, at), " %s %.*s, %u;", at->opcode->text,
                          SPAN(at->operands[0]), extent);
        note_constant(with, at->operands, extent);
    } else {
        fold(with, at);
    }
}

void ferry_ptx_specialize(const char *ptx, size_t length, const char *entry,
                          const ferry_ptx_constant *constants, size_t count,
                          const unsigned block[3], ferry_text *variant)
{
    ferry_ptx_module module = {0};
    ferry_ptx_module_parse(ptx, length, &module);
    const ferry_ptx_function *kernel = ferry_ptx_kernel_find(&module, entry);
    rewriter with = {ptx, kernel, constants, count, .block = block};
    ferry_ptx_drop_other_kernels(&with.edits, &module, kernel);
    if (kernel) {
        with.writes = ferry_ptx_count_writes(kernel);
        with.is_constant = ferry_arena_alloc(&module.arena, kernel->register_count, sizeof(bool));
        with.values = ferry_arena_alloc(&module.arena, kernel->register_count, sizeof(uint64_t));
        for (size_t i = 0; i < kernel->instruction_count; i++) {
            rewrite(&with, &kernel->instructions[i]);
        }
    }
    ferry_ptx_edits_apply(&with.edits, ptx, length, variant);
    free(with.writes);
    ferry_ptx_module_free(&module);
}
