/* Telling a gain from noise. */
#ifndef FERRY_TUNE_PART_TIMES_H
#define FERRY_TUNE_PART_TIMES_H

#include <stdbool.h>
#include <stddef.h>

enum {
    FERRY_TUNE_MOST_RUNS = 21
};

/* Of one kernel, in microseconds for all captures together. */
typedef struct {
    double runs[FERRY_TUNE_MOST_RUNS];
    size_t count;
} ferry_tune_times;

double ferry_tune_median(const ferry_tune_times *times);

/* Whether the median is at least 2% less, and three in four runs beat three in four of `other`'s.
 */
bool ferry_tune_is_faster(const ferry_tune_times *times, const ferry_tune_times *other);

#endif
