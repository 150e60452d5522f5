#include "preload/graph/memory.h"

#include "preload/contexts.h"
#include "preload/hook/hooks.h"
#include "preload/shadow/memory/checksums.h"

#define CALL(next, handler, ...) ((__typeof__(handler) *)(next).function)(__VA_ARGS__)

typedef CUresult add_node_v1(CUgraphNode *, CUgraph, const CUgraphNode *, size_t,
                             CUgraphNodeParams *);

/* Outlives its memory, since a node of another graph may still name it. */
struct ferry_graph_allocation {
    ferry_graph_allocation *next;
    CUgraph graph;       /* that has its node; NULL once that is destroyed */
    CUdeviceptr drivers; /* the node's address */
    CUdeviceptr own;     /* 0 once it is given back */
    size_t size;
    ferry_contexts_life context;
    size_t holders;
    bool in_use;         /* between a launch of its node and a free */
    bool drivers_in_use; /* likewise, if the driver ran the node */
};

/* Guarded by the session's lock. */
static ferry_graph_allocation *allocations; /* those that have memory */
static ferry_map nodes;                     /* to what they allocate or free */

static atomic_bool any_replaced; /* until then, no free waits for the lock */

/* Locks and gives the session, if this run replaces the memory of graphs. */
static ferry_session *lock_session(void)
{
    ferry_session *session = ferry_session_current;
    if (!session || !(session->plan.inspecting || session->plan.profiling)) {
        return NULL;
    }
    pthread_mutex_lock(&session->lock);
    return session;
}

static void unlock_session(ferry_session *session)
{
    if (session) {
        pthread_mutex_unlock(&session->lock);
    }
}

/* Allocating and freeing must not count against a capture. */
static void exchange_mode(CUstreamCaptureMode *mode)
{
    ferry_driver.cuThreadExchangeStreamCaptureMode(mode);
}

static void give_back_unused(void)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    exchange_mode(&mode);
    for (ferry_graph_allocation **link = &allocations; *link;) {
        ferry_graph_allocation *self = *link;
        if (self->graph || self->holders || self->in_use) {
            link = &self->next;
            continue;
        }
        if (ferry_contexts_life_lasts(self->context)) {
            ferry_driver.cuMemFree(self->own);
        }
        self->own = 0;
        *link = self->next;
    }
    exchange_mode(&mode);
}

static ferry_graph_allocation *find_own(CUdeviceptr address)
{
    ferry_graph_allocation *self = allocations;
    while (self && !(self->own == address && ferry_contexts_life_lasts(self->context))) {
        self = self->next;
    }
    return self;
}

/* An ordinary allocation is on the current device, and no other can reach it. */
static bool is_ordinary(const CUDA_MEM_ALLOC_NODE_PARAMS *wanted)
{
    CUdevice device;
    bool ordinary = ferry_driver.cuCtxGetDevice(&device) == CUDA_SUCCESS &&
                    wanted->poolProps.location.type == CU_MEM_LOCATION_TYPE_DEVICE &&
                    wanted->poolProps.location.id == device;
    for (size_t i = 0; i < wanted->accessDescCount && ordinary; i++) {
        const CUmemLocation *user = &wanted->accessDescs[i].location;
        ordinary = user->type == CU_MEM_LOCATION_TYPE_DEVICE && user->id == device;
    }
    return ordinary;
}

/* The driver gives nodes of a graph one address if they never need it at once, and so does this. */
static ferry_graph_allocation *provide(CUgraph graph, const CUDA_MEM_ALLOC_NODE_PARAMS *wanted)
{
    for (ferry_graph_allocation *self = allocations; self; self = self->next) {
        if (self->graph == graph && self->drivers == wanted->dptr &&
            self->size == wanted->bytesize) {
            return self;
        }
    }
    CUdeviceptr own;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    exchange_mode(&mode);
    CUresult result = ferry_driver.cuMemAlloc(&own, wanted->bytesize);
    exchange_mode(&mode);
    if (result != CUDA_SUCCESS) {
        return NULL;
    }
    any_replaced = true;
    ferry_checksums_note(own);
    ferry_graph_allocation *self = ferry_alloc(1, sizeof *self);
    *self = (ferry_graph_allocation){allocations,      graph,
                                     wanted->dptr,     own,
                                     wanted->bytesize, .context = ferry_contexts_life_current()};
    return allocations = self;
}

