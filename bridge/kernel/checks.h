/* Checking the launch of a port, and completing its arguments. */
#ifndef FERRY_KERNEL_CHECKS_H
#define FERRY_KERNEL_CHECKS_H

#include "kernel/forms.h"
#include "kernel/type_check.h"

/* The arguments that the port is launched with: the program's, the length of each #[len(rest)]
 * buffer, and the address of each variable. It needs no initialising. */
typedef struct {
    void *pointers[FERRY_PARAMETER_LIMIT];
    ferry_kernel_form_launch form; /* for a caller that goes on to launch a tuned form */
    size_t used;
    unsigned char bytes[32768]; /* those that are not the program's own; CUDA allows no more */
} ferry_kernel_arguments;

/* Holds a launch with the original's arguments to the kernel's contract. `variables` are where the
 * kernel's variables lie. On failure adds the cause to `why`; otherwise allocates nothing. */
bool ferry_kernel_checks_pass(const ferry_kernel *kernel, const ferry_checked_launch *launch,
                              const ferry_range *variables, ferry_text *why,
                              ferry_kernel_arguments *arguments);

/* A length takes no more characters than the name and the "::" beside it. */
#define FERRY_VARIABLE_SYMBOL_SIZE (2 * FERRY_MANIFEST_VARIABLE_NAME)

/* hydro::gas is _ZN5hydro3gasE, and a name outside any namespace is its own symbol. */
const char *ferry_variable_symbol(const char *name, char symbol[FERRY_VARIABLE_SYMBOL_SIZE]);

/* Adds where and why a port panicked, and in which thread. */
void ferry_panic_describe(const ferry_manifest *manifest, const ferry_panic_report *report,
                          ferry_text *text);

#endif
