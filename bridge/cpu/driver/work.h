/* Work, and the streams and graphs that order it. */
#ifndef FERRY_CPU_DRIVER_WORK_H
#define FERRY_CPU_DRIVER_WORK_H

#include "cpu/driver/driver.h"

typedef struct {
    CUfunction function;
    uint64_t function_id;
    ferry_machine_launch launch; /* as the program gave it; owns its parameters */
    bool may_start_early;        /* a capture gives it programmatic edges */
    void **arguments;            /* points to each of them */
} ferry_cpu_kernel_work;

/* What an allocation node hands out. Its address is the same in every launch, so the memory is held
 * for as long as any copy of the node exists. */
typedef struct ferry_cpu_graph_memory {
    struct ferry_cpu_graph_memory *next;
    CUdeviceptr address;
    size_t size;
    uint64_t id; /* of the allocation */
    unsigned nodes;
    bool in_use; /* between a run of the node and a free */
} ferry_cpu_graph_memory;

/* The memory of an allocation node that begins at `address`, or NULL. */
ferry_cpu_graph_memory *ferry_cpu_graph_memory_find(CUdeviceptr address);
CUresult ferry_cpu_graph_memory_new(CUcontext owner, size_t size, ferry_cpu_graph_memory **memory);
void ferry_cpu_graph_memory_release(ferry_cpu_graph_memory *memory);

/* One operation: what a stream runs, and what a graph's node holds. */
typedef struct {
    CUgraphNodeType type;
    CUcontext context;
    union {
        ferry_cpu_kernel_work kernel;
        CUDA_MEMCPY3D copy;
        CUDA_MEMSET_NODE_PARAMS set;
        CUDA_HOST_NODE_PARAMS host;
        CUgraph child; /* owned */
        CUevent event;
        ferry_cpu_graph_memory *allocation; /* shared */
        CUdeviceptr freed;
    };
} ferry_work;

/* These check an operation and take a copy of it. A NULL context means the current one. */
CUresult ferry_work_kernel(const CUDA_KERNEL_NODE_PARAMS_v2 *kernel,
                           const ferry_machine_launch *attributes, ferry_work *work);
CUresult ferry_work_copy(const CUDA_MEMCPY3D *copy, CUcontext context, ferry_work *work);
CUresult ferry_work_set(const CUDA_MEMSET_NODE_PARAMS *set, CUcontext context, ferry_work *work);
CUresult ferry_work_host(const CUDA_HOST_NODE_PARAMS *host, ferry_work *work);

/* Takes in a launch attribute. Those that only tune speed are accepted, and others refused. */
void ferry_work_apply_attribute(CUlaunchAttributeID id, const CUlaunchAttributeValue *value,
                                ferry_machine_launch *launch);

/* The inverse of ferry_work_kernel. The parameters stay in `work`. */
CUresult ferry_work_describe_kernel(const ferry_work *work, CUDA_KERNEL_NODE_PARAMS_v2 *kernel);

ferry_work ferry_work_clone(const ferry_work *work);
void ferry_work_free(ferry_work *work);

/* As on a GPU, a kernel's fault is not the launch's error: it stays with the context, and the calls
 * that follow report it. */
CUresult ferry_work_run(const ferry_work *work);

/* Graphs. */

typedef struct {
    CUgraphNode *items;
    size_t count;
} ferry_nodes;

bool ferry_nodes_contain(const ferry_nodes *nodes, CUgraphNode node);
/* Adds those of `more` that `nodes` lacks. */
void ferry_nodes_merge(ferry_nodes *nodes, const CUgraphNode *more, size_t count);
void ferry_nodes_clear(ferry_nodes *nodes);

typedef struct {
    uint64_t from; /* a node's id */
    CUgraphEdgeData data;
} ferry_edge_note;

struct CUgraphNode_st {
    ferry_cpu_handle handle;
    CUgraph graph;
    size_t index;    /* its place in the graph's nodes */
    uint64_t source; /* the id of the node that it is a clone of */
    bool disabled;
    ferry_work work;
    ferry_nodes dependencies;
    ferry_edge_note *notes; /* the data of those of its edges that have any */
    size_t note_count;
};

/* Edge data only ever lets a node start early, which it need not, so it is only kept. */
CUgraphEdgeData ferry_cpu_graph_edge(CUgraphNode from, CUgraphNode to);
void ferry_cpu_graph_note_edge(CUgraphNode from, CUgraphNode to, CUgraphEdgeData data);

struct CUgraph_st {
    ferry_cpu_handle handle;
    bool borrowed; /* a node or a capture owns it */
    ferry_nodes nodes;
    ferry_nodes order; /* dependencies first; made by ferry_cpu_graph_schedule */
};

