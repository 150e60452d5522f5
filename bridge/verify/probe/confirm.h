/* Outputs can match without having tested a port. This compares each port's own results. */
#ifndef FERRY_VERIFY_PROBE_CONFIRM_H
#define FERRY_VERIFY_PROBE_CONFIRM_H

#include "verify/probe/noise.h"

/* For outputs that match: shadows one more run, and tries a canary for each port of which that
 * proves nothing. A port whose launches differ can turn the session's verdict into a difference. */
ferry_status ferry_confirm(const ferry_inquiry *inquiry, ferry_verify_noise *noise);

#endif
