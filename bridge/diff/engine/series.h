/* Comparing the values of a format that has no arrays, whose reader pairs them itself. A series is
 * judged as a dataset is: it has a path, a tolerance and norms. */
#ifndef FERRY_DIFF_ENGINE_SERIES_H
#define FERRY_DIFF_ENGINE_SERIES_H

#include "diff/engine/walk.h"

/* The bytes that a text may have in order to be shown, with its NUL. */
#define FERRY_DIFF_SERIES_SHOWN sizeof(((ferry_diff_sample *)0)->values[0])

/* Where a value stands, counted from 1. */
typedef struct {
    uint64_t line;
    uint64_t column;
} ferry_diff_spot;

typedef struct ferry_diff_series ferry_diff_series;

/* With a tolerance that is relative to the largest value, give it all its values, rewind it, and
 * give them again. The first time, it only finds the largest. */
ferry_diff_series *ferry_diff_series_open(ferry_diff_walk *walk, const char *path,
                                          const ferry_tolerance *tolerance);

/* Forgets all but that. From here on it marks its differences in `map`, unless that is NULL. */
void ferry_diff_series_rewind(ferry_diff_series *series, const ferry_diff_map *map);

/* Up to FERRY_COMPARE_BLOCK pairs. */
void ferry_diff_series_numbers(ferry_diff_series *series, const double *a, const double *b,
                               const ferry_diff_spot *spots, size_t count);

/* Counts finite numbers that are known to be equal. */
void ferry_diff_series_same(ferry_diff_series *series, uint64_t finite);

/* Notes a difference that no tolerance excuses, with the words that show each side. */
void ferry_diff_series_unlike(ferry_diff_series *series, ferry_diff_spot spot, const char *a,
                              const char *b);

/* Whether it has any tolerance. */
bool ferry_diff_series_tolerates(const ferry_diff_series *series);

/* Of the values so far. The line is 0 if none differs. */
ferry_diff_spot ferry_diff_series_first(const ferry_diff_series *series);
double ferry_diff_series_worst_relative(const ferry_diff_series *series);

/* With `judge`, adds its findings and its counts to the walk, and with `draw` its map too. */
void ferry_diff_series_close(ferry_diff_series *series, bool judge, bool draw);

#endif
