/* A progress bar on stderr, if that is a terminal and the work lasts. For the main thread. */
#ifndef FERRY_DIFF_OUT_PROGRESS_H
#define FERRY_DIFF_OUT_PROGRESS_H

/* A part of all the work, which runs from 0 to 1. */
typedef struct {
    double start;
    double length;
} ferry_diff_share;

void ferry_diff_progress_start(void);

/* Work on `share` begins. */
void ferry_diff_progress_enter(ferry_diff_share share, const char *path);
void ferry_diff_progress_within(double fraction);

/* Wipes the bar. */
void ferry_diff_progress_end(void);

#endif
