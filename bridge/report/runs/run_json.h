/* The parts of a report that describe one run. */
#ifndef FERRY_REPORT_RUNS_RUN_JSON_H
#define FERRY_REPORT_RUNS_RUN_JSON_H

#include "report/runs/run.h"

/* What was run, where, and with which versions. */
json_t *ferry_report_run_encode(const ferry_report_run *run);
json_t *ferry_report_ranks_encode(const ferry_report_run *run);

/* The difference maps that a verify drew. */
json_t *ferry_report_maps_encode(const ferry_report_run *run);

#endif
