/* The tables of CUDA's maths functions and intrinsics. */
#include "port/lower/library.h"

#include "port/external/external.h"
#include "port/half/half.h"
#include "port/lower/rules.h"

#include <math.h>
#include <string.h>

/* Methods of Real that have the C name. Each is also known with an `f` at the end. */
static const char same_name[] =
    "copysign fdim remainder nextafter floor ceil trunc round sqrt rsqrt cbrt rcbrt hypot rhypot "
    "norm3d rnorm3d norm4d rnorm4d exp exp2 exp10 log2 log10 logb sin cos tan sinpi cospi asin "
    "acos "
    "atan atan2 sinh cosh tanh asinh acosh atanh erf erfc erfcx erfinv erfcinv normcdf normcdfinv "
    "tgamma lgamma j0 j1 y0 y1 cyl_bessel_i0 cyl_bessel_i1";

/* How a call is written. In `rust`, a digit is that argument, and steps are parted by spaces: each
 * is applied to the result so far, which starts as the first argument.
 *   .name(1)  a method     name(0)  a function     :type  a cast     =type  its type is that */
typedef struct {
    const char *names;
    const char *rust;
    bool is_real; /* the arguments are converted to one float type, and `f` may end the name */
} function_form;

static const function_form forms[] = {
    {"fabs", ".abs()", true},
    {"fmin", ".min(1)", true},
    {"fmax", ".max(1)", true},
    {"fma", ".mul_add(1,2)", true},
    {"rint nearbyint", ".round_ties_even()", true},
    {"pow", ".powf(1)", true},
    {"expm1", ".exp_m1()", true},
    {"log", ".ln()", true},
    {"log1p", ".ln_1p()", true},
    {"isnan __isnan", ".is_nan() =bool", true},
    {"isinf __isinf", ".is_infinite() =bool", true},
    {"isfinite __finite", ".is_finite() =bool", true},
    {"signbit __signbit", ".is_sign_negative() =bool", true},
    {"ilogb", ".ilogb() =i32", true},
    {"lround llround", ".round() .to_i64(Round::Zero) =i64", true},
    {"lrint llrint", ".to_i64(Round::Nearest) =i64", true},
    {"ldexp ldexpf scalbn scalbnf", ".ldexp(1)", false},
    {"powi powif", ".powi(1)", false},
    {"__sinf", "fast::sin(0)", false},
    {"__cosf", "fast::cos(0)", false},
    {"__tanf", "fast::tan(0)", false},
    {"__expf", "fast::exp(0)", false},
    {"__exp10f", "fast::exp10(0)", false},
    {"__logf", "fast::ln(0)", false},
    {"__log2f", "fast::log2(0)", false},
    {"__log10f", "fast::log10(0)", false},
    {"__powf", "fast::powf(0,1)", false},
    {"__fdividef", "fast::divide(0,1)", false},
    {"__saturatef", "fast::saturate(0)", false},
    {"__frsqrt_rn", "fast::rsqrt_nearest(0)", false},
    {"__float_as_int __float_as_uint", ".to_bits() =u32", false},
    {"__double_as_longlong", ".to_bits() =u64", false},
    {"__double2hiint", ".to_bits() =u64 >>32", false},
    {"__double2loint", ".to_bits() =u64", false},
    {"__int_as_float __uint_as_float", ":u32 f32::from_bits(0) =f32", false},
    {"__longlong_as_double", ":u64 f64::from_bits(0) =f64", false},
    {"__popc __popcll __builtin_popcount __builtin_popcountll", ".count_ones() =u32", false},
    {"__clz __clzll __builtin_clz __builtin_clzll", ".leading_zeros() =u32", false},
    {"__builtin_ctz __builtin_ctzll", ".trailing_zeros() =u32", false},
    {"__brev __brevll", ".reverse_bits()", false},
    {"__dp4a", "packed::dp4a(0,1,2)", false},
    {"__dp2a_lo", "packed::dp2a_lo(0,1,2)", false},
    {"__dp2a_hi", "packed::dp2a_hi(0,1,2)", false},
    {"labs llabs", ".wrapping_abs()", false},
    {"__builtin_expect", "", false}};

/* Functions of libdevice with no form in the prelude. They are declared under their own names. */
static const char declared[] =
    "__ffs __ffsll __mulhi __umulhi __mul64hi __umul64hi __mul24 __umul24 __byte_perm __sad __usad "
    "__hadd __rhadd __uhadd __urhadd __hiloint2double jn jnf yn ynf";

