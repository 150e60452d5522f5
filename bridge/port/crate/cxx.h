/* What the translator is told for the calls that stay C++. */
#ifndef FERRY_PORT_CRATE_CXX_H
#define FERRY_PORT_CRATE_CXX_H

#include "port/crate/state.h"
#include "program/source/sources.h"

/* Enters --call's names in the state, where they hold for later translations too. Fails if one is
 * of no function in the tree. */
ferry_status ferry_port_cxx_enter_calls(json_t *state, const ferry_strings *names,
                                        const ferry_cxx_tree *tree);

/* The result lives in the arena. */
ferry_port_cxx ferry_port_cxx_describe(const char *crate, const json_t *state,
                                       const ferry_cxx_kernel *kernel, ferry_arena *arena);

#endif
