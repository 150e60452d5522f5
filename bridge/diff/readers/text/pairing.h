/* Comparing two texts. pairing.c goes through both and pairs their tokens, and text.c, which is the
 * format, makes findings of that. */
#ifndef FERRY_DIFF_READERS_TEXT_PAIRING_H
#define FERRY_DIFF_READERS_TEXT_PAIRING_H

#include "diff/engine/series.h"
#include "diff/readers/text/layout.h"

enum {
    FERRY_DIFF_TEXT_BATCH = 128
};

/* The `user` of a field. */
typedef struct {
    ferry_diff_series *series; /* NULL if the field is excluded */
    double absolute;           /* its tolerance */
    uint64_t same; /* finite numbers that are equal, and not yet counted in the series */
    bool integers_differ;
    size_t count; /* pairs that wait to be compared together */
    struct {
        double values[2][FERRY_DIFF_TEXT_BATCH];
        ferry_diff_spot spots[FERRY_DIFF_TEXT_BATCH];
    } * batch;
} ferry_diff_text_values;

typedef struct {
    ferry_diff_walk *walk;
    ferry_diff_lines sides[2];
    ferry_diff_layout layout;
    bool surveying;           /* the series are given equal numbers too */
    ferry_diff_series *words; /* all that differs and is in no field */

    /* Of one pass. */
    struct ferry_diff_text_seen {
        uint64_t ignored[2];
        int digits[2];              /* the fewest and the most of any float */
        uint64_t widest;            /* the last column of any number */
        uint64_t overflows;         /* on both sides */
        ferry_diff_spot overflow;   /* the first */
        uint64_t other_line;        /* that of the second file, where words first differ; or 0 */
        bool run_together;          /* those words are numbers that touch */
        ferry_diff_caption caption; /* of those words */
    } seen;
} ferry_diff_pairing;

/* Goes once through all lines, or with `by_rank` through those of each rank in turn. */
ferry_status ferry_diff_pairing_pass(ferry_diff_pairing *pairing, bool by_rank);

#endif
