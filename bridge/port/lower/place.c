/* Lvalues, and what is assigned to them. */
#include "port/lower/rules.h"

#include <string.h>

static ferry_port_place just(ferry_rs *load)
{
    return (ferry_port_place){.load = load};
}

static bool holds_bytes(const ferry_rs *load)
{
    return ferry_same_text(load->type, "Bool");
}

ferry_rs *ferry_port_load(ferry_port_place place)
{
    return holds_bytes(place.load) ? ferry_rs_typed(ferry_rs_method(place.load, "get"), "bool")
                                   : place.load;
}

void ferry_port_store(ferry_port_function *function, ferry_port_place place, ferry_rs *value)
{
    if (place.load && holds_bytes(place.load)) {
        value = ferry_rs_call("Bool::from", value);
    }
    ferry_port_emit(function, place.store ? ferry_rs_fill(place.store, value)
                                          : ferry_rs_assign(ferry_rs_copy(place.load), value));
}

static ferry_port_place bound(ferry_port_function *function, ferry_cxx_node *node,
                              const ferry_cxx_decl *variable, ferry_port_use use)
{
    const ferry_port_binding *binding = ferry_port_binding_of(function, variable);
    if (binding && binding->expression) {
        return ferry_port_lvalue(function, binding->expression, use);
    }
    if (binding && binding->place.load) {
        const ferry_rs *store = binding->place.store;
        return (ferry_port_place){ferry_rs_copy(binding->place.load),
                                  store ? ferry_rs_copy(store) : NULL};
    }
    if (variable && use == FERRY_PORT_READ &&
        (variable->space == FERRY_CXX_SPACE_GLOBAL ||
         (variable->value.kind && variable->type->is_const))) {
        return just(ferry_port_named_constant(function, node));
    }
    return just(ferry_port_refuse(function, node, "this use of `%s`",
                                  variable && variable->name ? variable->name : "this"));
}

/* A field or an element of `whole`. A part of what can only be stored whole cannot be written. */
static ferry_rs *container(ferry_port_function *function, ferry_cxx_node *whole, ferry_port_use use)
{
    ferry_port_place place =
        ferry_port_lvalue(function, whole, use == FERRY_PORT_READ ? use : FERRY_PORT_BORROW);
    if (place.store && use != FERRY_PORT_READ) {
        return ferry_port_retry(function, FERRY_PORT_RAW, whole,
                                "a store to part of an element that threads share");
    }
    return place.load;
}

static ferry_port_place member(ferry_port_function *function, ferry_cxx_node *node,
                               ferry_port_use use)
{
    const ferry_cxx_decl *field = node->decl;
    if (!ferry_port_is_stored(field)) {
        return just(ferry_port_zero(function, field->type));
    }
    if (field->type->kind == FERRY_CXX_TYPE_REFERENCE) {
        return just(ferry_port_refuse(function, node, "a struct that holds a reference"));
    }
    ferry_rs *load = ferry_rs_field(container(function, node->children[0], use),
                                    ferry_port_field_name(function, field));
    const ferry_cxx_type *element = field->type;
    while (element->kind == FERRY_CXX_TYPE_ARRAY) {
        element = element->target;
    }
    if (element->kind == FERRY_CXX_TYPE_BOOL) {
        load->type = ferry_port_declared_type(function, field->type, true);
    }
    return just(load);
}

static ferry_port_place element(ferry_port_function *function, ferry_cxx_node *node,
                                ferry_port_use use)
{
    if (!ferry_port_is_cast(node->children[0], FERRY_CXX_CAST_ARRAY_TO_POINTER)) {
        return just(ferry_port_refuse(function, node, "this use of a pointer"));
    }
    ferry_rs *array = container(function, node->children[0]->children[0], use);
    size_t mark = function->block->count;
    ferry_rs *subscript = ferry_port_subscript(function, node, true);
    ferry_rs *load = ferry_rs_index(
        array, subscript ? subscript : ferry_port_index(function, node->children[1]));
    ferry_port_keep_place(function, array, mark);
    if (ferry_rs_find_word(array->type, "Bool")) {
        load->type = ferry_port_declared_type(function, node->type, true);
    }
    return just(load);
}

static ferry_rs *borrow_block(ferry_port_function *function, ferry_cxx_node *node)
{
    ferry_port_scope scope = ferry_port_open(function);
    ferry_rs *borrow = ferry_rs_unary("&mut ", container(function, node, FERRY_PORT_BORROW));
    return ferry_rs_yield(ferry_port_close(function, scope), borrow);
}

