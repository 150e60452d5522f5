/* What the stand-ins for CUDA's driver and runtime share. */
#ifndef FERRY_CPU_API_H
#define FERRY_CPU_API_H

#include "base/status.h"

#include <stdbool.h>

#define FERRY_CUDA_API __attribute__((visibility("default")))

/* Exports `name` as another name of the function `target`, which the same file defines. */
#define FERRY_CUDA_ALIAS(name, target)                                                             \
    FERRY_CUDA_API __typeof__(target)(name) __attribute__((alias(#target)))

/* Calls that use the default stream exist twice: for the legacy stream, and with a suffix for each
 * thread's own. The files named ordered*.c hold them, and are compiled once each way. */
#ifdef FERRY_PER_THREAD
#define PTSZ(name) name##_ptsz
#define PTDS(name) name##_ptds
#else
#define FERRY_PER_THREAD 0
#define PTSZ(name) name
#define PTDS(name) name
#endif

/* Returns the CUDA error of `call`, if it has one. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        int tried = (int)(call);                                                                   \
        if (tried) {                                                                               \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

/* The parameters that begin every call that adds a node to a graph: their types, names and both. */
#define PLACE_TYPES CUgraphNode *, CUgraph, const CUgraphNode *, size_t
#define PLACE_NAMES node, graph, dependencies, count
#define PLACE CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies, size_t count

/* The driver and the runtime number their errors alike, but name them differently. */
typedef struct {
    int code;
    bool sticky;             /* it ruins the context, until that is reset */
    const char *driver_name; /* NULL for an error of the runtime's own */
    const char *runtime_name;
    const char *text;
} ferry_cpu_error;

/* NULL for a code that the CPU device does not know. */
const ferry_cpu_error *ferry_cpu_error_find(int code);

/* Logs, and ends the process with FERRY_EXIT_REFUSED. An error code would not do: programs ignore
 * them, and would go on to write results that were never computed. No exit handler runs, so the
 * process leaves no finished record. */
_Noreturn void ferry_cpu_stop(const char *format, ...) FERRY_PRINTF(1, 2);

/* Stops because the CPU device lacks `what`: a call, or one use of a call. */
_Noreturn void ferry_cpu_refuse(const char *what);

/* The program or library that holds `address`, for messages. */
const char *ferry_cpu_object_name(const void *address);

/* Every function of CUDA's that this stand-in exports, whether it works or refuses. */
typedef struct {
    const char *name;
    int (*function)(void);
} ferry_cpu_export;

/* NULL if there is none of that name. */
const ferry_cpu_export *ferry_cpu_export_find(const char *name);

#endif
