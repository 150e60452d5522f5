/* Keeping a session's run record on disk. The finished one is written when the process exits. */
#ifndef FERRY_SWAP_RECORDER_H
#define FERRY_SWAP_RECORDER_H

#include "swap/session.h"

/* A record that cannot be written is reported once, and does not stop the program. */
void ferry_recorder_write(ferry_session *session, bool finished);

/* Notes the time of a kernel's first swap, unless another thread has. */
void ferry_recorder_stamp(ferry_session *session, ferry_original *original);

/* Counts one launch that the driver accepted. */
static inline void ferry_recorder_count(ferry_session *session, ferry_original *original,
                                        bool swapped)
{
    swapped |= original->linked && session->plan.against;
    atomic_fetch_add_explicit(swapped ? &original->swaps : &original->originals, 1,
                              memory_order_relaxed);
    if (swapped && !atomic_load_explicit(&original->first_swap_ns, memory_order_relaxed)) {
        ferry_recorder_stamp(session, original);
    }
}

#endif
