/* What the values in some memory can decide in a kernel, besides other values. If nothing, the
 * kernel makes the same accesses, and ends, whatever those values are.
 *
 *     u[i] = u[i] > 1 ? 1 : 2 * u[i];      u decides nothing
 *     out[u[i]] = 0;                       an access
 *     while (u[i] != 0) {}                 progress */
#ifndef FERRY_PTX_ANALYSIS_STEERING_H
#define FERRY_PTX_ANALYSIS_STEERING_H

#include "ptx/analysis/effects.h"
#include "ptx/analysis/survey.h"

enum {
    FERRY_PTX_STEERS_ACCESSES =
        1 << 0, /* an address, or whether it loads, stores, prints or fails */
    FERRY_PTX_STEERS_PROGRESS = 1 << 1 /* the end of a loop, or which threads meet */
};

/* The survey must have found no obstacle. Values are not followed through global memory, so
 * `memory` must include all that the kernel writes. */
unsigned ferry_ptx_steering(const ferry_ptx_survey *survey, ferry_ptx_memory memory);

#endif
