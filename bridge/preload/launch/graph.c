/* Executable graphs: ports go in when one is made or updated, and count each time that it runs. */
#include "preload/contexts.h"
#include "preload/hook/hooks.h"
#include "preload/launch/graph_edit.h"
#include "preload/pending.h"
#include "preload/recorder.h"
#include "preload/timing/timing.h"

#include <stdlib.h>
#include <string.h>

#define CALL(next, handler, ...) ((__typeof__(handler) *)(next).function)(__VA_ARGS__)

/* The forms that cuda.h no longer declares. */
typedef CUresult instantiate_with_log(CUgraphExec *, CUgraph, CUgraphNode *, char *, size_t);
typedef CUresult update_v1(CUgraphExec, CUgraph, CUgraphNode *, CUgraphExecUpdateResult *);
typedef CUresult set_kernel_v1(CUgraphExec, CUgraphNode, const CUDA_KERNEL_NODE_PARAMS_v1 *);

static void forget(ferry_session *session, CUgraphExec exec)
{
    ferry_graph_contents *contents = ferry_map_get(&session->graphs, exec);
    if (contents) {
        ferry_graph_contents_free(contents);
        free(contents);
        ferry_map_set(&session->graphs, exec, NULL);
    }
}

static CUresult finish_instantiate(ferry_graph_edit *edit, const CUgraphExec *exec,
                                   unsigned long long flags, CUresult result)
{
    ferry_session *session = edit->session;
    if (session && result == CUDA_SUCCESS) {
        ferry_graph_contents *contents = ferry_alloc(1, sizeof *contents);
        *contents = edit->contents;
        forget(session, *exec);
        ferry_map_set(&session->graphs, *exec, contents);
        for (size_t i = 0; i < contents->count; i++) {
            ferry_original *original = contents->kernels[i].original;
            if (flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH && original && original->port) {
                ferry_session_trouble(session,
                                      "%s is in a graph that the GPU can launch, and such launches "
                                      "cannot be counted",
                                      original->signature.name);
            }
        }
    } else {
        ferry_graph_contents_free(&edit->contents);
    }
    ferry_graph_edit_undo(edit);
    return result;
}

CUresult ferry_on_graph_instantiate_with_log(ferry_next next, CUgraphExec *exec, CUgraph graph,
                                             CUgraphNode *node, char *log, size_t size)
{
    ferry_graph_edit edit = ferry_graph_edit_apply(graph);
    CUresult result = CALL(next, instantiate_with_log, exec, graph, node, log, size);
    return finish_instantiate(&edit, exec, 0, result);
}

CUresult ferry_on_graph_instantiate_with_flags(ferry_next next, CUgraphExec *exec, CUgraph graph,
                                               unsigned long long flags)
{
    ferry_graph_edit edit = ferry_graph_edit_apply(graph);
    CUresult result = CALL(next, cuGraphInstantiateWithFlags, exec, graph, flags);
    return finish_instantiate(&edit, exec, flags, result);
}

CUresult ferry_on_graph_instantiate_with_params(ferry_next next, CUgraphExec *exec, CUgraph graph,
                                                CUDA_GRAPH_INSTANTIATE_PARAMS *how)
{
    ferry_graph_edit edit = ferry_graph_edit_apply(graph);
    CUresult result = CALL(next, cuGraphInstantiateWithParams, exec, graph, how);
    return finish_instantiate(&edit, exec, how ? how->flags : 0, result);
}

/* An update keeps the topology, and the program goes on naming nodes by the first graph's. So the
 * new kernels take the places of the old in order: of all of them, or of those nested in `top`. */
static CUresult finish_update(ferry_graph_edit *edit, CUgraphExec exec, CUgraphNode top,
                              CUresult result)
{
    ferry_graph_contents *contents = edit->session && result == CUDA_SUCCESS
                                         ? ferry_map_get(&edit->session->graphs, exec)
                                         : NULL;
    size_t taken = 0;
    for (size_t i = 0; contents && i < contents->count && taken < edit->contents.count; i++) {
        ferry_graph_kernel *kernel = &contents->kernels[i];
        if (!top || kernel->top == top) {
            const ferry_graph_kernel *now = &edit->contents.kernels[taken++];
            kernel->original = now->original;
            kernel->swapped = now->swapped;
            kernel->unsuited = now->unsuited;
            kernel->has_cluster = now->has_cluster;
        }
    }
    ferry_graph_contents_free(&edit->contents);
    ferry_graph_edit_undo(edit);
    return result;
}

