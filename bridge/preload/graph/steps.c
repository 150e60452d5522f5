#include "preload/graph/steps.h"

#include "base/hash.h"
#include "base/hashmap.h"
#include "preload/graph/node.h"
#include "preload/launch/attributes.h"

#include <stdlib.h>
#include <string.h>

#define UNREADABLE "with a node that the driver does not describe"

static void *keep(ferry_arena *arena, const void *bytes, size_t size)
{
    return memcpy(ferry_arena_alloc(arena, size + 1, 1), bytes, size);
}

/* The driver's copy of the arguments dies with the node, and the program's when its call returns.
 */
static void take_kernel(ferry_graph_step *step, const CUDA_KERNEL_NODE_PARAMS_v2 *launch,
                        const CUlaunchAttribute *attributes, unsigned attribute_count)
{
    ferry_arena arena = {0};
    ferry_call call = ferry_graph_node_call(launch);
    ferry_handle handle = ferry_handle_identify(call.function);
    ferry_layout layout = {0};
    if (handle.symbol) {
        ferry_handle_layout(handle, SIZE_MAX, &layout);
    }
    bool kept = handle.symbol && ferry_call_keep_arguments(&call, &layout, &arena);
    step->obstacle = kept ? step->obstacle : UNREADABLE;
    free(layout.slots);
    call.attributes =
        attribute_count ? keep(&arena, attributes, attribute_count * sizeof *attributes) : NULL;
    call.attribute_count = attribute_count;
    ferry_arena_free(&step->arena);
    step->arena = arena;
    step->call = call;
}

/* Of a node's attributes, only those that change what a launch does are kept. */
static CUresult read_kernel(ferry_graph_step *step)
{
    CUDA_KERNEL_NODE_PARAMS_v2 launch = {0};
    CUlaunchAttribute kept[2] = {{.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE}};
    CUresult result = ferry_driver.cuGraphKernelNodeGetParams(step->node, &launch);
    if (result == CUDA_SUCCESS) {
        result = ferry_driver.cuGraphKernelNodeGetAttribute(step->node, kept->id, &kept->value);
    }
    if (result != CUDA_SUCCESS) {
        return result;
    }
    unsigned count = kept->value.cooperative != 0;
    ferry_node_attributes attributes;
    ferry_graph_node_attributes(step->node, &attributes);
    for (unsigned i = 0; i < attributes.count; i++) {
        const CUlaunchAttribute *attribute = &attributes.items[i];
        ferry_text why = {0};
        if (attribute->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
            kept[count] = *attribute;
            count += attribute->value.clusterDim.x != 0;
        } else if (!ferry_attribute_allows(attribute, &why)) {
            step->obstacle = "with a node that the GPU can update, or whose attributes are unknown";
        }
        free(why.data);
    }
    step->context = launch.ctx;
    if (!step->context) {
        ferry_driver.cuCtxGetCurrent(&step->context);
    }
    take_kernel(step, &launch, kept, count);
    return CUDA_SUCCESS;
}

/* Each later version of a node's parameters begins with the earlier one. */
static CUresult read_work(ferry_graph_step *step)
{
    CUgraphNodeParams *work = &step->work;
    CUgraphNode node = step->node;
    CUgraph child;
    CUresult result;
    switch (work->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return read_kernel(step);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return ferry_driver.cuGraphMemcpyNodeGetParams(node, &work->memcpy.copyParams);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return ferry_driver.cuGraphMemsetNodeGetParams(node, (void *)&work->memset);
    case CU_GRAPH_NODE_TYPE_HOST:
        return ferry_driver.cuGraphHostNodeGetParams(node, (void *)&work->host);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        return ferry_driver.cuGraphEventRecordNodeGetEvent(node, &work->eventRecord.event);
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
        return ferry_driver.cuGraphEventWaitNodeGetEvent(node, &work->eventWait.event);
    case CU_GRAPH_NODE_TYPE_GRAPH:
        result = ferry_driver.cuGraphChildGraphNodeGetGraph(node, &child);
        step->child = result == CUDA_SUCCESS ? ferry_graph_steps_read(child) : step->child;
        return result;
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        step->allocation = ferry_graph_allocation_hold(node);
        step->obstacle =
            step->allocation ? NULL : "that allocates memory which ferry cannot provide";
        return CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_EMPTY:
        return CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
        step->obstacle = "with a conditional node";
        return CUDA_SUCCESS;
    default: /* one that waits may be waiting for another branch, which has to run beside it */
        step->obstacle = "with a semaphore, a stream memory operation or an unknown kind of node";
        return CUDA_SUCCESS;
    }
}

