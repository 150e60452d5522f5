/* Which instructions of a kernel depend on certain values, through registers or through branches.
 * If no store does, then the kernel writes to the same places whatever those values are.
 *
 *     ld.global.f64 %x, [%a];        tainted: a source
 *     setp.gt.f64 %p, %x, 0.0;       tainted
 *     @%p bra join;                  tainted, and so is all up to `join`
 *     neg.f64 %x, %x;
 *   join:
 *     st.global.f64 [%b], %x;        not tainted: only its address and its guard count */
#ifndef FERRY_PTX_ANALYSIS_TAINT_H
#define FERRY_PTX_ANALYSIS_TAINT_H

#include "ptx/flow.h"

typedef enum {
    /* All but the launch's parameters and shape, and what exact arithmetic makes of them. */
    FERRY_PTX_TAINT_DATA,
    /* What may come out otherwise when the kernel is compiled again, or run again. */
    FERRY_PTX_TAINT_CHANCE,
    /* As DATA, and the addresses of variables, which another copy of the module has elsewhere; but
     * not the size of dynamic shared memory. */
    FERRY_PTX_TAINT_BEYOND_LAUNCH
} ferry_ptx_source;

/* For each instruction, and one more. Free it. */
bool *ferry_ptx_taint(const ferry_ptx_function *kernel, const ferry_ptx_flow *flow,
                      ferry_ptx_source source);

enum {
    FERRY_PTX_TAINTED_GUARD = 1 << 0, /* whether it runs, or which lanes it waits for */
    FERRY_PTX_TAINTED_ADDRESS = 1 << 1,
    FERRY_PTX_TAINTED_OPERAND = 1 << 2
};

/* For each instruction, which of its parts depend on the results of `sources`. Free it. */
uint8_t *ferry_ptx_taint_from(const ferry_ptx_function *kernel, const ferry_ptx_flow *flow,
                              const bool *sources);

/* Whether its result depends on the order in which threads run, or on where and when they do. */
bool ferry_ptx_sees_timing(const ferry_ptx_instruction *instruction);

#endif
