/* The original's __constant__ and __device__ variables, for a port that names them. */
#ifndef FERRY_PRELOAD_PAIR_VARIABLES_H
#define FERRY_PRELOAD_PAIR_VARIABLES_H

#include "kernel/checks.h"

/* Finds where each of the port's variables lies, in the current context and in the module of
 * `original`, the handle that the program launches. Each module and device has its own copy, and a
 * reset moves it, so the answer holds for this launch alone. On failure adds the cause to `why`. */
bool ferry_variables_find(const ferry_kernel *port, void *original, ferry_text *why,
                          ferry_range *places);

#endif
