/* Proves on the host that no thread of one launch can fail a check.
 *
 *     i = ctaid.x * ntid.x + tid.x         256 b + t, with b from 0 to 3 and t from 0 to 255
 *     if i >= n: return                    from here on, 256 b + t <= 999
 *     j = flux[i] > 0 ? i : i + 1          j - i is 0 or 1, whatever is loaded
 *     check(j < length)                    passes, since the length is 1001
 *
 * The launch's integers are known, so most indices are linear in the thread's place and in the
 * rounds of loops. Whatever else an instruction gives may be any value of its type. Each check is
 * proved on the assumption that the thread has passed those before it. */
#ifndef FERRY_PTX_BOUNDS_BOUNDS_H
#define FERRY_PTX_BOUNDS_BOUNDS_H

#include "ptx/module.h"

/* What the proofs need of a kernel. */
typedef struct ferry_ptx_bounds ferry_ptx_bounds;

typedef struct {
    const unsigned *grid; /* three each */
    const unsigned *block;
    unsigned shared;
    void *const *parameters; /* as cuLaunchKernel takes them */
} ferry_ptx_launch;

typedef enum {
    FERRY_PTX_CHECK_UNREACHED,
    FERRY_PTX_CHECK_PASSES,
    FERRY_PTX_CHECK_MAY_FAIL
} ferry_ptx_check_outcome;

/* NULL for a kernel with a loop that has two ways in. The result does not need the module. */
ferry_ptx_bounds *ferry_ptx_bounds_new(const ferry_ptx_module *module,
                                       const ferry_ptx_function *kernel);
void ferry_ptx_bounds_free(ferry_ptx_bounds *bounds);

/* Sets `read` for each byte of the parameters that a proof can depend on. */
void ferry_ptx_bounds_mark_read(const ferry_ptx_bounds *bounds, bool *read);

/* An outcome for each of the kernel's instructions, of which only those of checks mean anything.
 * Free it. NULL if the proof would take too long. Thread-safe. */
ferry_ptx_check_outcome *ferry_ptx_bounds_prove(const ferry_ptx_bounds *bounds,
                                                const ferry_ptx_launch *launch);

#endif
