/* Judging what two sound runs prove about the ports. */
#include "verify/judge/judge.h"

#include "base/path.h"
#include "guard/wording.h"
#include "job/clock.h"

#include <stdlib.h>
#include <string.h>

static int compare_kernels(const void *a, const void *b)
{
    return strcmp(((const ferry_verdict_kernel *)a)->name, ((const ferry_verdict_kernel *)b)->name);
}

static void keep_first(char **kept, const char *text)
{
    if (text && !*kept) {
        *kept = ferry_strdup(text);
    }
}

static void count_launches(const ferry_record_kernel *seen, bool baseline,
                           ferry_verdict_kernel *kernel)
{
    kernel->times[!baseline].ns += baseline ? seen->cpp_ns + seen->rust_ns : seen->rust_ns;
    kernel->times[!baseline].launches += ferry_record_kernel_timed(seen);
    if (baseline) {
        kernel->baseline_launches += seen->launches;
        return;
    }
    kernel->launches += seen->launches;
    kernel->swaps += seen->swaps;
    for (size_t i = 0; i < seen->swap_time_count; i++) {
        ferry_record_times_add(kernel->swap_times, &kernel->swap_time_count, seen->swap_times[i]);
    }
    if (seen->first_swap_ns &&
        (!kernel->first_swap_ns || seen->first_swap_ns < kernel->first_swap_ns)) {
        kernel->first_swap_ns = seen->first_swap_ns;
    }
    keep_first(&kernel->track, seen->track);
    keep_first(&kernel->foreign, seen->foreign);
    kernel->misfit |= seen->misfit;
    keep_first(&kernel->refusal, seen->refusal);
    keep_first(&kernel->unchecked, seen->unchecked);
    if (seen->checked && strcmp(seen->checked, "types") != 0) {
        keep_first(&kernel->unchecked, "only sizes and offsets");
    }
}

static void tally(const ferry_trial *trial, ferry_verdict *verdict)
{
    for (size_t i = 0; i < trial->records.count; i++) {
        const ferry_record *record = &trial->records.records[i];
        for (size_t j = 0; j < record->kernel_count; j++) {
            ferry_verdict_kernel *kernel =
                ferry_verdict_find_kernel(verdict, record->kernels[j].port);
            if (kernel) {
                count_launches(&record->kernels[j], trial->kind == FERRY_TRIAL_BASELINE, kernel);
            }
        }
    }
}

/* The C++ kernels that ran. Those that no port stands in for are the likelier to have been meant.
 */
static void list_launched(const ferry_trial *trial, bool ported, ferry_strings *names)
{
    for (size_t i = 0; i < trial->records.count; i++) {
        const ferry_record *record = &trial->records.records[i];
        for (size_t j = 0; j < record->kernel_count; j++) {
            if ((record->kernels[j].port != NULL) == ported) {
                ferry_strings_add(names, record->kernels[j].name);
            }
        }
        ferry_paths_sort(names);
    }
}

void ferry_judge_name_unused(const ferry_trial *trial, bool offer_excuse, ferry_verdict *verdict)
{
    ferry_strings names = {0};
    list_launched(trial, false, &names);
    if (!names.count) {
        list_launched(trial, true, &names);
    }
    for (size_t i = 0; i < verdict->kernel_count; i++) {
        const ferry_verdict_kernel *kernel = &verdict->kernels[i];
        if (kernel->launches || kernel->baseline_launches || kernel->refusal) {
            continue;
        }
        if (!names.count) {
            ferry_verdict_port_problem(verdict, kernel, "unused-kernel",
                                       "%s is unverified: the program launched no kernel",
                                       kernel->name);
            continue;
        }
        /* The records have only the kernels that ran, and the program may have others. */
        const char *similar = ferry_suggest(kernel->name, &names);
        ferry_verdict_port_problem(
            verdict, kernel, "unused-kernel",
            "%s is unverified: it never ran%s%s\n  ferry scan --kernels tells whether the program "
            "has its kernel.%s",
            kernel->name, similar ? "; a kernel with a similar name did: " : "",
            similar ? similar : "",
            offer_excuse ? "\n  Pass --allow-unused if this input never reaches it." : "");
    }
    ferry_strings_free(&names);
}

