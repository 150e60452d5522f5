/* Pointer expressions and lvalues, as pointers. */
#include "port/lower/rules.h"
#include "port/memory/pointer.h"

static bool is_root(const ferry_cxx_decl *decl)
{
    return ferry_flow_is_device_variable(decl) || (decl->kind == FERRY_CXX_DECL_VARIABLE &&
                                                   (decl->space == FERRY_CXX_SPACE_SHARED ||
                                                    decl->space == FERRY_CXX_SPACE_EXTERN_SHARED));
}

static bool is_dereference(const ferry_cxx_node *node)
{
    return ferry_port_is_unary(node, FERRY_CXX_OP_DEREFERENCE);
}

/* The lvalue that a node only stands for: what a reference is bound to, or the x of *&x. */
static ferry_cxx_node *meaning_of(const ferry_port_function *function, const ferry_cxx_node *node)
{
    if (ferry_port_is_cast(node, FERRY_CXX_CAST_NO_OP)) {
        return node->children[0];
    }
    const ferry_cxx_node *pointer =
        is_dereference(node) ? ferry_cxx_skip_loads(node->children[0]) : NULL;
    if (pointer && ferry_port_is_unary(pointer, FERRY_CXX_OP_ADDRESS)) {
        return pointer->children[0];
    }
    bool is_named = pointer ? pointer->kind == FERRY_CXX_THIS : node->kind == FERRY_CXX_NAME;
    const ferry_port_binding *binding =
        is_named ? ferry_port_binding_of(function,
                                         ferry_port_variable_of(function, pointer ? pointer : node))
                 : NULL;
    return binding ? binding->expression : NULL;
}

/* For a reference, and for a local that is kept in cells. */
static const ferry_memory_binding *reference_of(const ferry_port_function *function,
                                                const ferry_cxx_node *node)
{
    bool is_reference = node->kind == FERRY_CXX_NAME && !ferry_flow_is_pointer(node->decl->type);
    return is_reference ? ferry_memory_binding_of(function, node->decl) : NULL;
}

bool ferry_memory_holds(const ferry_port_function *function, const ferry_cxx_node *lvalue)
{
    const ferry_cxx_node *meaning = meaning_of(function, lvalue);
    if (meaning) {
        return meaning->is_lvalue && ferry_memory_holds(function, meaning);
    }
    const ferry_cxx_node *inner = lvalue->count ? lvalue->children[0] : NULL;
    switch (lvalue->kind) {
    case FERRY_CXX_NAME:
        return is_root(lvalue->decl) || reference_of(function, lvalue);
    case FERRY_CXX_MEMBER:
        return inner->is_lvalue && lvalue->decl->type->kind != FERRY_CXX_TYPE_REFERENCE &&
               ferry_port_is_stored(lvalue->decl) && ferry_memory_holds(function, inner);
    case FERRY_CXX_INDEX:
        return !ferry_port_is_cast(inner, FERRY_CXX_CAST_ARRAY_TO_POINTER) ||
               ferry_memory_holds(function, inner->children[0]);
    default:
        return ferry_port_is_cast(lvalue, FERRY_CXX_CAST_LVALUE_BITS) ||
               (is_dereference(lvalue) && ferry_cxx_skip_loads(inner)->kind != FERRY_CXX_THIS);
    }
}

static ferry_rs *integer(ferry_port_function *function, ferry_cxx_node *node)
{
    ferry_rs *value = ferry_port_pure_value(function, node);
    ferry_rs *truth = ferry_port_as_bool(value);
    if (value->kind == FERRY_RS_CAST && value->parts[0]->is_natural &&
        ferry_rs_bits(value->type) >= 32) {
        return value->parts[0];
    }
    return truth ? ferry_rs_typed(ferry_rs_call("usize::from", truth), "usize") : value;
}

static bool is_written(const ferry_port_function *function, const ferry_cxx_node *node,
                       const ferry_cxx_type *element)
{
    const ferry_flow_group *group = ferry_memory_group_of(function, node);
    return !element->is_const && (!group || group->uses & FERRY_FLOW_WRITTEN);
}

static ferry_memory_pointer cast(ferry_port_function *function, ferry_cxx_node *node,
                                 ferry_memory_pointer pointer, const ferry_cxx_type *element)
{
    ferry_flow_group *group = ferry_memory_group_of(function, node);
    if (group && ferry_memory_access_of(group, function->kernel) == FERRY_MEMORY_RAW) {
        pointer.group = group;
        pointer.is_shared_with_raw = true;
    }
    return ferry_memory_cast(function, pointer, element, is_written(function, node, element));
}

