#include "program/dwarf/fixed_shape.h"

#include "base/file.h"
#include "program/dwarf/dwarf.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SOURCE_LIMIT ((size_t)64 << 20)
#define WORD "_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static const char *const attributes[] = {"__block_size__", "__cluster_dims__"};

/* Those that hide nothing, outside a declaration's brackets. */
static const char *const plain_words[] = {
    "__global__", "void",     "template",          "extern",      "static",
    "inline",     "noexcept", "__launch_bounds__", "__maxnreg__", "__noinline__"};

/* What one statement or one directive has. */
typedef struct {
    const char *attribute;
    bool named; /* the kernel's name */
    bool global;
    bool odd;   /* a word that may be a macro */
    int depth;  /* in round brackets */
    int angles; /* in angle brackets, outside those */
} phrase;

typedef struct {
    const char *name;
    const char *declared_with;
    const char *in_macro; /* an attribute that some macro has */
    bool declared;
    bool odd;
} findings;

static const char *find_word(const char *const *words, size_t count, const char *at, size_t length)
{
    for (size_t i = 0; i < count; i++) {
        if (strlen(words[i]) == length && memcmp(words[i], at, length) == 0) {
            return words[i];
        }
    }
    return NULL;
}

static void add_word(const findings *found, const char *at, size_t length, phrase *to)
{
    const char *attribute = find_word(attributes, FERRY_COUNT_OF(attributes), at, length);
    const char *plain = find_word(plain_words, FERRY_COUNT_OF(plain_words), at, length);
    bool named = to->depth <= 0 && find_word(&found->name, 1, at, length);
    to->attribute = attribute ? attribute : to->attribute;
    to->named |= named;
    to->global |= plain == plain_words[0];
    to->odd |= to->depth <= 0 && to->angles <= 0 && !named && !plain;
}

static void end_statement(findings *found, phrase *statement)
{
    if (statement->named && statement->attribute) {
        found->declared_with = statement->attribute;
    }
    if (statement->named && statement->global) {
        found->declared = true;
        found->odd |= statement->odd || statement->depth || statement->angles;
    }
    *statement = (phrase){0};
}

/* The length of the comment, string or joined line at `at`, or 0. */
static size_t blank_length(const char *at)
{
    if (ferry_starts_with(at, "/*")) {
        const char *end = strstr(at + 2, "*/");
        return end ? (size_t)(end + 2 - at) : strlen(at);
    }
    if (*at == '"' || *at == '\'') {
        size_t length = 1;
        while (at[length] && at[length] != *at && at[length] != '\n') {
            length += at[length] == '\\' && at[length + 1] ? 2 : 1;
        }
        return at[length] == *at ? length + 1 : 1;
    }
    return ferry_starts_with(at, "//")       ? strcspn(at, "\n")
           : ferry_starts_with(at, "\\\n")   ? 2
           : ferry_starts_with(at, "\\\r\n") ? 3
                                             : 0;
}

/* Every branch of an #if is read, which errs towards finding an attribute. */
static void read_text(const char *at, findings *found)
{
    phrase statement = {0};
    phrase directive = {0};
    phrase *into = &statement;
    for (size_t length; *at; at += length) {
        if ((length = blank_length(at))) {
            continue;
        }
        if ((length = strspn(at, WORD))) {
            add_word(found, at, length, into);
            found->in_macro = directive.attribute ? directive.attribute : found->in_macro;
            continue;
        }
        length = 1;
        into = *at == '#' ? &directive : *at == '\n' ? &statement : into;
        into->depth += (*at == '(') - (*at == ')');
        into->angles += into->depth > 0 ? 0 : (*at == '<') - (*at == '>');
        /* A brace within brackets is part of an argument. */
        if (into == &statement && (*at == ';' || (strchr("{}", *at) && statement.depth <= 0))) {
            end_statement(found, &statement);
        }
    }
}

ferry_fixed_shape ferry_fixed_shape_read(const ferry_program_kernel *kernel)
{
    const char *unqualified = kernel->signature.unqualified;
    char *name = ferry_strndup(unqualified, strspn(unqualified, WORD));
    findings found = {.name = name};
    ferry_strings paths = {0};
    ferry_dwarf_sources(kernel->object, &paths);
    for (size_t i = 0; i < paths.count; i++) {
        ferry_text text = {0};
        struct stat about;
        if (stat(paths.items[i], &about) == 0 && S_ISREG(about.st_mode) &&
            access(paths.items[i], R_OK) == 0 &&
            ferry_file_read(paths.items[i], "source", SOURCE_LIMIT, &text) == FERRY_OK &&
            (strstr(text.data, name) || strstr(text.data, attributes[0]) ||
             strstr(text.data, attributes[1]))) {
            read_text(text.data, &found);
        }
        free(text.data);
    }
    ferry_strings_free(&paths);
    free(name);
    bool plain = found.declared && !found.odd;
    return (ferry_fixed_shape){found.declared_with || plain ? found.declared_with : found.in_macro,
                               !found.declared_with, plain};
}
