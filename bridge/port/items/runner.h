/* Of a kernel that only runs a lambda, the part that works out the lambda's arguments becomes a
 * function, which all such kernels share.
 *
 *   let id = ...;                      let Some(i) = each_index(range) else { return };
 *   if id >= range.size { return; }    a[i] = x;
 *   let i = range.first + id;
 *   a[i] = x; */
#ifndef FERRY_PORT_ITEMS_RUNNER_H
#define FERRY_PORT_ITEMS_RUNNER_H

#include "port/items/items.h"

typedef struct {
    ferry_rs *statement; /* the call; NULL if the function is no such kernel */
    const char **names;  /* of the lambda's parameters */
    size_t count;
} ferry_port_runner;

/* Before tidying: moves that part out of the lowered body. */
ferry_port_runner ferry_port_runner_split(ferry_port_function *function);

/* After tidying, which decides what is `mut` or unused: binds the call's result. */
void ferry_port_runner_bind(ferry_port_function *function, const ferry_port_runner *runner);

#endif
