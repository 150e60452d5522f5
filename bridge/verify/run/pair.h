/* Getting the two runs whose outputs a verify compares. */
#ifndef FERRY_VERIFY_RUN_PAIR_H
#define FERRY_VERIFY_RUN_PAIR_H

#include "verify/run/session.h"

/* Runs the baseline, or reads a saved one, and then the swapped run, and judges all but their
 * outputs. `comparable` is false if those are not worth comparing. Free both trials in any case. */
ferry_status ferry_pair_run(ferry_verify_session *session, const ferry_launch *launch,
                            ferry_trial *baseline, ferry_trial *swapped, bool *comparable);

#endif