/* (c ? a : b) = x */
static ferry_port_place either(ferry_port_function *function, ferry_cxx_node *node)
{
    ferry_rs *condition = ferry_port_value(function, node->children[0]);
    ferry_rs *then = borrow_block(function, node->children[1]);
    ferry_rs *chosen = ferry_rs_if(condition, then, borrow_block(function, node->children[2]));
    return just(ferry_rs_unary("*", ferry_port_hoist(function, "chosen", chosen)));
}

/* Declares a variable that has the node's value now, and gives what stands for the node. */
static ferry_cxx_node *evaluated(ferry_port_function *function, const char *hint,
                                 ferry_cxx_node *node)
{
    ferry_cxx_decl *variable =
        ferry_cxx_decl_new(function->tree, FERRY_CXX_DECL_VARIABLE, hint, node->type);
    ferry_port_define(function, variable, node);
    ferry_cxx_node *name = ferry_cxx_node_new(function->tree, FERRY_CXX_NAME, node->type, 0);
    ferry_cxx_node *load = ferry_cxx_node_new(function->tree, FERRY_CXX_CAST, node->type, 1);
    name->decl = variable;
    name->is_lvalue = true;
    load->cast = FERRY_CXX_CAST_LOAD;
    load->children[0] = name;
    return node->is_lvalue ? name : load;
}

/* Emits an assignment or a ++x, and gives its target, pinned. */
static ferry_cxx_node *assigned(ferry_port_function *function, const ferry_cxx_node *node)
{
    ferry_cxx_node pinned = *node,
                   *children[] = {node->children[0], node->children[node->count - 1]};
    if (node->count == 2 && children[0]->kind != FERRY_CXX_NAME && !children[1]->value.kind) {
        children[1] = evaluated(function, "value", children[1]);
    }
    children[0] = ferry_port_pin(function, children[0]);
    pinned.children = children;
    ferry_port_assign(function, &pinned, false);
    return children[0];
}

ferry_port_place ferry_port_general_place(ferry_port_function *function, ferry_cxx_node *node,
                                          ferry_port_use use)
{
    if (node->kind == FERRY_CXX_NAME && node->decl->kind == FERRY_CXX_DECL_VARIABLE) {
        return bound(function, node, node->decl, use);
    }
    if (node->kind == FERRY_CXX_MEMBER) {
        return member(function, node, use);
    }
    if (node->kind == FERRY_CXX_INDEX) {
        return element(function, node, use);
    }
    if (ferry_port_is_unary(node, FERRY_CXX_OP_DEREFERENCE)) {
        ferry_cxx_node *pointer = ferry_cxx_skip_loads(node->children[0]);
        if (ferry_port_is_unary(pointer, FERRY_CXX_OP_ADDRESS)) {
            return ferry_port_lvalue(function, pointer->children[0], use);
        }
        return pointer->kind == FERRY_CXX_THIS
                   ? bound(function, node, ferry_port_variable_of(function, pointer), use)
                   : just(ferry_port_refuse(function, node, "this use of a pointer"));
    }
    if (ferry_port_is_cast(node, FERRY_CXX_CAST_NO_OP)) {
        return ferry_port_lvalue(function, node->children[0], use);
    }
    if (node->kind == FERRY_CXX_CALL && node->is_lvalue) {
        return ferry_port_call_place(function, node, use);
    }
    if (node->kind == FERRY_CXX_NAME) {
        return just(
            ferry_port_refuse(function, node, "a pointer to the function `%s`", node->decl->name));
    }
    if (use == FERRY_PORT_READ) {
        return just(ferry_port_general_value(function, node));
    }
    if (node->kind == FERRY_CXX_ASSIGN || ferry_port_is_step(node)) {
        return ferry_port_lvalue(function, assigned(function, node), use);
    }
    if (node->kind == FERRY_CXX_BINARY && node->op == FERRY_CXX_OP_COMMA) {
        ferry_port_statement(function, node->children[0]);
        return ferry_port_lvalue(function, node->children[1], use);
    }
    return node->kind == FERRY_CXX_CONDITIONAL && node->is_lvalue
               ? either(function, node)
               : just(ferry_port_hoist(function, "temporary",
                                       ferry_port_general_value(function, node)));
}

