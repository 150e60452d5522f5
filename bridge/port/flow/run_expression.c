/* The abstract run through expressions. An lvalue evaluates to a pointer to it. */
#include "port/flow/run.h"

static const char NULL_IN_STRUCT[] = "a struct holds a null pointer";

static ferry_flow_value number(ferry_flow *flow, const ferry_poly *poly)
{
    return (ferry_flow_value){.number = ferry_flow_known(flow, poly)};
}

static ferry_flow_value start_of(ferry_flow_root *root, const ferry_cxx_type *type)
{
    return (ferry_flow_value){.number = ferry_poly_constant(0),
                              .group = root->group,
                              .element = type,
                              .base = root,
                              .is_single = true};
}

static ferry_flow_value temporary(ferry_flow *flow, const ferry_cxx_node *node,
                                  ferry_flow_value value)
{
    ferry_flow_value pointer =
        start_of(ferry_flow_new_root(flow, FERRY_FLOW_LOCAL, NULL), node->type);
    pointer.target = ferry_rs_alloc(1, sizeof value);
    *pointer.target = value;
    pointer.base = NULL;
    return pointer;
}

static ferry_flow_value name(ferry_flow *flow, const ferry_cxx_node *node)
{
    const ferry_cxx_decl *decl = node->decl;
    if (decl->kind != FERRY_CXX_DECL_VARIABLE) {
        return ferry_flow_unknown(flow, node->type, node, "a pointer to a function");
    }
    if (ferry_flow_is_device_variable(decl) || decl->space == FERRY_CXX_SPACE_SHARED ||
        decl->space == FERRY_CXX_SPACE_EXTERN_SHARED) {
        ferry_flow_root *root = ferry_flow_global(flow, decl);
        ferry_flow_enter(flow, root->group, NULL);
        return start_of(root, node->type);
    }
    ferry_flow_variable *variable = ferry_flow_variable_of(flow, flow->frame, decl);
    ferry_flow_variable *closure = ferry_flow_variable_of(flow, flow->frame, NULL);
    if (!variable && node->capture && closure) {
        return ferry_flow_member(closure->value, node->capture);
    }
    variable = variable ? variable : ferry_flow_declare(flow, decl, decl->type);
    if (decl->type->kind == FERRY_CXX_TYPE_REFERENCE) {
        return variable->value;
    }
    ferry_flow_value pointer = start_of(variable->storage, node->type);
    pointer.target = &variable->value;
    return pointer;
}

static ferry_flow_value combine(ferry_flow *flow, const ferry_cxx_node *node, ferry_cxx_operator op,
                                ferry_flow_value left, ferry_flow_value right)
{
    if (ferry_flow_is_pointer(node->type)) {
        if (!left.group) {
            return ferry_flow_advance(flow, right, left.number, node);
        }
        const ferry_poly *by = ferry_flow_compute(flow, ferry_poly_constant(0), op, right.number);
        return ferry_flow_advance(flow, left, by, node);
    }
    if (left.group && right.group) {
        unsigned use = FERRY_FLOW_COMPARED | FERRY_FLOW_INDEXED | FERRY_FLOW_FAR;
        ferry_flow_use(left, use);
        ferry_flow_use(right, use);
        if (ferry_flow_group_of(left.group) != ferry_flow_group_of(right.group) ||
            left.base != right.base || !left.base) {
            left.group = ferry_flow_unite(left.group, right.group);
            ferry_flow_escape(left, node, "pointers to different objects are compared");
        }
    } else if (left.group || right.group) {
        ferry_flow_use(left.group ? left : right, FERRY_FLOW_TESTED);
        return number(flow, NULL);
    }
    bool is_integer = node->type->kind == FERRY_CXX_TYPE_INTEGER;
    return is_integer ? number(flow, ferry_flow_compute(flow, left.number, op, right.number))
                      : (ferry_flow_value){0};
}

