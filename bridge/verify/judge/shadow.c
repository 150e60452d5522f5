/* Judging what the records of a shadow run prove about the ports. */
#include "verify/judge/judge.h"

#include "guard/wording.h"
#include "numeric/compare.h"

#include <string.h>

static void keep_first(ferry_verdict *verdict, const char **kept, const char *text)
{
    *kept = *kept ? *kept : ferry_verdict_keep(verdict, text);
}

/* Ranks run in step, so a launch's place in its own process orders it among all of theirs. */
static bool is_earlier(uint64_t sequence, int rank, const ferry_verdict_shadow *than)
{
    const ferry_divergence *first = &than->total.first;
    return !first->launch || sequence < first->sequence ||
           (sequence == first->sequence && rank < than->first_rank);
}

static void take_divergence(const ferry_record *record, const ferry_divergence *found,
                            ferry_verdict_shadow *shadow, ferry_verdict *verdict)
{
    if (!found->launch || !is_earlier(found->sequence, record->rank, shadow)) {
        return;
    }
    ferry_divergence *first = &shadow->total.first;
    *first = *found;
    ferry_verdict_keep_divergence(verdict, first);
    shadow->first_rank = record->rank;
    shadow->first_host = ferry_verdict_keep(verdict, record->host);
}

/* The record of a process that was killed may be from the middle of a launch. */
static bool adds_up(const ferry_record *record, const ferry_record_kernel *seen,
                    const ferry_record_shadow_record *part)
{
    return (!record->finished || part->compared + part->skipped <= seen->launches) &&
           part->differed <= part->compared && !part->differed == !part->first.launch &&
           (part->differed || !part->failed) &&
           (!part->first.launch || part->first.panic ||
            (part->first.element && part->first.original && part->first.port));
}

/* Returns false for a record that contradicts itself. */
static bool merge(const ferry_record *record, const ferry_record_kernel *seen,
                  ferry_verdict_shadow *shadow, ferry_verdict *verdict)
{
    const ferry_record_shadow_record *part =
        seen->shadow ? seen->shadow : &(ferry_record_shadow_record){0};
    if (!adds_up(record, seen, part)) {
        return false;
    }
    uint64_t accounted = part->compared + part->skipped;
    if (seen->launches > accounted) {
        ferry_count_add(&shadow->missed, seen->launches - accounted, 1);
        keep_first(verdict, &shadow->total.why_not, part->why_not);
    }
    keep_first(verdict, &shadow->total.why_idle, part->why_idle);
    keep_first(verdict, &shadow->total.too_noisy, part->too_noisy);
    ferry_record_shadow_record_add(&shadow->total, part);
    ferry_record_coverage_add(&shadow->total.coverage, &part->coverage, &verdict->arena);
    take_divergence(record, &part->first, shadow, verdict);
    return true;
}

static void merge_record(const ferry_record *record, ferry_verdict *verdict)
{
    bool ours = record->kernel_hash && verdict->kernel_hash &&
                strcmp(record->kernel_hash, verdict->kernel_hash) == 0;
    for (size_t i = 0; ours && i < record->kernel_count; i++) {
        const ferry_record_kernel *seen = &record->kernels[i];
        ferry_verdict_kernel *kernel = ferry_verdict_find_kernel(verdict, seen->port);
        if (kernel && !merge(record, seen, &kernel->shadow, verdict)) {
            ferry_verdict_problem(verdict, "damaged-record",
                                  "run record %s is damaged: its counts for %s do not add up",
                                  record->path, kernel->name);
        }
    }
}

static void judge_nans(const ferry_verdict_kernel *kernel, bool allowed, ferry_verdict *verdict)
{
    const ferry_record_shadow_record *total = &kernel->shadow.total;
    if (total->blown_up && !allowed) {
        ferry_verdict_port_problem(
            verdict, kernel, "not-finite",
            "%s is unverified: in %s of its launches, what both kernels wrote to "
            "a buffer is mostly NaN or infinite\n"
            "  Use an input that does not blow up. If they are a mask, pass "
            "--allow-nonfinite.",
            kernel->name, ferry_grouped(total->blown_up).digits);
    } else if (total->shared_nans) {
        ferry_verdict_note(verdict, "not-finite", "%s: %s value%s NaN under both kernels",
                           kernel->name, ferry_grouped(total->shared_nans).digits,
                           total->shared_nans == 1 ? " is" : "s are");
    }
}

/* What the port takes for padding is a field that it left out, for all that the kernels can tell.
 */
static void judge_padding(const ferry_verdict_kernel *kernel, ferry_verdict *verdict)
{
    if (kernel->shadow.total.padding && kernel->unchecked) {
        ferry_verdict_port_problem(
            verdict, kernel, "padding",
            "%s is unverified: the kernels differ in what the port takes for a "
            "struct's padding, and ferry could not check %s\n"
            "  Build the program with -g, or give --source. If ferry has those, "
            "declare the padding as a field, and write it as C++ does.",
            kernel->name, kernel->unchecked);
    }
}

