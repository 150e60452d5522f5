/* Judging one launch, once both kernels have run. */
#ifndef FERRY_PRELOAD_SHADOW_JUDGE_H
#define FERRY_PRELOAD_SHADOW_JUDGE_H

#include "preload/shadow/trial.h"

/* Adds the launch to `record`, or else adds to `why` why it cannot count as compared. `when` has
 * its numbers. The program is left with the original's results. */
void ferry_preload_judge_launch(ferry_preload_trial *trial, ferry_divergence when,
                                ferry_record_shadow_record *record, ferry_text *why);

#endif
