/* Which products ptxas fuses into sums, as recordings of a GPU show it (tests/conformance). */
#ifndef FERRY_PTX_ANALYSIS_FUSION_H
#define FERRY_PTX_ANALYSIS_FUSION_H

#include "ptx/flow.h"

/* What ptxas does with an instruction that has no rounding mode. */
typedef struct {
    bool fused;
    bool rounded_too; /* a fused mul whose own result is needed as well */
    bool fusable;     /* an add or sub that may read a product, so that ptxas has a choice */
    uint8_t side;     /* which of its sources the fused product is */
    bool negated;     /* the product, on the way */
    uint32_t product; /* that mul */
} ferry_ptx_fusion;

/* One for each instruction. Without blocks, only `fusable` is set. Free it. */
ferry_ptx_fusion *ferry_ptx_fusion_plan(const ferry_ptx_function *function,
                                        const ferry_ptx_block *blocks, size_t block_count);

#endif
