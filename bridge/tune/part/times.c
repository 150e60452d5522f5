#include "tune/part/times.h"

#include "base/memory.h"

#define LEAST_GAIN 0.02

static int compare_times(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The time that so many quarters of the runs lie below, rounded away from the median. */
static double quartile(ferry_tune_times times, size_t quarters)
{
    ferry_sort(times.runs, times.count, sizeof *times.runs, compare_times);
    return times.runs[((times.count - 1) * quarters + (quarters > 2 ? 3 : 0)) / 4];
}

double ferry_tune_median(const ferry_tune_times *times)
{
    return quartile(*times, 2);
}

bool ferry_tune_is_faster(const ferry_tune_times *times, const ferry_tune_times *other)
{
    return ferry_tune_median(times) <= (1 - LEAST_GAIN) * ferry_tune_median(other) &&
           quartile(*times, 3) < quartile(*other, 1);
}
