#include "preload/graph/run.h"

#include "base/hash.h"
#include "preload/contexts.h"
#include "preload/launch/launch.h"
#include "preload/pair/match.h"
#include "preload/timing/profile.h"
#include "preload/timing/timing.h"

#include <stdlib.h>
#include <string.h>

/* For the sake of times alone, only a sample of a graph's launches runs node by node. */
enum {
    ALWAYS_TIMED = 4, /* of its first launches */
    MEAN_GAP = 32
};

#define AMBIGUOUS "whose updates ferry could not follow"

struct ferry_graph_run {
    pthread_mutex_t launching;
    ferry_graph_steps steps;
    const char *obstacle;        /* one that no update removes */
    ferry_contexts_life context; /* of the stream of its first launch */
    CUevent finished;            /* by the latest launch; launches of one graph never overlap */
    bool latest_by_nodes;
    bool ever_by_nodes;
    uint64_t launches;
    uint64_t untimed; /* the launches since the last that ran node by node */
    uint64_t gap;     /* how many of those there are to be */
};

/* A kernel can launch such a graph only while it runs in a graph itself, and any kernel might. */
static atomic_bool device_launches;

ferry_graph_run *ferry_graph_run_new(const ferry_session *session, CUgraph graph,
                                     unsigned long long flags)
{
    if (!session->plan.inspecting && !session->plan.timing) {
        return NULL;
    }
    if (flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) {
        device_launches = true;
    }
    ferry_graph_run *run = ferry_alloc(1, sizeof *run);
    run->launching = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    run->steps = ferry_graph_steps_read(graph);
    /* A verify also sees the graph run as it will under ferry run. */
    run->gap = session->plan.verifying;
    return run;
}

void ferry_graph_run_wait(const ferry_graph_run *run)
{
    if (run && run->latest_by_nodes && ferry_contexts_life_lasts(run->context)) {
        CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
        ferry_driver.cuThreadExchangeStreamCaptureMode(&mode);
        ferry_driver.cuEventSynchronize(run->finished);
        ferry_driver.cuThreadExchangeStreamCaptureMode(&mode);
    }
}

void ferry_graph_run_free(ferry_graph_run *run)
{
    if (!run) {
        return;
    }
    bool alive = ferry_contexts_life_lasts(run->context);
    if (alive && run->finished) {
        ferry_driver.cuEventDestroy(run->finished);
    }
    ferry_graph_steps_free(&run->steps, alive);
    free(run);
}

static ferry_graph_step *find(ferry_graph_run *run, CUgraphNode node)
{
    ferry_graph_step *step = run ? ferry_graph_steps_find(&run->steps, node) : NULL;
    if (run && !step) {
        run->obstacle = AMBIGUOUS;
    }
    return step;
}

void ferry_graph_run_update(ferry_graph_run *run, CUgraphNode node, CUgraph graph)
{
    ferry_graph_step *parent = node ? find(run, node) : NULL;
    if (!run || (node && !parent)) {
        return;
    }
    ferry_graph_steps *older = parent ? &parent->child : &run->steps;
    ferry_graph_steps newer = ferry_graph_steps_read(graph);
    if (!ferry_graph_steps_inherit(older, &newer)) {
        run->obstacle = AMBIGUOUS;
    }
    ferry_graph_steps_free(older, true);
    *older = newer;
}

void ferry_graph_run_change(ferry_graph_run *run, CUgraphNode node, const CUgraphNodeParams *work)
{
    ferry_graph_step *step = find(run, node);
    if (step && step->work.type == work->type) {
        ferry_graph_step_change(step, work);
    } else if (step) {
        run->obstacle = AMBIGUOUS;
    }
}

void ferry_graph_run_enable(ferry_graph_run *run, CUgraphNode node, bool enabled)
{
    ferry_graph_step *step = find(run, node);
    if (step) {
        step->disabled = !enabled;
    }
}

/* Calls `visit` for each step that is enabled and is no graph, in order, until one fails. */
typedef CUresult visitor(ferry_graph_step *step, void *state);

static CUresult each_step(const ferry_graph_steps *steps, visitor *visit, void *state)
{
    CUresult result = CUDA_SUCCESS;
    for (size_t i = 0; i < steps->count && result == CUDA_SUCCESS; i++) {
        ferry_graph_step *step = &steps->items[i];
        if (step->work.type == CU_GRAPH_NODE_TYPE_GRAPH && !step->obstacle) {
            result = each_step(&step->child, visit, state);
        } else if (!step->disabled || step->obstacle) {
            result = visit(step, state);
        }
    }
    return result;
}

