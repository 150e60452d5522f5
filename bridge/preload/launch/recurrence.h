/* Noticing which integer arguments of a kernel recur.
 *
 * An argument that has taken more than a few values, such as a step counter, is left out from then
 * on. The others, with the block shape, make a launch's pattern. A few patterns may alternate. */
#ifndef FERRY_PRELOAD_LAUNCH_RECURRENCE_H
#define FERRY_PRELOAD_LAUNCH_RECURRENCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    FERRY_RECURRENCE_INTEGERS = 64, /* the most that are watched; more stay arguments */
    FERRY_RECURRENCE_VALUES = 6,    /* an argument with more is left out */
    FERRY_RECURRENCE_PATTERNS = 8,  /* counted at one time */
    FERRY_RECURRENCE_REPEATS = 8    /* after which a pattern is worth compiling */
};

typedef struct {
    unsigned block[3];
    uint64_t fixed; /* a bit for each of `values` that belongs to the pattern */
    uint64_t values[FERRY_RECURRENCE_INTEGERS];
} ferry_preload_pattern;

/* Starts as {0}. */
typedef struct {
    uint64_t varying;
    struct {
        uint64_t values[FERRY_RECURRENCE_VALUES];
        unsigned count;
    } seen[FERRY_RECURRENCE_INTEGERS];
    ferry_preload_pattern patterns[FERRY_RECURRENCE_PATTERNS];
    unsigned repeats[FERRY_RECURRENCE_PATTERNS];
} ferry_recurrence;

/* Whether a launch has the pattern's block shape and fixed values. */
bool ferry_preload_pattern_fits(const ferry_preload_pattern *pattern,
                                const ferry_preload_pattern *launch);

/* Notes a launch, whose `fixed` has a bit for each of its integers. Returns whether its pattern has
 * just recurred often enough, and then leaves only the pattern's bits in `fixed`. */
bool ferry_recurrence_note(ferry_recurrence *recurrence, ferry_preload_pattern *launch);

#endif
