/* The way that every launch into a stream takes, for those that are no call of the program's. */
#ifndef FERRY_PRELOAD_LAUNCH_LAUNCH_H
#define FERRY_PRELOAD_LAUNCH_LAUNCH_H

#include "preload/launch/call.h"

/* Swaps, shadows, captures, times and counts `call` as if the program had launched it. `stream`
 * is not 0. */
CUresult ferry_call_launch(const ferry_call *call, CUstream stream);

#endif
