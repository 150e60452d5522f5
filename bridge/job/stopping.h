/* --then-stop: telling from a running job's records when it has compared enough.
 *
 * That is when every port has been compared somewhere, and every rank that is to compare has its
 * counts or has ended. ferry then asks each process for a last record. One that has died gives
 * none, so the end of the job hides no crash. */
#ifndef FERRY_JOB_STOPPING_H
#define FERRY_JOB_STOPPING_H

#include "base/text.h"

typedef struct {
    const char *records; /* the folder */
    const ferry_strings *ports;
    const char *ranks; /* as --ranks gives them, or NULL */

    double next_look; /* the rest is private, and starts as 0 */
    double asked;
    double first_counted;
    bool told;
} ferry_stopping;

/* For the is_done of a ferry_job. */
bool ferry_stopping_is_done(void *stopping);

#endif