/* Those that neither has: the name, and the rest of a Rust function. */
static const char *const defined[][2] = {
    {"__funnelshift_l", "(lo: u32, hi: u32, shift: u32) -> u32 {\n(((u64::from(hi) << 32) | "
                        "u64::from(lo)) << (shift & 31) >> 32) as u32"},
    {"__funnelshift_lc", "(lo: u32, hi: u32, shift: u32) -> u32 {\n(((u64::from(hi) << 32) | "
                         "u64::from(lo)) << shift.min(32) >> 32) as u32"},
    {"__funnelshift_r", "(lo: u32, hi: u32, shift: u32) -> u32 {\n(((u64::from(hi) << 32) | "
                        "u64::from(lo)) >> (shift & 31)) as u32"},
    {"__funnelshift_rc", "(lo: u32, hi: u32, shift: u32) -> u32 {\n(((u64::from(hi) << 32) | "
                         "u64::from(lo)) >> shift.min(32)) as u32"}};

/* Those with a rounding: the stem, which `_rn`, `_rz`, `_ru` or `_rd` follows. */
static const function_form rounded_forms[] = {
    {"__fadd __dadd", ".add_rounded(1,R)", false},
    {"__fsub __dsub", ".sub_rounded(1,R)", false},
    {"__fmul __dmul", ".mul_rounded(1,R)", false},
    {"__fdiv __ddiv", ".div_rounded(1,R)", false},
    {"__fmaf __fma", ".mul_add_rounded(1,2,R)", false},
    {"__frcp __drcp", ".recip_rounded(R)", false},
    {"__fsqrt __dsqrt", ".sqrt_rounded(R)", false},
    {"__float2int __double2int", ".to_i32(R) =i32", false},
    {"__float2uint __double2uint", ".to_u32(R) =u32", false},
    {"__float2ll __double2ll", ".to_i64(R) =i64", false},
    {"__float2ull __double2ull", ".to_u64(R) =u64", false},
    {"__double2float", ".to_f32(R) =f32", false},
    {"__int2float __uint2float __ll2float", ":i64 f32::from_i64(0,R) =f32", false},
    {"__int2double __uint2double __ll2double", ":i64 f64::from_i64(0,R) =f64", false},
    {"__ull2float", "f32::from_u64(0,R) =f32", false},
    {"__ull2double", "f64::from_u64(0,R) =f64", false}};

static const char *const roundings[][2] = {{"_rn", "Round::Nearest"},
                                           {"_rz", "Round::Zero"},
                                           {"_ru", "Round::Up"},
                                           {"_rd", "Round::Down"}};

/* Those that also store results: the method that gives them all as a pair. */
static const char *const paired[][2] = {
    {"sincos sincosf", "sin_cos"},  {"sincospi sincospif", "sincospi"},
    {"__sincosf", "fast::sin_cos"}, {"frexp frexpf", "frexp"},
    {"modf modff", "modf"},         {"remquo remquof", "remquo"}};

static const char extremes[] = "min max umin umax llmin llmax ullmin ullmax";

static bool is_listed(const char *name, const char *list, bool may_end_in_f)
{
    char stem[64];
    size_t length = strlen(name);
    if (ferry_rs_is_among(name, list)) {
        return true;
    }
    if (!may_end_in_f || length < 2 || length > sizeof stem || name[length - 1] != 'f') {
        return false;
    }
    memcpy(stem, name, length - 1);
    stem[length - 1] = '\0';
    return ferry_rs_is_among(stem, list);
}

static const function_form *form_of(const char *name)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(forms); i++) {
        if (is_listed(name, forms[i].names, forms[i].is_real)) {
            return &forms[i];
        }
    }
    return NULL;
}

static const function_form *rounded_form_of(const char *name, const char **rounding)
{
    for (size_t k = 0; k < FERRY_COUNT_OF(roundings); k++) {
        for (size_t i = 0;
             ferry_ends_with(name, roundings[k][0]) && i < FERRY_COUNT_OF(rounded_forms); i++) {
            if (ferry_rs_is_among(ferry_rs_text("%.*s", (int)strlen(name) - 3, name),
                                  rounded_forms[i].names)) {
                *rounding = roundings[k][1];
                return &rounded_forms[i];
            }
        }
    }
    return NULL;
}

