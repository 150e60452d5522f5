#include "generate/rust_types.h"

#include "generate/rust_names.h"
#include "kernel/cpp_type.h"
#include "kernel/signature.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define DERIVE "#[derive(Clone, Copy, DeviceCopy)]\n"

/* Adds ferry's own name for one of CUDA's vector types. */
static bool add_vector(const ferry_type *type, ferry_text *text)
{
    static const char *const stems[] = {"Char", "Short", "Int", "Long", "", "", "Float", "Double"};
    ferry_arena arena = {0};
    const ferry_type *vector = ferry_cpp_type_parse(&arena, type->name ? type->name : "");
    bool known = vector->field_count >= 2 && strcmp(type->name, "dim3") != 0 && type->align <= 16;
    if (known) {
        const ferry_type *lane = ferry_cpp_type_scalar(vector);
        ferry_text_printf(text, "%s%s%zu", lane->kind == FERRY_TYPE_UNSIGNED ? "U" : "",
                          stems[__builtin_ctzll(lane->size) + 4 * (lane->kind == FERRY_TYPE_FLOAT)],
                          vector->field_count);
    }
    ferry_arena_free(&arena);
    return known;
}

void ferry_rust_fields(const ferry_type *type, ferry_strings *names)
{
    ferry_strings scope = {0};
    for (size_t i = 0; i < type->field_count; i++) {
        ferry_strings_add(&scope, type->fields[i].name ? type->fields[i].name : "");
    }
    for (size_t i = 0; i < type->field_count; i++) {
        const char *own = type->fields[i].name;
        char *numbered = ferry_format("capture_%zu", i + 1);
        if (own && type->closure && strcmp(own, FERRY_TYPE_HOST_COPY) == 0) {
            ferry_strings_add(names, own);
        } else {
            free(ferry_rust_name_among(own ? own : numbered, &scope, FERRY_CASE_SNAKE, names));
        }
        free(numbered);
    }
    ferry_strings_free(&scope);
}

static void define_enum(const ferry_type *type, const char *name, ferry_text *text)
{
    ferry_text_printf(text,
                      "#[repr(transparent)]\n#[derive(Clone, Copy, PartialEq, Eq, "
                      "DeviceCopy)]\npub struct %s(pub ",
                      name);
    ferry_type_spell_rust(type, text);
    ferry_text_printf(text, ");\n\nimpl %s {\n", name);
    ferry_strings names = {0}, scope = {0};
    for (size_t i = 0; i < type->enumerator_count; i++) {
        ferry_strings_add(&scope, type->enumerators[i].name);
    }
    for (size_t i = 0; i < type->enumerator_count; i++) {
        char *constant =
            ferry_rust_name_among(type->enumerators[i].name, &scope, FERRY_CASE_UPPER, &names);
        unsigned unused = 64 - 8 * (unsigned)type->size;
        uint64_t bits = (uint64_t)type->enumerators[i].value << unused;
        ferry_text_printf(text, "    pub const %s: Self = Self(", constant);
        if (type->kind == FERRY_TYPE_SIGNED) {
            ferry_text_printf(text, "%" PRId64 ");\n", (int64_t)bits >> unused);
        } else {
            ferry_text_printf(text, "%" PRIu64 ");\n", bits >> unused);
        }
        free(constant);
    }
    ferry_text_add(text, "}\n");
    ferry_strings_free(&scope);
    ferry_strings_free(&names);
}

static bool has_pointer(const ferry_type *type)
{
    bool found = type->kind == FERRY_TYPE_POINTER || (type->element && has_pointer(type->element));
    for (size_t i = 0; i < type->field_count && !found; i++) {
        found = has_pointer(type->fields[i].type);
    }
    return found;
}

bool ferry_rust_is_opaque(const ferry_type *pointer)
{
    return pointer->element->kind == FERRY_TYPE_STRUCT && has_pointer(pointer->element);
}

