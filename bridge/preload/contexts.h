/* The contexts that a program launches in, and the GPUs that they are on. */
#ifndef FERRY_PRELOAD_CONTEXTS_H
#define FERRY_PRELOAD_CONTEXTS_H

#include "preload/session.h"

/* The calling thread's context, or NULL. Cheap when it is the one of the thread's last launch. */
ferry_preload_context *ferry_contexts_current(ferry_session *session);

/* Makes every thread look its context up again. */
void ferry_contexts_invalidate(void);

/* A context for as long as it lasts. The driver may then give its handle to another. */
typedef struct {
    CUcontext handle;
    unsigned long long id;
} ferry_contexts_life;

ferry_contexts_life ferry_contexts_life_current(void);
bool ferry_contexts_life_lasts(ferry_contexts_life life);

#endif