ferry_port_place ferry_port_lvalue(ferry_port_function *function, ferry_cxx_node *node,
                                   ferry_port_use use)
{
    if (!node->is_lvalue) {
        ferry_rs *value = ferry_port_value(function, node);
        return just(use == FERRY_PORT_READ ? value
                                           : ferry_port_hoist(function, "temporary", value));
    }
    ferry_port_place place = {0};
    bool is_taken = false;
    for (size_t i = 0; !is_taken && !function->locals->is_plain && i < FERRY_PORT_PART_COUNT; i++) {
        is_taken =
            ferry_port_parts[i]->place && ferry_port_parts[i]->place(function, node, use, &place);
    }
    place = is_taken ? place : ferry_port_general_place(function, node, use);
    if (place.load && !place.load->type && ferry_port_is_arithmetic(node->type)) {
        place.load->type = ferry_port_type(function, node->type);
    }
    return place;
}

ferry_cxx_node *ferry_port_pin(ferry_port_function *function, ferry_cxx_node *lvalue)
{
    if (lvalue->is_lvalue && (lvalue->kind == FERRY_CXX_ASSIGN || ferry_port_is_step(lvalue))) {
        return assigned(function, lvalue);
    }
    if (lvalue->is_lvalue && lvalue->kind == FERRY_CXX_BINARY) {
        ferry_port_statement(function, lvalue->children[0]);
        return ferry_port_pin(function, lvalue->children[1]);
    }
    bool is_path = lvalue->kind == FERRY_CXX_MEMBER || lvalue->kind == FERRY_CXX_INDEX ||
                   lvalue->kind == FERRY_CXX_NAME ||
                   ferry_port_is_unary(lvalue, FERRY_CXX_OP_DEREFERENCE) ||
                   ferry_port_is_cast(lvalue, FERRY_CXX_CAST_ARRAY_TO_POINTER) ||
                   (lvalue->is_lvalue &&
                    (ferry_port_is_cast(lvalue, FERRY_CXX_CAST_NO_OP) ||
                     lvalue->kind == FERRY_CXX_CONDITIONAL || lvalue->kind == FERRY_CXX_CALL));
    if (!is_path) {
        bool is_inlined = ferry_port_count(function->body, FERRY_CXX_LAMBDA, NULL) ||
                          function->locals->inlined_body;
        if (lvalue->value.kind || lvalue->kind == FERRY_CXX_THIS ||
            (!is_inlined && !lvalue->is_lvalue &&
             ferry_port_is_invariant(function->body, function->body, lvalue))) {
            return lvalue;
        }
        if (lvalue->is_lvalue && lvalue->kind != FERRY_CXX_TEMPORARY) {
            ferry_port_refuse(function, lvalue, "a reference to the result of this expression");
        }
        return evaluated(function, "at", lvalue);
    }
    ferry_cxx_node *result = lvalue;
    for (size_t i = 0; i < lvalue->count; i++) {
        ferry_cxx_node *child = ferry_port_pin(function, lvalue->children[i]);
        if (child != lvalue->children[i]) {
            result = result == lvalue ? ferry_cxx_node_copy(function->tree, lvalue) : result;
            result->children[i] = child;
        }
    }
    return result;
}

/* Whether `target op= value` gives the same bits when it is done in the target's own type. */
static bool works_in_own_type(const ferry_cxx_type *target, ferry_cxx_operator op,
                              const ferry_cxx_type *computed)
{
    if (target->kind != computed->kind || target->kind == FERRY_CXX_TYPE_BOOL) {
        return false;
    }
    bool is_bitwise = op >= FERRY_CXX_OP_BIT_AND && op <= FERRY_CXX_OP_BIT_XOR;
    return target->plain == computed->plain ||
           (target->kind == FERRY_CXX_TYPE_INTEGER && (is_bitwise || op <= FERRY_CXX_OP_MUL));
}

typedef struct {
    ferry_cxx_operator op;
    const ferry_cxx_type *type; /* in which it is computed */
    ferry_rs *value;
} update;

/* The new value of a place that holds `old`. */
static ferry_rs *updated(ferry_port_function *function, const ferry_cxx_type *target, ferry_rs *old,
                         update change)
{
    bool shifts = change.op == FERRY_CXX_OP_SHL || change.op == FERRY_CXX_OP_SHR;
    const ferry_cxx_type *type =
        works_in_own_type(target, change.op, change.type) ? target : change.type;
    ferry_rs *right =
        shifts ? change.value : ferry_port_convert(function, change.value, change.type, type);
    ferry_rs *left = ferry_port_convert(function, old, target, type);
    return ferry_port_convert(function, ferry_port_operate(left, change.op, right), type, target);
}

