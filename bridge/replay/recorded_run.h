/* Running a command under libferry.so for the sake of its records. */
#ifndef FERRY_REPLAY_RECORDED_RUN_H
#define FERRY_REPLAY_RECORDED_RUN_H

#include "job/launch.h"
#include "verify/run/trial.h"

/* The records go to a new folder in `results`, named after `name`, so that no other run's can be
 * among them. Free the trial in any case. Needs ferry_signals_hold. */
ferry_status ferry_replay_run(const ferry_launch *launch, ferry_launch_mode mode,
                              const char *results, const char *name, char *const *argv,
                              ferry_trial *trial);

/* Likewise for one of the programs in protocol.h, with `arguments` that end in NULL. If
 * it gives a cause of failure, that is logged and the call fails. */
ferry_status ferry_replay_run_part(const ferry_launch *launch, ferry_launch_mode mode,
                                   const char *results, const char *name, const char *part,
                                   const char *const *arguments, ferry_trial *trial);

#endif
