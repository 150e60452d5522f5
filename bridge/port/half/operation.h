/* What the rewrites of half precision and of complex numbers are made of. Each node that these make
 * takes its place from its first child. */
#ifndef FERRY_PORT_HALF_OPERATION_H
#define FERRY_PORT_HALF_OPERATION_H

#include "port/half/half.h"

/* Names, parted by spaces, and the Rust for all of them. */
typedef const char *const ferry_port_half_row[2];

#define FERRY_PORT_HALF_FIND(table, name) ferry_port_half_find(table, FERRY_COUNT_OF(table), name)
const char *ferry_port_half_find(const ferry_port_half_row *table, size_t count, const char *name);

ferry_cxx_node *ferry_port_half_cast(ferry_cxx_tree *tree, ferry_cxx_cast kind,
                                     const ferry_cxx_type *type, ferry_cxx_node *operand);

/* What an argument for a reference holds. */
ferry_cxx_node *ferry_port_half_value(ferry_cxx_tree *tree, ferry_cxx_node *node);

/* `rust` is an operator, `.method`, or `::function` of the result's type. After a space it may have
 * one more argument: a `Round`, which goes last, or a `Relation`, which goes second. NULL if an
 * operand is. With no operands, it is a `::CONSTANT`. */
ferry_cxx_node *ferry_port_half_operation(ferry_cxx_tree *tree, const char *rust,
                                          const ferry_cxx_type *type,
                                          ferry_cxx_node *const *operands, size_t count);

#define FERRY_PORT_HALF_APPLY(tree, rust, type, ...)                                               \
    ferry_port_half_operation(tree, rust, type, (ferry_cxx_node *[]){__VA_ARGS__},                 \
                              FERRY_COUNT_OF(((ferry_cxx_node *[]){__VA_ARGS__})))

/* A field of a pair. It is an lvalue if the pair is one. */
ferry_cxx_node *ferry_port_half_part(ferry_cxx_tree *tree, ferry_cxx_node *pair, size_t index);

/* A struct of those values. */
ferry_cxx_node *ferry_port_half_list(ferry_cxx_tree *tree, const ferry_cxx_type *type,
                                     ferry_cxx_node *const *values, size_t count);

/* NULL if `value` is. */
ferry_cxx_node *ferry_port_half_assign(ferry_cxx_tree *tree, ferry_cxx_node *target,
                                       ferry_cxx_node *value);

/* For a call of `+=` or its kin, the name of its plain operator. NULL for any other call, and where
 * the target cannot be named twice. */
const char *ferry_port_half_updated_by(const ferry_cxx_node *call);

/* Assigns an operation on the target and a value, which is computed first. NULL if `operation` is.
 */
ferry_cxx_node *ferry_port_half_update(ferry_cxx_tree *tree, ferry_cxx_node *target,
                                       ferry_cxx_node *operation);

/* Each gives what stands for a call, or NULL. */
ferry_cxx_node *ferry_port_half_rewrite_call(ferry_cxx_tree *tree, const ferry_cxx_node *call);
ferry_cxx_node *ferry_port_half_rewrite_limit(ferry_cxx_tree *tree, const ferry_cxx_node *call);
ferry_cxx_node *ferry_port_complex_rewrite_call(ferry_cxx_tree *tree, const ferry_cxx_node *call);

bool ferry_port_half_is_in_headers(const ferry_cxx_decl *function);

/* Gives a complex class the fields `re` and `im`. */
void ferry_port_complex_name_parts(ferry_cxx_decl *record);

#endif
