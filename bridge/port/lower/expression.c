/* The values of expressions. */
#include "port/lower/library.h"
#include "port/lower/rules.h"

#include <string.h>

/* A constant factor or term of this size is a hash's or a generator's, which means to wrap. */
#define LARGE_CONSTANT 0x100000

static const char *const symbols[] = {
    [FERRY_CXX_OP_ADD] = "+",     [FERRY_CXX_OP_SUB] = "-",     [FERRY_CXX_OP_MUL] = "*",
    [FERRY_CXX_OP_DIV] = "/",     [FERRY_CXX_OP_REM] = "%",     [FERRY_CXX_OP_SHL] = "<<",
    [FERRY_CXX_OP_SHR] = ">>",    [FERRY_CXX_OP_BIT_AND] = "&", [FERRY_CXX_OP_BIT_OR] = "|",
    [FERRY_CXX_OP_BIT_XOR] = "^", [FERRY_CXX_OP_LT] = "<",      [FERRY_CXX_OP_GT] = ">",
    [FERRY_CXX_OP_LE] = "<=",     [FERRY_CXX_OP_GE] = ">=",     [FERRY_CXX_OP_EQ] = "==",
    [FERRY_CXX_OP_NE] = "!=",     [FERRY_CXX_OP_AND] = "&&",    [FERRY_CXX_OP_OR] = "||"};

static const char *const wrapping[] = {[FERRY_CXX_OP_ADD] = "wrapping_add",
                                       [FERRY_CXX_OP_SUB] = "wrapping_sub",
                                       [FERRY_CXX_OP_MUL] = "wrapping_mul"};

static bool is_large(const ferry_rs *value)
{
    int64_t number;
    return value->kind == FERRY_RS_LITERAL && value->type[0] == 'u' &&
           (!ferry_rs_is_integer(value, &number) || number >= LARGE_CONSTANT);
}

static ferry_rs *truth_of(ferry_rs *value)
{
    int64_t number;
    if (ferry_rs_is_integer(value, &number) && (number == 0 || number == 1)) {
        return ferry_rs_literal(number ? "true" : "false", "bool");
    }
    return ferry_port_as_bool(value);
}

/* All of a kernel's integers wrap. The method is used where that is plainly meant. */
ferry_rs *ferry_port_operate(ferry_rs *left, ferry_cxx_operator op, ferry_rs *right)
{
    if (op <= FERRY_CXX_OP_MUL && (is_large(left) || is_large(right))) {
        bool swaps = op != FERRY_CXX_OP_SUB && left->kind == FERRY_RS_LITERAL;
        return ferry_rs_typed(
            ferry_rs_method(swaps ? right : left, wrapping[op], swaps ? left : right), left->type);
    }
    if ((op == FERRY_CXX_OP_EQ || op == FERRY_CXX_OP_NE) && ferry_port_as_bool(left) &&
        truth_of(right)) {
        return ferry_rs_binary(ferry_port_as_bool(left), symbols[op], truth_of(right));
    }
    /* Against a small number, one that is never negative compares alike in either type. */
    if (op >= FERRY_CXX_OP_LT && op <= FERRY_CXX_OP_NE && left->kind == FERRY_RS_CAST &&
        left->parts[0]->is_natural && ferry_rs_is_integer_type(left->type) &&
        ferry_rs_bits(left->type) >= 32 && right->kind == FERRY_RS_LITERAL &&
        ferry_rs_cast(right, "i32")->kind == FERRY_RS_LITERAL) {
        return ferry_rs_binary(left->parts[0], symbols[op],
                               ferry_rs_cast(right, left->parts[0]->type));
    }
    return ferry_rs_binary(left, symbols[op], right);
}

/* rustc refuses a constant that overflows. */
static bool overflows(const ferry_cxx_node *node)
{
    if (node->op > FERRY_CXX_OP_MUL || node->value.kind != FERRY_CXX_VALUE_INTEGER) {
        return false;
    }
    uint64_t a = (uint64_t)node->children[0]->value.integer;
    uint64_t b = (uint64_t)node->children[1]->value.integer, exact;
    bool carries = node->op == FERRY_CXX_OP_ADD   ? __builtin_add_overflow(a, b, &exact)
                   : node->op == FERRY_CXX_OP_SUB ? __builtin_sub_overflow(a, b, &exact)
                                                  : __builtin_mul_overflow(a, b, &exact);
    return exact != (uint64_t)node->value.integer || (carries && !node->type->is_signed);
}

