/* The top level of a PTX text. */
#include "base/log.h"
#include "ptx/parser.h"

#include <stdlib.h>
#include <string.h>

/* The number that the digits of a token spell: 85 for 8.5, and 90 for sm_90a. */
static uint32_t digits_of(ferry_ptx_token token)
{
    uint32_t number = 0;
    for (size_t i = 0; i < token.length && number < 100000; i++) {
        if (token.text[i] >= '0' && token.text[i] <= '9') {
            number = 10 * number + (uint32_t)(token.text[i] - '0');
        }
    }
    return number;
}

static void read_target(ferry_ptx_parser *parser)
{
    do {
        parser->module->debug |= ferry_ptx_token_is(parser->token, "debug");
        ferry_ptx_token word = ferry_ptx_take(parser);
        if (!parser->module->target && (parser->module->target = digits_of(word))) {
            char last = word.text[word.length - 1];
            parser->module->suffix = last >= 'a' && last <= 'z' ? last : '\0';
        }
    } while (ferry_ptx_accept(parser, ","));
}

static void read_address_size(ferry_ptx_parser *parser)
{
    ferry_ptx_expect(parser, "64");
}

static void skip_section(ferry_ptx_parser *parser)
{
    ferry_ptx_take(parser);
    ferry_ptx_expect(parser, "{");
    while (parser->token.kind != FERRY_PTX_END && !ferry_ptx_token_is(parser->token, "}")) {
        ferry_ptx_take(parser);
    }
    ferry_ptx_expect(parser, "}");
}

static void read_alias(ferry_ptx_parser *parser)
{
    ferry_ptx_operand alias = ferry_ptx_take_symbol(parser);
    ferry_ptx_expect(parser, ",");
    ferry_ptx_operand original = ferry_ptx_take_symbol(parser);
    if (alias.kind == FERRY_PTX_FUNCTION && original.kind == FERRY_PTX_FUNCTION) {
        parser->module->functions[alias.index].alias = original.index + 1;
    } else {
        ferry_ptx_fail(parser, FERRY_INVALID, ".alias needs two declared functions");
    }
    ferry_ptx_expect(parser, ";");
}

/* Reads what stands between a function's parameters and its body. */
static void read_tuning(ferry_ptx_parser *parser, ferry_ptx_function *function)
{
    while (parser->token.kind == FERRY_PTX_WORD && *parser->token.text == '.') {
        ferry_ptx_token directive = ferry_ptx_take(parser);
        uint32_t ignored[3];
        uint32_t *shape = ferry_ptx_token_is(directive, ".maxntid")        ? function->max_threads
                          : ferry_ptx_token_is(directive, ".minnctapersm") ? function->min_blocks
                          : ferry_ptx_token_is(directive, ".reqntid") ? function->required_threads
                          : ferry_ptx_token_is(directive, ".reqnctapercluster") ? function->cluster
                                                                                : ignored;
        function->grid_of_clusters |= ferry_ptx_token_is(directive, ".blocksareclusters");
        if (ferry_ptx_token_is(directive, ".pragma")) {
            ferry_ptx_skip_statement(parser);
        } else if (parser->token.kind == FERRY_PTX_NUMBER) {
            for (size_t i = 0; i < 3; i++) {
                bool given = i == 0 || ferry_ptx_accept(parser, ",");
                shape[i] = given ? ferry_ptx_take_count(parser, "a count", 1 << 20) : 1;
            }
        }
    }
}

/* Gives the place of the function that `name` declares: a new one, or that of its prototype. */
static uint32_t declare_function(ferry_ptx_parser *parser, ferry_ptx_name *name)
{
    ferry_ptx_module *module = parser->module;
    if (name->plain && name->plain->meaning.kind == FERRY_PTX_FUNCTION) {
        return name->plain->meaning.index;
    }
    ferry_ptx_bind(
        parser, &name->plain,
        (ferry_ptx_operand){.kind = FERRY_PTX_FUNCTION, .index = module->function_count});
    FERRY_APPEND(module->functions, module->function_count)->name = name->text;
    return module->function_count - 1;
}

/* The name comes after the results, but belongs to the scope outside them. */
static ferry_ptx_name *peek_function_name(ferry_ptx_parser *parser)
{
    ferry_ptx_lexer ahead = parser->lexer;
    ferry_ptx_token token = parser->token;
    if (ferry_ptx_token_is(token, "(")) {
        while (token.kind != FERRY_PTX_END && !ferry_ptx_token_is(token, ")")) {
            token = ferry_ptx_lexer_next(&ahead);
        }
        token = ferry_ptx_lexer_next(&ahead);
    }
    return ferry_ptx_intern(parser, token.text, token.length);
}

static void free_function(ferry_ptx_function *function)
{
    free(function->slots);
    free(function->instructions);
}

