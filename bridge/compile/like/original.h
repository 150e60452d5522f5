/* How an original kernel rounds. */
#ifndef FERRY_COMPILE_LIKE_ORIGINAL_H
#define FERRY_COMPILE_LIKE_ORIGINAL_H

#include "compile/like/code.h"

typedef struct ferry_like_original {
    ferry_like_code code;
    const ferry_ptx_function *kernel;
    uint8_t **fused; /* for each function of the module and instruction, once it is asked for */
} ferry_like_original;

/* The float policy that is nearest to the flags that it was built with. `flushes` is set if it
 * flushes f32 subnormals, as that of "fast" always does. */
const char *ferry_like_original_policy(const ferry_like_original *original, bool *flushes);

/* Which term of a sum ptxas fuses: 1 for the left, 2 for the right, or 0. */
unsigned ferry_like_original_fused(ferry_like_original *original,
                                   const ferry_ptx_function *function, uint32_t index);

void ferry_like_original_free(ferry_like_original *original);

#endif