static void replace(CUgraph graph, CUgraphNode node, CUdeviceptr *address)
{
    ferry_session *session = lock_session();
    CUDA_MEM_ALLOC_NODE_PARAMS wanted = {0};
    if (session && ferry_driver.cuGraphMemAllocNodeGetParams(node, &wanted) == CUDA_SUCCESS) {
        ferry_graph_allocation *self =
            wanted.dptr == *address && is_ordinary(&wanted) ? provide(graph, &wanted) : NULL;
        ferry_map_set(&nodes, node, self);
        *address = self ? self->own : *address;
    }
    unlock_session(session);
}

static CUdeviceptr drivers_address(CUdeviceptr address)
{
    ferry_session *session = lock_session();
    const ferry_graph_allocation *self = session ? find_own(address) : NULL;
    address = self ? self->drivers : address;
    unlock_session(session);
    return address;
}

static void note_free_node(CUgraphNode node, CUdeviceptr address)
{
    ferry_session *session = lock_session();
    if (session) {
        ferry_map_set(&nodes, node, find_own(address));
    }
    unlock_session(session);
}

/* The node that the stream has just captured, or NULL. */
static CUgraphNode last_captured(CUstream stream, CUgraph *graph)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    const CUgraphNode *last = NULL;
    const CUgraphEdgeData *edges;
    size_t count = 0;
    ferry_driver.cuStreamGetCaptureInfo_v3(stream, &status, NULL, graph, &last, &edges, &count);
    return status == CU_STREAM_CAPTURE_STATUS_ACTIVE && count == 1 ? *last : NULL;
}

void ferry_graph_allocation_note_captured(CUstream stream, CUdeviceptr *address)
{
    CUgraph graph;
    CUgraphNode node = last_captured(stream, &graph);
    if (node) {
        replace(graph, node, address);
    }
}

void ferry_graph_allocation_note_captured_free(CUstream stream, CUdeviceptr address)
{
    CUgraph graph;
    CUgraphNode node = last_captured(stream, &graph);
    if (node) {
        note_free_node(node, address);
    }
}

bool ferry_graph_allocation_before_free(CUstream capturing, CUdeviceptr *address)
{
    ferry_session *session = any_replaced ? lock_session() : NULL;
    ferry_graph_allocation *self = session ? find_own(*address) : NULL;
    /* The driver refuses to free what is not in use, as it would have. */
    bool for_driver = !self || capturing || self->drivers_in_use || !self->in_use;
    if (self) {
        *address = self->drivers;
    }
    if (self && !capturing) {
        self->in_use = self->drivers_in_use = false;
        give_back_unused();
    }
    unlock_session(session);
    return for_driver;
}

ferry_graph_allocation *ferry_graph_allocation_hold(CUgraphNode node)
{
    ferry_graph_allocation *self = ferry_map_get(&nodes, node);
    if (!self || !self->own) {
        return NULL;
    }
    self->holders++;
    return self;
}

void ferry_graph_allocation_release(ferry_graph_allocation *allocation)
{
    if (!--allocation->holders) {
        give_back_unused();
    }
}

void ferry_graph_allocation_note_launch(ferry_graph_allocation *allocation, bool allocates,
                                        bool by_driver, CUstream stream)
{
    if (allocation->drivers_in_use && !by_driver) {
        ferry_driver.cuMemFreeAsync(allocation->drivers, stream);
    }
    allocation->in_use = allocates;
    allocation->drivers_in_use = allocates && by_driver;
}