/* One launch of a graph. */
typedef struct {
    ferry_session *session;
    ferry_graph_run *run;
    CUstream stream;
    const char *obstacle;
    bool has_port;
    bool has_subject; /* a kernel that this run is to shadow, capture or perturb */
    bool allocates;
    bool by_nodes;
} graph_launch;

static ferry_original *original_of(const graph_launch *launch, const ferry_graph_step *step)
{
    return step->work.type == CU_GRAPH_NODE_TYPE_KERNEL && !step->obstacle
               ? ferry_match_find(launch->session, step->call.function)
               : NULL;
}

static CUresult survey(ferry_graph_step *step, void *state)
{
    graph_launch *launch = state;
    const ferry_plan *plan = &launch->session->plan;
    const ferry_original *original = original_of(launch, step);
    if (step->obstacle) {
        launch->obstacle = step->obstacle;
    } else if (original && step->context != launch->run->context.handle) {
        /* Kernels on two GPUs may wait for each other. */
        launch->obstacle = "with kernels on another GPU than its stream's";
    }
    const ferry_kernel_port *port = original ? original->port : NULL;
    launch->allocates |= step->allocation != NULL;
    launch->has_port |= port || (original && original->linked);
    launch->has_subject |= (original && (original->shadow || plan->capture.kernels)) ||
                           (port && plan->canary && strcmp(port->name, plan->canary) == 0);
    return CUDA_SUCCESS;
}

static bool runs_alone(const ferry_graph_step *step)
{
    return step->work.type != CU_GRAPH_NODE_TYPE_KERNEL &&
           step->work.type != CU_GRAPH_NODE_TYPE_EMPTY && !step->allocation;
}

/* A node that is no kernel stays a node, in a graph of its own, and so means what it did. */
static CUresult prepare(ferry_graph_step *step, void *state)
{
    const graph_launch *launch = state;
    if (step->alone || !runs_alone(step)) {
        return CUDA_SUCCESS;
    }
    CUgraphNodeParams work = step->work;
    if (work.type == CU_GRAPH_NODE_TYPE_MEMCPY && !work.memcpy.copyCtx) {
        work.memcpy.copyCtx = launch->run->context.handle;
    } else if (work.type == CU_GRAPH_NODE_TYPE_MEMSET && !work.memset.ctx) {
        work.memset.ctx = launch->run->context.handle;
    }
    CUgraph graph;
    CUgraphNode node;
    CUgraphExec alone;
    CUresult result = ferry_driver.cuGraphCreate(&graph, 0);
    if (result != CUDA_SUCCESS) {
        return result;
    }
    result = ferry_driver.cuGraphAddNode_v2(&node, graph, NULL, NULL, 0, &work);
    if (result == CUDA_SUCCESS) {
        result = ferry_driver.cuGraphInstantiateWithFlags(&alone, graph, 0);
    }
    step->alone = result == CUDA_SUCCESS ? alone : NULL;
    ferry_driver.cuGraphDestroy(graph);
    return result;
}

/* Memory that ferry has allocated for one graph is not the driver's to free in another, so graphs
 * that allocate always run node by node. */
static bool is_wanted(const graph_launch *launch)
{
    const ferry_plan *plan = &launch->session->plan;
    bool due = launch->run->untimed >= launch->run->gap;
    return launch->has_subject || launch->allocates ||
           (plan->timing && due && (plan->profiling || launch->has_port));
}

/* Decides how the launch runs. All that can fail is done here, before any node has run. */
static void plan_launch(graph_launch *launch, CUcontext context)
{
    ferry_graph_run *run = launch->run;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    ferry_driver.cuThreadExchangeStreamCaptureMode(&mode);
    if (!run->context.handle) {
        run->context = ferry_contexts_life_current();
        ferry_driver.cuEventCreate(&run->finished, CU_EVENT_DISABLE_TIMING);
    }
    if (context != run->context.handle || !run->finished) {
        run->obstacle = "that is launched on more than one GPU";
    }
    launch->obstacle =
        device_launches ? "of a program that launches graphs from the GPU" : run->obstacle;
    each_step(&run->steps, survey, launch);
    if (!launch->obstacle && is_wanted(launch)) {
        launch->by_nodes = each_step(&run->steps, prepare, launch) == CUDA_SUCCESS;
        launch->obstacle = launch->by_nodes ? NULL : "with a node that cannot run by itself";
    }
    ferry_driver.cuThreadExchangeStreamCaptureMode(&mode);
}

