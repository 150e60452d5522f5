/* What the files of the abstract run share: flow.c has its state, numbers.c its arithmetic,
 * and the files run_*.c its rules. */
#ifndef FERRY_PORT_FLOW_RUN_H
#define FERRY_PORT_FLOW_RUN_H

#include "port/flow/flow.h"
#include "port/rust/syntax.h"

/* flow.c */

ferry_flow_root *ferry_flow_new_root(ferry_flow *flow, ferry_flow_space space,
                                     const ferry_cxx_decl *decl);

/* Either may be NULL. */
ferry_flow_group *ferry_flow_unite(ferry_flow_group *a, ferry_flow_group *b);

/* Makes raw each pointer in the value. */
void ferry_flow_escape(ferry_flow_value value, const ferry_cxx_node *node, const char *reason);

/* A value of which nothing is known. Its pointers are raw for `reason`, or null if that is NULL. */
ferry_flow_value ferry_flow_unknown(ferry_flow *flow, const ferry_cxx_type *type,
                                    const ferry_cxx_node *node, const char *reason);

/* Forgets the numbers in a value, and in the local that it points to. */
void ferry_flow_forget(ferry_flow *flow, ferry_flow_value *value);

/* The variable in the current frame, which is made if it is new. */
ferry_flow_variable *ferry_flow_declare(ferry_flow *flow, const ferry_cxx_decl *decl,
                                        const ferry_cxx_type *type);

/* Gives a value to a variable, or to a field or a struct that is not in memory. */
void ferry_flow_set(ferry_flow *flow, ferry_flow_variable *variable, ferry_flow_value value,
                    const ferry_cxx_node *node);
void ferry_flow_store(ferry_flow_value *to, ferry_flow_value value, const ferry_cxx_node *node);

/* Notes a use of a pointer, and with `touch` an access at it. */
void ferry_flow_use(ferry_flow_value pointer, unsigned use);
void ferry_flow_touch(ferry_flow *flow, ferry_flow_value pointer, unsigned use,
                      const ferry_cxx_node *node);

/* Notes that a group reaches the current frame by a parameter, or for NULL by a struct or a name.
 */
void ferry_flow_enter(ferry_flow *flow, ferry_flow_group *group, const void *way);

/* For ferry_flow_node_group. `key` is the node, or a closure's field. */
void ferry_flow_remember(ferry_flow *flow, const void *key, ferry_flow_group *group);

/* For ferry_flow_node_field: a pointer of the group is taken from a field. */
void ferry_flow_remember_field(ferry_flow *flow, const ferry_cxx_node *lvalue,
                               ferry_flow_value *field, ferry_flow_group *group);

/* The frame for a call from the current one; NULL for recursion, or one call too many. */
ferry_flow_frame *ferry_flow_open(ferry_flow *flow, const ferry_cxx_node *call);

/* numbers.c */

ferry_atom *ferry_flow_new_atom(ferry_flow *flow, ferry_atom_kind kind);

/* The polynomial, or a new unknown for NULL. */
const ferry_poly *ferry_flow_known(ferry_flow *flow, const ferry_poly *poly);

/* The value of a variable that goes from `start` by `step`, if that takes one of the thread's
 * coordinates round the launch. Otherwise NULL. */
const ferry_poly *ferry_flow_cycle(ferry_flow *flow, const ferry_poly *start,
                                   const ferry_poly *step);

/* The guards, and that `a op b` is as `holds` says. */
const ferry_flow_guard *ferry_flow_guard_by(const ferry_flow_guard *guards, const ferry_poly *a,
                                            ferry_cxx_operator op, const ferry_poly *b, bool holds);

/* run_expression.c */

/* The value of an expression; for an lvalue, a pointer to it. */
ferry_flow_value ferry_flow_evaluate(ferry_flow *flow, const ferry_cxx_node *node);

/* Evaluates a condition, and gives the guards for where it fails and where it holds. */
typedef struct {
    const ferry_flow_guard *when[2];
} ferry_flow_branches;
ferry_flow_branches ferry_flow_test(ferry_flow *flow, const ferry_cxx_node *node);

/* What a variable of this type gets from an initialiser or an argument. */
ferry_flow_value ferry_flow_initial(ferry_flow *flow, const ferry_cxx_type *type,
                                    const ferry_cxx_node *node);

/* run_pointer.c */

#define FERRY_FLOW_IN_MEMORY "a pointer is kept in memory"

/* The value of the lvalue `node`, which `pointer` points to. */
ferry_flow_value ferry_flow_load(ferry_flow *flow, const ferry_cxx_node *node,
                                 ferry_flow_value pointer);

/* A pointer to an array's first element, and one to another type. `node` is the cast. */
ferry_flow_value ferry_flow_decay(ferry_flow_value array, const ferry_cxx_node *node);
ferry_flow_value ferry_flow_reinterpret(ferry_flow *flow, ferry_flow_value pointer,
                                        const ferry_cxx_type *element, const ferry_cxx_node *node);

/* So many of a pointer's elements, in its root's. */
const ferry_poly *ferry_flow_scale(ferry_flow_value pointer, const ferry_poly *by);

/* A pointer, `by` elements further on. */
ferry_flow_value ferry_flow_advance(ferry_flow *flow, ferry_flow_value pointer,
                                    const ferry_poly *by, const ferry_cxx_node *node);

/* A pointer to a field of what `record` points to, and a store through a pointer. */
ferry_flow_value ferry_flow_member(ferry_flow_value record, const ferry_cxx_decl *field);
void ferry_flow_write(ferry_flow *flow, ferry_flow_value pointer, ferry_flow_value value,
                      const ferry_cxx_node *node);

/* A warp's access to a matrix that starts at the pointer, of which no thread owns a part. */
void ferry_flow_touch_matrix(ferry_flow *flow, ferry_flow_value pointer, unsigned use,
                             const ferry_cxx_node *node);

/* run_call.c */

ferry_flow_value ferry_flow_call(ferry_flow *flow, const ferry_cxx_node *node);

/* run_statement.c */

/* Gives whether control can go on to the next statement. */
bool ferry_flow_execute(ferry_flow *flow, const ferry_cxx_node *node);

/* Forgets the numbers that anything in `within` may change. */
void ferry_flow_forget_changed(ferry_flow *flow, const ferry_cxx_node *within);

/* collectives.c: calls of cooperative groups and of CUB. */
bool ferry_flow_is_collective(const ferry_cxx_decl *function);
ferry_flow_value ferry_flow_collective(ferry_flow *flow, const ferry_cxx_node *call,
                                       ferry_flow_value *arguments);

#endif
