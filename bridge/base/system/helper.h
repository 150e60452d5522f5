/* Running one of ferry's executables from inside a user's program. */
#ifndef FERRY_BASE_SYSTEM_HELPER_H
#define FERRY_BASE_SYSTEM_HELPER_H

#include "base/text.h"

/* Runs `argv`, which ends in NULL, to its end, and adds its stdout to `output` unless that is NULL.
 * Returns false if it could not be started. The program may reap the child itself, so there is no
 * exit status. Does not fork. */
bool ferry_helper_run(const char *const *argv, bool quiet, ferry_text *output);

#endif