void ferry_judge_enter(const ferry_strings *ports, const ferry_trial *trial, ferry_verdict *verdict)
{
    for (size_t i = 0; i < ports->count; i++) {
        FERRY_APPEND(verdict->kernels, verdict->kernel_count)->name = ferry_strdup(ports->items[i]);
    }
    ferry_sort(verdict->kernels, verdict->kernel_count, sizeof *verdict->kernels, compare_kernels);
    tally(trial, verdict);
}

bool ferry_judge_baseline(const ferry_strings *ports, const ferry_trial *baseline,
                          ferry_verdict *verdict)
{
    ferry_judge_enter(ports, baseline, verdict);
    for (size_t i = 0; i < verdict->kernel_count; i++) {
        if (verdict->kernels[i].baseline_launches) {
            return true;
        }
    }
    ferry_verdict_problem(verdict, "no-swap",
                          "no launch can be swapped: the program ran none of the selected kernels");
    ferry_judge_name_unused(baseline, false, verdict);
    return false;
}

static void judge_swaps_of(ferry_verdict_kernel *kernel, ferry_verdict *verdict)
{
    if (kernel->refusal) {
        ferry_verdict_port_problem(verdict, kernel, "refused", "%s is unverified: %s", kernel->name,
                                   kernel->refusal);
    } else if (kernel->swaps != kernel->launches) {
        ferry_verdict_port_problem(verdict, kernel, "partly-swapped",
                                   "%s is unverified: %s of its %s launches were swapped",
                                   kernel->name, ferry_grouped(kernel->swaps).digits,
                                   ferry_grouped(kernel->launches).digits);
    } else if (kernel->swaps) {
        kernel->state = FERRY_KERNEL_TESTED;
    }
}

bool ferry_judge_swaps(const ferry_trial *swapped, bool allow_unused, ferry_verdict *verdict)
{
    tally(swapped, verdict);
    bool any = false;
    for (size_t i = 0; i < verdict->kernel_count; i++) {
        any |= verdict->kernels[i].swaps > 0;
    }
    if (!any) {
        ferry_verdict_problem(verdict, "no-swap", "no launch was swapped");
    }
    for (size_t i = 0; i < verdict->kernel_count; i++) {
        ferry_verdict_kernel *kernel = &verdict->kernels[i];
        judge_swaps_of(kernel, verdict);
        if (allow_unused && !kernel->launches && !kernel->baseline_launches && !kernel->refusal) {
            kernel->state = FERRY_KERNEL_EXCUSED;
        }
    }
    if (!allow_unused) {
        ferry_judge_name_unused(swapped, true, verdict);
    }
    return any;
}

static int64_t earliest_swap(const ferry_verdict *verdict)
{
    int64_t earliest = INT64_MAX;
    for (size_t i = 0; i < verdict->kernel_count; i++) {
        int64_t first = verdict->kernels[i].first_swap_ns;
        earliest = first && first < earliest ? first : earliest;
    }
    return earliest;
}

void ferry_judge_compared(ferry_verdict *verdict)
{
    for (size_t i = 0; i < verdict->output_count; i++) {
        const ferry_verdict_output *output = &verdict->outputs[i];
        for (size_t j = 0; j < output->troubles.count; j++) {
            ferry_verdict_problem(verdict, "not-compared", "%s %s", output->name,
                                  output->troubles.items[j]);
        }
        if (!output->compared && !output->differences.count && !output->troubles.count &&
            !output->undecided) {
            ferry_verdict_problem(verdict, "not-compared", "%s was not compared", output->name);
        }
    }
}

