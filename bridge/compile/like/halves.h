/* Leaves ptxas no choice of how to round in half precision.
 *
 * The ferry crate writes the instructions that C++ has, whose sums and products name no rounding.
 * ptxas would fuse fewer of them than in C++, since a check ends a basic block, and more again in a
 * repeated launch, which has no checks. */
#ifndef FERRY_COMPILE_LIKE_HALVES_H
#define FERRY_COMPILE_LIKE_HALVES_H

#include "compile/like/like.h"

/* In each kernel that has no choices and is not strict, fuses what ptxas would with no checks. Then
 * gives every other such instruction its rounding. */
ferry_status ferry_like_halves_settle(const ferry_like *like, const ferry_manifest *manifest,
                                      ferry_text *ptx);

#endif
