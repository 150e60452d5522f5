/* The statements of a function. */
#include "ptx/parser.h"

#include <stdlib.h>
#include <string.h>

static ferry_ptx_operand read_operand(ferry_ptx_parser *parser);

/* Moves operands to where they will stay, and remembers those that may be labels. */
static ferry_ptx_operand *keep(ferry_ptx_parser *parser, const ferry_ptx_operand *operands,
                               size_t count)
{
    ferry_ptx_operand *kept = ferry_arena_alloc(&parser->module->arena, count, sizeof *kept);
    for (size_t i = 0; i < count; i++) {
        kept[i] = operands[i];
        if (kept[i].kind == FERRY_PTX_UNRESOLVED) {
            *FERRY_APPEND(parser->unresolved, parser->unresolved_count) = &kept[i];
        }
    }
    return kept;
}

static ferry_ptx_operand read_list(ferry_ptx_parser *parser, const char *end)
{
    uint32_t start = parser->taken - 1;
    ferry_ptx_operand *items = NULL;
    size_t count = 0;
    ferry_ptx_scope scope = ferry_ptx_scope_open(parser);
    if (!ferry_ptx_token_is(parser->token, end)) {
        do {
            ferry_ptx_operand item = read_operand(parser);
            *FERRY_APPEND(items, count) = item;
            if (count > FERRY_PTX_MAX_OPERANDS) {
                ferry_ptx_fail(parser, FERRY_TOO_LARGE, "a list has more than %s operands",
                               ferry_grouped(FERRY_PTX_MAX_OPERANDS).digits);
            }
        } while (ferry_ptx_accept(parser, ","));
    }
    ferry_ptx_expect(parser, end);
    ferry_ptx_scope_close(parser, scope);

    ferry_ptx_operand list = {
        .kind = FERRY_PTX_LIST, .index = count, .span = {start, parser->taken}};
    if (*end == ']' && count == 1) {
        list = items[0];
    } else {
        list.items = keep(parser, items, count);
    }
    list.address = *end == ']';
    free(items);
    return list;
}

static ferry_ptx_operand read_value(ferry_ptx_parser *parser)
{
    if (ferry_ptx_accept(parser, "{")) {
        return read_list(parser, "}");
    }
    if (ferry_ptx_accept(parser, "(")) {
        return read_list(parser, ")");
    }
    if (ferry_ptx_accept(parser, "[")) {
        return read_list(parser, "]");
    }
    uint32_t start = (uint32_t)(parser->token.text - parser->text);
    bool negated = ferry_ptx_accept(parser, "!");
    ferry_ptx_operand value = parser->token.kind == FERRY_PTX_WORD ? ferry_ptx_take_symbol(parser)
                                                                   : ferry_ptx_take_number(parser);
    uint64_t addend = ferry_ptx_take_addend(parser);
    if (value.kind != FERRY_PTX_UNRESOLVED) {
        value.value += addend;
    }
    value.negated = negated;
    value.span = (ferry_ptx_span){start, parser->taken};
    return value;
}

static ferry_ptx_operand read_operand(ferry_ptx_parser *parser)
{
    ferry_ptx_operand pair[2] = {read_value(parser)};
    if (!ferry_ptx_accept(parser, "|")) {
        return pair[0];
    }
    pair[1] = read_value(parser);
    return (ferry_ptx_operand){.kind = FERRY_PTX_PAIR,
                               .index = 2,
                               .span = {pair[0].span.start, parser->taken},
                               .items = keep(parser, pair, 2)};
}

static void read_instruction(ferry_ptx_parser *parser, ferry_ptx_name *name, ferry_ptx_token first,
                             const ferry_ptx_operand *guard)
{
    if (!name->opcode) {
        name->opcode = ferry_ptx_opcode_decode(name->text, &parser->module->arena);
    }
    ferry_ptx_operand list = read_list(parser, ";");
    ferry_ptx_function *function = parser->function;
    *FERRY_APPEND(function->instructions, function->instruction_count) =
        (ferry_ptx_instruction){.span = {(uint32_t)(first.text - parser->text), parser->taken},
                                .opcode = name->opcode,
                                .guard = guard,
                                .operands = list.items,
                                .operand_count = list.index,
                                .line = first.line,
                                .location = parser->location};
}

/* Inline assembly may have blanks within an opcode: ld .global .f32. */
static ferry_ptx_name *read_opcode_rest(ferry_ptx_parser *parser, ferry_ptx_name *start)
{
    if (parser->token.kind != FERRY_PTX_WORD || *parser->token.text != '.') {
        return start;
    }
    ferry_text whole = {0};
    ferry_text_add(&whole, start->text);
    while (parser->token.kind == FERRY_PTX_WORD && *parser->token.text == '.') {
        ferry_ptx_token part = ferry_ptx_take(parser);
        ferry_text_append(&whole, part.text, part.length);
    }
    ferry_ptx_name *opcode = ferry_ptx_intern(parser, whole.data, whole.length);
    free(whole.data);
    return opcode;
}

static void read_label_or_instruction(ferry_ptx_parser *parser)
{
    const ferry_ptx_operand *guard = NULL;
    ferry_ptx_token first = parser->token;
    if (ferry_ptx_accept(parser, "@")) {
        ferry_ptx_operand predicate = read_value(parser);
        if (predicate.kind != FERRY_PTX_REGISTER) {
            ferry_ptx_fail(parser, FERRY_INVALID, "a guard must be a declared register");
        }
        guard = keep(parser, &predicate, 1);
    }
    ferry_ptx_name *name = ferry_ptx_take_name(parser);
    if (!guard && ferry_ptx_accept(parser, ":")) {
        ferry_ptx_bind(parser, &name->plain,
                       (ferry_ptx_operand){.kind = FERRY_PTX_LABEL,
                                           .index = parser->function->instruction_count});
    } else {
        read_instruction(parser, read_opcode_rest(parser, name), first, guard);
    }
}

void ferry_ptx_read_block(ferry_ptx_parser *parser)
{
    ferry_ptx_scope scope = ferry_ptx_scope_open(parser);
    while (parser->token.kind != FERRY_PTX_END && !ferry_ptx_token_is(parser->token, "}")) {
        ferry_ptx_token first = parser->token;
        if (ferry_ptx_accept(parser, "{")) {
            ferry_ptx_read_block(parser);
        } else if (ferry_ptx_accept(parser, ";")) {
            continue;
        } else if (ferry_ptx_accept(parser, ".loc")) {
            ferry_ptx_read_location(parser);
        } else if (ferry_ptx_accept(parser, ".branchtargets")) {
            read_instruction(parser, ferry_ptx_intern(parser, first.text, first.length), first,
                             NULL);
        } else if (ferry_ptx_accept(parser, ".pragma") ||
                   ferry_ptx_accept(parser, ".callprototype") ||
                   ferry_ptx_accept(parser, ".calltargets")) {
            ferry_ptx_skip_statement(parser);
        } else if (*parser->token.text != '.' ||
                   !ferry_ptx_read_declaration(parser, (ferry_ptx_linkage){0})) {
            read_label_or_instruction(parser);
        }
    }
    ferry_ptx_expect(parser, "}");
    ferry_ptx_scope_close(parser, scope);
}
