/* Comparing the values of a format that has no arrays, whose reader pairs them itself. A series is
 * judged as a dataset is: it has a path, a tolerance, norms and a map. */
#ifndef FERRY_DIFF_ENGINE_SERIES_H
#define FERRY_DIFF_ENGINE_SERIES_H

#include "diff/engine/walk.h"

/* Where a value stands, counted from 1. */
typedef struct {
    uint64_t line;
    uint64_t column;
} ferry_diff_spot;

typedef struct ferry_diff_series ferry_diff_series;

/* `path` is what rules are held against: "" for the whole file. NULL if they exclude it. */
ferry_diff_series *ferry_diff_series_open(ferry_diff_walk *walk, const char *path);

/* If so, give it all its values, rewind it, and give them again. The first time, it only finds the
 * largest magnitude and the extent of the map. */
bool ferry_diff_series_needs_survey(const ferry_diff_series *series);
void ferry_diff_series_rewind(ferry_diff_series *series);

void ferry_diff_series_numbers(ferry_diff_series *series, const double *a, const double *b,
                               const ferry_diff_spot *spots, size_t count);

/* Counts finite numbers that are known to be equal. A survey needs the numbers themselves. */
void ferry_diff_series_same(ferry_diff_series *series, uint64_t finite);

/* Notes two texts that differ. */
void ferry_diff_series_words(ferry_diff_series *series, ferry_diff_spot spot, const char *a,
                             size_t a_length, const char *b, size_t b_length);

/* With `judge`, adds its findings and its counts to the walk. */
void ferry_diff_series_close(ferry_diff_series *series, bool judge);

#endif
