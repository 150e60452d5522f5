/* What comparing some of a dataset's elements found. Outcomes merge to the same result in any
 * order, so neither threads nor ranks show in it. */
#ifndef FERRY_DIFF_ENGINE_OUTCOME_H
#define FERRY_DIFF_ENGINE_OUTCOME_H

#include "diff/engine/box.h"
#include "numeric/compare.h"

enum {
    FERRY_DIFF_MAX_SAMPLES = 100000
};

typedef struct {
    uint64_t element;
    uint64_t item; /* within the element, where a field repeats */
    double error;
    char values[2][56]; /* a number's bytes, or anything else as text */
} ferry_diff_sample;

typedef struct {
    const char *text;
    size_t length;
} ferry_diff_span;

/* Keeps two texts as the sample's values. Long ones are shown from near where they part. */
void ferry_diff_sample_quote(ferry_diff_sample *sample, const ferry_diff_span *texts,
                             const char *quote);

/* The best `limit` samples by some order. */
typedef struct {
    ferry_diff_sample *items; /* a heap, with the next to go on top, until sorted */
    size_t count;
    size_t limit;
    bool by_error; /* the largest errors; otherwise the first places */
} ferry_diff_samples;

typedef struct {
    ferry_tally tally;
    uint64_t compared;
    double largest;
    uint64_t low[FERRY_DIFF_MAX_RANK]; /* the box of the failures, if there are any */
    uint64_t high[FERRY_DIFF_MAX_RANK];
    ferry_diff_samples first;
    ferry_diff_samples worst;
} ferry_diff_score;

typedef struct {
    ferry_diff_score *scores; /* one for each field */
    size_t count;
    uint64_t unread; /* elements whose stored bytes were equal */
    ferry_text trouble;
    uint64_t trouble_tile; /* of several troubles, the earliest tile's is kept */
} ferry_diff_outcome;

ferry_diff_outcome ferry_diff_outcome_make(size_t fields, size_t first, size_t worst);
void ferry_diff_outcome_free(ferry_diff_outcome *outcome);

/* Adds `other`, whose counts stand for `times` as many elements. */
void ferry_diff_outcome_merge(ferry_diff_outcome *outcome, const ferry_diff_outcome *other,
                              uint64_t times);

/* For ranks to send each other. Unpacking merges, and returns the end of what it read. */
void ferry_diff_outcome_pack(const ferry_diff_outcome *outcome, ferry_text *bytes);
const char *ferry_diff_outcome_unpack(ferry_diff_outcome *outcome, const char *bytes);

/* Widens the box of failures to hold `point`. */
void ferry_diff_score_include(ferry_diff_score *score, int rank, const uint64_t *point);

static inline bool ferry_diff_sample_precedes(const ferry_diff_sample *a,
                                              const ferry_diff_sample *b, bool by_error)
{
    if (by_error && a->error != b->error) {
        return a->error > b->error;
    }
    return a->element != b->element ? a->element < b->element : a->item < b->item;
}

/* Looks only at the sample's place and error. */
static inline bool ferry_diff_samples_want(const ferry_diff_samples *list,
                                           const ferry_diff_sample *sample)
{
    return list->count < list->limit ||
           (list->count && ferry_diff_sample_precedes(sample, list->items, list->by_error));
}

void ferry_diff_samples_offer(ferry_diff_samples *list, const ferry_diff_sample *sample);
/* Puts the best first. Nothing can be offered afterwards. */
void ferry_diff_samples_sort(ferry_diff_samples *list);

#endif