/* Returns false if the program differs from itself. */
static bool judge_differences(const ferry_verdict_output *output, int64_t first_swap_ns,
                              ferry_verdict *verdict)
{
    if (!output->differences.count) {
        return true;
    }
    if (output->written_ns > first_swap_ns) {
        verdict->port_differs = true;
        return true;
    }
    ferry_verdict_problem(verdict, "not-repeatable",
                          "%s %s\n  It was written before any swap, so the program differs from "
                          "itself. Fix its seeds, or exclude what holds a date.",
                          output->name, output->differences.items[0]);
    return false;
}

static void judge_nonfinite(bool allowed, ferry_verdict *verdict)
{
    ferry_strings datasets = {0};
    uint64_t shared = 0;
    for (size_t i = 0; i < verdict->output_count; i++) {
        const ferry_verdict_output *output = &verdict->outputs[i];
        shared += output->shared_nonfinite;
        for (size_t j = 0; j < output->mostly_nonfinite.count; j++) {
            ferry_strings_printf(&datasets, "%s %s", output->name,
                                 output->mostly_nonfinite.items[j]);
        }
    }
    char *list = ferry_wording_list(&datasets);
    if (datasets.count && !allowed) {
        ferry_verdict_problem(verdict, "not-finite",
                              "%s: mostly NaN or Inf in both runs, which proves nothing\n"
                              "  Use an input that does not blow up. If they are a mask, pass "
                              "--allow-nonfinite.",
                              list);
    } else if (datasets.count) {
        ferry_verdict_note(verdict, "not-finite",
                           "%s: mostly NaN or Inf, excused by --allow-nonfinite", list);
    } else if (shared) {
        ferry_verdict_note(verdict, "not-finite", "%s value%s NaN or Inf in both runs",
                           ferry_grouped(shared).digits, shared == 1 ? " is" : "s are");
    }
    free(list);
    ferry_strings_free(&datasets);
}

/* Returns when the last output that is evidence was written, or 0 if there is none. */
static int64_t weigh_evidence(int64_t first_swap_ns, ferry_verdict *verdict)
{
    ferry_strings early = {0}, empty = {0};
    int64_t latest = 0;
    for (size_t i = 0; i < verdict->output_count; i++) {
        ferry_verdict_output *output = &verdict->outputs[i];
        if (!output->compared) {
            continue;
        }
        if (output->written_ns <= first_swap_ns) {
            ferry_strings_add(&early, output->name);
        } else if (!output->finite) {
            ferry_strings_add(&empty, output->name);
        } else {
            output->evidence = true;
            latest = output->written_ns > latest ? output->written_ns : latest;
        }
    }
    const struct {
        const char *code;
        const ferry_strings *names;
        const char *reason;
    } kinds[] = {{"written-before-swap", &early, "written before any swap"},
                 {"no-values", &empty, "no finite value"}};
    for (size_t i = 0; i < FERRY_COUNT_OF(kinds); i++) {
        char *list = ferry_wording_list(kinds[i].names);
        if (*list && latest) {
            ferry_verdict_note(verdict, kinds[i].code, "%s: %s, so no evidence", list,
                               kinds[i].reason);
        } else if (*list && !verdict->port_differs) {
            ferry_verdict_problem(verdict, kinds[i].code,
                                  "%s: %s, so no evidence\n"
                                  "  Name an output that holds the kernels' results.",
                                  list, kinds[i].reason);
        }
        free(list);
    }
    ferry_strings_free(&early);
    ferry_strings_free(&empty);
    return latest;
}

/* A swapped run that does less work may have taken over the baseline's, from a checkpoint or a
 * cache. Only a change in the values excuses that, as when a solver converges a little sooner. */
