#include "preload/launch/recurrence.h"

#include <string.h>

bool ferry_preload_pattern_fits(const ferry_preload_pattern *pattern,
                                const ferry_preload_pattern *launch)
{
    for (uint64_t left = pattern->fixed; left; left &= left - 1) {
        int i = __builtin_ctzll(left);
        if (pattern->values[i] != launch->values[i]) {
            return false;
        }
    }
    return memcmp(pattern->block, launch->block, sizeof launch->block) == 0;
}

static void note_values(ferry_recurrence *recurrence, const ferry_preload_pattern *launch)
{
    for (uint64_t left = launch->fixed & ~recurrence->varying; left; left &= left - 1) {
        int i = __builtin_ctzll(left);
        unsigned at = 0;
        while (at < recurrence->seen[i].count &&
               recurrence->seen[i].values[at] != launch->values[i]) {
            at++;
        }
        if (at == FERRY_RECURRENCE_VALUES) {
            recurrence->varying |= UINT64_C(1) << i;
            memset(recurrence->repeats, 0, sizeof recurrence->repeats);
        } else if (at == recurrence->seen[i].count) {
            recurrence->seen[i].values[recurrence->seen[i].count++] = launch->values[i];
        }
    }
}

bool ferry_recurrence_note(ferry_recurrence *recurrence, ferry_preload_pattern *launch)
{
    note_values(recurrence, launch);
    launch->fixed &= ~recurrence->varying;
    size_t rarest = 0;
    for (size_t i = 0; i < FERRY_RECURRENCE_PATTERNS; i++) {
        unsigned *repeats = &recurrence->repeats[i];
        if (*repeats && ferry_preload_pattern_fits(&recurrence->patterns[i], launch)) {
            *repeats = (*repeats + 1) % FERRY_RECURRENCE_REPEATS;
            return *repeats == 0;
        }
        rarest = *repeats < recurrence->repeats[rarest] ? i : rarest;
    }
    recurrence->patterns[rarest] = *launch;
    recurrence->repeats[rarest] = 1;
    return false;
}
