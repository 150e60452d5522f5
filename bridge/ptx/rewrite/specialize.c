#include "ptx/rewrite/specialize.h"

#include "ptx/statement.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    ferry_ptx_token name;
    unsigned writes;
    bool is_constant;
    uint64_t value;
} register_notes;

typedef struct {
    register_notes *registers; /* a hash table */
    size_t capacity;
    const ferry_strings *parameters;
    const ferry_ptx_constant *constants;
    size_t count;
    const unsigned *block;
    ferry_strings families[3]; /* of the registers with 16, 32 and 64 bits: "%r" for %r<9> */
} rewriter;

/* The number at the end of a type such as .b32, or of an opcode that ends in one. */
static unsigned type_bits(ferry_ptx_token token)
{
    size_t start = token.length;
    while (start && isdigit((unsigned char)token.text[start - 1])) {
        start--;
    }
    return start < token.length ? (unsigned)strtoul(token.text + start, NULL, 10) : 0;
}

static unsigned register_bits(const rewriter *with, ferry_ptx_token name)
{
    while (name.length && isdigit((unsigned char)name.text[name.length - 1])) {
        name.length--;
    }
    for (unsigned i = 0; i < 3; i++) {
        if (ferry_ptx_index_in(&with->families[i], name) < with->families[i].count) {
            return 16u << i;
        }
    }
    return 0;
}

static register_notes *notes_on(const rewriter *with, ferry_ptx_token name)
{
    size_t at = 0;
    for (size_t i = 0; i < name.length; i++) {
        at = at * 1000003 + (unsigned char)name.text[i];
    }
    for (;; at++) {
        register_notes *notes = &with->registers[at % with->capacity];
        if (!notes->name.text || (notes->name.length == name.length &&
                                  memcmp(notes->name.text, name.text, name.length) == 0)) {
            return notes;
        }
    }
}

/* Counts each word that stands before its statement's first comma, or might. */
static void count_writes(const rewriter *with, ferry_ptx_lexer lexer)
{
    bool before_comma = true;
    int depth = 0;
    uint32_t line = 0;
    for (ferry_ptx_token token; (token = ferry_ptx_lexer_next(&lexer)).kind != FERRY_PTX_END;
         line = token.line) {
        char mark = *token.text;
        depth = mark == ';' ? 0 : depth + (mark == '{' || mark == '(');
        depth -= depth > 0 && (mark == '}' || mark == ')');
        before_comma |= mark == ';' || token.line != line;
        before_comma &= mark != ',' || depth > 0;
        if (token.kind == FERRY_PTX_WORD && before_comma) {
            register_notes *notes = notes_on(with, token);
            notes->name = token;
            notes->writes++;
        }
    }
}

static void note_constant(const rewriter *with, ferry_ptx_token name, uint64_t value)
{
    register_notes *notes = notes_on(with, name);
    unsigned bits = register_bits(with, name);
    notes->is_constant = notes->writes == 1 && bits >= 32;
    notes->value = bits == 32 ? (uint32_t)value : value;
}

/* Operand `index`, if it is constant, as `type` reads it: ".s32" or the like. */
static bool read_constant(const rewriter *with, const ferry_ptx_statement *next, size_t index,
                          const char *type, uint64_t *value)
{
    const register_notes *notes = notes_on(with, next->operands[index]);
    if (notes->is_constant) {
        *value = notes->value;
    } else if (ferry_ptx_token_integer(next->operands[index], value)) {
        *value = next->operands[index].text[-1] == '-' ? -*value : *value;
    } else {
        return false;
    }
    if (type[2] == '3') {
        *value = type[1] == 's' ? (uint64_t)(int32_t)*value : (uint32_t)*value;
    }
    return true;
}

/* Follows constants through the arithmetic by which a divisor is made of sizes. */
static void fold(const rewriter *with, const ferry_ptx_statement *next)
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
        const char *type = strrchr(foldable[i].opcode, '.');
        uint64_t a;
        uint64_t b = 0;
        if (ferry_ptx_token_is(next->first, foldable[i].opcode) &&
            next->count == (operation == '=' ? 2 : 3) && read_constant(with, next, 1, type, &a) &&
            (operation == '=' || read_constant(with, next, 2, type, &b))) {
            note_constant(with, next->operands[0],
                          operation == '*'   ? a * b
                          : operation == '-' ? a - b
                          : operation == '>' ? ((int64_t)a > (int64_t)b ? a : b)
                                             : a + b);
        }
    }
}

/* The driver's compiler divides by a constant as slowly as by a variable. This writes a 32-bit div
 * or rem as a multiplication by the reciprocal, rounded up, in fixed point (Granlund and
 * Montgomery, 1994), and returns whether it did. */
