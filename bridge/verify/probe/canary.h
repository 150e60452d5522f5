/* Canaries: runs with one port's results perturbed, which show whether the outputs depend on it. */
#ifndef FERRY_VERIFY_PROBE_CANARY_H
#define FERRY_VERIFY_PROBE_CANARY_H

#include "verify/probe/noise.h"

/* For outputs that match: runs the job once more for each tested port. Under --canary, one whose
 * run still matches becomes unverified, and a problem of the session's verdict. Otherwise only
 * those are tried whose launches were inconclusive, and such a run is a note. */
ferry_status ferry_canary(const ferry_inquiry *inquiry, ferry_verify_noise *noise);

/* Likewise for the ports that the program of `swapped` is linked with. No launch of theirs has been
 * compared, so all are tried. */
ferry_status ferry_canary_linked(const ferry_inquiry *inquiry, const ferry_trial *swapped,
                                 ferry_verify_noise *noise);

static inline bool ferry_canary_reached(const ferry_verdict_kernel *kernel)
{
    return kernel->canary == FERRY_CANARY_NOTICED || kernel->canary == FERRY_CANARY_FATAL;
}

#endif
