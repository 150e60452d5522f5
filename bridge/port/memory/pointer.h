/* What the files of ferry_port_memory_part share.
 *
 * Safe Rust has no value for a pointer. While it is lowered, a pointer is a slice or a view, which
 * is known by name, and an offset. So nothing is checked until an element is reached:
 *
 *     const double *row = u + j * nx;      let row = (j * nx) as usize;
 *     x = row[i];                          x = u[row + i as usize];
 *
 * An lvalue is lowered as the pointer to it. */
#ifndef FERRY_PORT_MEMORY_POINTER_H
#define FERRY_PORT_MEMORY_POINTER_H

#include "port/lower/lower.h"
#include "port/memory/plan.h"

/* Its nodes may be in use elsewhere, so copy them. */
typedef struct {
    ferry_memory_access access;
    const ferry_cxx_type *element;
    /* A place: the elements, or for `is_single` the one object. For FERRY_MEMORY_RAW, a raw
     * pointer. NULL for a null pointer. */
    ferry_rs *base;
    ferry_rs *offset;             /* an integer of any type, or NULL for 0 */
    size_t steps;                 /* of an owned view */
    const ferry_cxx_type *stored; /* its own elements, which `offset` counts even after a cast */
    ferry_flow_group *group;
    bool is_single;
    bool is_unstable;        /* `base` is a variable that is later given another slice */
    bool is_shared_with_raw; /* `base` lies behind a raw pointer */
    bool has_plain_bools;    /* they are a local's, and no Bools */
} ferry_memory_pointer;

/* What a variable or a root stands for in one function. */
typedef struct {
    const void *subject;
    ferry_memory_pointer pointer;
    ferry_rs *slice, *offset; /* the Rust variables that an assignment sets; either may be NULL */
    bool is_fixed;            /* nothing assigns to it */
} ferry_memory_binding;

/* Of one function. */
typedef struct {
    ferry_flow *flow;
    /* Its own frame, and those of the calls in it so far, whose bodies may be inlined. */
    const ferry_flow_frame **frames;
    size_t frame_count;
    ferry_memory_binding **bindings;
    size_t binding_count;
    ferry_rs *prologue; /* a BLOCK, for the start of the body */
    struct ferry_memory_declared {
        ferry_flow_root *root;
        ferry_rs *parameter;
    } * buffers; /* of a kernel */
    size_t buffer_count;
} ferry_memory_state;

/* part.c. What the analysis has not seen gives NULL. */

ferry_flow_variable *ferry_memory_variable_of(const ferry_port_function *function,
                                              const ferry_cxx_decl *variable);
ferry_flow_group *ferry_memory_group_of(const ferry_port_function *function,
                                        const ferry_cxx_node *node);
const ferry_flow_value *ferry_memory_field_of(const ferry_port_function *function,
                                              const ferry_cxx_node *lvalue);
ferry_memory_binding *ferry_memory_binding_of(const ferry_port_function *function,
                                              const void *subject);
ferry_memory_binding *ferry_memory_bind(ferry_port_function *function, const void *subject,
                                        ferry_memory_pointer pointer);

/* For a variable that is declared again, in a body that is inlined again. */
void ferry_memory_unbind(ferry_port_function *function, const void *subject);

/* Has the kernel translated again with raw pointers, and gives a placeholder. */
ferry_memory_pointer ferry_memory_give_up(ferry_port_function *function, const ferry_cxx_node *node,
                                          const char *reason);

/* forms.c: the Rust for a pointer. */

/* `*name`, for a variable that holds a reference. */
ferry_rs *ferry_memory_behind(const char *name);

/* So many of a pointer's elements, as its offset counts them. */
ferry_rs *ferry_memory_scale(ferry_memory_pointer pointer, ferry_rs *by);

/* `op` is ADD or SUB. */
ferry_memory_pointer ferry_memory_advance(ferry_port_function *function,
                                          ferry_memory_pointer pointer, ferry_cxx_operator op,
                                          ferry_rs *by);

/* The same address, as a pointer to one object, or into a slice. */
ferry_memory_pointer ferry_memory_single(ferry_port_function *function,
                                         ferry_memory_pointer pointer);
ferry_memory_pointer ferry_memory_sliced(ferry_memory_pointer pointer);

/* Likewise, with a slice that starts there. Not for a view. */
ferry_memory_pointer ferry_memory_tail(ferry_memory_pointer pointer);

