/* One results folder: of a verify, a profile or a run. */
#ifndef FERRY_REPORT_RUNS_RUN_H
#define FERRY_REPORT_RUNS_RUN_H

#include "protocol/document.h"
#include "report/runs/usage.h"

typedef struct {
    char *folder;
    const char *kind;         /* "verify", "replay", "profile" or "run" */
    char *time;               /* as ferry_document_now gives it */
    json_t *verdict;          /* NULL unless it is a verify's; empty if it cannot be read */
    ferry_record_set records; /* of a verify: those of the run that had the ports */
    ferry_usage usage;
    ferry_strings problems; /* with its files, or with a run that no verify has judged */
} ferry_report_run;

typedef struct {
    ferry_report_run *items; /* the oldest first */
    size_t count;
} ferry_report_runs;

/* Returns false, and leaves nothing to free, if the folder has no results of its own. */
bool ferry_report_run_read(const char *folder, ferry_report_run *run);
void ferry_report_run_free(ferry_report_run *run);

/* Each of `folders` is a results folder, or has some below it. Free the runs in any case. */
ferry_status ferry_report_runs_read(const ferry_strings *folders, ferry_report_runs *runs);
void ferry_report_runs_free(ferry_report_runs *runs);

/* "match", "differs" or "trouble"; NULL for a profile or a run in which nothing went wrong. */
const char *ferry_report_run_outcome(const ferry_report_run *run);
bool ferry_report_run_is(const ferry_report_run *run, const char *outcome);

/* Its first record; a blank one if it has none. */
const ferry_record *ferry_report_run_record(const ferry_report_run *run);

/* The hash of the kernel file that it had, or NULL. */
const char *ferry_report_run_hash(const ferry_report_run *run);

/* Whether `later` ran the job of `run` again: the same command on the same kind of device, with no
 * launches left out that `run` compared. */
bool ferry_report_run_repeats(const ferry_report_run *later, const ferry_report_run *run);

/* What the processes did with a port, or NULL. */
const ferry_record_kernel *ferry_report_run_port(const ferry_report_run *run, const char *port);

#endif
