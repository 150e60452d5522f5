/* CUDA's headers define half precision by inline PTX and casts of pointers, which would make a port
 * unsafe. So their functions are known by name.
 *
 *     sum += __hmul(a, b);       =>     sum = sum + a * b;
 *     (float)sum                        sum.to_f32()
 *
 * An operation's `text` is its Rust: an operator, `.method`, `Type::function`, or `as`. */
#include "port/half/half.h"

#include "port/lower/rules.h"

#include <ctype.h>
#include <string.h>

#define OPERATION "half-precision operation"

static const char *const records[][2] = {{"__half", "Half"},
                                         {"__half2", "Half2"},
                                         {"__nv_bfloat16", "BFloat16"},
                                         {"__nv_bfloat162", "BFloat162"}};

/* Functions that are one operation. Before `::` goes the result's type. */
static const char *const plain[][2] = {
    {"operator+ __hadd __hadd2", "+"},
    {"operator- __hsub __hsub2 __hneg __hneg2", "-"},
    {"operator* __hmul __hmul2", "*"},
    {"operator/ __hdiv __h2div", "/"},
    {"__hfma __hfma2", ".mul_add"},
    {"__habs __habs2", ".abs"},
    {"__hmin __hmin2", ".min"},
    {"__hmax __hmax2", ".max"},
    {"__half_as_ushort __bfloat16_as_ushort", ".to_bits"},
    {"__ushort_as_half __ushort_as_bfloat16", "::from_bits"},
    {"make_half2 make_bfloat162 __halves2half2 __halves2bfloat162", "::new"},
    {"__half2half2 __bfloat162bfloat162", "::splat"},
    {"__float22half2_rn __float22bfloat162_rn", "::from_float2"},
    {"__half22float2 __bfloat1622float2", ".to_float2"}};

/* Likewise, but not for pairs. */
static const char *const tests[][2] = {{"operator< __hlt", "<"},   {"operator<= __hle", "<="},
                                       {"operator> __hgt", ">"},   {"operator>= __hge", ">="},
                                       {"operator== __heq", "=="}, {"operator!= __hneu", "!="},
                                       {"__hisnan", ".is_nan"}};

static const char conversions[] =
    "__float2half __float2half_rn __double2half __half2float __int2half_rn __uint2half_rn "
    "__half2int_rz __half2uint_rz __float2bfloat16 __float2bfloat16_rn __double2bfloat16 "
    "__bfloat162float __int2bfloat16_rn __uint2bfloat16_rn __bfloat162int_rz __bfloat162uint_rz";
static const char to_pairs[] =
    "__float2half2_rn __floats2half2_rn __float2bfloat162_rn __floats2bfloat162_rn";
static const char low_parts[] = "__low2half __low2float __low2bfloat16";
static const char high_parts[] = "__high2half __high2float __high2bfloat16";

const char *ferry_port_half_name(const ferry_cxx_decl *record)
{
    for (size_t i = 0; record && record->is_system && i < FERRY_COUNT_OF(records); i++) {
        if (ferry_same_text(record->name, records[i][0])) {
            return records[i][1];
        }
    }
    return NULL;
}

static bool is_half(const ferry_cxx_type *type)
{
    return ferry_port_half_name(type->decl) != NULL;
}

static bool is_single(const ferry_cxx_type *type)
{
    return is_half(type) && type->size == sizeof(uint16_t);
}

static bool is_in_their_headers(const ferry_cxx_decl *function)
{
    const char *file = function->is_system ? function->place.file : NULL;
    return file && (strstr(file, "/cuda_fp16.h") || strstr(file, "/cuda_bf16.h"));
}

/* Making nodes. Each takes its place from its first child. */

static ferry_cxx_node *above(ferry_cxx_tree *tree, ferry_cxx_kind kind, const ferry_cxx_type *type,
                             ferry_cxx_node *child)
{
    ferry_cxx_node *node = ferry_cxx_node_new(tree, kind, type, 1);
    node->children[0] = child;
    node->place = child->place;
    return node;
}

static ferry_cxx_node *cast(ferry_cxx_tree *tree, ferry_cxx_cast kind, const ferry_cxx_type *type,
                            ferry_cxx_node *operand)
{
    ferry_cxx_node *node = above(tree, FERRY_CXX_CAST, type, operand);
    node->cast = kind;
    node->is_implicit = true;
    return node;
}

static ferry_cxx_node *value_of(ferry_cxx_tree *tree, ferry_cxx_node *node)
{
    while (ferry_port_is_cast(node, FERRY_CXX_CAST_NO_OP) || node->kind == FERRY_CXX_TEMPORARY) {
        node = node->children[0];
    }
    return node->is_lvalue ? cast(tree, FERRY_CXX_CAST_LOAD, node->type->plain, node) : node;
}

