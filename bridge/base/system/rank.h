/* A process's place in its job, read from the launcher's environment. No MPI is involved. */
#ifndef FERRY_BASE_SYSTEM_RANK_H
#define FERRY_BASE_SYSTEM_RANK_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    FERRY_LAUNCHER_NONE,
    FERRY_LAUNCHER_HYDRA, /* the mpiexec of MPICH, Intel MPI and MVAPICH */
    FERRY_LAUNCHER_SLURM, /* srun with no PMI */
    FERRY_LAUNCHER_OTHER
} ferry_launcher;

typedef struct {
    ferry_launcher launcher;
    int rank;      /* -1 outside a launcher */
    int world;     /* the number of ranks; 0 where the launcher does not say */
    char job[128]; /* the same in all ranks of one launch, and safe in a file name; may be "" */
    char host[256];
} ferry_rank;

ferry_rank ferry_rank_from_environment(void);

/* Whether this process is known to be. */
bool ferry_rank_is_one_of_several(void);

/* Whether `rank` is in a list such as "0,4-7": 1 or 0, or -1 if that is no such list. */
int ferry_rank_listed(const char *list, int rank);

/* The greatest rank in such a list. */
uint64_t ferry_rank_largest_listed(const char *list);

#endif
