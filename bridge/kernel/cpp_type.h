/* What a demangled C++ type says about the bytes behind it. */
#ifndef FERRY_KERNEL_CPP_TYPE_H
#define FERRY_KERNEL_CPP_TYPE_H

#include "kernel/type.h"

/* Pointers around a number, a CUDA vector, or an array of either. Any other name is opaque, since
 * a symbol does not say whether it is a struct's, a union's or an enum's. */
const ferry_type *ferry_cpp_type_parse(ferry_arena *arena, const char *demangled);

/* The number behind such a type's pointers, arrays and vectors; NULL if it has none. */
const ferry_type *ferry_cpp_type_scalar(const ferry_type *parsed);

/* Whether C or C++ would not take this identifier for a name. */
bool ferry_cpp_is_reserved(const char *name);

#endif
