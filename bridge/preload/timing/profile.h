/* What a profile keeps of each kernel's launches, beside their times: shapes and null pointers. */
#ifndef FERRY_PRELOAD_TIMING_PROFILE_H
#define FERRY_PRELOAD_TIMING_PROFILE_H

#include "preload/launch/call.h"

/* `shared` is the bytes of dynamic shared memory. */
void ferry_preload_profile_note(ferry_session *session, ferry_original *original,
                                const ferry_call *call);

/* Fills in that part of a kernel's record. The caller holds the session's lock. */
void ferry_preload_profile_describe(const ferry_original *original, ferry_record_kernel *kernel);

#endif
