/* Comparing the values of two datasets, on threads and ranks. */
#ifndef FERRY_DIFF_ENGINE_SCAN_H
#define FERRY_DIFF_ENGINE_SCAN_H

#include "diff/engine/team.h"
#include "diff/engine/tiling.h"
#include "diff/engine/values.h"

typedef struct {
    ferry_diff_source *sources[2];
    const ferry_diff_tiling *tiling;
    ferry_diff_team team; /* all of whom make the same call */
    uint64_t step;        /* see ferry_diff_team_gather */
    int threads;
    bool read_all; /* decode chunks even where their stored bytes are equal */
} ferry_diff_scan;

/* The outcome is whole on the team's rank 0. What cannot be read is its trouble. */
ferry_diff_outcome ferry_diff_scan_run(const ferry_diff_scan *scan, const ferry_diff_task *task);

#endif