void ferry_port_keep_place(ferry_port_function *function, ferry_rs *place, size_t mark)
{
    if (place->kind == FERRY_RS_INDEX) {
        ferry_rs *index = place->parts[1];
        bool is_range = index->kind == FERRY_RS_FORM;
        ferry_port_keep_order(function, is_range ? index->parts : &place->parts[1], 1, mark);
    }
    if (place->count) {
        ferry_port_keep_place(function, place->parts[0], mark);
    }
}

void ferry_port_keep_order(ferry_port_function *function, ferry_rs **earlier, size_t count,
                           size_t mark)
{
    ferry_rs *block = function->block;
    for (size_t i = count; block->count > mark && i--;) {
        bool moves = !ferry_rs_is_pure(earlier[i]);
        if (!moves && (!earlier[i]->type || earlier[i]->type[0] == '&')) {
            ferry_port_keep_place(function, earlier[i], mark);
            continue;
        }
        for (size_t k = mark; !moves && k < block->count; k++) {
            moves = ferry_rs_disturbs(block->parts[k], earlier[i]);
        }
        if (moves) {
            earlier[i] = ferry_port_hoist(function, "operand", earlier[i]);
            ferry_rs *let = block->parts[--block->count];
            ferry_rs_insert(block, mark, let);
        }
    }
}

void ferry_port_add_operand(ferry_port_function *function, ferry_rs *list, size_t mark,
                            ferry_rs *operand)
{
    ferry_port_keep_order(function, list->parts, list->count, mark);
    ferry_rs_add(list, operand);
}

ferry_rs *ferry_port_value_block(ferry_port_function *function, ferry_cxx_node *node)
{
    ferry_port_scope scope = ferry_port_open(function);
    ferry_rs *value = ferry_port_value(function, node);
    return ferry_rs_yield(ferry_port_close(function, scope), value);
}

static ferry_rs *binary(ferry_port_function *function, ferry_cxx_node *node)
{
    ferry_cxx_node *first = node->children[0], *second = node->children[1];
    if (node->op == FERRY_CXX_OP_COMMA) {
        ferry_port_statement(function, first);
        return ferry_port_value(function, second);
    }
    if (!ferry_port_is_arithmetic(first->type) || !ferry_port_is_arithmetic(second->type)) {
        return ferry_port_refuse(function, node, "`%s` on `%s`", symbols[node->op],
                                 first->type->spelling);
    }
    ferry_rs *operands = ferry_rs_node(FERRY_RS_TUPLE, NULL, ferry_port_value(function, first));
    if (node->op == FERRY_CXX_OP_AND || node->op == FERRY_CXX_OP_OR) {
        ferry_rs *right = ferry_port_value_block(function, second);
        return ferry_rs_binary(operands->parts[0], symbols[node->op],
                               right->count == 1 ? right->parts[0] : right);
    }
    size_t mark = function->block->count;
    ferry_port_add_operand(function, operands, mark, ferry_port_value(function, second));
    ferry_rs *left = operands->parts[0], *right = operands->parts[1];
    if (overflows(node)) {
        return ferry_rs_typed(ferry_rs_method(left, wrapping[node->op], right), left->type);
    }
    return ferry_port_operate(left, node->op, right);
}

static ferry_rs *unary(ferry_port_function *function, ferry_cxx_node *node)
{
    if (ferry_port_is_step(node)) {
        return ferry_port_assign(function, node, true);
    }
    if (node->op > FERRY_CXX_OP_NOT || !ferry_port_is_arithmetic(node->type)) {
        return ferry_port_refuse(function, node, "`%s` on `%s`", ferry_cxx_operator_name(node->op),
                                 node->children[0]->type->spelling);
    }
    ferry_rs *operand = ferry_port_value(function, node->children[0]);
    if (node->op == FERRY_CXX_OP_NEGATE && operand->type && operand->type[0] == 'u') {
        return ferry_rs_typed(ferry_rs_method(operand, "wrapping_neg"), operand->type);
    }
    return node->op == FERRY_CXX_OP_PLUS
               ? operand
               : ferry_rs_unary(node->op == FERRY_CXX_OP_NEGATE ? "-" : "!", operand);
}

