/* A kernel without the checks that a launch is known to pass.
 *
 *     setp.ge.u32 %p, %index, %length;     from parameters and the thread's place alone
 *     @%p bra panic;                       is dropped
 *     ld.global.u32 %j, [%a];
 *     setp.ge.u32 %q, %j, %length;         from data
 *     @%q bra panic;                       stays
 *
 * A check is dropped if neither its condition nor whether it is reached depends on anything but the
 * launch's shape and some bytes of its parameters. Once a launch has run to its end, such a check
 * passes in every thread of each launch that has that shape and those bytes.
 *
 * Any other check is dropped if it is proved to pass in an example launch, whatever the data
 * (ptx/bounds/bounds.h). Each launch of the copy then needs that proof too. Nothing else changes.
 */
#ifndef FERRY_PTX_REWRITE_REPEAT_H
#define FERRY_PTX_REWRITE_REPEAT_H

#include "ptx/bounds/bounds.h"

typedef struct {
    uint32_t parameter;
    uint32_t offset;
    uint32_t size;
} ferry_ptx_bytes;

/* Dropped checks of one kind. */
typedef struct {
    uint32_t *instructions;
    size_t count;
    ferry_ptx_bytes *inputs; /* besides the shape */
    size_t input_count;
} ferry_ptx_repeat_checks;

/* Starts as {0}. */
typedef struct {
    ferry_text text; /* a module with this kernel alone, which has the same parameters */
    bool drops_checks;
    ferry_ptx_repeat_checks decided; /* by the launch, and its inputs are what decides them */
    ferry_ptx_repeat_checks proved;  /* its inputs are all that any proof depends on */
    ferry_ptx_bounds *bounds;        /* may be NULL */
} ferry_ptx_repeat;

/* False if a copy of `entry` might compute other bits, or a shadow could not compare it. `is_safe`
 * says that the kernel has no data race, and that its threads end early only by panicking.
 * `example` may be NULL. */
bool ferry_ptx_repeat_write(const char *ptx, size_t length, const char *entry, bool is_safe,
                            const ferry_ptx_launch *example, ferry_ptx_repeat *repeat);
void ferry_ptx_repeat_free(ferry_ptx_repeat *repeat);

typedef enum {
    FERRY_PTX_REPEAT_NEVER,
    FERRY_PTX_REPEAT_ONCE_PASSED, /* once an equal launch has run to its end with all its checks */
    FERRY_PTX_REPEAT_AT_ONCE
} ferry_ptx_repeat_use;

/* When the copy may run that launch. It may take a millisecond to tell. Thread-safe. */
ferry_ptx_repeat_use ferry_ptx_repeat_admits(const ferry_ptx_repeat *repeat,
                                             const ferry_ptx_launch *launch);

#endif