/* What the general rules have a place for. */
static ferry_memory_pointer local(ferry_port_function *function, ferry_cxx_node *lvalue)
{
    const ferry_cxx_type *type = lvalue->type;
    while (type->kind == FERRY_CXX_TYPE_ARRAY && !type->is_const) {
        type = type->target;
    }
    ferry_port_place place = ferry_port_lvalue(
        function, lvalue,
        type->is_const && ferry_port_whole_object(lvalue)->kind != FERRY_CXX_TEMPORARY
            ? FERRY_PORT_READ
            : FERRY_PORT_BORROW);
    if (place.store) {
        return ferry_memory_give_up(function, lvalue,
                                    "a reference to an element that threads share");
    }
    return (ferry_memory_pointer){.access =
                                      type->is_const ? FERRY_MEMORY_READ : FERRY_MEMORY_MUTABLE,
                                  .element = lvalue->type,
                                  .base = place.load,
                                  .is_single = true,
                                  .has_plain_bools = !ferry_rs_find_word(place.load->type, "Bool")};
}

static ferry_memory_pointer decay(ferry_port_function *function, ferry_cxx_node *array);

ferry_memory_pointer ferry_memory_locate(ferry_port_function *function, ferry_cxx_node *lvalue)
{
    ferry_cxx_node *meaning = meaning_of(function, lvalue);
    if (meaning) {
        return ferry_memory_locate(function, meaning);
    }
    if (lvalue->kind == FERRY_CXX_INDEX) {
        ferry_cxx_node *pointer = lvalue->children[0];
        ferry_memory_pointer start = ferry_port_is_cast(pointer, FERRY_CXX_CAST_ARRAY_TO_POINTER)
                                         ? decay(function, pointer->children[0])
                                         : ferry_memory_lower(function, pointer);
        ferry_rs *subscript =
            ferry_port_subscript(function, lvalue, start.access != FERRY_MEMORY_OWNED);
        return ferry_memory_advance(function, start, FERRY_CXX_OP_ADD,
                                    subscript ? subscript : integer(function, lvalue->children[1]));
    }
    if (!ferry_memory_holds(function, lvalue)) {
        return local(function, lvalue);
    }
    if (lvalue->kind == FERRY_CXX_NAME) {
        const ferry_memory_state *state = function->memory;
        const ferry_memory_binding *reference = reference_of(function, lvalue);
        return reference ? reference->pointer
                         : ferry_memory_root(function, ferry_flow_global(state->flow, lvalue->decl),
                                             lvalue->decl->name);
    }
    if (is_dereference(lvalue)) {
        return ferry_memory_lower(function, lvalue->children[0]);
    }
    ferry_memory_pointer inner = ferry_memory_locate(function, lvalue->children[0]);
    return lvalue->kind == FERRY_CXX_MEMBER ? ferry_memory_member(function, inner, lvalue->decl)
                                            : cast(function, lvalue, inner, lvalue->type);
}

static ferry_memory_pointer decay(ferry_port_function *function, ferry_cxx_node *array)
{
    ferry_memory_pointer pointer = ferry_memory_locate(function, array);
    if (pointer.access == FERRY_MEMORY_OWNED &&
        !ferry_flow_same_element(pointer.element, pointer.stored) &&
        array->type->target->size % pointer.stored->size == 0) {
        pointer.element = array->type->target;
    }
    /* An array that is a root is a slice already. */
    if (pointer.element->kind == FERRY_CXX_TYPE_ARRAY &&
        !ferry_flow_same_element(pointer.element, array->type->target)) {
        pointer = ferry_memory_single(function, pointer);
        pointer.element = array->type->target;
        pointer.is_single = false;
    }
    return pointer;
}

static ferry_memory_pointer raw(const ferry_port_function *function, const ferry_cxx_node *node,
                                ferry_rs *value)
{
    return (ferry_memory_pointer){.access = FERRY_MEMORY_RAW,
                                  .element = node->type->target,
                                  .base = value,
                                  .group = ferry_memory_group_of(function, node)};
}

