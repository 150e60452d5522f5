/* Executable graphs: ports go in when one is made or updated, and count each time that it runs. */
#include "preload/contexts.h"
#include "preload/graph/edit.h"
#include "preload/graph/run.h"
#include "preload/hook/hooks.h"
#include "preload/launch/repeats.h"
#include "preload/pending.h"
#include "preload/recorder.h"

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
        ferry_graph_run_free(contents->run);
        ferry_graph_contents_free(contents);
        free(contents);
        ferry_map_set(&session->graphs, exec, NULL);
    }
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

static ferry_graph_run *find_run(CUgraphExec exec)
{
    ferry_session *session = ferry_session_current;
    const ferry_graph_contents *contents = session ? ferry_map_get(&session->graphs, exec) : NULL;
    return contents ? contents->run : NULL;
}

static CUresult finish_instantiate(ferry_graph_edit *edit, CUgraph graph, const CUgraphExec *exec,
                                   unsigned long long flags, CUresult result)
{
    ferry_session *session = edit->session;
    ferry_graph_edit_undo(edit);
    if (session && result == CUDA_SUCCESS) {
        ferry_graph_contents *contents = ferry_alloc(1, sizeof *contents);
        *contents = edit->contents;
        contents->run = ferry_graph_run_new(session, graph, flags);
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
    ferry_graph_edit_end(edit);
    return result;
}

CUresult ferry_on_graph_instantiate_with_log(ferry_next next, CUgraphExec *exec, CUgraph graph,
                                             CUgraphNode *node, char *log, size_t size)
{
    ferry_graph_edit edit = ferry_graph_edit_apply(graph);
    CUresult result = CALL(next, instantiate_with_log, exec, graph, node, log, size);
    return finish_instantiate(&edit, graph, exec, 0, result);
}

CUresult ferry_on_graph_instantiate_with_flags(ferry_next next, CUgraphExec *exec, CUgraph graph,
                                               unsigned long long flags)
{
    ferry_graph_edit edit = ferry_graph_edit_apply(graph);
    CUresult result = CALL(next, cuGraphInstantiateWithFlags, exec, graph, flags);
    return finish_instantiate(&edit, graph, exec, flags, result);
}

CUresult ferry_on_graph_instantiate_with_params(ferry_next next, CUgraphExec *exec, CUgraph graph,
                                                CUDA_GRAPH_INSTANTIATE_PARAMS *how)
{
    ferry_graph_edit edit = ferry_graph_edit_apply(graph);
    CUresult result = CALL(next, cuGraphInstantiateWithParams, exec, graph, how);
    return finish_instantiate(&edit, graph, exec, how ? how->flags : 0, result);
}

static ferry_graph_edit begin_update(CUgraphExec exec, CUgraph graph)
{
    ferry_graph_run_wait(find_run(exec));
    return ferry_graph_edit_apply(graph);
}

/* An update keeps the topology, and the program goes on naming nodes by the first graph's. So the
 * new kernels take the places of the old in order: of all of them, or of those nested in `top`. */
static CUresult finish_update(ferry_graph_edit *edit, CUgraph graph, CUgraphExec exec,
                              CUgraphNode top, CUresult result)
{
    ferry_graph_edit_undo(edit);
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
            kernel->unchecked = now->unchecked;
            kernel->unsuited = now->unsuited;
            kernel->starts_early = now->starts_early;
            kernel->has_cluster = now->has_cluster;
            memcpy(kernel->cluster, now->cluster, sizeof kernel->cluster);
            kernel->cooperative = now->cooperative;
        }
    }
    if (contents) {
        ferry_graph_run_update(contents->run, top, graph);
    }
    ferry_graph_contents_free(&edit->contents);
    ferry_graph_edit_end(edit);
    return result;
}

