/* Whether the records of a run bear out what the report would say of it. */
#ifndef FERRY_REPORT_RUNS_SUPPORT_H
#define FERRY_REPORT_RUNS_SUPPORT_H

#include "report/runs/run.h"

/* Adds the first thing that is wrong to its problems. The table of ranks has the others. A verdict
 * other than a match is taken as it is. */
void ferry_report_check_support(ferry_report_run *run);

/* The name of the run in a verify that had the ports. */
const char *ferry_report_ported_trial(const json_t *verdict);

#endif
