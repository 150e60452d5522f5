/* Where a wmma.store writes, as PTX for a twin. Which lane stores which element is not specified,
 * so the elements are dealt out to the lanes in turn. `text` is that of the store's module. */
#ifndef FERRY_PTX_REWRITE_MATRIX_H
#define FERRY_PTX_REWRITE_MATRIX_H

#include "ptx/instruction.h"

/* How many elements each lane gets. */
uint32_t ferry_ptx_matrix_share(const ferry_ptx_instruction *store);

/* Moves the address in %ferry_a1 on to one of this lane's elements. */
void ferry_ptx_matrix_advance(const char *text, const ferry_ptx_instruction *store,
                              uint32_t element, ferry_text *out);

/* Waits for the warp. Sets %ferry_undefined if it lacks a lane, if its lanes differ in %ferry_a1 or
 * in the stride, or if CUDA does not allow that stride. The store might then write anywhere. */
void ferry_ptx_matrix_test(const char *text, const ferry_ptx_instruction *store, const char *guard,
                           ferry_text *out);

#endif
