/* Keeping verifies off each other's files, and clearing up after those that were killed.
 *
 * A verify writes its claims into its journal, links to that from the folders of its patterns, and
 * only then looks for others: in those folders, all above them, and the working folder. Of two that
 * overlap, at least one therefore sees the other. */
#ifndef FERRY_GUARD_CLAIM_H
#define FERRY_GUARD_CLAIM_H

#include "guard/journal.h"

/* Stops what is left of the jobs of dead verifies, and puts their files back. `outputs` and
 * `inputs` are patterns. Fails if that cannot be done for files that they match. A verify on
 * another node may only be suspended, so it is left alone unless it holds such files, or `all`. */
ferry_status ferry_claim_recover(const ferry_strings *outputs, const ferry_strings *inputs,
                                 bool all);

/* Starts a journal that holds the claims, in the working folder or, if that is read-only, in the
 * canonical folder `results`. Returns FERRY_BUSY if a living verify has any of them, or that
 * folder. */
ferry_status ferry_claim_take(const ferry_strings *outputs, const ferry_strings *inputs,
                              const char *results, ferry_journal *journal);

#endif
