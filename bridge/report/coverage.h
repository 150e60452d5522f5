/* The coverage of all ports in a report, and by lines of their source. */
#ifndef FERRY_REPORT_COVERAGE_H
#define FERRY_REPORT_COVERAGE_H

#include "report/runs/run.h"

/* Sums the "coverage" of the report's kernels, and sets its own. */
void ferry_report_add_coverage(const ferry_report_runs *runs, json_t *report);

#endif
