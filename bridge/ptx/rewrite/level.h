/* Levelling PTX: taking out the ways in which two compilers can round one formula differently. If
 * two kernels agree once both are levelled, that was all that set them apart. */
#ifndef FERRY_PTX_REWRITE_LEVEL_H
#define FERRY_PTX_REWRITE_LEVEL_H

#include "ptx/module.h"

enum {
    FERRY_LEVEL_FUSION = 1 << 0,       /* split each fma, and forbid the driver to make any */
    FERRY_LEVEL_FLUSHING = 1 << 1,     /* keep f32 subnormals */
    FERRY_LEVEL_APPROXIMATION = 1 << 2 /* round f32 quotients and square roots correctly */
};

/* Adds `text` to `levelled`, with the instructions that `levels` concern rewritten. Text that does
 * not parse is added as it is, after an error is logged. */
void ferry_ptx_level(const char *text, size_t length, unsigned levels, ferry_text *levelled);

/* What a kernel's arithmetic shows of how it was compiled. */
typedef struct {
    unsigned levels;            /* those that would change it, or any function that it may call */
    bool unfused;               /* it forbids fusion throughout, as with -fmad=false */
    bool flushed;               /* all its f32 arithmetic flushes, as with --use_fast_math */
    bool narrows;               /* it rounds an f64 to f32 */
    const char *narrowing_file; /* where it first does; NULL without line information */
    uint32_t narrowing_line;
} ferry_ptx_float_traits;

ferry_ptx_float_traits ferry_ptx_float_traits_of(const ferry_ptx_module *module,
                                                 const char *kernel);

/* Gives each sum and product of f16 or bf16 its rounding, so that ptxas fuses none. */
void ferry_ptx_level_halves(ferry_text *text);

#endif
