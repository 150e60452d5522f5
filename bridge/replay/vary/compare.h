/* Holding the memory that one kernel left against another's. Any NaN equals any NaN, and the
 * padding of structs does not count. */
#ifndef FERRY_REPLAY_VARY_COMPARE_H
#define FERRY_REPLAY_VARY_COMPARE_H

#include "numeric/compare.h"
#include "replay/vary/image.h"

typedef struct {
    uint64_t failed;                       /* values outside the tolerance */
    double worst_absolute, worst_relative; /* infinite unless all of those are finite floats */
    char element[256];                     /* the first of them */
    ferry_number_text a, b;
} ferry_image_difference;

ferry_image_difference ferry_image_compare(const ferry_stage *stage, const ferry_image *a,
                                           const ferry_image *b, ferry_tolerance tolerance);

#endif
