/* The table of a report has one row for each C++ kernel, whichever runs and ports there were. */
#ifndef FERRY_REPORT_ROWS_H
#define FERRY_REPORT_ROWS_H

#include "report/runs/run.h"

/* Finds or adds the row of a kernel in `run`, which is known by the `target` that its port names,
 * by what was `seen` of it, or by both. The result is borrowed from `rows`. */
json_t *ferry_report_row(json_t *rows, const ferry_report_run *run, const char *target,
                         const ferry_record_kernel *seen);

#endif
