/* Searching for the smallest sets of suspects that make a test fail. */
#ifndef FERRY_VERIFY_PROBE_CULPRITS_H
#define FERRY_VERIFY_PROBE_CULPRITS_H

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    FERRY_CULPRITS_PASSES,
    FERRY_CULPRITS_FAILS,
    FERRY_CULPRITS_STOP /* no answer: the search ends */
} ferry_culprits_answer;

/* `chosen` has a flag for each suspect. It is never empty, never all, and never asked twice. */
typedef ferry_culprits_answer ferry_culprits_test(void *context, const bool *chosen);

/* Given that all `count` suspects together fail, sets groups[i] to the number, from 1, of the group
 * that suspect i is in, or to 0. Each group was seen to fail, and to pass without any one of its
 * members. Returns true once those in no group were seen to pass together, and false if the test
 * stopped the search. One culprit takes at most ceil(log2(count)) + 2 tests. */
bool ferry_culprits_find(size_t count, ferry_culprits_test *test, void *context, size_t *groups);

#endif
