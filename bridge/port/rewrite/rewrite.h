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

/* multiples.c. `body` has the locals whose initialisers are looked into, and may be NULL. */

/* The initialiser of the local that `node` reads, if nothing changes that; or NULL. */
ferry_cxx_node *ferry_port_initialiser_of(const ferry_cxx_node *body, const ferry_cxx_node *node);

/* A number of which an integer is sure to be a multiple; 0 if the integer is 0. */
uint64_t ferry_port_divisor(const ferry_cxx_node *body, const ferry_cxx_node *integer);

/* `integer / by`, where that leaves no remainder. It may share nodes with `integer`. */
ferry_cxx_node *ferry_port_divide(ferry_cxx_tree *tree, ferry_cxx_node *integer, uint64_t by);

/* copies.c, after shared_addresses.c. It leaves calls of these functions, whose sizes are in bytes:
 *
 *   ferry::copy(to, from, piece, size)                  from global memory to shared, in one piece
 *   ferry::copy(to, from, piece, size, read)            with zeros for what is not read
 *   ferry::copy(to, from, piece, size, rank, threads)   between any memory, by some threads
 *   ferry::commit(), ferry::wait(pending)
 *   ferry::split(stages, producers)                     an int that stands for such a pipeline
 *   ferry::split::consumer_wait(pipeline), and its three like
 *
 * `piece` is a literal: 4, 8 or 16, or 0 for a copy that is done at once. */
void ferry_port_rewrite_copies(ferry_cxx_tree *tree);

enum {
    FERRY_PORT_COPY_TO,
    FERRY_PORT_COPY_FROM,
    FERRY_PORT_COPY_PIECE,
    FERRY_PORT_COPY_SIZE,
    FERRY_PORT_COPY_READ,
    FERRY_PORT_COPY_RANK = FERRY_PORT_COPY_READ,
    FERRY_PORT_COPY_THREADS
};
bool ferry_port_is_copy(const ferry_cxx_node *node);

/* copy_ptx.c: the statements for inline PTX that only copies, commits and waits; or NULL. */
typedef struct {
    ferry_cxx_tree *tree;
    ferry_cxx_decl *copy, *commit, *wait;
} ferry_port_copier;
ferry_cxx_node *ferry_port_read_copy_ptx(const ferry_port_copier *copier, ferry_cxx_node *assembly);

/* tiles.c */
void ferry_port_rewrite_tiles(ferry_cxx_tree *tree);

/* choices.c */
void ferry_port_rewrite_choices(ferry_cxx_tree *tree);

/* direct_calls.c */
void ferry_port_make_calls_direct(ferry_cxx_tree *tree, ferry_cxx_decl *kernel);

#endif
