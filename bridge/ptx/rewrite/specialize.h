/* Rewriting a kernel's PTX with some of its arguments as constants, for the driver's compiler to
 * fold. Only integers change, so every float instruction stays as it was. */
#ifndef FERRY_PTX_REWRITE_SPECIALIZE_H
#define FERRY_PTX_REWRITE_SPECIALIZE_H

#include "ptx/module.h"

/* An integer of up to 8 bytes inside one of the entry's parameters. */
typedef struct {
    uint32_t parameter;
    uint32_t offset;
    uint32_t size;
    uint64_t value;
} ferry_ptx_constant;

/* NULL if a copy of the kernel, in a module of its own, must compute the same bits; else why not.
 */
const char *ferry_ptx_copy_obstacle(const ferry_ptx_module *module,
                                    const ferry_ptx_function *kernel);

/* NULL if a variant of `entry` must compute the same bits and may be faster; otherwise why not. */
const char *ferry_ptx_specialize_obstacle(const char *ptx, size_t length, const char *entry);

/* Adds a module with `entry` as its only kernel, which has the same parameters and is right only
 * for launches with these values and this block shape. */
void ferry_ptx_specialize(const char *ptx, size_t length, const char *entry,
                          const ferry_ptx_constant *constants, size_t count,
                          const unsigned block[3], ferry_text *variant);

#endif
