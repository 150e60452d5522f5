/* A temporary folder for the files of a program that ferry runs. */
#ifndef FERRY_BASE_SYSTEM_SCRATCH_H
#define FERRY_BASE_SYSTEM_SCRATCH_H

#include "base/status.h"

/* Makes an empty folder in TMPDIR, or else in /tmp. `folder` is NULL if that fails. */
ferry_status ferry_scratch_make(char **folder);

/* Removes such a folder, or one inside it, with its files. Does nothing for NULL. */
void ferry_scratch_remove(const char *folder);

#endif
