/* Which branches of a port and of its original were taken in launches that were compared. An `if`
 * has two ways, and each counts as one branch. */
#ifndef FERRY_RECORD_COVERAGE_H
#define FERRY_RECORD_COVERAGE_H

#include "base/text.h"

typedef struct {
    const char *taken; /* '1' or '0' for each way; NULL if it was not measured */
    /* A line for each way, "LINE LEADS_TO PATH", as in ferry_branch_place. NULL if none is known.
     */
    const char *places;
} ferry_branches;

typedef struct {
    ferry_branches port, original;
    uint64_t launches;   /* that were measured */
    const char *why_not; /* the port could not be measured; may be NULL */
} ferry_record_coverage;

/* Adds the ways that `part` took, and takes its places if it has any. Branches of another number
 * are of other source, and the part then replaces the total. Texts are copied to the arena. */
void ferry_branches_add(ferry_branches *total, const ferry_branches *part, ferry_arena *arena);
void ferry_record_coverage_add(ferry_record_coverage *total, const ferry_record_coverage *part,
                               ferry_arena *arena);

typedef struct {
    size_t taken, all;
} ferry_branch_count;

void ferry_branches_count(const ferry_branches *branches, ferry_branch_count *count);

/* 100 where there is no branch. */
double ferry_branch_count_percent(ferry_branch_count count);

typedef struct {
    const char *path; /* "" if it is not known */
    unsigned line;
    unsigned leads_to; /* the first line that only this way runs; or 0 */
    bool taken;
} ferry_branch_place;

/* One for each way, in the arena. */
ferry_branch_place *ferry_branches_places(const ferry_branches *branches, ferry_arena *arena,
                                          size_t *count);

/* Adds "gas.rs:45", or "gas.rs:45 -> gas.rs:46", for each way that was not taken, once. */
void ferry_branches_name_untested(const ferry_branches *branches, ferry_strings *names);

#endif
