/* Atomic operations whose results nobody reads.
 *
 *     atom.global.add.f64 %unused, [%a], %x;     =>     red.global.add.f64 [%a], %x;
 *
 * A thread does not wait for a `red`. ptxas makes this change itself, but not in a kernel that has
 * a fence, and the report of a panic has two. This makes it where those are the only ones. */
#ifndef FERRY_PTX_REWRITE_REDUCTIONS_H
#define FERRY_PTX_REWRITE_REDUCTIONS_H

#include "base/text.h"

/* No line moves. */
void ferry_ptx_write_reductions(ferry_text *ptx);

#endif
