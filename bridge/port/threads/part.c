/* Offers each construct to the rules for threads that work together. Shared memory is declared and
 * indexed by the memory part, as one more buffer. */
#include "port/threads/threads.h"

static void begin(ferry_port_function *function)
{
    function->threads = ferry_rs_alloc(1, sizeof(ferry_threads_state));
}

static bool lower_parameter(ferry_port_function *function, ferry_cxx_decl *parameter,
                            ferry_cxx_node *argument)
{
    return parameter && argument &&
           (ferry_threads_is_cub_storage(parameter->type) ||
            ferry_threads_group_bind(function, parameter, argument, true));
}

static ferry_rs *lower_value(ferry_port_function *function, ferry_cxx_node *node)
{
    ferry_rs *value = ferry_threads_cluster_value(function, node);
    value = value ? value : ferry_threads_group_value(function, node);
    value = value ? value : ferry_threads_cub_call(function, node);
    value = value ? value : ferry_threads_pipeline_call(function, node);
    return value ? value : ferry_threads_intrinsic(function, node);
}

static bool lower_statement(ferry_port_function *function, ferry_cxx_node *node)
{
    if (ferry_threads_lockstep(function, node) ||
        ferry_threads_dependency_statement(function, node)) {
        return true;
    }
    if (node->kind != FERRY_CXX_DECLARE) {
        ferry_rs *call = node->kind == FERRY_CXX_CALL ? lower_value(function, node) : NULL;
        if (call) {
            ferry_port_emit(function, call);
        }
        return call != NULL;
    }
    return ferry_threads_is_cub_storage(node->decl->type) ||
           (node->count && node->children[0] &&
            (ferry_threads_cluster_token(function, node->children[0]) ||
             ferry_threads_pipeline_bind(function, node->decl, node->children[0]) ||
             ferry_threads_group_bind(function, node->decl, node->children[0], false)));
}

const ferry_port_part ferry_port_threads_part = {.begin = begin,
                                                 .parameter = lower_parameter,
                                                 .statement = lower_statement,
                                                 .value = lower_value};
