/* Running both kernels of a capture on other float data, in a process of their own. They may fault
 * there, or never end. Any NaN equals any NaN, and --abs, --rel and --ulp apply. */
#ifndef FERRY_REPLAY_VARIATION_H
#define FERRY_REPLAY_VARIATION_H

#include "job/launch.h"
#include "protocol/variation.h"

typedef struct {
    const ferry_launch *launch; /* `selected` has the capture's port, and no other */
    const char *results;        /* the folder in which a variation that differs is saved */
    const char *capture;
} ferry_vary_request;

/* The changes that make one variation of a capture. */
typedef struct {
    const ferry_variation_change *changes;
    size_t count;
} ferry_vary_changes;

/* Runs each of `variations` in turn, until one differs on finite input. One that needs NaN or Inf
 * is the result only if no other differs. Needs ferry_signals_hold. Free the result with
 * ferry_variation_result_free in any case. */
ferry_status ferry_vary_try(const ferry_vary_request *request, const ferry_vary_changes *variations,
                            size_t count, ferry_variation_result *result);

/* Likewise for `count` variations that follow from `seed`. */
ferry_status ferry_vary_search(const ferry_vary_request *request, uint64_t count, uint64_t seed,
                               ferry_variation_result *result);

#endif