/* An assignment, ++ or --. */
static ferry_flow_value assign(ferry_flow *flow, const ferry_cxx_node *node)
{
    const ferry_cxx_node *target = node->children[0];
    bool is_step = node->kind == FERRY_CXX_UNARY;
    ferry_cxx_operator op = !is_step                    ? node->op
                            : ferry_flow_steps_up(node) ? FERRY_CXX_OP_ADD
                                                        : FERRY_CXX_OP_SUB;
    ferry_flow_value value = is_step ? number(flow, ferry_poly_constant(1))
                                     : ferry_flow_initial(flow, target->type, node->children[1]);
    ferry_flow_value pointer = ferry_flow_evaluate(flow, target), before = {0};
    if (op != FERRY_CXX_OP_NONE) {
        before = ferry_flow_load(flow, target, pointer);
        value = combine(flow, target, op, before, value);
    }
    ferry_flow_write(flow, pointer, value, target);
    if (ferry_flow_is_pointer(target->type)) {
        ferry_flow_group *kept = pointer.target ? pointer.target->group : NULL;
        ferry_flow_remember(
            flow, &node->children[0],
            kept ? kept : ferry_flow_unknown(flow, target->type, node, FERRY_FLOW_IN_MEMORY).group);
    }
    return node->is_lvalue ? pointer : before;
}

static ferry_flow_value cast(ferry_flow *flow, const ferry_cxx_node *node)
{
    const ferry_cxx_node *operand = node->children[0];
    ferry_flow_value value = ferry_flow_evaluate(flow, operand);
    switch (node->cast) {
    case FERRY_CXX_CAST_LOAD:
        return ferry_flow_load(flow, operand, value);
    case FERRY_CXX_CAST_NO_OP:
        return value;
    case FERRY_CXX_CAST_INTEGER:
        return number(flow, node->type->size >= 4 ? value.number : NULL);
    case FERRY_CXX_CAST_ARRAY_TO_POINTER:
        return ferry_flow_decay(value, node);
    case FERRY_CXX_CAST_NULL_TO_POINTER:
        return (ferry_flow_value){0};
    case FERRY_CXX_CAST_POINTER:
        return ferry_flow_reinterpret(flow, value, node->type->target, node);
    case FERRY_CXX_CAST_LVALUE_BITS:
        return ferry_flow_reinterpret(flow, value, node->type, node);
    case FERRY_CXX_CAST_BITS:
        ferry_flow_load(flow, operand, value);
        break;
    case FERRY_CXX_CAST_TO_BOOL:
        ferry_flow_use(value, FERRY_FLOW_TESTED);
        break;
    case FERRY_CXX_CAST_TO_DERIVED:
        ferry_flow_escape(value, node, "a base class is cast to a derived one");
        value.target = NULL;
        return value;
    case FERRY_CXX_CAST_POINTER_TO_INTEGER:
        ferry_flow_escape(value, node, "a pointer is used as a number");
        break;
    default:
        break;
    }
    return ferry_flow_unknown(flow, node->type, node, "a number is used as a pointer");
}

ferry_flow_branches ferry_flow_test(ferry_flow *flow, const ferry_cxx_node *node)
{
    const ferry_flow_guard *outer = flow->guards;
    ferry_cxx_operator op = node->kind == FERRY_CXX_BINARY ? node->op : FERRY_CXX_OP_NONE;
    if (ferry_port_is_unary(node, FERRY_CXX_OP_NOT)) {
        ferry_flow_branches inner = ferry_flow_test(flow, node->children[0]);
        return (ferry_flow_branches){{inner.when[1], inner.when[0]}};
    }
    if (op == FERRY_CXX_OP_AND || op == FERRY_CXX_OP_OR) {
        bool goes_on = op == FERRY_CXX_OP_AND;
        flow->guards = ferry_flow_test(flow, node->children[0]).when[goes_on];
        ferry_flow_branches both = ferry_flow_test(flow, node->children[1]);
        flow->guards = outer;
        both.when[!goes_on] = ferry_flow_guard_by(outer, NULL, op, NULL, true);
        return both;
    }
    ferry_flow_value left = {0}, right = {.number = ferry_poly_constant(0)};
    if (op >= FERRY_CXX_OP_LT && op <= FERRY_CXX_OP_NE) {
        left = ferry_flow_evaluate(flow, node->children[0]);
        right = ferry_flow_evaluate(flow, node->children[1]);
        combine(flow, node, op, left, right);
    } else if (ferry_port_is_cast(node, FERRY_CXX_CAST_TO_BOOL)) {
        left = ferry_flow_evaluate(flow, node->children[0]);
        ferry_flow_use(left, FERRY_FLOW_TESTED);
        op = FERRY_CXX_OP_NE;
    } else {
        ferry_flow_evaluate(flow, node);
    }
    const ferry_poly *a = !left.group == !right.group ? left.number : NULL;
    return (ferry_flow_branches){{ferry_flow_guard_by(outer, a, op, right.number, false),
                                  ferry_flow_guard_by(outer, a, op, right.number, true)}};
}

