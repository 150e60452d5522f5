/* The functions of cuda_fp16.h and cuda_bf16.h. */
#include "port/half/operation.h"
#include "port/lower/rules.h"

#include <string.h>

#define APPLY(...) FERRY_PORT_HALF_APPLY(tree, __VA_ARGS__)

static ferry_port_half_row records[] = {{"__half", "Half"},
                                        {"__half2", "Half2"},
                                        {"__nv_bfloat16", "BFloat16"},
                                        {"__nv_bfloat162", "BFloat162"}};

/* Functions that are one operation. */
static ferry_port_half_row plain[] = {
    {"operator+ __hadd __hadd2", "+"},
    {"operator- __hsub __hsub2 __hneg __hneg2", "-"},
    {"operator* __hmul __hmul2", "*"},
    {"operator/ __hdiv __h2div", "/"},
    {"__hadd_rn __hadd2_rn", ".add_rn"},
    {"__hsub_rn __hsub2_rn", ".sub_rn"},
    {"__hmul_rn __hmul2_rn", ".mul_rn"},
    {"__hadd_sat __hadd2_sat", ".add_sat"},
    {"__hsub_sat __hsub2_sat", ".sub_sat"},
    {"__hmul_sat __hmul2_sat", ".mul_sat"},
    {"__hfma __hfma2", ".mul_add"},
    {"__hfma_sat __hfma2_sat", ".mul_add_sat"},
    {"__hfma_relu __hfma2_relu", ".mul_add_relu"},
    {"__hcmadd", ".complex_mul_add"},
    {"__habs __habs2", ".abs"},
    {"__hmin __hmin2", ".min"},
    {"__hmax __hmax2", ".max"},
    {"__hmin_nan __hmin2_nan", ".min_nan"},
    {"__hmax_nan __hmax2_nan", ".max_nan"},
    {"__hisnan", ".is_nan"},
    {"__hisnan2", ".test_nan"},
    {"__hisinf", ".infinity_sign"},
    {"hfloor h2floor", ".floor"},
    {"hceil h2ceil", ".ceil"},
    {"htrunc h2trunc", ".trunc"},
    {"hrint h2rint", ".round_ties_even"},
    {"hsqrt h2sqrt", ".sqrt"},
    {"hrsqrt h2rsqrt", ".rsqrt"},
    {"hrcp h2rcp", ".recip"},
    {"hexp h2exp", ".exp"},
    {"hexp2 h2exp2", ".exp2"},
    {"hexp10 h2exp10", ".exp10"},
    {"hlog h2log", ".ln"},
    {"hlog2 h2log2", ".log2"},
    {"hlog10 h2log10", ".log10"},
    {"hsin h2sin", ".sin"},
    {"hcos h2cos", ".cos"},
    {"htanh h2tanh", ".tanh"},
    {"htanh_approx h2tanh_approx", ".tanh_approx"},
    {"__half_as_ushort __bfloat16_as_ushort", ".to_bits"},
    {"__ushort_as_half __ushort_as_bfloat16", "::from_bits"},
    {"make_half2 make_bfloat162 __halves2half2 __halves2bfloat162", "::new"},
    {"__half2half2 __bfloat162bfloat162", "::splat"},
    {"__lowhigh2highlow", ".swap"},
    {"__floats2half2_rn __floats2bfloat162_rn", "::from_f32s"},
    {"__float22half2_rn __float22bfloat162_rn", "::from_float2"},
    {"__half22float2 __bfloat1622float2", ".to_float2"}};

/* By the middle of a name, as in __hlt, __hlt2, __hblt2 and __hlt2_mask. */
static ferry_port_half_row relations[] = {
    {"eq operator==", "Equal"},  {"ne", "NotEqual"},
    {"lt operator<", "Less"},    {"le operator<=", "LessEqual"},
    {"gt operator>", "Greater"}, {"ge operator>=", "GreaterEqual"},
    {"equ", "EqualOrNan"},       {"neu operator!=", "NotEqualOrNan"},
    {"ltu", "LessOrNan"},        {"leu", "LessEqualOrNan"},
    {"gtu", "GreaterOrNan"},     {"geu", "GreaterEqualOrNan"}};

