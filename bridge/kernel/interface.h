/* What a kernel's arguments hold, as far as its C++ signature and its port say. */
#ifndef FERRY_KERNEL_INTERFACE_H
#define FERRY_KERNEL_INTERFACE_H

#include "kernel/type_check.h"

typedef struct {
    /* What the signature says of the whole parameter. */
    unsigned levels;    /* of pointers */
    ferry_type scalar;  /* the number behind them; of size 0 if there is none */
    bool may_be_struct; /* what is behind them, that is */

    /* What the port says of this place in it. */
    bool may_point;                /* false if it takes it for something other than an address */
    const ferry_type *pointee;     /* NULL if unknown */
    const ferry_parameter *buffer; /* the one whose pointer it is, with its length; or NULL */
} ferry_interface_word;

/* What lies `offset` bytes into a parameter. `port` may be NULL; if not, it has that parameter, and
 * its name for the place, such as "cells.rho", is added to `name`, unless that is NULL. */
ferry_interface_word ferry_interface_at(const ferry_signature *signature, const ferry_kernel *port,
                                        size_t parameter, uint64_t offset, ferry_text *name);

typedef struct {
    uint32_t offset; /* among the parameters */
    bool declared;   /* the signature has a pointer there */
    bool integer;    /* it has an integer that is wide enough for one */
    bool flat;       /* it leads to numbers that cannot be further addresses */
} ferry_interface_pointer;

/* The aligned words of the parameters that can be addresses. Free the result. */
ferry_interface_pointer *ferry_interface_pointers(const ferry_signature *signature,
                                                  const ferry_layout *layout, size_t *count);

#endif
