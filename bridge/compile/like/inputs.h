/* Made-up inputs for one thread: its place in the grid, its parameters, and all memory. They depend
 * only on the port's interface and a number, so an original and its port get the same, and so does
 * a later build. Stored choices name operations by their values: a change here is a new version of
 * that format. */
#ifndef FERRY_COMPILE_LIKE_INPUTS_H
#define FERRY_COMPILE_LIKE_INPUTS_H

#include "base/hashmap.h"
#include "kernel/manifest.h"
#include "ptx/module.h"

/* An address is the number of a region, and then this many bits. */
#define FERRY_LIKE_REGION_BITS 44
#define FERRY_LIKE_REGION(number) ((uint64_t)(number) << FERRY_LIKE_REGION_BITS)

enum {
    FERRY_LIKE_PARAMETERS = 1,
    FERRY_LIKE_LOCAL,
    FERRY_LIKE_SHARED,
    FERRY_LIKE_SHARED_BITS = 20 /* of an offset in a shared variable, or in a frame */
};

typedef struct {
    const ferry_kernel *port;
    const ferry_ptx_module *module; /* the port's or the original's */
    const ferry_ptx_function *entry;
    unsigned run;
    ferry_hashmap types;     /* of each region's elements */
    ferry_hashmap variables; /* the address of each that has been asked for */
} ferry_like_inputs;

void ferry_like_inputs_free(ferry_like_inputs *inputs);

/* A word of memory whose type is not known. Its floats are near 1, and so are its halves if the
 * port has buffers of those. */
uint64_t ferry_like_any_word(const ferry_like_inputs *inputs, uint64_t hash);

/* The value of a special register, such as %tid.x. */
uint64_t ferry_like_special(const ferry_like_inputs *inputs, const char *name);

/* Where variable `index` of the module is. A shared one's address is within its region. */
uint64_t ferry_like_variable(ferry_like_inputs *inputs, uint32_t index);

/* The 8 bytes at an aligned address, outside local and shared memory, before any store. */
uint64_t ferry_like_word(ferry_like_inputs *inputs, uint64_t address);

#endif
