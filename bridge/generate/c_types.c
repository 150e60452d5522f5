#include "generate/c_types.h"

#include "base/hash.h"
#include "kernel/cpp_type.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const char *ferry_c_name(const char *name, ferry_strings *taken)
{
    ferry_text text = {0};
    bool prefixed = !*name || isdigit((unsigned char)*name) || ferry_starts_with(name, "ferry_");
    ferry_text_add(&text, prefixed ? "_" : "");
    for (; *name; name++) {
        ferry_text_append(&text, isalnum((unsigned char)*name) ? name : "_", 1);
    }
    while (ferry_cpp_is_reserved(text.data) || ferry_strings_contain(taken, text.data)) {
        ferry_text_add(&text, "_");
    }
    ferry_strings_add(taken, text.data);
    free(text.data);
    return taken->items[taken->count - 1];
}

/* The fields are packed and the gaps are written out, so C's rules of layout play no part. A struct
 * that has no gaps but C's own is left as a programmer would write it. */
static void write_body(ferry_c_types *types, const ferry_type *type, ferry_text *body)
{
    uint64_t used = 0;
    bool natural = true;
    for (size_t i = 0; i < type->field_count; i++) {
        const ferry_field *field = &type->fields[i];
        uint64_t align = field->type->align;
        natural &= align <= type->align && field->offset == (used + align - 1) / align * align;
        used = field->offset + field->type->size;
    }
    ferry_strings taken = {0};
    used = 0;
    ferry_text_printf(body, "struct __attribute__((%saligned(%" PRIu64 "))) {\n",
                      natural ? "" : "packed, ", type->align);
    for (size_t i = 0; i < type->field_count; i++) {
        const ferry_field *field = &type->fields[i];
        if (!natural && field->offset > used) {
            ferry_text_printf(body, "    char ferry_gap%zu[%" PRIu64 "];\n", i,
                              field->offset - used);
        }
        ferry_text_add(body, "    ");
        ferry_c_declare(types, field->type, false, ferry_c_name(field->name, &taken), body);
        ferry_text_add(body, ";\n");
        used = field->offset + field->type->size;
    }
    ferry_text_printf(body, "} /* %" PRIu64 " bytes */", type->size);
    ferry_strings_free(&taken);
}

/* Instances of one generic struct have one name in the manifest, and need one each in C. */
static const char *struct_name(ferry_c_types *types, const ferry_type *type)
{
    ferry_text body = {0};
    write_body(types, type, &body);
    char *key = ferry_format("%s%s %s", types->scope ? types->scope : "", type->name, body.data);
    size_t at = 0;
    while (at < types->bodies.count && strcmp(types->bodies.items[at], key) != 0) {
        at++;
    }
    if (at == types->bodies.count) {
        ferry_strings_add(&types->bodies, key);
        const char *name = ferry_c_name(type->name, &types->names);
        /* Two headers share a struct only if they agree on it. */
        ferry_hash guard = ferry_hash_bytes(key, strlen(key));
        ferry_text_printf(&types->definitions,
                          "\n#ifndef FERRY_%s_%.8s\n#define FERRY_%s_%.8s\ntypedef %s %s;\n#endif\n"
                          "static_assert(sizeof(%s) == %" PRIu64 ", \"as in Rust\");\n",
                          name, guard.hex, name, guard.hex, body.data, name, name, type->size);
    }
    free(key);
    free(body.data);
    return types->names.items[at];
}

/* CUDA's type in C++, and its bits in C. */
static void add_half(ferry_c_types *types, bool is_bfloat, bool is_pair, ferry_text *out)
{
    const char *name = is_bfloat ? "bfloat16" : "half";
    if (!types->has_half[is_bfloat]) {
        types->has_half[is_bfloat] = true;
        const char *cuda = is_bfloat ? "__nv_bfloat16" : "__half";
        const char *guard = is_bfloat ? "FERRY_BFLOAT16" : "FERRY_HALF";
        ferry_text_printf(&types->preamble,
                          "\n#ifndef %s\n#define %s\n#ifdef __cplusplus\n#include <cuda_%s.h>\n"
                          "typedef %s ferry_%s;\ntypedef %s2 ferry_%s2;\n#else\n"
                          "typedef struct {\n    uint16_t bits;\n} ferry_%s;\n"
                          "typedef struct __attribute__((aligned(4))) {\n    ferry_%s x, y;\n} "
                          "ferry_%s2;\n#endif\n#endif\n",
                          guard, guard, is_bfloat ? "bf16" : "fp16", cuda, name, cuda, name, name,
                          name, name);
    }
    ferry_text_printf(out, "ferry_%s%s", name, is_pair ? "2" : "");
}

static bool is_half(const ferry_type *type)
{
    return type->kind == FERRY_TYPE_FLOAT && type->size == 2;
}

static bool is_half_pair(const ferry_type *type)
{
    return type->size == 4 && type->align == 4 && type->field_count == 2 &&
           is_half(type->fields[0].type) &&
           ferry_type_same_number(type->fields[0].type, type->fields[1].type) &&
           (ferry_same_text(type->name, "Half2") || ferry_same_text(type->name, "BFloat162"));
}

static void add_base(ferry_c_types *types, const ferry_type *type, ferry_text *out)
{
    if (type->kind == FERRY_TYPE_SIGNED || type->kind == FERRY_TYPE_UNSIGNED) {
        ferry_text_printf(out, "%s%sint%" PRIu64 "_t", type->size > 8 ? "__" : "",
                          type->kind == FERRY_TYPE_SIGNED ? "" : "u", 8 * type->size);
    } else if (is_half(type)) {
        add_half(types, type->is_bfloat, false, out);
    } else if (is_half_pair(type)) {
        add_half(types, type->fields[0].type->is_bfloat, true, out);
    } else if (type->kind == FERRY_TYPE_FLOAT) {
        ferry_text_add(out, type->size == sizeof(float) ? "float" : "double");
    } else if (type->kind == FERRY_TYPE_STRUCT) {
        ferry_text_add(out, struct_name(types, type));
    } else {
        ferry_text_add(out, type->kind == FERRY_TYPE_BOOL ? "bool" : "void");
    }
}

void ferry_c_declare(ferry_c_types *types, const ferry_type *type, bool constant,
                     const char *declarator, ferry_text *out)
{
    char *inner = NULL;
    if (type->kind == FERRY_TYPE_POINTER) {
        inner = ferry_format("*%s%s", constant ? "const " : "", declarator);
        const ferry_type *base = type->element;
        while (base->kind == FERRY_TYPE_ARRAY) {
            base = base->element;
        }
        /* C has no arrays of void. */
        ferry_c_declare(types, base->kind == FERRY_TYPE_OPAQUE ? base : type->element,
                        !type->writable, inner, out);
    } else if (type->kind == FERRY_TYPE_ARRAY) {
        inner = ferry_format(*declarator == '*' ? "(%s)[%" PRIu64 "]" : "%s[%" PRIu64 "]",
                             declarator, type->count);
        ferry_c_declare(types, type->element, constant, inner, out);
    } else {
        ferry_text_add(out, constant ? "const " : "");
        add_base(types, type, out);
        ferry_text_printf(out, " %s", declarator);
    }
    free(inner);
}

void ferry_c_types_free(ferry_c_types *types)
{
    ferry_strings_free(&types->names);
    ferry_strings_free(&types->bodies);
    free(types->preamble.data);
    free(types->definitions.data);
    *types = (ferry_c_types){0};
}
