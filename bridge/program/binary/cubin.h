/* Cubins: a GPU's machine code, in ELF. */
#ifndef FERRY_PROGRAM_BINARY_CUBIN_H
#define FERRY_PROGRAM_BINARY_CUBIN_H

#include "kernel/type_check.h"
#include "program/binary/block_rule.h"

typedef struct {
    const char *symbol;
    ferry_layout layout;
    ferry_block_rule block_rule;
    size_t parameter_base; /* their address in constant memory */
    unsigned registers;
    unsigned stack; /* bytes for each thread, with those of the functions that it calls */
    bool prints;    /* it may call printf */
    bool allocates; /* it may call malloc or free */
    bool nested;    /* device code has its address, as it needs in order to launch it */
} ferry_cubin_kernel;

typedef struct {
    const char *symbol;
    uint64_t size;
    bool constant;
} ferry_cubin_variable;

/* Its symbols point into the bytes that it was read from. */
typedef struct {
    ferry_cubin_kernel *kernels;
    size_t kernel_count;
    ferry_cubin_variable *variables;
    size_t variable_count;
} ferry_cubin;

/* The length that a cubin in memory gives for itself, or 0 if `bytes` begins with something else.
 * Safe on any terminated string. */
size_t ferry_cubin_length(const void *bytes);

/* Returns false if it is damaged. Free the result in any case. */
bool ferry_cubin_read(const void *bytes, size_t length, ferry_cubin *cubin);
void ferry_cubin_free(ferry_cubin *cubin);

/* Adds a kernel's instructions and the constants that it can read. Returns false if it has none. */
bool ferry_cubin_add_code(const void *bytes, size_t length, const char *symbol, ferry_text *code);

/* Shows each instruction with its line of PTX, in order. The cubin must be for sm_70 or later, and
 * compiled with line information. Returns false if it has none. */
typedef void ferry_cubin_visitor(void *context, uint32_t line, const uint64_t words[2]);
bool ferry_cubin_each_instruction(const void *bytes, size_t length, ferry_cubin_visitor *visit,
                                  void *context);

#endif