static ferry_flow_value either(ferry_flow *flow, ferry_flow_value a, ferry_flow_value b,
                               const ferry_cxx_node *node)
{
    ferry_flow_value result = a.group || !b.group ? a : b;
    result.number = ferry_poly_equal(a.number, b.number) ? a.number : NULL;
    if (a.group || b.group) {
        /* A variable stands for the choice, so that what is done with it reaches both. */
        ferry_flow_variable *choice = ferry_rs_alloc(1, sizeof *choice);
        choice->value.group = result.group;
        ferry_flow_set(flow, choice, a.group ? a : b, node);
        ferry_flow_set(flow, choice, a.group ? b : a, node);
        choice->value.number = result.number;
        choice->value.base = choice->is_rebased ? NULL : a.base;
        return choice->value;
    }
    if (a.field_count && a.field_count == b.field_count) {
        result = ferry_flow_unknown(flow, node->type, node, NULL);
        ferry_flow_store(&result, a, node);
        ferry_flow_store(&result, b, node);
        ferry_flow_forget(flow, &result);
    }
    return result;
}

static ferry_flow_value choose(ferry_flow *flow, const ferry_cxx_node *node)
{
    const ferry_flow_guard *outer = flow->guards;
    const ferry_cxx_value *fixed = &node->children[0]->value;
    ferry_flow_branches branches = ferry_flow_test(flow, node->children[0]);
    ferry_flow_value values[2];
    for (size_t holds = 0; holds < 2; holds++) {
        bool is_dead = fixed->kind && (fixed->integer != 0) != holds;
        flow->guards = fixed->kind ? outer : branches.when[holds];
        flow->dead += is_dead;
        values[holds] = ferry_flow_evaluate(flow, node->children[holds ? 1 : 2]);
        if (node->is_lvalue && !values[holds].target) {
            ferry_flow_touch(flow, values[holds], FERRY_FLOW_READ, node->children[holds ? 1 : 2]);
        }
        flow->dead -= is_dead;
    }
    flow->guards = outer;
    ferry_flow_forget_changed(flow, node);
    if (node->is_lvalue) {
        /* Such a choice is nearly always read at once, so each side keeps its own group. */
        for (size_t holds = 0; holds < 2; holds++) {
            values[holds] = ferry_flow_load(flow, node->children[holds ? 1 : 2], values[holds]);
        }
    }
    ferry_flow_value result = fixed->kind && !values[0].group && !values[1].group
                                  ? values[fixed->integer != 0]
                                  : either(flow, values[1], values[0], node);
    return node->is_lvalue ? temporary(flow, node, result) : result;
}

ferry_flow_value ferry_flow_initial(ferry_flow *flow, const ferry_cxx_type *type,
                                    const ferry_cxx_node *node)
{
    ferry_flow_value value = ferry_flow_evaluate(flow, node);
    if (type->kind != FERRY_CXX_TYPE_REFERENCE) {
        return node->is_lvalue ? ferry_flow_load(flow, node, value) : value;
    }
    ferry_flow_touch(flow, value, FERRY_FLOW_READ, node);
    value.is_single = true;
    if (value.target && ferry_flow_is_pointer(node->type) && node->kind != FERRY_CXX_TEMPORARY) {
        ferry_flow_escape(*value.target, node, "a reference is bound to a pointer");
    }
    return value;
}

static ferry_flow_value list(ferry_flow *flow, const ferry_cxx_node *node)
{
    ferry_flow_value record = ferry_flow_unknown(flow, node->type, node, NULL);
    for (size_t i = 0; i < node->count; i++) {
        const ferry_cxx_node *item = node->children[i];
        bool is_field = i < record.field_count;
        const ferry_cxx_type *type =
            is_field && node->type->decl ? node->type->decl->members[i]->type : item->type;
        ferry_flow_value value = ferry_flow_initial(flow, type, item);
        if (is_field) {
            ferry_flow_store(&record.fields[i], value, item);
        } else {
            ferry_flow_escape(value, item, FERRY_FLOW_IN_MEMORY);
        }
    }
    for (size_t i = node->count; i < record.field_count; i++) {
        ferry_flow_escape(record.fields[i], node, NULL_IN_STRUCT);
    }
    return record;
}

