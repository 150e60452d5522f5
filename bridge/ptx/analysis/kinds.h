/* What kind of number an access moves. nvcc stores halves as integers, and a struct's floats too
 * where it can join them with their neighbours, so the instruction that made the value decides. */
#ifndef FERRY_PTX_ANALYSIS_KINDS_H
#define FERRY_PTX_ANALYSIS_KINDS_H

#include "ptx/instruction.h"

/* For each register, the FERRY_STORES_* of what made it, or 0. The caller frees it. */
uint8_t *ferry_ptx_kinds_find(const ferry_ptx_function *function);

/* The FERRY_STORES_* of one item of a load or a store. */
uint8_t ferry_ptx_kind_of_access(const uint8_t *kinds, const ferry_ptx_opcode *opcode,
                                 const ferry_ptx_operand *value);

#endif