static const char *definition_of(const char *name)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(defined); i++) {
        if (strcmp(name, defined[i][0]) == 0) {
            return defined[i][1];
        }
    }
    return NULL;
}

static bool makes_vector(const ferry_cxx_decl *function)
{
    const ferry_cxx_decl *record =
        function->role == FERRY_CXX_FUNCTION_CONSTRUCTOR ? function->parent : function->type->decl;
    return record && record->kind == FERRY_CXX_DECL_RECORD &&
           (ferry_starts_with(function->name, "make_") || strcmp(function->name, "dim3") == 0) &&
           record->member_count == function->member_count;
}

/* A function of the program's own that has no body here is not the library's, whatever its name. */
static const char *library_name(const ferry_cxx_decl *function)
{
    bool is_foreign = function->qualified && (strstr(function->qualified, "cooperative_groups") ||
                                              ferry_starts_with(function->qualified, "cub::"));
    if (!function->name || is_foreign || !(function->is_system || function->is_implicit)) {
        return "";
    }
    /* The C++ library spells fabs as __builtin_fabs. */
    const char *bare = function->name +
                       (ferry_starts_with(function->name, "__builtin_") ? strlen("__builtin_") : 0);
    return is_listed(bare, same_name, true) || form_of(bare) ||
                   ferry_rs_is_among(bare, "fmod fmodf abs")
               ? bare
               : function->name;
}

bool ferry_port_library_is_pure(const ferry_cxx_decl *function)
{
    const char *name = library_name(function), *rounding;
    return *name &&
           (is_listed(name, same_name, true) || form_of(name) || rounded_form_of(name, &rounding) ||
            ferry_rs_is_among(name, declared) || definition_of(name) ||
            ferry_rs_is_among(name, extremes) || makes_vector(function) ||
            ferry_port_half_is_operation(function) ||
            ferry_rs_is_among(
                name,
                "nan nanf abs fmod fmodf fdividef move forward __ldg lowest epsilon infinity"));
}

bool ferry_port_is_library_call(const ferry_cxx_node *call)
{
    const ferry_cxx_decl *callee = call->decl;
    const char *name = library_name(callee);
    if (!callee->body || !*name) {
        return !callee->body;
    }
    bool takes_numbers = ferry_port_is_arithmetic(call->type);
    for (size_t i = 0; i < call->count; i++) {
        takes_numbers &= ferry_port_is_arithmetic(call->children[i]->type);
    }
    bool is_known =
        call->count ? ferry_port_library_is_pure(callee) : call->value.kind != FERRY_CXX_VALUE_NONE;
    return makes_vector(callee) || (takes_numbers && is_known) ||
           (ferry_rs_is_among(name, "move forward") && call->count == 1);
}

bool ferry_port_library_has_method(const char *name)
{
    static const char others[] = "mul_add round_ties_even powf powi exp_m1 ln ln_1p ilogb ldexp "
                                 "sin_cos sincospi frexp modf remquo stride";
    return strcmp(name, "copysign") != 0 &&
           (ferry_rs_is_among(name, same_name) || ferry_rs_is_among(name, others));
}

static ferry_rs *pure(ferry_rs *call, const char *type)
{
    call->is_pure = true;
    return ferry_rs_typed(call, type);
}

/* The arguments, as a TUPLE. With a `type`, each is converted to it. */
static ferry_rs *arguments_of(ferry_port_function *function, ferry_cxx_node *call, size_t count,
                              const ferry_cxx_type *type)
{
    ferry_rs *list = ferry_rs_node(FERRY_RS_TUPLE, NULL);
    for (size_t i = 0; i < count; i++) {
        size_t mark = function->block->count;
        ferry_rs *value = ferry_port_value(function, call->children[i]);
        value = type ? ferry_port_convert(function, value, call->children[i]->type, type) : value;
        ferry_port_add_operand(function, list, mark, value);
    }
    return list;
}

/* The type in which a maths function computes: double, unless all its arguments are floats. */
static const ferry_cxx_type *real_type(const ferry_port_function *function,
                                       const ferry_cxx_node *call)
{
    size_t size = 4;
    for (size_t i = 0; i < call->count; i++) {
        const ferry_cxx_type *type = call->children[i]->type;
        size = type->kind == FERRY_CXX_TYPE_FLOAT && type->size == 4 ? size : 8;
    }
    return ferry_cxx_type_scalar(function->tree, FERRY_CXX_TYPE_FLOAT, size, true);
}

