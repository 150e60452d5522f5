/* A loaded module: one or more PTX texts, with their symbols numbered in one series and linked. */
#ifndef FERRY_CPU_MACHINE_MODULE_H
#define FERRY_CPU_MACHINE_MODULE_H

#include "cpu/machine/machine.h"
#include "ptx/module.h"

/* Where the other state spaces, and functions, lie among generic addresses. No host memory does. */
#define FERRY_WINDOW(space) ((uint64_t)(0x70 + (space)) << 56)
#define FERRY_FUNCTION_ADDRESS(index) (((uint64_t)0x6f << 56) + 16 * (uint64_t)(index))

/* The first shared address, as on the GPU. */
enum {
    FERRY_SHARED_START = 1024
};

typedef struct {
    ferry_ptx_module ptx;
    uint32_t first_function;
    uint32_t first_variable;
} ferry_module_unit;

typedef struct {
    const ferry_module_unit *unit;
    const ferry_ptx_function *ptx;
    uint32_t definition; /* the function that its name leads to; often itself */
    bool address_taken;
} ferry_module_function;

typedef struct {
    ferry_machine_variable public; /* without an address, if it is shared or defined elsewhere */
    const ferry_module_unit *unit;
    const ferry_ptx_variable *ptx;
    uint32_t definition;
} ferry_module_variable;

typedef struct {
    ferry_machine_kernel public; /* first, so that the two convert */
    uint32_t function;
    struct ferry_cpu_program *program; /* once decoded */
} ferry_module_kernel;

struct ferry_machine_module {
    ferry_module_unit *units;
    size_t unit_count;
    ferry_module_function *functions;
    size_t function_count;
    ferry_module_variable *variables;
    size_t variable_count;
    ferry_module_kernel *kernels;
    size_t kernel_count;
    ferry_arena arena;
};

/* The definition that a function or variable operand of `unit` leads to. */
uint32_t ferry_module_resolve(const ferry_machine_module *module, const ferry_module_unit *unit,
                              const ferry_ptx_operand *operand);

typedef struct {
    uint32_t variable;
    uint64_t address;
} ferry_shared_place;

/* What a kernel can come to use. */
typedef struct {
    uint32_t *functions; /* the kernel first */
    size_t function_count;
    ferry_shared_place *shared; /* static variables, in order of address */
    size_t shared_count;
    uint64_t shared_bytes;
    uint64_t dynamic_address; /* of all .extern shared arrays */
} ferry_cpu_reach;

/* Leaves `gap` bytes between shared variables. */
ferry_cpu_reach ferry_module_reach(const ferry_machine_module *module, uint32_t kernel,
                                   uint32_t gap);
void ferry_cpu_reach_free(ferry_cpu_reach *reach);

#endif
