#include "verify/probe/culprits.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    bool *chosen;
    bool fails;
} known_set;

typedef struct {
    size_t count;
    ferry_culprits_test *test;
    void *context;
    const size_t *groups;
    known_set *known;
    size_t known_count;
    bool stopped;
} search;

/* Whether `group` fails with the suspects before `end` that are in no earlier group. */
static bool fails(search *self, const bool *group, size_t end)
{
    bool *chosen = ferry_alloc(self->count, sizeof *chosen);
    size_t size = 0;
    for (size_t i = 0; i < self->count; i++) {
        chosen[i] = group[i] || (i < end && !self->groups[i]);
        size += chosen[i];
    }
    for (size_t i = 0; i < self->known_count; i++) {
        if (memcmp(self->known[i].chosen, chosen, self->count * sizeof *chosen) == 0) {
            free(chosen);
            return self->known[i].fails;
        }
    }
    bool result = size == self->count;
    if (size && !result && !self->stopped) {
        ferry_culprits_answer answer = self->test(self->context, chosen);
        self->stopped = answer == FERRY_CULPRITS_STOP;
        result = answer == FERRY_CULPRITS_FAILS;
    }
    *FERRY_APPEND(self->known, self->known_count) = (known_set){chosen, result};
    return result;
}

/* The last suspect of the shortest run of them that fails with `group`. It passes with none of
 * them, and fails with those before `end`. */
static size_t find_needed(search *self, const bool *group, size_t end)
{
    size_t passing = 0;
    while (end - passing > 1) {
        size_t middle = passing + (end - passing) / 2;
        *(fails(self, group, middle) ? &end : &passing) = middle;
    }
    return passing;
}

/* Where one suspect's fault undoes another's, the halving can take in more than is needed. */
static void trim(search *self, bool *group)
{
    for (bool trimmed = true; trimmed && !self->stopped;) {
        trimmed = false;
        for (size_t i = 0; i < self->count; i++) {
            if (group[i]) {
                group[i] = false;
                group[i] = !fails(self, group, 0);
                trimmed |= !group[i];
            }
        }
    }
}

bool ferry_culprits_find(size_t count, ferry_culprits_test *test, void *context, size_t *groups)
{
    search self = {.count = count, .test = test, .context = context, .groups = groups};
    bool *group = ferry_alloc(count, sizeof *group);
    memset(groups, 0, count * sizeof *groups);
    for (size_t number = 1; !self.stopped && fails(&self, group, count); number++) {
        for (size_t end = count; !self.stopped && !fails(&self, group, 0);) {
            end = find_needed(&self, group, end);
            group[end] = true;
        }
        trim(&self, group);
        for (size_t i = 0; i < count; i++) {
            groups[i] = group[i] && !self.stopped ? number : groups[i];
            group[i] = false;
        }
    }
    for (size_t i = 0; i < self.known_count; i++) {
        free(self.known[i].chosen);
    }
    free(self.known);
    free(group);
    return !self.stopped;
}
