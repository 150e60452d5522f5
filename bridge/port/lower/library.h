/* The functions of CUDA and of the C and C++ libraries that compute values, and printf. */
#ifndef FERRY_PORT_LOWER_LIBRARY_H
#define FERRY_PORT_LOWER_LIBRARY_H

#include "port/lower/lower.h"

/* Whether it is known, and changes nothing. */
bool ferry_port_library_is_pure(const ferry_cxx_decl *function);

/* Whether the tables take the call: it has no body, or the body is one that Rust has a form for. */
bool ferry_port_is_library_call(const ferry_cxx_node *call);

/* Lowers such a CALL; NULL if it has no value. */
ferry_rs *ferry_port_library_call(ferry_port_function *function, ferry_cxx_node *call);

/* Whether the prelude must be in scope for a method of that name. */
bool ferry_port_library_has_method(const char *name);

/* printf and inline PTX. */
ferry_rs *ferry_port_printf(ferry_port_function *function, ferry_cxx_node *call);
void ferry_port_assembly(ferry_port_function *function, ferry_cxx_node *node);

/* The array that a STRING is. */
ferry_rs *ferry_port_string(ferry_port_function *function, const ferry_cxx_node *node);

/* For a call that reads the clock; otherwise NULL. */
ferry_rs *ferry_port_timer(ferry_port_function *function, ferry_cxx_node *call, const char *name);

/* A Rust string literal. */
const char *ferry_port_quote(const char *text);

#endif