CUresult ferry_on_graph_update_v1(ferry_next next, CUgraphExec exec, CUgraph graph,
                                  CUgraphNode *node, CUgraphExecUpdateResult *outcome)
{
    ferry_graph_edit edit = begin_update(exec, graph);
    return finish_update(&edit, graph, exec, NULL,
                         CALL(next, update_v1, exec, graph, node, outcome));
}

CUresult ferry_on_graph_update(ferry_next next, CUgraphExec exec, CUgraph graph,
                               CUgraphExecUpdateResultInfo *outcome)
{
    ferry_graph_edit edit = begin_update(exec, graph);
    return finish_update(&edit, graph, exec, NULL,
                         CALL(next, cuGraphExecUpdate, exec, graph, outcome));
}

CUresult ferry_on_graph_set_child(ferry_next next, CUgraphExec exec, CUgraphNode node,
                                  CUgraph child)
{
    ferry_graph_edit edit = begin_update(exec, child);
    CUresult result = CALL(next, cuGraphExecChildGraphNodeSetParams, exec, node, child);
    return finish_update(&edit, child, exec, node, result);
}

/* The driver's structs have padding, which must be zero. */
static CUgraphNodeParams *blank(CUgraphNodeType type, CUgraphNodeParams *work)
{
    memset(work, 0, sizeof *work);
    work->type = type;
    return work;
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
    CUgraphNodeParams given = {.type = CU_GRAPH_NODE_TYPE_KERNEL};
    memcpy(&given.kernel, &launch, sizeof launch);
    ferry_kernel_arguments arguments;
    ferry_graph_kernel now =
        ferry_graph_edit_launch(session, &contents->memory, *kernel, &arguments, &launch);
    CUresult result = set(next, exec, node, &launch);
    if (result == CUDA_SUCCESS) {
        *kernel = now;
        ferry_graph_run_change(contents->run, node, &given);
    } else if (now.original) {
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
    memcpy(&blank(CU_GRAPH_NODE_TYPE_KERNEL, &contents)->kernel, launch, sizeof *launch);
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

static CUresult note_change(CUgraphExec exec, CUgraphNode node, const CUgraphNodeParams *work,
                            CUresult result)
{
    ferry_session *session = ferry_session_current;
    ferry_graph_contents *contents = result == CUDA_SUCCESS ? open_graph(session, exec) : NULL;
    if (contents) {
        ferry_graph_run_change(contents->run, node, work);
        pthread_mutex_unlock(&session->lock);
    }
    return result;
}

CUresult ferry_on_graph_set_copy(ferry_next next, CUgraphExec exec, CUgraphNode node,
                                 const CUDA_MEMCPY3D *copy, CUcontext context)
{
    CUgraphNodeParams work;
    blank(CU_GRAPH_NODE_TYPE_MEMCPY, &work)->memcpy.copyCtx = context;
    if (copy) {
        work.memcpy.copyParams = *copy;
    }
    return note_change(exec, node, &work,
                       CALL(next, cuGraphExecMemcpyNodeSetParams, exec, node, copy, context));
}

CUresult ferry_on_graph_set_memset(ferry_next next, CUgraphExec exec, CUgraphNode node,
                                   const CUDA_MEMSET_NODE_PARAMS *set, CUcontext context)
{
    CUgraphNodeParams work;
    blank(CU_GRAPH_NODE_TYPE_MEMSET, &work)->memset.ctx = context;
    if (set) {
        memcpy(&work.memset, set, sizeof *set);
    }
    return note_change(exec, node, &work,
                       CALL(next, cuGraphExecMemsetNodeSetParams, exec, node, set, context));
}

CUresult ferry_on_graph_set_host(ferry_next next, CUgraphExec exec, CUgraphNode node,
                                 const CUDA_HOST_NODE_PARAMS *host)
{
    CUgraphNodeParams work;
    blank(CU_GRAPH_NODE_TYPE_HOST, &work);
    if (host) {
        memcpy(&work.host, host, sizeof *host);
    }
    return note_change(exec, node, &work,
                       CALL(next, cuGraphExecHostNodeSetParams, exec, node, host));
}

CUresult ferry_on_graph_set_record(ferry_next next, CUgraphExec exec, CUgraphNode node,
                                   CUevent event)
{
    CUgraphNodeParams work;
    blank(CU_GRAPH_NODE_TYPE_EVENT_RECORD, &work)->eventRecord.event = event;
    return note_change(exec, node, &work,
                       CALL(next, cuGraphExecEventRecordNodeSetEvent, exec, node, event));
}

CUresult ferry_on_graph_set_wait(ferry_next next, CUgraphExec exec, CUgraphNode node, CUevent event)
{
    CUgraphNodeParams work;
    blank(CU_GRAPH_NODE_TYPE_WAIT_EVENT, &work)->eventWait.event = event;
    return note_change(exec, node, &work,
                       CALL(next, cuGraphExecEventWaitNodeSetEvent, exec, node, event));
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
        ferry_graph_edit edit = begin_update(exec, contents->graph.graph);
        CUresult result = CALL(next, cuGraphExecNodeSetParams, exec, node, contents);
        return finish_update(&edit, contents->graph.graph, exec, node, result);
    }
    return note_change(exec, node, contents,
                       CALL(next, cuGraphExecNodeSetParams, exec, node, contents));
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
        ferry_graph_run_enable(contents->run, node, enabled);
        pthread_mutex_unlock(&session->lock);
    }
    return result;
}

