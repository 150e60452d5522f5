/* The values of a template: const generics where Rust can say it, or else constants of the
 * function.
 *
 *   template <int N> ... float a[N];        fn f<const N: usize>() { let a = [0.0; N];
 *   template <int N> ... float a[N + 1];    fn f_8() { const N: i32 = 8; let a = [0.0; 9];
 *
 * Either way the text is right for the instance that it is made from. Instances share a function
 * only if their texts are the same. */
#include "port/lower/rules.h"

#include <string.h>

ferry_cxx_node *ferry_port_length_parameter(ferry_cxx_node *length)
{
    while (!length->template_parameter && length->kind == FERRY_CXX_CAST) {
        length = length->children[0];
    }
    return length->template_parameter ? length : NULL;
}

/* A local constant may have been computed from a parameter. */
static bool may_use_parameter(const ferry_cxx_node *node)
{
    bool found = node->template_parameter || node->kind == FERRY_CXX_CALL ||
                 (node->kind == FERRY_CXX_NAME && node->decl->kind == FERRY_CXX_DECL_VARIABLE &&
                  (ferry_port_is_local(node->decl) || node->decl->parent));
    for (size_t i = 0; !found && i < node->count; i++) {
        found = node->children[i] && may_use_parameter(node->children[i]);
    }
    return found;
}

static bool starts_as_zero(const ferry_cxx_node *node)
{
    bool is_zero = !node || node->kind == FERRY_CXX_ZERO || node->kind == FERRY_CXX_LIST ||
                   (node->value.kind && !node->value.integer && node->value.real == 0);
    for (size_t i = 0; is_zero && node && node->kind == FERRY_CXX_LIST && i < node->count; i++) {
        is_zero = starts_as_zero(node->children[i]);
    }
    return is_zero;
}

/* Whether a value of the template would be fixed in the text other than by name. */
static bool fixes_values(const ferry_cxx_decl *function, const ferry_cxx_node *node,
                         bool allows_lengths)
{
    if (!node) {
        return false;
    }
    bool calls_instance = node->kind == FERRY_CXX_CALL && node->decl &&
                          node->decl->template_argument_count &&
                          ferry_same_text(node->decl->qualified, function->qualified);
    bool found = node->is_constexpr || calls_instance;
    for (size_t i = 0; node->kind == FERRY_CXX_DECLARE && i < node->decl->length_count; i++) {
        ferry_cxx_node *length = node->decl->lengths[i];
        found |= length && may_use_parameter(length) &&
                 !(allows_lengths && ferry_port_length_parameter(length) &&
                   starts_as_zero(node->count ? node->children[0] : NULL));
    }
    for (size_t i = 0; !found && i < node->count; i++) {
        found = fixes_values(function, node->children[i], allows_lengths);
    }
    return found;
}

/* An array of generic length fits no parameter of a fixed one, so a second attempt has none. */
bool ferry_port_can_be_generic(const ferry_port_function *function)
{
    const ferry_cxx_decl *source = function->source;
    bool can =
        source->template_argument_count && source->pattern &&
        !fixes_values(source, source->body, function->kernel->caution == FERRY_PORT_INFERRED);
    for (size_t i = 0; can && i < source->template_argument_count; i++) {
        const ferry_cxx_template_argument *argument = &source->template_arguments[i];
        can =
            !argument->value.kind || (argument->name && ferry_port_is_arithmetic(argument->type) &&
                                      !(i && ferry_same_text(argument->name, argument[-1].name)));
    }
    return can;
}

static bool is_length(const ferry_cxx_node *node, const char *parameter)
{
    bool found = false;
    for (size_t i = 0; node && node->kind == FERRY_CXX_DECLARE && i < node->decl->length_count;
         i++) {
        const ferry_cxx_node *length =
            node->decl->lengths[i] ? ferry_port_length_parameter(node->decl->lengths[i]) : NULL;
        found |= length && strcmp(length->template_parameter, parameter) == 0;
    }
    for (size_t i = 0; node && !found && i < node->count; i++) {
        found = is_length(node->children[i], parameter);
    }
    return found;
}

static const char *generic_type(const ferry_port_function *owner, ferry_port_function *context,
                                const ferry_cxx_template_argument *argument)
{
    return is_length(owner->body, argument->name) ? "usize"
                                                  : ferry_port_type(context, argument->type);
}

