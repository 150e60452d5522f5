/* The operands of a call instruction. Once it is decoded, the results and arguments are known to be
 * places in the caller's frame. */
#ifndef FERRY_CPU_MACHINE_ISA_CALL_H
#define FERRY_CPU_MACHINE_ISA_CALL_H

#include "ptx/module.h"

typedef struct {
    const ferry_ptx_operand *results;
    size_t result_count;
    const ferry_ptx_operand *callee; /* or NULL */
    const ferry_ptx_operand *arguments;
    size_t argument_count;
} ferry_cpu_call;

ferry_cpu_call ferry_cpu_call_parts(const ferry_ptx_instruction *call);

#endif