static ferry_flow_value builtin(ferry_flow *flow, const ferry_cxx_node *node)
{
    static const ferry_atom_kind kinds[] = {[FERRY_CXX_THREAD_IDX] = FERRY_ATOM_THREAD,
                                            [FERRY_CXX_BLOCK_IDX] = FERRY_ATOM_BLOCK,
                                            [FERRY_CXX_BLOCK_DIM] = FERRY_ATOM_BLOCK_SIZE,
                                            [FERRY_CXX_GRID_DIM] = FERRY_ATOM_GRID_SIZE};
    if (node->builtin == FERRY_CXX_WARP_SIZE) {
        return number(flow, ferry_poly_constant(32));
    }
    ferry_atom_kind kind = kinds[node->builtin];
    flow->mentioned[node->axis] |= kind & FERRY_ATOM_COORDINATES;
    return number(flow, ferry_poly_atom(ferry_flow_launch_atom(flow, kind, node->axis)));
}

static ferry_flow_value unary(ferry_flow *flow, const ferry_cxx_node *node)
{
    if (ferry_port_is_step(node)) {
        return assign(flow, node);
    }
    ferry_flow_value value = ferry_flow_evaluate(flow, node->children[0]);
    if (node->op == FERRY_CXX_OP_ADDRESS && value.target &&
        ferry_flow_is_pointer(node->children[0]->type)) {
        ferry_flow_escape(value, node, "the address of a pointer is taken");
        ferry_flow_escape(*value.target, node, "the address of a pointer is taken");
    }
    if (node->op == FERRY_CXX_OP_NEGATE) {
        return combine(flow, node, FERRY_CXX_OP_SUB, number(flow, ferry_poly_constant(0)), value);
    }
    bool keeps = node->op != FERRY_CXX_OP_BIT_NOT && node->op != FERRY_CXX_OP_NOT;
    return keeps ? value : number(flow, NULL);
}

/* The p of `(size_t)p % 16` or `(size_t)p & 15`, of which no pointer can be made again; or NULL. */
static const ferry_cxx_node *tested_for_alignment(const ferry_cxx_node *node)
{
    enum {
        WIDEST = 256 /* the alignment of an allocation */
    };
    const ferry_cxx_value *right = &node->children[1]->value;
    int64_t span = right->integer + (node->op == FERRY_CXX_OP_BIT_AND && right->integer < WIDEST);
    const ferry_cxx_node *left = node->children[0];
    while (ferry_port_is_cast(left, FERRY_CXX_CAST_INTEGER) ||
           ferry_port_is_cast(left, FERRY_CXX_CAST_NO_OP)) {
        left = left->children[0];
    }
    bool is_test = (node->op == FERRY_CXX_OP_REM || node->op == FERRY_CXX_OP_BIT_AND) &&
                   right->kind == FERRY_CXX_VALUE_INTEGER && span > 0 && WIDEST % span == 0 &&
                   ferry_port_is_cast(left, FERRY_CXX_CAST_POINTER_TO_INTEGER);
    return is_test ? left->children[0] : NULL;
}

static ferry_flow_value binary(ferry_flow *flow, const ferry_cxx_node *node)
{
    const ferry_cxx_node *tested = tested_for_alignment(node);
    if (tested) {
        ferry_flow_use(ferry_flow_evaluate(flow, tested),
                       FERRY_FLOW_MEASURED | FERRY_FLOW_INDEXED | FERRY_FLOW_FAR);
        return number(flow, NULL);
    }
    if (node->op >= FERRY_CXX_OP_LT && node->op <= FERRY_CXX_OP_OR) {
        ferry_flow_test(flow, node);
        return (ferry_flow_value){0};
    }
    ferry_flow_value left = ferry_flow_evaluate(flow, node->children[0]);
    ferry_flow_value right = ferry_flow_evaluate(flow, node->children[1]);
    return node->op == FERRY_CXX_OP_COMMA ? right : combine(flow, node, node->op, left, right);
}

