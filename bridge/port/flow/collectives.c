/* The abstract run through cooperative groups and CUB's collectives. port/threads translates those
 * by name, so their bodies do not count. A rank is guessed as if the block had one row. */
#include "port/flow/run.h"

#include <string.h>

bool ferry_flow_is_collective(const ferry_cxx_decl *function)
{
    const char *name = function && function->qualified ? function->qualified : "";
    return ferry_starts_with(name, "cooperative_groups::") ||
           ferry_starts_with(name, "cub::Block") || ferry_starts_with(name, "cub::Warp");
}

bool ferry_flow_is_mapping(const ferry_cxx_node *call)
{
    return call->kind == FERRY_CXX_CALL && call->count >= 2 &&
           ferry_flow_is_collective(call->decl) &&
           ferry_same_text(call->decl->name, "map_shared_rank");
}

/* It is the same variable, but in a slice of its own, and at no index of this block's. */
static ferry_flow_value map(ferry_flow *flow, ferry_flow_value pointer)
{
    if (pointer.holder) {
        ferry_flow_use(pointer, FERRY_FLOW_INDEXED | FERRY_FLOW_FAR);
    }
    pointer.number = ferry_flow_known(flow, NULL);
    pointer.base = pointer.base_holder = NULL;
    pointer.is_computed = true;
    return pointer;
}

static const ferry_poly *along(ferry_flow *flow, ferry_atom_kind kind, unsigned axis)
{
    flow->mentioned[axis] |= kind & FERRY_ATOM_COORDINATES;
    return ferry_poly_atom(ferry_flow_launch_atom(flow, kind, axis));
}

static const ferry_poly *of_tile(ferry_flow *flow, const char *query, int64_t width)
{
    const ferry_poly *size = ferry_poly_constant(width);
    if (ferry_rs_is_among(query, "thread_rank meta_group_rank")) {
        return ferry_flow_compute(flow, along(flow, FERRY_ATOM_THREAD, 0),
                                  *query == 't' ? FERRY_CXX_OP_REM : FERRY_CXX_OP_DIV, size);
    }
    if (strcmp(query, "meta_group_size") == 0) {
        return ferry_flow_compute(flow, along(flow, FERRY_ATOM_BLOCK_SIZE, 0), FERRY_CXX_OP_DIV,
                                  size);
    }
    return ferry_rs_is_among(query, "size num_threads") ? size : NULL;
}

/* NULL if it is not known. */
static const ferry_poly *number_of(ferry_flow *flow, const ferry_cxx_decl *method)
{
    const ferry_cxx_decl *group = method->parent;
    if (!group || !group->name) {
        return NULL;
    }
    if (strstr(group->name, "tile") && group->template_argument_count) {
        return of_tile(flow, method->name, group->template_arguments[0].value.integer);
    }
    bool is_grid = strcmp(group->name, "grid_group") == 0;
    bool is_rank = ferry_same_text(method->name, "thread_rank");
    if ((!is_grid && strcmp(group->name, "thread_block") != 0) ||
        (!is_rank && !ferry_rs_is_among(method->name, "size num_threads"))) {
        return NULL;
    }
    const ferry_poly *size = along(flow, FERRY_ATOM_BLOCK_SIZE, 0);
    if (!is_rank) {
        return is_grid ? ferry_poly_multiply(size, along(flow, FERRY_ATOM_GRID_SIZE, 0)) : size;
    }
    const ferry_poly *rank = along(flow, FERRY_ATOM_THREAD, 0);
    return is_grid ? ferry_flow_compute(flow, rank, FERRY_CXX_OP_ADD,
                                        ferry_poly_multiply(size, along(flow, FERRY_ATOM_BLOCK, 0)))
                   : rank;
}

ferry_flow_value ferry_flow_collective(ferry_flow *flow, const ferry_cxx_node *call,
                                       ferry_flow_value *arguments)
{
    if (ferry_flow_is_mapping(call)) {
        return map(flow, arguments[call->count - 2]);
    }
    const ferry_cxx_decl *function = call->decl;
    for (size_t i = 0; i < call->count; i++) {
        const ferry_cxx_node *argument = call->children[i];
        /* CUB's constructors take the storage, which it uses with no race. */
        unsigned use = call->kind == FERRY_CXX_CONSTRUCT ? FERRY_FLOW_ATOMIC : FERRY_FLOW_READ;
        /* After the object and the input come the outputs. */
        if (i > 1 && argument->is_lvalue && !argument->type->is_const &&
            ferry_starts_with(function->qualified, "cub::") &&
            argument->type->kind != FERRY_CXX_TYPE_FUNCTION) {
            use = FERRY_FLOW_WRITTEN;
            ferry_flow_forget(flow, &arguments[i]);
        }
        if (argument->is_lvalue) {
            ferry_flow_touch(flow, arguments[i], use, argument);
        }
    }
    flow->uses_groups |= !ferry_starts_with(function->qualified, "cub::") && function->name &&
                         strstr(function->name, "rank");
    flow->barriers += ferry_rs_is_among(function->name, "sync barrier_wait");
    ferry_flow_value result = ferry_flow_unknown(flow, call->type, call, NULL);
    const ferry_poly *number = number_of(flow, function);
    result.number = number ? number : result.number;
    bool of_cluster = function->parent && ferry_same_text(function->parent->name, "cluster_group");
    ferry_atom_kind kind = of_cluster                                        ? 0
                           : ferry_same_text(function->name, "thread_index") ? FERRY_ATOM_THREAD
                           : ferry_rs_is_among(function->name, "group_index block_index")
                               ? FERRY_ATOM_BLOCK
                               : 0;
    flow->mentioned[0] |= kind;
    for (unsigned axis = 0; kind && axis < result.field_count; axis++) {
        result.fields[axis].number = ferry_poly_atom(ferry_flow_launch_atom(flow, kind, axis));
    }
    return result;
}