static ferry_rs *apply_step(const char *step, ferry_rs *value, const ferry_rs *arguments,
                            const char *rounding)
{
    if (*step == '=' || *step == ':') {
        return *step == '=' ? ferry_rs_typed(value, step + 1) : ferry_rs_cast(value, step + 1);
    }
    if (*step == '>') {
        return ferry_rs_binary(value, ">>", ferry_rs_literal(step + 2, "i32"));
    }
    bool is_method = *step == '.';
    const char *open = strchr(step, '(');
    const char *name = ferry_rs_text("%.*s", (int)(open - step) - is_method, step + is_method);
    ferry_rs *call = is_method ? ferry_rs_method(value, name) : ferry_rs_call(name);
    for (const char *at = open + 1; *at && *at != ')'; at += strcspn(at, ",)") + 1) {
        int length = (int)strcspn(at, ",)");
        ferry_rs_add(call, *at == '0'    ? value
                           : *at != 'R'  ? arguments->parts[*at - '0']
                           : length == 1 ? ferry_rs_name(rounding)
                                         : ferry_rs_name(ferry_rs_text("%.*s", length, at)));
    }
    return pure(call, value->type);
}

static ferry_rs *apply(const char *steps, const ferry_rs *arguments, const char *rounding)
{
    ferry_rs *value = arguments->parts[0];
    for (const char *at = steps; *at; at += strspn(at, " ")) {
        int length = (int)strcspn(at, " ");
        value = apply_step(ferry_rs_text("%.*s", length, at), value, arguments, rounding);
        at += length;
    }
    return value;
}

static ferry_rs *simple(ferry_port_function *function, const char *hint, ferry_rs *value)
{
    return value->kind == FERRY_RS_NAME || value->kind == FERRY_RS_LITERAL
               ? value
               : ferry_port_hoist(function, hint, value);
}

/* CUDA's min ignores a NaN, but that of <algorithm> is a comparison, and gives a reference. */
static ferry_rs *extreme(ferry_port_function *function, ferry_cxx_node *call, const char *name)
{
    ferry_rs *both = arguments_of(function, call, 2, call->type);
    bool is_least = ferry_ends_with(name, "min");
    if (!call->is_lvalue || call->type->kind != FERRY_CXX_TYPE_FLOAT) {
        return apply(is_least ? ".min(1)" : ".max(1)", both, NULL);
    }
    ferry_rs *a = simple(function, "first", both->parts[0]),
             *b = simple(function, "second", both->parts[1]);
    ferry_rs *test =
        ferry_rs_binary(ferry_rs_copy(is_least ? b : a), "<", ferry_rs_copy(is_least ? a : b));
    return ferry_rs_if(test, ferry_rs_yield(NULL, b), ferry_rs_yield(NULL, a));
}

static ferry_rs *from_libdevice(ferry_port_function *function, ferry_cxx_node *call,
                                const char *name)
{
    const char *bare = name + strspn(name, "_"), *type = ferry_port_type(function, call->type);
    ferry_rs *lowered = arguments_of(function, call, call->count, NULL);
    ferry_text text = {0};
    ferry_text_printf(
        &text,
        "unsafe extern \"C\" {\n    /// CUDA's `%s`.\n    pub safe fn " FERRY_PORT_OWN_NAME "(",
        name);
    for (size_t i = 0; i < call->count; i++) {
        ferry_text_printf(&text, "%s%c: %s", i ? ", " : "", (int)('a' + i),
                          lowered->parts[i]->type);
    }
    ferry_text_printf(&text, ") -> %s;\n}\n", type);
    ferry_port_item model = {.kind = FERRY_PORT_ITEM_FUNCTION,
                             .name = ferry_rs_text("__nv_%s", bare),
                             .text = ferry_rs_keep(&text),
                             .owner = NULL,
                             .place = function->source->place};
    lowered->kind = FERRY_RS_CALL;
    lowered->text = ferry_port_item_add(function->unit, model.name, model, NULL)->name;
    return pure(lowered, type);
}

