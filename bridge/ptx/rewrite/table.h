/* Reads a table of constants from constant memory, as the C++ does.
 *
 *                                               .const .align 16 .b8 ferry_table[520];
 *     ld.param.b64 %p, [k_param_6];
 *     cvta.to.global.u64 %g, %p;
 *     ld.global.nc.b64 %x, [%g+40];     =>      ld.const.b64 %x, [ferry_table+40];
 *
 * ptxas reads a constant again where it needs it, but holds a loaded value in a register. Whoever
 * launches the kernel must first copy the table there. Loads at other addresses stay as they are.
 */
#ifndef FERRY_PTX_REWRITE_TABLE_H
#define FERRY_PTX_REWRITE_TABLE_H

#include "base/text.h"

#define FERRY_PTX_TABLE_SYMBOL "ferry_table"

/* That parameter of `entry` points to `size` bytes. False, with no change, if too few loads would
 * gain to pay for the copying. */
bool ferry_ptx_table_write(ferry_text *ptx, const char *entry, size_t parameter, uint64_t size);

#endif
