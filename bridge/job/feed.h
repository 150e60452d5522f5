/* Giving each run of a job the same standard input. A file is rewound. What comes from a pipe is
 * passed on as it comes, and remembered for the next run. A terminal is left as it is. */
#ifndef FERRY_JOB_FEED_H
#define FERRY_JOB_FEED_H

#include "base/status.h"

#include <sys/types.h>

/* Starts as {0}. */
typedef struct {
    int runs;
    off_t start;  /* in a file */
    int spool;    /* all that a pipe has given so far, or 0 */
    pid_t feeder; /* the process that passes that on, or 0 */
    int input;    /* the descriptor that this run reads */
} ferry_feed;

/* Call these before and after each run. */
ferry_status ferry_feed_start(ferry_feed *feed);
void ferry_feed_stop(ferry_feed *feed);

void ferry_feed_free(ferry_feed *feed);

#endif
