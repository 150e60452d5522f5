/* Ports that may still be running when their context or the process ends. A panic or a fault in
 * them would go unseen, so ferry waits for the streams that ports were launched in, and for no
 * others. The wait is bounded, since a program may exit while a kernel of its own spins. */
#ifndef FERRY_PRELOAD_PENDING_H
#define FERRY_PRELOAD_PENDING_H

#include "preload/session.h"

/* Notes a launch that the driver accepted. `context` is the current one, and may be NULL. */
void ferry_pending_note(ferry_session *session, const ferry_preload_context *context,
                        CUstream stream, bool is_port);

/* Waits for the ports in `context`, or in any context on `device`, which is about to end. The
 * caller does not hold the session's lock. */
void ferry_pending_settle(CUcontext context, CUdevice device);

#endif
