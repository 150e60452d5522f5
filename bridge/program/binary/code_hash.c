#include "program/binary/code_hash.h"

#include "base/hashmap.h"
#include "kernel/manifest.h"
#include "kernel/signature.h"
#include "program/binary/cubin.h"
#include "program/binary/fatbin.h"
#include "ptx/outline.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    ferry_ptx_definition definition; /* empty for a local name */
    size_t number;                   /* from 1, in the order of first use; 0 while it is unused */
} symbol_entry;

typedef struct {
    ferry_hashmap symbols;
    symbol_entry **used;
    size_t used_count;
} symbol_table;

static void *find(const ferry_hashmap *map, ferry_ptx_token name)
{
    return ferry_hashmap_find(map, name.text, name.length);
}

static bool has(ferry_ptx_token token, const char *part)
{
    return memmem(token.text, token.length, part, strlen(part));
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
        made_up |= ferry_ptx_begins(name, starts[i]);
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
    symbol_entry *symbol =
        *word.text == '%' || *word.text == '.' ? NULL : find(&table->symbols, word);
    if (!symbol && is_made_up(word)) {
        symbol = ferry_hashmap_enter(&table->symbols, word.text, word.length, sizeof *symbol);
    }
    if (symbol) {
        ferry_text_printf(code, "#%zu", use(table, symbol));
    }
    if (!symbol || (symbol->definition.is_function && !symbol->definition.has_body)) {
        ferry_text_append(code, word.text, word.length);
    } else if (!symbol->definition.is_function && !is_made_up(word)) {
        add_variable_name(word, code);
    }
}

/* A panic stores its site's and its kernel's places in the file, which an edit to any port moves:
 *
 *     selp.b32 %r16, 7, 8, %p1;          where several sites share the code
 *     ld.volatile.global.b64 %rd6, [ferry_panic];
 *     st.volatile.global.b32 [%rd6+4], 1;
 *     st.volatile.global.b32 [%rd6], %r16;
 */
typedef struct {
    ferry_hashmap reports; /* the registers that point to the report */
    ferry_hashmap places;  /* those whose values end up there as a place */
    const char **numbers;  /* where the text has the places themselves */
    size_t number_count;
} panic_places;

static void take_place(panic_places *found, ferry_ptx_token value)
{
    if (value.kind == FERRY_PTX_NUMBER) {
        *FERRY_APPEND(found->numbers, found->number_count) = value.text;
    } else {
        ferry_hashmap_enter(&found->places, value.text, value.length, 1);
    }
}

static void look_for_places(const ferry_ptx_statement *at, panic_places *found)
{
    const ferry_ptx_token *operands = at->operands;
    if (at->count < 2) {
        return;
    }
    if (at->count == 2 && ferry_ptx_token_is(operands[1], FERRY_PANIC_SYMBOL) &&
        !find(&found->reports, operands[0])) {
        ferry_hashmap_enter(&found->reports, operands[0].text, operands[0].length, 1);
    } else if (ferry_ptx_begins(at->first, "st.") && find(&found->reports, operands[0]) &&
               (at->count == 2 || ferry_ptx_token_is(operands[1], "4"))) {
        take_place(found, operands[at->count - 1]);
    } else if ((ferry_ptx_begins(at->first, "mov.") || ferry_ptx_begins(at->first, "selp.")) &&
               find(&found->places, operands[0])) {
        for (size_t i = 1; i < at->count && i < 3; i++) {
            take_place(found, operands[i]);
        }
    }
}

static panic_places find_places(ferry_ptx_lexer definition)
{
    panic_places found = {0};
    bool panics = memmem(definition.at, (size_t)(definition.end - definition.at),
                         FERRY_PANIC_SYMBOL, strlen(FERRY_PANIC_SYMBOL));
    for (size_t known = SIZE_MAX; panics && known != found.reports.count + found.places.count;) {
        known = found.reports.count + found.places.count;
        found.number_count = 0;
        ferry_ptx_lexer lexer = definition;
        for (ferry_ptx_statement statement; ferry_ptx_statement_read(&lexer, &statement);) {
            look_for_places(&statement, &found);
        }
    }
    return found;
}

static void add_definition(symbol_table *table, ferry_ptx_lexer lexer, ferry_text *code)
{
    panic_places found = find_places(lexer);
    size_t next_place = 0;
    for (ferry_ptx_token token; (token = ferry_ptx_outline_token(&lexer)).kind != FERRY_PTX_END;) {
        if (ferry_ptx_begins(token, "$L__tmp") || ferry_ptx_begins(token, "$L__func_")) {
            ferry_ptx_lexer_next(&lexer); /* a debugger's label, and the mark after it */
            continue;
        }
        if (token.kind == FERRY_PTX_WORD) {
            add_word(table, token, code);
        } else if (next_place < found.number_count && token.text == found.numbers[next_place]) {
            next_place++;
        } else {
            ferry_text_append(code, token.text, token.length);
        }
        ferry_text_add(code, " ");
    }
    ferry_hashmap_free(&found.reports);
    ferry_hashmap_free(&found.places);
    free(found.numbers);
}

bool ferry_code_add_ptx(const char *ptx, size_t length, const char *symbol, ferry_text *code)
{
    symbol_table table = {0};
    ferry_ptx_lexer lexer = ferry_ptx_lexer_start(ptx, length);
    for (ferry_ptx_definition next; ferry_ptx_outline_next(&lexer, &next);) {
        if (next.name.text && (next.has_body || !find(&table.symbols, next.name))) {
            symbol_entry *entry = ferry_hashmap_enter(&table.symbols, next.name.text,
                                                      next.name.length, sizeof *entry);
            entry->definition = next;
        }
    }
    symbol_entry *kernel = ferry_hashmap_find(&table.symbols, symbol, strlen(symbol));
    bool defined = kernel && kernel->definition.has_body;
    if (defined) {
        use(&table, kernel);
    }
    for (size_t i = 0; i < table.used_count; i++) {
        if (table.used[i]->definition.all.at) {
            add_definition(&table, table.used[i]->definition.all, code);
        }
    }
    ferry_hashmap_free(&table.symbols);
    free(table.used);
    return defined;
}

typedef struct {
    const char *symbol;
    ferry_text hashes[2]; /* of its machine code, and of its PTX */
} search;

static void add_image(search *self, bool is_ptx, const char *bytes, size_t length)
{
    if (!memmem(bytes, length, self->symbol, strlen(self->symbol))) {
        return;
    }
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

ferry_hash ferry_code_hash_linked(const void *image, size_t length, const void *const *units,
                                  const char *symbol)
{
    ferry_hash hash = {""};
    for (const void *const *unit = units; unit && *unit && !*hash.hex; unit++) {
        hash = ferry_code_hash(*unit, ferry_fatbin_length(*unit), symbol);
    }
    return *hash.hex ? hash : ferry_code_hash(image, length, symbol);
}
