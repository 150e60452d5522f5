/* Rust's types for C++'s. A struct has the same layout, or the kernel is refused. */
#include "generate/device_header.h"
#include "kernel/type.h"
#include "port/half/half.h"
#include "port/lower/rules.h"
#include "port/tensor/tensor.h"

#include <string.h>

/* The longest array for which Rust has Default. */
#define LONGEST_DEFAULT 32

static const char *const vectors[][2] = {
    {"char", "Char"},   {"uchar", "UChar"},   {"short", "Short"},   {"ushort", "UShort"},
    {"int", "Int"},     {"uint", "UInt"},     {"long", "Long"},     {"ulong", "ULong"},
    {"float", "Float"}, {"double", "Double"}, {"longlong", "Long"}, {"ulonglong", "ULong"}};

static const char *vector_name(const ferry_cxx_decl *record)
{
    if (ferry_port_half_name(record)) {
        return ferry_port_half_name(record);
    }
    if (ferry_port_complex_name(record)) {
        return ferry_port_complex_name(record);
    }
    const char *name = ferry_same_text(record->name, "dim3") ? "uint3" : record->name;
    size_t length = record->is_system && name ? strcspn(name, "234") : 0;
    bool is_sized = length && name[length] && ferry_rs_is_among(name + length, "2 3 4 4_16a");
    for (size_t i = 0; is_sized && i < FERRY_COUNT_OF(vectors); i++) {
        if (strlen(vectors[i][0]) == length && strncmp(name, vectors[i][0], length) == 0) {
            return ferry_rs_text("%s%c", vectors[i][1], name[length]);
        }
    }
    return NULL;
}

bool ferry_port_is_vector(const ferry_cxx_decl *record)
{
    return vector_name(record) != NULL;
}

static size_t stored_count(const ferry_cxx_decl *record)
{
    size_t count = 0;
    for (size_t i = 0; i < record->member_count; i++) {
        count += ferry_port_is_stored(record->members[i]);
    }
    return count;
}

bool ferry_port_is_stored(const ferry_cxx_decl *field)
{
    return !field->is_base || stored_count(field->type->decl) > 0;
}

static const char *field_hint(const ferry_cxx_decl *field)
{
    return field->is_base              ? "base"
           : field->name               ? field->name
           : field->parent->is_closure ? "this"
                                       : "inner";
}

/* Where there are both, `n` keeps its name and `N` becomes `n_upper`. */
static const char *field_stem(const ferry_cxx_decl *field)
{
    const char *name = ferry_port_spell(field_hint(field), FERRY_CASE_SNAKE);
    for (size_t i = 0; strcmp(name, field_hint(field)) != 0 && i < field->parent->member_count;
         i++) {
        if (strcmp(field_hint(field->parent->members[i]), name) == 0) {
            return ferry_rs_text("%s_upper", name);
        }
    }
    return name;
}

const char *ferry_port_field_name(ferry_port_function *function, const ferry_cxx_decl *field)
{
    const char **name = ferry_hashmap_enter(&function->unit->field_names, &field->id,
                                            sizeof field->id, sizeof *name);
    if (!*name) {
        const char *stem = field_stem(field);
        int number = 1;
        for (size_t i = 0; i < field->parent->member_count && field->parent->members[i] != field;
             i++) {
            number += strcmp(field_stem(field->parent->members[i]), stem) == 0;
        }
        *name = number > 1 ? ferry_rs_text("%s_%d", stem, number) : stem;
    }
    return *name;
}