static bool divide_by_multiplying(const rewriter *with, const ferry_ptx_statement *next,
                                  ferry_text *out)
{
    bool is_signed = ferry_ptx_has(next->first, ".s32");
    bool is_remainder = ferry_ptx_begins(next->first, "rem.");
    uint64_t divisor;
    if (next->guard.text || next->subtracts || next->count != 3 ||
        !(is_remainder || ferry_ptx_begins(next->first, "div.")) ||
        !(is_signed || ferry_ptx_has(next->first, ".u32")) ||
        !read_constant(with, next, 2, ".u32", &divisor) || divisor < 2 || divisor > INT32_MAX) {
        return false;
    }
    unsigned bits = 64 - (unsigned)__builtin_clzll(divisor - 1);
    uint32_t reciprocal = (uint32_t)((UINT64_C(1) << (32 + bits - is_signed)) / divisor + 1);
    ferry_text_printf(out, "{ .reg .b32 %%whole, %%part, %%spare; mov.b32 %%whole, %.*s; ",
                      (int)next->operands[1].length, next->operands[1].text);
    ferry_text_printf(out,
                      is_signed ? "mad.hi.s32 %%part, %%whole, 0x%x, %%whole; "
                                  "shr.s32 %%part, %%part, %u; shr.u32 %%spare, %%whole, 31; "
                                  "add.s32 %%part, %%part, %%spare; "
                                : "mul.hi.u32 %%part, %%whole, 0x%x; "
                                  "sub.s32 %%spare, %%whole, %%part; shr.u32 %%spare, %%spare, 1; "
                                  "add.s32 %%part, %%part, %%spare; shr.u32 %%part, %%part, %u; ",
                      reciprocal, bits - 1);
    if (is_remainder) {
        ferry_text_printf(out, "mad.lo.s32 %%part, %%part, -%" PRIu64 ", %%whole; ", divisor);
    }
    ferry_text_printf(out, "mov.b32 %.*s, %%part; }", (int)next->operands[0].length,
                      next->operands[0].text);
    return true;
}

/* Gathers `size` bytes of a parameter, if every one of them is constant. */
static bool constant_at(const rewriter *with, size_t parameter, uint64_t offset, unsigned size,
                        uint64_t *value)
{
    unsigned gathered = 0;
    *value = 0;
    for (size_t i = 0; i < with->count; i++) {
        const ferry_ptx_constant *constant = &with->constants[i];
        for (unsigned byte = 0; byte < constant->size && constant->parameter == parameter; byte++) {
            uint64_t place = constant->offset + byte - offset;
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
static void overwrite_load(const rewriter *with, const ferry_ptx_statement *load, ferry_text *out)
{
    size_t width = ferry_ptx_has(load->first, ".v4.")   ? 4
                   : ferry_ptx_has(load->first, ".v2.") ? 2
                                                        : 1;
    unsigned bits = type_bits(load->first);
    uint64_t offset = 0;
    if (load->subtracts || bits < 8 || bits > 64 || load->count <= width ||
        (load->count > width + 1 && !ferry_ptx_token_integer(load->operands[width + 1], &offset))) {
        return;
    }
    size_t parameter = ferry_ptx_index_in(with->parameters, load->operands[width]);
    for (size_t i = 0; i < width && parameter < with->parameters->count; i++) {
        ferry_ptx_token target = load->operands[i];
        unsigned target_bits = register_bits(with, target);
        uint64_t value;
        if (target_bits >= bits &&
            constant_at(with, parameter, offset + i * bits / 8, bits / 8, &value)) {
            if (ferry_ptx_has(load->first, ".s")) {
                value = (uint64_t)((int64_t)(value << (64 - bits)) >> (64 - bits));
            }
            ferry_text_printf(out, " mov.b%u %.*s, 0x%" PRIx64 ";", target_bits, (int)target.length,
                              target.text, value & UINT64_MAX >> (64 - target_bits));
            note_constant(with, target, value);
        }
    }
}

static void rewrite(rewriter *with, const ferry_ptx_statement *next, ferry_text *out)
{
    if (next->guard.text || next->count < 2) {
        return;
    }
    ferry_ptx_token source = next->operands[1];
    if (ferry_ptx_token_is(next->first, ".reg")) {
        for (unsigned i = 0; i < 3; i++) {
            if (type_bits(next->operands[0]) == 16u << i) {
                ferry_ptx_add_token(&with->families[i], source);
            }
        }
    } else if (ferry_ptx_begins(next->first, "ld.param")) {
        overwrite_load(with, next, out);
    } else if (ferry_ptx_begins(next->first, "mov.") && source.length == 7 &&
               ferry_ptx_begins(source, "%ntid.") && strchr("xyz", source.text[6])) {
        ferry_text_printf(out, " %.*s %.*s, %u;", (int)next->first.length, next->first.text,
                          (int)next->operands[0].length, next->operands[0].text,
                          with->block[source.text[6] - 'x']);
        note_constant(with, next->operands[0], with->block[source.text[6] - 'x']);
    } else {
        fold(with, next);
    }
}

void ferry_ptx_specialize(const char *ptx, size_t length, const char *entry,
                          const ferry_ptx_constant *constants, size_t count,
                          const unsigned block[3], ferry_text *variant)
{
    ferry_ptx_isolated module = ferry_ptx_isolate(ptx, length, entry);
    /* A word and what parts it from the next take two bytes, so the table never fills. */
    size_t capacity = (module.end - module.body) / 2 + 2;
    rewriter with = {.registers = ferry_alloc(capacity, sizeof *with.registers),
                     .capacity = capacity,
                     .parameters = &module.parameters,
                     .constants = constants,
                     .count = count,
                     .block = block};
    const char *copied = module.text.data;
    ferry_ptx_lexer lexer = ferry_ptx_lexer_start(copied + module.body, module.end - module.body);
    count_writes(&with, lexer);
    for (ferry_ptx_statement next; ferry_ptx_statement_read(&lexer, &next); copied = lexer.at) {
        const char *start = next.first.text ? next.first.text : copied;
        ferry_text_append(variant, copied, (size_t)(start - copied));
        if (!divide_by_multiplying(&with, &next, variant)) {
            ferry_text_append(variant, start, (size_t)(lexer.at - start));
            rewrite(&with, &next, variant);
        }
    }
    free(with.registers);
    ferry_text_add(variant, copied);
    for (size_t i = 0; i < FERRY_COUNT_OF(with.families); i++) {
        ferry_strings_free(&with.families[i]);
    }
    ferry_ptx_isolated_free(&module);
}
