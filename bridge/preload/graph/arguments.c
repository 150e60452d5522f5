/* The arguments that a program reads from a kernel node. CUDA promises that they last until the
 * program changes the node, but the driver's die when a port goes in and out. So it gets a copy. */
#include "preload/graph/node.h"
#include "preload/hook/hooks.h"
#include "preload/pair/match.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const ferry_original *original;
    char *bytes;
    size_t size;
    void *extra[5];
    void *parameters[];
} node_arguments;

/* By node, and guarded by the session's lock. A copy stays until its handle is used again. */
static ferry_map copies;

/* What an earlier query gave must stay valid, so a node keeps its copy while it has its kernel. */
static node_arguments *copy_for(CUgraphNode node, const ferry_original *original)
{
    node_arguments *copy = ferry_map_get(&copies, node);
    if (copy && copy->original == original) {
        return copy;
    }
    free(copy ? copy->bytes : NULL);
    free(copy);
    copy = ferry_alloc(1, sizeof *copy + original->layout.count * sizeof *copy->parameters);
    copy->original = original;
    copy->bytes = ferry_alloc(ferry_layout_bytes(&original->layout), 1);
    ferry_map_set(&copies, node, copy);
    return copy;
}

static void give_copy(node_arguments *copy, CUDA_KERNEL_NODE_PARAMS_v1 *launch)
{
    const ferry_layout *layout = &copy->original->layout;
    ferry_call call = {.parameters = launch->kernelParams, .extra = launch->extra};
    if (!layout->count || !ferry_call_unpack(&call, layout, copy->parameters)) {
        return;
    }
    for (size_t i = 0; i < layout->count; i++) {
        copy->parameters[i] = memcpy(copy->bytes + layout->slots[i].offset, copy->parameters[i],
                                     layout->slots[i].size);
    }
    copy->size = ferry_layout_bytes(layout);
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, copy->bytes, CU_LAUNCH_PARAM_BUFFER_SIZE,
                     &copy->size, CU_LAUNCH_PARAM_END};
    memcpy(copy->extra, extra, sizeof extra);
    launch->kernelParams = launch->kernelParams ? copy->parameters : NULL;
    launch->extra = launch->extra ? copy->extra : NULL;
}

/* Each later version of a kernel node's parameters begins with the first. */
CUresult ferry_on_graph_get_kernel(ferry_next next, CUgraphNode node,
                                   CUDA_KERNEL_NODE_PARAMS_v1 *launch)
{
    CUresult result =
        ((CUresult(*)(CUgraphNode, CUDA_KERNEL_NODE_PARAMS_v1 *))next.function)(node, launch);
    ferry_session *session = result == CUDA_SUCCESS ? ferry_session_get() : NULL;
    CUDA_KERNEL_NODE_PARAMS_v2 whole = {0};
    if (session && session->plan.swapping &&
        ferry_driver.cuGraphKernelNodeGetParams(node, &whole) == CUDA_SUCCESS) {
        pthread_mutex_lock(&session->lock);
        const ferry_original *original =
            ferry_match_find(session, ferry_graph_node_call(&whole).function);
        if (original && original->replacement) {
            give_copy(copy_for(node, original), launch);
        }
        pthread_mutex_unlock(&session->lock);
    }
    return result;
}
