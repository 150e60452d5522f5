/* The functions of cuda::std::complex, thrust::complex and cuComplex.h. Thrust's own maths
 * functions have other formulas than the ferry crate's, so they are left to the general rules. */
#include "kernel/cpp_type.h"
#include "port/half/operation.h"
#include "port/lower/rules.h"

#include <string.h>

#define APPLY(...) FERRY_PORT_HALF_APPLY(tree, __VA_ARGS__)

static ferry_port_half_row of_both[] = {
    {"operator+", "+"}, {"operator-", "-"},   {"operator*", "*"},
    {"operator/", "/"}, {"operator==", "=="}, {"operator!=", "!="},
    {"abs", ".abs"},    {"arg", ".arg"},      {"conj", ".conj"}};

static ferry_port_half_row of_libcudacxx[] = {
    {"norm", ".norm_sqr"}, {"proj", ".proj"},   {"polar", "::from_polar"}, {"log", ".ln"},
    {"log10", ".log10"},   {"sqrt", ".sqrt"},   {"exp", ".exp"},           {"pow", ".powc"},
    {"sin", ".sin"},       {"cos", ".cos"},     {"tan", ".tan"},           {"asin", ".asin"},
    {"acos", ".acos"},     {"atan", ".atan"},   {"sinh", ".sinh"},         {"cosh", ".cosh"},
    {"tanh", ".tanh"},     {"asinh", ".asinh"}, {"acosh", ".acosh"},       {"atanh", ".atanh"}};

static ferry_port_half_row of_cu[] = {
    {"cuCadd cuCaddf", ".cu_add"},    {"cuCsub cuCsubf", ".cu_sub"}, {"cuCmul cuCmulf", ".cu_mul"},
    {"cuCdiv cuCdivf", ".cu_div"},    {"cuCabs cuCabsf", ".cu_abs"}, {"cuConj cuConjf", ".cu_conj"},
    {"cuCfma cuCfmaf", ".cu_mul_add"}};

const char *ferry_port_complex_name(const ferry_cxx_decl *record)
{
    bool may_be = record && record->kind == FERRY_CXX_DECL_RECORD && record->is_system &&
                  record->member_count && record->text;
    unsigned part = may_be ? ferry_cpp_type_complex_part(record->text) : 0;
    return !part ? NULL : part == sizeof(float) ? "Complex32" : "Complex64";
}

/* Thrust has both parts in an inner struct. */
void ferry_port_complex_name_parts(ferry_cxx_decl *record)
{
    if (record->member_count == 1) {
        const ferry_cxx_decl *storage = record->members[0]->type->decl;
        record->members = storage->members;
        record->member_count = storage->member_count;
    }
    for (size_t i = 0; i < record->member_count; i++) {
        record->members[i]->name = i ? "im" : "re";
        record->members[i]->parent = record;
    }
}

static bool is_complex(const ferry_cxx_type *type)
{
    return type && ferry_port_complex_name(type->decl);
}

static const ferry_cxx_type *part_type(const ferry_cxx_type *complex)
{
    return complex->decl->members[0]->type->plain;
}

static ferry_cxx_node *to_part(ferry_cxx_tree *tree, ferry_cxx_node *value,
                               const ferry_cxx_type *complex)
{
    const ferry_cxx_type *part = part_type(complex);
    value = ferry_port_half_value(tree, value);
    ferry_cxx_cast kind = value->type->kind == FERRY_CXX_TYPE_FLOAT
                              ? FERRY_CXX_CAST_FLOAT
                              : FERRY_CXX_CAST_INTEGER_TO_FLOAT;
    return !ferry_port_is_arithmetic(value->type) ? NULL
           : value->type->plain == part           ? value
                                                  : ferry_port_half_cast(tree, kind, part, value);
}

static ferry_cxx_node *to_complex(ferry_cxx_tree *tree, ferry_cxx_node *value,
                                  const ferry_cxx_type *to)
{
    if (!value || !is_complex(value->type)) {
        return value ? APPLY("::from", to, to_part(tree, value, to)) : NULL;
    }
    return value->type->size == to->size
               ? ferry_port_half_value(tree, value)
               : APPLY(ferry_rs_text(".cast::<f%zu>", 8 * part_type(to)->size), to, value);
}

/* The type in which two operands are combined: the wider. NULL if neither complex one has it. */
static const ferry_cxx_type *common_type(const ferry_cxx_type *const *types, size_t count)
{
    const ferry_cxx_type *widest = NULL;
    size_t real = 0;
    for (size_t i = 0; i < count; i++) {
        widest =
            is_complex(types[i]) && (!widest || types[i]->size > widest->size) ? types[i] : widest;
        real =
            types[i]->kind == FERRY_CXX_TYPE_FLOAT && types[i]->size > real ? types[i]->size : real;
    }
    return widest && part_type(widest)->size >= real ? widest : NULL;
}

