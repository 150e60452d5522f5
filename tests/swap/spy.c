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