/* A node while its graph is sorted. */
typedef struct {
    CUgraphNode node;
    size_t *sources; /* the places of those that it depends on */
    size_t source_count;
    size_t followed; /* of those */
    bool reached;
} vertex;

static bool read_sources(const ferry_hashmap *places, vertex *self, ferry_arena *arena)
{
    size_t count = 0;
    if (ferry_driver.cuGraphNodeGetDependencies_v2(self->node, NULL, NULL, &count)) {
        return false;
    }
    CUgraphNode *nodes = ferry_arena_alloc(arena, count + 1, sizeof *nodes);
    CUgraphEdgeData *data = ferry_arena_alloc(arena, count + 1, sizeof *data);
    self->sources = ferry_arena_alloc(arena, count + 1, sizeof *self->sources);
    if (count && ferry_driver.cuGraphNodeGetDependencies_v2(self->node, nodes, data, &count)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        const size_t *place = ferry_hashmap_find(places, &nodes[i], sizeof *nodes);
        if (!place) {
            return false;
        }
        self->sources[self->source_count++] = *place;
    }
    return true;
}

/* Gives the graph's nodes in the order of their making. NULL if the driver does not tell. */
static vertex *read_vertices(CUgraph graph, ferry_arena *arena, size_t *count)
{
    if (ferry_driver.cuGraphGetNodes(graph, NULL, count) != CUDA_SUCCESS) {
        return NULL;
    }
    CUgraphNode *nodes = ferry_arena_alloc(arena, *count + 1, sizeof *nodes);
    vertex *vertices = ferry_arena_alloc(arena, *count + 1, sizeof *vertices);
    bool read = !*count || ferry_driver.cuGraphGetNodes(graph, nodes, count) == CUDA_SUCCESS;
    ferry_hashmap places = {0};
    for (size_t i = 0; i < *count; i++) {
        vertices[i].node = nodes[i];
        *(size_t *)ferry_hashmap_enter(&places, &nodes[i], sizeof *nodes, sizeof i) = i;
    }
    for (size_t i = 0; i < *count && read; i++) {
        read = read_sources(&places, &vertices[i], arena);
    }
    ferry_hashmap_free(&places);
    return read ? vertices : NULL;
}

static void read_step(const vertex *self, size_t place, ferry_graph_step *step)
{
    step->node = self->node;
    step->edges = ferry_hash_mix(place + 1);
    for (size_t i = 0; i < self->source_count; i++) {
        step->edges = ferry_hash_mix(step->edges + self->sources[i] + 1);
    }
    step->work.type = CU_GRAPH_NODE_TYPE_EMPTY;
    if (ferry_driver.cuGraphNodeGetType(self->node, &step->work.type) != CUDA_SUCCESS ||
        read_work(step) != CUDA_SUCCESS) {
        step->obstacle = UNREADABLE;
    }
}

/* Nodes keep the order of their making where the edges allow it. That is the order of the calls
 * that were captured, on which libraries such as NCCL agree between ranks. */
