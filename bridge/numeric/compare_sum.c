/* Sums and tallies that come out the same however the work was divided. */
#include "base/status.h"
#include "numeric/compare.h"

#include <float.h>
#include <math.h>

enum {
    DIGITS = FERRY_COUNT_OF(((ferry_sum *)0)->digits),
    UNIT_PLACE = 1024 /* of the digit that holds 2^0, which keeps every place above 0 */
};

void ferry_sum_merge(ferry_sum *sum, const ferry_sum *other)
{
    ferry_sum higher = sum->top >= other->top ? *sum : *other;
    const ferry_sum *lower = sum->top >= other->top ? other : sum;
    for (int from = 0, to = higher.top - lower->top; to < DIGITS; from++, to++) {
        higher.digits[to] += lower->digits[from];
    }
    *sum = higher;
}

void ferry_sum_add(ferry_sum *sum, long double term)
{
    if (!(term > 0)) {
        return;
    }
    term = fminl(term, LDBL_MAX);
    ferry_sum split = {.top = (ilogbl(term) + 32 * UNIT_PLACE) / 32};
    term = scalbnl(term, -32 * (split.top - UNIT_PLACE));
    for (int i = 0; i < DIGITS; i++) {
        uint32_t digit = (uint32_t)term;
        split.digits[i] = digit;
        term = (term - digit) * 0x1p32L;
    }
    ferry_sum_merge(sum, &split);
}

long double ferry_sum_value(const ferry_sum *sum)
{
    long double value = 0;
    for (int i = DIGITS - 1; i >= 0; i--) {
        value = value * 0x1p-32L + (long double)sum->digits[i];
    }
    return scalbnl(value, 32 * (sum->top - UNIT_PLACE));
}

static void merge_times(ferry_sum *sum, ferry_sum other, uint64_t times)
{
    for (int i = 0; i < DIGITS; i++) {
        other.digits[i] *= times;
    }
    ferry_sum_merge(sum, &other);
}

void ferry_tally_merge(ferry_tally *tally, const ferry_tally *other, uint64_t times)
{
    ferry_count_add(&tally->unequal, other->unequal, times);
    ferry_count_add(&tally->failed, other->failed, times);
    ferry_count_add(&tally->wild, other->wild, times);
    ferry_count_add(&tally->census.finite, other->census.finite, times);
    ferry_count_add(&tally->census.nan, other->census.nan, times);
    ferry_count_add(&tally->census.infinite, other->census.infinite, times);
    tally->worst = fmax(tally->worst, other->worst);
    tally->worst_relative = fmax(tally->worst_relative, other->worst_relative);
    merge_times(&tally->sum, other->sum, times);
    merge_times(&tally->squares, other->squares, times);
}
