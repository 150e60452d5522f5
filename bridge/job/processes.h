/* Finding and stopping the processes of a job on this machine. */
#ifndef FERRY_JOB_PROCESSES_H
#define FERRY_JOB_PROCESSES_H

#include "base/text.h"

/* Set to a journal's id in the environment of its job. */
#define FERRY_PROCESSES_MARK "FERRY_INTERNAL_VERIFY"

/* How long a process gets between SIGTERM and SIGKILL. */
#define FERRY_PROCESSES_GRACE_SECONDS 5

/* A job is the processes that carry the mark `id`, or with NULL, all that descend from this one. */

/* The name of one of them, which is the caller's to free; NULL if there are none. */
char *ferry_processes_name_one(const char *id);

/* Asks them to end, and later kills them. False if some outlive even that. */
bool ferry_processes_stop(const char *id);

/* Adds the paths of the files that any process of this machine has open for writing, as far as this
 * user may know, and sorts the list. */
void ferry_processes_list_written(ferry_strings *paths);

/* For a child that does not exec: closes ferry's own descriptors but for two, so that it does not
 * keep ferry's locks alive. */
void ferry_processes_drop_descriptors(int keep, int also_keep);

#endif