static ferry_rs *from_definition(ferry_port_function *function, ferry_cxx_node *call,
                                 const char *name)
{
    ferry_rs *lowered = arguments_of(function, call, call->count, NULL);
    ferry_port_item model = {.kind = FERRY_PORT_ITEM_FUNCTION,
                             .name = ferry_port_spell(name, FERRY_CASE_SNAKE),
                             .text = ferry_rs_text("/// CUDA's `%s`.\npub fn " FERRY_PORT_OWN_NAME
                                                   "%s\n}\n",
                                                   name, definition_of(name)),
                             .place = function->source->place};
    lowered->kind = FERRY_RS_CALL;
    lowered->text =
        ferry_port_item_path(function, ferry_port_item_add(function->unit, name, model, NULL));
    return pure(lowered, ferry_port_type(function, call->type));
}

static ferry_port_place pointee(ferry_port_function *function, ferry_cxx_node *pointer)
{
    ferry_cxx_node *target =
        ferry_cxx_node_new(function->tree, FERRY_CXX_UNARY, pointer->type->target, 1);
    target->op = FERRY_CXX_OP_DEREFERENCE;
    target->children[0] = pointer;
    target->is_lvalue = true;
    target->place = pointer->place;
    return ferry_port_lvalue(
        function,
        ferry_port_is_unary(pointer, FERRY_CXX_OP_ADDRESS) ? pointer->children[0] : target,
        FERRY_PORT_WRITE);
}

static ferry_rs *pair(ferry_port_function *function, ferry_cxx_node *call, const char *rust)
{
    bool is_void = call->type->kind == FERRY_CXX_TYPE_VOID;
    size_t inputs = call->count - 1 - is_void;
    ferry_rs *both = arguments_of(function, call, inputs, NULL);
    both->kind = strstr(rust, "::") ? FERRY_RS_CALL : FERRY_RS_METHOD;
    both->text = rust;
    const char *first = ferry_port_fresh(function, is_void ? "sine" : "first");
    const char *second = ferry_port_fresh(function, is_void ? "cosine" : "second");
    ferry_port_emit(function, ferry_rs_let(ferry_rs_text("(%s, %s)", first, second), NULL, both));
    if (is_void) {
        ferry_port_store(function, pointee(function, call->children[inputs]), ferry_rs_name(first));
    }
    ferry_port_store(function, pointee(function, call->children[call->count - 1]),
                     ferry_rs_name(second));
    return is_void ? NULL : ferry_rs_name(first);
}

static ferry_rs *vector(ferry_port_function *function, ferry_cxx_node *call)
{
    ferry_rs *literal = arguments_of(function, call, call->count, NULL);
    for (size_t i = 0; i < literal->count; i++) {
        const char *field = ferry_port_field_name(function, call->type->decl->members[i]);
        literal->parts[i] = ferry_rs_node(FERRY_RS_MEMBER, field, literal->parts[i]);
    }
    literal->kind = FERRY_RS_STRUCT;
    literal->text = literal->type = ferry_port_type(function, call->type);
    return literal;
}

static void swap(ferry_port_function *function, ferry_cxx_node *call)
{
    ferry_cxx_node *a = ferry_port_pin(function, call->children[0]);
    ferry_cxx_node *b = ferry_port_pin(function, call->children[1]);
    ferry_rs *first = ferry_port_hoist(function, "swapped", ferry_port_value(function, a));
    ferry_rs *second = ferry_port_value(function, b);
    ferry_port_store(function, ferry_port_lvalue(function, a, FERRY_PORT_WRITE), second);
    ferry_port_store(function, ferry_port_lvalue(function, b, FERRY_PORT_WRITE), first);
}