static void add_field_type(ferry_rust_types *types, const ferry_type *type, ferry_text *text)
{
    if (type->kind == FERRY_TYPE_POINTER && (ferry_rust_is_opaque(type) || !type->element->size)) {
        ferry_text_printf(text, "*%s %s", type->writable ? "mut" : "const",
                          type->element->size ? "core::ffi::c_void" : "u8");
    } else if (type->kind == FERRY_TYPE_BYTES && !type->name) {
        ferry_text_printf(text, "[u8; %" PRIu64 "]", type->size);
    } else {
        ferry_rust_type(types, type, true, text);
    }
}

static void add_padding(uint64_t from, uint64_t to, uint64_t align, ferry_text *fields)
{
    if (from + -from % align != to) {
        ferry_text_printf(fields, "    _padding_%" PRIu64 ": [u8; %" PRIu64 "],\n", from,
                          to - from);
    }
}

static void define_struct(ferry_rust_types *types, const ferry_type *type, const char *name,
                          ferry_text *text)
{
    ferry_strings names = {0};
    ferry_rust_fields(type, &names);
    ferry_text fields = {0};
    uint64_t end = 0;
    uint64_t natural = 1;
    for (size_t i = 0; i < type->field_count; i++) {
        const ferry_field *member = &type->fields[i];
        bool is_bytes = member->type->kind == FERRY_TYPE_BYTES && !member->type->name;
        uint64_t align = is_bytes ? 1 : member->type->align;
        natural = align > natural ? align : natural;
        add_padding(end, member->offset, align < type->align ? align : type->align, &fields);
        ferry_text_printf(&fields, "    %s%s: ", *names.items[i] == '_' ? "" : "pub ",
                          names.items[i]);
        add_field_type(types, member->type, &fields);
        ferry_text_add(&fields, ",\n");
        end = member->offset + member->type->size;
    }
    if (end) {
        add_padding(end, type->size, type->align, &fields);
    } else {
        ferry_text_printf(&fields, "    pub bytes: [u8; %" PRIu64 "],\n", type->size);
    }
    ferry_text_printf(text,
                      natural == type->align ? "#[repr(C)]\n" : "#[repr(C, %s(%" PRIu64 "))]\n",
                      natural < type->align ? "align" : "packed", type->align);
    ferry_text_printf(text, DERIVE "pub struct %s {\n%s}\n\nconst _: () = {\n", name, fields.data);
    ferry_text_printf(
        text, "    assert!(size_of::<%s>() == %" PRIu64 " && align_of::<%s>() == %" PRIu64 ");\n",
        name, type->size, name, type->align);
    for (size_t i = 0; i < type->field_count; i++) {
        ferry_text_printf(text, "    assert!(core::mem::offset_of!(%s, %s) == %" PRIu64 ");\n",
                          name, names.items[i], type->fields[i].offset);
    }
    ferry_text_add(text, "};\n");
    free(fields.data);
    ferry_strings_free(&names);
}

/* A lambda's captures, and whatever holds them, serve one kernel. */
static bool is_local(const ferry_type *type)
{
    bool local = type->closure || (!type->name && type->kind == FERRY_TYPE_STRUCT);
    for (size_t i = 0; i < type->field_count && !local; i++) {
        local = is_local(type->fields[i].type);
    }
    return local || (type->element && is_local(type->element));
}

static const char *find_defined(ferry_rust_types *types, const ferry_type *type, bool local)
{
    for (size_t i = 0; local && i < types->local_names.count; i++) {
        if (types->locals[i] == type) {
            return types->local_names.items[i];
        }
    }
    for (size_t i = 0; !local && i < types->known.count; i += 3) {
        if (ferry_signature_same_type(types->known.items[i], type->name) &&
            ferry_starts_with(ferry_type_fingerprint(type).hex, types->known.items[i + 1])) {
            return types->known.items[i + 2];
        }
    }
    return NULL;
}

