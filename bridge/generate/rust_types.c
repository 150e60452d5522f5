#include "generate/rust_types.h"

#include "generate/rust_names.h"
#include "kernel/cpp_type.h"
#include "kernel/signature.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define DERIVE "#[derive(Clone, Copy, DeviceCopy)]\n"

static void add_number(const ferry_shape *shape, ferry_text *text)
{
    ferry_text_printf(text, "%c%" PRIu64, "uiuf"[shape->number], 8 * shape -> size);
}

/* Adds ferry's own name for one of CUDA's vector types. */
static bool add_vector(const ferry_shape *shape, ferry_text *text)
{
    ferry_cpp_type vector = ferry_cpp_type_parse(shape->name ? shape->name : "");
    if (vector.lanes < 2 || strcmp(shape->name, "dim3") == 0 || shape->align > 16) {
        return false;
    }
    static const char *const stems[] = {"Char", "Short", "Int", "Long", "", "", "Float", "Double"};
    ferry_text_printf(text, "%s%s%u", vector.kind == FERRY_TYPE_UNSIGNED ? "U" : "",
                      stems[__builtin_ctz(vector.size) + 4 * (vector.kind == FERRY_TYPE_FLOAT)],
                      vector.lanes);
    return true;
}

void ferry_rust_fields(const ferry_shape *shape, ferry_strings *names)
{
    for (size_t i = 0; i < shape->member_count; i++) {
        const char *own = shape->members[i].name;
        char *numbered = ferry_format("capture_%zu", i + 1);
        if (own && shape->closure && strcmp(own, FERRY_SHAPE_HOST_COPY) == 0) {
            ferry_strings_add(names, own);
        } else {
            free(ferry_rust_name(own ? own : numbered, FERRY_CASE_SNAKE, names));
        }
        free(numbered);
    }
}

static void define_enum(const ferry_shape *shape, const char *name, ferry_text *text)
{
    ferry_text_printf(text,
                      "#[repr(transparent)]\n#[derive(Clone, Copy, PartialEq, Eq, "
                      "DeviceCopy)]\npub struct %s(pub ",
                      name);
    add_number(shape, text);
    ferry_text_printf(text, ");\n\nimpl %s {\n", name);
    ferry_strings names = {0};
    for (size_t i = 0; i < shape->enumerator_count; i++) {
        char *constant = ferry_rust_name(shape->enumerators[i].name, FERRY_CASE_UPPER, &names);
        unsigned unused = 64 - 8 * (unsigned)shape->size;
        uint64_t bits = (uint64_t)shape->enumerators[i].value << unused;
        ferry_text_printf(text, "    pub const %s: Self = Self(", constant);
        if (shape->number == FERRY_TYPE_SIGNED) {
            ferry_text_printf(text, "%" PRId64 ");\n", (int64_t)bits >> unused);
        } else {
            ferry_text_printf(text, "%" PRIu64 ");\n", bits >> unused);
        }
        free(constant);
    }
    ferry_text_add(text, "}\n");
    ferry_strings_free(&names);
}

static bool has_pointer(const ferry_shape *shape)
{
    bool found =
        shape->kind == FERRY_SHAPE_POINTER || (shape->element && has_pointer(shape->element));
    for (size_t i = 0; i < shape->member_count && !found; i++) {
        found = has_pointer(shape->members[i].shape);
    }
    return found;
}

bool ferry_rust_is_opaque(const ferry_shape *pointer)
{
    return pointer->element->kind == FERRY_SHAPE_STRUCT && has_pointer(pointer->element);
}

static void add_field_type(ferry_rust_types *types, const ferry_shape *shape, ferry_text *text)
{
    if (shape->kind == FERRY_SHAPE_POINTER &&
        (ferry_rust_is_opaque(shape) || !shape->element->size)) {
        ferry_text_printf(text, "*%s %s", shape->to_const ? "const" : "mut",
                          shape->element->size ? "core::ffi::c_void" : "u8");
    } else if (shape->kind == FERRY_SHAPE_BYTES && !shape->name) {
        ferry_text_printf(text, "[u8; %" PRIu64 "]", shape->size);
    } else {
        ferry_rust_type(types, shape, true, text);
    }
}

static void add_padding(uint64_t from, uint64_t to, uint64_t align, ferry_text *fields)
{
    if (from + -from % align != to) {
        ferry_text_printf(fields, "    _padding_%" PRIu64 ": [u8; %" PRIu64 "],\n", from,
                          to - from);
    }
}

