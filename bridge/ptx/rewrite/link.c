#include "ptx/rewrite/link.h"

#include "base/hashmap.h"
#include "ptx/lexer.h"

#include <stdlib.h>
#include <string.h>

#define IS(token, text) ferry_ptx_token_is(token, text)

/* The declaration or the definition of one function or variable. */
typedef struct {
    ferry_ptx_lexer tokens;
    ferry_ptx_token name;
    ferry_ptx_token linkage; /* its first word, or what takes the place of an .extern */
    bool is_public;
    bool is_external;
    bool is_kernel;
    bool is_function;
    bool has_body;
} statement;

typedef struct {
    statement *items;
    size_t count;
} statements;

typedef struct {
    bool declared;
    bool wanted; /* a function that has no body so far */
} symbol;

static void skip_line(ferry_ptx_lexer *lexer)
{
    uint32_t line = lexer->line;
    ferry_ptx_lexer ahead = *lexer;
    for (ferry_ptx_token token;
         (token = ferry_ptx_lexer_next(&ahead)).kind && token.line == line;) {
        *lexer = ahead;
    }
}

/* Other directives give a statement with no name. */
static statement read_statement(ferry_ptx_lexer *lexer)
{
    statement read = {.tokens = *lexer};
    ferry_ptx_token token = ferry_ptx_lexer_next(lexer);
    if (IS(token, ".version") || IS(token, ".target") || IS(token, ".address_size") ||
        IS(token, ".file")) {
        skip_line(lexer);
        return read;
    }
    read.linkage = token;
    bool is_section = IS(token, ".section");
    for (int depth = 0; token.kind && (depth || !IS(token, ";"));
         token = ferry_ptx_lexer_next(lexer)) {
        depth += (IS(token, "(") || IS(token, "{")) - (IS(token, ")") || IS(token, "}"));
        if (!depth && IS(token, "}") && (read.is_function || is_section)) {
            read.has_body = true;
            break;
        }
        if (!depth && !read.name.kind && token.kind == FERRY_PTX_WORD) {
            read.is_public |= IS(token, ".extern") || IS(token, ".visible") || IS(token, ".weak") ||
                              IS(token, ".common");
            read.is_external |= IS(token, ".extern");
            read.is_kernel |= IS(token, ".entry");
            read.is_function |= read.is_kernel || IS(token, ".func");
            read.name = *token.text == '.' ? read.name : token;
        }
    }
    read.tokens.end = lexer->at;
    return read;
}

static statements split(const char *text)
{
    statements all = {0};
    ferry_ptx_lexer lexer = ferry_ptx_lexer_start(text, strlen(text));
    for (ferry_ptx_lexer ahead = lexer; ferry_ptx_lexer_next(&ahead).kind; ahead = lexer) {
        statement read = read_statement(&lexer);
        if (read.name.kind) {
            *FERRY_APPEND(all.items, all.count) = read;
        }
    }
    return all;
}

static symbol *symbol_of(ferry_hashmap *symbols, const statement *of)
{
    return ferry_hashmap_enter(symbols, of->name.text, of->name.length, sizeof(symbol));
}

/* Returns whether it says anything new. */
static bool declare(ferry_hashmap *symbols, const statement *of)
{
    symbol *known = symbol_of(symbols, of);
    bool is_new = !known->declared || (known->wanted && of->has_body);
    if (is_new) {
        *known = (symbol){true, of->is_function && !of->has_body};
    }
    return is_new;
}

static bool is_wanted(ferry_hashmap *symbols, const statements *unit)
{
    bool wanted = false;
    for (const statement *at = unit->items; at < unit->items + unit->count; at++) {
        wanted |= at->is_public && at->has_body && symbol_of(symbols, at)->wanted;
    }
    return wanted;
}

/* A .loc is left out, since each unit numbers its files in its own way. */
static void copy(const statement *from, const ferry_hashmap *renamed, size_t number,
                 ferry_text *linked)
{
    ferry_ptx_lexer lexer = from->tokens;
    const char *copied = lexer.at;
    for (ferry_ptx_token token; (token = ferry_ptx_lexer_next(&lexer)).kind; copied = lexer.at) {
        if (IS(token, ".loc")) {
            skip_line(&lexer);
            continue;
        }
        ferry_ptx_token word = from->is_external && IS(token, ".extern") ? from->linkage : token;
        ferry_text_append(linked, copied, (size_t)(token.text - copied));
        ferry_text_append(linked, word.text, word.length);
        if (ferry_hashmap_find(renamed, token.text, token.length)) {
            ferry_text_printf(linked, FERRY_PTX_LINK_SUFFIX "%zu", number);
        }
    }
    ferry_text_add(linked, "\n");
}

