/* Running a command so that none of its processes outlives the call, or ferry itself.
 *
 * A keeper process stands between ferry and the command. It adopts the command's orphans, and stops
 * them all on a signal or when ferry dies. The job stays in ferry's process group, so the terminal
 * treats it as it would without ferry. */
#ifndef FERRY_JOB_JOB_H
#define FERRY_JOB_JOB_H

#include "base/text.h"

/* How long processes that the command leaves behind get to finish. */
#define FERRY_JOB_LINGER_SECONDS 5

typedef struct {
    char *const *argv;                /* argv[0] is looked up on the PATH */
    const ferry_strings *environment; /* changes, as for ferry_environment_apply; may be NULL */
    const char *id;                   /* the mark of its processes, or NULL */
    int lock;                         /* a descriptor that they inherit, or 0 */
    int input;                        /* the descriptor to read as standard input */
    int output;                       /* the descriptor that gets all that it prints, or 0 */
    int printed;                      /* the one that gets its standard output alone, or 0 */
    bool (*is_done)(void *context);   /* if given: is asked now and then, and true ends the job */
    void *context;
    bool quiet; /* discards what it prints */
} ferry_job;

typedef struct {
    int exit_status; /* as a shell gives it */
    int signal;      /* the one that killed the command, or 0 */
    bool cut_short;  /* is_done ended it */
    double seconds;
    char straggler[32]; /* a process that it left running, and that was stopped; or "" */
} ferry_job_end;

/* Returns FERRY_INTERRUPTED, and logs nothing, once a stopping signal has come. Returns FERRY_BUSY
 * if a process cannot be stopped, and so may still write. Needs ferry_signals_hold. */
ferry_status ferry_job_run(const ferry_job *job, ferry_job_end *end);

#endif
