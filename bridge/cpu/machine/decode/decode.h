/* Turning instructions into ops. Each family of instructions is a file with its handlers, the
 * functions that lower instructions to them, and a table of the forms that it accepts.
 *
 * The first error is logged and kept. Later calls do no harm, so a lowering need not test each. */
#ifndef FERRY_CPU_MACHINE_DECODE_DECODE_H
#define FERRY_CPU_MACHINE_DECODE_DECODE_H

#include "cpu/machine/decode/program.h"
#include "ptx/analysis/fusion.h"

#define FERRY_TYPE(kind, bits) ((ferry_ptx_type){kind, bits})

typedef struct ferry_decoder ferry_decoder;

/* A pattern is the opcode's name, then groups of suffixes. An opcode has one suffix from each
 * group, or none if the group ends in ?. Only types must come in the pattern's order. */
typedef struct {
    const char *pattern;
    int operands; /* or FERRY_ANY_OPERANDS */
    void (*lower)(ferry_decoder *decoder);
    const ferry_compute *compute;
} ferry_form;

enum {
    FERRY_ANY_OPERANDS = -1
};

/* Each ends with a NULL pattern. */
extern const ferry_form ferry_integer_forms[], ferry_cpu_float_forms[], ferry_convert_forms[],
    ferry_select_forms[], ferry_access_forms[], ferry_atomic_forms[], ferry_control_forms[],
    ferry_collective_forms[], ferry_barrier_forms[], ferry_cpu_cluster_forms[],
    ferry_texture_forms[], ferry_half_forms[], ferry_async_forms[];

/* All forms in turn, then NULL. */
const ferry_form *ferry_form_at(size_t index);
const ferry_form *ferry_form_find(const ferry_ptx_opcode *opcode);

/* Renumbers the rows of one function's ops, so that values which are never alive together share
 * one. `first` is the index of ops[0] in the program. Gives the size of the frame. */
uint32_t ferry_rows_allocate(ferry_op *ops, size_t count, uint32_t first, uint32_t row_count);

enum {
    FERRY_CONSTANT_CACHE = 1024
};

struct ferry_decoder {
    ferry_cpu_program *program;
    const ferry_machine_module *module;
    ferry_status status;
    bool wide;
    uint64_t *constants;
    uint32_t constant_cache[FERRY_CONSTANT_CACHE];

    uint32_t routine;
    const ferry_module_function *function;
    ferry_ptx_fusion *fusions;
    ferry_row (*factors)[2]; /* of each fused mul, once it is decoded */
    ferry_row carry;         /* rows above this one are temporaries */
    ferry_row last_row;

    const ferry_ptx_instruction *instruction;
    const ferry_ptx_opcode *opcode;
    const ferry_ptx_operand *operands;
    const ferry_form *form;
    ferry_ptx_type type; /* the opcode's last, unless a lowering changes it */
    ferry_row guard;
    bool guard_negated;
};

/* The instruction is well formed but beyond the machine; or it is not well formed. */
void ferry_decode_lacks(ferry_decoder *decoder, const char *what, const char *name);
void ferry_decode_invalid(ferry_decoder *decoder, const char *problem);

bool ferry_decode_has(const ferry_decoder *decoder, const char *suffix);

/* The place in `suffixes` of the first that the opcode has, or `otherwise`. The list ends in NULL.
 */
unsigned ferry_decode_choice(const ferry_decoder *decoder, const char *const *suffixes,
                             unsigned otherwise);

ferry_width ferry_cpu_type_width(ferry_ptx_type type);

ferry_row ferry_decode_constant(ferry_decoder *decoder, uint64_t value);
ferry_row ferry_decode_temporary(ferry_decoder *decoder);

/* A row with an operand's value or, for a variable, its address in its own space. */
ferry_row ferry_decode_value(ferry_decoder *decoder, const ferry_ptx_operand *operand,
                             ferry_ptx_type type);

/* Likewise for the instruction's operand `index`, as its last type, flushed if it says .ftz. */
ferry_row ferry_decode_source(ferry_decoder *decoder, size_t index);

/* The row of a register to write, or a temporary for the sink. */
ferry_row ferry_decode_target(ferry_decoder *decoder, const ferry_ptx_operand *operand);

/* Sets op->out[0] and, for d|p, op->out[1]. */
void ferry_decode_targets(ferry_decoder *decoder, const ferry_ptx_operand *operand, ferry_op *op);

/* The elements of a vector operand, or the operand itself; NULL if there are not `count`. */
const ferry_ptx_operand *ferry_decode_elements(ferry_decoder *decoder,
                                               const ferry_ptx_operand *operand, size_t count);

/* Adds a copy of `op` under the instruction's guard. */
void ferry_decode_emit(ferry_decoder *decoder, ferry_op op);

/* Adds an op that computes into a new temporary, whatever the guard; `op` has its inputs. */
ferry_row ferry_decode_compute(ferry_decoder *decoder, const ferry_compute *compute, ferry_op op);

#define FERRY_APPLY(decoder, compute, type, ...)                                                   \
    ferry_decode_compute(decoder, compute,                                                         \
                         (ferry_op){.width = ferry_cpu_type_width(type), .in = {__VA_ARGS__}})

/* Makes `value` the content of `target`, under the guard. A temporary is used up by this. */
void ferry_decode_assign(ferry_decoder *decoder, ferry_row target, ferry_row value);

/* Likewise for the instruction's first operand. */
void ferry_decode_result(ferry_decoder *decoder, ferry_row value);

/* Lowers "d, a, b, ..." to the form's compute function. */
void ferry_lower_compute(ferry_decoder *decoder);

/* A fused mul keeps its factors, since their registers may change before the add. `second` makes
 * the second one. Returns whether the product itself is needed too. */
bool ferry_decode_keep_factors(ferry_decoder *decoder, const ferry_compute *second);

/* If ptxas fuses this sum, gives the inputs of its fma. Bit 0 of the mode negates the product, and
 * bit 1 the term. */
bool ferry_decode_fused_sum(ferry_decoder *decoder, ferry_op *fma);

/* What a set or setp accepts, a bit for each: less, equal, greater and unordered. */
unsigned ferry_decode_outcomes(const ferry_decoder *decoder);

/* A row with a special register's value; 0 if there is none of that name. */
ferry_row ferry_decode_special(ferry_decoder *decoder, const char *name);

/* What an op with FERRY_ROLE_SHAPE gives a thread of a block, whose frame starts at `stack`. */
uint64_t ferry_special_value(const ferry_op *op, const ferry_machine_launch *launch,
                             const uint32_t block[3], uint32_t thread, uint32_t stack);

/* The lane that a shuffle reads, given its second and third inputs. */
unsigned ferry_shuffle_source(const ferry_op *op, unsigned lane, uint64_t b, uint64_t c,
                              bool *in_range);

/* The names of all of them in turn, then NULL. */
const char *ferry_special_at(size_t index);

/* A row with the local address of `offset` in the function's frame. */
ferry_row ferry_decode_frame_address(ferry_decoder *decoder, uint64_t offset);

/* What runs a function that the device itself provides, such as vprintf; or NULL. */
ferry_execute_function *ferry_service_find(const char *name, size_t *parameter_count);

/* The lowerings of jumps that the decoder adds itself. */
void ferry_decode_jump(ferry_decoder *decoder, uint32_t instruction);
void ferry_lower_return(ferry_decoder *decoder);

#endif
