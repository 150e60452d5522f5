/* What a demangled C++ type says about the bytes behind it. */
#ifndef FERRY_KERNEL_CPP_TYPE_H
#define FERRY_KERNEL_CPP_TYPE_H

#include "kernel/type.h"

/* Pointers around a number, a CUDA vector, or an array of either. Any other name is opaque, since
 * a symbol does not say whether it is a struct's, a union's or an enum's. */
const ferry_type *ferry_cpp_type_parse(ferry_arena *arena, const char *demangled);

/* The floats of 16 bits, their pairs and the complex numbers of CUDA's libraries are classes, which
 * count as the numbers that they hold. NULL for any other name, or none. */
const ferry_type *ferry_cpp_type_of_library(ferry_arena *arena, const char *name);

/* The size of each part, if that names cuda::std::complex or thrust::complex of floats; else 0. */
unsigned ferry_cpp_type_complex_part(const char *name);

/* Adds the ferry crate's name for such a pair or complex number; false for any other type. */
bool ferry_cpp_type_spell_rust(const ferry_type *type, ferry_text *text);

/* The number behind such a type's pointers, arrays and vectors; NULL if it has none. */
const ferry_type *ferry_cpp_type_scalar(const ferry_type *parsed);

/* Whether C or C++ would not take this identifier for a name. */
bool ferry_cpp_is_reserved(const char *name);

#endif
