/* Finding out, by experiment, whether a difference is only one of rounding. */
#ifndef FERRY_PRELOAD_SHADOW_EXPLAIN_H
#define FERRY_PRELOAD_SHADOW_EXPLAIN_H

#include "preload/shadow/trial.h"

/* `found` is what the comparison found. The trial must have kept its results. Free the result. */
char *ferry_explain(ferry_preload_trial *trial, const ferry_preload_piece_tally *found);

#endif