/* Keeps the books that a launch into a stream does not keep by itself. */
static void note_kernel(const graph_launch *launch, ferry_original *original,
                        const ferry_call *call)
{
    const ferry_graph_run *run = launch->run;
    ferry_time *time = original->replacement ? &original->rust_time : &original->cpp_time;
    if (launch->by_nodes) {
        ferry_timing_stand_for(time, run->ever_by_nodes ? run->untimed : 0);
        return;
    }
    if (run->ever_by_nodes && !launch->obstacle) {
        ferry_timing_pass(time);
    }
    if (launch->session->plan.profiling) {
        ferry_preload_profile_note(launch->session, original, call);
    }
}

/* For each step, whoever runs it. */
static CUresult note_step(ferry_graph_step *step, void *state)
{
    const graph_launch *launch = state;
    ferry_original *original = launch->session->plan.timing ? original_of(launch, step) : NULL;
    pthread_mutex_lock(&launch->session->lock);
    if (step->allocation) {
        ferry_graph_allocation_note_launch(step->allocation,
                                           step->work.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC,
                                           !launch->by_nodes, launch->stream);
    } else if (original) {
        note_kernel(launch, original, &step->call);
    }
    pthread_mutex_unlock(&launch->session->lock);
    return CUDA_SUCCESS;
}

static CUresult run_step(ferry_graph_step *step, void *state)
{
    const graph_launch *launch = state;
    note_step(step, state);
    return step->work.type == CU_GRAPH_NODE_TYPE_KERNEL
               ? ferry_call_launch(&step->call, launch->stream)
           : runs_alone(step) ? ferry_driver.cuGraphLaunch(step->alone, launch->stream)
                              : CUDA_SUCCESS;
}

/* In a run that inspects kernels, nothing is launched while another launch is being compared. */
static CUresult run_whole(ferry_session *session, const ferry_route *via, CUgraphExec exec,
                          bool needs_time)
{
    ferry_stopwatch *watch = needs_time && session->plan.timing
                                 ? ferry_timing_start(session, ferry_contexts_current(session),
                                                      &session->graph_time, ferry_route_stream(via))
                                 : NULL;
    if (session->plan.inspecting) {
        pthread_mutex_lock(&session->lock);
    }
    CUresult result = ((__typeof__(cuGraphLaunch) *)via->next.function)(exec, via->stream);
    if (session->plan.inspecting) {
        pthread_mutex_unlock(&session->lock);
    }
    ferry_timing_stop(session, watch, result);
    return result;
}

static ferry_graph_outcome run_planned(graph_launch *launch, const ferry_route *via,
                                       CUgraphExec exec)
{
    ferry_graph_run *run = launch->run;
    ferry_graph_outcome outcome = {
        .counted = launch->by_nodes,
        .timed = launch->by_nodes || (run->ever_by_nodes && !launch->obstacle),
        .obstacle = launch->obstacle,
    };
    if (run->launches++ && (launch->by_nodes || run->latest_by_nodes)) {
        ferry_driver.cuStreamWaitEvent(launch->stream, run->finished, 0);
    }
    if (launch->by_nodes) {
        outcome.result = each_step(&run->steps, run_step, launch);
        run->untimed = 0;
        run->gap =
            run->launches < ALWAYS_TIMED ? 0 : ferry_hash_mix(run->launches) % (2 * MEAN_GAP);
    } else {
        outcome.result = run_whole(launch->session, via, exec, !outcome.timed);
        run->untimed++;
    }
    if (!launch->by_nodes && outcome.result == CUDA_SUCCESS) {
        each_step(&run->steps, note_step, launch);
    }
    if (!run->obstacle) {
        ferry_driver.cuEventRecord(run->finished, launch->stream);
    }
    run->latest_by_nodes = launch->by_nodes;
    run->ever_by_nodes |= launch->by_nodes;
    return outcome;
}

ferry_graph_outcome ferry_graph_run_launch(ferry_session *session, ferry_graph_run *run,
                                           const ferry_route *via, CUgraphExec exec)
{
    graph_launch launch = {session, run, .stream = ferry_route_stream(via)};
    CUcontext context;
    bool capturing = (run || session->plan.timing) && ferry_route_is_capturing(via);
    if (!run || capturing || ferry_driver.cuStreamGetCtx(launch.stream, &context) != CUDA_SUCCESS ||
        ferry_driver.cuCtxPushCurrent(context) != CUDA_SUCCESS) {
        return (ferry_graph_outcome){.result = run_whole(session, via, exec, !capturing)};
    }
    pthread_mutex_lock(&run->launching);
    plan_launch(&launch, context);
    ferry_graph_outcome outcome = run_planned(&launch, via, exec);
    pthread_mutex_unlock(&run->launching);
    ferry_driver.cuCtxPopCurrent(&context);
    return outcome;
}
