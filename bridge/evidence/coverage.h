/* Coverage as JSON and in words. docs/reference/formats.md has the keys. */
#ifndef FERRY_EVIDENCE_COVERAGE_H
#define FERRY_EVIDENCE_COVERAGE_H

#include "protocol/document.h"
#include "record/coverage.h"

/* Of one port; null if nobody tried to measure it. */
json_t *ferry_coverage_encode(const ferry_record_coverage *coverage);

/* The texts are in `encoded` or the arena. */
ferry_record_coverage ferry_coverage_decode(const json_t *encoded, ferry_arena *arena);

/* The sum over ports. Starts as {0}. */
typedef struct {
    ferry_branch_count ports, originals;
    size_t measured;          /* ports */
    ferry_strings unmeasured; /* their names */
    char *why_not;            /* of the first of those that has a cause */
    ferry_strings untested, untested_in_original;
} ferry_coverage_sum;

void ferry_coverage_sum_add(ferry_coverage_sum *sum, const char *port,
                            const ferry_record_coverage *coverage);
void ferry_coverage_sum_free(ferry_coverage_sum *sum);

/* null if no port was added. */
json_t *ferry_coverage_sum_encode(const ferry_coverage_sum *sum);

/* Each takes an encoded port or sum. "12 of 14 branches (85%), and 40 of 46 in C++" */
void ferry_coverage_describe(const json_t *encoded, ferry_text *text);

/* "gas.rs:45 -> gas.rs:46 and lib.rs:7". Adds nothing if no untested branch has a line. */
void ferry_coverage_describe_untested(const json_t *encoded, ferry_text *text);

#endif
