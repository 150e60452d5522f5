/* For --stdout: keeping what a trial prints. What the command itself prints is shown as it comes.
 * Each rank of a launcher prints to a file of its own, which is shown when the trial has ended. */
#ifndef FERRY_VERIFY_RUN_PRINTED_H
#define FERRY_VERIFY_RUN_PRINTED_H

#include "verify/run/trial.h"

#include <sys/types.h>

/* The name of the output. A rank's is "stdout of rank 3". */
#define FERRY_PRINTED_NAME "stdout"

/* Starts as {0}. */
typedef struct {
    char *folder;
    int descriptor; /* for the job's standard output */
    pid_t copier;
} ferry_printed;

/* Adds to the job's environment. End it even if this fails. */
ferry_status ferry_printed_begin(const ferry_trial *trial, ferry_strings *environment,
                                 ferry_printed *printed);

/* Adds the trial's outputs, unless `trial` is NULL because its job has not ended. Does nothing if
 * it has not begun. */
ferry_status ferry_printed_end(ferry_printed *printed, ferry_trial *trial);

#endif
