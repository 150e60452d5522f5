/* The times of a port's swaps, in a list of bounded length. Needs only libc. */
#include "record/record.h"

#include <string.h>

void ferry_record_times_add(ferry_record_time *times, size_t *count, ferry_record_time added)
{
    size_t at = *count;
    while (at && times[at - 1].ns > added.ns) {
        at--;
    }
    if (at && times[at - 1].ns == added.ns) {
        times[at - 1].swaps += added.swaps;
        return;
    }
    memmove(&times[at + 1], &times[at], (*count - at) * sizeof *times);
    times[at] = added;
    if (++*count <= FERRY_RECORD_TIMES) {
        return;
    }
    /* Swaps only ever move to a later time, so that none seems to precede an output in error. */
    size_t closest = 1;
    for (size_t i = 2; i + 1 < *count; i++) {
        if (times[i + 1].ns - times[i - 1].ns < times[closest + 1].ns - times[closest - 1].ns) {
            closest = i;
        }
    }
    times[closest + 1].swaps += times[closest].swaps;
    memmove(&times[closest], &times[closest + 1], (--*count - closest) * sizeof *times);
}
