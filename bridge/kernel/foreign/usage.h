/* What an entry's code shows of its parameters. Unlike ptx/analysis/effects.h, which lists all that
 * may happen, this has only what does: a mapping is refused on its word. */
#ifndef FERRY_KERNEL_FOREIGN_USAGE_H
#define FERRY_KERNEL_FOREIGN_USAGE_H

#include "ptx/edit.h"

/* Eight aligned bytes of the parameters. */
typedef struct {
    bool addressed; /* memory is reached through it */
    bool written;
    bool counted;    /* it is multiplied or held against a bound, and cannot be an address */
    uint32_t widths; /* the bytes of each access through it, as bits */
} ferry_foreign_word;

#define FERRY_FOREIGN_NO_LOAD UINT32_MAX

typedef struct {
    uint32_t *loads; /* for each instruction, the offset among the parameters that it loads */
    bool *escapes;   /* for each parameter, whether its address is used for anything else */
    ferry_foreign_word *words;
} ferry_foreign_usage;

ferry_foreign_usage ferry_foreign_usage_of(const ferry_ptx_module *module,
                                           const ferry_ptx_function *entry, ferry_arena *arena);

/* The parameter that holds the byte at `offset`. The entry must have one. */
size_t ferry_foreign_slot_at(const ferry_ptx_function *entry, uint64_t offset);

#endif
