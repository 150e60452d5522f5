/* The launch checks of the safe track: what the compiler assumed and only a launch can confirm. */
#ifndef FERRY_KERNEL_CHECKS_H
#define FERRY_KERNEL_CHECKS_H

#include "kernel/type_check.h"
#include "ptx/outline.h"

typedef struct {
    uint64_t start;
    uint64_t size;
} ferry_range;

/* The bytes that both have. Its size is 0 if there are none. */
static inline ferry_range ferry_range_intersect(ferry_range a, ferry_range b)
{
    uint64_t start = a.start > b.start ? a.start : b.start;
    uint64_t end = a.start + a.size < b.start + b.size ? a.start + a.size : b.start + b.size;
    return (ferry_range){start, end > start ? end - start : 0};
}

/* Finds the allocation that holds `address`. */
typedef bool ferry_allocation_finder(void *context, uint64_t address, ferry_range *allocation);

typedef struct {
    unsigned grid[3];
    unsigned block[3];
    void *const *arguments; /* one pointer for each of the original's parameters */
    ferry_allocation_finder *find;
    void *context;
    bool (*alias)(ferry_range a, ferry_range b); /* as ferry_mappings_alias; may be NULL */
    const ferry_range *variables;                /* where each of the kernel's variables lies */
} ferry_checked_launch;

/* The arguments that the port is launched with: the program's, the length of each #[len(rest)]
 * buffer, and the address of each variable. It needs no initialising. */
typedef struct {
    void *pointers[FERRY_PARAMETER_LIMIT];
    size_t used;
    unsigned char bytes[32768]; /* those that are not the program's own; CUDA allows no more */
} ferry_port_arguments;

/* Checks the shapes of grid and block, the kernel's conditions, and each buffer's extent, alignment
 * and overlap. On failure adds the cause to `why`; otherwise allocates nothing. */
bool ferry_checks_pass(const ferry_kernel *kernel, const ferry_checked_launch *launch,
                       ferry_text *why, ferry_port_arguments *arguments);

#endif