static update update_of(ferry_port_function *function, ferry_cxx_node *node, bool wanted)
{
    const ferry_cxx_type *target = node->children[0]->type;
    if (ferry_port_is_step(node)) {
        bool rises =
            node->op == FERRY_CXX_OP_PRE_INCREMENT || node->op == FERRY_CXX_OP_POST_INCREMENT;
        return (update){rises ? FERRY_CXX_OP_ADD : FERRY_CXX_OP_SUB, target,
                        ferry_rs_integer(1, "i32")};
    }
    /* Nothing that the right side does can change a variable that it does not name. */
    const ferry_cxx_node *name = node->children[0];
    bool is_apart = name->kind == FERRY_CXX_NAME && ferry_port_is_local(name->decl) &&
                    !name->capture && !function->locals->inlined_body && !wanted &&
                    !ferry_port_changes(node->children[1], name->decl) &&
                    !ferry_port_has_alias(function->body, name->decl);
    return (update){
        node->op, node->operand_type,
        (is_apart ? ferry_port_value : ferry_port_pure_value)(function, node->children[1])};
}

bool ferry_port_can_postpone(const ferry_port_function *function, const ferry_cxx_node *target)
{
    const ferry_port_locals *locals = function->locals;
    return locals->full_expression && locals->full_block == function->block &&
           target->kind == FERRY_CXX_NAME && ferry_port_is_local(target->decl) &&
           !target->capture &&
           ferry_port_count(locals->full_expression, FERRY_CXX_NAME, target->decl) == 1 &&
           !ferry_port_has_alias(function->body, target->decl) &&
           !ferry_port_has_alias(locals->inlined_body, target->decl);
}

static bool is_own_variable(const ferry_cxx_node *node)
{
    return node->kind == FERRY_CXX_NAME && !node->capture &&
           node->decl->type->kind != FERRY_CXX_TYPE_REFERENCE;
}

/* Whether it is a constant, `this`, or a parameter that its function never changes. */
static bool is_fixed(const ferry_port_function *function, const ferry_cxx_node *value)
{
    while (!value->value.kind && value->kind == FERRY_CXX_CAST && value->is_implicit) {
        value = value->children[0];
    }
    return value->value.kind || value->kind == FERRY_CXX_THIS ||
           (is_own_variable(value) && value->decl->space == FERRY_CXX_SPACE_PARAMETER &&
            !ferry_port_changes(function->body, value->decl) &&
            !ferry_port_changes(function->locals->inlined_body, value->decl));
}

/* Whether it is a variable, or is reached by fields and by fixed pointers and subscripts. */
static bool has_fixed_address(const ferry_port_function *function, const ferry_cxx_node *lvalue)
{
    if (lvalue->kind != FERRY_CXX_INDEX && lvalue->kind != FERRY_CXX_MEMBER) {
        return is_own_variable(lvalue);
    }
    const ferry_cxx_node *whole = lvalue->children[0];
    if (lvalue->kind == FERRY_CXX_MEMBER) {
        return whole->kind == FERRY_CXX_UNARY && whole->op == FERRY_CXX_OP_DEREFERENCE
                   ? is_fixed(function, whole->children[0])
                   : has_fixed_address(function, whole);
    }
    return is_fixed(function, lvalue->children[1]) &&
           (ferry_port_is_cast(whole, FERRY_CXX_CAST_ARRAY_TO_POINTER)
                ? has_fixed_address(function, whole->children[0])
                : is_fixed(function, whole));
}

/* The target of an update, its value so far, and the operand. The right side comes first, as C++
 * says. But at a fixed address nvcc updates a bool, and divides floats, from left to right. */
