/* A kernel, cut down to its branches and the integers that they depend on. */
#ifndef FERRY_PTX_BOUNDS_PLAN_H
#define FERRY_PTX_BOUNDS_PLAN_H

#include "ptx/bounds/bounds.h"
#include "ptx/bounds/conditions.h"

#define FERRY_PTX_BOUNDS_NONE UINT32_MAX

enum {
    FERRY_PTX_BOUNDS_ALIGNMENT = 16 /* the most that is assumed of any address */
};

/* The first twelve have x, y and z. */
typedef enum {
    FERRY_PTX_SPECIAL_THREAD = 0,
    FERRY_PTX_SPECIAL_BLOCK = 3,
    FERRY_PTX_SPECIAL_BLOCK_SIZE = 6,
    FERRY_PTX_SPECIAL_GRID_SIZE = 9,
    FERRY_PTX_SPECIAL_SHARED_SIZE = 12,
    FERRY_PTX_SPECIAL_LANE,
    FERRY_PTX_SPECIAL_COUNT
} ferry_ptx_special;

typedef struct {
    enum {
        FERRY_PTX_INPUT_ANY,
        FERRY_PTX_INPUT_REGISTER,
        FERRY_PTX_INPUT_CONSTANT,
        FERRY_PTX_INPUT_SPECIAL,
        FERRY_PTX_INPUT_PARAMETER,
        FERRY_PTX_INPUT_ADDRESS /* of a variable */
    } kind;
    bool negated;
    uint32_t index; /* of a register, a special one or a parameter */
    uint64_t value; /* a constant, the offset in a parameter, or the alignment of an address */
} ferry_ptx_input;

/* Sets one register. */
typedef struct {
    const struct ferry_ptx_operation *operation; /* NULL if it may give anything */
    ferry_ptx_word_type type;                    /* of its inputs */
    ferry_ptx_word_type result_type;             /* which is extended to fill the register */
    uint32_t result;
    ferry_ptx_input inputs[3];
} ferry_ptx_bounds_step;

typedef struct {
    ferry_ptx_bounds_step *steps;
    size_t step_count;
    uint32_t *successors; /* leaving out panics and the end */
    size_t successor_count;
    /* The first successor needs this to be true, and the second needs it to be false. */
    ferry_ptx_input guard;
    uint32_t check;     /* the branch that ends it, if that goes to a panic otherwise */
    uint32_t dominator; /* NONE for a block that only a panic reaches */
    uint32_t loop;      /* the header of the innermost one round it */

    /* Of a header. */
    uint32_t outer_loop;
    uint32_t last;     /* the last block of its loop */
    uint32_t *changed; /* the path's registers that the loop sets */
    size_t changed_count;
} ferry_ptx_bounds_block;

/* Registers are numbered anew. Each path has its own values of the first `path_registers`. Any
 * other is set in one place, before all its uses, which are inside the same loops. */
struct ferry_ptx_bounds {
    ferry_ptx_bounds_block *blocks; /* each after all that lead to it, but for back edges */
    size_t block_count;
    uint8_t *register_bits;
    size_t register_count;
    size_t path_registers;
    size_t instruction_count;
    bool *read; /* each byte of the parameters */
    size_t parameter_bytes;
};

/* Whether the block is in the loop of that header. All are in the loop NONE. */
bool ferry_ptx_bounds_is_inside(const ferry_ptx_bounds *bounds, uint32_t block, uint32_t header);

/* Given the successors, finds dominators and loops. False if a loop has two ways in. */
bool ferry_ptx_bounds_find_loops(ferry_ptx_bounds *bounds);
bool ferry_ptx_bounds_dominates(const ferry_ptx_bounds *bounds, uint32_t first, uint32_t second);

/* One of the two is used, by the register's type. */
typedef struct {
    const ferry_ptx_linear *word;
    ferry_ptx_condition condition;
} ferry_ptx_bounds_value;

typedef struct {
    const ferry_ptx_fact *facts;
    ferry_ptx_bounds_value registers[];
} ferry_ptx_bounds_path;

typedef struct {
    const ferry_ptx_bounds *plan;
    const ferry_ptx_launch *launch;
    ferry_ptx_solver solver;
    const ferry_ptx_linear *specials[FERRY_PTX_SPECIAL_COUNT];
    ferry_ptx_bounds_value *registers; /* those that no path has */
} ferry_ptx_bounds_run;

/* Sets the operation and the types. Gives the number of inputs, or 0 for an unknown opcode. */
size_t ferry_ptx_bounds_step_decode(const ferry_ptx_opcode *opcode, ferry_ptx_bounds_step *step);
void ferry_ptx_bounds_step_run(ferry_ptx_bounds_run *run, ferry_ptx_bounds_path *path,
                               const ferry_ptx_bounds_step *step);
ferry_ptx_condition ferry_ptx_input_condition(ferry_ptx_bounds_run *run,
                                              ferry_ptx_bounds_path *path,
                                              const ferry_ptx_input *input);

#endif
