/* Reads variables from constant memory, as the C++ does.
 *
 *                                               .const .align 16 .b8 ferry_table[520];
 *     ld.param.b64 %p, [k_param_6];
 *     cvta.to.global.u64 %g, %p;
 *     ld.global.nc.b64 %x, [%g+40];     =>      ld.const.b64 %x, [ferry_table+40];
 *
 * ptxas reads a constant again where it needs it, but holds a loaded value in a register, or
 * loads it behind slower loads. Whoever launches the kernel must first copy the variables there.
 * Loads at other addresses stay as they are.
 */
#ifndef FERRY_PTX_REWRITE_TABLE_H
#define FERRY_PTX_REWRITE_TABLE_H

#include "base/text.h"

#define FERRY_PTX_TABLE_SYMBOL "ferry_table"

/* A variable: the parameter that points to it, and its place in the table. */
typedef struct {
    size_t parameter;
    uint64_t offset;
    uint64_t size;
} ferry_ptx_table_part;

/* The table has `size` bytes. False, with no change, if a launch of so many threads would not
 * gain enough to pay for the copying. */
bool ferry_ptx_table_write(ferry_text *ptx, const char *entry, const ferry_ptx_table_part *parts,
                           size_t count, uint64_t size, double threads);

#endif
