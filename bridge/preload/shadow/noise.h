/* --tolerance noise: judging a launch by how far the original differs from itself. */
#ifndef FERRY_PRELOAD_SHADOW_NOISE_H
#define FERRY_PRELOAD_SHADOW_NOISE_H

#include "preload/shadow/trial.h"

/* Reruns the original, and clears `failed` in each of `found` whose errors its noise covers. The
 * trial must have kept its results.
 * Sets `noisy` for each piece in which the original differed from itself. */
void ferry_shadow_judge_noise(ferry_preload_trial *trial, ferry_preload_piece_tally *found,
                              ferry_record_shadow_record *record, bool *noisy);

#endif
