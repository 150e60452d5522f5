/* One results folder: of a verify, a profile or a run. */
#ifndef FERRY_REPORT_RUN_H
#define FERRY_REPORT_RUN_H

#include "core/document.h"
#include "report/usage.h"

typedef struct {
    char *folder;
    const char *kind;         /* "verify", "profile" or "run" */
    char *time;               /* as ferry_document_now gives it */
    json_t *verdict;          /* NULL unless it is a verify's */
    ferry_record_set records; /* of a verify: those of the run that had the ports */
    ferry_usage usage;
    ferry_strings problems; /* with its files, or with a run that no verify has judged */
} ferry_report_run;

typedef struct {
    ferry_report_run *items; /* the oldest first */
    size_t count;
} ferry_report_runs;

/* Each of `folders` is a results folder, or holds some. Free the runs in any case. */
ferry_status ferry_report_runs_read(const ferry_strings *folders, ferry_report_runs *runs);
void ferry_report_runs_free(ferry_report_runs *runs);

/* What was run, where, and with which versions. */
json_t *ferry_report_run_encode(const ferry_report_run *run);
json_t *ferry_report_ranks_encode(const ferry_report_run *run);

/* The difference maps that a verify drew. */
json_t *ferry_report_maps_encode(const ferry_report_run *run);

#endif
