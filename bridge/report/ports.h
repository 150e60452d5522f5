/* What the runs prove about each port.
 *
 * The latest verdict on a port counts, with one exception: a difference stands until the port's
 * code changes or the job that showed it is verified again. */
#ifndef FERRY_REPORT_PORTS_H
#define FERRY_REPORT_PORTS_H

#include "report/run.h"

/* Adds a row for each kernel that has a port, with its state and the evidence for that. */
void ferry_report_judge_ports(const ferry_report_runs *runs, json_t *rows);

#endif