/* Why Rust has no such type, or NULL. It does not look behind pointers. */
static const char *obstacle(const ferry_cxx_type *type)
{
    if (type->kind == FERRY_CXX_TYPE_ARRAY) {
        return obstacle(type->target);
    }
    if (type->kind == FERRY_CXX_TYPE_UNSUPPORTED || type->kind == FERRY_CXX_TYPE_FUNCTION ||
        (type->kind == FERRY_CXX_TYPE_FLOAT && type->size != 4 && type->size != 8)) {
        return "the type";
    }
    const ferry_cxx_decl *record = type->kind == FERRY_CXX_TYPE_RECORD ? type->decl : NULL;
    if (!record) {
        return NULL;
    }
    if (!type->size || record->has_vtable) {
        return type->size ? "the virtual functions of" : "the incomplete type";
    }
    if (record->destructor && record->destructor->body && record->destructor->body->count &&
        ferry_port_function_has_effects(record->destructor)) {
        return "the destructor of";
    }
    size_t end = 0;
    for (size_t i = 0; i < record->member_count; i++) {
        const ferry_cxx_decl *field = record->members[i];
        bool is_reference = field->type->kind == FERRY_CXX_TYPE_REFERENCE;
        size_t align = is_reference ? 8 : field->type->plain->align;
        align = align > type->align && ferry_port_is_arithmetic(field->type) ? type->align : align;
        if (!ferry_port_is_stored(field)) {
            continue;
        }
        const char *inner = field->bit_width ? "the bit-fields of" : obstacle(field->type);
        if (inner) {
            return inner;
        }
        if (align && field->offset != (end + align - 1) / align * align) {
            return "the packed or padded layout of";
        }
        end = field->offset + (is_reference ? 8 : field->type->size);
    }
    return NULL;
}

static bool lacks_default(const ferry_cxx_type *type)
{
    bool lacks = type->kind == FERRY_CXX_TYPE_POINTER || type->kind == FERRY_CXX_TYPE_REFERENCE ||
                 (type->kind == FERRY_CXX_TYPE_RECORD && type->decl->has_host_copy) ||
                 (type->kind == FERRY_CXX_TYPE_ARRAY &&
                  (type->length > LONGEST_DEFAULT || lacks_default(type->target)));
    for (size_t i = 0; type->kind == FERRY_CXX_TYPE_RECORD && i < type->decl->member_count; i++) {
        lacks = lacks || lacks_default(type->decl->members[i]->type);
    }
    return lacks;
}

/* `typedef struct { ... } Cell;` has its name and its comments on the typedef. */
static const ferry_cxx_decl *naming_decl(const ferry_cxx_tree *tree, const ferry_cxx_decl *decl)
{
    for (size_t i = 0; !decl->is_closure && i < tree->decl_count; i++) {
        const ferry_cxx_decl *alias = tree->decls[i];
        if (alias->kind == FERRY_CXX_DECL_ALIAS && alias->type && alias->type->decl == decl &&
            (!decl->name ||
             (alias->place.begin <= decl->place.begin && alias->place.end >= decl->place.end &&
              !alias->parent && ferry_same_text(alias->place.file, decl->place.file)))) {
            return alias;
        }
    }
    return decl;
}

static void add_fields(ferry_port_function *function, const ferry_cxx_decl *record,
                       ferry_text *text)
{
    ferry_port_function *outside = ferry_port_function_new(function, function->source);
    for (size_t i = 0; i < record->member_count; i++) {
        const ferry_cxx_decl *field = record->members[i];
        if (ferry_port_is_stored(field)) {
            ferry_rs_print_comment(text, ferry_port_documentation(field), true);
            ferry_text_printf(text, "    pub %s: %s,\n", ferry_port_field_name(function, field),
                              ferry_port_variable_type(outside, field, true));
        }
    }
    if (record->has_host_copy) {
        ferry_text_add(text, "    /// nvcc's pointer to the host's copy of the lambda.\n"
                             "    pub " FERRY_TYPE_HOST_COPY ": *mut core::ffi::c_void,\n");
    } else if (!stored_count(record)) {
        ferry_text_add(text, "    /// C++ gives an empty struct one byte.\n    pub unused: u8,\n");
    }
}

