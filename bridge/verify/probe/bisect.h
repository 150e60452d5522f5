/* verify --bisect. */
#ifndef FERRY_VERIFY_PROBE_BISECT_H
#define FERRY_VERIFY_PROBE_BISECT_H

#include "verify/probe/noise.h"

/* For outputs that differ: runs the job with fewer ports swapped, and enters in the session's
 * verdict the smallest sets that change them. That never alters the exit status. */
ferry_status ferry_bisect(const ferry_inquiry *inquiry, ferry_verify_noise *noise);

#endif
