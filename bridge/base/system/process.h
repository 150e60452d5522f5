/* Running other programs. No shell is involved, so arguments stay text. */
#ifndef FERRY_BASE_SYSTEM_PROCESS_H
#define FERRY_BASE_SYSTEM_PROCESS_H

#include "base/text.h"

typedef struct {
    char *const *argv;                /* argv[0] is looked up on the PATH */
    const ferry_strings *environment; /* changes, as for ferry_environment_apply; may be NULL */
    const char *folder;               /* where to start it; NULL for here */
    ferry_text *output;               /* collects its stdout; NULL leaves that alone */
    bool merge_errors;                /* sends its stderr where its stdout goes */
} ferry_process;

/* Runs a program to its end. Fails only if it cannot be started. `exit_status` is as a shell
 * gives it: 128 + the signal for a program that was killed. */
ferry_status ferry_process_run(const ferry_process *process, int *exit_status);

/* Likewise for a function, in a copy of this process, which must have one thread. What it returns
 * is the exit status, and `output` collects what it writes to its descriptor 1. */
ferry_status ferry_process_call(int (*function)(void *context), void *context, ferry_text *output,
                                int *exit_status);

/* Changes this process's environment: "NAME=value" sets a variable, and "NAME" removes it. */
void ferry_environment_apply(const ferry_strings *changes);

#endif
