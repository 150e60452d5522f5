/* Demangling a kernel's symbol, and taking the result apart. */
#include "image/signature.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

/* With -rdc, nvcc makes a static kernel's symbol unique: __nv_static_N__<N characters>_<symbol>. */
static const char *without_static_prefix(const char *symbol)
{
    static const char prefix[] = "__nv_static_";
    if (!ferry_starts_with(symbol, prefix) || !isdigit((unsigned char)symbol[sizeof prefix - 1])) {
        return symbol;
    }
    char *rest;
    size_t length = strtoul(symbol + sizeof prefix - 1, &rest, 10);
    const char *inner = length < strlen(rest) ? strstr(rest + length, "_Z") : NULL;
    return inner ? inner : symbol;
}

/* Tracks nesting while a name is read backwards. Between parentheses, < and > can be operators. */
typedef struct {
    int round;
    int angle;
} nesting;

/* Returns whether `c` stands outside all brackets; an opening bracket does, once it is read. */
static bool outside(nesting *depth, char c)
{
    depth->round += (c == ')' || c == '}' || c == ']') - (c == '(' || c == '{' || c == '[');
    depth->angle += depth->round ? 0 : (c == '>') - (c == '<');
    return depth->round <= 0 && depth->angle <= 0;
}

/* The last place in [begin, end) where one of `marks` stands outside all brackets, or NULL. */
static const char *last_outside(const char *begin, const char *end, const char *marks)
{
    nesting depth = {0};
    while (end > begin) {
        char c = *--end;
        if (outside(&depth, c) && strchr(marks, c)) {
            return end;
        }
    }
    return NULL;
}

static void split_parameters(const char *begin, const char *end, ferry_strings *parameters)
{
    if (begin == end) {
        return;
    }
    const char *comma = last_outside(begin, end, ",");
    if (comma) {
        split_parameters(begin, comma, parameters);
        begin = comma + 1 + (comma[1] == ' ');
    }
    ferry_strings_printf(parameters, "%.*s", (int)(end - begin), begin);
}

static char *unqualify(const char *name)
{
    const char *end = name + strlen(name);
    const char *colon = last_outside(name, end, ":");
    const char *begin = colon ? colon + 1 : name;
    return ferry_strndup(begin, strcspn(begin, "<["));
}

/* The names that rustc's legacy mangling gives end in a hash: crate::step::h0123456789abcdef. */
static void drop_rust_hash(char *name)
{
    size_t length = strlen(name);
    char *hash = length > 19 ? name + length - 19 : NULL;
    if (hash && ferry_starts_with(hash, "::h") && strspn(hash + 3, "0123456789abcdef") == 16) {
        *hash = '\0';
    }
}

void ferry_signature_parse(const char *symbol, ferry_signature *signature)
{
    *signature = (ferry_signature){.symbol = ferry_strdup(symbol)};
    const char *mangled = without_static_prefix(symbol);
    int status;
    char *text =
        ferry_starts_with(mangled, "_Z") ? __cxa_demangle(mangled, NULL, NULL, &status) : NULL;
    const char *end = text ? text + strlen(text) : NULL;
    const char *open = text && ferry_ends_with(text, ")") ? last_outside(text, end, "(") : NULL;
    if (open) {
        const char *space = last_outside(text, open, " "); /* after a template's return type */
        const char *name = space ? space + 1 : text;
        signature->name = ferry_strndup(name, (size_t)(open - name));
        signature->typed = true;
        split_parameters(open + 1, end - 1, &signature->parameters);
    } else {
        signature->name = ferry_strdup(text ? text : symbol);
        drop_rust_hash(signature->name);
    }
    signature->unqualified = unqualify(signature->name);
    free(text);
}

void ferry_signature_free(ferry_signature *signature)
{
    free(signature->symbol);
    free(signature->name);
    free(signature->unqualified);
    ferry_strings_free(&signature->parameters);
    *signature = (ferry_signature){0};
}

char *ferry_signature_spell_type(const char *type)
{
    const char *end = type + strlen(type);
    const char *base_end = end;
    for (const char *mark; (mark = last_outside(type, base_end, "*&"));) {
        base_end = mark;
    }
    int length = (int)(base_end - type);
    bool constant = length > 6 && strncmp(base_end - 6, " const", 6) == 0;
    return ferry_format("%s%.*s%s%s", constant ? "const " : "", constant ? length - 6 : length,
                        type, *base_end ? " " : "", base_end);
}

char *ferry_signature_spell(const ferry_signature *signature)
{
    ferry_text text = {0};
    ferry_text_printf(&text, "%s%s", signature->name, signature->typed ? "(" : "");
    for (size_t i = 0; i < signature->parameters.count; i++) {
        char *type = ferry_signature_spell_type(signature->parameters.items[i]);
        ferry_text_printf(&text, "%s%s", i ? ", " : "", type);
        free(type);
    }
    ferry_text_add(&text, signature->typed ? ")" : "");
    return ferry_text_take(&text);
}
