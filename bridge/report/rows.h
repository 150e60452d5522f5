/* The table of a report has one row for each C++ kernel in each configuration of a program,
 * whichever runs and ports there were. Executables are one configuration if they have the same path
 * or the same build. */
#ifndef FERRY_REPORT_ROWS_H
#define FERRY_REPORT_ROWS_H

#include "report/runs/run.h"

/* Finds or adds the row of a kernel in `process`, which is known by the `target` that its port
 * names, by what was `seen` of it, or by both. The result is borrowed from `rows`. */
json_t *ferry_report_row(json_t *rows, const ferry_record *process, const char *target,
                         const ferry_record_kernel *seen);

/* Once all rows are there, gives each the label that it is shown by. */
void ferry_report_rows_label(json_t *rows);

#endif
