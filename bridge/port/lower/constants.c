/* Literals, and the constants that have names: enumerators, globals, macros and templates' values.
 */
#include "port/half/half.h"
#include "port/lower/rules.h"
#include "port/rust/passes.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The C library's macros, with their Rust names and types. */
static const char *const known_macros[][3] = {
    {"M_PI", "core::f64::consts::PI", "f64"},
    {"M_PI_2", "core::f64::consts::FRAC_PI_2", "f64"},
    {"M_PI_4", "core::f64::consts::FRAC_PI_4", "f64"},
    {"M_1_PI", "core::f64::consts::FRAC_1_PI", "f64"},
    {"M_E", "core::f64::consts::E", "f64"},
    {"M_LN2", "core::f64::consts::LN_2", "f64"},
    {"M_SQRT2", "core::f64::consts::SQRT_2", "f64"},
    {"M_SQRT1_2", "core::f64::consts::FRAC_1_SQRT_2", "f64"},
    {"FLT_MAX", "f32::MAX", "f32"},
    {"FLT_MIN", "f32::MIN_POSITIVE", "f32"},
    {"FLT_EPSILON", "f32::EPSILON", "f32"},
    {"DBL_MAX", "f64::MAX", "f64"},
    {"DBL_MIN", "f64::MIN_POSITIVE", "f64"},
    {"DBL_EPSILON", "f64::EPSILON", "f64"},
    {"INT_MAX", "i32::MAX", "i32"},
    {"INT_MIN", "i32::MIN", "i32"},
    {"UINT_MAX", "u32::MAX", "u32"},
    {"LONG_MAX", "i64::MAX", "i64"},
    {"LLONG_MAX", "i64::MAX", "i64"}};

static bool reads_as(const char *text, double value, bool is_single)
{
    char *end;
    double read = is_single ? strtof(text, &end) : strtod(text, &end);
    return !*end && read == value;
}

/* Rust wants a digit on each side of a point, and a point or an exponent. */
static const char *float_digits(const char *spelling)
{
    ferry_text text = {0};
    ferry_text_add(&text, *spelling == '.' ? "0" : "");
    for (const char *at = spelling; *at && !strchr("fFlL", *at); at++) {
        if (*at != '\'' && *at != '+') {
            ferry_text_printf(&text, "%c", tolower((unsigned char)*at));
        }
        ferry_text_add(&text, *at == '.' && !isdigit((unsigned char)at[1]) ? "0" : "");
    }
    ferry_text_add(&text, strpbrk(ferry_text_view(&text), ".e") ? "" : ".0");
    return ferry_rs_keep(&text);
}

ferry_rs *ferry_port_float(double value, const char *type, const char *spelling)
{
    if (strcmp(type, FERRY_PORT_GENERIC_FLOAT) == 0) {
        ferry_rs *call = ferry_rs_call(FERRY_PORT_GENERIC_FLOAT "::of",
                                       ferry_port_float(value, "f64", spelling));
        call->is_pure = true;
        return ferry_rs_typed(call, type);
    }
    if (signbit(value) && !isnan(value)) {
        return ferry_rs_unary("-", ferry_port_float(-value, type, spelling));
    }
    if (!isfinite(value)) {
        const char *name = ferry_rs_text("%s::%s", type, isnan(value) ? "NAN" : "INFINITY");
        return ferry_rs_typed(ferry_rs_name(name), type);
    }
    bool is_single = strcmp(type, "f32") == 0;
    const char *digits = "?";
    if (spelling && !strpbrk(spelling, "xX") && *spelling != '-') {
        digits = float_digits(spelling);
    }
    if (!reads_as(digits, value, is_single) && value < 1e15 && value == (double)(int64_t)value) {
        digits = ferry_rs_text("%.1f", value);
    }
    for (int precision = 1; !reads_as(digits, value, is_single) && precision <= 17; precision++) {
        digits = float_digits(ferry_rs_text("%.*g", precision, value));
    }
    return ferry_rs_literal(digits, type);
}

static ferry_rs *list_constant(ferry_port_function *function, const ferry_cxx_value *value,
                               const ferry_cxx_type *type)
{
    bool is_array = type->kind == FERRY_CXX_TYPE_ARRAY;
    if (!is_array && type->decl->is_union) {
        return ferry_port_refuse(function, NULL, "a constant of the union `%s`", type->spelling);
    }
    /* Thrust's inner struct is gone from the type. */
    if (ferry_port_complex_name(type->decl) && value->count == 1) {
        value = value->items;
    }
    const char *name = ferry_port_type(function, type);
    ferry_rs *list = ferry_rs_node(is_array ? FERRY_RS_ARRAY : FERRY_RS_STRUCT, name);
    for (size_t i = 0; i < value->count; i++) {
        const ferry_cxx_decl *field = is_array ? NULL : type->decl->members[i];
        if (is_array) {
            ferry_rs_add(list, ferry_port_constant(function, &value->items[i], type->target));
        } else if (ferry_port_is_stored(field)) {
            ferry_rs *part = ferry_port_constant(function, &value->items[i], field->type);
            ferry_rs_add(list,
                         ferry_rs_node(FERRY_RS_MEMBER, ferry_port_field_name(function, field),
                                       ferry_port_stored(part, field->type)));
        }
    }
    return list->count ? ferry_rs_typed(ferry_port_half_literal(type->decl, list), name)
                       : ferry_port_zero(function, type);
}

