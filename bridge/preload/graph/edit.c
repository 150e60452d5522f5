#include "preload/graph/edit.h"

#include "preload/contexts.h"
#include "preload/faults.h"
#include "preload/launch/attributes.h"
#include "preload/launch/early_start.h"
#include "preload/launch/forms.h"
#include "preload/launch/repeats.h"
#include "preload/pair/handle.h"
#include "preload/pair/match.h"

#include <stdlib.h>
#include <string.h>

/* A node as the program left it. The driver's copy of the arguments dies when the node changes. */
struct ferry_graph_undo {
    CUgraphNode node;
    CUDA_KERNEL_NODE_PARAMS_v2 launch;
    ferry_arena arena;
};

static bool swap_launch(ferry_session *session, ferry_graph_kernel *kernel,
                        ferry_future_memory *memory, ferry_kernel_arguments *arguments,
                        CUDA_KERNEL_NODE_PARAMS_v2 *launch)
{
    ferry_call call = ferry_graph_node_call(launch);
    /* The node keeps its own attributes. Those that are refused have made it unsuited. */
    const unsigned *size = kernel->cluster;
    const CUlaunchAttribute cluster = {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                       .value.clusterDim = {size[0], size[1], size[2]}};
    call.attributes = &cluster;
    call.attribute_count = kernel->has_cluster;
    CUcontext context = launch->ctx; /* the node's, which need not be the current one */
    bool pushed = context && ferry_driver.cuCtxPushCurrent(context) == CUDA_SUCCESS;
    const ferry_call given = call;
    bool swapped = ferry_call_swap(session, kernel->original, memory, arguments, &call);
    call.may_start_early = kernel->starts_early;
    if (swapped) {
        const ferry_site site = {session, ferry_contexts_current(session), kernel->original, NULL,
                                 &given};
        ferry_faults_arm(session, site.context);
        kernel->unchecked = !kernel->cooperative && kernel->original->repeats &&
                            !ferry_call_needs_plain_port(kernel->original, &call) &&
                            ferry_repeats_take_node(&site, &arguments->form, &call);
        if (!kernel->unchecked && !kernel->cooperative) {
            ferry_call_tune(kernel->original, &arguments->form, &call);
        }
        launch->func = kernel->unchecked ? call.function : NULL;
        launch->kern = kernel->unchecked ? NULL : call.function;
        if (launch->kern) {
            ferry_driver.cuKernelGetFunction(&launch->func, launch->kern);
        }
        launch->gridDimX = call.grid[0];
        launch->gridDimY = call.grid[1];
        launch->gridDimZ = call.grid[2];
        launch->blockDimX = call.block[0];
        launch->blockDimY = call.block[1];
        launch->blockDimZ = call.block[2];
        launch->kernelParams = call.parameters;
        launch->extra = call.extra;
    }
    if (pushed) {
        ferry_driver.cuCtxPopCurrent(&context);
    }
    return swapped;
}

ferry_graph_kernel ferry_graph_edit_launch(ferry_session *session, ferry_future_memory *memory,
                                           ferry_graph_kernel node,
                                           ferry_kernel_arguments *arguments,
                                           CUDA_KERNEL_NODE_PARAMS_v2 *launch)
{
    node.original = ferry_match_find(session, ferry_graph_node_call(launch).function);
    bool ported = node.original && node.original->replacement;
    bool unsuited =
        node.unsuited || (ported && node.starts_early && node.original->in_order_because);
    if (ported && unsuited) {
        ferry_session_refuse(
            session, node.original,
            "the program puts it in a node of an executable graph whose edges or attributes do not "
            "suit a port\n"
            "  Instantiate the graph with that kernel in it, or leave the port out with --except.");
    }
    node.swapped = ported && !unsuited && swap_launch(session, &node, memory, arguments, launch);
    return node;
}

static bool swap_node(ferry_graph_edit *edit, ferry_graph_kernel *kernel,
                      CUDA_KERNEL_NODE_PARAMS_v2 launch)
{
    ferry_original *original = kernel->original;
    struct ferry_graph_undo undo = {.node = kernel->node, .launch = launch};
    ferry_call call = ferry_graph_node_call(&launch);
    ferry_call_keep_arguments(&call, &original->layout, &undo.arena);
    undo.launch.kernelParams = call.parameters;
    undo.launch.extra = call.extra;
    launch = undo.launch;
    ferry_kernel_arguments arguments;
    if (swap_launch(edit->session, kernel, &edit->contents.memory, &arguments, &launch)) {
        CUresult result = ferry_driver.cuGraphKernelNodeSetParams(kernel->node, &launch);
        if (result == CUDA_SUCCESS) {
            *FERRY_APPEND(edit->undos, edit->undo_count) = undo;
            return true;
        }
        char *why = ferry_format("the driver will not put %s in its graph node (%s)",
                                 original->port->name, ferry_driver_error(result));
        ferry_session_refuse(edit->session, original, why);
        free(why);
    }
    ferry_arena_free(&undo.arena);
    return false;
}

