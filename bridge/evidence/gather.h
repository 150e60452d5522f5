/* Turning what a run left into entries. A verify does that for the lock file and a report does it
 * again, from the same verdict and records, so the two have the same entries. */
#ifndef FERRY_EVIDENCE_GATHER_H
#define FERRY_EVIDENCE_GATHER_H

#include "evidence/kinds.h"

typedef struct {
    const json_t *verdict;           /* of a verify or a replay; NULL for ferry run */
    const ferry_record_set *records; /* of the run that had the ports; a replay needs none */
    const char *results;
    const char *time;
    bool damaged; /* so that it can show differences, but no match */
} ferry_evidence_run;

/* Adds at least one entry for each port that the run had, selected or not. */
void ferry_evidence_gather(const ferry_evidence_run *run, ferry_ledger *ledger);

#endif
