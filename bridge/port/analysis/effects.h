/* What a piece of C++ may change. Each answer errs towards "it may". */
#ifndef FERRY_PORT_ANALYSIS_EFFECTS_H
#define FERRY_PORT_ANALYSIS_EFFECTS_H

#include "program/source/tree.h"

bool ferry_port_is_step(const ferry_cxx_node *node); /* ++ or -- */
bool ferry_port_is_cast(const ferry_cxx_node *node, ferry_cxx_cast cast);
bool ferry_port_is_unary(const ferry_cxx_node *node, ferry_cxx_operator op);
bool ferry_port_is_arithmetic(const ferry_cxx_type *type); /* bools and enums too */

/* A local or a parameter that is no reference. */
bool ferry_port_is_local(const ferry_cxx_decl *variable);

/* The NAME, or the lvalue behind a pointer, of which an lvalue is a field or an element. */
const ferry_cxx_node *ferry_port_whole_object(const ferry_cxx_node *lvalue);

/* How many nodes of that kind there are, which have `decl` unless it is NULL. */
size_t ferry_port_count(const ferry_cxx_node *within, ferry_cxx_kind kind,
                        const ferry_cxx_decl *decl);

/* Whether a function writes anything but its own variables, or synchronises. */
bool ferry_port_function_has_effects(const ferry_cxx_decl *function);

/* Whether a function uses nothing but its arguments: no pointer, device variable or thread index.
 */
bool ferry_port_is_self_contained(const ferry_cxx_decl *function);

/* Whether a pointer, a reference or a lambda that outlives a statement may change the variable. */
bool ferry_port_escapes(const ferry_cxx_node *body, const ferry_cxx_decl *variable);

/* Whether one may even read it. */
bool ferry_port_has_alias(const ferry_cxx_node *body, const ferry_cxx_decl *variable);

/* Whether `expression` has one value throughout `within`, which is part of `body`. */
bool ferry_port_is_invariant(const ferry_cxx_node *body, const ferry_cxx_node *within,
                             const ferry_cxx_node *expression);

/* Whether the value that the variable has after `statement`, a part of `body`, is never read. */
bool ferry_port_is_dead_after(const ferry_cxx_node *body, const ferry_cxx_node *statement,
                              const ferry_cxx_decl *variable);

/* Whether a BREAK or a CONTINUE in `body` belongs to the loop or the switch that has that body. */
bool ferry_port_jumps(const ferry_cxx_node *body, ferry_cxx_kind kind);

#endif
