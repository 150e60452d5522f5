/* What conversions and atomics share with the arithmetic of f16 and bf16. */
#ifndef FERRY_CPU_MACHINE_ISA_HALF_H
#define FERRY_CPU_MACHINE_ISA_HALF_H

#include "cpu/machine/isa/compute.h"
#include "numeric/short.h"

/* The mode of an op. The first two are as ferry_decode_fused_sum sets them. */
enum {
    FERRY_HALF_NEGATES_PRODUCT = 1,
    FERRY_HALF_NEGATES_TERM = 2,
    FERRY_HALF_BFLOAT = 4,
    FERRY_HALF_FLUSHES = 8,
    FERRY_HALF_SATURATES = 16,
    FERRY_HALF_RECTIFIES = 32,
    FERRY_HALF_FINITE = 64,
    FERRY_HALF_KEEPS_NAN = 128
};

static inline uint64_t ferry_half_one(uint64_t mode)
{
    return mode & FERRY_HALF_BFLOAT ? 0x3f80 : 0x3c00;
}

uint64_t ferry_half_mode(const ferry_ptx_opcode *opcode);

/* Applies .ftz, .sat, .relu and .satfinite to a result, and makes any NaN the GPU's. */
uint64_t ferry_half_clamp(uint64_t bits, uint64_t mode);

uint64_t ferry_half_sum(uint64_t a, uint64_t b, uint64_t mode);

extern const ferry_compute ferry_pack, ferry_unpack;

#endif
