/* Which products ptxas fuses into sums, as recordings of a GPU show it (tests/conformance). */
#ifndef FERRY_PTX_ANALYSIS_FUSION_H
#define FERRY_PTX_ANALYSIS_FUSION_H

#include "ptx/flow.h"

/* What ptxas does with an instruction that has no rounding mode. */
typedef struct {
    uint32_t sides[2]; /* of a sum: the product that each source is, from 1; or 0 */
    bool negated[2];   /* on the way there */
    uint32_t uses;     /* of a product, by such sums */
    bool rounded;      /* something needs the product's own result */
    bool fused;
    uint8_t side; /* which of a fused sum's products it takes */
    bool fusable; /* a sum that may read a product, so that ptxas has a choice */
} ferry_ptx_fusion;

/* The rule, for instructions in order with `sides`, `uses` and `rounded` set. Products with one use
 * go first. Then each other sum in turn takes the product with fewer uses, or the left one. The
 * product that it leaves must be rounded, so no later sum fuses that. */
void ferry_ptx_fusion_choose(ferry_ptx_fusion *plan, size_t count);

/* One for each instruction. Without blocks, only `fusable` is set. Free it. */
ferry_ptx_fusion *ferry_ptx_fusion_plan(const ferry_ptx_function *function,
                                        const ferry_ptx_block *blocks, size_t block_count);

#endif
