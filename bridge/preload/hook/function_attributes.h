/* Keeping a port's function attributes in step with those that the program sets on its original. */
#ifndef FERRY_PRELOAD_HOOK_FUNCTION_ATTRIBUTES_H
#define FERRY_PRELOAD_HOOK_FUNCTION_ATTRIBUTES_H

#include "preload/session.h"

/* Gives `port` the attributes that `original` has on the current device. */
void ferry_function_attributes_copy(ferry_handle original, CUkernel port);

/* Does so for the port of `original`, which `handle` stands for, unless the program has set none
 * since the last time. Returns false, with the cause in `why`, if one is refused. */
bool ferry_function_attributes_follow(ferry_session *session, ferry_original *original,
                                      void *handle, ferry_text *why);

/* Likewise for a function of the current context that ferry compiled late. `copied` belongs to that
 * function, and starts as 0. */
void ferry_function_attributes_refresh(void *handle, CUfunction function, atomic_uint *copied);

/* After that, they are copied again on each device. The caller holds the session's lock. */
void ferry_function_attributes_forget(ferry_session *session);

#endif
