/* Keeping the results folder of a verify. */
#ifndef FERRY_GUARD_RESULTS_H
#define FERRY_GUARD_RESULTS_H

#include "base/text.h"
#include "record/results.h"

#define FERRY_RESULTS_IN_USE                                                                       \
    "another ferry verify is using the results folder %s\n  Give each its own --results, or none."

/* Makes the folder, locks it, and moves earlier results out of the way. Closing `lock` frees it. */
ferry_status ferry_results_open(const char *folder, int *lock);

/* Keeps other verifies from reusing a folder while its results are read, until `lock` is closed. A
 * folder that has no lock gives -1. */
ferry_status ferry_results_borrow(const char *folder, int *lock);

/* Whether a canonical path is, or lies in, a part of any verify's results, or a file of ferry's. */
bool ferry_results_own(const char *path);

/* The RUN folder of the run called `name`. */
char *ferry_results_run(const char *folder, const char *name);

/* Where the canonical `path` is kept under a RUN folder, for a job that worked in `home`. */
char *ferry_results_place(const char *run_folder, const char *home, const char *path);

#endif