/* `node` is the lvalue, or the cast that reads it. */
static ferry_memory_pointer load(ferry_port_function *function, ferry_cxx_node *node)
{
    ferry_cxx_node *lvalue = ferry_cxx_skip_loads(node);
    if (!lvalue->is_lvalue && lvalue->kind != FERRY_CXX_MEMBER) {
        return ferry_memory_lower(function, lvalue);
    }
    const ferry_memory_binding *binding =
        lvalue->kind == FERRY_CXX_NAME ? ferry_memory_binding_of(function, lvalue->decl) : NULL;
    if (binding && binding->pointer.access != FERRY_MEMORY_RAW && !reference_of(function, lvalue)) {
        return binding->pointer.base
                   ? binding->pointer
                   : ferry_memory_give_up(function, node, "a pointer is read before it is set");
    }
    ferry_flow_group *group = ferry_memory_group_of(function, node);
    if (ferry_memory_access_of(group, function->kernel) != FERRY_MEMORY_RAW && group->is_in_field &&
        !ferry_memory_holds(function, lvalue)) {
        return ferry_memory_load_field(function, lvalue, group);
    }
    if (!group && lvalue->kind == FERRY_CXX_MEMBER && !ferry_memory_holds(function, lvalue) &&
        function->kernel->caution < FERRY_PORT_RAW) {
        return ferry_memory_give_up(function, node, "a pointer in a struct cannot be followed");
    }
    ferry_port_place place = lvalue->is_lvalue
                                 ? ferry_port_lvalue(function, lvalue, FERRY_PORT_READ)
                                 : ferry_port_general_place(function, lvalue, FERRY_PORT_READ);
    return raw(function, node,
               ferry_rs_typed(place.load, ferry_port_declared_type(function, lvalue->type, true)));
}

static ferry_rs *if_else(const ferry_rs *condition, ferry_rs *then, ferry_rs *otherwise)
{
    return ferry_rs_typed(ferry_rs_if(ferry_rs_copy(condition), ferry_rs_yield(NULL, then),
                                      ferry_rs_yield(NULL, otherwise)),
                          then->type);
}

static ferry_memory_pointer choose(ferry_port_function *function, ferry_cxx_node *node)
{
    ferry_rs *condition = ferry_port_pure_value(function, node->children[0]), *blocks[2];
    ferry_flow_group *group = ferry_memory_group_of(function, node);
    bool is_raw = function->kernel->caution >= FERRY_PORT_RAW ||
                  (!node->is_lvalue && group &&
                   ferry_memory_access_of(group, function->kernel) == FERRY_MEMORY_RAW);
    ferry_memory_pointer sides[2];
    for (size_t i = 0; i < 2; i++) {
        ferry_port_scope scope = ferry_port_open(function);
        sides[i] = ferry_memory_lower(function, node->children[i + 1]);
        blocks[i] = ferry_port_close(function, scope);
        is_raw |= sides[i].access == FERRY_MEMORY_RAW;
    }
    if (is_raw) {
        for (size_t i = 0; i < 2; i++) {
            ferry_rs_yield(blocks[i], ferry_memory_raw(function, sides[i], node->type));
        }
        return raw(function, node,
                   ferry_rs_typed(ferry_rs_if(condition, blocks[0], blocks[1]),
                                  ferry_port_declared_type(function, node->type, true)));
    }
    if (blocks[0]->count || blocks[1]->count) {
        return ferry_memory_give_up(function, node, "a choice of pointers has side effects");
    }
    size_t lead = !sides[0].base || (sides[1].base && sides[0].access == FERRY_MEMORY_MUTABLE);
    for (size_t i = 0; i < 2; i++) {
        sides[i] =
            ferry_memory_convert(function, ferry_memory_sliced(sides[i]), sides[lead].access, node);
    }
    ferry_memory_pointer chosen = sides[lead];
    if (!sides[0].base || !sides[1].base || !ferry_rs_same(sides[0].base, sides[1].base)) {
        ferry_rs *slice =
            if_else(condition, ferry_memory_borrow(sides[0]), ferry_memory_borrow(sides[1]));
        slice->type = ferry_memory_borrowed_type(function, chosen);
        chosen.base = ferry_memory_behind(ferry_port_hoist(function, "chosen", slice)->text);
        function->block->parts[function->block->count - 1]->is_typed = true;
        chosen.is_unstable = true;
    }
    if (sides[0].offset || sides[1].offset) {
        chosen.offset =
            if_else(condition, ferry_memory_offset(sides[0]), ferry_memory_offset(sides[1]));
    }
    return chosen;
}

static ferry_memory_pointer address(ferry_port_function *function, ferry_cxx_node *lvalue);

