/* A kernel without the checks that an equal launch has already passed.
 *
 *     setp.ge.u32 %p, %index, %length;     from parameters and the thread's place alone
 *     @%p bra panic;                       is dropped
 *     ld.global.u32 %j, [%a];
 *     setp.ge.u32 %q, %j, %length;         from data
 *     @%q bra panic;                       stays
 *
 * A check is dropped if neither its condition nor whether it is reached depends on anything but the
 * launch's shape and some bytes of its parameters. Once a launch has run to its end, such a check
 * passes in every thread of each launch that has that shape and those bytes. Nothing else changes.
 */
#ifndef FERRY_PTX_REWRITE_REPEAT_H
#define FERRY_PTX_REWRITE_REPEAT_H

#include "base/text.h"

typedef struct {
    uint32_t parameter;
    uint32_t offset;
    uint32_t size;
} ferry_ptx_bytes;

/* Starts as {0}. Free `text` and `inputs`. */
typedef struct {
    ferry_text text;         /* a module with this kernel alone, which has the same parameters */
    ferry_ptx_bytes *inputs; /* what the dropped checks depend on, besides the shape */
    size_t input_count;
    bool drops_checks;
} ferry_ptx_repeat;

/* False if a copy of `entry` might compute other bits, or a shadow could not compare it. `is_safe`
 * says that the kernel has no data race, and that its threads end early only by panicking. */
bool ferry_ptx_repeat_write(const char *ptx, size_t length, const char *entry, bool is_safe,
                            ferry_ptx_repeat *repeat);

#endif
