#include "generate/stub_notes.h"

#include "base/file.h"
#include "generate/rust_names.h"
#include "numeric/compare.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* rustc refuses a file that is not UTF-8, and a comment that has a bare carriage return or changes
 * the direction of text. */
static void add_comment(const char *mark, const char *line, size_t length, ferry_text *text)
{
    while (length && strchr(" \t\r", line[length - 1])) {
        length--;
    }
    ferry_text_printf(text, "%s%s", mark, length ? " " : "");
    for (size_t at = 0; at < length;) {
        size_t size = ferry_utf8_length(line + at);
        bool turns = size == 3 && line[at] == '\xe2' &&
                     (line[at + 1] == '\x80' || line[at + 1] == '\x81') &&
                     (unsigned char)line[at + 2] >= 0xa6;
        bool plain = size && !turns && ((unsigned char)line[at] >= ' ' || line[at] == '\t');
        ferry_text_append(text, plain ? line + at : "?", plain ? size : 1);
        at += size ? size : 1;
    }
    ferry_text_add(text, "\n");
}

void ferry_stub_add_head(const ferry_stub *stub, const ferry_strings *lacks, ferry_text *text)
{
    const ferry_declaration *declaration = stub->declaration;
    ferry_text line = {0};
    ferry_text_printf(&line, "The port of `%s`", declaration->kernel->signature.name);
    if (declaration->file) {
        ferry_text_printf(&line, ", from %s:%u", ferry_path_name(declaration->file),
                          declaration->line);
    }
    ferry_text_add(&line, ".");
    if (stub->along_y) {
        ferry_text_add(&line, " Its threads run along y, so its index is `thread::along_y()`.");
    }
    add_comment("//!", line.data, line.length, text);
    ferry_text_add(text, lacks->count ? "//!\n//! The stub was written without:\n" : "");
    for (size_t i = 0; i < lacks->count; i++) {
        add_comment("//! -", lacks->items[i], strlen(lacks->items[i]), text);
    }
    ferry_text_add(text, "\n");
    free(line.data);
}

static void add_value(const ferry_constant *constant, ferry_text *text)
{
    const ferry_type *type = constant->type;
    unsigned bits = 8 * (unsigned)type->size;
    float single = (float)constant->real;
    if (type->kind == FERRY_TYPE_BOOL) {
        ferry_text_printf(text, "bool = %s", constant->integer ? "true" : "false");
    } else if (type->kind == FERRY_TYPE_SIGNED) {
        ferry_text_printf(text, "i%u = %" PRId64, bits, constant->integer);
    } else if (type->kind == FERRY_TYPE_UNSIGNED) {
        ferry_text_printf(text, "u%u = %" PRIu64, bits,
                          (uint64_t)constant->integer << (64 - bits) >> (64 - bits));
    } else if (!isfinite(constant->real)) {
        ferry_text_printf(text, "f%u = f%u::%s", bits, bits,
                          isnan(constant->real) ? "NAN"
                          : constant->real > 0  ? "INFINITY"
                                                : "NEG_INFINITY");
    } else {
        ferry_number_format format = ferry_number_ieee(type->size);
        char *digits = ferry_strdup(
            ferry_number_show(&format, bits == 32 ? (const void *)&single : &constant->real).text);
        ferry_text_printf(text, "f%u = %s%s", bits, digits, strpbrk(digits, ".e") ? "" : ".0");
        free(digits);
    }
}

void ferry_stub_add_constants(const ferry_declaration *declaration, const ferry_strings *scope,
                              ferry_text *text)
{
    ferry_strings names = {0};
    for (size_t i = 0; i < declaration->constant_count; i++) {
        char *name =
            ferry_rust_name_among(declaration->constants[i].name, scope, FERRY_CASE_UPPER, &names);
        ferry_text_printf(text, "%spub const %s: ", i ? "" : "\n", name);
        add_value(&declaration->constants[i], text);
        ferry_text_add(text, ";\n");
        free(name);
    }
    ferry_strings_free(&names);
}

void ferry_stub_add_body(const ferry_stub *stub, ferry_text *text)
{
    for (const char *at = stub->declaration->body; at && *at;) {
        size_t length = strcspn(at, "\n");
        add_comment("    //", at, length, text);
        at += length + (at[length] != '\0');
    }
    ferry_text_add(text, "    todo!(\"this stub has not been ported yet\")\n");
}