static const char *record_text(ferry_port_function *function, const ferry_cxx_type *type,
                               const ferry_cxx_decl *named)
{
    const ferry_cxx_decl *record = type->decl;
    size_t natural = 1;
    for (size_t i = 0; i < record->member_count; i++) {
        size_t align = record->members[i]->type->plain->align;
        natural = align > natural ? align : natural;
    }
    ferry_text text = {0};
    const char *comment = ferry_port_documentation(record);
    ferry_rs_print_comment(&text, comment ? comment : ferry_port_documentation(named), true);
    ferry_text_add(&text, record->is_union
                              ? "// A union in C++. Its other fields are casts of this one.\n"
                              : "");
    ferry_text_printf(&text,
                      type->align == natural  ? "#[repr(C)]\n"
                      : type->align > natural ? "#[repr(C, align(%zu))]\n"
                                              : "#[repr(C, packed(%zu))]\n",
                      type->align);
    ferry_text_printf(
        &text, "#[derive(Clone, Copy%s, DeviceCopy)]\npub struct " FERRY_PORT_OWN_NAME " {\n",
        lacks_default(type) ? "" : ", Default");
    add_fields(function, record, &text);
    ferry_text_add(&text, "}\n");
    return ferry_rs_keep(&text);
}

/* The lambdas of one function that capture the same share a struct. */
static const char *closure_name(ferry_port_function *function, const ferry_cxx_type *type)
{
    const char *home = ferry_port_lambda_name(function->tree, type->decl, false);
    size_t generic_float = function->unit->attempt.generic_float;
    function->unit->attempt.generic_float = 0;
    ferry_port_item model = {
        .kind = FERRY_PORT_ITEM_TYPE,
        .name = ferry_port_spell(ferry_rs_text("%s captures", home ? home : ""), FERRY_CASE_CAMEL),
        .text = record_text(function, type->plain, type->decl),
        .place = type->decl->place};
    function->unit->attempt.generic_float = generic_float;
    const char *key = ferry_rs_text("closure %s %s", home ? home : "", model.text);
    return ferry_port_item_add(function->unit, key, model, NULL)->name;
}

static const char *record_key(const ferry_cxx_decl *record)
{
    return ferry_rs_text("type %zu", record->id);
}

static const char *record_name(ferry_port_function *function, const ferry_cxx_type *type)
{
    const ferry_cxx_decl *record = type->decl;
    if (ferry_port_is_vector(record)) {
        return vector_name(record);
    }
    const char *fragment = ferry_port_tensor_type(function, record);
    if (fragment) {
        return fragment;
    }
    const char *key = record_key(record);
    ferry_port_item *item = ferry_port_item_find(function->unit, key);
    if (item) {
        return item->name;
    }
    if (obstacle(type)) {
        return ferry_port_refuse(function, NULL, "%s `%s`", obstacle(type), type->spelling)->text;
    }
    if (record->is_closure) {
        return closure_name(function, type);
    }
    const ferry_cxx_decl *named = naming_decl(function->tree, record);
    const char *cpp = ferry_port_instance_name(named, true);
    /* A header that was made of Rust would give its module the name of that Rust's. */
    bool has_no_module =
        record->is_system ||
        (named->qualified && ferry_starts_with(named->qualified, FERRY_DEVICE_NAMESPACE "::"));
    ferry_port_item model = {.kind = FERRY_PORT_ITEM_TYPE,
                             .name = ferry_port_spell(cpp, FERRY_CASE_CAMEL),
                             .place = has_no_module ? function->source->place : record->place};
    item = ferry_port_item_add(function->unit, key, model, NULL);
    size_t generic_float = function->unit->attempt.generic_float;
    function->unit->attempt.generic_float = 0;
    ferry_port_item_define(item, record_text(function, type->plain, named));
    function->unit->attempt.generic_float = generic_float;
    return item->name;
}

/* An enum's values are promoted to int, so it is simplest as one. */
static const char *integer_name(const ferry_cxx_type *type)
{
    bool is_signed = type->is_signed;
    if (type->kind == FERRY_CXX_TYPE_ENUM && type->size == 4 && !type->decl->is_scoped) {
        is_signed = true;
        for (size_t i = 0; i < type->decl->member_count; i++) {
            is_signed &= type->decl->members[i]->value.integer <= INT32_MAX;
        }
    }
    return ferry_rs_text("%c%zu", is_signed ? 'i' : 'u', 8 * type->size);
}