static ferry_cxx_node *operation(ferry_cxx_tree *tree, const char *rust, const ferry_cxx_type *type,
                                 ferry_cxx_node *const *operands, size_t count)
{
    ferry_cxx_node *call = ferry_cxx_node_new(tree, FERRY_CXX_CALL, type->plain, count);
    call->decl = ferry_cxx_decl_new(tree, FERRY_CXX_DECL_FUNCTION, OPERATION, type->plain);
    call->decl->qualified = OPERATION;
    call->decl->is_system = true;
    call->decl->text = rust;
    call->place = operands[0]->place;
    for (size_t i = 0; i < count; i++) {
        call->children[i] = value_of(tree, operands[i]);
    }
    return call;
}

static ferry_cxx_node *apply(ferry_cxx_tree *tree, const char *rust, const ferry_cxx_type *type,
                             ferry_cxx_node *operand)
{
    return operation(tree, rust, type, &operand, 1);
}

static const ferry_cxx_type *float_type(ferry_cxx_tree *tree, size_t size)
{
    return ferry_cxx_type_scalar(tree, FERRY_CXX_TYPE_FLOAT, size, true);
}

/* An integer goes by way of a float that holds it, or in which it is too great for a __half too. */
static ferry_cxx_node *narrow(ferry_cxx_tree *tree, ferry_cxx_node *value, const ferry_cxx_type *to)
{
    const ferry_cxx_type *from = value->type;
    if (from->kind != FERRY_CXX_TYPE_FLOAT) {
        bool fits_single =
            ferry_same_text(to->decl->name, "__half") ||
            (value->value.kind && value->value.integer == (int16_t)value->value.integer);
        if (!fits_single && from->size > sizeof(int32_t)) {
            return NULL;
        }
        from = float_type(tree, fits_single ? sizeof(float) : sizeof(double));
        value = cast(tree, FERRY_CXX_CAST_INTEGER_TO_FLOAT, from, value);
    }
    return apply(tree, from->size == sizeof(float) ? "::from_f32" : "::from_f64", to, value);
}

/* NULL if there is no such conversion. */
static ferry_cxx_node *convert(ferry_cxx_tree *tree, ferry_cxx_node *value,
                               const ferry_cxx_type *to)
{
    value = value_of(tree, value);
    if (is_single(value->type) && value->type->plain != to->plain) {
        value = apply(tree, ".to_f32", float_type(tree, sizeof(float)), value);
    }
    if (value->type->plain == to->plain) {
        return value;
    }
    if (!ferry_port_is_arithmetic(value->type)) {
        return NULL;
    }
    if (to->kind == FERRY_CXX_TYPE_INTEGER) {
        /* Unlike a float, it saturates at a narrow integer's limits. */
        return to->size < sizeof(int32_t) ? apply(tree, "as", to, value)
                                          : cast(tree, FERRY_CXX_CAST_FLOAT_TO_INTEGER, to, value);
    }
    return to->kind == FERRY_CXX_TYPE_BOOL ? cast(tree, FERRY_CXX_CAST_TO_BOOL, to, value)
           : is_single(to)                 ? narrow(tree, value, to)
                                           : NULL;
}

static ferry_cxx_node *assign(ferry_cxx_tree *tree, ferry_cxx_node *target, ferry_cxx_node *value)
{
    ferry_cxx_node *node = above(tree, FERRY_CXX_ASSIGN, target->type, target);
    ferry_cxx_node_insert(tree, node, 1, value);
    node->is_lvalue = true;
    return value ? node : NULL;
}

/* The rewrites. Each gives NULL for a call that is not of its kind. */

static const char *look_up(const char *const (*table)[2], size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (ferry_rs_is_among(name, table[i][0])) {
            return table[i][1];
        }
    }
    return NULL;
}

static ferry_cxx_node *as_operation(ferry_cxx_tree *tree, const ferry_cxx_node *call)
{
    const char *name = call->decl->name, *rust = look_up(plain, FERRY_COUNT_OF(plain), name);
    if (!rust && is_single(call->children[0]->type)) {
        rust = look_up(tests, FERRY_COUNT_OF(tests), name);
    }
    if (call->kind == FERRY_CXX_CONSTRUCT && call->count == 2) {
        rust = "::new";
    }
    return rust ? operation(tree, rust, call->type, call->children, call->count) : NULL;
}

static ferry_cxx_node *as_assignment(ferry_cxx_tree *tree, const ferry_cxx_node *call)
{
    const char *name = call->decl->name;
    ferry_cxx_node *target = call->children[0];
    if (ferry_same_text(name, "operator=")) {
        return assign(tree, target, convert(tree, call->children[1], target->type));
    }
    if (!ferry_rs_is_among(name, "operator+= operator-= operator*= operator/=")) {
        return NULL;
    }
    /* The target is then read first, and named twice. */
    const ferry_cxx_node *value = call->children[1];
    bool stays = target->kind == FERRY_CXX_NAME && ferry_port_is_local(target->decl) &&
                 target->decl->type->kind != FERRY_CXX_TYPE_REFERENCE &&
                 !ferry_port_changes(value, target->decl);
    if (ferry_port_has_effects(target) || (!stays && ferry_port_has_effects(value))) {
        return NULL;
    }
    const char *rust =
        look_up(plain, FERRY_COUNT_OF(plain), ferry_rs_text("%.*s", (int)strlen(name) - 1, name));
    ferry_cxx_node *operands[] = {ferry_cxx_node_copy(tree, target), call->children[1]};
    return assign(tree, target, operation(tree, rust, target->type, operands, 2));
}