/* A pointer into a row of `m[j][i]` may go on into the next, so it is one into all rows. */
static ferry_memory_pointer into_array(ferry_port_function *function, ferry_cxx_node *array)
{
    if (array->kind != FERRY_CXX_INDEX) {
        return decay(function, array);
    }
    ferry_memory_pointer rows = address(function, array);
    bool is_flattened = rows.access == FERRY_MEMORY_OWNED
                            ? array->type->target->size % rows.stored->size == 0
                            : !rows.is_single;
    if (is_flattened) {
        return ferry_memory_cast(function, rows, array->type->target, true);
    }
    rows = ferry_memory_single(function, rows);
    rows.element = array->type->target;
    rows.is_single = false;
    return rows;
}

static ferry_memory_pointer address(ferry_port_function *function, ferry_cxx_node *lvalue)
{
    ferry_cxx_node *start = lvalue->kind == FERRY_CXX_INDEX ? lvalue->children[0] : NULL;
    if (start && ferry_port_is_cast(start, FERRY_CXX_CAST_ARRAY_TO_POINTER)) {
        ferry_memory_pointer first = into_array(function, start->children[0]);
        return ferry_memory_advance(function, first, FERRY_CXX_OP_ADD,
                                    integer(function, lvalue->children[1]));
    }
    ferry_memory_pointer pointer = ferry_memory_locate(function, lvalue);
    bool is_whole_root = lvalue->type->kind == FERRY_CXX_TYPE_ARRAY &&
                         ferry_flow_same_element(pointer.element, lvalue->type->target);
    return is_whole_root ? ferry_memory_cast(function, pointer, lvalue->type, true) : pointer;
}

static ferry_memory_pointer lower_cast(ferry_port_function *function, ferry_cxx_node *node)
{
    ferry_cxx_node *operand = node->children[0];
    switch (node->cast) {
    case FERRY_CXX_CAST_LOAD:
        return operand->kind == FERRY_CXX_NAME || operand->kind == FERRY_CXX_MEMBER ||
                       operand->kind == FERRY_CXX_INDEX || is_dereference(operand)
                   ? load(function, node)
                   : ferry_memory_lower(function, operand);
    case FERRY_CXX_CAST_NO_OP:
        return ferry_memory_lower(function, operand);
    case FERRY_CXX_CAST_ARRAY_TO_POINTER:
        return into_array(function, operand);
    case FERRY_CXX_CAST_NULL_TO_POINTER:
        return (ferry_memory_pointer){.element = node->type->target};
    case FERRY_CXX_CAST_POINTER:
        return cast(function, node, ferry_memory_lower(function, operand), node->type->target);
    case FERRY_CXX_CAST_INTEGER_TO_POINTER:
        return raw(function, node,
                   ferry_rs_cast(ferry_port_index(function, operand),
                                 ferry_port_declared_type(function, node->type, true)));
    default:
        return raw(function, node, ferry_port_general_value(function, node));
    }
}

static ferry_memory_pointer arithmetic(ferry_port_function *function, ferry_cxx_node *node)
{
    if (node->op == FERRY_CXX_OP_COMMA) {
        ferry_port_statement(function, node->children[0]);
        return ferry_memory_lower(function, node->children[1]);
    }
    size_t first = !ferry_flow_is_pointer(node->children[0]->type);
    ferry_memory_pointer start = ferry_memory_lower(function, node->children[first]);
    return ferry_memory_advance(function, start, node->op,
                                integer(function, node->children[!first]));
}

ferry_memory_pointer ferry_memory_lower(ferry_port_function *function, ferry_cxx_node *pointer)
{
    if (pointer->kind == FERRY_CXX_ASSIGN || ferry_port_is_step(pointer)) {
        return ferry_memory_assign(function, pointer, true);
    }
    if (ferry_port_is_unary(pointer, FERRY_CXX_OP_ADDRESS)) {
        return address(function, pointer->children[0]);
    }
    if (ferry_flow_is_mapping(pointer)) {
        return ferry_memory_map(function, pointer);
    }
    switch (pointer->kind) {
    case FERRY_CXX_CAST:
        return lower_cast(function, pointer);
    case FERRY_CXX_BINARY:
        return arithmetic(function, pointer);
    case FERRY_CXX_CONDITIONAL:
        return choose(function, pointer);
    case FERRY_CXX_THIS: {
        ferry_cxx_node *object =
            ferry_cxx_node_new(function->tree, FERRY_CXX_UNARY, pointer->type->target, 1);
        object->op = FERRY_CXX_OP_DEREFERENCE;
        object->is_lvalue = true;
        object->children[0] = pointer;
        return ferry_memory_locate(function, object);
    }
    case FERRY_CXX_TEMPORARY:
        return ferry_memory_lower(function, pointer->children[0]);
    case FERRY_CXX_LIST:
    case FERRY_CXX_ZERO:
    case FERRY_CXX_LITERAL:
        return pointer->count ? ferry_memory_lower(function, pointer->children[0])
                              : (ferry_memory_pointer){.element = pointer->type->target};
    default:
        break;
    }
    if (pointer->is_lvalue || pointer->kind == FERRY_CXX_MEMBER) {
        return load(function, pointer);
    }
    ferry_rs *value = pointer->kind == FERRY_CXX_CALL ? ferry_port_pure_value(function, pointer)
                                                      : ferry_port_general_value(function, pointer);
    return raw(function, pointer,
               ferry_rs_typed(value, ferry_port_declared_type(function, pointer->type, true)));
}

