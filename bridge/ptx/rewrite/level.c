#include "ptx/rewrite/level.h"

#include "ptx/lexer.h"

#include <stdio.h>
#include <string.h>

#define OPERAND_LIMIT 4
#define SPAN(span) (int)((span).end - (span).start), (span).start

typedef struct {
    const char *start;
    const char *end;
} span;

/* An instruction on f32 or f64, in its parts. */
typedef struct {
    char name[8];
    char mode[8]; /* "rn", "approx", "full"; "" if it has none */
    bool flushes;
    bool saturates;
    const char *type; /* NULL for any other instruction */
} arithmetic;

static bool is(const char *text, const char *word)
{
    return strcmp(text, word) == 0;
}

static arithmetic read_arithmetic(const char *opcode)
{
    arithmetic read = {.flushes = strstr(opcode, ".ftz"), .saturates = strstr(opcode, ".sat")};
    if (sscanf(opcode, "%7[a-z0-9].%7[a-z]", read.name, read.mode) < 1) {
        return read;
    }
    if (is(read.mode, "f") || is(read.mode, "ftz") || is(read.mode, "sat")) {
        read.mode[0] = '\0';
    }
    read.type = ferry_ends_with(opcode, ".f32")   ? "f32"
                : ferry_ends_with(opcode, ".f64") ? "f64"
                                                  : NULL;
    return read;
}

static bool is_sum_or_product(const arithmetic *of)
{
    return of->type && (is(of->name, "add") || is(of->name, "sub") || is(of->name, "mul"));
}

static bool is_fma(const arithmetic *of)
{
    return of->type && (is(of->name, "fma") || is(of->name, "mad")) && is(of->mode, "rn");
}

static unsigned levels_of(const char *opcode)
{
    arithmetic of = read_arithmetic(opcode);
    bool divides =
        is(of.name, "div") || is(of.name, "rcp") || is(of.name, "sqrt") || is(of.name, "rsqrt");
    bool approximate = is(of.mode, "approx") || is(of.mode, "full");
    return (is_fma(&of) || (is_sum_or_product(&of) && !of.mode[0]) ? FERRY_LEVEL_FUSION : 0) |
           (of.flushes && strstr(opcode, ".f32") ? FERRY_LEVEL_FLUSHING : 0) |
           (divides && approximate && of.type && is(of.type, "f32") ? FERRY_LEVEL_APPROXIMATION
                                                                    : 0);
}

typedef struct {
    span guard; /* with the space after it; empty if there is none */
    char opcode[64];
    span operands[OPERAND_LIMIT];
    size_t count;
    span all; /* of the operands */
} statement;

static void rewrite(statement *s, unsigned levels, ferry_text *out)
{
    char *flush = strstr(s->opcode, ".ftz");
    if (levels & FERRY_LEVEL_FLUSHING) {
        memmove(flush, flush + 4, strlen(flush + 4) + 1);
    }
    arithmetic of = read_arithmetic(s->opcode);
    const char *ftz = of.flushes ? ".ftz" : "";
    const char *sat = of.saturates ? ".sat" : "";
    const span *o = s->operands;
    if (levels & FERRY_LEVEL_FUSION && is_fma(&of) && s->count == 4) {
        ferry_text_printf(out, "{ .reg .%s ferry_part; mul.rn%s.%s ferry_part, %.*s, %.*s; ",
                          of.type, ftz, of.type, SPAN(o[1]), SPAN(o[2]));
        ferry_text_printf(out, "%.*sadd.rn%s%s.%s %.*s, ferry_part, %.*s; }", SPAN(s->guard), ftz,
                          sat, of.type, SPAN(o[0]), SPAN(o[3]));
    } else if (levels & FERRY_LEVEL_APPROXIMATION && is(of.name, "rsqrt") && s->count == 2) {
        ferry_text_printf(out, "%.*ssqrt.rn%s.f32 %.*s; %.*srcp.rn%s.f32 %.*s, %.*s;",
                          SPAN(s->guard), ftz, SPAN(s->all), SPAN(s->guard), ftz, SPAN(o[0]),
                          SPAN(o[0]));
    } else if (levels & (FERRY_LEVEL_FUSION | FERRY_LEVEL_APPROXIMATION)) {
        ferry_text_printf(out, "%.*s%s.rn%s%s.%s %.*s;", SPAN(s->guard), of.name, ftz, sat, of.type,
                          SPAN(s->all));
    } else {
        ferry_text_printf(out, "%.*s%s %.*s;", SPAN(s->guard), s->opcode, SPAN(s->all));
    }
}

