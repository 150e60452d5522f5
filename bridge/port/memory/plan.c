#include "port/memory/plan.h"

#include "port/rust/syntax.h"

static const unsigned CHANGED = FERRY_FLOW_WRITTEN | FERRY_FLOW_ATOMIC;

/* Whether the group's locals cannot be reached by Rust's references. */
static bool needs_cells(const ferry_flow_group *group)
{
    if (group->spaces == FERRY_FLOW_LOCAL) {
        return group->uses & FERRY_FLOW_WRITTEN && group->is_aliased;
    }
    return group->spaces & FERRY_FLOW_LOCAL &&
           (group->uses & CHANGED || group->spaces & FERRY_FLOW_SHARED);
}

static const char *why_raw(const ferry_flow_group *group)
{
    unsigned buffers = FERRY_FLOW_PARAMETER | FERRY_FLOW_VARIABLE;
    if (group->root && group->root->element && group->root->element->kind == FERRY_CXX_TYPE_VOID) {
        return "a buffer's type is not known";
    }
    if (group->is_in_field &&
        ((group->is_stored && group->root_count != 1) || !(group->spaces & buffers))) {
        return "a struct holds a pointer that may be to more than one buffer, or to none";
    }
    if (group->has_fixed_local && needs_cells(group)) {
        return group->spaces == FERRY_FLOW_LOCAL
                   ? "two pointers to one local are in use at once"
                   : "a pointer is to a local at one time, and to a buffer at another";
    }
    if (group->spaces & FERRY_FLOW_LOCAL && group->uses & FERRY_FLOW_ATOMIC) {
        return "an atomic changes a local";
    }
    return NULL;
}

static const ferry_cxx_type *element_of(const ferry_flow_root *root)
{
    const ferry_cxx_type *type = root->decl->type;
    if (root->space == FERRY_FLOW_PARAMETER) {
        return root->element;
    }
    return type->kind == FERRY_CXX_TYPE_ARRAY ? type->target : type;
}

/* As ferry_memory_access_of, with owned buffers as cells. */
static ferry_memory_access safe_access(const ferry_flow_group *group, ferry_port_caution caution)
{
    if (group->spaces & FERRY_FLOW_SHARED || needs_cells(group)) {
        return FERRY_MEMORY_CELL;
    }
    if (group->spaces & FERRY_FLOW_LOCAL || !group->spaces) {
        return group->spaces == FERRY_FLOW_LOCAL || group->uses & CHANGED ? FERRY_MEMORY_MUTABLE
                                                                          : FERRY_MEMORY_READ;
    }
    bool may_overlap = caution >= FERRY_PORT_ALIASED && group->spaces & FERRY_FLOW_PARAMETER;
    if (may_overlap || group->uses & (FERRY_FLOW_WRITTEN | FERRY_FLOW_VOLATILE)) {
        return FERRY_MEMORY_CELL;
    }
    if (group->uses & FERRY_FLOW_ATOMIC) {
        const ferry_cxx_type *element = element_of(group->root);
        bool is_number =
            element->kind == FERRY_CXX_TYPE_INTEGER || element->kind == FERRY_CXX_TYPE_FLOAT;
        return is_number && element->size >= 4 && !(group->uses & FERRY_FLOW_RESHAPED)
                   ? FERRY_MEMORY_ATOMIC
                   : FERRY_MEMORY_CELL;
    }
    return FERRY_MEMORY_READ;
}

ferry_memory_access ferry_memory_access_of(const ferry_flow_group *group,
                                           const ferry_port_kernel *kernel)
{
    if (!group || kernel->caution >= FERRY_PORT_RAW || group->raw_reason || why_raw(group)) {
        return FERRY_MEMORY_RAW;
    }
    const ferry_memory_plan *plan = group->root ? group->root->plan : NULL;
    return plan && plan->access == FERRY_MEMORY_OWNED ? FERRY_MEMORY_OWNED
                                                      : safe_access(group, kernel->caution);
}

/* The rank of the box of threads that an access is made by, if each has the element at its own
 * place in that box; or 0. */
static size_t find_box(ferry_flow *flow, const ferry_flow_access *access,
                       const ferry_poly **extents)
{
    const ferry_poly *rest = ferry_flow_normalise(flow, access->index),
                     *step = ferry_poly_constant(1);
    size_t rank = 0;
    for (; rank < 3 && rest && rest->count; rank++) {
        const ferry_atom *atom = ferry_flow_launch_atom(flow, FERRY_ATOM_GLOBAL, (unsigned)rank);
        const ferry_atom *found = ferry_poly_find(rest, FERRY_ATOM_GLOBAL);
        atom = !rank && found && found->is_cyclic ? found : atom;
        extents[rank] = ferry_poly_offset(ferry_memory_greatest(flow, access->guards, atom), 1);
        if (!ferry_poly_has_only(extents[rank], FERRY_ATOM_PARAMETER) ||
            extents[rank]->count != 1 || !ferry_poly_is_natural(extents[rank]) ||
            !extents[rank]->terms[0].degree) {
            return 0;
        }
        rest = ferry_poly_subtract(rest, ferry_poly_multiply(step, ferry_poly_atom(atom)));
        step = ferry_poly_multiply(step, extents[rank]);
    }
    return ferry_poly_is(rest, 0) ? rank : 0;
}

