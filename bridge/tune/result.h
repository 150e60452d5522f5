/* How ferry tune calls the program that searches one port's forms, and what that leaves.
 *
 *   ferry-tune SECONDS CAPTURE...     the captures are of one kernel, and have one block shape
 *
 * It writes its result beside the plan's records, and again after each gain, so that it can be
 * stopped at any time. That is a kernel's part of the JSON in docs/reference/formats.md. */
#ifndef FERRY_TUNE_RESULT_H
#define FERRY_TUNE_RESULT_H

#define FERRY_TUNE_PART "libexec/ferry/ferry-tune"
#define FERRY_TUNE_RESULT "search.json"
#define FERRY_TUNE_RESULT_FORMAT "ferry-tune-search"
#define FERRY_TUNE_FORMAT "ferry-tune"
#define FERRY_TUNE_VERSION 1

#endif
