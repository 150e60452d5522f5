/* Demangling a kernel's symbol, and taking the result apart. */
#include "kernel/signature.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

/* With -rdc, nvcc makes a static kernel's symbol unique: __nv_static_N__<N characters>_<symbol>. */
const char *ferry_signature_inner_symbol(const char *symbol)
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

/* nvcc puts what a static function holds into a namespace whose name changes with each build. */
static void drop_private_namespaces(char *name)
{
    static const char prefix[] = "_INTERNAL_";
    for (char *at = name; (at = strstr(at, prefix));) {
        const char *hash = at + strlen(prefix), *end = at + strcspn(at, ":<>(), ");
        if ((at == name || strchr("<(, ", at[-1])) && strspn(hash, "0123456789abcdef") == 8 &&
            ferry_starts_with(end, "::")) {
            memmove(at, end + 2, strlen(end + 2) + 1);
        } else {
            at++;
        }
    }
}

#define LAMBDA "::{lambda("

/* A lambda's name has all the parameters of the function that holds it. This leaves those out. */
static char *shorten(const char *name)
{
    char *text = ferry_strdup(name);
    for (char *at = text; (at = strstr(at, LAMBDA)); at++) {
        char *end = at - text > 6 && strncmp(at - 6, " const", 6) == 0 ? at - 6 : at;
        char *open = end > text && end[-1] == ')' ? (char *)last_outside(text, end, "(") : NULL;
        if (open) {
            at = memmove(open, at, strlen(at) + 1);
        }
    }
    return text;
}

void ferry_signature_lambdas(const ferry_signature *signature, ferry_strings *lambdas)
{
    const char *name = signature->name;
    for (const char *at = name; (at = strstr(at, LAMBDA)); at++) {
        nesting depth = {0};
        const char *begin = at;
        while (begin > name && !(outside(&depth, begin[-1]) &&
                                 (begin[-1] == ',' || depth.angle + depth.round < 0))) {
            begin--;
        }
        begin += *begin == ' ';
        const char *end = at + strlen(LAMBDA);
        for (int braces = 1; *end && braces; end++) {
            braces += (*end == '{') - (*end == '}');
        }
        char *lambda = ferry_strndup(begin, (size_t)(end - begin));
        if (!ferry_starts_with(end, "::") && !ferry_strings_contain(lambdas, lambda)) {
            ferry_strings_add(lambdas, lambda);
        }
        free(lambda);
    }
}

void ferry_signature_arguments(const ferry_signature *signature, ferry_strings *arguments)
{
    const char *name = signature->name;
    const char *end = name + strlen(name);
    const char *open = ferry_ends_with(name, ">") ? last_outside(name, end, "<") : NULL;
    if (open) {
        split_parameters(open + 1, end - 1 - (end[-2] == ' '), arguments);
    }
}

char *ferry_signature_demangle(const char *symbol)
{
    int status;
    return ferry_starts_with(symbol, "_Z") ? __cxa_demangle(symbol, NULL, NULL, &status) : NULL;
}

void ferry_signature_parse(const char *symbol, ferry_signature *signature)
{
    *signature = (ferry_signature){.symbol = ferry_strdup(symbol)};
    char *text = ferry_signature_demangle(ferry_signature_inner_symbol(symbol));
    if (text) {
        drop_private_namespaces(text);
    }
    const char *end = text ? text + strlen(text) : NULL;
    const char *open = text && ferry_ends_with(text, ")") ? last_outside(text, end, "(") : NULL;
    if (open) {
        const char *space = last_outside(text, open, " "); /* after a template's return type */
        const char *name = space ? space + 1 : text;
        signature->full_name = ferry_strndup(name, (size_t)(open - name));
        signature->typed = true;
        split_parameters(open + 1, end - 1, &signature->parameters);
    } else {
        signature->full_name = ferry_strdup(text ? text : symbol);
        drop_rust_hash(signature->full_name);
    }
    signature->name = shorten(signature->full_name);
    signature->unqualified = unqualify(signature->name);
    free(text);
}

void ferry_signature_free(ferry_signature *signature)
{
    free(signature->symbol);
    free(signature->name);
    free(signature->full_name);
    free(signature->unqualified);
    ferry_strings_free(&signature->parameters);
    *signature = (ferry_signature){0};
}

char *ferry_signature_spell_type(const char *whole)
{
    char *type = shorten(whole);
    const char *end = type + strlen(type);
    const char *base_end = end;
    for (const char *mark; (mark = last_outside(type, base_end, "*&"));) {
        base_end = mark;
    }
    int length = (int)(base_end - type);
    bool constant = length > 6 && strncmp(base_end - 6, " const", 6) == 0;
    char *spelt =
        ferry_format("%s%.*s%s%s", constant ? "const " : "", constant ? length - 6 : length, type,
                     *base_end ? " " : "", base_end);
    free(type);
    return spelt;
}

char *ferry_signature_spell(const ferry_signature *signature)
{
    if (strcmp(signature->name, signature->full_name) != 0) {
        return ferry_strdup(signature->full_name);
    }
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