static ferry_port_half_row operators[] = {{"Equal", "=="},  {"NotEqualOrNan", "!="},
                                          {"Less", "<"},    {"LessEqual", "<="},
                                          {"Greater", ">"}, {"GreaterEqual", ">="}};

static ferry_port_half_row roundings[] = {
    {"_rn", "Nearest"}, {"_rz", "Zero"}, {"_ru", "Up"}, {"_rd", "Down"}};

static ferry_port_half_row limits[] = {{"max", "::MAX"},
                                       {"lowest", "::MIN"},
                                       {"min", "::MIN_POSITIVE"},
                                       {"infinity", "::INFINITY"},
                                       {"epsilon", "::EPSILON"}};

static const char conversions[] = "__float2half __double2half __half2float __float2bfloat16 "
                                  "__double2bfloat16 __bfloat162float";

const char *ferry_port_half_name(const ferry_cxx_decl *record)
{
    return record && record->is_system ? FERRY_PORT_HALF_FIND(records, record->name) : NULL;
}

static bool is_half(const ferry_cxx_type *type)
{
    return ferry_port_half_name(type->decl) != NULL;
}

static bool is_single(const ferry_cxx_type *type)
{
    return is_half(type) && type->size == sizeof(uint16_t);
}

static bool is_raw(const ferry_cxx_type *type)
{
    return type->decl && type->decl->name &&
           ferry_rs_is_among(type->decl->name, "__half_raw __nv_bfloat16_raw");
}

bool ferry_port_half_is_in_headers(const ferry_cxx_decl *function)
{
    const char *file = function->is_system ? function->place.file : NULL;
    return file && (strstr(file, "/cuda_fp16.h") || strstr(file, "/cuda_bf16.h"));
}

static const ferry_cxx_type *single_type(ferry_cxx_tree *tree)
{
    return ferry_cxx_type_scalar(tree, FERRY_CXX_TYPE_FLOAT, sizeof(float), true);
}

static const ferry_cxx_type *bits_type(ferry_cxx_tree *tree, size_t size)
{
    return ferry_cxx_type_scalar(tree, FERRY_CXX_TYPE_INTEGER, size, false);
}

static const char *with_rounding(const char *stem, const ferry_cxx_type *integer, const char *round)
{
    return ferry_rs_text("%s_%c%zu Round::%s", stem, integer->is_signed ? 'i' : 'u',
                         8 * integer->size, round);
}

static ferry_cxx_node *narrow(ferry_cxx_tree *tree, ferry_cxx_node *value, const ferry_cxx_type *to,
                              const char *round)
{
    const ferry_cxx_type *from = value->type;
    bool is_nearest = strcmp(round, "Nearest") == 0;
    if (from->kind == FERRY_CXX_TYPE_FLOAT) {
        return APPLY(from->size == sizeof(double) ? "::from_f64"
                     : is_nearest                 ? "::from_f32"
                                  : ferry_rs_text("::from_f32_rounded Round::%s", round),
                     to, value);
    }
    if (is_nearest && value->value.kind && value->value.integer == (int16_t)value->value.integer &&
        (from->is_signed || value->value.integer >= 0)) {
        return APPLY(
            "::from_f32", to,
            ferry_port_half_cast(tree, FERRY_CXX_CAST_INTEGER_TO_FLOAT, single_type(tree), value));
    }
    if (from->size < sizeof(int32_t)) {
        from = ferry_cxx_type_scalar(tree, FERRY_CXX_TYPE_INTEGER, sizeof(int32_t), true);
        value = ferry_port_half_cast(tree, FERRY_CXX_CAST_INTEGER, from, value);
    }
    return APPLY(with_rounding("::from", from, round), to, value);
}

