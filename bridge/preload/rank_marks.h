/* Making the marks that protocol/rank_marks.h describes. */
#ifndef FERRY_PRELOAD_RANK_MARKS_H
#define FERRY_PRELOAD_RANK_MARKS_H

#include "base/system/rank.h"
#include "protocol/plan.h"

/* At load: finds the number of ranks if the environment lacks it. If this process is of one rank of
 * several, marks it as started, and later its children. */
void ferry_preload_marks_begin(const ferry_plan *plan, ferry_rank *rank);

/* These two may be called in a signal handler and after vfork, and leave errno alone. */
void ferry_preload_marks_enter(void);
void ferry_preload_marks_leave(void);

/* For a process that used CUDA or MPI, as it exits. Launchers kill all ranks once one has ended
 * with a status other than 0. So if that status is expected, this gives the others time to end too.
 */
void ferry_preload_marks_wait_for_others(int status);

/* Whether this process makes marks. */
bool ferry_preload_marks_wanted(void);

#endif
