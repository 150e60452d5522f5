/* Questions about one PTX instruction. */
#ifndef FERRY_PTX_OPCODE_H
#define FERRY_PTX_OPCODE_H

#include "ptx/module.h"

/* Whether one of `names`, which ends with NULL, is the opcode's first dotted part, or any part. */
bool ferry_ptx_opcode_is(const char *opcode, const char *const *names);
bool ferry_ptx_opcode_has(const char *opcode, const char *const *names);
#define FERRY_PTX_IS(opcode, ...)                                                                  \
    ferry_ptx_opcode_is(opcode, (const char *const[]){__VA_ARGS__, NULL})
#define FERRY_PTX_HAS(opcode, ...)                                                                 \
    ferry_ptx_opcode_has(opcode, (const char *const[]){__VA_ARGS__, NULL})

/* "f64" for st.global.f64; "" if it has only one part. */
const char *ferry_ptx_last_part(const char *opcode);

enum {
    FERRY_STORES_F32 = 1 << 0,
    FERRY_STORES_F64 = 1 << 1,
    FERRY_STORES_INTEGERS = 1 << 2,
    FERRY_STORES_BITS = 1 << 3 /* of no stated type */
};

/* Which of those an instruction's type is. */
uint8_t ferry_ptx_store_kind(const char *opcode);

/* The size of the last type that it names; 0 if it names none. */
uint32_t ferry_ptx_type_bytes(const char *opcode);

/* What a load or a store moves at once: that, times the length of its vector. */
uint32_t ferry_ptx_access_bytes(const char *opcode);

/* A float product, sum or difference with no rounding mode, which ptxas is free to fuse. */
bool ferry_ptx_may_fuse(const char *opcode);

/* An operand as a list: its items, or itself. */
const ferry_ptx_operand *ferry_ptx_items(const ferry_ptx_operand *operand, uint32_t *count);

/* The first operand in square brackets, or NULL. */
const ferry_ptx_operand *ferry_ptx_address(const ferry_ptx_instruction *instruction);

/* The operand that takes its results, or NULL. That of a call is not a register. */
const ferry_ptx_operand *ferry_ptx_result(const ferry_ptx_instruction *instruction);

/* What a call names: a function or a register. NULL for any other instruction. */
const ferry_ptx_operand *ferry_ptx_callee(const ferry_ptx_instruction *instruction);

typedef enum {
    FERRY_PTX_WRITES_NOTHING, /* outside shared and local memory */
    FERRY_PTX_WRITES_ADDRESS, /* ferry_ptx_access_bytes at ferry_ptx_address, if that is global */
    FERRY_PTX_WRITES_UNKNOWN  /* it takes an address, and is not known to leave memory alone */
} ferry_ptx_writing;

ferry_ptx_writing ferry_ptx_writes(const ferry_ptx_instruction *instruction);

/* Whether it begins to report a panic or a failed assertion, after which the thread ends. */
bool ferry_ptx_begins_panic(const ferry_ptx_module *module,
                            const ferry_ptx_instruction *instruction);

#endif
