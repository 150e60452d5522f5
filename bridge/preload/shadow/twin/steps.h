/* The steps of one traced thread (ptx/rewrite/trace.h), and the first at which a port's parts from
 * its original's. Compilers keep values, whatever they do to the code. So that is the first value
 * on the way to the port's store which the original's thread never has. */
#ifndef FERRY_PRELOAD_SHADOW_TWIN_STEPS_H
#define FERRY_PRELOAD_SHADOW_TWIN_STEPS_H

#include "base/hashmap.h"
#include "ptx/rewrite/trace.h"

/* Starts as {0}. Steps count from 1, so that 0 is none. */
typedef struct {
    const ferry_ptx_module *module;
    struct ferry_preload_step *items;
    size_t count;
    ferry_hashmap values;
    uint32_t store; /* the last to the element */
} ferry_preload_steps;

/* `address` is the element's. */
void ferry_preload_steps_read(const ferry_ptx_module *module, const ferry_ptx_trace_entry *entries,
                              uint64_t address, ferry_preload_steps *steps);
void ferry_preload_steps_free(ferry_preload_steps *steps);

/* Whether the last store to the element was of these bits. An atomic may have left any. */
bool ferry_preload_steps_stored(const ferry_preload_steps *steps, uint64_t bits);

/* "flux.rs:7: Rust 2 * 3 = 6  C++ 1 + 2 = 3"; or NULL if both store the same. Free it. */
char *ferry_preload_steps_compare(const ferry_preload_steps *port,
                                  const ferry_preload_steps *original);

#endif
