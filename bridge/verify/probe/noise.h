/* How far a job differs from itself, and judging other runs by that. docs/reference/verify.md
 * states the rule, which is that of shadowing with a dataset in place of a buffer. */
#ifndef FERRY_VERIFY_PROBE_NOISE_H
#define FERRY_VERIFY_PROBE_NOISE_H

#include "base/hashmap.h"
#include "verify/probe/probe.h"

/* What the reruns of the baseline have shown so far. Starts as {0}. */
typedef struct {
    size_t runs;
    bool failed;          /* a rerun went wrong */
    ferry_hashmap fields; /* a ferry_noise_level for each output and path; free it */
} ferry_verify_noise;

/* Under --tolerance noise, weighs the differences of `trial` in its `verdict`, and reruns the
 * baseline as often as that needs. Those within the noise are struck out. So are those that cannot
 * be judged, which become problems. Otherwise it does nothing. */
ferry_status ferry_verify_noise_judge(const ferry_inquiry *inquiry, ferry_verify_noise *noise,
                                      const ferry_trial *trial, ferry_verdict *verdict);

/* Reruns the baseline once, and says in the session's verdict whether it matches itself. */
ferry_status ferry_verify_noise_check_baseline(const ferry_inquiry *inquiry);

#endif