ferry_graph_steps ferry_graph_steps_read(CUgraph graph)
{
    ferry_arena arena = {0};
    size_t count = 0;
    vertex *vertices = read_vertices(graph, &arena, &count);
    ferry_graph_steps steps = {ferry_alloc(count + 1, sizeof *steps.items), 0};
    if (!vertices) {
        steps.items[steps.count++] =
            (ferry_graph_step){.obstacle = UNREADABLE, .work.type = CU_GRAPH_NODE_TYPE_EMPTY};
    }
    size_t *stack = ferry_arena_alloc(&arena, count + 1, sizeof *stack);
    for (size_t first = 0; vertices && first < count; first++) {
        size_t depth = !vertices[first].reached;
        stack[0] = first;
        vertices[first].reached = true;
        while (depth) {
            vertex *top = &vertices[stack[depth - 1]];
            if (top->followed == top->source_count) {
                read_step(top, stack[--depth], &steps.items[steps.count++]);
                continue;
            }
            size_t source = top->sources[top->followed++];
            if (!vertices[source].reached) {
                vertices[source].reached = true;
                stack[depth++] = source;
            }
        }
    }
    ferry_arena_free(&arena);
    return steps;
}

ferry_graph_step *ferry_graph_steps_find(const ferry_graph_steps *steps, CUgraphNode node)
{
    ferry_graph_step *found = NULL;
    for (size_t i = 0; i < steps->count && !found; i++) {
        ferry_graph_step *step = &steps->items[i];
        found = step->node == node ? step : ferry_graph_steps_find(&step->child, node);
    }
    return found;
}

void ferry_graph_step_change(ferry_graph_step *step, const CUgraphNodeParams *work)
{
    if (work->type == CU_GRAPH_NODE_TYPE_KERNEL) {
        CUDA_KERNEL_NODE_PARAMS_v2 launch;
        memcpy(&launch, &work->kernel, sizeof launch);
        take_kernel(step, &launch, step->call.attributes, step->call.attribute_count);
        return;
    }
    step->work = *work;
    if (step->alone) {
        ferry_driver.cuGraphExecDestroy(step->alone);
        step->alone = NULL;
    }
}

static bool has_disabled(const ferry_graph_steps *steps)
{
    bool found = false;
    for (size_t i = 0; i < steps->count && !found; i++) {
        found = steps->items[i].disabled || has_disabled(&steps->items[i].child);
    }
    return found;
}

static bool are_built_alike(const ferry_graph_steps *left, const ferry_graph_steps *right)
{
    bool alike = left->count == right->count;
    for (size_t i = 0; i < left->count && alike; i++) {
        alike = left->items[i].edges == right->items[i].edges &&
                left->items[i].work.type == right->items[i].work.type;
    }
    return alike;
}

static void drop_names(ferry_graph_steps *steps)
{
    for (size_t i = 0; i < steps->count; i++) {
        steps->items[i].node = NULL;
        drop_names(&steps->items[i].child);
    }
}

bool ferry_graph_steps_inherit(const ferry_graph_steps *older, ferry_graph_steps *newer)
{
    if (!are_built_alike(older, newer)) {
        drop_names(newer);
        return !has_disabled(older);
    }
    bool certain = true;
    for (size_t i = 0; i < older->count; i++) {
        newer->items[i].node = older->items[i].node;
        newer->items[i].disabled = older->items[i].disabled;
        certain &= ferry_graph_steps_inherit(&older->items[i].child, &newer->items[i].child);
    }
    return certain;
}

void ferry_graph_steps_free(ferry_graph_steps *steps, bool alive)
{
    for (size_t i = 0; i < steps->count; i++) {
        ferry_graph_step *step = &steps->items[i];
        if (step->alone && alive) {
            ferry_driver.cuGraphExecDestroy(step->alone);
        }
        if (step->allocation) {
            ferry_graph_allocation_release(step->allocation);
        }
        ferry_arena_free(&step->arena);
        ferry_graph_steps_free(&step->child, alive);
    }
    free(steps->items);
    *steps = (ferry_graph_steps){0};
}
