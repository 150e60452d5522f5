/* Makes a port's PTX round as its sites say. Each sum still adds the same two terms, and each
 * quotient divides the same two numbers, whatever the choices are.
 *
 *     mul.rn.f64 %p, %a, %b;           mov.f64 %x, %a; mov.f64 %y, %b; mul.rn.f64 %p, %a, %b;
 *     ...                        =>    ...
 *     add.rn.f64 %s, %p, %c;           fma.rn.f64 %s, %x, %y, %c;
 *
 * The factors follow the product through moves and selects, so it may come from before a loop, or
 * from one arm of a branch. Any other value that reaches the sum does so as itself times 1. ptxas
 * drops the copies, and a product that nothing needs. No line of the text moves. */
#ifndef FERRY_COMPILE_LIKE_REWRITE_H
#define FERRY_COMPILE_LIKE_REWRITE_H

#include "compile/like/sites.h"
#include "ptx/edit.h"

/* `sites` are all those of one function, in order of their instructions. A site whose choice cannot
 * be made along with the others gets a problem. */
void ferry_like_rewrite(const char *text, ferry_like_site **sites, size_t count,
                        ferry_ptx_edits *edits);

/* Makes each f32 operation of a function flush subnormals. */
void ferry_like_flush(const char *text, const ferry_ptx_function *function, ferry_ptx_edits *edits);

#endif
