/* The result of one PTX instruction, for a walk. It is not what a GPU would give. It only has to be
 * the same for two compilations of one formula:
 *
 * - an fma rounds its product, an approximation is exact, and nothing is flushed;
 * - arithmetic takes a fixed number for an infinity or a NaN, so that made-up inputs which mean
 *   nothing to the physics still give values that tell operations apart;
 * - an instruction that is not known here gives a hash of its operands. */
#ifndef FERRY_COMPILE_LIKE_EVALUATE_H
#define FERRY_COMPILE_LIKE_EVALUATE_H

#include "ptx/opcode.h"

enum {
    FERRY_LIKE_SOURCES = 4
};

typedef uint64_t ferry_like_evaluator(const ferry_ptx_opcode *opcode,
                                      const uint64_t sources[FERRY_LIKE_SOURCES]);

ferry_like_evaluator *ferry_like_evaluator_of(const ferry_ptx_opcode *opcode);

/* An integer of this type, extended to 64 bits. */
uint64_t ferry_like_extend(uint64_t bits, ferry_ptx_type type);

/* A width is 64, 32, or one of these. */
enum {
    FERRY_LIKE_F16 = 16,
    FERRY_LIKE_BF16
};

typedef struct {
    const char *type;
    const char *moved;     /* the type of a mov or a selp */
    const char *one, *two; /* as operands of a mov */
    unsigned bits;
    unsigned width; /* of each number. The first of a pair stands for both, but in results. */
    bool is_half;
} ferry_like_format;

/* That of an opcode's last type, or f32's if that is no float. */
const ferry_like_format *ferry_like_format_of(const ferry_ptx_opcode *opcode);

/* A float of that width as arithmetic takes it, and back. */
double ferry_like_real(uint64_t bits, unsigned width);
uint64_t ferry_like_bits(double real, unsigned width);

/* A word that is near 1 as an f64, and in each half as an f32. */
uint64_t ferry_like_any_real(uint64_t hash);

#endif
