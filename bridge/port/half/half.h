/* CUDA's floats of 16 bits and its complex numbers, which are types of the ferry crate. */
#ifndef FERRY_PORT_HALF_HALF_H
#define FERRY_PORT_HALF_HALF_H

#include "port/lower/lower.h"

/* The Rust name of such a record, or NULL for any other. */
const char *ferry_port_half_name(const ferry_cxx_decl *record);
const char *ferry_port_complex_name(const ferry_cxx_decl *record);

/* A struct's literal; or for such a record, whose fields are private, the call that makes it. */
ferry_rs *ferry_port_half_literal(const ferry_cxx_decl *record, ferry_rs *literal);

/* Replaces each call of their functions, methods and operators in the tree by assignments and
 * operations, which take values and have no body. */
void ferry_port_half_rewrite(ferry_cxx_tree *tree);

bool ferry_port_half_is_operation(const ferry_cxx_decl *function);
ferry_rs *ferry_port_half_lower(ferry_port_function *function, ferry_cxx_node *operation);

#endif
