/* The extents of cudaMallocAsync's allocations, which the driver is slow to look up. One is kept
 * only from a call that made it to the call that frees it, so it never outlives its memory. */
#ifndef FERRY_PRELOAD_HOOK_POOLED_H
#define FERRY_PRELOAD_HOOK_POOLED_H

#include "kernel/checks.h"

/* Whether the extent of an allocation that begins at `address` is kept. */
bool ferry_pooled_find(uint64_t address, ferry_range *allocation);

/* Keeps what the driver has said of an allocation, if it is one of those. */
void ferry_pooled_keep(ferry_range allocation);

/* For when a context ends. */
void ferry_pooled_forget_all(void);

#endif
