/* Measuring which branches a launch takes, with twins that have probes (ptx/rewrite/probes.h). All
 * that they write is undone, and they are never timed. The caller holds the session's lock. */
#ifndef FERRY_PRELOAD_SHADOW_TWIN_COVERAGE_H
#define FERRY_PRELOAD_SHADOW_TWIN_COVERAGE_H

#include "preload/shadow/trial.h"

/* Decides whether this launch is measured. If so, it sets the trial's `probed` runners, of which
 * one that is not needed has no twins. */
bool ferry_preload_coverage_choose(ferry_preload_trial *trial);

/* Takes the probes of `probed[side]`, whose launch the driver answered with `result`. */
void ferry_preload_coverage_collect(ferry_preload_trial *trial, int side, CUresult result);

/* Enters what was collected in the kernel's record, now that the launch has been compared. */
void ferry_preload_coverage_enter(const ferry_preload_trial *trial);

#endif
