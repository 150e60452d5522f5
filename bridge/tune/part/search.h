/* The search for a port's fastest form. */
#ifndef FERRY_TUNE_PART_SEARCH_H
#define FERRY_TUNE_PART_SEARCH_H

#include "base/status.h"

#include <stddef.h>

/* Logs its progress, and writes the result of tune/result.h at `path` as it goes. It starts nothing
 * that it expects to end after so many seconds. Needs ferry_replay_begin. */
ferry_status ferry_tune_search(char *const *captures, size_t count, double seconds,
                               const char *path);

#endif
