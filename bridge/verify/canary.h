/* verify --canary. */
#ifndef FERRY_VERIFY_CANARY_H
#define FERRY_VERIFY_CANARY_H

#include "verify/noise.h"

/* For outputs that match: runs the job once more for each port, with that port's results perturbed.
 * One whose run still matches becomes unverified, and a problem of the session's verdict. */
ferry_status ferry_canary(const ferry_inquiry *inquiry, ferry_noise *noise);

#endif
