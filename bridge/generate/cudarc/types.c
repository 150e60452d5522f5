#include "generate/cudarc/types.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char keywords[] =
    " abstract as async await become box break const continue do dyn else enum extern false final"
    " fn for gen if impl in let loop macro match mod move mut override priv pub ref return static"
    " struct trait true try type typeof unsafe unsized use virtual where while yield ";

static const char never_raw[] = " _ crate self Self super ";

/* What the definitions of structs mention. */
static const char built_in[] = " bool f32 f64 i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 usize ";

static bool is_among(const char *words, const char *word)
{
    char *listed = ferry_format(" %s ", word);
    bool found = strstr(words, listed);
    free(listed);
    return found;
}

const char *ferry_cudarc_name(const char *name, const char *reserved, ferry_strings *taken)
{
    ferry_text text = {0};
    name += ferry_starts_with(name, "r#") ? 2 : 0;
    ferry_text_add(&text, !*name || isdigit((unsigned char)*name) ? "_" : "");
    for (; *name; name++) {
        unsigned char byte = (unsigned char)*name;
        ferry_text_append(&text, byte > 127 || isalnum(byte) ? name : "_", 1);
    }
    char *unique = NULL;
    do {
        free(unique);
        bool is_free = !is_among(never_raw, text.data) && !is_among(reserved, text.data);
        unique = is_free
                     ? ferry_format("%s%s", is_among(keywords, text.data) ? "r#" : "", text.data)
                     : NULL;
        ferry_text_add(&text, "_");
    } while (!unique || ferry_strings_contain(taken, unique));
    ferry_strings_add(taken, unique);
    free(unique);
    free(text.data);
    return taken->items[taken->count - 1];
}

/* Two structs have one key if they have one name and layout, all the way down. */
static void add_key(const ferry_type *type, ferry_text *key)
{
    if (ferry_type_is_number(type)) {
        ferry_type_spell_rust(type, key);
    } else if (type->kind == FERRY_TYPE_ARRAY) {
        add_key(type->element, key);
    } else if (type->kind == FERRY_TYPE_STRUCT) {
        ferry_text_add_json(key, type->name);
    }
    ferry_text_printf(key, "(%" PRIu64 " %" PRIu64, type->size, type->align);
    for (size_t i = 0; i < type->field_count; i++) {
        ferry_text_add_json(key, type->fields[i].name);
        ferry_text_printf(key, "%" PRIu64, type->fields[i].offset);
        add_key(type->fields[i].type, key);
    }
    ferry_text_add(key, ")");
}

static void add_repr(const ferry_type *type, ferry_text *out)
{
    uint64_t natural = 1;
    for (size_t i = 0; i < type->field_count; i++) {
        uint64_t align = type->fields[i].type->align;
        natural = align > natural ? align : natural;
    }
    ferry_text_add(out, "    #[repr(C");
    if (type->align != natural) {
        ferry_text_printf(out, ", %s(%" PRIu64 ")", type->align < natural ? "packed" : "align",
                          type->align);
    }
    ferry_text_add(out, ")]\n");
}

/* The kernel's struct is #[repr(C)] too. The assertions stop a host that lays it out otherwise. */
static void define(ferry_cudarc_types *types, const ferry_type *type, bool in_memory,
                   const char *name)
{
    ferry_text fields = {0}, offsets = {0}, *out = &types->definitions;
    ferry_strings taken = {0};
    for (size_t i = 0; i < type->field_count; i++) {
        const ferry_field *field = &type->fields[i];
        const char *member = ferry_cudarc_name(field->name, "", &taken);
        ferry_text_printf(&fields, "        pub %s: ", member);
        ferry_cudarc_type(types, field->type, in_memory, "", &fields);
        ferry_text_add(&fields, ",\n");
        ferry_text_printf(&offsets,
                          "        assert!(::core::mem::offset_of!(%s, %s) == %" PRIu64 ");\n",
                          name, member, field->offset);
    }
    ferry_text_add(out, "\n");
    add_repr(type, out);
    ferry_text_printf(out,
                      "    #[derive(Clone, Copy, Debug, PartialEq)]\n"
                      "    pub struct %s {\n%s    }\n\n"
                      "    const _: () = {\n"
                      "        assert!(::core::mem::size_of::<%s>() == %" PRIu64 ");\n"
                      "        assert!(::core::mem::align_of::<%s>() == %" PRIu64
                      ");\n%s    };\n\n",
                      name, ferry_text_view(&fields), name, type->size, name, type->align,
                      ferry_text_view(&offsets));
    ferry_text_printf(out,
                      "    // SAFETY: it is plain data, with the layout that the kernels have.\n"
                      "    unsafe impl ::cudarc::driver::DeviceRepr for %s {}\n"
                      "    // SAFETY: zero is a value of each field.\n"
                      "    unsafe impl ::cudarc::driver::ValidAsZeroBits for %s {}\n\n"
                      "    impl ::core::default::Default for %s {\n"
                      "        fn default() -> Self {\n"
                      "            // SAFETY: zero is a value of each field.\n"
                      "            unsafe { ::core::mem::zeroed() }\n"
                      "        }\n    }\n",
                      name, name, name);
    ferry_strings_free(&taken);
    free(fields.data);
    free(offsets.data);
}

/* Instances of one generic struct have one name in the manifest, and need one each here. */
static const char *struct_name(ferry_cudarc_types *types, const ferry_type *type, bool in_memory)
{
    ferry_text key = {0};
    add_key(type, &key);
    size_t at = 0;
    while (at < types->keys.count && strcmp(types->keys.items[at], key.data) != 0) {
        at++;
    }
    if (at == types->keys.count) {
        ferry_strings_add(&types->keys, key.data);
        define(types, type, in_memory, ferry_cudarc_name(type->name, built_in, &types->names));
    }
    free(key.data);
    return types->names.items[at];
}

static void add_number(const ferry_type *type, bool in_memory, ferry_text *out)
{
    if (type->kind == FERRY_TYPE_BOOL && in_memory) {
        ferry_text_add(out, "u8");
        return;
    }
    if (type->kind == FERRY_TYPE_FLOAT && type->size == 2) {
        ferry_text_add(out, type->is_bfloat ? "::half::bf16" : "::half::f16");
        return;
    }
    ferry_type_spell_rust(type, out);
}

void ferry_cudarc_type(ferry_cudarc_types *types, const ferry_type *type, bool in_memory,
                       const char *scope, ferry_text *out)
{
    if (type->kind == FERRY_TYPE_STRUCT) {
        const char *name = struct_name(types, type, in_memory);
        ferry_text_printf(out, "%s%s", scope, name);
    } else if (type->kind == FERRY_TYPE_ARRAY) {
        ferry_text_add(out, "[");
        ferry_cudarc_type(types, type->element, in_memory, scope, out);
        ferry_text_printf(out, "; %" PRIu64 "]", type->count);
    } else if (type->kind == FERRY_TYPE_POINTER) {
        ferry_text_add(out, "::cudarc::driver::sys::CUdeviceptr");
    } else {
        add_number(type, in_memory, out);
    }
}

void ferry_cudarc_types_free(ferry_cudarc_types *types)
{
    ferry_strings_free(&types->keys);
    ferry_strings_free(&types->names);
    free(types->definitions.data);
    *types = (ferry_cudarc_types){0};
}
