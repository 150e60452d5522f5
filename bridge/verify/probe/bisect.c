#include "verify/probe/bisect.h"

#include "base/log.h"
#include "guard/wording.h"
#include "verify/probe/culprits.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const ferry_inquiry *inquiry;
    ferry_verify_noise *noise;
    ferry_strings suspects;
    size_t runs;
    size_t broken; /* runs in which the job failed */
    ferry_status status;
    char *obstacle; /* why a run gave no answer */
} bisection;

static ferry_culprits_answer try_subset(void *context, const bool *chosen)
{
    bisection *self = context;
    ferry_launch launch = *self->inquiry->launch;
    launch.selected = (ferry_strings){0};
    for (size_t i = 0; i < self->suspects.count; i++) {
        if (chosen[i]) {
            ferry_strings_add(&launch.selected, self->suspects.items[i]);
        }
    }
    char *list = ferry_wording_list(&launch.selected);
    ferry_log("bisecting: swapping only %s", list);
    free(list);

    ferry_probe probe;
    self->status = ferry_probe_run(self->inquiry, &launch, FERRY_LAUNCH_SWAPPED, "bisect",
                                   ++self->runs, FERRY_DIFFER_JUDGE, &probe);
    if (self->status == FERRY_OK) {
        self->status =
            ferry_verify_noise_judge(self->inquiry, self->noise, &probe.trial, &probe.found);
    }
    self->broken += ferry_probe_broke(&probe);
    bool fails = ferry_probe_broke(&probe) || ferry_probe_difference(&probe);
    if (!fails && ferry_probe_problem(&probe)) {
        self->obstacle = ferry_strdup(ferry_probe_problem(&probe));
    }
    ferry_probe_free(&probe);
    ferry_strings_free(&launch.selected);
    return self->status != FERRY_OK || self->obstacle ? FERRY_CULPRITS_STOP
           : fails                                    ? FERRY_CULPRITS_FAILS
                                                      : FERRY_CULPRITS_PASSES;
}

static int compare_sizes(const void *left, const void *right)
{
    const ferry_strings *a = left;
    const ferry_strings *b = right;
    return a->count != b->count ? (a->count > b->count) - (a->count < b->count)
                                : strcmp(a->items[0], b->items[0]);
}

/* Returns how many suspects are in no group. */
static size_t enter_groups(const ferry_strings *suspects, const size_t *groups,
                           ferry_verdict *verdict)
{
    size_t rest = 0;
    for (size_t i = 0; i < suspects->count; i++) {
        while (verdict->culprit_count < groups[i]) {
            (void)FERRY_APPEND(verdict->culprits, verdict->culprit_count);
        }
        if (groups[i]) {
            ferry_strings_add(&verdict->culprits[groups[i] - 1], suspects->items[i]);
        }
        rest += !groups[i];
    }
    ferry_sort(verdict->culprits, verdict->culprit_count, sizeof *verdict->culprits, compare_sizes);
    return rest;
}

static void report(const bisection *self, size_t rest, ferry_verdict *verdict)
{
    ferry_strings alone = {0};
    size_t next = 0;
    for (; next < verdict->culprit_count && verdict->culprits[next].count == 1; next++) {
        ferry_strings_add(&alone, verdict->culprits[next].items[0]);
    }
    char *list = ferry_wording_list(&alone);
    if (alone.count) {
        ferry_verdict_answer(verdict, "bisect", "%s %s the output alone", list,
                             alone.count == 1 ? "changes" : "each change");
    }
    for (; next < verdict->culprit_count; next++) {
        free(list);
        list = ferry_wording_list(&verdict->culprits[next]);
        ferry_verdict_answer(verdict, "bisect", "%s change the output only together", list);
    }
    free(list);
    ferry_strings_free(&alone);
    if (self->obstacle) {
        ferry_verdict_answer(verdict, "bisect", "stopped at run %zu: %s", self->runs,
                             self->obstacle);
    } else if (rest) {
        ferry_verdict_answer(verdict, "bisect", "with the other %zu swapped, it matches (%zu runs)",
                             rest, self->runs);
    }
    if (self->broken) {
        ferry_verdict_answer(verdict, "bisect",
                             "the job failed in %zu run%s, which counts as a change", self->broken,
                             ferry_wording_plural(self->broken));
    }
}

ferry_status ferry_bisect(const ferry_inquiry *inquiry, ferry_verify_noise *noise)
{
    ferry_verdict *verdict = inquiry->session->verdict;
    if (verdict->baseline == FERRY_BASELINE_VARIES) {
        ferry_verdict_answer(verdict, "bisect", "not tried, since any run would differ");
        return FERRY_OK;
    }
    bisection self = {.inquiry = inquiry, .noise = noise};
    for (size_t i = 0; i < verdict->kernel_count; i++) {
        if (verdict->kernels[i].swaps) {
            ferry_strings_add(&self.suspects, verdict->kernels[i].name);
        }
    }
    size_t *groups = ferry_alloc(self.suspects.count, sizeof *groups);
    ferry_culprits_find(self.suspects.count, try_subset, &self, groups);
    if (self.status == FERRY_OK) {
        report(&self, enter_groups(&self.suspects, groups, verdict), verdict);
    }
    free(groups);
    free(self.obstacle);
    ferry_strings_free(&self.suspects);
    return self.status;
}
