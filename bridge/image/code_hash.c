#include "image/code_hash.h"

#include "image/cubin.h"
#include "image/fatbin.h"
#include "image/manifest.h"
#include "image/ptx_lexer.h"
#include "image/signature.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    ferry_ptx_token name;
    ferry_ptx_lexer definition; /* of a function or a variable; empty for a local name */
    bool is_function;
    bool has_body;
    size_t number; /* from 1, in the order of first use; 0 while it is unused */
} symbol_entry;

typedef struct {
    void *symbols; /* a tree, of tsearch */
    symbol_entry **used;
    size_t used_count;
    ferry_arena arena;
} symbol_table;

static int compare_symbols(const void *left, const void *right)
{
    ferry_ptx_token a = ((const symbol_entry *)left)->name;
    ferry_ptx_token b = ((const symbol_entry *)right)->name;
    return a.length != b.length ? (a.length > b.length) - (a.length < b.length)
                                : memcmp(a.text, b.text, a.length);
}

static symbol_entry *find(const symbol_table *table, ferry_ptx_token name)
{
    symbol_entry **found = tfind(&(symbol_entry){.name = name}, &table->symbols, compare_symbols);
    return found ? *found : NULL;
}

static symbol_entry *enter(symbol_table *table, symbol_entry symbol)
{
    symbol_entry *added = ferry_arena_alloc(&table->arena, 1, sizeof *added);
    *added = symbol;
    return *(symbol_entry **)tsearch(added, &table->symbols, compare_symbols);
}

static bool begins(ferry_ptx_token token, const char *start)
{
    return token.length >= strlen(start) && memcmp(token.text, start, strlen(start)) == 0;
}

static bool has(ferry_ptx_token token, const char *part)
{
    return memmem(token.text, token.length, part, strlen(part));
}

/* Skips the directives that end with their line, and the labels that only debuggers use. */
static ferry_ptx_token next_token(ferry_ptx_lexer *lexer)
{
    static const char *const lines[] = {".loc", ".file", ".version", ".target", ".address_size"};
    for (;;) {
        ferry_ptx_token token = ferry_ptx_lexer_next(lexer);
        bool is_line = false;
        for (size_t i = 0; token.length && *token.text == '.' && i < FERRY_COUNT_OF(lines); i++) {
            is_line |= ferry_ptx_token_is(token, lines[i]);
        }
        if (is_line) {
            const char *end = memchr(lexer->at, '\n', (size_t)(lexer->end - lexer->at));
            lexer->at = end ? end : lexer->end;
        } else if (begins(token, "$L__tmp") || begins(token, "$L__func_")) {
            ferry_ptx_lexer_next(lexer);
        } else {
            return token;
        }
    }
}

/* Reads up to the semicolon or the closing brace that ends a definition. */
static bool read_definition(ferry_ptx_lexer *lexer, symbol_entry *symbol)
{
    *symbol = (symbol_entry){.definition = *lexer};
    bool is_section = false;
    for (int depth = 0;;) {
        ferry_ptx_token token = next_token(lexer);
        char mark = token.kind == FERRY_PTX_MARK ? *token.text : '\0';
        if (token.kind == FERRY_PTX_END) {
            return false;
        }
        if (!depth && token.kind == FERRY_PTX_WORD && !symbol->name.text) {
            symbol->is_function |=
                ferry_ptx_token_is(token, ".entry") || ferry_ptx_token_is(token, ".func");
            is_section |= ferry_ptx_token_is(token, ".section");
            symbol->name = *token.text == '.' ? symbol->name : token;
        }
        depth += (mark == '(' || mark == '{') - (mark == ')' || mark == '}');
        symbol->has_body = !depth && mark == '}' && symbol->is_function;
        if (symbol->has_body || (!depth && mark == (is_section ? '}' : ';'))) {
            symbol->definition.end = lexer->at;
            return true;
        }
    }
}

static size_t use(symbol_table *table, symbol_entry *symbol)
{
    if (!symbol->number) {
        *FERRY_APPEND(table->used, table->used_count) = symbol;
        symbol->number = table->used_count;
    }
    return symbol->number;
}

/* Whether the compiler chose the name, which then moves with the rest of the file. */
static bool is_made_up(ferry_ptx_token name)
{
    static const char *const starts[] = {"__local_depot", "prototype_", "__unnamed",
                                         "_ZZ",           "alloc_",     "__const"};
    bool made_up = has(name, "$") || has(name, "_param_");
    for (size_t i = 0; i < FERRY_COUNT_OF(starts); i++) {
        made_up |= begins(name, starts[i]);
    }
    return made_up;
}

/* The host fills a variable by its name, so that counts; the hash of its file's name does not. */
static void add_variable_name(ferry_ptx_token name, ferry_text *code)
{
    char *symbol = ferry_strndup(name.text, name.length);
    ferry_signature signature;
    ferry_signature_parse(ferry_signature_inner_symbol(symbol), &signature);
    bool is_private = has(name, "_INTERNAL_") || has(name, "_GLOBAL__N_");
    ferry_text_add(code, is_private ? signature.unqualified : signature.name);
    ferry_signature_free(&signature);
    free(symbol);
}

