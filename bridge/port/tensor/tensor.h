/* What the files of ferry_port_tensor_part share. It takes nvcuda::wmma, and inline PTX that is one
 * mma.sync or ldmatrix. Each function that takes a `function` and a node declines as a hook does.
 */
#ifndef FERRY_PORT_TENSOR_TENSOR_H
#define FERRY_PORT_TENSOR_TENSOR_H

#include "port/lower/lower.h"

/* fragments.c */

/* Takes the bodies from WMMA's functions, and makes a fragment's elements its own. */
void ferry_port_tensor_rewrite(ferry_cxx_tree *tree);

/* The Rust type of a fragment; NULL for any other record. */
const char *ferry_port_tensor_type(ferry_port_function *function, const ferry_cxx_decl *record);

/* The name of the function of nvcuda::wmma that `node` calls, or NULL. */
const char *ferry_port_tensor_callee(const ferry_cxx_node *node);

bool ferry_port_tensor_call(ferry_port_function *function, ferry_cxx_node *call);

/* instructions.c */

bool ferry_port_tensor_is_load(const ferry_cxx_node *assembly);
bool ferry_port_tensor_assembly(ferry_port_function *function, ferry_cxx_node *assembly);

/* part.c */

/* What a call or inline PTX does with the matrix that its pointer leads to: FERRY_FLOW_READ or
 * FERRY_FLOW_WRITTEN. 0 if it is no tensor operation. */
unsigned ferry_port_tensor_use(const ferry_cxx_node *node);

/* The slice that starts so many bytes after a pointer, or else the raw pointer to there. The bytes
 * must be whole elements. */
ferry_rs *ferry_port_tensor_memory(ferry_port_function *function, ferry_cxx_node *pointer,
                                   size_t bytes, bool *is_raw);

#endif