static const char *define(ferry_rust_types *types, const ferry_type *type)
{
    bool local = !type->name || is_local(type);
    types->uses_shared |= !local;
    const char *name = find_defined(types, type, local);
    if (name) {
        return name;
    }
    ferry_text text = {0};
    if (local) {
        const char *own = type->closure ? "Captures" : type->name ? type->name : "Unnamed";
        char *stem = ferry_strndup(own, strcspn(own, "<"));
        size_t count = types->local_names.count;
        *FERRY_APPEND(types->locals, count) = type;
        free(ferry_rust_name(stem, FERRY_CASE_CAMEL, &types->taken));
        ferry_strings_add(&types->local_names, types->taken.items[types->taken.count - 1]);
        name = types->local_names.items[count - 1];
        ferry_text_add(&text, type->closure
                                  ? "\n/// What the lambda captures, in the order of first use.\n"
                                  : "\n");
        free(stem);
    } else {
        free(ferry_rust_name(type->name, FERRY_CASE_CAMEL, &types->taken));
        ferry_hash layout = ferry_type_fingerprint(type);
        layout.hex[FERRY_RUST_LAYOUT_DIGITS] = '\0';
        ferry_strings_add(&types->known, type->name);
        ferry_strings_add(&types->known, layout.hex);
        ferry_strings_add(&types->known, types->taken.items[types->taken.count - 1]);
        name = types->known.items[types->known.count - 1];
        ferry_text_printf(&text, "\n" FERRY_RUST_TYPE_MARK "%s`%s\n" FERRY_RUST_LAYOUT_MARK "%s\n",
                          type->name, type->enumerators ? ", which can hold any integer." : ".",
                          layout.hex);
    }
    if (type->enumerators) {
        define_enum(type, name, &text);
    } else {
        define_struct(types, type, name, &text);
    }
    ferry_text_add(local ? &types->local : &types->shared, text.data);
    free(text.data);
    return name;
}

void ferry_rust_type(ferry_rust_types *types, const ferry_type *type, bool in_memory,
                     ferry_text *text)
{
    if (type->kind == FERRY_TYPE_POINTER) {
        ferry_text_printf(text, "*%s ", type->writable ? "mut" : "const");
        ferry_rust_type(types, type->element, true, text);
    } else if (type->kind == FERRY_TYPE_ARRAY) {
        ferry_text_add(text, "[");
        add_field_type(types, type->element, text);
        ferry_text_printf(text, "; %" PRIu64 "]", type->count);
    } else if (type->kind == FERRY_TYPE_OPAQUE) {
        ferry_text_add(text, "core::ffi::c_void");
    } else if (type->kind == FERRY_TYPE_BOOL) {
        ferry_text_add(text, in_memory ? "Bool" : "bool");
    } else if (ferry_type_is_number(type) && !(type->name && type->enumerator_count)) {
        ferry_type_spell_rust(type, text);
    } else if (!ferry_cpp_type_spell_rust(type, text) && !add_vector(type, text)) {
        ferry_text_add(text, define(types, type));
    }
}

void ferry_rust_types_next(ferry_rust_types *types)
{
    ferry_strings kept = {0};
    for (size_t i = 0; i < types->taken.count; i++) {
        if (!ferry_strings_contain(&types->local_names, types->taken.items[i])) {
            ferry_strings_add(&kept, types->taken.items[i]);
        }
    }
    ferry_strings_free(&types->taken);
    ferry_strings_free(&types->local_names);
    free(ferry_text_take(&types->local));
    free(types->locals);
    types->locals = NULL;
    types->taken = kept;
    types->uses_shared = false;
}

void ferry_rust_types_free(ferry_rust_types *types)
{
    ferry_rust_types_next(types);
    ferry_strings_free(&types->known);
    ferry_strings_free(&types->taken);
    free(types->shared.data);
}
