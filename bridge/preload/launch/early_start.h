/* Ports under programmatic dependent launch. No comparison shows a race between two kernels, so a
 * port starts early only if its code proves that it cannot have one. */
#ifndef FERRY_PRELOAD_LAUNCH_EARLY_START_H
#define FERRY_PRELOAD_LAUNCH_EARLY_START_H

#include "preload/launch/call.h"

/* Reads that from a port that has been paired. Fails, and adds the cause to `why`, if the port lets
 * the next kernel start early and the original does not. The caller holds the session's lock. */
bool ferry_early_start_learn(const ferry_session *session, ferry_handle handle,
                             ferry_original *original, ferry_text *why);

/* Whether the port can start early, where the program lets it. If not, it says so once. */
bool ferry_early_start_grants(ferry_original *original);

/* Whether the program lets this launch start early, and that is granted. */
bool ferry_early_start_allows(ferry_original *original, const ferry_call *call);

#endif
