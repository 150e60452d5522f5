/* C++ leaves the cast of NaN to an integer undefined. A GPU gives the integer's top bit if either
 * type has 64 bits, and otherwise 0. Rust always gives 0.
 *
 *     cvt.rzi.s32.f64 %r, %d;     =>     cvt.rzi.s32.f64 %r, %d;  if (%d is NaN) %r = 0; */
#ifndef FERRY_PTX_REWRITE_NAN_CASTS_H
#define FERRY_PTX_REWRITE_NAN_CASTS_H

#include "ptx/analysis/survey.h"

/* Adds `text`, from which the survey's module was parsed, to `out`, with the kernel's casts giving
 * 0 for NaN. Adds nothing if they all do so already. */
void ferry_ptx_nan_casts_zero(const ferry_ptx_survey *survey, const ferry_text *text,
                              ferry_text *out);

#endif