static ferry_flow_value self(ferry_flow *flow, const ferry_cxx_node *node)
{
    ferry_flow_value object = ferry_flow_declare(flow, NULL, NULL)->value;
    const ferry_cxx_decl *record = flow->frame->function->parent;
    if (!node->capture || !record || !record->is_closure) {
        return object;
    }
    object = ferry_flow_member(object, node->capture);
    return ferry_flow_is_pointer(node->capture->type) ? ferry_flow_load(flow, node, object)
                                                      : object;
}

static ferry_flow_value subscript(ferry_flow *flow, const ferry_cxx_node *node)
{
    const ferry_cxx_node *start = node->children[0];
    bool is_table = ferry_port_is_cast(start, FERRY_CXX_CAST_ARRAY_TO_POINTER) &&
                    ferry_flow_is_table(start->children[0]->type);
    ferry_flow_value pointer = ferry_flow_evaluate(flow, is_table ? start->children[0] : start);
    const ferry_poly *index = ferry_flow_evaluate(flow, node->children[1]).number;
    if (!is_table || !pointer.target) {
        return ferry_flow_advance(flow, is_table ? ferry_flow_decay(pointer, start) : pointer,
                                  index, node);
    }
    const ferry_cxx_value *fixed = &node->children[1]->value;
    if (fixed->kind && (uint64_t)fixed->integer < pointer.target->field_count) {
        pointer.target = &pointer.target->fields[fixed->integer];
    }
    pointer.element = node->type;
    return pointer;
}

static ferry_flow_value evaluate(ferry_flow *flow, const ferry_cxx_node *node)
{
    ferry_flow_value value;
    switch (node->kind) {
    case FERRY_CXX_NAME:
        return name(flow, node);
    case FERRY_CXX_BUILTIN:
        return builtin(flow, node);
    case FERRY_CXX_THIS:
        return self(flow, node);
    case FERRY_CXX_MEMBER:
        value = ferry_flow_evaluate(flow, node->children[0]);
        value = node->children[0]->is_lvalue ? value : temporary(flow, node->children[0], value);
        value = ferry_flow_member(value, node->decl);
        return node->is_lvalue ? value : ferry_flow_load(flow, node, value);
    case FERRY_CXX_INDEX:
        return subscript(flow, node);
    case FERRY_CXX_UNARY:
        return unary(flow, node);
    case FERRY_CXX_BINARY:
        return binary(flow, node);
    case FERRY_CXX_ASSIGN:
        return assign(flow, node);
    case FERRY_CXX_CONDITIONAL:
        return choose(flow, node);
    case FERRY_CXX_CAST:
        return cast(flow, node);
    case FERRY_CXX_CALL:
    case FERRY_CXX_CONSTRUCT:
        return ferry_flow_call(flow, node);
    case FERRY_CXX_LIST:
        return list(flow, node);
    case FERRY_CXX_TEMPORARY:
        return temporary(flow, node, ferry_flow_evaluate(flow, node->children[0]));
    case FERRY_CXX_LAMBDA:
        return (ferry_flow_value){.home = flow->frame};
    case FERRY_CXX_BLOCK_VALUE:
        ferry_flow_execute(flow, node->children[0]);
        return ferry_flow_unknown(flow, node->type, node, "a block's value is a pointer");
    case FERRY_CXX_STRING:
        return start_of(ferry_flow_new_root(flow, FERRY_FLOW_LOCAL, NULL), node->type);
    default:
        return ferry_flow_is_pointer(node->type)
                   ? (ferry_flow_value){0}
                   : ferry_flow_unknown(flow, node->type, node, NULL_IN_STRUCT);
    }
}

ferry_flow_value ferry_flow_evaluate(ferry_flow *flow, const ferry_cxx_node *node)
{
    ferry_flow_value value = evaluate(flow, node);
    if (node->value.kind == FERRY_CXX_VALUE_INTEGER && !node->is_lvalue) {
        return number(flow, ferry_poly_constant(node->value.integer));
    }
    ferry_flow_group *group = ferry_flow_group_of(value.group);
    bool is_plain_local = group && node->is_lvalue && value.target && !value.holder &&
                          group->spaces == FERRY_FLOW_LOCAL;
    if (!is_plain_local) {
        ferry_flow_remember(flow, node, group);
    }
    return value;
}
