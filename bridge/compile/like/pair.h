/* Pairs a port's operations with the original's: those that get the same operands when both kernels
 * walk through the same inputs. */
#ifndef FERRY_COMPILE_LIKE_PAIR_H
#define FERRY_COMPILE_LIKE_PAIR_H

#include "compile/like/original.h"
#include "compile/like/sites.h"

typedef struct {
    const ferry_kernel *kernel;
    ferry_like_code *code;
    const ferry_ptx_function *entry;
} ferry_like_port;

/* Finds the port's sites. With an `original`, which may be NULL, it also chooses as that does at
 * each site that it can pair, and returns how many of the original's fused sums found no partner.
 */
size_t ferry_like_pair(const ferry_like_port *port, ferry_like_original *original,
                       ferry_like_sites *sites);

#endif
