/* The kernels that a program has, and that no run launched. */
#ifndef FERRY_REPORT_UNLAUNCHED_H
#define FERRY_REPORT_UNLAUNCHED_H

#include "report/runs/run.h"

/* Gives each a row, from the runs' programs and their libraries as they are now. Adds a note for a
 * program that cannot be read. */
void ferry_report_add_unlaunched(const ferry_report_runs *runs, json_t *rows, json_t *notes);

#endif