static const char *alias_name(ferry_port_function *function, const ferry_cxx_decl *decl,
                              const char *meaning)
{
    ferry_text text = {0};
    ferry_rs_print_comment(&text, ferry_port_documentation(decl), true);
    ferry_text_printf(&text, "pub type " FERRY_PORT_OWN_NAME " = %s;\n", meaning);
    /* `real` is the commonest alias, and the prelude has a trait of that name. */
    const char *name = ferry_port_spell(decl->name, FERRY_CASE_CAMEL);
    name = strcmp(name, "RealCpp") == 0 ? "RealT" : name;
    ferry_port_item model = {.kind = FERRY_PORT_ITEM_TYPE,
                             .name = name,
                             .text = ferry_rs_keep(&text),
                             .owner = NULL,
                             .place = decl->place};
    const char *key = ferry_rs_text("alias %s %s", decl->name, meaning);
    return ferry_port_item_add(function->unit, key, model, NULL)->name;
}

static const char *spell(ferry_port_function *function, const ferry_cxx_type *type,
                         bool with_aliases, bool in_memory)
{
    bool is_number = ferry_port_is_arithmetic(type) && type->kind != FERRY_CXX_TYPE_BOOL;
    if (type->kind == FERRY_CXX_TYPE_FLOAT && type->size == function->unit->attempt.generic_float) {
        return FERRY_PORT_GENERIC_FLOAT;
    }
    if (with_aliases && is_number && type->sugar == FERRY_CXX_SUGAR_ALIAS && type->alias &&
        !type->alias->is_system && !type->alias->parent) {
        return alias_name(function, type->alias, spell(function, type, false, in_memory));
    }
    switch (type->kind) {
    case FERRY_CXX_TYPE_VOID:
        return "()";
    case FERRY_CXX_TYPE_BOOL:
        return in_memory ? "Bool" : "bool";
    case FERRY_CXX_TYPE_ENUM:
        return with_aliases && type->decl->name && !type->decl->is_system
                   ? alias_name(function, type->decl, integer_name(type))
                   : integer_name(type);
    case FERRY_CXX_TYPE_INTEGER:
        return integer_name(type);
    case FERRY_CXX_TYPE_NULLPTR:
        return "*mut core::ffi::c_void";
    case FERRY_CXX_TYPE_POINTER:
    case FERRY_CXX_TYPE_REFERENCE:
        return ferry_rs_text("*%s %s", type->target->is_const ? "const" : "mut",
                             type->target->kind == FERRY_CXX_TYPE_VOID || obstacle(type->target)
                                 ? "core::ffi::c_void"
                                 : spell(function, type->target, with_aliases, true));
    case FERRY_CXX_TYPE_ARRAY:
        return ferry_rs_text("[%s; %zu]", spell(function, type->target, with_aliases, in_memory),
                             type->length);
    case FERRY_CXX_TYPE_RECORD:
        return record_name(function, type);
    default:
        return obstacle(type)
                   ? ferry_port_refuse(function, NULL, "the type `%s`", type->spelling)->text
               : type->size == 4 ? "f32"
                                 : "f64";
    }
}

const char *ferry_port_type(ferry_port_function *function, const ferry_cxx_type *type)
{
    return spell(function, type, false, false);
}

const char *ferry_port_known_type(ferry_port_function *function, const ferry_cxx_type *type)
{
    const ferry_cxx_type *inner = type;
    while (inner->kind != FERRY_CXX_TYPE_RECORD && inner->target) {
        inner = inner->target;
    }
    bool is_new = inner->kind == FERRY_CXX_TYPE_RECORD && !ferry_port_is_vector(inner->decl) &&
                  !ferry_port_item_find(function->unit, record_key(inner->decl));
    return is_new ? NULL : ferry_port_type(function, type);
}

const char *ferry_port_declared_type(ferry_port_function *function, const ferry_cxx_type *type,
                                     bool in_memory)
{
    return spell(function, type, true, in_memory);
}

