/* When ports ran, by the clock that dates the job's outputs. A verify needs that in order to tell
 * which launches came before an output. */
#ifndef FERRY_PRELOAD_TIMING_SWAP_TIMES_H
#define FERRY_PRELOAD_TIMING_SWAP_TIMES_H

#include "preload/session.h"

/* By this node's clock, in nanoseconds. */
int64_t ferry_swap_times_now(void);

/* Notes a swap. Outside a verify, only the first counts. */
void ferry_swap_times_note(ferry_session *session, ferry_original *original);

/* The caller holds the session's lock. */
void ferry_swap_times_describe(const ferry_original *original, ferry_record_kernel *kernel);

#endif