/* C++ evaluates what is in braces from left to right. */
static ferry_rs *element(ferry_port_function *function, const ferry_cxx_node *list, size_t index)
{
    ferry_rs *value = ferry_port_value(function, list->children[index]);
    if (list->type->kind == FERRY_CXX_TYPE_RECORD) {
        value = ferry_port_stored(value, list->children[index]->type);
    }
    for (size_t i = index + 1; value->kind != FERRY_RS_LITERAL && i < list->count; i++) {
        if (!list->children[i]->value.kind && ferry_port_has_effects(list->children[i])) {
            return ferry_port_hoist(function, "element", value);
        }
    }
    return value;
}

static ferry_rs *array(ferry_port_function *function, ferry_cxx_node *node)
{
    ferry_rs *zero = ferry_port_zero(function, node->type->target);
    ferry_rs *list = ferry_rs_node(FERRY_RS_ARRAY, NULL);
    bool is_zero = true;
    for (size_t i = 0; i < node->count; i++) {
        ferry_rs_add(list, element(function, node, i));
        is_zero &= ferry_rs_same(list->parts[i], zero);
    }
    while (!is_zero && list->count < node->type->length) {
        ferry_rs_add(list, ferry_rs_copy(zero));
    }
    return is_zero ? ferry_port_zero(function, node->type) : list;
}

static ferry_rs *record(ferry_port_function *function, ferry_cxx_node *node)
{
    const ferry_cxx_decl *decl = node->type->decl;
    ferry_rs *literal = ferry_rs_node(FERRY_RS_STRUCT, ferry_port_type(function, node->type));
    for (size_t i = 0; i < node->count; i++) {
        const ferry_cxx_decl *field = decl->is_union ? node->decl : decl->members[i];
        if (field != decl->members[i]) {
            return node->children[i]->kind == FERRY_CXX_ZERO
                       ? ferry_port_zero(function, node->type)
                       : ferry_port_refuse(function, node,
                                           "a union that starts with its field `%s` set",
                                           field->name ? field->name : "");
        }
        if (field->type->kind == FERRY_CXX_TYPE_REFERENCE) {
            return ferry_port_refuse(function, node, "a struct that holds a reference");
        }
        if (ferry_port_is_stored(field)) {
            ferry_rs *value = element(function, node, i);
            ferry_rs_add(literal, ferry_rs_node(FERRY_RS_MEMBER,
                                                ferry_port_field_name(function, field), value));
        }
    }
    return literal->count ? literal : ferry_port_zero(function, node->type);
}

static ferry_rs *list(ferry_port_function *function, ferry_cxx_node *node)
{
    bool is_array = node->type->kind == FERRY_CXX_TYPE_ARRAY;
    if (!is_array && node->type->kind != FERRY_CXX_TYPE_RECORD) {
        return node->count ? ferry_port_value(function, node->children[0])
                           : ferry_port_zero(function, node->type);
    }
    return ferry_rs_typed(is_array ? array(function, node) : record(function, node),
                          ferry_port_type(function, node->type));
}

static ferry_rs *size_of(ferry_port_function *function, ferry_cxx_node *node)
{
    const ferry_cxx_type *type = node->operand_type;
    if (!type || !ferry_port_is_arithmetic(type) || !ferry_same_text(node->text, "sizeof")) {
        return ferry_port_constant(function, &node->value, node->type);
    }
    ferry_rs *call = ferry_rs_call(
        ferry_rs_text("size_of::<%s>", ferry_port_declared_type(function, type, false)));
    call->is_pure = true;
    return ferry_rs_cast(ferry_rs_typed(call, "usize"), "u64");
}

static ferry_rs *block_value(ferry_port_function *function, ferry_cxx_node *block)
{
    ferry_port_scope scope = ferry_port_open(function);
    ferry_port_statements(function, block, 0, block->count - 1);
    ferry_rs *value = ferry_port_value(function, block->children[block->count - 1]);
    return ferry_rs_yield(ferry_port_close(function, scope), value);
}

static ferry_rs *conditional(ferry_port_function *function, ferry_cxx_node *node)
{
    ferry_rs *condition = ferry_port_value(function, node->children[0]);
    ferry_rs *then = ferry_port_value_block(function, node->children[1]);
    ferry_rs *choice =
        ferry_rs_if(condition, then, ferry_port_value_block(function, node->children[2]));
    choice->is_constant = function->locals->is_constant;
    return choice;
}

