/* Questions about one PTX instruction. */
#ifndef FERRY_PTX_INSTRUCTION_H
#define FERRY_PTX_INSTRUCTION_H

#include "ptx/module.h"
#include "ptx/symbols.h"

enum {
    FERRY_STORES_F32 = 1 << 0,
    FERRY_STORES_F64 = 1 << 1,
    FERRY_STORES_INTEGERS = 1 << 2,
    FERRY_STORES_BITS = 1 << 3, /* of no stated type */
    /* Halves are stored as integers or bits. These come with those, and say what made the value. */
    FERRY_STORES_F16 = 1 << 4,
    FERRY_STORES_BF16 = 1 << 5,
    FERRY_STORES_COUNTS = 1 << 6 /* arithmetic in integers of 32 bits or more */
};

/* Which of the first four an instruction's type is. */
uint8_t ferry_ptx_store_kind(const ferry_ptx_opcode *opcode);

/* An operand as a list: its items, or itself. */
const ferry_ptx_operand *ferry_ptx_items(const ferry_ptx_operand *operand, uint32_t *count);

/* The first operand in square brackets, or NULL. */
const ferry_ptx_operand *ferry_ptx_address(const ferry_ptx_instruction *instruction);

/* The elements from one row of a wmma.load or a wmma.store to the next; NULL if it gives none. */
const ferry_ptx_operand *ferry_ptx_stride(const ferry_ptx_instruction *instruction);

/* The operand that takes its results, or NULL. That of a call is not a register. */
const ferry_ptx_operand *ferry_ptx_result(const ferry_ptx_instruction *instruction);

/* How many instructions write each register: 0, 1, or 2 for more. Free it. */
uint8_t *ferry_ptx_count_writes(const ferry_ptx_function *function);

/* Where among the parameters an ld.param reads; or UINT64_MAX if that is not fixed. LLVM reaches a
 * struct through a register that has its address. `writes` is from the function above. */
uint64_t ferry_ptx_parameter_place(const ferry_ptx_function *kernel, const uint8_t *writes,
                                   const ferry_ptx_operand *address);

/* What a call names: a function or a register. NULL for any other instruction. */
const ferry_ptx_operand *ferry_ptx_callee(const ferry_ptx_instruction *instruction);

/* The lanes that a shuffle, a vote or the like names as taking part. NULL for any other. */
const ferry_ptx_operand *ferry_ptx_member_mask(const ferry_ptx_instruction *instruction);

typedef enum {
    FERRY_PTX_WRITES_NOTHING, /* outside shared and local memory */
    FERRY_PTX_WRITES_ADDRESS, /* its vector of its type, at ferry_ptx_address */
    FERRY_PTX_WRITES_MATRIX,  /* with the rest of its warp, as ferry_ptx_stored_matrix says */
    FERRY_PTX_WRITES_UNKNOWN  /* it takes an address, and is not known to leave memory alone */
} ferry_ptx_writing;

ferry_ptx_writing ferry_ptx_writes(const ferry_ptx_instruction *instruction);

/* What a wmma.store writes: `count` runs of `width` elements of its type, from its address on. */
typedef struct {
    uint32_t width, count; /* 0 for any other instruction, or a shape that is not known */
} ferry_ptx_matrix;

ferry_ptx_matrix ferry_ptx_stored_matrix(const ferry_ptx_instruction *instruction);

/* Whether it begins to report a panic or a failed assertion, after which the thread ends. */
bool ferry_ptx_begins_panic(const ferry_ptx_module *module,
                            const ferry_ptx_instruction *instruction);

#endif
