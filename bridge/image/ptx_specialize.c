#include "image/ptx_specialize.h"

#include "image/ptx_lexer.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MOST_OPERANDS 8

/* An instruction or a declaration: its first word, and the words and numbers after it. */
typedef struct {
    ferry_ptx_token first;
    ferry_ptx_token operands[MOST_OPERANDS];
    size_t count;
    bool guarded;
    bool subtracts; /* it has a minus sign */
} statement;

static bool begins(ferry_ptx_token token, const char *prefix)
{
    return token.length >= strlen(prefix) && strncmp(token.text, prefix, strlen(prefix)) == 0;
}

static bool has(ferry_ptx_token token, const char *part)
{
    return memmem(token.text, token.length, part, strlen(part));
}

static size_t index_in(const ferry_strings *names, ferry_ptx_token token)
{
    size_t i = 0;
    while (i < names->count && !ferry_ptx_token_is(token, names->items[i])) {
        i++;
    }
    return i;
}

static void add_token(ferry_strings *names, ferry_ptx_token token)
{
    ferry_strings_printf(names, "%.*s", (int)token.length, token.text);
}

/* Reads up to the next semicolon. Whatever has none of its own (a label, a brace, a directive on an
 * earlier line) is passed over. Compilers put a statement's first two words on one line. */
static bool read_statement(ferry_ptx_lexer *lexer, statement *next)
{
    *next = (statement){0};
    for (;;) {
        ferry_ptx_token token = ferry_ptx_lexer_next(lexer);
        if (token.kind == FERRY_PTX_END || *token.text == ';') {
            return token.kind != FERRY_PTX_END;
        }
        bool is_operand = token.kind == FERRY_PTX_WORD || token.kind == FERRY_PTX_NUMBER;
        if (next->first.text && token.line != next->first.line && !begins(next->first, "call")) {
            *next = (statement){0};
        }
        if (*token.text == ':' || (*token.text == '{' && begins(next->first, "."))) {
            *next = (statement){0};
        } else if (*token.text == '@') {
            while (ferry_ptx_lexer_next(lexer).kind == FERRY_PTX_MARK) {
            }
            next->guarded = true;
        } else if (is_operand && !next->first.text) {
            next->first = token;
        } else if (is_operand && next->count < MOST_OPERANDS) {
            next->operands[next->count++] = token;
        }
        next->subtracts |= *token.text == '-';
    }
}

/* The module without its other kernels, in three parts. */
typedef struct {
    ferry_text text;
    size_t body; /* where the body of the kernel that was kept begins and ends */
    size_t end;
    ferry_strings parameters;
} isolated;

/* Reads an entry after its name. Gives where its body begins, and leaves the lexer at its end. */
static const char *read_entry(ferry_ptx_lexer *lexer, ferry_strings *parameters)
{
    const char *body = NULL;
    size_t depth = 0;
    for (ferry_ptx_token token; (token = ferry_ptx_lexer_next(lexer)).kind != FERRY_PTX_END;) {
        if (!body && token.kind == FERRY_PTX_WORD && *token.text != '.' && parameters) {
            add_token(parameters, token);
        }
        body = body || *token.text != '{' ? body : token.text;
        depth += (*token.text == '{') - (*token.text == '}');
        if (!depth && (*token.text == '}' || *token.text == ';')) {
            break;
        }
    }
    return body;
}

static isolated isolate(const char *ptx, size_t length, const char *entry)
{
    isolated result = {0};
    ferry_ptx_lexer lexer = ferry_ptx_lexer_start(ptx, length);
    const char *copied = ptx;
    ferry_ptx_token before = {0};
    for (ferry_ptx_token token; (token = ferry_ptx_lexer_next(&lexer)).kind != FERRY_PTX_END;
         before = token) {
        if (!ferry_ptx_token_is(token, ".entry")) {
            continue;
        }
        const char *start = ferry_ptx_token_is(before, ".visible") ? before.text : token.text;
        bool wanted = ferry_ptx_token_is(ferry_ptx_lexer_next(&lexer), entry);
        const char *body = read_entry(&lexer, wanted ? &result.parameters : NULL);
        if (wanted && body) {
            result.body = result.text.length + (size_t)(body - copied);
            result.end = result.text.length + (size_t)(lexer.at - copied);
        }
        ferry_text_append(&result.text, copied, (size_t)((wanted ? lexer.at : start) - copied));
        copied = lexer.at;
    }
    ferry_text_append(&result.text, copied, (size_t)(ptx + length - copied));
    return result;
}

static void isolated_free(isolated *module)
{
    free(module->text.data);
    ferry_strings_free(&module->parameters);
}

typedef struct {
    ferry_strings products; /* registers that may hold a product with no rounding mode */
    bool fusable;
    bool approximates;
    bool converts;
    bool has_static;
} hazards;

static bool is_unrounded_float(ferry_ptx_token opcode)
{
    return (has(opcode, ".f32") || has(opcode, ".f64")) && !has(opcode, ".r");
}

