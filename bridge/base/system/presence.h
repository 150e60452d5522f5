/* Telling whether any process of a job still lives, on whichever node. Each holds a shared lock on
 * one file. */
#ifndef FERRY_BASE_SYSTEM_PRESENCE_H
#define FERRY_BASE_SYSTEM_PRESENCE_H

#include <stdbool.h>

#define FERRY_PRESENCE_FILE ".ferry-presence"

/* Counts this process as present until it ends or execs, if `folder` has the file. It takes no
 * descriptor, and leaves errno alone. */
void ferry_presence_enter(const char *folder);

/* False also where `folder` lacks the file, or its file system has no locks. */
bool ferry_presence_any(const char *folder);

#endif
