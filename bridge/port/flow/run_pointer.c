/* What the abstract run does with a pointer: it loads and stores through it, moves it and casts it.
 */
#include "port/flow/run.h"

/* The pointer variable that an lvalue is, if it is one. */
static ferry_flow_variable *pointer_variable(ferry_flow *flow, const ferry_cxx_node *node)
{
    while (ferry_port_is_cast(node, FERRY_CXX_CAST_NO_OP) || node->kind == FERRY_CXX_ASSIGN ||
           ferry_port_is_step(node)) {
        node = node->children[0];
    }
    bool is_one = node->kind == FERRY_CXX_NAME && ferry_flow_is_pointer(node->decl->type);
    return is_one ? ferry_flow_variable_of(flow, flow->frame, node->decl) : NULL;
}

ferry_flow_value ferry_flow_member(ferry_flow_value record, const ferry_cxx_decl *field)
{
    ferry_flow_value member = record;
    member.target = NULL;
    for (size_t i = 0; record.target && i < record.target->field_count; i++) {
        if (field->parent && i < field->parent->member_count &&
            field->parent->members[i] == field) {
            member.target = &record.target->fields[i];
        }
    }
    if (field->type->kind == FERRY_CXX_TYPE_REFERENCE && member.target) {
        return *member.target;
    }
    member.element = field->type;
    member.is_inner = member.is_single = member.is_computed = true;
    member.base = member.base_holder = NULL;
    return member;
}

static unsigned qualified(unsigned use, const ferry_cxx_node *node)
{
    return node->type && node->type->is_volatile ? use | FERRY_FLOW_VOLATILE : use;
}

/* An element of an array of pointers, at an index that is not constant. */
static ferry_flow_value load_any(ferry_flow *flow, const ferry_cxx_node *node,
                                 ferry_flow_value *table)
{
    ferry_flow_value value = {.number = ferry_poly_constant(0), .element = node->type->target};
    for (size_t i = 0; i < table->field_count; i++) {
        value.group = ferry_flow_unite(value.group, table->fields[i].group);
    }
    ferry_flow_remember_field(flow, node, table, value.group);
    return value;
}

ferry_flow_value ferry_flow_load(ferry_flow *flow, const ferry_cxx_node *node,
                                 ferry_flow_value pointer)
{
    ferry_flow_touch(flow, pointer, qualified(FERRY_FLOW_READ, node), node);
    if (!pointer.target) {
        return ferry_flow_unknown(flow, node->type, node, FERRY_FLOW_IN_MEMORY);
    }
    ferry_flow_value value = *pointer.target;
    ferry_flow_group *group = ferry_flow_group_of(value.group);
    bool is_copy = node->kind == FERRY_CXX_CONDITIONAL || node->kind == FERRY_CXX_TEMPORARY;
    if (ferry_flow_is_pointer(node->type) && value.field_count) {
        return load_any(flow, node, pointer.target);
    }
    if (group && !is_copy && !pointer_variable(flow, node)) {
        if (value.holder) {
            ferry_flow_escape(value, node, "a pointer is reached through a pointer or a reference");
        }
        ferry_flow_remember_field(flow, node, pointer.target, group);
        if (node->capture) {
            ferry_flow_remember(flow, node->capture, group);
        }
    }
    if (group) {
        group->is_mentioned = true;
    }
    return value;
}

void ferry_flow_write(ferry_flow *flow, ferry_flow_value pointer, ferry_flow_value value,
                      const ferry_cxx_node *node)
{
    ferry_flow_touch(flow, pointer, qualified(FERRY_FLOW_WRITTEN, node), node);
    ferry_flow_variable *variable = pointer_variable(flow, node);
    if (variable) {
        ferry_flow_set(flow, variable, value, node);
    } else if (!pointer.target) {
        ferry_flow_escape(value, node, FERRY_FLOW_IN_MEMORY);
    } else if (ferry_flow_is_pointer(node->type) && pointer.target->field_count) {
        ferry_flow_escape(value, node, FERRY_FLOW_IN_MEMORY);
        ferry_flow_escape(*pointer.target, node, FERRY_FLOW_IN_MEMORY);
    } else {
        if (pointer.target->holder) {
            ferry_flow_escape(*pointer.target, node,
                              "a pointer is set through a pointer or a reference");
        }
        ferry_flow_store(pointer.target, value, node);
    }
}

const ferry_poly *ferry_flow_scale(ferry_flow_value pointer, const ferry_poly *by)
{
    return pointer.width ? ferry_poly_multiply(by, ferry_poly_constant((int64_t)pointer.width))
                         : by;
}

