/* Running a graph node by node, so that its kernels are shadowed, captured, perturbed and timed as
 * launches into a stream are.
 *
 * The nodes run one after another in the stream of the launch, which is one of the orders that CUDA
 * allows. The program's executable graph stays as it is, and gets every update: any launch can
 * still be left to the driver. */
#ifndef FERRY_PRELOAD_GRAPH_RUN_H
#define FERRY_PRELOAD_GRAPH_RUN_H

#include "preload/graph/steps.h"
#include "preload/launch/route.h"

typedef struct ferry_graph_run ferry_graph_run;

/* `run` may be NULL throughout. For these, the caller holds the session's lock. */

/* NULL if this run has no use for single kernels. `flags` are those of the instantiation. */
ferry_graph_run *ferry_graph_run_new(const ferry_session *session, CUgraph graph,
                                     unsigned long long flags);

void ferry_graph_run_free(ferry_graph_run *run);

/* These follow the updates that the driver has accepted. A `node` of NULL means the whole graph. */
void ferry_graph_run_update(ferry_graph_run *run, CUgraphNode node, CUgraph graph);
void ferry_graph_run_change(ferry_graph_run *run, CUgraphNode node, const CUgraphNodeParams *work);
void ferry_graph_run_enable(ferry_graph_run *run, CUgraphNode node, bool enabled);

/* For the rest, the caller holds no lock. */

/* Before the graph is updated or destroyed. What it owns, such as a user object, lasts until the
 * driver's own launches of it have ended. So this waits for one that ran node by node. */
void ferry_graph_run_wait(const ferry_graph_run *run);

/* What became of a launch. */
typedef struct {
    CUresult result;
    bool counted;         /* it ran node by node, and its kernels have been counted */
    bool timed;           /* its kernels' own times stand for it */
    const char *obstacle; /* why it could not run node by node, as in "a graph ..."; or NULL */
} ferry_graph_outcome;

/* Launches `exec`, or its nodes. `via` leads to cuGraphLaunch. */
ferry_graph_outcome ferry_graph_run_launch(ferry_session *session, ferry_graph_run *run,
                                           const ferry_route *via, CUgraphExec exec);

#endif
