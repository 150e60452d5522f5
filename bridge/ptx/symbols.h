/* The names that ferry build gives meaning to in PTX. */
#ifndef FERRY_PTX_SYMBOLS_H
#define FERRY_PTX_SYMBOLS_H

/* How the names begin of the variables in global memory that kernels may write. */
#define FERRY_STATIC_PREFIX "static$"

/* A file with panic sites has a global variable of this name, which holds a ferry_panic_control.
 * While that is zero, a panic only traps. */
#define FERRY_PANIC_SYMBOL "ferry_panic"

/* An instruction of ferry's own, with a number, in the probed copy of a port. No driver sees it. */
#define FERRY_PTX_PROBE "ferry.probe"

#endif
