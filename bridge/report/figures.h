/* The counts, errors and times in a port's row. */
#ifndef FERRY_REPORT_FIGURES_H
#define FERRY_REPORT_FIGURES_H

#include "evidence/ledger.h"
#include "report/runs/run.h"

/* Takes them from the run that `entry` comes from. */
void ferry_report_add_figures(const ferry_report_run *run, const ferry_evidence *entry,
                              json_t *row);

#endif
