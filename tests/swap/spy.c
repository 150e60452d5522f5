/* Another tool's preload, written as profilers write theirs. It stands in front of getppid and
 * cuLaunchKernel, and finds what it wraps with RTLD_NEXT; with SPY_BY_HANDLE set, it finds the
 * driver's function through a handle instead. */
#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

EXPORTED pid_t getppid(void)
{
    pid_t (*next)(void) = dlsym(RTLD_NEXT, "getppid");
    Dl_info where;
    fprintf(stderr, "spy: the next getppid is in %s\n",
            dladdr(next, &where) ? where.dli_fname : "nothing");
    return next == getppid ? -1 : next();
}

EXPORTED CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz,
                                 unsigned bx, unsigned by, unsigned bz, unsigned shared,
                                 CUstream stream, void **parameters, void **extra)
{
    void *from = getenv("SPY_BY_HANDLE") ? dlopen("libcuda.so.1", RTLD_NOW) : RTLD_NEXT;
    __typeof__(cuLaunchKernel) *next = dlsym(from, "cuLaunchKernel");
    fputs("spy: a launch\n", stderr);
    return next(function, gx, gy, gz, bx, by, bz, shared, stream, parameters, extra);
}

/* The rest tell what the driver is asked for. */

EXPORTED CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function,
                                   void **parameters, void **extra)
{
    fputs("spy: attributes", stderr);
    for (unsigned i = 0; i < config->numAttrs; i++) {
        fprintf(stderr, " %d", config->attrs[i].id);
    }
    fputs(".\n", stderr);
    __typeof__(cuLaunchKernelEx) *next = dlsym(RTLD_NEXT, "cuLaunchKernelEx");
    return next(config, function, parameters, extra);
}

EXPORTED CUresult cuGraphInstantiateWithFlags(CUgraphExec *exec, CUgraph graph,
                                              unsigned long long flags)
{
    __typeof__(cuGraphGetEdges_v2) *get_edges = dlsym(RTLD_NEXT, "cuGraphGetEdges_v2");
    CUgraphNode from[8], to[8];
    CUgraphEdgeData edges[8];
    size_t count = 8, programmatic = 0;
    get_edges(graph, from, to, edges, &count);
    for (size_t i = 0; i < count; i++) {
        programmatic += edges[i].type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
    }
    fprintf(stderr, "spy: %zu of %zu edges are programmatic\n", programmatic, count);
    __typeof__(cuGraphInstantiateWithFlags) *next = dlsym(RTLD_NEXT, "cuGraphInstantiateWithFlags");
    return next(exec, graph, flags);
}
