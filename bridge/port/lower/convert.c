/* C++'s conversions between numbers. */
#include "port/lower/rules.h"

#include <stdlib.h>
#include <string.h>

static bool is_generic(const char *type)
{
    return ferry_same_text(type, FERRY_PORT_GENERIC_FLOAT);
}

/* The value before a conversion that loses nothing, or NULL. */
static ferry_rs *before_from(ferry_rs *value, const char *type)
{
    bool converts =
        value->kind == FERRY_RS_CAST || (value->kind == FERRY_RS_CALL && value->count == 1 &&
                                         ferry_ends_with(value->text, "::from"));
    return converts && ferry_same_text(value->parts[0]->type, type) ? value->parts[0] : NULL;
}

ferry_rs *ferry_port_as_bool(ferry_rs *value)
{
    if (value->kind == FERRY_RS_BINARY && ferry_rs_is_among(value->text, "& | ^")) {
        ferry_rs *left = ferry_port_as_bool(value->parts[0]);
        ferry_rs *right = ferry_port_as_bool(value->parts[1]);
        return left && right ? ferry_rs_binary(left, value->text, right) : NULL;
    }
    return before_from(value, "bool");
}

/* `From` cannot be called in a constant. */
static ferry_rs *widen(const ferry_port_function *function, ferry_rs *value, const char *type)
{
    if (function->locals->is_constant) {
        return ferry_rs_cast(value, type);
    }
    return ferry_rs_typed(ferry_rs_call(ferry_rs_text("%s::from", type), value), type);
}

/* The literal in `value`, which may have a minus, or NULL. */
static const ferry_rs *float_literal(const ferry_rs *value, double *number)
{
    bool negative = ferry_rs_is(value, FERRY_RS_UNARY, "-");
    value = negative ? value->parts[0] : value;
    if (value->kind != FERRY_RS_LITERAL || !ferry_rs_is_float_type(value->type)) {
        return NULL;
    }
    *number =
        ferry_rs_bits(value->type) == 32 ? strtof(value->text, NULL) : strtod(value->text, NULL);
    *number = negative ? -*number : *number;
    return value;
}

/* Only what means the same for f32 and f64 can be said of T. */
static ferry_rs *to_generic(ferry_port_function *function, ferry_rs *value)
{
    if (!ferry_same_text(value->type, "f64") && ferry_rs_bits(value->type) > 32) {
        return ferry_port_refuse(function, NULL, "a generic conversion from %s", value->type);
    }
    ferry_cxx_tree *tree = function->tree;
    size_t size = function->unit->attempt.generic_float;
    function->unit->attempt.generic_float = 0;
    const ferry_cxx_type *wide = ferry_cxx_type_scalar(tree, FERRY_CXX_TYPE_FLOAT, 8, true);
    value = ferry_port_convert(function, value, wide, wide);
    function->unit->attempt.generic_float = size;
    ferry_rs *call = ferry_rs_call(FERRY_PORT_GENERIC_FLOAT "::of", value);
    call->is_pure = true;
    return ferry_rs_typed(call, FERRY_PORT_GENERIC_FLOAT);
}

static ferry_rs *to_float(ferry_port_function *function, ferry_rs *value, const char *type)
{
    if (is_generic(type)) {
        return to_generic(function, value);
    }
    bool is_single = ferry_rs_bits(type) == 32;
    int64_t integer;
    double real;
    if (ferry_rs_is_integer(value, &integer)) {
        return ferry_port_float(is_single ? (float)integer : (double)integer, type, NULL);
    }
    const ferry_rs *literal = float_literal(value, &real);
    if (literal && is_single) {
        return ferry_port_float((float)real, type, literal->text);
    }
    if (literal && real == strtod(ferry_rs_print(value), NULL)) {
        return ferry_port_float(real, type, literal->text);
    }
    if (is_single && before_from(value, "f32") && ferry_rs_is_float_type(value->type)) {
        return value->parts[0];
    }
    if (ferry_same_text(value->type, "bool")) {
        return widen(function, function->locals->is_constant ? ferry_rs_cast(value, "u8") : value,
                     type);
    }
    if (literal) {
        value = ferry_rs_copy(value);
        (value->count ? value->parts[0] : value)->is_typed = true;
    }
    return !is_single && ferry_rs_bits(value->type) <= 32 ? widen(function, value, type)
                                                          : ferry_rs_cast(value, type);
}

/* `as` makes a NaN 0, which the GPU does only from f32 to 32 bits. Narrower integers are cut from
 * one of 32 bits. */
static ferry_rs *float_to_integer(ferry_port_function *function, ferry_rs *value, const char *type)
{
    const char *wide = ferry_rs_bits(type) < 32 ? ferry_rs_text("%c32", type[0]) : type;
    double real;
    if (float_literal(value, &real) && real > -1e9 && real < 1e9 && (real >= 0 || type[0] == 'i')) {
        return ferry_rs_cast(ferry_rs_integer((int64_t)real, wide), type);
    }
    if (function->locals->is_constant || ferry_rs_bits(wide) > 64 ||
        (ferry_rs_bits(value->type) == 32 && ferry_rs_bits(wide) == 32)) {
        return ferry_rs_cast(ferry_rs_cast(value, wide), type);
    }
    ferry_rs *call =
        ferry_rs_method(value, ferry_rs_text("to_%s", wide), ferry_rs_name("Round::Zero"));
    call->is_pure = true;
    return ferry_rs_cast(ferry_rs_typed(call, wide), type);
}

