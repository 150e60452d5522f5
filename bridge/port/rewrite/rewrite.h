/* Rewrites of the C++ tree before it is lowered. Each keeps the meaning, and may be done again. */
#ifndef FERRY_PORT_REWRITE_REWRITE_H
#define FERRY_PORT_REWRITE_REWRITE_H

#include "program/source/tree.h"

/* The closure among a kernel's parameters, or NULL. */
const ferry_cxx_decl *ferry_port_closure_of(const ferry_cxx_decl *kernel);

/* The call operator of a closure, or the first instance of a generic one; or NULL. */
const ferry_cxx_decl *ferry_port_call_operator(const ferry_cxx_tree *tree,
                                               const ferry_cxx_decl *closure);

/* functors.c */
void ferry_port_merge_functor(ferry_cxx_tree *tree, ferry_cxx_decl *kernel);

/* puns.c. Afterwards a BITS cast of a number takes its value. */
void ferry_port_rewrite_puns(ferry_cxx_tree *tree);

/* addresses.c */
void ferry_port_rewrite_addresses(ferry_cxx_tree *tree);

/* shared_addresses.c. Afterwards an operand "r" of inline PTX may be a pointer, which stands for
 * its address in shared memory. */
void ferry_port_rewrite_shared_addresses(ferry_cxx_tree *tree);

/* Whether it is a call of __cvta_generic_to_shared. */
bool ferry_port_is_shared_address(const ferry_cxx_node *node);

/* choices.c */
void ferry_port_rewrite_choices(ferry_cxx_tree *tree);

/* direct_calls.c */
void ferry_port_make_calls_direct(ferry_cxx_tree *tree, ferry_cxx_decl *kernel);

#endif
