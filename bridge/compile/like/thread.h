/* The registers and the memory of the one thread that a walk follows, with a way to take back what
 * it has done. */
#ifndef FERRY_COMPILE_LIKE_THREAD_H
#define FERRY_COMPILE_LIKE_THREAD_H

#include "compile/like/code.h"
#include "compile/like/inputs.h"

typedef struct {
    uint64_t bits;
    uint32_t product; /* the instruction of this function whose result it is, from 1; or 0 */
    float factor;     /* the larger of that product's two, without its sign */
    bool inexact;     /* that product was rounded */
    bool varies;      /* it depends on the inputs */
} ferry_like_value;

/* Starts as {inputs}. */
typedef struct {
    ferry_like_inputs *inputs;
    ferry_hashmap memory;
    ferry_arena registers;
    bool journals; /* changes are noted, so that they can be taken back */
    struct ferry_like_change *journal;
    size_t journal_count;
} ferry_like_thread;

typedef struct {
    const ferry_like_function *function;
    ferry_like_value *registers;
    uint64_t base; /* of its frame, in local memory */
} ferry_like_frame;

ferry_like_value ferry_like_read(ferry_like_thread *thread, const ferry_like_frame *frame,
                                 const ferry_ptx_operand *operand, ferry_ptx_type type);

/* Carries out instruction `index`, unless it jumps, calls or ends. It ignores the guard. */
void ferry_like_execute(ferry_like_thread *thread, const ferry_like_frame *frame, uint32_t index);

/* Copies an argument or a result, within local memory. */
void ferry_like_copy(ferry_like_thread *thread, uint64_t to, uint64_t from, uint32_t size);

/* Takes back all changes but the first `kept`. */
void ferry_like_undo(ferry_like_thread *thread, size_t kept);

void ferry_like_thread_free(ferry_like_thread *thread);

#endif