/* Reads up to and including the semicolon. */
static bool read_operands(ferry_ptx_lexer *lexer, statement *s)
{
    span *operand = NULL;
    for (;;) {
        ferry_ptx_token token = ferry_ptx_lexer_next(lexer);
        if (token.kind == FERRY_PTX_END || ferry_ptx_token_is(token, ";")) {
            return token.kind != FERRY_PTX_END && operand;
        }
        if (ferry_ptx_token_is(token, ",")) {
            operand = NULL;
            continue;
        }
        if (!operand && s->count == OPERAND_LIMIT) {
            return false;
        }
        if (!operand) {
            operand = &s->operands[s->count++];
            operand->start = token.text;
        }
        operand->end = token.text + token.length;
        s->all = (span){s->operands[0].start, operand->end};
    }
}

void ferry_ptx_level(const char *text, size_t length, unsigned levels, ferry_text *levelled)
{
    ferry_ptx_lexer lexer = ferry_ptx_lexer_start(text, length);
    const char *copied = text;
    const char *guard = NULL;
    for (ferry_ptx_token token; (token = ferry_ptx_lexer_next(&lexer)).kind != FERRY_PTX_END;) {
        if (token.kind == FERRY_PTX_MARK && strchr("@;", *token.text)) {
            guard = *token.text == '@' ? token.text : NULL;
        }
        statement s = {.guard = {guard ? guard : token.text, token.text}};
        if (token.kind != FERRY_PTX_WORD || token.length >= sizeof s.opcode) {
            continue;
        }
        memcpy(s.opcode, token.text, token.length);
        unsigned wanted = levels & levels_of(s.opcode);
        ferry_ptx_lexer ahead = lexer;
        if (wanted && read_operands(&ahead, &s)) {
            ferry_text_append(levelled, copied, (size_t)(s.guard.start - copied));
            rewrite(&s, wanted, levelled);
            lexer = ahead;
            copied = lexer.at;
            guard = NULL;
        }
    }
    ferry_text_append(levelled, copied, (size_t)(lexer.at - copied));
}

static void note_habits(const ferry_ptx_module *module, const ferry_ptx_function *kernel,
                        ferry_ptx_habits *habits)
{
    bool fusable = false;
    bool keeps_subnormals = false;
    for (size_t i = 0; i < kernel->instruction_count; i++) {
        const ferry_ptx_instruction *instruction = &kernel->instructions[i];
        arithmetic of = read_arithmetic(instruction->opcode);
        fusable |= is_sum_or_product(&of) && !of.mode[0];
        habits->unfused |= is_sum_or_product(&of) && is(of.mode, "rn");
        if ((is_sum_or_product(&of) || is_fma(&of) || is(of.name, "div") || is(of.name, "setp")) &&
            ferry_ends_with(instruction->opcode, ".f32")) {
            habits->flushed |= of.flushes;
            keeps_subnormals |= !of.flushes;
        }
        if (!habits->narrows && is(of.name, "cvt") &&
            ferry_ends_with(instruction->opcode, ".f32.f64")) {
            habits->narrows = true;
            ferry_ptx_source_find(module, kernel, instruction, &habits->narrowing_file,
                                  &habits->narrowing_line);
        }
    }
    habits->unfused &= !fusable;
    habits->flushed &= !keeps_subnormals;
}

ferry_ptx_habits ferry_ptx_habits_of(const ferry_ptx_module *module, const char *kernel)
{
    ferry_ptx_habits habits = {0};
    for (size_t f = 0; f < module->function_count; f++) {
        const ferry_ptx_function *function = &module->functions[f];
        if (function->kernel && !is(function->name, kernel)) {
            continue;
        }
        for (size_t i = 0; i < function->instruction_count; i++) {
            habits.levels |= levels_of(function->instructions[i].opcode);
        }
        if (function->kernel) {
            note_habits(module, function, &habits);
        }
    }
    return habits;
}
