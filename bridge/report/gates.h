/* --max-slowdown and --min-ported. A gate that lacks a measurement does not pass. */
#ifndef FERRY_REPORT_GATES_H
#define FERRY_REPORT_GATES_H

#include "report/report.h"

void ferry_report_add_gates(ferry_report_gates gates, json_t *report);

#endif
