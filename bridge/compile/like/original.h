/* How an original kernel rounds. */
#ifndef FERRY_COMPILE_LIKE_ORIGINAL_H
#define FERRY_COMPILE_LIKE_ORIGINAL_H

#include "compile/like/assembly.h"
#include "compile/like/sites.h"

typedef struct ferry_like_original {
    ferry_like_unit *unit;
    ferry_like_code code;
    const ferry_ptx_function *kernel;
    uint8_t **modelled; /* for each function of the module and instruction, once it is asked for */
} ferry_like_original;

/* Sets up the original of this kernel, and has ptxas compile it if that has a choice. */
ferry_like_original ferry_like_original_open(ferry_like_unit *unit,
                                             const ferry_ptx_function *kernel);

/* The float policy that is nearest to the flags that it was built with. `flushes` is set if it
 * flushes f32 subnormals, as that of "fast" always does. */
const char *ferry_like_original_policy(const ferry_like_original *original, bool *flushes);

/* What ptxas does with a sum: a bit for FERRY_LIKE_ROUND, FUSE_LEFT or FUSE_RIGHT. There are two
 * where it has copied the sum, and fused only some of the copies. */
unsigned ferry_like_original_fusion(ferry_like_original *original, const ferry_like_event *sum);

void ferry_like_original_free(ferry_like_original *original);

#endif
