/* The contexts that a program launches in: which GPUs they are on, and whether a kernel faulted
 * there. Legacy codes often ignore CUDA's errors, so ferry looks for itself before each one ends.
 */
#ifndef FERRY_SWAP_CONTEXTS_H
#define FERRY_SWAP_CONTEXTS_H

#include "swap/session.h"

/* Notes the calling thread's context. Cheap when it is the one of the thread's last launch. */
void ferry_contexts_note(ferry_session *session);

/* Makes every thread look its context up again. */
void ferry_contexts_invalidate(void);

#endif
