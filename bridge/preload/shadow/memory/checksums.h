/* Making sure of an original that no twin can be made of. Checksums of all the program's other
 * allocations, before and after it runs, show whether it wrote outside the footprint. */
#ifndef FERRY_PRELOAD_SHADOW_MEMORY_CHECKSUMS_H
#define FERRY_PRELOAD_SHADOW_MEMORY_CHECKSUMS_H

#include "preload/shadow/trial.h"

/* Whether checksums would see all that the original can do. If not, adds the cause to `why`. */
bool ferry_checksums_suffice(ferry_preload_trial *trial, ferry_text *why);

/* A checksum of all the program's memory that the workspace has no copy of. */
uint64_t ferry_checksums_take(ferry_preload_trial *trial);

/* Notes that the program has got memory at `address`. Thread-safe. */
void ferry_checksums_note(uint64_t address);

#endif
