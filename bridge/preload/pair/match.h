/* Pairing the kernels of the running program with their ports. */
#ifndef FERRY_PRELOAD_PAIR_MATCH_H
#define FERRY_PRELOAD_PAIR_MATCH_H

#include "preload/session.h"

ferry_original *ferry_match_resolve(ferry_session *session, void *handle);

/* The kernel behind the handle of a launch; NULL if the driver does not know the handle.
 *
 * At a kernel's first launch this finds its port, loads it and checks the signature, and refuses
 * one that is ambiguous, is rejected by the driver or does not fit. A baseline does that too, so
 * that it fails at once rather than after the whole run. Thread-safe. */
static inline ferry_original *ferry_match_find(ferry_session *session, void *handle)
{
    ferry_original *original = ferry_map_get(&session->handles, handle);
    return original ? original : ferry_match_resolve(session, handle);
}

#endif