static void read_function(ferry_ptx_parser *parser, bool kernel, ferry_ptx_linkage linkage,
                          uint32_t start)
{
    ferry_ptx_name *name = peek_function_name(parser);
    uint32_t index = declare_function(parser, name);
    ferry_ptx_function function = {.name = name->text,
                                   .head.start = parser->taken,
                                   .kernel = kernel,
                                   .visible = linkage.visible};
    parser->function = &function;
    parser->location = 0;

    ferry_ptx_scope scope = ferry_ptx_scope_open(parser);
    if (!kernel) {
        ferry_ptx_read_parameters(parser);
        function.result_count = function.slot_count;
    }
    ferry_ptx_take_name(parser);
    ferry_ptx_read_parameters(parser);
    read_tuning(parser, &function);
    function.head.end = function.body.start = parser->taken;
    ferry_ptx_function *known = &parser->module->functions[index];
    if (!ferry_ptx_accept(parser, ";")) {
        if (known->defined) {
            ferry_ptx_fail(parser, FERRY_INVALID, "%s is defined twice", function.name);
        }
        ferry_ptx_expect(parser, "{");
        ferry_ptx_read_block(parser);
        function.body.end = parser->taken;
        function.span = (ferry_ptx_span){start, parser->taken};
        function.defined = true;
    }
    ferry_ptx_scope_close(parser, scope);
    parser->function = NULL;

    if (known->defined) {
        free_function(&function);
    } else {
        free_function(known);
        *known = function;
    }
}

static void read_symbol(ferry_ptx_parser *parser)
{
    uint32_t start = (uint32_t)(parser->token.text - parser->text);
    ferry_ptx_linkage linkage = {.external = ferry_ptx_accept(parser, ".extern")};
    linkage.visible = ferry_ptx_accept(parser, ".visible") || ferry_ptx_accept(parser, ".weak") ||
                      ferry_ptx_accept(parser, ".common");
    if (ferry_ptx_accept(parser, ".entry")) {
        read_function(parser, true, linkage, start);
    } else if (ferry_ptx_accept(parser, ".func")) {
        read_function(parser, false, linkage, start);
    } else if (!ferry_ptx_read_declaration(parser, linkage)) {
        ferry_ptx_expected(parser, "a function, a variable or a directive");
    }
}

static const struct {
    const char *word;
    void (*read)(ferry_ptx_parser *parser);
} directives[] = {
    {".target", read_target},   {".address_size", read_address_size},
    {".section", skip_section}, {".file", ferry_ptx_read_file},
    {".alias", read_alias},     {".pragma", ferry_ptx_skip_statement},
};

static void read_statement(ferry_ptx_parser *parser)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(directives); i++) {
        if (ferry_ptx_accept(parser, directives[i].word)) {
            directives[i].read(parser);
            return;
        }
    }
    if (!ferry_ptx_accept(parser, ";")) {
        read_symbol(parser);
    }
}

ferry_status ferry_ptx_module_parse(const char *text, size_t length, ferry_ptx_module *module)
{
    ferry_ptx_module parsed = {0};
    ferry_ptx_parser parser = {
        .module = &parsed, .lexer = ferry_ptx_lexer_start(text, length), .text = text};
    if ((size_t)(parser.lexer.end - text) > FERRY_PTX_MAX_TEXT_BYTES) {
        return ferry_fail(FERRY_TOO_LARGE, "cannot read PTX: it is past the limit of %s bytes",
                          ferry_grouped(FERRY_PTX_MAX_TEXT_BYTES).digits);
    }
    ferry_ptx_take(&parser);
    ferry_ptx_expect(&parser, ".version");
    parsed.version = digits_of(ferry_ptx_take(&parser));
    while (parser.token.kind != FERRY_PTX_END) {
        read_statement(&parser);
    }
    ferry_hashmap_free(&parser.names);
    free(parser.unresolved);
    ferry_arena_free(&parser.scratch);
    if (parser.status == FERRY_OK) {
        *module = parsed;
    } else {
        ferry_ptx_module_free(&parsed);
    }
    return parser.status;
}

void ferry_ptx_module_free(ferry_ptx_module *module)
{
    for (size_t i = 0; i < module->variable_count; i++) {
        free(module->variables[i].initial.data);
        free(module->variables[i].relocations);
    }
    for (size_t i = 0; i < module->function_count; i++) {
        free_function(&module->functions[i]);
    }
    free(module->variables);
    free(module->functions);
    free(module->locations);
    free(module->files);
    ferry_arena_free(&module->arena);
    *module = (ferry_ptx_module){0};
}

const ferry_ptx_function *ferry_ptx_kernel_find(const ferry_ptx_module *module, const char *name)
{
    for (size_t i = 0; i < module->function_count; i++) {
        const ferry_ptx_function *function = &module->functions[i];
        if (function->kernel && function->defined && strcmp(function->name, name) == 0) {
            return function;
        }
    }
    return NULL;
}

uint64_t ferry_ptx_number_bits(const ferry_ptx_operand *number, unsigned float_bits)
{
    union {
        uint64_t bits;
        float single;
        double wide;
    } from = {number->value}, to = {0};
    if (number->kind == FERRY_PTX_DOUBLE && float_bits == 32) {
        to.single = (float)from.wide;
    } else if (number->kind == FERRY_PTX_SINGLE && float_bits == 64) {
        to.wide = from.single;
    } else {
        to = from;
    }
    return to.bits;
}