static size_t count_guards(const ferry_flow_access *access)
{
    size_t count = 0;
    for (const ferry_flow_guard *guard = access->guards; guard; guard = guard->outer) {
        count++;
    }
    return count;
}

static bool has_box(ferry_flow *flow, const ferry_flow_access *access,
                    const ferry_memory_plan *plan)
{
    const ferry_poly *extents[3];
    bool has = find_box(flow, access, extents) == plan->rank;
    for (size_t axis = 0; has && axis < plan->rank; axis++) {
        has = ferry_poly_equal(extents[axis], plan->extents[axis]);
    }
    return has;
}

/* A length is claimed only if the kernel is sure to reach the last element, and none beyond. */
static void find_extents(ferry_flow *flow, ferry_memory_plan *plan)
{
    for (size_t i = 0; !plan->rank && i < plan->access_count; i++) {
        size_t rank = find_box(flow, plan->accesses[i], plan->extents);
        plan->rank = rank == count_guards(plan->accesses[i]) ? rank : 0;
    }
    for (size_t i = 0; plan->rank && i < plan->access_count; i++) {
        plan->rank = has_box(flow, plan->accesses[i], plan) ? plan->rank : 0;
    }
}

static bool may_be_owned(const ferry_flow_root *root, const ferry_flow_group *group)
{
    unsigned forbidden = FERRY_FLOW_ATOMIC | FERRY_FLOW_VOLATILE | FERRY_FLOW_SPLIT |
                         FERRY_FLOW_TESTED | FERRY_FLOW_MEASURED;
    bool has_elements =
        root->space == FERRY_FLOW_PARAMETER ||
        (root->space == FERRY_FLOW_VARIABLE && root->decl->type->kind == FERRY_CXX_TYPE_ARRAY);
    return has_elements && !element_of(root)->is_const && group->root_count == 1 &&
           !group->is_aliased && group->uses & FERRY_FLOW_WRITTEN && !(group->uses & forbidden);
}

static void plan_root(ferry_flow *flow, const ferry_port_kernel *kernel, ferry_flow_root *root)
{
    const ferry_flow_group *group = ferry_flow_group_of(root->group);
    ferry_memory_plan *plan = root->plan = ferry_rs_alloc(1, sizeof *plan);
    for (size_t i = 0; i < flow->access_count; i++) {
        if (ferry_flow_group_of(flow->accesses[i].group) == group) {
            *FERRY_RS_APPEND(plan->accesses, plan->access_count) = &flow->accesses[i];
        }
    }
    plan->access = ferry_memory_access_of(group, kernel);
    if (plan->access == FERRY_MEMORY_RAW && root->space != FERRY_FLOW_PARAMETER) {
        /* A variable keeps a safe form, from which pointers are taken. */
        bool is_read =
            root->decl->space == FERRY_CXX_SPACE_CONSTANT ||
            (root->space == FERRY_FLOW_VARIABLE && !group->raw_reason && !(group->uses & CHANGED));
        plan->access = is_read ? FERRY_MEMORY_READ : FERRY_MEMORY_CELL;
    } else if (plan->access != FERRY_MEMORY_RAW && kernel->caution == FERRY_PORT_INFERRED) {
        if (may_be_owned(root, group) && ferry_memory_find_owners(flow, kernel, plan)) {
            plan->access = FERRY_MEMORY_OWNED;
        }
        if (root->space == FERRY_FLOW_PARAMETER && group->root_count == 1 &&
            !(group->uses & (FERRY_FLOW_TESTED | FERRY_FLOW_CAST))) {
            find_extents(flow, plan);
        }
    }
}

const char *ferry_memory_raw_reason(const ferry_flow_group *group, const ferry_port_kernel *kernel)
{
    if (kernel->caution >= FERRY_PORT_RAW && kernel->caution_reason) {
        return kernel->caution_reason;
    }
    const char *reason = !group ? NULL : group->raw_reason ? group->raw_reason : why_raw(group);
    return reason ? reason : "its pointers are not checked";
}

void ferry_memory_plan_all(ferry_flow *flow, const ferry_port_kernel *kernel)
{
    for (size_t i = 0; i < flow->root_count; i++) {
        plan_root(flow, kernel, flow->roots[i]);
    }
}

unsigned ferry_memory_axes(const ferry_flow *flow, const ferry_port_kernel *kernel)
{
    bool owns = false;
    for (size_t i = 0; i < flow->root_count; i++) {
        owns |= flow->roots[i]->plan && flow->roots[i]->plan->access == FERRY_MEMORY_OWNED;
    }
    unsigned axes = 3;
    while (owns && !flow->uses_groups && axes > 1 && !flow->mentioned[axes - 1] &&
           kernel->grid[axes - 1] <= 1 && kernel->block[axes - 1] <= 1 &&
           kernel->cub_block[axes - 1] <= 1) {
        axes--;
    }
    return axes;
}
