/* Finding what a trial wrote, telling it from what was there before, and keeping it. */
#ifndef FERRY_VERIFY_RUN_COLLECT_H
#define FERRY_VERIFY_RUN_COLLECT_H

#include "guard/watch.h"
#include "guard/writes.h"
#include "verify/run/session.h"

typedef struct {
    ferry_trial *trial;
    const ferry_watch *before;
    ferry_writes writes;
    int64_t start_ns;         /* by the clock of the results folder */
    ferry_trial_files placed; /* each input in {run}, and the file that it is a copy of */
    bool judging;             /* false for a trial that failed, whose files are only kept */
} ferry_collection;

/* Fills in the trial's outputs, and moves them into its folder; those that took the place of a file
 * get there by ferry_guard_reset or ferry_undo_run. Outputs that are missing, old or not known to
 * be the job's are problems of the verdict. */
ferry_status ferry_collect(ferry_verify_session *session, const ferry_collection *collection);

#endif