static void add_word(symbol_table *table, ferry_ptx_token word, ferry_text *code)
{
    symbol_entry *symbol = *word.text == '%' || *word.text == '.' ? NULL : find(table, word);
    if (!symbol && is_made_up(word)) {
        symbol = enter(table, (symbol_entry){.name = word});
    }
    if (symbol) {
        ferry_text_printf(code, "#%zu", use(table, symbol));
    }
    if (!symbol || (symbol->is_function && !symbol->has_body)) {
        ferry_text_append(code, word.text, word.length);
    } else if (!symbol->is_function && !is_made_up(word)) {
        add_variable_name(word, code);
    }
}

static bool is_same(ferry_ptx_token a, ferry_ptx_token b)
{
    return a.length && a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

/* A panic stores its site's and its kernel's places in the file, which an edit to any port moves:
 *   ld %rd7, [ferry_panic];  st [%rd7+4], 1;  st [%rd7], 2;
 * `before` has the tokens before a number, the nearest first. */
static bool is_panic_place(const ferry_ptx_token *before, ferry_ptx_token report)
{
    return ferry_ptx_token_is(before[1], "]") &&
           (is_same(before[2], report) ||
            (ferry_ptx_token_is(before[2], "4") && is_same(before[4], report)));
}

static void add_definition(symbol_table *table, ferry_ptx_lexer lexer, ferry_text *code)
{
    ferry_ptx_token before[5] = {0}, report = {0};
    for (ferry_ptx_token token; (token = next_token(&lexer)).kind != FERRY_PTX_END;) {
        if (ferry_ptx_token_is(token, "]") && ferry_ptx_token_is(before[0], FERRY_PANIC_SYMBOL)) {
            report = before[3];
        }
        if (token.kind == FERRY_PTX_WORD) {
            add_word(table, token, code);
        } else if (token.kind != FERRY_PTX_NUMBER || !is_panic_place(before, report)) {
            ferry_text_append(code, token.text, token.length);
        }
        ferry_text_add(code, " ");
        memmove(before + 1, before, sizeof before - sizeof *before);
        before[0] = token;
    }
}

static void leave(void *node)
{
    (void)node;
}

bool ferry_code_add_ptx(const char *ptx, size_t length, const char *symbol, ferry_text *code)
{
    symbol_table table = {0};
    ferry_ptx_lexer lexer = ferry_ptx_lexer_start(ptx, length);
    for (symbol_entry read; read_definition(&lexer, &read);) {
        symbol_entry *known = read.name.text ? enter(&table, read) : NULL;
        if (known && read.has_body) {
            *known = read;
        }
    }
    symbol_entry *kernel =
        find(&table, (ferry_ptx_token){.text = symbol, .length = strlen(symbol)});
    bool defined = kernel && kernel->has_body;
    if (defined) {
        use(&table, kernel);
    }
    for (size_t i = 0; i < table.used_count; i++) {
        if (table.used[i]->definition.at) {
            add_definition(&table, table.used[i]->definition, code);
        }
    }
    tdestroy(table.symbols, leave);
    free(table.used);
    ferry_arena_free(&table.arena);
    return defined;
}

typedef struct {
    const char *symbol;
    ferry_text hashes[2]; /* of its machine code, and of its PTX */
} search;

static void add_image(search *self, bool is_ptx, const char *bytes, size_t length)
{
    ferry_text code = {0};
    if (is_ptx ? ferry_code_add_ptx(bytes, length, self->symbol, &code)
               : ferry_cubin_add_code(bytes, length, self->symbol, &code)) {
        ferry_hash hash = ferry_hash_bytes(code.data, code.length);
        /* One more architecture with the same code is no change. */
        if (!strstr(ferry_text_view(&self->hashes[is_ptx]), hash.hex)) {
            ferry_text_add(&self->hashes[is_ptx], hash.hex);
        }
    }
    free(code.data);
}

static ferry_status visit_image(void *self, bool is_ptx, unsigned architecture,
                                const ferry_text *image)
{
    (void)architecture;
    add_image(self, is_ptx, image->data, image->length);
    return FERRY_OK;
}

ferry_hash ferry_code_hash(const void *image, size_t length, const char *symbol)
{
    search self = {.symbol = symbol};
    if (ferry_fatbin_length(image)) {
        ferry_fatbin_each(symbol, image, length, visit_image, &self);
    } else {
        add_image(&self, !ferry_cubin_length(image), image, length);
    }
    const ferry_text *found = &self.hashes[self.hashes[1].length > 0];
    ferry_hash hash =
        found->length ? ferry_hash_bytes(found->data, found->length) : (ferry_hash){""};
    free(self.hashes[0].data);
    free(self.hashes[1].data);
    return hash;
}
