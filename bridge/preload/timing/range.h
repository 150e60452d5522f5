/* NVTX ranges, by which Nsight tells ferry's launches from the program's. They nest in a thread,
 * and cost nothing unless a tool is listening. */
#ifndef FERRY_PRELOAD_TIMING_RANGE_H
#define FERRY_PRELOAD_TIMING_RANGE_H

void ferry_range_push(const char *prefix, const char *name);
void ferry_range_pop(void);

#endif
