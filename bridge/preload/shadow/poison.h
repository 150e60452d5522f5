/* Running a launch again where it stored only what was already there, as a zero fill of zeros does.
 * Any port would agree with that, so the places that either kernel writes get other values first.
 *
 * Those values must harm no kernel. So they go only into memory that neither reads, or whose values
 * decide nothing but other values (ptx/analysis/steering.h). */
#ifndef FERRY_PRELOAD_SHADOW_POISON_H
#define FERRY_PRELOAD_SHADOW_POISON_H

#include "preload/shadow/trial.h"

typedef enum {
    FERRY_POISON_NONE,
    FERRY_POISON_UNREAD, /* neither kernel reads the piece */
    FERRY_POISON_READ
} ferry_poison_kind;

/* `found` is what comparing the launch gave. If it has `changed` something, only pieces that are
 * unread are poisoned, so that all results must be as before.
 *
 * Sets `kinds` for each piece, and returns whether any was poisoned. Then both kernels have run,
 * and ferry_poison_end must follow. Adds to `why` if some piece had to be left out. */
bool ferry_poison_run(ferry_preload_trial *trial, const ferry_preload_piece_tally *found,
                      bool changed, ferry_poison_kind *kinds, ferry_text *why);

/* Gives the program the results of the launch as it was. */
void ferry_poison_end(ferry_preload_trial *trial);

#endif