ferry_rs *ferry_port_constant(ferry_port_function *function, const ferry_cxx_value *value,
                              const ferry_cxx_type *type)
{
    const char *name = ferry_port_type(function, type);
    switch (value->kind) {
    case FERRY_CXX_VALUE_INTEGER:
        if (type->kind == FERRY_CXX_TYPE_BOOL) {
            return ferry_rs_literal(value->integer ? "true" : "false", name);
        }
        if (name[0] == 'u' && type->size >= 4 &&
            value->integer == (type->size == 4 ? (int64_t)UINT32_MAX : -1)) {
            return ferry_rs_typed(ferry_rs_name(ferry_rs_text("%s::MAX", name)), name);
        }
        return ferry_rs_integer(value->integer, name);
    case FERRY_CXX_VALUE_FLOAT:
        return ferry_port_float(value->real, name, NULL);
    case FERRY_CXX_VALUE_LIST:
        return list_constant(function, value, type);
    case FERRY_CXX_VALUE_NULL:
        return ferry_port_zero(function, type);
    default:
        return ferry_port_refuse(function, NULL, "a constant `%s` whose value is not known",
                                 type->spelling);
    }
}

ferry_rs *ferry_port_literal(ferry_port_function *function, const ferry_cxx_node *node)
{
    const char *type = ferry_port_type(function, node->type), *text = node->text ? node->text : "?";
    int64_t value = node->value.integer;
    if (node->value.kind == FERRY_CXX_VALUE_FLOAT) {
        return ferry_port_float(node->value.real, type, text);
    }
    if (text[0] == '\'' && value > 0 && value < 127 && isprint((int)value) &&
        !strchr("'\\", (int)value)) {
        return ferry_rs_cast(ferry_rs_literal(ferry_rs_text("b'%c'", (int)value), "u8"), type);
    }
    if (text[0] == '0' && (text[1] == 'x' || text[1] == 'X') && (value >= 0 || type[0] == 'u')) {
        int digits = (int)strspn(text + 2, "0123456789abcdefABCDEF");
        return ferry_rs_literal(ferry_rs_text("0x%0*" PRIx64, digits, (uint64_t)value), type);
    }
    return ferry_port_constant(function, &node->value, node->type);
}

/* Whether its text can be a Rust constant's. */
static bool is_formula(const ferry_cxx_node *node)
{
    bool is_plain = node->kind == FERRY_CXX_LITERAL || node->kind == FERRY_CXX_UNARY ||
                    node->kind == FERRY_CXX_BINARY || node->kind == FERRY_CXX_CONDITIONAL ||
                    node->kind == FERRY_CXX_CAST || node->kind == FERRY_CXX_SIZEOF ||
                    node->kind == FERRY_CXX_LIST || node->kind == FERRY_CXX_ZERO ||
                    node->kind == FERRY_CXX_STRING;
    if (node->kind == FERRY_CXX_NAME) {
        return node->decl->kind == FERRY_CXX_DECL_ENUMERATOR ||
               node->decl->space == FERRY_CXX_SPACE_GLOBAL;
    }
    is_plain &= !node->template_parameter && node->type->kind != FERRY_CXX_TYPE_POINTER;
    for (size_t i = 0; is_plain && i < node->count; i++) {
        is_plain = is_formula(node->children[i]);
    }
    return is_plain;
}

typedef struct {
    const ferry_cxx_decl *decl; /* gives the place and the comments */
    const char *name;
    const ferry_cxx_type *type;
    ferry_cxx_node *formula; /* may be NULL */
    const ferry_cxx_value *value;
} definition;