static ferry_rs *read_update(ferry_port_function *function, ferry_cxx_node *node, bool wanted,
                             ferry_port_place *place, update *change)
{
    ferry_cxx_node *target = node->children[0];
    bool is_left_first =
        !ferry_port_is_step(node) && ferry_port_has_effects(node->children[1]) &&
        has_fixed_address(function, target) &&
        (target->type->kind == FERRY_CXX_TYPE_BOOL ||
         (node->op == FERRY_CXX_OP_DIV && node->operand_type->kind == FERRY_CXX_TYPE_FLOAT));
    if (!is_left_first) {
        *change = update_of(function, node, wanted);
    }
    size_t mark = function->block->count;
    *place = ferry_port_lvalue(function, target, FERRY_PORT_UPDATE);
    ferry_rs *old = ferry_port_load((ferry_port_place){.load = ferry_rs_copy(place->load)});
    if (!is_left_first) {
        ferry_port_keep_order(function, &change->value, 1, mark);
        return old;
    }
    mark = function->block->count;
    *change = update_of(function, node, wanted);
    ferry_port_keep_order(function, &old, 1, mark);
    return old;
}

/* Whether it is a variable, or a field of one. */
static bool is_variable(ferry_port_place place)
{
    const ferry_rs *whole = place.load;
    while (whole->kind == FERRY_RS_FIELD && !holds_bytes(whole)) {
        whole = whole->parts[0];
    }
    return !place.store && whole->kind == FERRY_RS_NAME;
}

static ferry_rs *modify(ferry_port_function *function, ferry_cxx_node *node, bool wanted)
{
    ferry_cxx_node *target = node->children[0];
    if (!ferry_port_is_arithmetic(target->type)) {
        return ferry_port_refuse(function, node, "arithmetic on `%s`", target->type->spelling);
    }
    update change;
    ferry_port_place place;
    ferry_rs *old = read_update(function, node, wanted, &place, &change);
    bool gives_old = wanted && node->op >= FERRY_CXX_OP_POST_INCREMENT;
    ferry_rs *block = function->block;
    if (gives_old && ferry_port_can_postpone(function, target)) {
        function->block = function->locals->postponed;
    } else if (gives_old) {
        old = ferry_port_hoist(function, "old", old);
    }
    ferry_rs *new = updated(function, target->type, ferry_rs_copy(old), change);
    if (!gives_old) {
        old = ferry_port_load((ferry_port_place){.load = ferry_rs_copy(place.load)});
    }
    if (wanted && !gives_old && target->kind != FERRY_CXX_NAME && !is_variable(place)) {
        old = new = ferry_port_hoist(function, "new", new);
    }
    /* The += of a generic type borrows its target first. */
    bool may_borrow =
        ferry_same_text(new->type, FERRY_PORT_GENERIC_FLOAT) && place.load->kind != FERRY_RS_NAME;
    const ferry_rs *root = may_borrow ? ferry_rs_root(place.load) : NULL;
    bool conflicts = root && new->count == 2 && ferry_rs_mentions(new->parts[1], root->text);
    bool is_compound = !conflicts && !place.store && new->kind == FERRY_RS_BINARY &&
                       !holds_bytes(place.load) && !ferry_rs_is_comparison(new) &&
                       ferry_rs_same(new->parts[0], place.load);
    if (is_compound) {
        ferry_port_emit(function, ferry_rs_node(FERRY_RS_ASSIGN, ferry_rs_text("%s=", new->text),
                                                place.load, new->parts[1]));
    } else {
        ferry_port_store(function, place, ferry_rs_copy(new));
    }
    function->block = block;
    return old;
}

ferry_rs *ferry_port_assign(ferry_port_function *function, ferry_cxx_node *node, bool wanted)
{
    if (node->op != FERRY_CXX_OP_NONE) {
        return modify(function, node, wanted);
    }
    /* C++ evaluates the right side first, as Rust does, but for a call of `store`. */
    ferry_cxx_node *target = node->children[0], *source = node->children[1];
    ferry_rs *value = ferry_port_value(function, source);
    size_t mark = function->block->count;
    ferry_port_place place = ferry_port_lvalue(function, target, FERRY_PORT_WRITE);
    bool is_overtaken = (function->block->count > mark &&
                         (ferry_port_has_effects(target) || !ferry_rs_is_pure(value)));
    is_overtaken |= place.store && ferry_rs_disturbs(value, place.store);
    if (!source->value.kind && ((wanted && !is_variable(place)) || is_overtaken)) {
        value = ferry_port_hoist(function, "value", value);
        ferry_rs *let = function->block->parts[--function->block->count];
        ferry_rs_insert(function->block, mark, let);
    }
    ferry_port_store(function, place, ferry_rs_copy(value));
    return is_variable(place) && !source->value.kind ? place.load : value;
}