CUresult ferry_on_graph_update_v1(ferry_next next, CUgraphExec exec, CUgraph graph,
                                  CUgraphNode *node, CUgraphExecUpdateResult *outcome)
{
    ferry_graph_edit edit = ferry_graph_edit_apply(graph);
    return finish_update(&edit, exec, NULL, CALL(next, update_v1, exec, graph, node, outcome));
}

CUresult ferry_on_graph_update(ferry_next next, CUgraphExec exec, CUgraph graph,
                               CUgraphExecUpdateResultInfo *outcome)
{
    ferry_graph_edit edit = ferry_graph_edit_apply(graph);
    return finish_update(&edit, exec, NULL, CALL(next, cuGraphExecUpdate, exec, graph, outcome));
}

CUresult ferry_on_graph_set_child(ferry_next next, CUgraphExec exec, CUgraphNode node,
                                  CUgraph child)
{
    ferry_graph_edit edit = ferry_graph_edit_apply(child);
    CUresult result = CALL(next, cuGraphExecChildGraphNodeSetParams, exec, node, child);
    return finish_update(&edit, exec, node, result);
}

/* Locks the session and gives what it knows of `exec`; or else gives NULL, and locks nothing. */
static ferry_graph_contents *open_graph(ferry_session *session, CUgraphExec exec)
{
    if (!session) {
        return NULL;
    }
    pthread_mutex_lock(&session->lock);
    ferry_graph_contents *contents = ferry_map_get(&session->graphs, exec);
    if (!contents) {
        pthread_mutex_unlock(&session->lock);
    }
    return contents;
}

typedef CUresult kernel_setter(ferry_next next, CUgraphExec exec, CUgraphNode node,
                               const CUDA_KERNEL_NODE_PARAMS_v2 *launch);

static CUresult set_kernel(ferry_next next, kernel_setter *set, CUgraphExec exec, CUgraphNode node,
                           CUDA_KERNEL_NODE_PARAMS_v2 launch)
{
    ferry_session *session = ferry_session_get();
    ferry_graph_contents *contents = open_graph(session, exec);
    if (!contents) {
        return set(next, exec, node, &launch);
    }
    ferry_graph_kernel unknown = {0}; /* the driver will reject it */
    ferry_graph_kernel *kernel = &unknown;
    for (size_t i = 0; i < contents->count; i++) {
        kernel = contents->kernels[i].node == node ? &contents->kernels[i] : kernel;
    }
    ferry_kernel_arguments arguments;
    ferry_graph_kernel now =
        ferry_graph_edit_launch(session, &contents->memory, *kernel, &arguments, &launch);
    CUresult result = set(next, exec, node, &launch);
    *kernel = result == CUDA_SUCCESS ? now : *kernel;
    if (result != CUDA_SUCCESS && now.original) {
        now.original->errors++;
    }
    pthread_mutex_unlock(&session->lock);
    return result;
}

/* Each later version of a kernel node's parameters begins with the earlier one. */
static CUresult set_as_v1(ferry_next next, CUgraphExec exec, CUgraphNode node,
                          const CUDA_KERNEL_NODE_PARAMS_v2 *launch)
{
    return CALL(next, set_kernel_v1, exec, node, (const CUDA_KERNEL_NODE_PARAMS_v1 *)launch);
}

static CUresult set_as_v2(ferry_next next, CUgraphExec exec, CUgraphNode node,
                          const CUDA_KERNEL_NODE_PARAMS_v2 *launch)
{
    return CALL(next, cuGraphExecKernelNodeSetParams, exec, node, launch);
}

static CUresult set_as_node(ferry_next next, CUgraphExec exec, CUgraphNode node,
                            const CUDA_KERNEL_NODE_PARAMS_v2 *launch)
{
    CUgraphNodeParams contents;
    memset(&contents, 0, sizeof contents);
    contents.type = CU_GRAPH_NODE_TYPE_KERNEL;
    memcpy(&contents.kernel, launch, sizeof *launch);
    return CALL(next, cuGraphExecNodeSetParams, exec, node, &contents);
}