static const char *array_type(ferry_port_function *function, const ferry_cxx_decl *variable,
                              const ferry_cxx_type *type, size_t depth, bool in_memory)
{
    if (type->kind != FERRY_CXX_TYPE_ARRAY) {
        return ferry_port_declared_type(function, type, in_memory);
    }
    const char *element = array_type(function, variable, type->target, depth + 1, in_memory);
    return ferry_rs_text("[%s; %s]", element,
                         ferry_rs_print(ferry_port_length(function, variable, type, depth)));
}

const char *ferry_port_variable_type(ferry_port_function *function, const ferry_cxx_decl *variable,
                                     bool in_memory)
{
    const ferry_cxx_type *type = variable->type;
    bool is_copy = type->kind == FERRY_CXX_TYPE_REFERENCE && variable->kind != FERRY_CXX_DECL_FIELD;
    return array_type(function, variable, is_copy ? type->target : type,
                      is_copy ? variable->length_count : 0, in_memory);
}

ferry_rs *ferry_port_stored(ferry_rs *value, const ferry_cxx_type *type)
{
    if (type->kind == FERRY_CXX_TYPE_BOOL) {
        return ferry_rs_typed(ferry_rs_call("Bool::from", value), "Bool");
    }
    size_t count = value->kind == FERRY_RS_ARRAY ? value->count : value->kind == FERRY_RS_REPEAT;
    for (size_t i = 0; type->kind == FERRY_CXX_TYPE_ARRAY && i < count; i++) {
        value->parts[i] = ferry_port_stored(value->parts[i], type->target);
    }
    return value;
}

const char *ferry_port_associated(const char *type, const char *name)
{
    int length = (int)strcspn(type, "<");
    return ferry_rs_text("%.*s%s%s::%s", length, type, type[length] ? "::" : "", type + length,
                         name);
}

static ferry_rs *zero_record(ferry_port_function *function, const ferry_cxx_type *type)
{
    const char *name = ferry_port_type(function, type);
    const ferry_cxx_decl *record = type->decl;
    if (!lacks_default(type) && !function->locals->is_constant) {
        ferry_rs *call = ferry_rs_call(ferry_port_associated(name, "default"));
        call->is_pure = true;
        bool has_literal = !ferry_port_half_name(record) && !ferry_port_complex_name(record);
        call->field_count = has_literal ? stored_count(record) : 0;
        return call;
    }
    ferry_rs *literal = ferry_rs_node(FERRY_RS_STRUCT, name);
    literal->field_count = stored_count(record);
    for (size_t i = 0; i < record->member_count; i++) {
        const ferry_cxx_decl *field = record->members[i];
        if (ferry_port_is_stored(field)) {
            ferry_rs *zero = ferry_port_stored(ferry_port_zero(function, field->type), field->type);
            ferry_rs_add(literal, ferry_rs_node(FERRY_RS_MEMBER,
                                                ferry_port_field_name(function, field), zero));
        }
    }
    return ferry_port_half_literal(record, literal);
}

ferry_rs *ferry_port_zero(ferry_port_function *function, const ferry_cxx_type *type)
{
    if (ferry_port_is_arithmetic(type)) {
        ferry_cxx_value zero = {.kind = type->kind == FERRY_CXX_TYPE_FLOAT
                                            ? FERRY_CXX_VALUE_FLOAT
                                            : FERRY_CXX_VALUE_INTEGER};
        return ferry_port_constant(function, &zero, type);
    }
    ferry_rs *zero;
    if (type->kind == FERRY_CXX_TYPE_ARRAY) {
        zero = ferry_rs_node(FERRY_RS_REPEAT, NULL, ferry_port_zero(function, type->target),
                             ferry_rs_integer((int64_t)type->length, "usize"));
    } else if (type->kind == FERRY_CXX_TYPE_RECORD) {
        zero = zero_record(function, type);
    } else {
        zero = ferry_rs_call(type->target && type->target->is_const ? "core::ptr::null"
                                                                    : "core::ptr::null_mut");
        zero->is_pure = true;
    }
    return ferry_rs_typed(zero, ferry_port_type(function, type));
}