static void define_struct(ferry_rust_types *types, const ferry_shape *shape, const char *name,
                          ferry_text *text)
{
    ferry_strings names = {0};
    ferry_rust_fields(shape, &names);
    ferry_text fields = {0};
    uint64_t end = 0;
    uint64_t natural = 1;
    for (size_t i = 0; i < shape->member_count; i++) {
        const ferry_member *member = &shape->members[i];
        bool is_bytes = member->shape->kind == FERRY_SHAPE_BYTES && !member->shape->name;
        uint64_t align = is_bytes ? 1 : member->shape->align;
        natural = align > natural ? align : natural;
        add_padding(end, member->offset, align < shape->align ? align : shape->align, &fields);
        ferry_text_printf(&fields, "    %s%s: ", *names.items[i] == '_' ? "" : "pub ",
                          names.items[i]);
        add_field_type(types, member->shape, &fields);
        ferry_text_add(&fields, ",\n");
        end = member->offset + member->shape->size;
    }
    if (end) {
        add_padding(end, shape->size, shape->align, &fields);
    } else {
        ferry_text_printf(&fields, "    pub bytes: [u8; %" PRIu64 "],\n", shape->size);
    }
    ferry_text_printf(text,
                      natural == shape->align ? "#[repr(C)]\n" : "#[repr(C, %s(%" PRIu64 "))]\n",
                      natural < shape->align ? "align" : "packed", shape->align);
    ferry_text_printf(text, DERIVE "pub struct %s {\n%s}\n\nconst _: () = {\n", name, fields.data);
    ferry_text_printf(
        text, "    assert!(size_of::<%s>() == %" PRIu64 " && align_of::<%s>() == %" PRIu64 ");\n",
        name, shape->size, name, shape->align);
    for (size_t i = 0; i < shape->member_count; i++) {
        ferry_text_printf(text, "    assert!(core::mem::offset_of!(%s, %s) == %" PRIu64 ");\n",
                          name, names.items[i], shape->members[i].offset);
    }
    ferry_text_add(text, "};\n");
    free(fields.data);
    ferry_strings_free(&names);
}

/* A lambda's captures, and whatever holds them, serve one kernel. */
static bool is_local(const ferry_shape *shape)
{
    bool local = shape->closure || (!shape->name && shape->kind == FERRY_SHAPE_STRUCT);
    for (size_t i = 0; i < shape->member_count && !local; i++) {
        local = is_local(shape->members[i].shape);
    }
    return local || (shape->element && is_local(shape->element));
}

static const char *find_defined(ferry_rust_types *types, const ferry_shape *shape, bool local)
{
    for (size_t i = 0; local && i < types->local_names.count; i++) {
        if (types->locals[i] == shape) {
            return types->local_names.items[i];
        }
    }
    for (size_t i = 0; !local && i < types->known.count; i += 3) {
        if (ferry_signature_same_type(types->known.items[i], shape->name) &&
            ferry_starts_with(ferry_shape_fingerprint(shape).hex, types->known.items[i + 1])) {
            return types->known.items[i + 2];
        }
    }
    return NULL;
}

static const char *define(ferry_rust_types *types, const ferry_shape *shape)
{
    bool local = !shape->name || is_local(shape);
    types->uses_shared |= !local;
    const char *name = find_defined(types, shape, local);
    if (name) {
        return name;
    }
    ferry_text text = {0};
    if (local) {
        const char *own = shape->closure ? "Captures" : shape->name ? shape->name : "Unnamed";
        char *stem = ferry_strndup(own, strcspn(own, "<"));
        size_t count = types->local_names.count;
        *FERRY_APPEND(types->locals, count) = shape;
        free(ferry_rust_name(stem, FERRY_CASE_CAMEL, &types->taken));
        ferry_strings_add(&types->local_names, types->taken.items[types->taken.count - 1]);
        name = types->local_names.items[count - 1];
        ferry_text_add(&text, shape->closure
                                  ? "\n/// What the lambda captures, in the order of first use.\n"
                                  : "\n");
        free(stem);
    } else {
        free(ferry_rust_name(shape->name, FERRY_CASE_CAMEL, &types->taken));
        ferry_hash layout = ferry_shape_fingerprint(shape);
        layout.hex[FERRY_RUST_LAYOUT_DIGITS] = '\0';
        ferry_strings_add(&types->known, shape->name);
        ferry_strings_add(&types->known, layout.hex);
        ferry_strings_add(&types->known, types->taken.items[types->taken.count - 1]);
        name = types->known.items[types->known.count - 1];
        ferry_text_printf(&text, "\n" FERRY_RUST_TYPE_MARK "%s`%s\n" FERRY_RUST_LAYOUT_MARK "%s\n",
                          shape->name, shape->enumerators ? ", which can hold any integer." : ".",
                          layout.hex);
    }
    if (shape->enumerators) {
        define_enum(shape, name, &text);
    } else {
        define_struct(types, shape, name, &text);
    }
    ferry_text_add(local ? &types->local : &types->shared, text.data);
    free(text.data);
    return name;
}

void ferry_rust_type(ferry_rust_types *types, const ferry_shape *shape, bool in_memory,
                     ferry_text *text)
{
    if (shape->kind == FERRY_SHAPE_POINTER) {
        ferry_text_printf(text, "*%s ", shape->to_const ? "const" : "mut");
        ferry_rust_type(types, shape->element, true, text);
    } else if (shape->kind == FERRY_SHAPE_ARRAY) {
        ferry_text_add(text, "[");
        add_field_type(types, shape->element, text);
        ferry_text_printf(text, "; %" PRIu64 "]", shape->count);
    } else if (shape->kind == FERRY_SHAPE_UNKNOWN) {
        ferry_text_add(text, "core::ffi::c_void");
    } else if (shape->kind == FERRY_SHAPE_NUMBER && shape->number == FERRY_TYPE_BOOL) {
        ferry_text_add(text, in_memory ? "Bool" : "bool");
    } else if (shape->kind == FERRY_SHAPE_NUMBER && !(shape->name && shape->enumerator_count)) {
        add_number(shape, text);
    } else if (!add_vector(shape, text)) {
        ferry_text_add(text, define(types, shape));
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
