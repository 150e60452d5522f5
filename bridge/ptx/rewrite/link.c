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
    bool is_public;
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
        ferry_text_append(linked, copied, (size_t)(lexer.at - copied));
        if (ferry_hashmap_find(renamed, token.text, token.length)) {
            ferry_text_printf(linked, FERRY_PTX_LINK_SUFFIX "%zu", number);
        }
    }
    ferry_text_add(linked, "\n");
}

static void add_unit(ferry_hashmap *symbols, const statements *unit, size_t number,
                     ferry_text *linked)
{
    ferry_hashmap renamed = {0};
    for (const statement *at = unit->items; at < unit->items + unit->count; at++) {
        if (!at->is_public && symbol_of(symbols, at)->declared) {
            ferry_hashmap_enter(&renamed, at->name.text, at->name.length, 1);
        }
    }
    for (const statement *at = unit->items; at < unit->items + unit->count; at++) {
        if (!at->is_kernel && (ferry_hashmap_find(&renamed, at->name.text, at->name.length) ||
                               declare(symbols, at))) {
            copy(at, &renamed, number, linked);
        }
    }
    ferry_hashmap_free(&renamed);
}

void ferry_ptx_link(const char *text, const ferry_strings *units, ferry_text *linked)
{
    ferry_hashmap symbols = {0};
    statements own = split(text);
    for (size_t i = 0; i < own.count; i++) {
        declare(&symbols, &own.items[i]);
    }
    ferry_text_printf(linked, "%s\n", text);
    statements *others = ferry_alloc(units->count + 1, sizeof *others);
    for (size_t i = 0; i < units->count; i++) {
        others[i] = split(units->items[i]);
    }
    for (bool grown = true; grown;) {
        grown = false;
        for (size_t i = 0; i < units->count; i++) {
            if (is_wanted(&symbols, &others[i])) {
                add_unit(&symbols, &others[i], i, linked);
                others[i].count = 0;
                grown = true;
            }
        }
    }
    for (size_t i = 0; i < units->count; i++) {
        free(others[i].items);
    }
    free(others);
    free(own.items);
    ferry_hashmap_free(&symbols);
}
