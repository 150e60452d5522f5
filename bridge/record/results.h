/* The results folder of a verify:
 *
 *   verdict.json, diff.json, diff-map.json
 *   maps/             pictures of the first datasets that differ
 *   RUN/records/      for each run, such as baseline and swapped
 *   RUN/run/          what {run} stands for
 *   RUN/outputs/      the files that it wrote, by their paths from the working folder
 *   RUN/elsewhere/    those outside the working folder, by their paths from the root
 *   RUN/replaced/     likewise, the earlier versions of files that stay as the run wrote them
 *   further/RUN/      likewise, for reruns of the baseline, bisection and canaries
 *   displaced/        likewise, files that were in the way when the user's were put back
 *   earlier/N/        all of the above, from an earlier verify that used this folder */
#ifndef FERRY_RECORD_RESULTS_H
#define FERRY_RECORD_RESULTS_H

#define FERRY_RESULTS_MARK ".ferry-results" /* marks a folder as a verify's, and is its lock */
#define FERRY_RESULTS_VERDICT "verdict.json"
#define FERRY_RESULTS_DIFF "diff.json"
#define FERRY_RESULTS_DIFF_MAP "diff-map.json"
#define FERRY_RESULTS_MAPS "maps"
#define FERRY_RESULTS_SIZES "sizes.json"
#define FERRY_RESULTS_BASELINE "baseline"
#define FERRY_RESULTS_SWAPPED "swapped"
#define FERRY_RESULTS_SHADOW "shadow"
#define FERRY_RESULTS_DISPLACED "displaced"
#define FERRY_RESULTS_REPLACED "replaced"
#define FERRY_RESULTS_FURTHER "further"
#define FERRY_RESULTS_EARLIER "earlier"
#define FERRY_RESULTS_REPLAYED ".records" /* follows the name of a capture that was replayed */

#define FERRY_VERDICT_FORMAT "ferry-verdict"
#define FERRY_VERDICT_VERSION 1

#endif
