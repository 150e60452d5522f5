/* The processor's floating-point mode, inside a program that may have set it: -Ofast flushes
 * subnormals, and others change the rounding or trap exceptions. <fenv.h> would need libm. */
#ifndef FERRY_BASE_SYSTEM_FLOAT_MODE_H
#define FERRY_BASE_SYSTEM_FLOAT_MODE_H

#include <stdint.h>

typedef struct {
    uint64_t control;
    uint64_t status;
} ferry_fenv;

/* Sets IEEE 754's default mode for this thread, and gives the program's. */
ferry_fenv ferry_fenv_enter(void);

/* Puts the program's mode back, with its exception flags as they were. */
void ferry_fenv_leave(const ferry_fenv *programs);

/* The default mode, from here to the end of the block. */
#define FERRY_DEFAULT_FLOAT_MODE                                                                   \
    __attribute__((cleanup(ferry_fenv_leave), unused)) const ferry_fenv programs_float_mode =      \
        ferry_fenv_enter()

#endif
