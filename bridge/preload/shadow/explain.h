/* Finding out, by experiment, where a difference arises, and whether it is only one of rounding. */
#ifndef FERRY_PRELOAD_SHADOW_EXPLAIN_H
#define FERRY_PRELOAD_SHADOW_EXPLAIN_H

#include "preload/shadow/findings.h"

/* Sets the thread, the operation and the explanation of `first`. `found` is what the comparison
 * found, and `finding` the value that `first` names. The trial must have kept its results. */
void ferry_explain(ferry_preload_trial *trial, const ferry_preload_piece_tally *found,
                   const ferry_finding *finding, ferry_divergence *first);

#endif