CUresult ferry_on_graph_add_allocation(ferry_next next, CUgraphNode *node, CUgraph graph,
                                       const CUgraphNode *sources, size_t count,
                                       CUDA_MEM_ALLOC_NODE_PARAMS *wanted)
{
    CUresult result = CALL(next, cuGraphAddMemAllocNode, node, graph, sources, count, wanted);
    if (result == CUDA_SUCCESS) {
        replace(graph, *node, &wanted->dptr);
    }
    return result;
}

CUresult ferry_on_graph_add_free(ferry_next next, CUgraphNode *node, CUgraph graph,
                                 const CUgraphNode *sources, size_t count, CUdeviceptr address)
{
    CUresult result =
        CALL(next, cuGraphAddMemFreeNode, node, graph, sources, count, drivers_address(address));
    if (result == CUDA_SUCCESS) {
        note_free_node(*node, address);
    }
    return result;
}

static CUresult add_node(ferry_next next, bool has_edges, CUgraphNode *node, CUgraph graph,
                         const CUgraphNode *sources, const CUgraphEdgeData *edges, size_t count,
                         CUgraphNodeParams *work)
{
    CUgraphNodeParams translated;
    CUgraphNodeParams *given = work;
    if (work && work->type == CU_GRAPH_NODE_TYPE_MEM_FREE) {
        translated = *work;
        translated.free.dptr = drivers_address(work->free.dptr);
        given = &translated;
    }
    CUresult result = has_edges
                          ? CALL(next, cuGraphAddNode_v2, node, graph, sources, edges, count, given)
                          : CALL(next, add_node_v1, node, graph, sources, count, given);
    if (result == CUDA_SUCCESS && work && work->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
        replace(graph, *node, &work->alloc.dptr);
    } else if (result == CUDA_SUCCESS && given != work) {
        note_free_node(*node, work->free.dptr);
    }
    return result;
}

CUresult ferry_on_graph_add_node_v1(ferry_next next, CUgraphNode *node, CUgraph graph,
                                    const CUgraphNode *sources, size_t count,
                                    CUgraphNodeParams *work)
{
    return add_node(next, false, node, graph, sources, NULL, count, work);
}

CUresult ferry_on_graph_add_node(ferry_next next, CUgraphNode *node, CUgraph graph,
                                 const CUgraphNode *sources, const CUgraphEdgeData *edges,
                                 size_t count, CUgraphNodeParams *work)
{
    return add_node(next, true, node, graph, sources, edges, count, work);
}

static void give_own_address(CUgraphNode node, CUdeviceptr *address)
{
    ferry_session *session = lock_session();
    const ferry_graph_allocation *self = session ? ferry_map_get(&nodes, node) : NULL;
    if (self && self->own && self->drivers == *address) {
        *address = self->own;
    }
    unlock_session(session);
}

CUresult ferry_on_graph_get_allocation(ferry_next next, CUgraphNode node,
                                       CUDA_MEM_ALLOC_NODE_PARAMS *allocation)
{
    CUresult result = CALL(next, cuGraphMemAllocNodeGetParams, node, allocation);
    if (result == CUDA_SUCCESS) {
        give_own_address(node, &allocation->dptr);
    }
    return result;
}

CUresult ferry_on_graph_get_free(ferry_next next, CUgraphNode node, CUdeviceptr *address)
{
    CUresult result = CALL(next, cuGraphMemFreeNodeGetParams, node, address);
    if (result == CUDA_SUCCESS) {
        give_own_address(node, address);
    }
    return result;
}

CUresult ferry_on_graph_discard(ferry_next next, CUgraph graph)
{
    ferry_session *session = any_replaced ? lock_session() : NULL;
    CUresult result = CALL(next, cuGraphDestroy, graph);
    if (session && result == CUDA_SUCCESS) {
        for (ferry_graph_allocation *self = allocations; self; self = self->next) {
            self->graph = self->graph == graph ? NULL : self->graph;
        }
        give_back_unused();
    }
    unlock_session(session);
    return result;
}
