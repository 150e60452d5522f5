/* Arrays that a program builds with CUDA's virtual memory calls. The driver tells of one mapping at
 * a time, while an array runs on through all that adjoin, in the next reservation too. Two mappings
 * can also show the same memory.
 *
 * An array may have thousands of mappings, so what the driver said is kept until the program next
 * changes one. All functions are thread-safe. */
#ifndef FERRY_PRELOAD_HOOK_MAPPINGS_H
#define FERRY_PRELOAD_HOOK_MAPPINGS_H

#include "kernel/checks.h"

/* Widens what cuMemGetAddressRange gave to its whole array, if it is a mapping. */
ferry_range ferry_mappings_widen(ferry_range allocation);

/* Whether a byte of `a` is also a byte of `b` at another address. They may be one range. Each lies
 * in an allocation that was widened for this launch. */
bool ferry_mappings_alias(ferry_range a, ferry_range b);

/* For a caller whose launches the hooks do not see, and so perhaps not its mappings either. */
void ferry_mappings_forget(void);

#endif
