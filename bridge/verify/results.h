/* The results folder of a verify:
 *
 *   verdict.json, diff.json, diff-map.json
 *   RUN/records/      for each run, such as baseline and swapped
 *   RUN/run/          what {run} stands for
 *   RUN/outputs/      the files that it wrote, by their paths from the working folder
 *   RUN/elsewhere/    those outside the working folder, by their paths from the root
 *   further/RUN/      likewise, for reruns of the baseline, bisection and canaries
 *   displaced/        likewise, files that were in the way when the user's were put back
 *   earlier/N/        all of the above, from an earlier verify that used this folder */
#ifndef FERRY_VERIFY_RESULTS_H
#define FERRY_VERIFY_RESULTS_H

#include "core/text.h"

#define FERRY_RESULTS_VERDICT "verdict.json"
#define FERRY_RESULTS_DIFF "diff.json"
#define FERRY_RESULTS_DIFF_MAP "diff-map.json"
#define FERRY_RESULTS_SIZES "sizes.json"
#define FERRY_RESULTS_BASELINE "baseline"
#define FERRY_RESULTS_SWAPPED "swapped"
#define FERRY_RESULTS_SHADOW "shadow"
#define FERRY_RESULTS_DISPLACED "displaced"

/* Makes the folder, locks it, and moves earlier results out of the way. Closing `lock` frees it. */
ferry_status ferry_results_open(const char *folder, int *lock);

/* Whether a canonical path is, or lies in, a part of any verify's results, or a file of ferry's. */
bool ferry_results_own(const char *path);

/* The RUN folder of the run called `name`. */
char *ferry_results_run(const char *folder, const char *name);

/* Where the canonical `path` is kept under a RUN folder, for a job that worked in `home`. */
char *ferry_results_place(const char *run_folder, const char *home, const char *path);

#endif
