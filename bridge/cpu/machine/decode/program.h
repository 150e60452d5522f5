/* A kernel and all that it calls, decoded into ops. An instruction becomes one op or a few.
 *
 * An op works on rows: one 64-bit value for each lane of a warp. A narrower value lies in the low
 * bits, and what lies above it means nothing. A predicate is bit 0. */
#ifndef FERRY_CPU_MACHINE_DECODE_PROGRAM_H
#define FERRY_CPU_MACHINE_DECODE_PROGRAM_H

#include "cpu/machine/module.h"

enum {
    FERRY_LANES = FERRY_MACHINE_WARP,
    FERRY_OP_INPUTS = 5,
    FERRY_OP_OUTPUTS = 4
};

/* Above 0, a row of the function's frame; below, a constant. 0 stands for none: that row of a frame
 * holds where to return to. */
typedef int32_t ferry_row;

typedef struct ferry_op ferry_op;
typedef struct ferry_warp ferry_warp;

/* Fills all lanes of `out`, which may be one of `in`. Lanes that are not running hold anything. */
typedef void ferry_compute_function(const ferry_op *op, uint64_t *out, const uint64_t *const *in);

/* A compute function for any processor, and its twin for those with AVX2 and FMA, if it has one. */
typedef struct {
    ferry_compute_function *plain;
    ferry_compute_function *wide;
    const char *name; /* the prover knows its identities by this */
} ferry_compute;

/* Acts for `lanes`, of which there is at least one. Gives the running path's next op, or NULL if
 * the warp must choose a path again. */
typedef const ferry_op *ferry_execute_function(ferry_warp *warp, const ferry_op *op,
                                               uint32_t lanes);

/* How to read a row as an integer type. */
typedef struct {
    uint64_t mask;
    uint64_t sign; /* the sign bit, or 0 if unsigned */
    uint64_t bits;
} ferry_width;

static inline uint64_t ferry_extend(ferry_width width, uint64_t value)
{
    return ((value & width.mask) ^ width.sign) - width.sign;
}

enum {
    FERRY_OP_APPROXIMATE = 1,
    FERRY_OP_FUSABLE = 2
};

/* What an access or a barrier promises about order. */
enum {
    FERRY_ORDER_STRONG = 1, /* atomic or volatile */
    FERRY_ORDER_RELEASE = 2,
    FERRY_ORDER_BLOCK = 4,  /* only among the threads of a block */
    FERRY_ORDER_ALIGNED = 8 /* all threads must use the same instruction */
};

/* What an op that executes does, for the prover, which runs ops without a warp. */
typedef enum {
    FERRY_ROLE_OTHER,
    FERRY_ROLE_SHAPE, /* it reads what follows from the launch and the thread's place in it */
    FERRY_ROLE_LOAD,
    FERRY_ROLE_STORE,
    FERRY_ROLE_ATOMIC,
    FERRY_ROLE_FENCE,
    FERRY_ROLE_JUMP,
    FERRY_ROLE_CALL,
    FERRY_ROLE_SERVICE,
    FERRY_ROLE_RETURN,
    FERRY_ROLE_EXIT,
    FERRY_ROLE_FAULT,
    FERRY_ROLE_BARRIER,
    FERRY_ROLE_COLLECTIVE
} ferry_role;

struct ferry_op {
    ferry_compute_function *compute; /* one of these two */
    ferry_execute_function *execute;
    ferry_row in[FERRY_OP_INPUTS];
    ferry_row out[FERRY_OP_OUTPUTS];
    ferry_row guard;
    uint32_t guard_flip; /* all ones for @!p */
    uint8_t weight;      /* 1 in one op of each instruction */
    uint8_t flags;       /* FERRY_OP_ */
    uint8_t rounding;    /* the host's mode while it computes */
    uint8_t mode;        /* the handler's own */
    uint8_t space;       /* of an access */
    uint8_t count;       /* of its elements */
    uint8_t order;       /* FERRY_ORDER_ */
    uint8_t role;        /* a ferry_role */
    bool short_address;  /* it is in a 32-bit register */
    bool jumps;
    bool steady;      /* it executes, and its path always goes straight on */
    bool spills;      /* it may write to lanes that are not running */
    bool leaves;      /* no lane that runs it goes on to the next op */
    uint32_t target;  /* a jump's op, or a call's routine */
    uint32_t routine; /* that it is part of */
    ferry_width width;
    uint64_t offset;
    const ferry_ptx_instruction *source;
    const ferry_compute *computes; /* what `compute` is a form of */
};

/* A function within a program. */
typedef struct {
    const ferry_module_function *function;
    uint32_t entry;
    uint32_t rows;
    uint32_t frame_bytes;
} ferry_routine;

typedef struct ferry_cpu_program {
    const ferry_machine_kernel *kernel;
    ferry_cpu_reach reach;
    ferry_routine *routines; /* in the order of reach.functions */
    uint32_t *routine_of;    /* for each function of the module, from 1; or 0 */
    ferry_op *ops;
    size_t op_count;
    uint64_t *constants; /* row -1 is the last */
    size_t constant_count;
    bool checked;
    bool allocates;                     /* it calls malloc */
    struct ferry_finding_key *findings; /* those that --check has seen */
    size_t finding_count;
} ferry_cpu_program;

/* Whether to use the handlers for AVX2 and FMA. */
bool ferry_machine_wide(void);

/* Decodes the kernel, unless that is done. Needs the machine's lock. */
ferry_status ferry_cpu_program_get(const ferry_machine_kernel *kernel, ferry_cpu_program **program);
void ferry_cpu_program_free(ferry_cpu_program *program);

/* Adds "heat.cu:41" or, without line information, "PTX line 97"; and says which. */
bool ferry_cpu_program_describe(const ferry_cpu_program *program, uint32_t routine,
                                const ferry_ptx_instruction *instruction, ferry_text *text);

/* The kernel's name as its source spells it. Free it. */
char *ferry_cpu_program_name(const ferry_cpu_program *program);

#endif
