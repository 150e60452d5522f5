#include "diff/engine/outcome.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

ferry_diff_outcome ferry_diff_outcome_make(size_t fields, size_t first, size_t worst)
{
    ferry_diff_outcome outcome = {.scores = ferry_alloc(fields + 1, sizeof *outcome.scores),
                                  .count = fields};
    for (size_t i = 0; i < fields; i++) {
        outcome.scores[i].first.limit = first;
        outcome.scores[i].worst = (ferry_diff_samples){.limit = worst, .by_error = true};
        memset(outcome.scores[i].low, 0xff, sizeof outcome.scores[i].low);
    }
    return outcome;
}

void ferry_diff_outcome_free(ferry_diff_outcome *outcome)
{
    for (size_t i = 0; i < outcome->count; i++) {
        free(outcome->scores[i].first.items);
        free(outcome->scores[i].worst.items);
    }
    free(outcome->scores);
    free(outcome->trouble.data);
    *outcome = (ferry_diff_outcome){0};
}

void ferry_diff_sample_quote(ferry_diff_sample *sample, const ferry_diff_span *texts,
                             const char *quote)
{
    enum {
        SHOWN = 44
    };
    size_t common = 0;
    while (common < texts[0].length && common < texts[1].length &&
           texts[0].text[common] == texts[1].text[common]) {
        common++;
    }
    size_t from = common > SHOWN - 8 ? common - SHOWN / 2 : 0;
    for (int side = 0; side < 2; side++) {
        char shown[SHOWN + 1] = "";
        size_t length = texts[side].length - from;
        for (size_t i = 0; i < length && i < SHOWN; i++) {
            shown[i] = texts[side].text[from + i] ? texts[side].text[from + i] : '?';
        }
        snprintf(sample->values[side], sizeof sample->values[side], "%.1s%s%s%s%.1s", quote,
                 from ? "..." : "", shown, length > SHOWN ? "..." : "", quote);
    }
}

/* Puts `sample` in the heap of `count`, whose top is vacant. */
static void sink(ferry_diff_samples *list, size_t count, const ferry_diff_sample *sample)
{
    ferry_diff_sample *items = list->items;
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count &&
                 ferry_diff_sample_precedes(&items[child], &items[child + 1], list->by_error);
        if (!ferry_diff_sample_precedes(sample, &items[child], list->by_error)) {
            break;
        }
        items[at] = items[child];
    }
    items[at] = *sample;
}

void ferry_diff_samples_offer(ferry_diff_samples *list, const ferry_diff_sample *sample)
{
    if (!ferry_diff_samples_want(list, sample)) {
        return;
    }
    if (list->count == list->limit) {
        sink(list, list->count, sample);
        return;
    }
    size_t at = list->count;
    (void)FERRY_APPEND(list->items, list->count);
    for (; at && ferry_diff_sample_precedes(&list->items[(at - 1) / 2], sample, list->by_error);
         at = (at - 1) / 2) {
        list->items[at] = list->items[(at - 1) / 2];
    }
    list->items[at] = *sample;
}

void ferry_diff_samples_sort(ferry_diff_samples *list)
{
    for (size_t left = list->count; left > 1; left--) {
        ferry_diff_sample last = list->items[left - 1];
        list->items[left - 1] = list->items[0];
        sink(list, left - 1, &last);
    }
}

void ferry_diff_score_include(ferry_diff_score *score, int rank, const uint64_t *point)
{
    for (int d = 0; d < rank; d++) {
        score->low[d] = point[d] < score->low[d] ? point[d] : score->low[d];
        score->high[d] = point[d] > score->high[d] ? point[d] : score->high[d];
    }
}

/* The samples may be unaligned. */
static const char *offer_all(ferry_diff_samples *list, const void *samples, size_t count)
{
    const char *at = samples;
    for (size_t i = 0; i < count; i++, at += sizeof(ferry_diff_sample)) {
        ferry_diff_sample sample;
        ferry_diff_samples_offer(list, memcpy(&sample, at, sizeof sample));
    }
    return at;
}

static void merge_counts(ferry_diff_score *score, const ferry_diff_score *other, uint64_t times)
{
    ferry_tally_merge(&score->tally, &other->tally, times);
    ferry_count_add(&score->compared, other->compared, times);
    score->largest = fmax(score->largest, other->largest);
    if (other->tally.failed) {
        ferry_diff_score_include(score, FERRY_DIFF_MAX_RANK, other->low);
        ferry_diff_score_include(score, FERRY_DIFF_MAX_RANK, other->high);
    }
}

static void merge_trouble(ferry_diff_outcome *outcome, const char *text, size_t length,
                          uint64_t tile)
{
    if (length && (!outcome->trouble.length || tile < outcome->trouble_tile)) {
        outcome->trouble.length = 0;
        ferry_text_append(&outcome->trouble, text, length);
        outcome->trouble_tile = tile;
    }
}

void ferry_diff_outcome_merge(ferry_diff_outcome *outcome, const ferry_diff_outcome *other,
                              uint64_t times)
{
    outcome->unread += other->unread;
    merge_trouble(outcome, other->trouble.data, other->trouble.length, other->trouble_tile);
    for (size_t i = 0; i < outcome->count; i++) {
        const ferry_diff_score *score = &other->scores[i];
        merge_counts(&outcome->scores[i], score, times);
        offer_all(&outcome->scores[i].first, score->first.items, score->first.count);
        offer_all(&outcome->scores[i].worst, score->worst.items, score->worst.count);
    }
}

static void pack_samples(const ferry_diff_samples *list, ferry_text *bytes)
{
    if (list->count) {
        ferry_text_append(bytes, (const char *)list->items, list->count * sizeof *list->items);
    }
}

void ferry_diff_outcome_pack(const ferry_diff_outcome *outcome, ferry_text *bytes)
{
    ferry_text_append(bytes, (const char *)outcome, sizeof *outcome);
    ferry_text_add(bytes, ferry_text_view(&outcome->trouble));
    for (size_t i = 0; i < outcome->count; i++) {
        ferry_text_append(bytes, (const char *)&outcome->scores[i], sizeof outcome->scores[i]);
        pack_samples(&outcome->scores[i].first, bytes);
        pack_samples(&outcome->scores[i].worst, bytes);
    }
}

const char *ferry_diff_outcome_unpack(ferry_diff_outcome *outcome, const char *bytes)
{
    ferry_diff_outcome other;
    memcpy(&other, bytes, sizeof other);
    bytes += sizeof other;
    outcome->unread += other.unread;
    merge_trouble(outcome, bytes, other.trouble.length, other.trouble_tile);
    bytes += other.trouble.length;
    for (size_t i = 0; i < outcome->count; i++) {
        ferry_diff_score score;
        memcpy(&score, bytes, sizeof score);
        merge_counts(&outcome->scores[i], &score, 1);
        bytes = offer_all(&outcome->scores[i].first, bytes + sizeof score, score.first.count);
        bytes = offer_all(&outcome->scores[i].worst, bytes, score.worst.count);
    }
    return bytes;
}
