/* A path: the instructions along one way through a kernel, as straight code in which each value has
 * a register of its own. */
#ifndef FERRY_PTX_FORMS_PATH_H
#define FERRY_PTX_FORMS_PATH_H

#include "ptx/forms/draft.h"

typedef enum {
    FERRY_PTX_ROLE_NONE, /* it cannot be in a path, or has been taken out */
    FERRY_PTX_ROLE_PURE,
    FERRY_PTX_ROLE_TEST,   /* of a condition under which the thread would leave the path */
    FERRY_PTX_ROLE_AHEAD,  /* a load that no store of the path can affect */
    FERRY_PTX_ROLE_ORDERED /* any other access */
} ferry_ptx_role;

typedef struct ferry_ptx_item ferry_ptx_item;

/* What a register of the kernel holds. */
typedef struct {
    const char *name;
    ferry_ptx_item *source; /* NULL if it is as the path found it */
    uint64_t guess;         /* two that differ by a little likely do so in a run too */
} ferry_ptx_value;

struct ferry_ptx_item {
    ferry_ptx_role role;
    const ferry_ptx_opcode *opcode;
    const char *code;
    const char *condition; /* TEST: the predicate that `code` sets */
    ferry_ptx_item **inputs;
    size_t input_count;
    /* A test of one level needs only loads of that level or less, and guards those of the next. */
    unsigned level;
    bool late; /* it needs an ORDERED access */
    bool written;
    uint32_t buffer; /* of an access, as ferry_ptx_draft_buffers has it */

    /* Of an access to one number in global memory, through a register: */
    ferry_ptx_value base;
    int64_t offset;
    const char *datum; /* the register that is loaded or stored; else NULL */
    unsigned datum_bits;
};

typedef struct {
    ferry_ptx_draft *draft;
    ferry_ptx_item **items;
    size_t count;
    ferry_ptx_value *values;
    const char **names;  /* those of the values, for ferry_ptx_draft_copy */
    const char **before; /* the same, but for the instruction that is being added */
    unsigned tested;     /* the highest level of a test so far */
    const uint32_t *buffers;
    ferry_ptx_item **stores;
    size_t store_count;
} ferry_ptx_path;

ferry_ptx_path ferry_ptx_path_open(ferry_ptx_draft *draft, const uint32_t *buffers);

/* Adds an instruction, or a branch that the path takes or not. False if the path must end. */
bool ferry_ptx_path_add(ferry_ptx_path *path, const ferry_ptx_instruction *at, bool taken);

/* Adds an item that has only a role and inputs, some of which may be NULL. */
ferry_ptx_item *ferry_ptx_path_append(ferry_ptx_path *path, ferry_ptx_role role,
                                      ferry_ptx_item *const *inputs, size_t count);

/* Joins accesses to neighbouring addresses, behind a test that they are that and are aligned.
 * Returns whether there were any. */
bool ferry_ptx_path_widen(ferry_ptx_path *path);

/* Adds code that either does all that the path does, with its tests and loads first, or jumps to
 * `otherwise` having changed nothing. Frees the path. */
void ferry_ptx_path_write(ferry_ptx_path *path, const char *otherwise, ferry_text *out);

void ferry_ptx_path_free(ferry_ptx_path *path);

#endif
