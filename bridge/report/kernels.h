/* The state of each kernel, over all the runs. */
#ifndef FERRY_REPORT_KERNELS_H
#define FERRY_REPORT_KERNELS_H

#include "report/entries.h"

/* The run whose times give the shares: the latest profile, or else the latest verify, and one on a
 * GPU before any on the CPU device. May be NULL. */
const ferry_report_run *ferry_report_timed_run(const ferry_report_runs *runs);

/* The "kernels" of a report, with the greatest share first. See docs/reference/formats.md. */
json_t *ferry_report_kernels(const ferry_report_runs *runs, const ferry_ledger *ledger,
                             json_t *notes);

#endif
