/* Comparing a side with the program's memory, piece by piece, on the device. */
#ifndef FERRY_PRELOAD_SHADOW_TALLY_H
#define FERRY_PRELOAD_SHADOW_TALLY_H

#include "preload/shadow/memory/pieces.h"
#include "preload/shadow/memory/workspace.h"

/* What comparing one piece found. The kernels have this layout too. */
typedef struct {
    uint64_t unequal;
    uint64_t failed;
    uint64_t wild; /* of those, not floats or not finite */
    uint64_t new_nans;
    uint64_t shared_nans;
    uint64_t written;    /* by either kernel. No other value is compared. */
    uint64_t changed;    /* of those, in the program's memory */
    uint64_t not_finite; /* of those, on both sides */
    uint64_t unmarked;   /* changed in the program's memory, though no kernel was seen to write */
    uint64_t padding;    /* unequal, and counted only here */
    uint64_t ulps[FERRY_ULP_BUCKETS];
    uint64_t first; /* the complement of the least index that failed */
    uint64_t worst; /* in its low FERRY_INDEX_BITS, an index where the error is about the largest */
    uint64_t worst_ulp;
    double worst_absolute;
    double worst_relative;
    double largest; /* of the first side's values, where the sides are unequal */
} ferry_preload_piece_tally;
#define FERRY_INDEX_BITS 40

static inline double ferry_larger(double a, double b)
{
    return a > b ? a : b;
}

/* Whether OTHER has the program's bytes throughout, and all are finite. It needs no mask, and
 * cannot tell on a sparse workspace. */
bool ferry_preload_tally_is_clean(ferry_workspace *workspace, const ferry_pieces *pieces);

/* Holds a side against the program's memory. Each piece has its own tolerance; NULL asks for
 * identity in all. */
void ferry_preload_tally_compare(ferry_workspace *workspace, const ferry_pieces *pieces,
                                 ferry_side side, const ferry_tolerance *tolerances,
                                 ferry_preload_piece_tally *tallies);

/* Changes each marked value in the program's memory that is no longer what it was before. */
void ferry_preload_tally_perturb(ferry_workspace *workspace, const ferry_pieces *pieces);

/* Gives each marked value of one piece another in the program's memory. With `gently`, an integer
 * changes only in its lowest bits. */
void ferry_preload_tally_poison(ferry_workspace *workspace, const ferry_pieces *pieces,
                                size_t index, bool gently);

#endif
