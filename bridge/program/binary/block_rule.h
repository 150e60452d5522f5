/* The block shape that a kernel's own code fixes, as __block_size__ does. The driver applies it to
 * a launch, and has no call that tells of it. */
#ifndef FERRY_PROGRAM_BINARY_BLOCK_RULE_H
#define FERRY_PROGRAM_BINARY_BLOCK_RULE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    unsigned required[3];  /* or zeros. A launch gives this shape, or 1 x 1 x 1 in its place. */
    bool grid_of_clusters; /* a launch's grid counts clusters, and not blocks */
} ferry_block_rule;

/* `image` is a fatbin, a cubin, or PTX of any version. `architecture` is the device's: 90 for
 * sm_90. Returns false if the kernel is not found. */
bool ferry_block_rule_read(const void *image, size_t length, unsigned architecture,
                           const char *symbol, ferry_block_rule *rule);

#endif