ferry_rs *ferry_port_general_value(ferry_port_function *function, ferry_cxx_node *node)
{
    ferry_rs *value;
    switch (node->kind) {
    case FERRY_CXX_LITERAL:
        return ferry_port_literal(function, node);
    case FERRY_CXX_NAME:
        return node->decl->kind == FERRY_CXX_DECL_ENUMERATOR
                   ? ferry_port_named_constant(function, node)
                   : ferry_port_load(ferry_port_general_place(function, node, FERRY_PORT_READ));
    case FERRY_CXX_MEMBER:
        return ferry_port_load(ferry_port_general_place(function, node, FERRY_PORT_READ));
    case FERRY_CXX_UNARY:
        return unary(function, node);
    case FERRY_CXX_BINARY:
        return binary(function, node);
    case FERRY_CXX_ASSIGN:
        return ferry_port_assign(function, node, true);
    case FERRY_CXX_CONDITIONAL:
        return conditional(function, node);
    case FERRY_CXX_CAST:
        return ferry_port_cast(function, node);
    case FERRY_CXX_CALL:
    case FERRY_CXX_CONSTRUCT:
        value = ferry_port_call(function, node);
        return value ? value : ferry_rs_node(FERRY_RS_TUPLE, NULL);
    case FERRY_CXX_LIST:
        return list(function, node);
    case FERRY_CXX_ZERO:
        return ferry_port_zero(function, node->type);
    case FERRY_CXX_TEMPORARY:
        return ferry_port_value(function, node->children[0]);
    case FERRY_CXX_SIZEOF:
        return size_of(function, node);
    case FERRY_CXX_BLOCK_VALUE:
        return block_value(function, node->children[0]);
    case FERRY_CXX_STRING:
        return ferry_port_string(function, node);
    case FERRY_CXX_LAMBDA:
        return ferry_port_refuse(function, node, "a lambda that is stored or returned");
    default:
        if (node->kind == FERRY_CXX_UNSUPPORTED && node->text && strstr(node->text, "error: ")) {
            return ferry_port_refuse(function, node, "code that Clang rejects, with %s",
                                     strstr(node->text, "error: "));
        }
        return ferry_port_refuse(function, node, "the construct `%s`",
                                 node->kind == FERRY_CXX_UNSUPPORTED && node->text
                                     ? node->text
                                     : ferry_cxx_kind_name(node->kind));
    }
}

static ferry_rs *ask_parts(ferry_port_function *function, ferry_cxx_node *node)
{
    ferry_rs *value = NULL;
    for (size_t i = 0; !value && !function->locals->is_plain && i < FERRY_PORT_PART_COUNT; i++) {
        value = ferry_port_parts[i]->value ? ferry_port_parts[i]->value(function, node) : NULL;
    }
    return value;
}

static ferry_rs *stand_in_of(const ferry_port_function *function, const ferry_cxx_node *node)
{
    for (size_t i = 0; i < function->locals->stand_in_count; i++) {
        if (function->locals->stand_ins[i].node == node) {
            return ferry_rs_name(function->locals->stand_ins[i].name);
        }
    }
    /* The sides of `?:` are made const alike. */
    return node->is_lvalue && ferry_port_is_cast(node, FERRY_CXX_CAST_NO_OP)
               ? stand_in_of(function, node->children[0])
               : NULL;
}

ferry_rs *ferry_port_value(ferry_port_function *function, ferry_cxx_node *node)
{
    ferry_rs *value = stand_in_of(function, node);
    value = value ? value : ferry_port_symbolic_constant(function, node);
    value = value || node->is_lvalue ? value : ask_parts(function, node);
    value = value ? value : ferry_port_macro_call(function, node);
    if (!value) {
        value = node->is_lvalue
                    ? ferry_port_load(ferry_port_lvalue(function, node, FERRY_PORT_READ))
                    : ferry_port_general_value(function, node);
    }
    if (!value->type && ferry_port_is_arithmetic(node->type)) {
        value->type = ferry_port_type(function, node->type);
    }
    return value;
}

ferry_rs *ferry_port_pure_value(ferry_port_function *function, ferry_cxx_node *node)
{
    ferry_rs *value = ferry_port_value(function, node);
    return ferry_port_has_effects(node) && !ferry_rs_is_pure(value)
               ? ferry_port_hoist(function, "value", value)
               : value;
}

ferry_rs *ferry_port_index(ferry_port_function *function, ferry_cxx_node *node)
{
    ferry_rs *value = ferry_port_pure_value(function, node);
    ferry_rs *truth = ferry_port_as_bool(value);
    return truth ? ferry_rs_typed(ferry_rs_call("usize::from", truth), "usize")
                 : ferry_rs_cast(value, "usize");
}
