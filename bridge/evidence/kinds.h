/* The kinds of evidence. A row here is all that a new kind needs in order to reach the rule, the
 * lock file, a verdict and every form of a report. */
#ifndef FERRY_EVIDENCE_KINDS_H
#define FERRY_EVIDENCE_KINDS_H

#include "evidence/ledger.h"
#include "protocol/document.h"
#include "record/record.h"

/* What a run has on one port. */
typedef struct {
    const json_t *verdict;           /* of a verify or a replay; NULL for ferry run */
    const json_t *capture;           /* in a replay, one of its "captures" */
    const json_t *kernel;            /* the port in the "kernels" of either; may be NULL */
    const ferry_record_kernel *seen; /* summed over the ranks; NULL if it did not run */
    bool panicked;
    ferry_evidence_outcome agreeing; /* what agreement is worth in this run */
} ferry_evidence_finding;

typedef struct {
    const char *name;            /* in files */
    const char *matched;         /* what a match means, in words */
    const char *differed;        /* NULL if it never differs */
    ferry_evidence_state grants; /* to a port that matches */
    bool compares;               /* it compares values, so that its match can clear a difference */
    bool of_job;                 /* it comes from a job, and so from one build of the program */
    /* Sets the outcome, and what else is this kind's own. It leaves the outcome as it is, which is
     * FERRY_OUTCOME_NONE, if the run has no evidence of this kind. */
    void (*read)(const ferry_evidence_finding *finding, ferry_evidence *entry, ferry_arena *arena);
} ferry_evidence_kind_info;

extern const ferry_evidence_kind_info ferry_evidence_kinds[FERRY_EVIDENCE_KINDS];

/* Adds an item to a list of a scope. */
void ferry_evidence_list_add(const char **list, const char *item, ferry_arena *arena);

#endif