static void look_for_hazards(const statement *next, hazards *found)
{
    ferry_ptx_token opcode = next->first;
    bool reads_product = false;
    for (size_t i = 0; i < next->count; i++) {
        ferry_ptx_token operand = next->operands[i];
        reads_product |= i && index_in(&found->products, operand) < found->products.count;
        /* rustc mangles the names of statics, and gives constants none. */
        found->has_static |= (begins(opcode, "mov.") || has(opcode, ".global")) &&
                             *opcode.text != '.' &&
                             (begins(operand, "_R") || begins(operand, "_ZN"));
    }
    bool passes_on = begins(opcode, "mov.") || begins(opcode, "selp.") || begins(opcode, "neg.");
    bool makes_product = begins(opcode, "mul.") && is_unrounded_float(opcode);
    if ((makes_product || (passes_on && reads_product)) && next->count &&
        index_in(&found->products, next->operands[0]) == found->products.count) {
        add_token(&found->products, next->operands[0]);
    }
    found->fusable |= (begins(opcode, "add.") || begins(opcode, "sub.")) &&
                      is_unrounded_float(opcode) && reads_product;
    found->approximates |= has(opcode, ".approx") || has(opcode, ".full");
    found->converts |= begins(opcode, "cvt.") && (has(opcode, ".f32.s") || has(opcode, ".f32.u") ||
                                                  has(opcode, ".f64.s") || has(opcode, ".f64.u"));
}

const char *ferry_ptx_specialize_obstacle(const char *ptx, size_t length, const char *entry)
{
    isolated module = isolate(ptx, length, entry);
    hazards found = {0};
    /* A loop can carry a product back to an earlier line, so go on until nothing more is found. */
    for (size_t known = SIZE_MAX; known != found.products.count;) {
        known = found.products.count;
        ferry_ptx_lexer lexer = ferry_ptx_lexer_start(module.text.data, module.text.length);
        for (statement next; read_statement(&lexer, &next);) {
            if (next.first.text) {
                look_for_hazards(&next, &found);
            }
        }
    }
    ferry_strings_free(&found.products);
    isolated_free(&module);
    if (found.has_static) {
        return "a variant would have its own copy of a static";
    }
    if (found.fusable) {
        return "the driver is free to fuse a multiply and an add in it, and might choose otherwise";
    }
    return found.approximates && found.converts
               ? "constants could reach its approximate instructions, and be folded to other bits"
               : NULL;
}

typedef struct {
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
        if (index_in(&with->families[i], name) < with->families[i].count) {
            return 16u << i;
        }
    }
    return 0;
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
static void overwrite_load(const rewriter *with, const statement *load, ferry_text *out)
{
    size_t width = has(load->first, ".v4.") ? 4 : has(load->first, ".v2.") ? 2 : 1;
    unsigned bits = type_bits(load->first);
    uint64_t offset = 0;
    if (load->subtracts || bits < 8 || bits > 64 || load->count <= width ||
        (load->count > width + 1 && !ferry_ptx_token_integer(load->operands[width + 1], &offset))) {
        return;
    }
    size_t parameter = index_in(with->parameters, load->operands[width]);
    for (size_t i = 0; i < width && parameter < with->parameters->count; i++) {
        ferry_ptx_token target = load->operands[i];
        unsigned target_bits = register_bits(with, target);
        uint64_t value;
        if (target_bits >= bits &&
            constant_at(with, parameter, offset + i * bits / 8, bits / 8, &value)) {
            if (has(load->first, ".s")) {
                value = (uint64_t)((int64_t)(value << (64 - bits)) >> (64 - bits));
            }
            ferry_text_printf(out, " mov.b%u %.*s, 0x%" PRIx64 ";", target_bits, (int)target.length,
                              target.text, value & UINT64_MAX >> (64 - target_bits));
        }
    }
}

static void rewrite(rewriter *with, const statement *next, ferry_text *out)
{
    if (next->guarded || next->count < 2) {
        return;
    }
    ferry_ptx_token source = next->operands[1];
    if (ferry_ptx_token_is(next->first, ".reg")) {
        for (unsigned i = 0; i < 3; i++) {
            if (type_bits(next->operands[0]) == 16u << i) {
                add_token(&with->families[i], source);
            }
        }
    } else if (begins(next->first, "ld.param")) {
        overwrite_load(with, next, out);
    } else if (begins(next->first, "mov.") && source.length == 7 && begins(source, "%ntid.") &&
               strchr("xyz", source.text[6])) {
        ferry_text_printf(out, " %.*s %.*s, %u;", (int)next->first.length, next->first.text,
                          (int)next->operands[0].length, next->operands[0].text,
                          with->block[source.text[6] - 'x']);
    }
}

void ferry_ptx_specialize(const char *ptx, size_t length, const char *entry,
                          const ferry_ptx_constant *constants, size_t count,
                          const unsigned block[3], ferry_text *variant)
{
    isolated module = isolate(ptx, length, entry);
    rewriter with = {&module.parameters, constants, count, block, {{0}}};
    const char *copied = module.text.data;
    ferry_ptx_lexer lexer = ferry_ptx_lexer_start(copied + module.body, module.end - module.body);
    for (statement next; read_statement(&lexer, &next); copied = lexer.at) {
        ferry_text_append(variant, copied, (size_t)(lexer.at - copied));
        rewrite(&with, &next, variant);
    }
    ferry_text_add(variant, copied);
    for (size_t i = 0; i < FERRY_COUNT_OF(with.families); i++) {
        ferry_strings_free(&with.families[i]);
    }
    isolated_free(&module);
}
