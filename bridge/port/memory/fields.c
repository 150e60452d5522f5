/* Pointers in structs and in arrays. Each is the start of a root, which is named after it. */
#include "port/memory/pointer.h"

static size_t pointer_count(const ferry_cxx_decl *record)
{
    size_t count = 0;
    for (size_t i = 0; i < record->member_count; i++) {
        count += ferry_flow_is_pointer(record->members[i]->type);
    }
    return count;
}

/* `state_rho` for state.rho, and `density` for the only pointer in a captured view of that name. */
static const char *field_hint(const ferry_cxx_node *node, bool is_last)
{
    node = ferry_cxx_skip_loads(node);
    if (node->kind != FERRY_CXX_MEMBER) {
        return node->kind == FERRY_CXX_NAME ? node->decl->name
               : ferry_port_is_unary(node, FERRY_CXX_OP_DEREFERENCE)
                   ? field_hint(node->children[0], false)
                   : NULL;
    }
    const char *outer = field_hint(node->children[0], false);
    const char *own = node->decl->is_base ? NULL : node->decl->name;
    bool is_field = ferry_cxx_skip_loads(node->children[0])->kind == FERRY_CXX_MEMBER;
    if (!own || (outer && is_last && is_field && pointer_count(node->decl->parent) == 1)) {
        return outer;
    }
    return outer ? ferry_rs_text("%s_%s", outer, own) : own;
}

/* The name of the view that holds the root, unless another view has it too. */
static const char *view_name(const ferry_flow *flow, const ferry_flow_root *root)
{
    const ferry_flow_path *view = root->path ? root->path->outer : NULL;
    if (!view || !view->outer || view->decl->is_base) {
        return NULL;
    }
    for (size_t i = 0; i < flow->root_count; i++) {
        const ferry_flow_root *other = flow->roots[i];
        if (other != root && other->path && other->path->outer &&
            ferry_flow_group_of(other->group)->uses &&
            ferry_same_text(other->path->outer->decl->name, view->decl->name)) {
            return NULL;
        }
    }
    return pointer_count(root->decl->parent) == 1 ? view->decl->name : NULL;
}

static ferry_memory_pointer field_root(ferry_port_function *function, const ferry_cxx_node *lvalue,
                                       ferry_flow_root *root)
{
    if (!root) {
        return ferry_memory_give_up(function, lvalue, "a pointer in a struct cannot be followed");
    }
    const ferry_memory_state *state = function->memory;
    bool is_element = lvalue->kind == FERRY_CXX_INDEX;
    const char *hint = function->caller || is_element ? NULL : view_name(state->flow, root);
    hint = hint ? hint
                : field_hint(is_element ? lvalue->children[0]->children[0] : lvalue, !is_element);
    hint = hint ? hint : "buffer";
    return ferry_memory_root(function, root,
                             root->path && root->path->is_element
                                 ? ferry_rs_text("%s_%zu", hint, root->path->index)
                                 : hint);
}

ferry_memory_pointer ferry_memory_load_field(ferry_port_function *function,
                                             const ferry_cxx_node *lvalue,
                                             const ferry_flow_group *group)
{
    const ferry_flow_value *field = ferry_memory_field_of(function, lvalue);
    if (group->root_count == 1 || !field || !field->field_count) {
        return field_root(function, lvalue,
                          group->root_count == 1 ? group->root
                          : field                ? field->root
                                                 : NULL);
    }
    ferry_memory_pointer pointer = {0};
    ferry_rs *slices = ferry_rs_node(FERRY_RS_ARRAY, NULL);
    for (size_t i = 0; i < field->field_count; i++) {
        pointer = field_root(function, lvalue, field->fields[i].root);
        ferry_rs_add(slices, ferry_memory_borrow(pointer));
    }
    pointer.base = ferry_rs_index(slices, ferry_port_index(function, lvalue->children[1]));
    pointer.base = ferry_memory_behind(ferry_port_hoist(function, "chosen", pointer.base)->text);
    pointer.is_unstable = true;
    return pointer;
}