static void count_kernel(ferry_session *session, const ferry_graph_kernel *kernel,
                         ferry_graph_outcome outcome)
{
    ferry_original *original = kernel->original;
    if (outcome.result != CUDA_SUCCESS) {
        original->errors += !outcome.counted;
        return;
    }
    if (!outcome.counted) {
        ferry_recorder_count(session, original, kernel->swapped);
        original->repeated += kernel->swapped && kernel->unchecked;
    }
    original->in_graphs++;
    original->timed_in_graphs += outcome.timed && session->plan.timing;
    if (outcome.obstacle && !original->graph_obstacle) {
        original->graph_obstacle = ferry_format("they ran in a graph %s", outcome.obstacle);
    }
}

CUresult ferry_on_graph_launch(ferry_next next, CUgraphExec exec, CUstream stream)
{
    ferry_session *session = ferry_session_get();
    if (!session) {
        return CALL(next, cuGraphLaunch, exec, stream);
    }
    ferry_preload_context *context = ferry_contexts_current(session);
    const ferry_route via = {.next = next, .stream = stream};
    ferry_repeats_note_stream(context, ferry_route_stream(&via));
    ferry_graph_outcome outcome = ferry_graph_run_launch(session, find_run(exec), &via, exec);
    ferry_graph_contents *contents = open_graph(session, exec);
    if (!contents) {
        if (outcome.result == CUDA_SUCCESS) {
            ferry_session_trouble(session,
                                  "the program launched a graph that ferry did not see "
                                  "being made, so its kernels ran unswapped and uncounted");
        }
        return outcome.result;
    }
    bool has_port = false;
    for (size_t i = 0; i < contents->count; i++) {
        const ferry_graph_kernel *kernel = &contents->kernels[i];
        if (kernel->original && !kernel->disabled) {
            count_kernel(session, kernel, outcome);
            has_port |= kernel->swapped || kernel->original->linked;
        }
    }
    if (outcome.result == CUDA_SUCCESS) {
        ferry_pending_note(session, context, ferry_route_stream(&via), has_port);
    }
    pthread_mutex_unlock(&session->lock);
    return outcome.result;
}

CUresult ferry_on_graph_destroy(ferry_next next, CUgraphExec exec)
{
    ferry_session *session = ferry_session_current;
    ferry_graph_run_wait(find_run(exec));
    if (open_graph(session, exec)) {
        forget(session, exec);
        pthread_mutex_unlock(&session->lock);
    }
    return CALL(next, cuGraphExecDestroy, exec);
}
