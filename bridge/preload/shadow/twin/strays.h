/* Finding out what the stores that a twin found outside the footprint belong to. */
#ifndef FERRY_PRELOAD_SHADOW_TWIN_STRAYS_H
#define FERRY_PRELOAD_SHADOW_TWIN_STRAYS_H

#include "preload/shadow/trial.h"

/* Adds the memory of each to the trial's footprint. Returns false, with the cause, for one that
 * cannot be copied and compared. */
bool ferry_strays_place(ferry_preload_trial *trial, const ferry_runner *runner, ferry_text *why);

#endif