/* NULL if there is no such conversion. With no `round`, it rounds as a cast does. */
static ferry_cxx_node *convert(ferry_cxx_tree *tree, ferry_cxx_node *value,
                               const ferry_cxx_type *to, const char *round)
{
    value = ferry_port_half_value(tree, value);
    if (is_raw(value->type) && is_single(to)) {
        bool is_list = value->kind == FERRY_CXX_LIST && value->count;
        return APPLY("::from_bits", to,
                     is_list ? value->children[0] : ferry_port_half_part(tree, value, 0));
    }
    if (is_single(value->type) && is_raw(to)) {
        ferry_cxx_node *bits = APPLY(".to_bits", bits_type(tree, to->size), value);
        return ferry_port_half_list(tree, to, &bits, 1);
    }
    if (is_single(value->type) && to->kind == FERRY_CXX_TYPE_INTEGER) {
        return APPLY(with_rounding(".to", to, round ? round : "Zero"), to, value);
    }
    if (is_single(value->type) && to->kind == FERRY_CXX_TYPE_BOOL) {
        return APPLY("!=", to, value,
                     ferry_port_half_operation(tree, "::ZERO", value->type, NULL, 0));
    }
    if (is_single(value->type) && value->type->plain != to->plain) {
        value = APPLY(".to_f32", single_type(tree), value);
    }
    if (value->type->plain == to->plain) {
        return value;
    }
    return ferry_port_is_arithmetic(value->type) && is_single(to)
               ? narrow(tree, value, to, round ? round : "Nearest")
               : NULL;
}

/* The rewrites. Each gives NULL for a call that is not of its kind. */

static ferry_cxx_node *as_operation(ferry_cxx_tree *tree, const ferry_cxx_node *call)
{
    const char *rust = call->kind == FERRY_CXX_CONSTRUCT && call->count == 2
                           ? "::new"
                           : FERRY_PORT_HALF_FIND(plain, call->decl->name);
    return rust ? ferry_port_half_operation(tree, rust, call->type, call->children, call->count)
                : NULL;
}

static ferry_cxx_node *as_comparison(ferry_cxx_tree *tree, const ferry_cxx_node *call)
{
    const char *name = call->decl->name;
    name += ferry_starts_with(name, "__hb")  ? strlen("__hb")
            : ferry_starts_with(name, "__h") ? strlen("__h")
                                             : 0;
    const char *relation =
        FERRY_PORT_HALF_FIND(relations, ferry_rs_text("%.*s", (int)strcspn(name, "2"), name));
    if (!relation || call->count != 2) {
        return NULL;
    }
    bool of_singles = is_single(call->children[0]->type);
    const char *method = of_singles                                ? "is"
                         : call->type->kind == FERRY_CXX_TYPE_BOOL ? "both"
                         : is_half(call->type)                     ? "test"
                                                                   : "mask";
    const char *rust = of_singles ? FERRY_PORT_HALF_FIND(operators, relation) : NULL;
    return APPLY(rust ? rust : ferry_rs_text(".%s Relation::%s", method, relation), call->type,
                 call->children[0], call->children[1]);
}

static const ferry_cxx_type *part_type(const ferry_cxx_type *type)
{
    return is_single(type) ? type : type->decl->members[0]->type;
}

/* A number for each part of `type`. */
static ferry_cxx_node *spread(ferry_cxx_tree *tree, ferry_cxx_node *value,
                              const ferry_cxx_type *type)
{
    value = convert(tree, value, part_type(type), NULL);
    return is_single(type) ? value : APPLY("::splat", type, value);
}