static ferry_cxx_node *compute(ferry_cxx_tree *tree, const char *name, const ferry_cxx_type *result,
                               ferry_cxx_node *const *arguments, size_t count)
{
    const ferry_cxx_type *types[] = {result, arguments[0]->type, arguments[count - 1]->type};
    const ferry_cxx_type *type = common_type(types, FERRY_COUNT_OF(types));
    bool is_thrust = type && ferry_starts_with(type->decl->text, "thrust::");
    const char *rust = FERRY_PORT_HALF_FIND(of_both, name);
    rust = rust || is_thrust ? rust : FERRY_PORT_HALF_FIND(of_libcudacxx, name);
    if (!type || !rust || count > 2) {
        return NULL;
    }
    if (is_thrust && is_complex(types[2]) &&
        (*rust == '/' || (*rust == '*' && is_complex(types[1])))) {
        rust = *rust == '/' ? ".cu_div" : ".cu_mul";
    }
    ferry_cxx_node *operands[2];
    for (size_t i = 0; i < count; i++) {
        bool stays_real = !is_complex(arguments[i]->type) && strchr("+-*/:", *rust);
        operands[i] = (stays_real ? to_part : to_complex)(tree, arguments[i], type);
    }
    if (count == 1 && *rust == '+') {
        return operands[0];
    }
    return ferry_port_half_operation(tree, rust, is_complex(result) ? type : result, operands,
                                     count);
}

static ferry_cxx_node *construct(ferry_cxx_tree *tree, const ferry_cxx_node *call)
{
    if (call->children[0]->is_default_argument) {
        ferry_cxx_node *zero = ferry_cxx_node_new(tree, FERRY_CXX_ZERO, call->type, 0);
        zero->place = call->place;
        return zero;
    }
    if (call->count == 1 || call->children[1]->is_default_argument) {
        return to_complex(tree, call->children[0], call->type);
    }
    return APPLY("::new", call->type, call->children[0], call->children[1]);
}

static ferry_cxx_node *rewrite_cu(ferry_cxx_tree *tree, const ferry_cxx_node *call)
{
    const char *name = call->decl->name, *rust = FERRY_PORT_HALF_FIND(of_cu, name);
    if (ferry_rs_is_among(name, "cuCreal cuCrealf cuCimag cuCimagf")) {
        return ferry_port_half_value(
            tree, ferry_port_half_part(tree, call->children[0], strstr(name, "imag") != NULL));
    }
    if (ferry_starts_with(name, "make_cu")) {
        return ferry_port_half_list(tree, call->type, call->children, call->count);
    }
    return rust ? ferry_port_half_operation(tree, rust, call->type, call->children, call->count)
                : NULL;
}

ferry_cxx_node *ferry_port_complex_rewrite_call(ferry_cxx_tree *tree, const ferry_cxx_node *call)
{
    const char *name = call->decl->name, *file = call->decl->place.file;
    ferry_cxx_node *first = call->children[0];
    if (file && ferry_ends_with(file, "/cuComplex.h")) {
        return rewrite_cu(tree, call);
    }
    /* An array's constructor has the array's type, and makes each element. */
    if (call->kind == FERRY_CXX_CONSTRUCT) {
        bool makes_zeros =
            ferry_port_complex_name(call->decl->parent) && first->is_default_argument;
        return is_complex(call->type) || makes_zeros ? construct(tree, call) : NULL;
    }
    if (is_complex(first->type) && ferry_rs_is_among(name, "real imag")) {
        ferry_cxx_node *part = ferry_port_half_part(tree, first, *name == 'i');
        return call->count == 1 ? ferry_port_half_value(tree, part)
                                : ferry_port_half_assign(
                                      tree, part, ferry_port_half_value(tree, call->children[1]));
    }
    if (is_complex(first->type) && ferry_same_text(name, "operator=")) {
        return ferry_port_half_assign(tree, first,
                                      to_complex(tree, call->children[1], first->type));
    }
    const char *updated_by = is_complex(first->type) ? ferry_port_half_updated_by(call) : NULL;
    if (!updated_by) {
        return compute(tree, name, call->type, call->children, call->count);
    }
    /* With mixed precisions, the libraries round in different places. */
    ferry_cxx_node *operands[] = {ferry_cxx_node_copy(tree, first), call->children[1]};
    return is_complex(operands[1]->type) && operands[1]->type->size > first->type->size
               ? NULL
               : ferry_port_half_update(tree, first,
                                        compute(tree, updated_by, first->type, operands, 2));
}