static ferry_cxx_node *as_conversion(ferry_cxx_tree *tree, const ferry_cxx_node *call)
{
    const char *name = call->decl->name;
    ferry_cxx_node *first = value_of(tree, call->children[0]);
    if (ferry_rs_is_among(name, to_pairs)) {
        ferry_cxx_node *parts[2];
        for (size_t i = 0; i < call->count; i++) {
            parts[i] = convert(tree, call->children[i], call->type->decl->members[0]->type);
        }
        return operation(tree, call->count == 1 ? "::splat" : "::new", call->type, parts,
                         call->count);
    }
    if (ferry_rs_is_among(name, low_parts) || ferry_rs_is_among(name, high_parts)) {
        ferry_cxx_decl *field = first->type->decl->members[ferry_rs_is_among(name, high_parts)];
        ferry_cxx_node *pair = first->kind == FERRY_CXX_CAST ? first->children[0] : first;
        ferry_cxx_node *part = above(tree, FERRY_CXX_MEMBER, field->type, pair);
        part->decl = field;
        part->is_lvalue = pair->is_lvalue;
        return convert(tree, part, call->type);
    }
    bool converts = call->kind == FERRY_CXX_CONSTRUCT || ferry_starts_with(name, "operator ") ||
                    ferry_rs_is_among(name, conversions) ||
                    (ferry_same_text(name, "operator+") && call->count == 1);
    return converts && call->count == 1 ? convert(tree, first, call->type) : NULL;
}

/* A shuffle moves the bits. */
static ferry_cxx_node *as_shuffle(ferry_cxx_tree *tree, const ferry_cxx_node *call)
{
    if (!ferry_starts_with(call->decl->name, "__shfl") || call->count < 3 ||
        !is_half(call->children[1]->type)) {
        return NULL;
    }
    ferry_cxx_node *shuffle = ferry_cxx_node_copy(tree, call);
    shuffle->comments = (ferry_cxx_comments){0};
    shuffle->type = ferry_cxx_type_scalar(tree, FERRY_CXX_TYPE_INTEGER, call->type->size, false);
    shuffle->children[1] = apply(tree, ".to_bits", shuffle->type, shuffle->children[1]);
    return apply(tree, "::from_bits", call->type, shuffle);
}

static bool rewrite(ferry_cxx_node *node, void *context)
{
    static ferry_cxx_node *(*const rewrites[])(ferry_cxx_tree *, const ferry_cxx_node *) = {
        as_conversion, as_operation, as_assignment, as_shuffle};
    for (size_t i = 0; i < node->count; i++) {
        ferry_cxx_walk(node->children[i], rewrite, context);
    }
    bool is_theirs = (node->kind == FERRY_CXX_CALL || node->kind == FERRY_CXX_CONSTRUCT) &&
                     node->decl && node->count && is_in_their_headers(node->decl);
    ferry_cxx_node *made = NULL;
    for (size_t i = 0; is_theirs && !made && i < FERRY_COUNT_OF(rewrites); i++) {
        made = rewrites[i](context, node);
    }
    if (made) {
        ferry_cxx_comments comments = node->comments;
        *node = *made;
        node->comments = comments;
    }
    return false;
}

void ferry_port_half_rewrite(ferry_cxx_tree *tree)
{
    size_t count = tree->decl_count;
    bool is_needed = false;
    /* With no body, a function that is not known here is refused by its own name. */
    for (size_t i = 0; i < count; i++) {
        if (tree->decls[i]->body && is_in_their_headers(tree->decls[i])) {
            tree->decls[i]->body = NULL;
            is_needed = true;
        }
    }
    for (size_t i = 0; is_needed && i < count; i++) {
        ferry_cxx_walk(tree->decls[i]->body, rewrite, tree);
    }
}

bool ferry_port_half_is_operation(const ferry_cxx_decl *function)
{
    return ferry_same_text(function->qualified, OPERATION);
}

ferry_rs *ferry_port_half_lower(ferry_port_function *function, ferry_cxx_node *operation)
{
    const char *rust = operation->decl->text, *type = ferry_port_type(function, operation->type);
    ferry_rs *result = ferry_rs_call(ferry_rs_text("%s%s", type, rust));
    for (size_t i = 0; i < operation->count; i++) {
        size_t mark = function->block->count;
        ferry_port_add_operand(function, result, mark,
                               ferry_port_value(function, operation->children[i]));
    }
    result->is_pure = true;
    if (*rust == '.') {
        result->kind = FERRY_RS_METHOD;
        result->text = rust + 1;
    } else if (isalpha((unsigned char)*rust)) {
        result = ferry_rs_cast(result->parts[0], type);
    } else if (*rust != ':') {
        result = result->count == 1 ? ferry_rs_unary(rust, result->parts[0])
                                    : ferry_rs_binary(result->parts[0], rust, result->parts[1]);
    }
    return ferry_rs_typed(result, type);
}