/* The function's const generic of that name and value, or NULL. */
static const ferry_cxx_template_argument *generic_of(const ferry_port_function *function,
                                                     const char *name, int64_t value)
{
    const ferry_cxx_decl *source =
        function && function->locals->is_generic ? function->source : NULL;
    for (size_t i = 0; source && i < source->template_argument_count; i++) {
        const ferry_cxx_template_argument *own = &source->template_arguments[i];
        if (own->value.kind && ferry_same_text(own->name, name) && own->value.integer == value) {
            return own;
        }
    }
    return NULL;
}

static const char *value_argument(ferry_port_function *function, const ferry_port_function *caller,
                                  const ferry_cxx_template_argument *argument)
{
    const ferry_cxx_template_argument *own =
        generic_of(caller, argument->name, argument->value.integer);
    if (own && strcmp(generic_type(caller, function, own),
                      generic_type(function, function, argument)) == 0) {
        return ferry_port_spell(own->name, FERRY_CASE_UPPER);
    }
    ferry_rs *value = ferry_port_constant(function, &argument->value, argument->type);
    return ferry_rs_text(value->kind == FERRY_RS_NAME ? "{ %s }" : "%s", ferry_rs_print(value));
}

const char *ferry_port_generic_arguments(ferry_port_function *function,
                                         const ferry_port_function *caller)
{
    ferry_rs *item = function->item;
    ferry_text declared = {0}, given = {0};
    const char *code = ferry_port_without_comments(ferry_rs_print(item));
    size_t size = function->unit->attempt.generic_float;
    if (size && ferry_rs_find_word(code, FERRY_PORT_GENERIC_FLOAT)) {
        ferry_text_add(&declared, FERRY_PORT_GENERIC_FLOAT ": Real");
        ferry_text_add(&given, caller ? FERRY_PORT_GENERIC_FLOAT : size == 4 ? "f32" : "f64");
    }
    for (size_t i = 0;
         function->locals->is_generic && i < function->source->template_argument_count; i++) {
        const ferry_cxx_template_argument *argument = &function->source->template_arguments[i];
        const char *name =
            argument->value.kind ? ferry_port_spell(argument->name, FERRY_CASE_UPPER) : NULL;
        if (name && ferry_rs_find_word(code, name)) {
            ferry_text_printf(&declared, "%sconst %s: %s", declared.length ? ", " : "", name,
                              generic_type(function, function, argument));
            ferry_text_printf(&given, "%s%s", given.length ? ", " : "",
                              value_argument(function, caller, argument));
        }
    }
    item->label = declared.length ? ferry_rs_keep(&declared) : NULL;
    return given.length ? ferry_rs_keep(&given) : NULL;
}

ferry_rs *ferry_port_template_value(ferry_port_function *function, const ferry_cxx_node *node)
{
    const char *name = ferry_port_spell(node->template_parameter, FERRY_CASE_UPPER);
    const char *type = ferry_port_type(function, node->type);
    const ferry_cxx_template_argument *own =
        generic_of(function, node->template_parameter, node->value.integer);
    if (own) {
        return ferry_rs_cast(
            ferry_rs_typed(ferry_rs_name(name), generic_type(function, function, own)), type);
    }
    ferry_port_locals *locals = function->locals;
    ferry_rs *value = ferry_port_constant(function, &node->value, node->type);
    const char *text = ferry_rs_text("const %s: %s = %s;", name, type, ferry_rs_print(value));
    for (size_t i = 0; i < locals->template_value_count; i++) {
        if (strcmp(locals->template_values[i].key, name) == 0) {
            return strcmp(locals->template_values[i].let->text, text) == 0
                       ? ferry_rs_typed(ferry_rs_name(name), type)
                       : value;
        }
    }
    /* A bool stays a literal, so that the branch which is not taken is left out. */
    if (node->type->kind == FERRY_CXX_TYPE_BOOL || locals->is_plain || locals->is_generic ||
        ferry_port_item_named(function->unit, NULL, name)) {
        return value;
    }
    *FERRY_RS_APPEND(locals->template_values, locals->template_value_count) =
        (ferry_port_formula){name, ferry_rs_node(FERRY_RS_VERBATIM, text)};
    *FERRY_RS_APPEND(locals->lasting_names, locals->lasting_name_count) = name;
    return ferry_rs_typed(ferry_rs_name(name), type);
}

void ferry_port_place_template_values(ferry_port_function *function)
{
    const char *code = ferry_port_without_comments(ferry_rs_print(function->item->parts[0]));
    for (size_t i = function->locals->template_value_count; i--;) {
        const ferry_port_formula *constant = &function->locals->template_values[i];
        if (ferry_rs_find_word(code, constant->key)) {
            ferry_rs_insert(function->item->parts[0], 0, constant->let);
        }
    }
}
