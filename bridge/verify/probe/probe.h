/* Probes: further runs of a job, each held against its baseline to answer one question. */
#ifndef FERRY_VERIFY_PROBE_PROBE_H
#define FERRY_VERIFY_PROBE_PROBE_H

#include "verify/run/session.h"

typedef struct {
    ferry_verify_session *session;
    const ferry_launch *launch;
    const ferry_trial *baseline;
} ferry_inquiry;

typedef struct {
    ferry_trial trial;
    ferry_verdict found; /* the problems of this run alone, and its compared outputs */
} ferry_probe;

/* Runs the job as the run KIND-NUMBER, with the settings of `launch`. Free the probe in any case.
 */
ferry_status ferry_probe_run_job(const ferry_inquiry *inquiry, const ferry_launch *launch,
                                 ferry_launch_mode mode, const char *kind, size_t number,
                                 ferry_probe *probe, bool *sound);

/* Likewise, and if that run is sound, compares its outputs. */
ferry_status ferry_probe_run(const ferry_inquiry *inquiry, const ferry_launch *launch,
                             ferry_launch_mode mode, const char *kind, size_t number,
                             ferry_differ_task task, ferry_probe *probe);
void ferry_probe_free(ferry_probe *probe);

/* The first output that differs, or NULL. */
const ferry_verdict_output *ferry_probe_difference(const ferry_probe *probe);

/* Why the probe cannot show that its outputs match, or NULL. */
const char *ferry_probe_problem(const ferry_probe *probe);

/* Whether the job failed, or one of its ranks faulted. */
bool ferry_probe_broke(const ferry_probe *probe);

#endif
