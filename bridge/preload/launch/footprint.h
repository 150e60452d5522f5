/* The memory that one launch can touch: whole allocations, and variables. */
#ifndef FERRY_PRELOAD_LAUNCH_FOOTPRINT_H
#define FERRY_PRELOAD_LAUNCH_FOOTPRINT_H

#include "preload/launch/call.h"
#include "preload/pair/origin.h"

typedef struct {
    ferry_range range;
    const char *variable; /* its symbol, if it is one */
    bool written;
    bool unplaced;    /* pages that the driver does not know: the device's heap, or the host's */
    bool own;         /* the port's private state, which is not compared */
    uint8_t searched; /* private */
} ferry_region;

/* A way into a region: a variable, or a pointer that lies in the parameters or in device memory. */
typedef struct {
    uint64_t address;
    const char *variable; /* the variable that it is, or that it was reached from; or NULL */
    uint32_t offset;      /* without one: where the pointer that it all began with lies */
    uint64_t place;       /* the address of the pointer, if that lies in device memory; else 0 */
    uint64_t holder;      /* then: the address of the way in that led to it */
    bool hidden;          /* no pointer to it is known: a kernel was only seen to write there */
    bool written;
    uint8_t stores; /* FERRY_STORES_*; 0 if nothing is known */
} ferry_root;

/* Starts as {0}. Its regions do not overlap. */
typedef struct {
    ferry_region *regions;
    size_t region_count;
    ferry_root *roots;
    size_t root_count;
} ferry_footprint;

/* A kernel, as one launch calls it. */
typedef struct {
    const ferry_ptx_effects *effects;
    const ferry_origin *origin;       /* NULL for a port, whose own variables do not count */
    const ferry_signature *signature; /* narrows the search where `effects` are lost */
    const ferry_layout *layout;
    void *const *arguments;
    bool observed; /* its stores will be watched, so a pointer that leads nowhere is no fault */
} ferry_footprint_source;

/* Adds what the kernel can write and, if `reads_too`, what it can read. It reads device memory to
 * follow pointers, so the context must be idle. On failure adds the cause to `why`. */
bool ferry_footprint_add(ferry_footprint *footprint, const ferry_footprint_source *source,
                         bool reads_too, ferry_text *why);

/* Adds a way in, to be written through, with the allocation that it leads to. Returns false if the
 * driver knows none there. */
bool ferry_footprint_add_written(ferry_footprint *footprint, ferry_root root);

/* Regions that it overlaps become one with it. The result lasts until the next is added. */
ferry_region *ferry_footprint_add_region(ferry_footprint *footprint, ferry_region added);

/* The region that holds `address`, or NULL. */
ferry_region *ferry_footprint_find(const ferry_footprint *footprint, uint64_t address);

void ferry_footprint_free(ferry_footprint *footprint);

#endif