ferry_memory_pointer ferry_memory_member(ferry_port_function *function, ferry_memory_pointer record,
                                         const ferry_cxx_decl *field);
ferry_memory_pointer ferry_memory_cast(ferry_port_function *function, ferry_memory_pointer pointer,
                                       const ferry_cxx_type *element, bool is_written);

/* The same address, with the access of the variable that takes it, which is a safe one. */
ferry_memory_pointer ferry_memory_convert(ferry_port_function *function,
                                          ferry_memory_pointer pointer, ferry_memory_access access,
                                          const ferry_cxx_node *node);

/* A reference to `base`, and its type. */
ferry_rs *ferry_memory_borrow(ferry_memory_pointer pointer);
const char *ferry_memory_borrowed_type(ferry_port_function *function, ferry_memory_pointer pointer);

/* The offset as a usize. */
ferry_rs *ferry_memory_offset(ferry_memory_pointer pointer);

/* A raw pointer of that C++ type. */
ferry_rs *ferry_memory_raw(ferry_port_function *function, ferry_memory_pointer pointer,
                           const ferry_cxx_type *type);

/* How what it points to is read and written. */
ferry_port_place ferry_memory_place(ferry_port_function *function, ferry_memory_pointer pointer,
                                    bool is_volatile);

/* Turns each `a.set(a.get() + x)` below `node` into `a.update(|old| old + x)`. */
void ferry_memory_join_updates(ferry_rs *node);

/* The `Atomic` that it points to. `scope` is NULL for the device. */
ferry_rs *ferry_memory_atomic(ferry_port_function *function, ferry_memory_pointer pointer,
                              const char *scope);

/* expression.c */

ferry_memory_pointer ferry_memory_lower(ferry_port_function *function, ferry_cxx_node *pointer);
ferry_memory_pointer ferry_memory_locate(ferry_port_function *function, ferry_cxx_node *lvalue);

/* Whether an lvalue lies behind a pointer, or in memory that threads share. */
bool ferry_memory_holds(const ferry_port_function *function, const ferry_cxx_node *lvalue);

/* For a comparison, a difference or a test of pointers; otherwise NULL. */
ferry_rs *ferry_memory_compare(ferry_port_function *function, ferry_cxx_node *node);

/* fields.c: the pointer in a field, or in an element of an array, whose group is a safe one. */
ferry_memory_pointer ferry_memory_load_field(ferry_port_function *function,
                                             const ferry_cxx_node *lvalue,
                                             const ferry_flow_group *group);

/* remote.c: the result of a call for which ferry_flow_is_mapping holds. */
ferry_memory_pointer ferry_memory_map(ferry_port_function *function, ferry_cxx_node *call);

/* variables.c. Each declines as a hook does. */

bool ferry_memory_declare(ferry_port_function *function, ferry_cxx_node *declaration);
bool ferry_memory_parameter(ferry_port_function *function, ferry_cxx_decl *parameter,
                            ferry_cxx_node *argument);

/* Emits an assignment to a pointer, ++ or --. Gives its value if that is `wanted`. */
ferry_memory_pointer ferry_memory_assign(ferry_port_function *function, ferry_cxx_node *node,
                                         bool wanted);

/* buffers.c */

/* The start of a root. A helper gets a parameter for it, named like `hint`. */
ferry_memory_pointer ferry_memory_root(ferry_port_function *function, ferry_flow_root *root,
                                       const char *hint);

/* Adds the kernel's parameter for a root. */
ferry_memory_pointer ferry_memory_buffer(ferry_port_function *function, ferry_flow_root *root,
                                         const char *name);

/* Declares a kernel's own shared variable here. */
void ferry_memory_share(ferry_port_function *function, const ferry_cxx_decl *variable);

/* Gives the kernel's buffers their attributes, once all parameters have names. */
void ferry_memory_describe_buffers(ferry_port_function *function);

/* atomics.c, builtins.c, copies.c. Each gives NULL for a node that is not its own. */

ferry_rs *ferry_memory_intrinsic(ferry_port_function *function, ferry_cxx_node *call);
ferry_rs *ferry_memory_copy(ferry_port_function *function, ferry_cxx_node *call);
ferry_rs *ferry_memory_builtin(ferry_port_function *function, ferry_cxx_node *node);

/* races.c */

void ferry_memory_report_races(ferry_port_function *function, ferry_flow *flow);

#endif
