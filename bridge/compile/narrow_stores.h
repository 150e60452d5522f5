/* Stores of the low bits of a float.
 *
 *     mul.rn.f64 %x, %a, %b;              mul.rn.f64 %x, %a, %b;
 *     st.global.b32 [%p], %x;     =>      and.b64 %low0, %x, 0xffffffff;
 *                                         st.global.b32 [%p], %low0;
 *
 * PTX says that a store drops the upper bits of a wider register, and LLVM relies on that. But
 * where an instruction on floats sets the register, ptxas 13.0 converts its value to an integer. */
#ifndef FERRY_COMPILE_NARROW_STORES_H
#define FERRY_COMPILE_NARROW_STORES_H

#include "base/text.h"

/* No line moves. */
void ferry_compile_narrow_stores_mask(ferry_text *ptx);

#endif