static ferry_rs *to_bool(ferry_port_function *function, ferry_rs *value, const ferry_cxx_type *from)
{
    int64_t integer;
    if (ferry_rs_is_integer(value, &integer)) {
        return ferry_rs_literal(integer ? "true" : "false", "bool");
    }
    ferry_rs *truth = ferry_port_as_bool(value);
    return truth ? truth : ferry_rs_binary(value, "!=", ferry_port_zero(function, from));
}

ferry_rs *ferry_port_convert(ferry_port_function *function, ferry_rs *value,
                             const ferry_cxx_type *from, const ferry_cxx_type *to)
{
    if (!ferry_port_is_arithmetic(to) || ferry_port_has_failed(function)) {
        return value;
    }
    const char *type = ferry_port_type(function, to);
    value->type = value->type ? value->type : ferry_port_type(function, from);
    if (strcmp(value->type, type) == 0) {
        return value;
    }
    if (to->kind == FERRY_CXX_TYPE_BOOL) {
        return to_bool(function, value, from);
    }
    if (is_generic(value->type)) {
        return ferry_port_refuse(function, NULL, "a generic conversion to %s", type);
    }
    if (to->kind == FERRY_CXX_TYPE_FLOAT) {
        return to_float(function, value, type);
    }
    if (ferry_rs_is_float_type(value->type)) {
        return float_to_integer(function, value, type);
    }
    if (value->kind == FERRY_RS_LITERAL && strcmp(value->type, "bool") == 0) {
        return ferry_rs_integer(value->text[0] == 't', type);
    }
    ferry_rs *truth = strcmp(value->type, "bool") == 0 ? value : before_from(value, "bool");
    if (truth) {
        return widen(function, truth, type);
    }
    bool is_letter = value->kind == FERRY_RS_CAST &&
                     ferry_starts_with(value->parts[0]->text ? value->parts[0]->text : "", "b'");
    return ferry_rs_cast(is_letter ? value->parts[0] : value, type);
}

/* Whether it is written with no name, as -1 and ~0 are. */
static bool is_bare_number(const ferry_cxx_node *node)
{
    return !node->expansion && !node->template_parameter &&
           (node->kind == FERRY_CXX_LITERAL ||
            (node->kind == FERRY_CXX_UNARY && is_bare_number(node->children[0])));
}

static ferry_rs *same_bits(ferry_rs *value, const char *type)
{
    if (ferry_same_text(value->type, type)) {
        return value;
    }
    const char *word = ferry_rs_text("u%u", ferry_rs_bits(type));
    if (ferry_rs_is_float_type(value->type)) {
        value = ferry_rs_typed(ferry_rs_method(value, "to_bits"), word);
        value->is_pure = true;
    }
    if (ferry_rs_is_float_type(type)) {
        value = ferry_rs_typed(
            ferry_rs_call(ferry_rs_text("%s::from_bits", type), ferry_rs_cast(value, word)), type);
        value->is_pure = true;
    }
    return ferry_rs_cast(value, type);
}

ferry_rs *ferry_port_cast(ferry_port_function *function, ferry_cxx_node *node)
{
    ferry_cxx_node *operand = node->children[0];
    switch (node->cast) {
    case FERRY_CXX_CAST_LOAD:
    case FERRY_CXX_CAST_NO_OP:
        return ferry_port_value(function, operand);
    case FERRY_CXX_CAST_INTEGER:
    case FERRY_CXX_CAST_FLOAT:
    case FERRY_CXX_CAST_INTEGER_TO_FLOAT:
    case FERRY_CXX_CAST_FLOAT_TO_INTEGER:
    case FERRY_CXX_CAST_TO_BOOL:
        if (!ferry_port_is_arithmetic(operand->type)) {
            break;
        }
        if (node->cast == FERRY_CXX_CAST_INTEGER && node->value.kind && is_bare_number(operand) &&
            (node->value.integer != operand->value.integer || operand->value.integer < 0) &&
            node->type->size <= 8 && !function->locals->stand_in_count) {
            return ferry_port_constant(function, &node->value, node->type);
        }
        return ferry_port_convert(function, ferry_port_value(function, operand), operand->type,
                                  node->type);
    case FERRY_CXX_CAST_BITS:
        if (operand->is_lvalue || !ferry_port_is_arithmetic(node->type) ||
            node->type->kind == FERRY_CXX_TYPE_BOOL || function->unit->attempt.generic_float) {
            break;
        }
        return same_bits(ferry_port_value(function, operand),
                         ferry_port_type(function, node->type));
    case FERRY_CXX_CAST_NULL_TO_POINTER:
        return ferry_port_zero(function, node->type);
    default:
        break;
    }
    return ferry_port_refuse(function, node, "a cast from `%s` to `%s`", operand->type->spelling,
                             node->type->spelling);
}
