/* Seeing where a launch really writes. The footprint starts as a guess from the kernels' code.
 * Their twins run, each store that lies outside it adds its allocation, and they run again, until
 * none does. The mask then has every byte that either wrote. */
#ifndef FERRY_PRELOAD_SHADOW_TWIN_OBSERVE_H
#define FERRY_PRELOAD_SHADOW_TWIN_OBSERVE_H

#include "preload/shadow/trial.h"

/* Completes the trial's footprint and lays it out on the workspace. The program's memory is left as
 * it was. Returns false, with the cause, if some write cannot be placed.
 *
 * It also measures coverage, where that is due. The mask is put off where it can be made later, and
 * is most likely not needed. */
bool ferry_observe(ferry_preload_trial *trial, ferry_text *why);

/* Makes the mask, if that was put off. */
void ferry_observe_late(ferry_preload_trial *trial);

/* Readies the watch for a twin: no strays, and an empty log. The mask stays. */
void ferry_observe_reset(ferry_workspace *workspace);

/* Whether a twin has made a store outside the spans since then. */
bool ferry_observe_strayed(ferry_workspace *workspace);

#endif
