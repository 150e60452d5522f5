/* A settled result, for people and for programs. */
#ifndef FERRY_DIFF_OUT_REPORT_H
#define FERRY_DIFF_OUT_REPORT_H

#include "diff/engine/result.h"

/* The verdict goes to stdout, unless `quiet`; trouble, and rules that matched nothing, to stderr.
 */
void ferry_diff_report_print(const ferry_diff_job *job, bool quiet);

ferry_status ferry_diff_report_json(const ferry_diff_job *job, const char *path);
ferry_status ferry_diff_report_junit(const ferry_diff_job *job, const char *path);

/* Refuses to write a report over the user's file, and removes an earlier report, which must not
 * outlive a comparison that crashes. */
ferry_status ferry_diff_report_prepare(const char *path);

/* Adds a finding's lines, behind `lead`. Control characters become '?'. */
void ferry_diff_finding_show(const ferry_diff_job *job, const ferry_diff_finding *finding,
                             const char *lead, bool details, ferry_text *text);

/* The first pair that differs, or NULL. */
const ferry_diff_pair *ferry_diff_first_divergence(const ferry_diff_job *job);

/* Does what protocol.h says of --reach, and returns the exit status. */
int ferry_diff_reach(const ferry_strings *paths, const char *output);

#endif
