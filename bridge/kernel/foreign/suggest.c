/* A guess at a mapping, from the types on both sides. Each Rust parameter takes the next C++ one of
 * its kind, and the last C++ integer is every slice's length. */
#include "kernel/cpp_type.h"
#include "kernel/foreign/foreign.h"
#include "kernel/foreign/mapping.h"

#include <stdlib.h>
#include <string.h>

#define INSTANCE_MARK "_TID_" /* before a hash, in each instance of a generic cuda-oxide kernel */

typedef enum {
    POINTER,
    INTEGER,
    FLOAT,
    OTHER,
    CLASSES
} class;

typedef struct {
    const ferry_foreign_parameter *parameters;
    size_t count;
    size_t next[CLASSES];
} supply;

size_t ferry_foreign_stem_length(const char *name)
{
    const char *mark = strstr(name, INSTANCE_MARK);
    return mark ? (size_t)(mark - name) : strlen(name);
}

static class class_of(const ferry_type *type)
{
    return type->kind == FERRY_TYPE_POINTER ? POINTER
           : type->kind == FERRY_TYPE_FLOAT ? FLOAT
           : ferry_type_is_number(type)     ? INTEGER
                                            : OTHER;
}

static size_t count_left(const supply *from, class wanted)
{
    size_t left = 0;
    for (size_t i = from->next[wanted]; i < from->count; i++) {
        left += class_of(from->parameters[i].type) == wanted;
    }
    return left;
}

static const ferry_foreign_parameter *take(supply *from, class wanted)
{
    size_t *next = &from->next[wanted];
    while (*next < from->count && class_of(from->parameters[*next].type) != wanted) {
        ++*next;
    }
    return *next < from->count ? &from->parameters[(*next)++] : NULL;
}

static bool is_word(const ferry_kernel_port *port, size_t i)
{
    return i < port->parameter_count && !port->parameters[i].is_float &&
           ferry_ends_with(port->parameters[i].declaration, "64");
}

static size_t count_words(const ferry_kernel_port *port, size_t from)
{
    size_t count = 0;
    for (size_t i = from; i < port->parameter_count; i++) {
        count += is_word(port, i);
    }
    return count;
}

static void add_value(supply *from, const ferry_entry_parameter *wanted, ferry_text *call)
{
    class kind = strchr(wanted->declaration, '[') ? OTHER : wanted->is_float ? FLOAT : INTEGER;
    const ferry_foreign_parameter *taken = take(from, kind);
    ferry_text_add(call, taken ? taken->name : "?");
    uint64_t bits = *wanted->declaration ? strtoull(wanted->declaration + 2, NULL, 10) : 0;
    if (taken && kind != OTHER && bits != 8 * taken->type->size) {
        ferry_text_printf(call, " as %c%d", kind == FLOAT ? 'f' : 'u', (int)bits);
    }
}

bool ferry_foreign_guess_call(const ferry_foreign_parameter *parameters, size_t count,
                              const ferry_kernel_port *port, ferry_text *call)
{
    supply from = {.parameters = parameters, .count = count};
    const char *length = "";
    for (size_t i = 0; i < count; i++) {
        length = class_of(parameters[i].type) == INTEGER && parameters[i].type->size >= 4
                     ? parameters[i].name
                     : length;
    }
    bool marked = ferry_entries_mark_pointers(port), has_slice = false;
    ferry_text_add(call, "(");
    for (size_t i = 0; i < port->parameter_count; i++) {
        size_t pointers = count_left(&from, POINTER);
        ferry_text_add(call, i ? ", " : "");
        if (marked ? !port->parameters[i].is_pointer : !is_word(port, i) || !pointers) {
            add_value(&from, &port->parameters[i], call);
            continue;
        }
        const ferry_foreign_parameter *taken = take(&from, POINTER);
        bool writes = taken && taken->type->writable;
        /* Where pointers are not marked, those that are written are taken to be bare. */
        bool is_slice =
            is_word(port, i + 1) && (marked ? !port->parameters[i + 1].is_pointer
                                            : count_words(port, i) >= 2 * pointers ||
                                                  (count_words(port, i) > pointers && !writes));
        ferry_text_printf(call, "%s%s[..%s]%s",
                          !is_slice ? ""
                          : writes  ? "&mut "
                                    : "&",
                          taken ? taken->name : "?", length,
                          is_slice ? ""
                          : writes ? ".as_mut_ptr()"
                                   : ".as_ptr()");
        has_slice |= is_slice;
        i += is_slice;
    }
    ferry_text_add(call, ")");
    return has_slice;
}

bool ferry_foreign_suggest(const ferry_signature *original, const ferry_kernel_port *port,
                           ferry_text *text)
{
    static const char letters[] = {[POINTER] = 'p', [INTEGER] = 'n', [FLOAT] = 'x', [OTHER] = 's'};
    size_t count = original->parameters.count;
    ferry_arena arena = {0};
    ferry_foreign_parameter *parameters = ferry_arena_alloc(&arena, count + 1, sizeof *parameters);
    ferry_text declaration = {0}, call = {0};
    for (size_t i = 0; i < count; i++) {
        const ferry_type *type = ferry_cpp_type_parse(&arena, original->parameters.items[i]);
        char *name = ferry_format("%c%zu", letters[class_of(type)], i + 1);
        char *spelling = ferry_signature_spell_type(original->parameters.items[i]);
        parameters[i] =
            (ferry_foreign_parameter){ferry_arena_strndup(&arena, name, SIZE_MAX), .type = type};
        ferry_text_printf(&declaration, "%s%s%s%s", i ? ", " : "", spelling,
                          ferry_ends_with(spelling, "*") ? "" : " ", name);
        free(spelling);
        free(name);
    }
    bool has_slice = ferry_foreign_guess_call(parameters, count, port, &call);
    if (has_slice) {
        ferry_text_printf(text, "\n    foreign:\n      - cpp: void %s(%s)\n        rust: %.*s%s",
                          original->name, ferry_text_view(&declaration),
                          (int)ferry_foreign_stem_length(port->name), port->name, call.data);
    }
    free(call.data);
    free(declaration.data);
    ferry_arena_free(&arena);
    return has_slice;
}
