/* Leaves out the conversions that C++'s promotions add, where they change no bits.
 *
 *   (a as i32).min(b as i32) as i16      a.min(b), for two i16s
 *   (a as i32 - b as i32) as u16         (a - b) as u16
 *   byte as i32 == 7                     byte == 7
 *   i as u32 == j as u32                 i == j
 *   *dt * x                              dt * x, for a `dt: &f64` */
#include "port/rust/passes.h"

static bool is_integer_cast(const ferry_rs *node)
{
    return node->kind == FERRY_RS_CAST && ferry_rs_is_integer_type(node->type) &&
           ferry_rs_is_integer_type(node->parts[0]->type);
}

/* Whether it is a cast to a wider type that has all the values of the narrower. */
static bool widens(const ferry_rs *node)
{
    const char *from = is_integer_cast(node) ? node->parts[0]->type : NULL;
    return from && ferry_rs_bits(node->type) > ferry_rs_bits(from) &&
           (node->type[0] == 'i' || from[0] == 'u');
}

static bool keeps_value(const ferry_rs *node)
{
    return widens(node) ||
           (is_integer_cast(node) && node->parts[0]->is_natural && ferry_rs_bits(node->type) >= 32);
}

/* Whether both operands are casts from one type. */
static bool casts_both(const ferry_rs *node)
{
    return node->count == 2 && is_integer_cast(node->parts[0]) && is_integer_cast(node->parts[1]) &&
           ferry_same_text(node->parts[0]->parts[0]->type, node->parts[1]->parts[0]->type);
}

static void drop_operands_casts(ferry_rs *node)
{
    node->parts[0] = node->parts[0]->parts[0];
    node->parts[1] = node->parts[1]->parts[0];
}

static void narrow_comparison(ferry_rs *node)
{
    const ferry_rs *left = node->parts[0];
    bool keeps_bits = ferry_rs_is_among(node->text, "== !=") &&
                      ferry_rs_bits(left->type) >= ferry_rs_bits(left->parts[0]->type);
    if (keeps_bits || (keeps_value(left) && keeps_value(node->parts[1]))) {
        drop_operands_casts(node);
    }
}

/* Clippy objects to an order against a type's least or greatest value. */
static void narrow_against_number(ferry_rs *node)
{
    ferry_rs *value = node->parts[0]->parts[0];
    int64_t number;
    if (ferry_rs_is_integer(node->parts[1], &number) &&
        number > -(int64_t)ferry_rs_is_among(node->text, "== !=") && number < INT8_MAX) {
        node->parts[0] = value;
        node->parts[1] = ferry_rs_cast(node->parts[1], value->type);
    }
}

/* Whether each value that it may choose is one of that type, which is only widened. With `apply` it
 * leaves them in that type. */
static bool narrow_choice(ferry_rs *node, const char *type, bool apply)
{
    if (widens(node) && ferry_same_text(node->parts[0]->type, type)) {
        if (apply) {
            ferry_rs_replace(node, node->parts[0]);
        }
        return true;
    }
    bool is_choice =
        (node->kind == FERRY_RS_IF && node->count == 3) ||
        (node->kind == FERRY_RS_BLOCK && node->yields && node->count == 1 && !node->label);
    for (size_t i = node->kind == FERRY_RS_IF; is_choice && i < node->count; i++) {
        is_choice = narrow_choice(node->parts[i], type, apply);
    }
    node->type = apply ? type : node->type;
    return is_choice;
}

static void narrow_cast(ferry_rs *node)
{
    ferry_rs *value = node->parts[0];
    const char *own = casts_both(value) ? value->parts[0]->parts[0]->type : NULL;
    bool selects = value->kind == FERRY_RS_METHOD && ferry_rs_is_among(value->text, "min max");
    bool wraps = value->kind == FERRY_RS_BINARY && ferry_rs_is_among(value->text, "+ - * & | ^");
    if (own && widens(value->parts[0]) &&
        (selects || (wraps && ferry_rs_bits(node->type) <= ferry_rs_bits(own)))) {
        drop_operands_casts(value);
        value->type = own;
        value->is_natural = false;
    } else if (value->kind == FERRY_RS_IF && narrow_choice(value, node->type, false)) {
        narrow_choice(value, node->type, true);
    } else if (is_integer_cast(value)) {
        value = widens(value) ? value->parts[0] : value;
    } else {
        return;
    }
    ferry_rs_replace(node, ferry_rs_cast(value, node->type));
}

static bool makes_float(const ferry_rs *node)
{
    return (node->kind == FERRY_RS_CAST && ferry_rs_is_float_type(node->type)) ||
           ferry_rs_is(node, FERRY_RS_CALL, "f64::from");
}

void ferry_rs_narrow_casts(ferry_rs *node)
{
    for (size_t i = 0; i < node->count; i++) {
        ferry_rs_narrow_casts(node->parts[i]);
    }
    if (ferry_rs_is_comparison(node) && casts_both(node)) {
        narrow_comparison(node);
    } else if (ferry_rs_is_comparison(node) && widens(node->parts[0])) {
        narrow_against_number(node);
    } else if (is_integer_cast(node)) {
        narrow_cast(node);
    } else if (makes_float(node) && widens(node->parts[0])) {
        node->parts[0] = node->parts[0]->parts[0];
    }
}

static bool reads_float_parameter(const ferry_rs *function, const ferry_rs *node)
{
    bool found = false;
    for (size_t i = 1; ferry_rs_is(node, FERRY_RS_UNARY, "*") && i < function->count; i++) {
        const ferry_rs *parameter = function->parts[i];
        found |= ferry_rs_is(node->parts[0], FERRY_RS_NAME, parameter->text) &&
                 ferry_rs_is_among(parameter->type, "&f32 &f64");
    }
    return found;
}

static void drop_stars(const ferry_rs *function, ferry_rs *node)
{
    bool computes = (node->kind == FERRY_RS_BINARY && ferry_rs_is_among(node->text, "+ - * /")) ||
                    ferry_rs_is(node, FERRY_RS_UNARY, "-");
    for (size_t i = 0; i < node->count; i++) {
        ferry_rs *part = node->parts[i];
        if (computes && reads_float_parameter(function, part)) {
            node->parts[i] = ferry_rs_typed(part->parts[0], ferry_rs_text("&%s", node->type));
        } else {
            drop_stars(function, part);
        }
    }
}

void ferry_rs_drop_stars(ferry_rs *function)
{
    drop_stars(function, function->parts[0]);
}