/* What gives a number, in whatever type is natural in Rust; NULL if it is not known. */
static ferry_rs *number(ferry_port_function *function, ferry_cxx_node *call, const char *name)
{
    const char *rounding = NULL;
    const function_form *form = form_of(name) ? form_of(name) : rounded_form_of(name, &rounding);
    if (form) {
        const ferry_cxx_type *type = form->is_real ? real_type(function, call) : NULL;
        return apply(form->rust, arguments_of(function, call, call->count, type), rounding);
    }
    if (is_listed(name, same_name, true)) {
        ferry_rs *lowered = arguments_of(function, call, call->count, real_type(function, call));
        lowered->kind = FERRY_RS_METHOD;
        lowered->text =
            ferry_rs_text("%.*s", (int)strlen(name) - !ferry_rs_is_among(name, same_name), name);
        return pure(lowered, lowered->parts[0]->type);
    }
    if (ferry_rs_is_among(name, "fmod fmodf fdividef")) {
        ferry_rs *both = arguments_of(function, call, 2, real_type(function, call));
        return ferry_rs_binary(both->parts[0], name[1] == 'm' ? "%" : "/", both->parts[1]);
    }
    if (strcmp(name, "abs") == 0) {
        ferry_rs *argument = arguments_of(function, call, 1, call->type);
        return apply(call->type->kind == FERRY_CXX_TYPE_FLOAT || call->type->is_signed ? ".abs()"
                                                                                       : "",
                     argument, NULL);
    }
    if (ferry_rs_is_among(name, extremes) && call->count == 2) {
        return extreme(function, call, name);
    }
    if (definition_of(name)) {
        return from_definition(function, call, name);
    }
    return ferry_rs_is_among(name, declared) ? from_libdevice(function, call, name) : NULL;
}

/* A constant such as numeric_limits<T>::max(). */
static ferry_rs *limit(ferry_port_function *function, const ferry_cxx_node *call, const char *name)
{
    bool is_float = call->type->kind == FERRY_CXX_TYPE_FLOAT;
    const char *member = strcmp(name, "max") == 0      ? "MAX"
                         : strcmp(name, "lowest") == 0 ? "MIN"
                         : strcmp(name, "min") == 0    ? (is_float ? "MIN_POSITIVE" : "MIN")
                         : strcmp(name, "epsilon") == 0 && is_float ? "EPSILON"
                                                                    : NULL;
    const char *type = ferry_port_type(function, call->type);
    if (!member || call->type->kind == FERRY_CXX_TYPE_BOOL ||
        !strstr(call->decl->qualified, "numeric_limits")) {
        return ferry_port_constant(function, &call->value, call->type);
    }
    return ferry_rs_typed(ferry_rs_name(ferry_rs_text("%s::%s", type, member)), type);
}

ferry_rs *ferry_port_library_call(ferry_port_function *function, ferry_cxx_node *call)
{
    if (ferry_port_is_external(call->decl)) {
        return ferry_port_external_lower(function, call);
    }
    if (ferry_port_half_is_operation(call->decl)) {
        return ferry_port_half_lower(function, call);
    }
    const char *name = library_name(call->decl);
    bool takes_numbers = call->count > 0;
    for (size_t i = 0; i < call->count; i++) {
        takes_numbers &= ferry_port_is_arithmetic(call->children[i]->type);
    }
    ferry_rs *value =
        takes_numbers && ferry_port_is_arithmetic(call->type) ? number(function, call, name) : NULL;
    if (value) {
        return ferry_port_convert(function, value, call->type, call->type);
    }
    for (size_t i = 0; i < FERRY_COUNT_OF(paired); i++) {
        if (ferry_rs_is_among(name, paired[i][0])) {
            return pair(function, call, paired[i][1]);
        }
    }
    if (call->value.kind && ferry_port_is_arithmetic(call->type) && call->decl->qualified) {
        return limit(function, call, name);
    }
    if (ferry_rs_is_among(name, "nan nanf")) {
        return ferry_port_float(NAN, ferry_port_type(function, call->type), NULL);
    }
    if (*name && makes_vector(call->decl)) {
        return vector(function, call);
    }
    if (ferry_rs_is_among(name, "move forward") && call->count == 1) {
        return ferry_port_value(function, call->children[0]);
    }
    if (strcmp(name, "printf") == 0) {
        return ferry_port_printf(function, call);
    }
    value = ferry_port_timer(function, call, name);
    if (value) {
        return value;
    }
    if (strcmp(name, "swap") == 0 && call->count == 2) {
        swap(function, call);
    } else if (ferry_rs_is_among(
                   name, "__trap __builtin_trap __builtin_unreachable __assert_fail abort")) {
        ferry_port_emit(function, ferry_rs_call("panic!"));
    } else if (!ferry_rs_is_among(name, "__builtin_assume __assume")) {
        return ferry_port_refuse(function, call,
                                 *name || call->decl->is_system
                                     ? "a call of `%s`"
                                     : "a call of `%s`, which no source defines",
                                 call->decl->qualified ? call->decl->qualified : call->decl->name);
    }
    return NULL;
}