static void judge_sampling(const ferry_verdict_kernel *kernel, ferry_verdict *verdict)
{
    const ferry_record_shadow_record *total = &kernel->shadow.total;
    if (kernel->refusal) {
        ferry_verdict_port_problem(verdict, kernel, "refused", "%s is unverified: %s", kernel->name,
                                   kernel->refusal);
    } else if (kernel->shadow.missed) {
        ferry_verdict_port_problem(
            verdict, kernel, "not-compared",
            "%s is unverified: %s of its %s launches could not be compared: %s\n"
            "  Verify it with --output in place of --shadow.",
            kernel->name, ferry_grouped(kernel->shadow.missed).digits,
            ferry_grouped(kernel->launches).digits,
            total->why_not ? total->why_not : "the records do not say why");
    } else if (!total->compared) {
        ferry_verdict_port_problem(verdict, kernel, "not-sampled",
                                   "%s is unverified: none of its %s launches was sampled\n"
                                   "  Widen --skip or --ranks, or leave it out with --except.",
                                   kernel->name, ferry_grouped(kernel->launches).digits);
    }
    if (total->too_noisy) {
        ferry_verdict_port_problem(verdict, kernel, "too-noisy",
                                   "%s cannot be judged by its noise: %s", kernel->name,
                                   total->too_noisy);
    }
}

static bool is_idle(const ferry_verdict_kernel *kernel)
{
    const ferry_record_shadow_record *total = &kernel->shadow.total;
    return total->compared && !total->effective && !total->differed && !kernel->shadow.missed &&
           !kernel->refusal;
}

/* An excuse needs another port that was tested, or the match would be of nothing. */
static void judge_idle(const ferry_strings *excused, ferry_verdict *verdict)
{
    bool any_tested = false;
    for (size_t i = 0; i < verdict->kernel_count; i++) {
        any_tested |= verdict->kernels[i].state == FERRY_KERNEL_TESTED;
    }
    for (size_t i = 0; i < verdict->kernel_count; i++) {
        ferry_verdict_kernel *kernel = &verdict->kernels[i];
        const char *why = kernel->shadow.total.why_idle;
        if (is_idle(kernel) && any_tested && ferry_strings_contain(excused, kernel->name)) {
            kernel->state = FERRY_KERNEL_EXCUSED;
        } else if (is_idle(kernel)) {
            ferry_verdict_port_problem(
                verdict, kernel, "no-effect",
                "%s is unverified: the original changed nothing in the launches that were "
                "compared%s%s\n  Use an input that gives it work, or sample more.%s%s%s",
                kernel->name, why ? ", and " : "", why ? why : "",
                any_tested ? " Or pass --allow-idle " : "", any_tested ? kernel->name : "",
                any_tested ? "." : "");
        }
    }
}

static void judge_kernels(const ferry_trial *trial, ferry_excuses excuses, ferry_verdict *verdict)
{
    bool any = false;
    for (size_t i = 0; i < verdict->kernel_count; i++) {
        any |= verdict->kernels[i].launches || verdict->kernels[i].refusal;
    }
    if (!any) {
        ferry_verdict_problem(verdict, "no-swap",
                              "nothing was compared: the program ran none of the selected kernels");
    }
    for (size_t i = 0; i < verdict->kernel_count; i++) {
        ferry_verdict_kernel *kernel = &verdict->kernels[i];
        size_t problems = verdict->problems.count;
        if (kernel->launches || kernel->refusal) {
            judge_sampling(kernel, verdict);
            judge_nans(kernel, excuses.nonfinite, verdict);
            judge_padding(kernel, verdict);
            bool tested = verdict->problems.count == problems && !is_idle(kernel);
            kernel->state = tested ? FERRY_KERNEL_TESTED : FERRY_KERNEL_UNVERIFIED;
        } else if (any && excuses.unused) {
            kernel->state = FERRY_KERNEL_EXCUSED;
        }
    }
    judge_idle(&excuses.idle, verdict);
    if (!any || !excuses.unused) {
        ferry_judge_name_unused(trial, any, verdict);
    }
}

/* A failure of ferry's own work outranks what the run has shown. */
static bool lost_capture(const ferry_trial *trial)
{
    bool lost = false;
    for (size_t i = 0; i < trial->records.count; i++) {
        const ferry_record *record = &trial->records.records[i];
        for (size_t j = 0; j < record->kernel_count; j++) {
            lost |= record->kernels[j].capturable > record->kernels[j].captured;
        }
    }
    return lost;
}

void ferry_judge_shadow(const ferry_strings *ports, const ferry_trial *trial, ferry_excuses excuses,
                        ferry_verdict *verdict)
{
    verdict->shadowing = true;
    ferry_judge_enter(ports, trial, verdict);
    for (size_t i = 0; i < trial->records.count; i++) {
        merge_record(&trial->records.records[i], verdict);
    }
    for (size_t i = 0; i < verdict->kernel_count; i++) {
        const ferry_verdict_shadow *shadow = &verdict->kernels[i].shadow;
        if (shadow->total.differed && (!verdict->first_to_diverge ||
                                       is_earlier(shadow->total.first.sequence, shadow->first_rank,
                                                  &verdict->first_to_diverge->shadow))) {
            verdict->first_to_diverge = &verdict->kernels[i];
        }
    }
    /* The counts of a run that went wrong are incomplete, but a divergence in them stands. */
    if (!verdict->problems.count) {
        judge_kernels(trial, excuses, verdict);
    }
    verdict->port_differs = verdict->first_to_diverge != NULL;
    verdict->concluded = !lost_capture(trial);
}
