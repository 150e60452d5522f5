/* Clusters, and programmatic dependent launch. memory/remote.c has map_shared_rank.
 *
 *     cluster.sync();                     =>     cluster::barrier();
 *     cluster.dim_blocks().x                     cluster::size()[0]
 *     cudaGridDependencySynchronize();           grid::wait_for_dependencies();
 *
 * The safe barrier builds only where all of a cluster's threads provably reach it together. A
 * kernel that comes down to raw pointers gets the raw one. */
#include "port/threads/threads.h"

#include <string.h>

#define NAMESPACE "cooperative_groups::"
#define BLANKS " \t\n"
#define SHAPE "dim3" /* `rust` is an array, with x first */

/* A function with no class is one of CUDA's own. */
static const struct {
    const char *group;
    const char *names;
    const char *rust;
    const char *type;
    const char *unchecked; /* what takes its place among raw pointers, or if `rust` is NULL */
} calls[] = {
    {"cluster_group", "sync", "cluster::barrier()", NULL, "raw::sync_cluster"},
    {"cluster_group", "barrier_arrive", NULL, NULL, "raw::arrive_cluster"},
    {"cluster_group", "barrier_wait", NULL, NULL, "raw::wait_cluster"},
    {"cluster_group", "block_rank", "cluster::rank()", "i32", NULL},
    {"cluster_group", "num_blocks", "cluster::blocks()", "i32", NULL},
    {"cluster_group", "thread_rank", "cluster::thread_rank()", "i32", NULL},
    {"cluster_group", "size num_threads group_size", "cluster::threads()", "i32", NULL},
    {"cluster_group", "block_index", "cluster::block_index()", SHAPE, NULL},
    {"cluster_group", "dim_blocks", "cluster::size()", SHAPE, NULL},
    {"grid_group", "cluster_index", "cluster::index()", SHAPE, NULL},
    {"grid_group", "dim_clusters", "cluster::count()", SHAPE, NULL},
    {"grid_group", "cluster_rank", "grid::cluster_rank()", "u64", NULL},
    {"grid_group", "num_clusters", "grid::clusters()", "u64", NULL},
    {NULL, "__cluster_barrier_arrive", NULL, NULL, "raw::arrive_cluster"},
    {NULL, "__cluster_barrier_wait", NULL, NULL, "raw::wait_cluster"},
    {NULL, "__clusterRelativeBlockRank", "cluster::rank()", "i32", NULL},
    {NULL, "__clusterSizeInBlocks", "cluster::blocks()", "i32", NULL},
    {NULL, "__clusterRelativeBlockIdx", "cluster::block_index()", SHAPE, NULL},
    {NULL, "__clusterDim", "cluster::size()", SHAPE, NULL},
    {NULL, "__clusterIdx", "cluster::index()", SHAPE, NULL},
    {NULL, "__clusterGridDimInClusters", "cluster::count()", SHAPE, NULL},
    {NULL, "__threadfence_cluster", "raw::fence::<scope::Device>()", NULL, NULL},
    {NULL, "cudaGridDependencySynchronize", "grid::wait_for_dependencies()", NULL, NULL},
    {NULL, "cudaTriggerProgrammaticLaunchCompletion", "grid::launch_dependents()", NULL, NULL},
};

/* A method is static, and a free function such as cg::sync takes the group. */
static const char *class_of(const ferry_cxx_node *call)
{
    const ferry_cxx_decl *group = call->decl->parent;
    if ((!group || !ferry_rs_is_among(group->name, "cluster_group grid_group")) && call->count) {
        group = ferry_threads_unwrap(call->children[0])->type->decl;
    }
    return group && group->name ? group->name : "";
}

/* The row of a call, or -1. */
static int find_row(const ferry_cxx_node *call)
{
    const char *name = ferry_threads_callee(call, "");
    for (int i = 0; name && i < (int)FERRY_COUNT_OF(calls); i++) {
        if (ferry_rs_is_among(name, calls[i].names) &&
            (!calls[i].group || (ferry_threads_callee(call, NAMESPACE) &&
                                 strcmp(class_of(call), calls[i].group) == 0))) {
            return i;
        }
    }
    return -1;
}

static ferry_rs *along(int row, unsigned axis)
{
    ferry_rs *number = ferry_rs_form(ferry_rs_text("%s[%u]", calls[row].rust, axis));
    number->is_pure = number->is_natural = true;
    return ferry_rs_cast(ferry_rs_typed(number, "i32"), "u32");
}

static ferry_rs *lower_shape(ferry_port_function *function, const ferry_cxx_node *call, int row)
{
    ferry_cxx_node *shape = ferry_cxx_node_new(function->tree, FERRY_CXX_LIST, call->type, 3);
    shape->place = call->place;
    for (unsigned axis = 0; axis < 3; axis++) {
        ferry_cxx_node like = {.type = call->type->decl->members[axis]->type, .place = call->place};
        shape->children[axis] = ferry_threads_stand_in(function, along(row, axis), &like);
    }
    return ferry_port_value(function, shape);
}

ferry_rs *ferry_threads_cluster_value(ferry_port_function *function, ferry_cxx_node *node)
{
    const ferry_cxx_node *read = ferry_cxx_skip_loads(node);
    bool is_member = read->kind == FERRY_CXX_MEMBER;
    int row = find_row(is_member ? ferry_threads_unwrap(read->children[0]) : node);
    if (row < 0) {
        return NULL;
    }
    if (ferry_same_text(calls[row].type, SHAPE)) {
        return is_member ? along(row, (unsigned)(read->decl->offset / sizeof(uint32_t)))
                         : lower_shape(function, node, row);
    }
    if (calls[row].unchecked && (!calls[row].rust || function->kernel->caution >= FERRY_PORT_RAW)) {
        return ferry_rs_unsafe(ferry_rs_call(calls[row].unchecked),
                               "as in the C++, all of the cluster's threads have to get here");
    }
    ferry_rs *value = ferry_rs_form(calls[row].rust);
    value->is_pure = value->is_natural = calls[row].type != NULL;
    return ferry_threads_result(function, node, value, calls[row].type);
}

bool ferry_threads_dependency_statement(ferry_port_function *function, const ferry_cxx_node *node)
{
    static const char *const forms[][2] = {
        {"griddepcontrol.wait", "grid::wait_for_dependencies"},
        {"griddepcontrol.launch_dependents", "grid::launch_dependents"}};
    if (node->kind != FERRY_CXX_ASM || !node->text) {
        return false;
    }
    const char *text = node->text + strspn(node->text, BLANKS);
    for (size_t i = 0; i < FERRY_COUNT_OF(forms); i++) {
        const char *rest = ferry_starts_with(text, forms[i][0]) ? text + strlen(forms[i][0]) : NULL;
        if (rest && !rest[strspn(rest, ";" BLANKS)]) {
            ferry_port_emit(function, ferry_rs_call(forms[i][1]));
            return true;
        }
    }
    return false;
}

bool ferry_threads_cluster_token(ferry_port_function *function, ferry_cxx_node *initialiser)
{
    ferry_cxx_node *call = ferry_threads_unwrap(initialiser);
    int row = find_row(call);
    bool arrives = row >= 0 && strcmp(calls[row].names, "barrier_arrive") == 0;
    if (arrives) {
        ferry_port_emit(function, ferry_threads_cluster_value(function, call));
    }
    return arrives;
}
