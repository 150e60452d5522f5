/* The registers and the stack of ports beside their originals', from ptxas and so with no GPU. */
#ifndef FERRY_COMPILE_RESOURCES_H
#define FERRY_COMPILE_RESOURCES_H

#include "kernel/manifest.h"
#include "program/program.h"

typedef struct {
    const ferry_kernel *port;
    const ferry_program_kernel *original;
    ferry_compilation cpp;  /* the newest that the program has; `registers` is 0 if unknown */
    ferry_compilation rust; /* for the same architecture; likewise */
    char *stack_place;      /* "file:line" of the port's use of a local variable; or NULL */
} ferry_resources;

/* Fills in the rest of each, if its `port` and `original` are set. `ptx` is the kernel file. With
 * `only_stack`, a port that has no local variable in memory is not compiled. Nothing is logged:
 * without a ptxas that can compile them, they stay unknown. */
void ferry_resources_measure(const ferry_text *ptx, bool only_stack, ferry_resources *all,
                             size_t count);

/* Adds a phrase with all four numbers, if they are known. */
void ferry_resources_describe(const ferry_resources *resources, ferry_text *text);

/* Warns if the port needs a stack that its original does not. */
void ferry_resources_warn(const ferry_resources *resources);

void ferry_resources_free(ferry_resources *all, size_t count);

#endif
