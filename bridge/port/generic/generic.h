/* Makes one generic function of a template's instances, whose translations differ only in types.
 *
 *   fn first_u8(a: &[u8]) -> i32 { a[0] as i32 }      fn first<T: ferry::Integer>(a: &[T]) -> i32 {
 *   fn first_i32(a: &[i32]) -> i32 { a[0] }               a[0].cast::<i32>() }
 *
 * The instances' trees are read side by side, and each list of types that differ becomes a generic
 * parameter. So with an instance's types the result is that instance's own translation again. */
#ifndef FERRY_PORT_GENERIC_GENERIC_H
#define FERRY_PORT_GENERIC_GENERIC_H

#include "port/items/items.h"

typedef struct {
    const ferry_cxx_decl *source;
    ferry_rs *function;
    const char *arguments; /* the generic ones, or NULL */
} ferry_generic_instance;

/* Gives each set of instances that can be one the same new function, and their arguments. The items
 * from `first_item` on must be theirs alone: those that become generic are discarded. With
 * `needs_all` it does so only if there is one set. Says whether it did anything. */
bool ferry_generic_unify(ferry_port_function *context, ferry_generic_instance *instances,
                         size_t count, size_t first_item, bool needs_all);

#endif
