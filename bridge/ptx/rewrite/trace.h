/* What a twin adds in order to log each instruction that one of its threads carries out.
 *
 *     add.f64 %fd3, %fd1, %fd2;      add.f64 %fd3, %fd1, %fd2;
 *                                    st.global.v2.u64 [%ferry_cursor], {(which it is), %fd3};
 *                                    (the cursor moves on, in the traced thread)
 *
 * ptxas must still fuse as it did. So none of this branches, and a product's value is not logged.
 */
#ifndef FERRY_PTX_REWRITE_TRACE_H
#define FERRY_PTX_REWRITE_TRACE_H

#include "ptx/module.h"

/* A variable of the twin, to be filled before a launch: the address of a ferry_ptx_trace. */
#define FERRY_PTX_TRACE_PLACE "ferry_shadow_trace"

enum {
    FERRY_PTX_TRACE_STEPS = 1 << 19, /* an entry past these means that some were lost */
    FERRY_PTX_TRACE_ADDRESS = 0xff   /* the `item` of the entry before a store's values */
};

/* One register that an instruction wrote, or one value that it stored. */
typedef struct {
    uint32_t instruction; /* from 1; 0 after the last entry */
    uint32_t function : 24;
    uint32_t item : 8;
    uint64_t bits;
} ferry_ptx_trace_entry;

/* In device memory. Before a launch, zero it and set `thread`. */
typedef struct {
    uint64_t thread;    /* its block's flat index << 10 | its own */
    uint64_t length;    /* in bytes, at the last call or return */
    uint64_t others[4]; /* what all other threads have for a length, and for their one entry */
    ferry_ptx_trace_entry entries[FERRY_PTX_TRACE_STEPS + 2];
} ferry_ptx_trace;

/* What an instruction has an entry for each item of: what it stores, else its result; or NULL. */
const ferry_ptx_operand *ferry_ptx_trace_values(const ferry_ptx_instruction *instruction);

/* Whether an instruction is logged without its value, which follows from its operands. */
bool ferry_ptx_trace_omits(const ferry_ptx_instruction *instruction);

/* Adds the start of a function's body. With `alone`, all other blocks end at once. */
void ferry_ptx_trace_begin(bool alone, ferry_text *out);

/* These two add what goes before and after an instruction. `text` is the module's. `bound` is
 * the operand for which the twin has %ferry_bound, or NULL. */
void ferry_ptx_trace_before(const ferry_ptx_instruction *instruction, ferry_text *out);
void ferry_ptx_trace_after(const char *text, const ferry_ptx_module *module,
                           const ferry_ptx_function *function, uint32_t index,
                           const ferry_ptx_operand *bound, ferry_text *out);

#endif
