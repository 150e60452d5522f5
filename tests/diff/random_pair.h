/* A seeded pair of files, and what a plain loop over their values in memory finds. */
#ifndef FERRY_TESTS_DIFF_RANDOM_PAIR_H
#define FERRY_TESTS_DIFF_RANDOM_PAIR_H

#include "numeric/compare.h"

#include <jansson.h>

/* Writes a.h5, b.h5 and the files behind them in the working folder. Returns the differences that
 * ferry's JSON must list under `tolerance`, of which `absolute` and `of_largest` count. */
json_t *random_pair_write(uint64_t seed, unsigned datasets, ferry_tolerance tolerance);

/* Whether the JSON file lists just those, and no trouble. If not, says so on stderr. */
bool random_pair_agrees(json_t *expected, const char *report);

#endif
