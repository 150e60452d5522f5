/* Time as file systems keep it. A file server's clock need not agree with this machine's, or with
 * another server's. */
#ifndef FERRY_JOB_CLOCK_H
#define FERRY_JOB_CLOCK_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#define FERRY_SECOND_NS INT64_C(1000000000)

int64_t ferry_clock_modified(const struct stat *about);

/* The modification time that a file made now in `folder` gets. False, with errno, if none can be.
 */
bool ferry_clock_read(const char *folder, int64_t *now_ns);

/* What to subtract from a time by one clock to get the time by a reference clock, given a reading
 * of it between two of the reference. It is 0 if the two may be in step. Otherwise any doubt makes
 * a file seem older, so that it is not taken for the work of a later swap. */
int64_t ferry_clock_lead(int64_t before_ns, int64_t reading_ns, int64_t after_ns);

/* Seconds since some fixed moment, for measuring how long things take. */
double ferry_clock_seconds(void);

#endif
