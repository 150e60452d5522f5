/* The thread that compiles other versions of ports while the program goes on. */
#ifndef FERRY_PRELOAD_LAUNCH_BACKGROUND_H
#define FERRY_PRELOAD_LAUNCH_BACKGROUND_H

#include "preload/session.h"

/* The first member of whatever describes the work. */
typedef struct ferry_background_task {
    void (*run)(struct ferry_background_task *task);
    struct ferry_background_task *next;
} ferry_background_task;

/* The task may never run. */
void ferry_background_add(ferry_session *session, ferry_background_task *task);

/* Cancels what has not been started and waits for the rest, since a context is about to end. */
void ferry_background_wait(ferry_session *session);

/* For a task: has the driver compile `ptx`, and connects its panics. NULL if that fails. The module
 * is never unloaded. A limit of 0 `registers` is none. */
CUfunction ferry_background_load(const ferry_preload_context *context, const char *ptx,
                                 const char *entry, int registers);

#endif
