/* The integers in registers. A word of some bits is a linear expression that equals it modulo
 * 2^bits, so sums and multiples are exact even where they overflow. Any other operation needs the
 * word's number: the signed or unsigned integer that it stands for. */
#ifndef FERRY_PTX_BOUNDS_WORDS_H
#define FERRY_PTX_BOUNDS_WORDS_H

#include "ptx/bounds/linear.h"

typedef struct {
    uint8_t bits;
    bool is_signed;
} ferry_ptx_word_type;

ferry_ptx_interval ferry_ptx_word_limits(ferry_ptx_word_type type);

/* The same word, with the constant and the factors that are nearest to 0. */
const ferry_ptx_linear *ferry_ptx_word_reduce(ferry_ptx_solver *solver, const ferry_ptx_linear *a,
                                              unsigned bits);

/* NULL unless one expression is the number of all the word's values. */
const ferry_ptx_linear *ferry_ptx_word_exact_number(ferry_ptx_solver *solver,
                                                    const ferry_ptx_fact *facts,
                                                    const ferry_ptx_linear *a,
                                                    ferry_ptx_word_type type);

/* That, or else a new unknown. */
const ferry_ptx_linear *ferry_ptx_word_number(ferry_ptx_solver *solver, const ferry_ptx_fact *facts,
                                              const ferry_ptx_linear *a, ferry_ptx_word_type type);

/* These take numbers, and may give NULL. A quotient is rounded down, and the divisor is positive.
 * The high part is the product without its lowest `bits`. */
const ferry_ptx_linear *ferry_ptx_word_multiply(ferry_ptx_solver *solver,
                                                const ferry_ptx_fact *facts,
                                                const ferry_ptx_linear *a,
                                                const ferry_ptx_linear *b);
const ferry_ptx_linear *ferry_ptx_word_high_part(ferry_ptx_solver *solver,
                                                 const ferry_ptx_fact *facts,
                                                 const ferry_ptx_linear *a,
                                                 ferry_ptx_wide multiplier, unsigned bits);
const ferry_ptx_linear *ferry_ptx_word_divide(ferry_ptx_solver *solver, const ferry_ptx_fact *facts,
                                              const ferry_ptx_linear *a, ferry_ptx_wide divisor);

/* These take words, and may give NULL. */
const ferry_ptx_linear *ferry_ptx_word_and(ferry_ptx_solver *solver, const ferry_ptx_fact *facts,
                                           const ferry_ptx_linear *a, const ferry_ptx_linear *b,
                                           unsigned bits);
const ferry_ptx_linear *ferry_ptx_word_or(ferry_ptx_solver *solver, const ferry_ptx_fact *facts,
                                          const ferry_ptx_linear *a, const ferry_ptx_linear *b,
                                          unsigned bits, bool exclusive);

/* What is `values[k]` on the path of `paths[k]`, once the two have joined. It adds to `facts`,
 * which are those of the joined path. */
const ferry_ptx_linear *ferry_ptx_word_join(ferry_ptx_solver *solver,
                                            const ferry_ptx_fact *const paths[2],
                                            const ferry_ptx_linear *const values[2],
                                            const ferry_ptx_fact **facts);

#endif
