/* Where nvcc's closures differ from Clang's. */
#ifndef FERRY_PROGRAM_SOURCE_CAPTURES_H
#define FERRY_PROGRAM_SOURCE_CAPTURES_H

#include "program/source/tree.h"

/* C++ does not capture a constant whose value alone is used, but nvcc does in a lambda that the
 * host passes to a kernel. Gives each such lambda among the parameters those fields, and its new
 * size. */
void ferry_cxx_capture_constants(ferry_cxx_tree *tree, const ferry_cxx_decl *kernel);

#endif