/* A launch gives a null pointer as an empty slice, and no other. */
static ferry_rs *is_null(ferry_port_function *function, ferry_memory_pointer pointer,
                         const ferry_cxx_type *type)
{
    if (!pointer.base || pointer.is_single) {
        return ferry_rs_literal(pointer.base ? "false" : "true", "bool");
    }
    ferry_rs *test = pointer.access == FERRY_MEMORY_RAW
                         ? ferry_rs_method(ferry_memory_raw(function, pointer, type), "is_null")
                         : ferry_rs_method(ferry_rs_copy(pointer.base), "is_empty");
    test->is_pure = true;
    return ferry_rs_typed(test, "bool");
}

static ferry_rs *compare(ferry_port_function *function, ferry_cxx_node *node)
{
    const ferry_cxx_type *type = node->children[0]->type;
    ferry_memory_pointer left = ferry_memory_lower(function, node->children[0]);
    ferry_memory_pointer right = ferry_memory_lower(function, node->children[1]);
    bool is_equality = node->op == FERRY_CXX_OP_EQ || node->op == FERRY_CXX_OP_NE;
    if (is_equality && (!left.base || !right.base)) {
        ferry_rs *test = is_null(function, left.base ? left : right, type);
        return node->op == FERRY_CXX_OP_EQ ? test : ferry_rs_unary("!", test);
    }
    const char *symbol = ferry_cxx_operator_name(node->op);
    if (left.base && right.base && left.access != FERRY_MEMORY_RAW &&
        ferry_rs_same(left.base, right.base)) {
        ferry_rs *result = ferry_rs_binary(ferry_rs_cast(ferry_memory_offset(left), "i64"), symbol,
                                           ferry_rs_cast(ferry_memory_offset(right), "i64"));
        ferry_rs *width =
            ferry_rs_cast(ferry_memory_scale(left, ferry_rs_integer(1, "i32")), "i64");
        return node->op == FERRY_CXX_OP_SUB ? ferry_rs_binary(result, "/", width) : result;
    }
    ferry_rs *a = ferry_memory_raw(function, left, type),
             *b = ferry_memory_raw(function, right, type);
    if (node->op != FERRY_CXX_OP_SUB) {
        return ferry_rs_binary(a, symbol, b);
    }
    ferry_rs *bytes = ferry_rs_binary(ferry_rs_cast(a, "i64"), "-", ferry_rs_cast(b, "i64"));
    return ferry_rs_binary(bytes, "/", ferry_rs_integer((int64_t)type->target->size, "i64"));
}

ferry_rs *ferry_memory_compare(ferry_port_function *function, ferry_cxx_node *node)
{
    ferry_cxx_node *first = node->count ? node->children[0] : NULL;
    if (!first || !ferry_flow_is_pointer(first->type)) {
        return NULL;
    }
    if (ferry_port_is_cast(node, FERRY_CXX_CAST_TO_BOOL)) {
        return ferry_rs_unary("!",
                              is_null(function, ferry_memory_lower(function, first), first->type));
    }
    if (ferry_port_is_cast(node, FERRY_CXX_CAST_POINTER_TO_INTEGER)) {
        ferry_memory_pointer pointer = ferry_memory_lower(function, first);
        const ferry_flow_group *group = ferry_flow_group_of(pointer.group);
        /* Only its alignment is wanted, for which a shared borrow will do. */
        if (ferry_memory_access_of(group, function->kernel) != FERRY_MEMORY_RAW &&
            pointer.access != FERRY_MEMORY_RAW) {
            pointer.access = FERRY_MEMORY_READ;
        }
        return ferry_rs_cast(ferry_memory_raw(function, pointer, first->type),
                             ferry_port_type(function, node->type));
    }
    bool compares = node->kind == FERRY_CXX_BINARY && node->op != FERRY_CXX_OP_COMMA &&
                    ferry_flow_is_pointer(node->children[1]->type);
    return compares ? compare(function, node) : NULL;
}
