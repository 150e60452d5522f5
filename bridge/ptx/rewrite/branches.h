/* Puts an operation on doubles behind a branch, where a select would discard its result.
 *
 *     fma.rn.f64 %t, %a, %b, %c;                 mov.b64 %r, %x;
 *     selp.f64 %r, %x, %t, %p;         =>        @%p bra past;
 *                                                fma.rn.f64 %r, %a, %b, %c;
 *                                              past:
 *
 * ptxas makes one predicated instruction of that, and three of the other. Each sine and cosine has
 * two such places. */
#ifndef FERRY_PTX_REWRITE_BRANCHES_H
#define FERRY_PTX_REWRITE_BRANCHES_H

#include "base/text.h"

/* Whether there was any. */
bool ferry_ptx_write_branches(ferry_text *ptx);

#endif
