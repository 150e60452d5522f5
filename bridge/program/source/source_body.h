/* Reading one kernel, or one lambda, in a parsed source. */
#ifndef FERRY_PROGRAM_SOURCE_SOURCE_BODY_H
#define FERRY_PROGRAM_SOURCE_SOURCE_BODY_H

#include "program/declaration.h"
#include "program/source/clang.h"

/* Its name with its namespaces and classes. */
const char *ferry_source_qualify(ferry_arena *arena, cx_cursor declaration);

/* Adds the types of a function's or a lambda's parameters, without a const on themselves. */
size_t ferry_source_parameter_types(cx_cursor function, ferry_strings *types);

/* `name` ends as in "{lambda(int)#2}", which is the second with those parameters. */
bool ferry_source_find_lambda(cx_cursor function, const char *name, cx_cursor *lambda);

/* These add the names, types, text and constants that they find. */
void ferry_source_take_kernel(void *unit, cx_cursor kernel, ferry_declaration *declaration);
void ferry_source_take_lambda(void *unit, cx_cursor lambda, ferry_declaration *declaration);

#endif