CUgraph ferry_cpu_graph_new(void);
CUgraph ferry_cpu_graph_clone(CUgraph graph);
void ferry_cpu_graph_destroy(CUgraph graph);

/* Whether `graph` exists and has all of `nodes`. */
CUresult ferry_cpu_graph_check_nodes(CUgraph graph, const CUgraphNode *nodes, size_t count);

/* The data of `count` ordinary edges. It lasts until the next call. */
const CUgraphEdgeData *ferry_cpu_graph_plain_edges(size_t count);

/* Takes over `work`. */
CUgraphNode ferry_cpu_graph_insert(CUgraph graph, const CUgraphNode *dependencies, size_t count,
                                   const ferry_work *work);

/* The node of `clone` that was made from `original`, or NULL. */
CUgraphNode ferry_cpu_graph_find_clone(CUgraph clone, CUgraphNode original);

/* An executable's own copy of a node, or NULL, also for a handle that is not valid. */
CUgraphNode ferry_cpu_graph_copy_in(CUgraphExec executable, CUgraphNode node);

/* False if it has a cycle. */
bool ferry_cpu_graph_schedule(CUgraph graph);
CUresult ferry_cpu_graph_run(CUgraph graph);

/* Gives `target` the work of `graph`, if they have the same shape. */
bool ferry_cpu_graph_update(CUgraph target, CUgraph graph, CUgraphExecUpdateResultInfo *outcome);

struct CUgraphExec_st {
    ferry_cpu_handle handle;
    CUgraph graph; /* a scheduled clone */
    cuuint64_t flags;
};

/* Streams and events. */

typedef struct ferry_cpu_capture ferry_cpu_capture;

struct CUstream_st {
    ferry_cpu_handle handle;
    unsigned flags;
    int priority;
    CUaccessPolicyWindow window;
    CUsynchronizationPolicy policy; /* 0 until it is set */
    bool implicit;                  /* the legacy stream, or a thread's own */
    ferry_cpu_capture *capture;     /* NULL unless it is capturing */
    ferry_nodes tail;               /* what the next captured node will depend on */
};

struct CUevent_st {
    ferry_cpu_handle handle;
    unsigned flags;
    double milliseconds; /* when it was last recorded; 0 for never */
    uint64_t capture;    /* the id of the capture that it was last recorded in, or 0 */
    ferry_nodes tail;
};

/* The stream that a null handle means in this compilation of an ordered*.c file. */
#define DEFAULT_STREAM (FERRY_PER_THREAD ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY)

/* Replaces a handle as programs pass it by the stream that it means. */
CUresult ferry_stream_resolve(CUstream fallback, CUstream *stream);

/* Begins an entry point that takes `stream`, as ENTER does, and resolves it. */
#define ENTER_STREAM(stream, valid)                                                                \
    ENTER(NEEDS_INIT, valid);                                                                      \
    TRY(ferry_stream_resolve(DEFAULT_STREAM, &(stream)))

/* Runs `work`, or adds it to the stream's capture. Takes it over, also on failure. */
CUresult ferry_stream_submit(CUstream stream, ferry_work *work);
/* Takes the nearest that the device has. */
void ferry_stream_set_priority(CUstream stream, int priority);
void ferry_stream_destroy(void *stream);

void ferry_event_stamp(CUevent event);
void ferry_event_destroy(void *event);

/* Stream capture. A call that a capture forbids also breaks it. */

CUresult ferry_cpu_capture_begin(CUstream stream, CUstreamCaptureMode mode);
CUresult ferry_cpu_capture_end(CUstream stream, CUgraph *graph);
/* Any output may be NULL. */
CUresult ferry_cpu_capture_describe(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                                    CUgraph *graph);
/* Takes a capturing stream out of its capture, and drops the capture if it began there. */
void ferry_cpu_capture_leave(CUstream stream);

/* Whether `stream` can take work. */
CUresult ferry_cpu_capture_admit(CUstream stream);
/* Whether the host can wait for `stream`, `context` or `event`. */
CUresult ferry_cpu_capture_admit_stream_wait(CUstream stream);
CUresult ferry_cpu_capture_admit_context_wait(CUcontext context);
CUresult ferry_cpu_capture_admit_event_wait(CUevent event);
/* Whether the capture modes let this thread make a call that synchronises, as allocation can. */
CUresult ferry_cpu_capture_admit_unsafe_call(void);

void ferry_cpu_capture_add(CUstream stream, const ferry_work *work);
void ferry_cpu_capture_record(CUstream stream, CUevent event);
CUresult ferry_cpu_capture_wait(CUstream stream, CUevent event);

#endif
