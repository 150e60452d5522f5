/* Which memory a kernel can read and write, found by following addresses through its PTX.
 *
 * It is a guess: it misses a pointer that is packed, encoded, or outside its allocation. A shadow
 * holds it against what a twin of the kernel really writes. */
#ifndef FERRY_PTX_ANALYSIS_EFFECTS_H
#define FERRY_PTX_ANALYSIS_EFFECTS_H

#include "ptx/instruction.h"

/* How many pointers were loaded from memory on the way from a root to an address. */
enum {
    FERRY_DEPTH_DIRECT = 1 << 0, /* none: it is where a parameter points, or a variable itself */
    FERRY_DEPTH_ONE = 1 << 1,
    FERRY_DEPTH_MORE = 1 << 2,
    FERRY_DEPTH_INDIRECT = FERRY_DEPTH_ONE | FERRY_DEPTH_MORE,
    FERRY_DEPTH_ANY = FERRY_DEPTH_DIRECT | FERRY_DEPTH_INDIRECT
};

/* Where addresses start: eight bytes of the parameters, or a variable. */
typedef struct {
    const char *variable; /* the module's own string; NULL for a parameter */
    uint32_t offset;      /* among the parameters */
    bool whole;           /* those bytes are loaded as one value, as a pointer would be */
    bool escapes;         /* the address is itself stored in global memory */
    bool atomic;          /* an atomic instruction works directly on it */
    uint8_t reads;        /* FERRY_DEPTH_* */
    uint8_t writes;
    uint8_t stores[2]; /* FERRY_STORES_*, of direct and of indirect writes */
    uint8_t loads;     /* likewise, of direct reads */
} ferry_ptx_root;

typedef struct {
    ferry_ptx_root *roots; /* only those that are read or written through, or escape; free it */
    size_t root_count;
    bool lost; /* some address or call could not be followed, so the roots are not all */
    bool only_barrier_lost; /* all that was lost is the driver's memory for a grid's barrier */
    bool reads_opaque;      /* it reads through a texture, a surface or a tensor map */
    bool writes_opaque;     /* likewise */
} ferry_ptx_effects;

/* Returns false if the module does not define that kernel. */
bool ferry_ptx_effects_find(const ferry_ptx_module *module, const char *kernel,
                            ferry_ptx_effects *effects);

/* Some global memory, known by whether a root points straight into it. */
typedef struct {
    bool (*has)(const ferry_ptx_root *root, const void *context);
    const void *context;
} ferry_ptx_memory;

/* For each of the kernel's own instructions, whether it is a load that can see neither that memory,
 * nor shared or local memory, where its values may have been put. Free it. */
bool *ferry_ptx_effects_loads_apart(const ferry_ptx_module *module,
                                    const ferry_ptx_function *kernel, ferry_ptx_memory memory);

#endif
