/* Saving a launch that has not run yet, with its memory and its kernel, as a capture. */
#ifndef FERRY_PRELOAD_CAPTURE_CAPTURE_H
#define FERRY_PRELOAD_CAPTURE_CAPTURE_H

#include "preload/launch/route.h"

/* Every launch under `ferry capture` goes through this, so that none runs while one is saved.
 * Returns what the driver said to it. */
CUresult ferry_preload_capture_launch(const ferry_site *site);

/* Saves the device's present state, in the plan's folder, as the start of this kernel's launch
 * `number`. The caller holds the session's lock, and the context is idle. Returns the capture's
 * path, to be freed; or NULL, after making the cause the session's trouble. */
char *ferry_preload_capture_save(const ferry_site *site, uint64_t number);

#endif