static ferry_cxx_node *as_assignment(ferry_cxx_tree *tree, const ferry_cxx_node *call)
{
    const char *name = call->decl->name, *updated_by = ferry_port_half_updated_by(call);
    ferry_cxx_node *target = call->children[0], *value = NULL;
    if (updated_by) {
        return ferry_port_half_update(tree, target,
                                      APPLY(FERRY_PORT_HALF_FIND(plain, updated_by), target->type,
                                            ferry_cxx_node_copy(tree, target), call->children[1]));
    }
    if (ferry_same_text(name, "operator=")) {
        value = convert(tree, call->children[1], target->type, NULL);
    } else if (ferry_rs_is_among(name, "__stwb __stcg __stcs __stwt")) {
        value = ferry_port_half_value(tree, call->children[1]);
        target = ferry_cxx_node_new(tree, FERRY_CXX_UNARY, value->type, 1);
        target->op = FERRY_CXX_OP_DEREFERENCE;
        target->children[0] = call->children[0];
        target->is_lvalue = true;
        target->place = call->place;
    } else if (ferry_rs_is_among(name, "operator++ operator--") && call->count == 1 &&
               !ferry_port_has_effects(target)) {
        ferry_cxx_node *one = ferry_cxx_node_new(tree, FERRY_CXX_LITERAL, single_type(tree), 0);
        one->value = (ferry_cxx_value){FERRY_CXX_VALUE_FLOAT, .real = 1};
        one->text = "1.0f";
        one->place = call->place;
        value = APPLY(name + strlen("operator+"), target->type, ferry_cxx_node_copy(tree, target),
                      spread(tree, one, target->type));
    }
    return ferry_port_half_assign(tree, target, value);
}

/* __low2float, __high2half2, __lows2half2 and their kin. */
static ferry_cxx_node *as_parts(ferry_cxx_tree *tree, const ferry_cxx_node *call)
{
    const char *name = call->decl->name;
    bool is_high = ferry_starts_with(name, "__high");
    if (!is_high && !ferry_starts_with(name, "__low2") && !ferry_starts_with(name, "__lows2")) {
        return NULL;
    }
    ferry_cxx_node *first = ferry_port_half_part(tree, call->children[0], is_high);
    if (call->count == 2) {
        return APPLY("::new", call->type, first,
                     ferry_port_half_part(tree, call->children[1], is_high));
    }
    return is_half(call->type) ? spread(tree, first, call->type)
                               : convert(tree, first, call->type, NULL);
}

static ferry_cxx_node *as_conversion(ferry_cxx_tree *tree, const ferry_cxx_node *call)
{
    const char *name = call->decl->name;
    const char *round = FERRY_PORT_HALF_FIND(roundings, strrchr(name, '_'));
    ferry_cxx_node *first = call->children[0];
    const ferry_cxx_type *bits = bits_type(tree, sizeof(uint16_t));
    if (call->count != 1) {
        return NULL;
    }
    if (ferry_rs_is_among(name, "__float2half2_rn __float2bfloat162_rn")) {
        return spread(tree, first, call->type);
    }
    if (ferry_rs_is_among(name, "__half_as_short __bfloat16_as_short")) {
        return ferry_port_half_cast(tree, FERRY_CXX_CAST_INTEGER, call->type,
                                    APPLY(".to_bits", bits, first));
    }
    if (ferry_rs_is_among(name, "__short_as_half __short_as_bfloat16")) {
        return APPLY("::from_bits", call->type,
                     ferry_port_half_cast(tree, FERRY_CXX_CAST_INTEGER, bits, first));
    }
    bool converts = call->kind == FERRY_CXX_CONSTRUCT || ferry_starts_with(name, "operator ") ||
                    round || ferry_rs_is_among(name, conversions) ||
                    ferry_same_text(name, "operator+");
    return converts ? convert(tree, first, call->type, round) : NULL;
}

ferry_cxx_node *ferry_port_half_rewrite_limit(ferry_cxx_tree *tree, const ferry_cxx_node *call)
{
    const char *rust = FERRY_PORT_HALF_FIND(limits, call->decl->name);
    const char *qualified = call->decl->qualified;
    bool is_limit =
        rust && is_single(call->type) && qualified && ferry_starts_with(qualified, "cuda::");
    return is_limit ? ferry_port_half_operation(tree, rust, call->type, NULL, 0) : NULL;
}

ferry_cxx_node *ferry_port_half_rewrite_call(ferry_cxx_tree *tree, const ferry_cxx_node *call)
{
    static ferry_cxx_node *(*const rewrites[])(ferry_cxx_tree *, const ferry_cxx_node *) = {
        as_conversion, as_operation, as_parts, as_comparison, as_assignment};
    ferry_cxx_node *made = NULL;
    for (size_t i = 0; !made && i < FERRY_COUNT_OF(rewrites); i++) {
        made = rewrites[i](tree, call);
    }
    return made;
}
