/* A twin is a copy of one kernel, in a module of its own, that tells ferry what the kernel does. It
 * works on the kernel's own variables, and logs what it would print.
 *
 *     st.global.f64 [%rd4+8], %fd1;      call ferry_shadow_mark, (watch, %rd4 + 8, 8 bytes of f64);
 *                                        st.global.f64 [%rd4+8], %fd1;
 *     mov.u64 %rd2, counter;             mov.u64 %rd2, (its address, from the table);
 *     call vprintf, (format, values);    call ferry_shadow_print, (watch, format, values);
 *
 * The functions that it calls are kernels of kernels/ferry-shadow, which are copied in. */
#ifndef FERRY_PTX_REWRITE_TWIN_H
#define FERRY_PTX_REWRITE_TWIN_H

#include "ptx/analysis/survey.h"

/* A variable of the twin, to be filled before a launch: the address of the watch, and then that of
 * each of the survey's variables. Only those in global memory are read. */
#define FERRY_PTX_TWIN_TABLE "ferry_shadow_table"

/* A lane that is not in the member mask of its own warp instruction counts as a stray store to this
 * address. A GPU may let that pass in one compilation of a kernel, and fault in another. */
#define FERRY_PTX_TWIN_NOT_A_MEMBER UINT64_C(0x0fffffffffffffff)

/* Likewise for a wmma.store that might write anywhere; see ptx/rewrite/matrix.h. */
#define FERRY_PTX_TWIN_UNDEFINED_MATRIX UINT64_C(0x0ffffffffffffffe)

typedef enum {
    FERRY_PTX_TWIN_QUIET,   /* its stores are left alone */
    FERRY_PTX_TWIN_WATCHED, /* it marks each store, and ends the thread at one that is astray */
    FERRY_PTX_TWIN_DRY      /* it marks, and touches no memory. The kernel must be oblivious. */
} ferry_ptx_twin_kind;

typedef struct {
    ferry_ptx_twin_kind kind;
    const char *name; /* of its entry */
    const ferry_ptx_survey *survey;
    const char *text; /* that the survey's module was parsed from */
    const ferry_ptx_module *tools;
    const char *tools_text;
    bool own_variables; /* it has copies of the kernel's, as they start, and needs no addresses */
    bool traces;        /* one thread, as ptx/rewrite/trace.h has it */
} ferry_ptx_twin_request;

/* Whether a twin works on the kernel's own variable. It has copies of the compiler's constant
 * tables, which a linker may have renamed. */
bool ferry_ptx_twin_binds(const ferry_ptx_variable *variable);

/* The survey must have found no obstacle. */
void ferry_ptx_twin_write(const ferry_ptx_twin_request *request, ferry_text *twin);

#endif