static ferry_rs *define(ferry_port_function *function, definition constant)
{
    size_t generic_float = function->unit->attempt.generic_float;
    function->unit->attempt.generic_float = 0;
    ferry_port_function *inner = ferry_port_function_new(function, function->source);
    inner->locals->is_constant = inner->locals->is_plain = true;
    ferry_rs *value = constant.formula && is_formula(constant.formula)
                          ? ferry_port_value(inner, constant.formula)
                          : ferry_port_constant(inner, constant.value, constant.type);
    const char *declared = ferry_port_declared_type(inner, constant.type, false);
    const char *type = ferry_port_type(inner, constant.type);
    function->unit->attempt.generic_float = generic_float;
    inner->item->type = type;
    ferry_rs_yield(inner->block, value);
    ferry_rs_tidy(inner->item);

    ferry_text text = {0};
    ferry_rs_print_comment(&text, ferry_port_documentation(constant.decl), true);
    ferry_text_printf(&text, "pub const " FERRY_PORT_OWN_NAME ": %s = %s;\n", declared,
                      ferry_rs_print(inner->block->parts[0]));
    ferry_port_item model = {.kind = FERRY_PORT_ITEM_CONSTANT,
                             .name = ferry_port_spell(constant.name, FERRY_CASE_UPPER),
                             .text = ferry_rs_keep(&text),
                             .owner = NULL,
                             .place = constant.decl->place.file ? constant.decl->place
                                                                : function->source->place};
    const char *with_value =
        constant.value->kind == FERRY_CXX_VALUE_INTEGER
            ? ferry_rs_text("%s_%" PRIu64, model.name, (uint64_t)constant.value->integer)
            : NULL;
    const char *scoped = ferry_port_scoped_name(constant.decl);
    const char *key = ferry_rs_text("constant %s %s", constant.name, model.text);
    ferry_port_item *item = ferry_port_item_add(
        function->unit, key, model,
        scoped && !constant.decl->parent ? ferry_port_spell(scoped, FERRY_CASE_UPPER) : with_value);
    ferry_rs *name = ferry_rs_typed(ferry_rs_name(ferry_port_item_path(function, item)), type);
    return ferry_port_convert(function, name, constant.type, constant.type);
}

ferry_rs *ferry_port_named_constant(ferry_port_function *function, const ferry_cxx_node *name)
{
    const ferry_cxx_decl *decl = name->decl;
    if (decl->value.kind == FERRY_CXX_VALUE_NONE) {
        return ferry_port_refuse(function, name, "`%s`, whose value is not known", decl->name);
    }
    /* A host function's constant is the only local that a lambda names without having it. */
    if (decl->is_system || (ferry_port_is_local(decl) && decl->parent)) {
        return ferry_port_constant(function, &decl->value, decl->type);
    }
    const ferry_cxx_decl *parent = decl->parent;
    bool is_enumerator = decl->kind == FERRY_CXX_DECL_ENUMERATOR;
    const char *full = is_enumerator && parent && parent->is_scoped
                           ? ferry_rs_text("%s_%s", parent->name, decl->name)
                           : decl->name;
    ferry_cxx_node *formula = is_enumerator ? NULL : decl->initialiser;
    return define(function, (definition){decl, full, decl->type, formula, &decl->value});
}

static bool depends_on_context(const ferry_cxx_node *node)
{
    bool depends = node->template_parameter ||
                   (node->kind == FERRY_CXX_NAME && ferry_port_is_local(node->decl));
    for (size_t i = 0; !depends && i < node->count; i++) {
        depends = node->children[i] && depends_on_context(node->children[i]);
    }
    return depends;
}

static ferry_rs *system_macro(ferry_port_function *function, const ferry_cxx_node *node)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(known_macros); i++) {
        if (strcmp(known_macros[i][0], node->expansion->macro->name) == 0) {
            ferry_rs *name = ferry_rs_typed(ferry_rs_name(known_macros[i][1]), known_macros[i][2]);
            return ferry_port_convert(function, name, node->type, node->type);
        }
    }
    return ferry_port_constant(function, &node->value, node->type);
}

ferry_rs *ferry_port_length(ferry_port_function *function, const ferry_cxx_decl *variable,
                            const ferry_cxx_type *type, size_t depth)
{
    ferry_cxx_node *length = depth < variable->length_count ? variable->lengths[depth] : NULL;
    if (length && ferry_port_length_parameter(length) && function->locals->is_generic) {
        const char *name = ferry_port_length_parameter(length)->template_parameter;
        return ferry_rs_typed(ferry_rs_name(ferry_port_spell(name, FERRY_CASE_UPPER)), "usize");
    }
    if (!length || !is_formula(length) || length->value.integer != (int64_t)type->length) {
        return ferry_rs_integer((int64_t)type->length, "usize");
    }
    ferry_port_locals outer = *function->locals;
    function->locals->is_constant = function->locals->is_plain = true;
    ferry_rs *value = ferry_port_index(function, length);
    function->locals->is_constant = outer.is_constant;
    function->locals->is_plain = outer.is_plain;
    ferry_rs_simplify(value);
    return value;
}

ferry_rs *ferry_port_symbolic_constant(ferry_port_function *function, ferry_cxx_node *node)
{
    if (node->value.kind == FERRY_CXX_VALUE_NONE || !ferry_port_is_arithmetic(node->type)) {
        return NULL;
    }
    if (node->template_parameter) {
        return ferry_port_template_value(function, node);
    }
    const ferry_cxx_decl *macro = node->expansion ? node->expansion->macro : NULL;
    if (!macro || macro->is_function_like || depends_on_context(node)) {
        return NULL;
    }
    if (macro->is_system) {
        return system_macro(function, node);
    }
    ferry_cxx_node body = *node;
    body.expansion = node->expansion->inner;
    return define(function, (definition){macro, macro->name, node->type, &body, &node->value});
}
