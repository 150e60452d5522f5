/* The ranks that share a comparison. MPI is started only for one of several. */
#ifndef FERRY_DIFF_ENGINE_TEAM_H
#define FERRY_DIFF_ENGINE_TEAM_H

#include "base/text.h"

typedef struct {
    int rank;
    int size;
} ferry_diff_team;

/* Joins the launcher's other ranks, if they were all given the same `purpose`; otherwise each is a
 * team of one. Also gives the number of cores that this process has to itself. Call it
 * before any thread starts: in a team, the process that returns is a child of the caller. */
ferry_diff_team ferry_diff_team_join(const char *purpose, int *cores);

/* `status` is what the process is about to exit with. */
void ferry_diff_team_leave(int status);

/* For a process that stays alone whatever launched it. */
int ferry_diff_cores(void);

/* Appends every other rank's `bytes` to rank 0's, in order. `step` names the occasion: ranks that
 * arrive with different ones have read different files, and end with exit status 2. */
void ferry_diff_team_gather(ferry_diff_team team, uint64_t step, ferry_text *bytes);

/* Gives every rank the bytes of rank 0. */
void ferry_diff_team_broadcast(ferry_diff_team team, void *bytes, size_t length);

#endif