/* Gives whether the node suits a port. If its kernel has one, its edges are made to. */
static bool prepare_node(ferry_graph_edit *edit, ferry_graph_kernel *kernel, ferry_text *why)
{
    ferry_node_attributes attributes;
    ferry_graph_node_attributes(kernel->node, &attributes);
    for (unsigned i = 0; i < attributes.count; i++) {
        if (attributes.items[i].id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
            kernel->has_cluster = true;
            memcpy(kernel->cluster, &attributes.items[i].value.clusterDim, sizeof kernel->cluster);
        }
        kernel->cooperative |= attributes.items[i].id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE &&
                               attributes.items[i].value.cooperative;
        if (!ferry_attribute_allows(&attributes.items[i], why)) {
            return false;
        }
    }
    if (kernel->original->replacement && ferry_graph_node_starts_early(kernel->node) &&
        ferry_early_start_grants(kernel->original)) {
        kernel->starts_early = true;
        return true;
    }
    return kernel->original->replacement
               ? ferry_graph_node_serialise(kernel->graph, kernel->node, why,
                                            FERRY_APPEND(edit->edges, edit->edge_count))
               : ferry_graph_node_edges_suit(kernel->node);
}

static void visit_kernel(ferry_graph_edit *edit, ferry_graph_kernel *kernel)
{
    CUDA_KERNEL_NODE_PARAMS_v2 launch = {0};
    if (ferry_driver.cuGraphKernelNodeGetParams(kernel->node, &launch) == CUDA_SUCCESS) {
        kernel->original = ferry_match_find(edit->session, ferry_graph_node_call(&launch).function);
    }
    if (!kernel->original) {
        ferry_session_trouble(edit->session, "a graph has a kernel that the driver cannot name, so "
                                             "ferry cannot tell whether it has a port");
    } else if (edit->session->plan.swapping) {
        ferry_text why = {0};
        kernel->unsuited = !prepare_node(edit, kernel, &why);
        if (kernel->original->replacement && kernel->unsuited) {
            ferry_session_refuse(edit->session, kernel->original, why.data);
        } else if (kernel->original->replacement) {
            kernel->swapped = swap_node(edit, kernel, launch);
        }
        free(why.data);
    }
}

static void list_nodes(ferry_graph_edit *edit, CUgraph graph, CUgraphNode top)
{
    ferry_graph_contents *contents = &edit->contents;
    size_t count = 0;
    if (ferry_driver.cuGraphGetNodes(graph, NULL, &count) != CUDA_SUCCESS || !count) {
        return;
    }
    CUgraphNode *nodes = ferry_alloc(count, sizeof *nodes);
    ferry_driver.cuGraphGetNodes(graph, nodes, &count);
    for (size_t i = 0; i < count; i++) {
        CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
        CUgraph child;
        CUDA_MEM_ALLOC_NODE_PARAMS allocation;
        ferry_driver.cuGraphNodeGetType(nodes[i], &type);
        if (type == CU_GRAPH_NODE_TYPE_KERNEL) {
            *FERRY_APPEND(contents->kernels, contents->count) =
                (ferry_graph_kernel){.graph = graph, .node = nodes[i], .top = top ? top : nodes[i]};
        } else if (type == CU_GRAPH_NODE_TYPE_GRAPH &&
                   ferry_driver.cuGraphChildGraphNodeGetGraph(nodes[i], &child) == CUDA_SUCCESS) {
            list_nodes(edit, child, top ? top : nodes[i]);
        } else if (type == CU_GRAPH_NODE_TYPE_MEM_ALLOC &&
                   ferry_driver.cuGraphMemAllocNodeGetParams(nodes[i], &allocation) ==
                       CUDA_SUCCESS) {
            *FERRY_APPEND(contents->memory.ranges, contents->memory.count) =
                (ferry_range){allocation.dptr, allocation.bytesize};
        } else if (type == CU_GRAPH_NODE_TYPE_CONDITIONAL && edit->session->kernels.port_count) {
            ferry_session_trouble(edit->session,
                                  "a graph has a conditional node, whose body the driver does not "
                                  "show, so any kernel in it runs unswapped and uncounted");
        }
    }
    free(nodes);
}

ferry_graph_edit ferry_graph_edit_apply(CUgraph graph)
{
    ferry_graph_edit edit = {.session = ferry_session_get()};
    if (edit.session) {
        pthread_mutex_lock(&edit.session->lock);
        list_nodes(&edit, graph, NULL);
        for (size_t i = 0; i < edit.contents.count; i++) {
            visit_kernel(&edit, &edit.contents.kernels[i]);
        }
    }
    return edit;
}

static void note_undone(const ferry_graph_edit *edit, CUresult result)
{
    if (result != CUDA_SUCCESS) {
        ferry_session_trouble(edit->session, "cannot put the C++ kernel back in its graph (%s)",
                              ferry_driver_error(result));
    }
}

void ferry_graph_edit_undo(ferry_graph_edit *edit)
{
    for (size_t i = 0; i < edit->edge_count; i++) {
        note_undone(edit, ferry_graph_node_restore(&edit->edges[i]));
    }
    free(edit->edges);
    for (size_t i = 0; i < edit->undo_count; i++) {
        struct ferry_graph_undo *undo = &edit->undos[i];
        note_undone(edit, ferry_driver.cuGraphKernelNodeSetParams(undo->node, &undo->launch));
        ferry_arena_free(&undo->arena);
    }
    free(edit->undos);
}

void ferry_graph_edit_end(const ferry_graph_edit *edit)
{
    if (edit->session) {
        pthread_mutex_unlock(&edit->session->lock);
    }
}

void ferry_graph_contents_free(ferry_graph_contents *contents)
{
    free(contents->kernels);
    free(contents->memory.ranges);
    *contents = (ferry_graph_contents){0};
}
