/* Hydra, the mpiexec of MPICH and of the MPIs that descend from it, gives its ranks no name for the
 * launch. It starts a proxy on each node, which starts the ranks and does tell launches apart. */
#ifndef FERRY_BASE_SYSTEM_HYDRA_H
#define FERRY_BASE_SYSTEM_HYDRA_H

#include <stdbool.h>

/* A variable that the proxy sets for its ranks, and does not have itself. */
#define FERRY_HYDRA_MARK "MPI_LOCALRANKID"

typedef struct {
    int pid;
    unsigned long long start; /* in ticks since the node started */
    char control[80];         /* the "host:port" of mpiexec; "" where the proxy does not show it */
} ferry_hydra_proxy;

/* Looks among this process's ancestors. Logs nothing, and leaves errno alone. */
bool ferry_hydra_find_proxy(ferry_hydra_proxy *proxy);

#endif
