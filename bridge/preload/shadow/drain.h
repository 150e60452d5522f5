/* Waiting for all of a context's streams, which would break any stream capture under way. */
#ifndef FERRY_PRELOAD_SHADOW_DRAIN_H
#define FERRY_PRELOAD_SHADOW_DRAIN_H

#include "preload/session.h"

/* Takes the session's lock, with the current context idle. If that cannot be, it takes nothing and
 * adds the cause to `why`. */
bool ferry_drain_begin(ferry_session *session, ferry_text *why);
void ferry_drain_end(ferry_session *session);

#endif
