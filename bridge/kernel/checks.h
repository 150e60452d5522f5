/* Checking the launch of a port, and completing its arguments. */
#ifndef FERRY_KERNEL_CHECKS_H
#define FERRY_KERNEL_CHECKS_H

#include "kernel/entries.h"
#include "kernel/type_check.h"

/* The arguments that the port is launched with: the program's, the length of each #[len(rest)]
 * buffer, and the address of each variable. It needs no initialising. */
typedef struct {
    void *pointers[FERRY_PARAMETER_LIMIT];
    size_t used;
    unsigned char bytes[32768]; /* those that are not the program's own; CUDA allows no more */
} ferry_kernel_arguments;

/* Holds a launch with the original's arguments to the kernel's contract. `variables` are where the
 * kernel's variables lie. On failure adds the cause to `why`; otherwise allocates nothing. */
bool ferry_kernel_checks_pass(const ferry_kernel *kernel, const ferry_checked_launch *launch,
                              const ferry_range *variables, ferry_text *why,
                              ferry_kernel_arguments *arguments);

#endif
