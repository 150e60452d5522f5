/* The rules that stand between two runs and a pass. They touch no file: each adds what it finds to
 * the verdict. Call them in this order; those that return false leave nothing worth going on for.
 */
#ifndef FERRY_VERIFY_JUDGE_JUDGE_H
#define FERRY_VERIFY_JUDGE_JUDGE_H

#include "kernel/kernel_file.h"
#include "verify/run/trial.h"
#include "verify/verdict/verdict.h"

/* Whether a trial is sound: it ended as expected, and every rank that used CUDA left a finished
 * record that is free of trouble, from the device and the kernel file that the verdict names. */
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

/* The part of that which makes a problem of each output that was not compared in full. */
void ferry_judge_compared(ferry_verdict *verdict);

typedef struct {
    bool unused;        /* --allow-unused */
    bool nonfinite;     /* --allow-nonfinite */
    ferry_strings idle; /* the ports that --allow-idle names */
} ferry_excuses;

/* Notes each port of `file` that has tuned forms, and that the trial ran in none of them. */
void ferry_judge_forms(const ferry_kernel_file *file, const ferry_trial *trial,
                       ferry_verdict *verdict);

/* For a shadow run, this follows ferry_judge_trial, whatever that returned, in place of the rest.
 * It merges the ranks' records, holds each port to having been compared, and concludes. */
void ferry_judge_shadow(const ferry_strings *ports, const ferry_trial *trial, ferry_excuses excuses,
                        ferry_verdict *verdict);

/* Steps that both ways share: entering the ports with their launches in a trial, and making a
 * problem of each that never ran. */
void ferry_judge_enter(const ferry_strings *ports, const ferry_trial *trial,
                       ferry_verdict *verdict);
void ferry_judge_name_unused(const ferry_trial *trial, bool offer_excuse, ferry_verdict *verdict);

/* For a baseline that was run without this kernel file: says which port stands in for each kernel.
 */
void ferry_judge_assign(const ferry_strings *ports, const ferry_strings *targets,
                        ferry_trial *baseline);

/* Whether a saved baseline loaded the same program and libraries as the swapped run. */
bool ferry_judge_same_builds(const ferry_trial *saved, const ferry_trial *swapped,
                             ferry_verdict *verdict);

/* Adds "BUILD PATH" for each of those, in order. */
void ferry_judge_list_objects(const ferry_record_set *records, ferry_strings *objects);

/* Under --against, in place of ferry_judge_baseline: enters the ports that the new program is
 * linked with. False if it has none, or none that the old one lacks. */
bool ferry_judge_against(ferry_trial *old, const ferry_trial *new, ferry_verdict *verdict);

/* Whether the job had every rank in a list such as "0,4-7", which may be NULL. */
bool ferry_judge_ranks(const char *ranks, ferry_verdict *verdict);

#endif