static void judge_launch_counts(ferry_verdict *verdict)
{
    bool inexact = false;
    for (size_t i = 0; i < verdict->output_count; i++) {
        inexact |= verdict->outputs[i].within_tolerance > 0;
    }
    for (size_t i = 0; i < verdict->kernel_count; i++) {
        ferry_verdict_kernel *kernel = &verdict->kernels[i];
        uint64_t expected = kernel->baseline_launches;
        if (kernel->launches == expected || kernel->refusal) {
            continue;
        }
        char *counts =
            ferry_format("launched %s time%s in the swapped run, and %s in the baseline",
                         ferry_grouped(kernel->launches).digits,
                         ferry_wording_plural(kernel->launches), ferry_grouped(expected).digits);
        uint64_t least = inexact ? expected - expected / 4 : expected;
        if (kernel->launches >= least || verdict->port_differs) {
            ferry_verdict_note(verdict, "launch-count", "%s was %s", kernel->name, counts);
        } else {
            kernel->state = FERRY_KERNEL_UNVERIFIED;
            ferry_verdict_port_problem(
                verdict, kernel, "fewer-launches",
                "%s is unverified: it was %s\n  If the job went on from a file "
                "that the baseline left, have it write that file under {run}.",
                kernel->name, counts);
        }
        free(counts);
    }
}

static void count_uncovered(int64_t latest_ns, ferry_verdict *verdict)
{
    /* A file system that keeps whole seconds dates a file up to one too early. */
    latest_ns += latest_ns % FERRY_SECOND_NS ? 0 : FERRY_SECOND_NS;
    ferry_strings late = {0};
    for (size_t i = 0; i < verdict->kernel_count; i++) {
        ferry_verdict_kernel *kernel = &verdict->kernels[i];
        for (size_t j = 0; kernel->state == FERRY_KERNEL_TESTED && j < kernel->swap_time_count;
             j++) {
            kernel->after_last_output +=
                kernel->swap_times[j].ns > latest_ns ? kernel->swap_times[j].swaps : 0;
        }
        if (kernel->after_last_output) {
            ferry_strings_printf(&late, "%s (%s%s of %s)", kernel->name,
                                 kernel->swap_time_count == FERRY_RECORD_TIMES ? "about " : "",
                                 ferry_grouped(kernel->after_last_output).digits,
                                 ferry_grouped(kernel->swaps).digits);
        }
    }
    if (late.count) {
        char *list = ferry_wording_list(&late);
        ferry_verdict_note(verdict, "after-last-output",
                           "launches after the last output are not covered by it: %s", list);
        free(list);
    }
    ferry_strings_free(&late);
}

void ferry_judge_outputs(bool allow_nonfinite, ferry_verdict *verdict)
{
    int64_t first_swap_ns = earliest_swap(verdict);
    bool repeatable = true;
    ferry_judge_compared(verdict);
    for (size_t i = 0; i < verdict->output_count; i++) {
        repeatable &= judge_differences(&verdict->outputs[i], first_swap_ns, verdict);
    }
    verdict->port_differs &= repeatable;
    judge_launch_counts(verdict);
    judge_nonfinite(allow_nonfinite, verdict);
    int64_t latest = weigh_evidence(first_swap_ns, verdict);
    if (!latest && !verdict->problems.count && !verdict->port_differs) {
        ferry_verdict_problem(verdict, "no-values", "no output was compared");
    }
    for (size_t i = 0; i < verdict->kernel_count; i++) {
        ferry_verdict_kernel *kernel = &verdict->kernels[i];
        if (kernel->state != FERRY_KERNEL_TESTED ||
            (kernel->first_swap_ns && latest > kernel->first_swap_ns)) {
            continue;
        }
        kernel->state = FERRY_KERNEL_UNVERIFIED;
        if (latest) {
            ferry_verdict_port_problem(
                verdict, kernel, "swapped-too-late",
                "%s is unverified: it first ran after the last output was "
                "written\n  Name a later output, or leave it out with --except.",
                kernel->name);
        }
    }
    if (!verdict->port_differs) {
        count_uncovered(latest, verdict);
    }
    verdict->concluded = true;
}