CUresult ferry_on_graph_set_kernel_v1(ferry_next next, CUgraphExec exec, CUgraphNode node,
                                      const CUDA_KERNEL_NODE_PARAMS_v1 *launch)
{
    if (!launch) {
        return set_as_v1(next, exec, node, NULL);
    }
    CUDA_KERNEL_NODE_PARAMS_v2 widened = {0};
    memcpy(&widened, launch, sizeof *launch);
    return set_kernel(next, set_as_v1, exec, node, widened);
}

CUresult ferry_on_graph_set_kernel(ferry_next next, CUgraphExec exec, CUgraphNode node,
                                   const CUDA_KERNEL_NODE_PARAMS_v2 *launch)
{
    return launch ? set_kernel(next, set_as_v2, exec, node, *launch)
                  : set_as_v2(next, exec, node, NULL);
}

CUresult ferry_on_graph_set_node(ferry_next next, CUgraphExec exec, CUgraphNode node,
                                 CUgraphNodeParams *contents)
{
    if (contents && contents->type == CU_GRAPH_NODE_TYPE_KERNEL) {
        CUDA_KERNEL_NODE_PARAMS_v2 launch;
        memcpy(&launch, &contents->kernel, sizeof launch);
        return set_kernel(next, set_as_node, exec, node, launch);
    }
    if (contents && contents->type == CU_GRAPH_NODE_TYPE_GRAPH) {
        ferry_graph_edit edit = ferry_graph_edit_apply(contents->graph.graph);
        CUresult result = CALL(next, cuGraphExecNodeSetParams, exec, node, contents);
        return finish_update(&edit, exec, node, result);
    }
    return CALL(next, cuGraphExecNodeSetParams, exec, node, contents);
}

CUresult ferry_on_graph_set_enabled(ferry_next next, CUgraphExec exec, CUgraphNode node,
                                    unsigned enabled)
{
    CUresult result = CALL(next, cuGraphNodeSetEnabled, exec, node, enabled);
    ferry_session *session = ferry_session_get();
    ferry_graph_contents *contents = result == CUDA_SUCCESS ? open_graph(session, exec) : NULL;
    if (contents) {
        for (size_t i = 0; i < contents->count; i++) {
            if (contents->kernels[i].node == node) {
                contents->kernels[i].disabled = !enabled;
            }
        }
        pthread_mutex_unlock(&session->lock);
    }
    return result;
}

CUresult ferry_on_graph_launch(ferry_next next, CUgraphExec exec, CUstream stream)
{
    ferry_session *session = ferry_session_get();
    ferry_preload_context *context = session ? ferry_contexts_current(session) : NULL;
    ferry_route via = {.next = next, .stream = stream};
    ferry_stopwatch *watch =
        session && session->plan.timing && !ferry_route_is_capturing(&via)
            ? ferry_timing_start(session, context, &session->graph_time, ferry_route_stream(&via))
            : NULL;
    CUresult result = CALL(next, cuGraphLaunch, exec, stream);
    ferry_timing_stop(session, watch, result);
    ferry_graph_contents *contents = open_graph(session, exec);
    if (!contents) {
        if (session && result == CUDA_SUCCESS) {
            ferry_session_trouble(session,
                                  "the program launched a graph that ferry did not see "
                                  "being made, so its kernels ran unswapped and uncounted");
        }
        return result;
    }
    bool has_port = false;
    for (size_t i = 0; i < contents->count; i++) {
        const ferry_graph_kernel *kernel = &contents->kernels[i];
        if (!kernel->original || kernel->disabled) {
            continue;
        }
        if (result == CUDA_SUCCESS) {
            ferry_recorder_count(session, kernel->original, kernel->swapped);
            kernel->original->in_graphs++;
            has_port |= kernel->swapped || kernel->original->linked;
        } else {
            kernel->original->errors++;
        }
    }
    if (result == CUDA_SUCCESS) {
        ferry_pending_note(session, context, ferry_route_stream(&via), has_port);
    }
    pthread_mutex_unlock(&session->lock);
    return result;
}

CUresult ferry_on_graph_destroy(ferry_next next, CUgraphExec exec)
{
    ferry_session *session = ferry_session_current;
    if (open_graph(session, exec)) {
        forget(session, exec);
        pthread_mutex_unlock(&session->lock);
    }
    return CALL(next, cuGraphExecDestroy, exec);
}
