/* Holding a Rust kernel's parameters against a C++ kernel's. */
#ifndef FERRY_KERNEL_TYPE_CHECK_H
#define FERRY_KERNEL_TYPE_CHECK_H

#include "kernel/kernel_file.h"
#include "kernel/signature.h"

/* Where a kernel's parameters lie in its parameter buffer. */
typedef struct {
    size_t offset;
    size_t size;
} ferry_slot;

typedef struct {
    ferry_slot *slots;
    size_t count;
} ferry_layout;

static inline size_t ferry_layout_bytes(const ferry_layout *layout)
{
    const ferry_slot *last = layout->count ? &layout->slots[layout->count - 1] : NULL;
    return last ? last->offset + last->size : 0;
}

/* The parameter that holds the eight bytes at `offset`; the count if none does. */
static inline size_t ferry_layout_find(const ferry_layout *layout, size_t offset)
{
    size_t i = 0;
    while (i < layout->count && (offset < layout->slots[i].offset ||
                                 offset + 8 > layout->slots[i].offset + layout->slots[i].size)) {
        i++;
    }
    return i;
}

/* Starts as {0}. Free both texts. */
typedef struct {
    bool by_type;         /* types were compared, and not only offsets and sizes */
    ferry_text unchecked; /* what could not be compared; empty if nothing */
    ferry_text mismatch;  /* what differs, both signatures, and what to change; empty if they fit */
} ferry_fit;

/* The bytes that a parameter takes in a launch. */
static inline size_t ferry_parameter_size(const ferry_parameter *parameter)
{
    return parameter->passing == FERRY_PASS_VALUE   ? parameter->type->size
           : parameter->passing == FERRY_PASS_SLICE ? 16
                                                    : 8;
}

/* Compares count, offsets and sizes, and then types, as far as both sides tell them. Returns
 * whether the port may be launched in place of the original. */
bool ferry_type_check(const ferry_signature *original, const ferry_layout *original_layout,
                      const ferry_kernel_port *port, const ferry_layout *port_layout,
                      ferry_fit *fit);

#endif
