/* The other code that a swap may run for one launch of a port: when the launch repeats, or on
 * another GPU. A shadow compares each, so that its verdict covers whichever will run. */
#ifndef FERRY_PRELOAD_LAUNCH_VERSIONS_H
#define FERRY_PRELOAD_LAUNCH_VERSIONS_H

#include "preload/launch/copy.h"

typedef struct {
    const ferry_kernel_form *form; /* NULL for the plain port */
    ferry_preload_copy *copy;      /* NULL unless it is for repeated launches */
    bool is_repeated;              /* this launch would run it on this device, once it repeats */
} ferry_preload_version;

/* Gives all but the one that a first launch runs on this device. Takes a launch that
 * ferry_call_swap gave, and compiles what is missing: the caller holds the session's lock, and the
 * context is idle. Free the result. */
ferry_preload_version *ferry_preload_version_list(const ferry_site *site, const ferry_call *port,
                                                  size_t *count);

/* Fails if the version is not valid for this launch. A swap would then not run it. */
CUresult ferry_preload_version_launch(const ferry_preload_version *version, const ferry_site *site,
                                      const ferry_call *port);

/* Says that the version differs where the first one agreed, and what to do. Free it. */
char *ferry_preload_version_blame(const ferry_preload_version *version);

#endif
