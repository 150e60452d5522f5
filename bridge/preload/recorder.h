/* Keeping a session's run record on disk. The finished one is written when the process exits. */
#ifndef FERRY_PRELOAD_RECORDER_H
#define FERRY_PRELOAD_RECORDER_H

#include "preload/timing/swap_times.h"

/* A record that cannot be written is reported once, and does not stop the program. */
void ferry_recorder_write(ferry_session *session, bool finished);

/* Writes the finished record, as the process ends. */
void ferry_recorder_finish(ferry_session *session);

/* Counts one launch that the driver accepted. */
static inline void ferry_recorder_count(ferry_session *session, ferry_original *original,
                                        bool swapped)
{
    swapped |= original->linked && session->plan.against;
    atomic_fetch_add_explicit(swapped ? &original->swaps : &original->originals, 1,
                              memory_order_relaxed);
    if (swapped && (session->plan.verifying ||
                    !atomic_load_explicit(&original->first_swap_ns, memory_order_relaxed))) {
        ferry_swap_times_note(session, original);
    }
}

#endif
