/* What the build of a program says against a port whose signature fits: the fields of its structs,
 * launches from the device, and the lock file. */
#ifndef FERRY_PRELOAD_PAIR_VETTING_H
#define FERRY_PRELOAD_PAIR_VETTING_H

#include "preload/pair/handle.h"
#include "preload/session.h"

/* Returns false, with the cause in original->fit.mismatch, if the port must be refused. The caller
 * holds the session's lock. */
bool ferry_vetting_pass(ferry_session *session, ferry_handle handle, ferry_original *original);

/* Whether `handle` comes from the build that `original` was vetted in. */
bool ferry_vetting_covers(ferry_session *session, ferry_handle handle,
                          const ferry_original *original);

#endif