static void add_unit(ferry_hashmap *symbols, const statements *unit, size_t number,
                     bool with_kernels, ferry_text *linked)
{
    ferry_hashmap renamed = {0};
    for (const statement *at = unit->items; at < unit->items + unit->count; at++) {
        if (!at->is_public && symbol_of(symbols, at)->declared) {
            ferry_hashmap_enter(&renamed, at->name.text, at->name.length, 1);
        }
    }
    for (const statement *at = unit->items; at < unit->items + unit->count; at++) {
        if ((with_kernels || !at->is_kernel) &&
            (ferry_hashmap_find(&renamed, at->name.text, at->name.length) ||
             declare(symbols, at))) {
            copy(at, &renamed, number, linked);
        }
    }
    ferry_hashmap_free(&renamed);
}

/* Adds the units that define a wanted function, until there are no more. */
static void add_wanted(ferry_hashmap *symbols, statements *units, size_t count, ferry_text *linked)
{
    for (bool grown = true; grown;) {
        grown = false;
        for (size_t i = 0; i < count; i++) {
            if (is_wanted(symbols, &units[i])) {
                add_unit(symbols, &units[i], i, false, linked);
                units[i].count = 0;
                grown = true;
            }
        }
    }
}

static statements *split_all(const ferry_strings *texts)
{
    statements *units = ferry_alloc(texts->count + 1, sizeof *units);
    for (size_t i = 0; i < texts->count; i++) {
        units[i] = split(texts->items[i]);
    }
    return units;
}

static void free_all(statements *units, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(units[i].items);
    }
    free(units);
}

void ferry_ptx_link(const char *text, const ferry_strings *units, ferry_text *linked)
{
    ferry_hashmap symbols = {0};
    statements own = split(text);
    for (size_t i = 0; i < own.count; i++) {
        declare(&symbols, &own.items[i]);
    }
    ferry_text_printf(linked, "%s\n", text);
    statements *others = split_all(units);
    add_wanted(&symbols, others, units->count, linked);
    free_all(others, units->count);
    free(own.items);
    ferry_hashmap_free(&symbols);
}

/* A variable must be defined before its first use, so the definition takes the place of the first
 * declaration. ptxas refuses the body of a function that was declared .extern. */
static void define_externals(statements *units, size_t count)
{
    ferry_hashmap defined = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (statements *unit = units; unit < units + count; unit++) {
            for (statement *at = unit->items; at < unit->items + unit->count; at++) {
                if (!at->is_public) {
                    continue;
                }
                statement *definition =
                    ferry_hashmap_enter(&defined, at->name.text, at->name.length, sizeof *at);
                if (!at->is_external) {
                    *definition = *at;
                } else if (pass && definition->name.kind && at->is_function) {
                    at->linkage = definition->linkage;
                } else if (pass && definition->name.kind) {
                    *at = *definition;
                }
            }
        }
    }
    ferry_hashmap_free(&defined);
}

/* The directives before its first function or variable, which give the version and the target. */
static void add_header(const char *text, ferry_text *linked)
{
    ferry_ptx_lexer end = ferry_ptx_lexer_start(text, strlen(text)), ahead = end;
    while (!read_statement(&ahead).name.kind && ahead.at != end.at) {
        end = ahead;
    }
    ferry_text_printf(linked, "%.*s\n", (int)(end.at - text), text);
}

void ferry_ptx_link_module(const ferry_strings *units, size_t only, ferry_text *linked)
{
    if (units->count == 1) {
        ferry_text_add(linked, units->items[0]);
        return;
    }
    statements *all = split_all(units);
    define_externals(all, units->count);
    add_header(units->items[only == FERRY_PTX_LINK_ALL ? 0 : only], linked);
    ferry_hashmap symbols = {0};
    for (size_t i = 0; i < units->count; i++) {
        if (only == FERRY_PTX_LINK_ALL || only == i) {
            add_unit(&symbols, &all[i], i, true, linked);
            all[i].count = 0;
        }
    }
    add_wanted(&symbols, all, units->count, linked);
    ferry_hashmap_free(&symbols);
    free_all(all, units->count);
}
