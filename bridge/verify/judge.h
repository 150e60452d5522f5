/* The rules that stand between two runs and a pass. They touch no file: each adds what it finds to
 * the verdict. Call them in this order; those that return false leave nothing worth going on for.
 */
#ifndef FERRY_VERIFY_JUDGE_H
#define FERRY_VERIFY_JUDGE_H

#include "verify/trial.h"
#include "verify/verdict.h"

/* Whether a trial is sound: it exited 0, and every rank left a finished record that is free of
 * trouble, from the device and the kernel file that the verdict names. */
bool ferry_judge_trial(const ferry_trial *trial, ferry_verdict *verdict);

/* Enters the selected ports with their launches in the baseline. False if it reached none. */
bool ferry_judge_baseline(const ferry_strings *ports, const ferry_trial *baseline,
                          ferry_verdict *verdict);

/* Whether two sound trials started the same processes. */
bool ferry_judge_worlds(const ferry_trial *baseline, const ferry_trial *swapped,
                        ferry_verdict *verdict);

/* Holds each port to having been swapped at every launch. False if none was swapped at all. */
bool ferry_judge_swaps(const ferry_trial *swapped, bool allow_unused, ferry_verdict *verdict);

/* Weighs the compared outputs in the verdict, and concludes it. */
void ferry_judge_outputs(bool allow_nonfinite, ferry_verdict *verdict);

#endif
