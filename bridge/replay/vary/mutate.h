/* Making a variation: seeded changes to the floats of an image. */
#ifndef FERRY_REPLAY_VARY_MUTATE_H
#define FERRY_REPLAY_VARY_MUTATE_H

#include "ptx/analysis/survey.h"
#include "replay/vary/image.h"

typedef struct {
    uint64_t seed;
    ferry_vary_fields fields;
    double *thresholds; /* the constants that the kernels compare with */
    size_t threshold_count;
} ferry_mutator;

void ferry_mutator_add_thresholds(ferry_mutator *mutator, const ferry_ptx_survey *survey);

/* Changes the image by the recipe of variation `number`, which counts from 1. It brings in no NaN
 * and no infinity. */
void ferry_mutate(const ferry_mutator *mutator, uint64_t number, ferry_image *image);

/* Makes some of its floats NaN or infinite, and changes nothing else. */
void ferry_mutate_nonfinite(const ferry_mutator *mutator, uint64_t number, ferry_image *image);

/* The same for the same three numbers, and otherwise as if by chance. */
uint64_t ferry_mutate_hash(uint64_t a, uint64_t b, uint64_t c);

#endif
