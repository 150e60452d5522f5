/* The ledger of a report: the entries of its runs, and those of the lock file. */
#ifndef FERRY_REPORT_ENTRIES_H
#define FERRY_REPORT_ENTRIES_H

#include "evidence/ledger.h"
#include "report/runs/run.h"

/* A pass that only the lock file has clears differences, but verifies nothing, since its records
 * are not at hand. Fails if that file cannot be read; fills the ledger in any case. */
ferry_status ferry_report_entries(const ferry_report_runs *runs, const char *lock,
                                  ferry_ledger *ledger);

/* The run that an entry comes from; NULL for the lock file. */
const ferry_report_run *ferry_report_run_of(const ferry_report_runs *runs,
                                            const ferry_evidence *entry);

/* Whether the run blames some port for a difference. */
bool ferry_report_run_blames(const ferry_ledger *ledger, const ferry_report_run *run);

#endif