/* A __device__ variable is as good as an array of one. */
static bool is_whole_variable(ferry_flow_value pointer)
{
    const ferry_flow_group *group = ferry_flow_group_of(pointer.group);
    return group && !pointer.is_inner && group->root_count == 1 &&
           group->spaces == FERRY_FLOW_VARIABLE &&
           group->root->decl->type->kind != FERRY_CXX_TYPE_ARRAY;
}

ferry_flow_value ferry_flow_advance(ferry_flow *flow, ferry_flow_value pointer,
                                    const ferry_poly *by, const ferry_cxx_node *node)
{
    if (ferry_poly_is(by, 0)) {
        return pointer;
    }
    if (pointer.is_single && !is_whole_variable(pointer)) {
        ferry_flow_escape(pointer, node, "a pointer leaves the object that it points to");
    }
    by = ferry_flow_known(flow, by);
    if (!pointer.is_computed) {
        bool is_near = ferry_poly_has_only(by, FERRY_ATOM_COUNTER) && ferry_poly_is_natural(by);
        pointer.reach |= is_near ? FERRY_FLOW_INDEXED : FERRY_FLOW_INDEXED | FERRY_FLOW_FAR;
    }
    if (!pointer.is_inner) {
        pointer.number = ferry_flow_compute(flow, pointer.number, FERRY_CXX_OP_ADD,
                                            ferry_flow_scale(pointer, by));
    }
    pointer.target = NULL;
    return pointer;
}

void ferry_flow_touch_matrix(ferry_flow *flow, ferry_flow_value pointer, unsigned use,
                             const ferry_cxx_node *node)
{
    ferry_flow_use(pointer, FERRY_FLOW_SPLIT);
    ferry_flow_touch(flow, ferry_flow_advance(flow, pointer, NULL, node), use, node);
}

ferry_flow_value ferry_flow_decay(ferry_flow_value array, const ferry_cxx_node *node)
{
    bool is_named = node->children[0]->kind == FERRY_CXX_NAME && !array.is_computed;
    if (!is_named) {
        array.is_computed = true;
        array.base = array.base_holder = NULL;
    }
    if (array.target) {
        ferry_flow_escape(*array.target, node, FERRY_FLOW_IN_MEMORY);
    }
    /* A row, or an array in a struct, lies within one element of its root, unless a cast made it.
     */
    size_t length = node->children[0]->type->length;
    bool is_wide = !array.is_inner && length && array.width && array.width % length == 0;
    array.width /= is_wide ? length : 1;
    array.is_inner |= !is_wide && (!is_named || array.holder);
    array.is_single = false;
    array.target = NULL;
    array.element = node->type->target;
    return array;
}

ferry_flow_value ferry_flow_reinterpret(ferry_flow *flow, ferry_flow_value pointer,
                                        const ferry_cxx_type *element, const ferry_cxx_node *node)
{
    ferry_flow_group *group = ferry_flow_group_of(pointer.group);
    if (!group || element->kind == FERRY_CXX_TYPE_VOID ||
        (pointer.element && ferry_flow_same_element(pointer.element, element))) {
        return pointer;
    }
    ferry_flow_root *root = group->root;
    if (root && root->element && pointer.element && pointer.element->kind == FERRY_CXX_TYPE_VOID) {
        root->element = root->element->kind == FERRY_CXX_TYPE_VOID ? element : root->element;
        if (ferry_flow_same_element(root->element, element)) {
            pointer.element = element;
            return pointer;
        }
    }
    bool is_alike =
        pointer.element && pointer.element->size == element->size &&
        (element->kind == FERRY_CXX_TYPE_INTEGER || element->kind == FERRY_CXX_TYPE_FLOAT);
    ferry_flow_use(pointer, FERRY_FLOW_CAST | FERRY_FLOW_INDEXED |
                                (is_alike ? 0 : FERRY_FLOW_RESHAPED | FERRY_FLOW_FAR));
    if (pointer.target) {
        ferry_flow_escape(*pointer.target, node, "a pointer is read as another type");
        ferry_flow_forget(flow, &pointer);
    }
    group->align = element->align > group->align ? element->align : group->align;
    size_t unit = pointer.element ? pointer.element->size / (pointer.width ? pointer.width : 1) : 0;
    if (!pointer.is_inner && unit && element->size && element->size % unit == 0) {
        pointer.width = element->size / unit;
    } else if (!pointer.is_inner || (pointer.element && element->size > pointer.element->size)) {
        ferry_flow_use(pointer, FERRY_FLOW_SPLIT);
        pointer.is_inner = true;
        pointer.number = NULL;
    }
    pointer.element = element;
    pointer.is_computed = true;
    pointer.is_single = false;
    pointer.target = NULL;
    pointer.base = pointer.base_holder = NULL;
    return pointer;
}
