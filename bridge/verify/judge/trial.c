/* Judging whether a run can be trusted. */
#include "verify/judge/judge.h"

#include "base/path.h"
#include "base/system/rank.h"
#include "guard/wording.h"
#include "record/worlds.h"

#include <stdlib.h>
#include <string.h>

/* Each of these returns what is wrong with one record, or NULL. */
typedef char *record_check(const ferry_record *record, const ferry_trial *trial,
                           const ferry_verdict *verdict);

static char *check_trouble(const ferry_record *record, const ferry_trial *trial,
                           const ferry_verdict *verdict)
{
    (void)trial, (void)verdict;
    return record->trouble ? ferry_strdup(record->trouble) : NULL;
}

static char *check_findings(const ferry_record *record, const ferry_trial *trial,
                            const ferry_verdict *verdict)
{
    (void)trial, (void)verdict;
    uint64_t count = record->cpu.findings;
    return count ? ferry_format("--check found %s fault%s, shown above",
                                ferry_grouped(count).digits, ferry_wording_plural(count))
                 : NULL;
}

static char *check_errors(const ferry_record *record, const ferry_trial *trial,
                          const ferry_verdict *verdict)
{
    (void)trial, (void)verdict;
    for (size_t i = 0; i < record->kernel_count; i++) {
        const ferry_record_kernel *kernel = &record->kernels[i];
        if (kernel->errors && !record->trouble) { /* after a fault, the driver rejects all */
            return ferry_format("the driver rejected %s launch%s of %s\n"
                                "  Check the program's grid, block size and shared memory.",
                                ferry_grouped(kernel->errors).digits,
                                kernel->errors == 1 ? "" : "es", kernel->name);
        }
    }
    return NULL;
}

static char *check_finished(const ferry_record *record, const ferry_trial *trial,
                            const ferry_verdict *verdict)
{
    (void)trial, (void)verdict;
    bool news = !ferry_record_is_final(record) && !record->trouble;
    return news ? ferry_format(
                      "%s did not finish its run record\n"
                      "  It crashed, was killed, or left by exec. Let a pool's workers end, "
                      "as by close() and join().",
                      record->program)
                : NULL;
}

static char *check_device(const ferry_record *record, const ferry_trial *trial,
                          const ferry_verdict *verdict)
{
    (void)trial;
    bool wrong = !record->trouble && strcmp(record->device, verdict->device) != 0;
    return wrong ? ferry_format("it ran on the %s device, and --device is %s", record->device,
                                verdict->device)
                 : NULL;
}

static char *check_kernel_file(const ferry_record *record, const ferry_trial *trial,
                               const ferry_verdict *verdict)
{
    (void)trial;
    if (record->trouble || !verdict->kernel_hash ||
        (record->kernel_hash && strcmp(record->kernel_hash, verdict->kernel_hash) == 0)) {
        return NULL;
    }
    return ferry_format("it did not load this version of %s\n"
                        "  Leave the kernel file as it is until the verify ends.",
                        verdict->kernel_file);
}

static char *check_swapping(const ferry_record *record, const ferry_trial *trial,
                            const ferry_verdict *verdict)
{
    bool swapping = record->swapping || (verdict->against && trial->kind == FERRY_TRIAL_SWAPPED);
    for (size_t i = 0; i < record->kernel_count; i++) {
        swapping |= record->kernels[i].swaps > 0 && trial->kind != FERRY_TRIAL_SWAPPED;
    }
    const char *wrong = swapping != (trial->kind == FERRY_TRIAL_SWAPPED)           ? "swapping"
                        : record->shadowing != (trial->kind == FERRY_TRIAL_SHADOW) ? "shadowing"
                                                                                   : NULL;
    return wrong ? ferry_format("%s was not as verify had set it\n"
                                "  Leave ferry run out of the command.",
                                wrong)
                 : NULL;
}

static char *check_world_known(const ferry_record *record, const ferry_trial *trial,
                               const ferry_verdict *verdict)
{
    (void)trial, (void)verdict;
    return record->rank >= record->world && record->rank >= 0
               ? ferry_strdup("the launcher did not say how many ranks there are, so a missing one "
                              "would go unseen\n  Start the job with mpirun or srun.")
               : NULL;
}

typedef struct {
    const char *code;
    record_check *check;
} record_rule;

static const record_rule record_checks[] = {
    {"rank-trouble", check_trouble},          {"check-findings", check_findings},
    {"launch-rejected", check_errors},        {"wrong-device", check_device},
    {"wrong-kernel-file", check_kernel_file}, {"wrong-swapping", check_swapping},
    {"unknown-world", check_world_known},
};

/* A fault is told once, however many ranks have it. */
static void apply_check(const record_rule *rule, const ferry_trial *trial, ferry_verdict *verdict)
{
    const ferry_record *first = NULL;
    char *message = NULL;
    size_t others = 0;
    for (size_t i = 0; i < trial->records.count; i++) {
        char *found = rule->check(&trial->records.records[i], trial, verdict);
        if (found && !first) {
            first = &trial->records.records[i];
            message = found;
        } else if (found) {
            others++;
            free(found);
        }
    }
    if (!first) {
        return;
    }
    ferry_text who = {0};
    ferry_text_printf(&who, "%s %d on %s", first->rank < 0 ? "process" : "rank",
                      first->rank < 0 ? first->pid : first->rank, first->host);
    if (others) {
        ferry_text_printf(&who, " and %s more", ferry_grouped(others).digits);
    }
    ferry_verdict_problem(verdict, rule->code, "%s run, %s: %s", trial->name, who.data, message);
    free(who.data);
    free(message);
}

/* "rank 3 of 4", or "ranks 1 and 8-11 of 16". Free it. */
static char *name_ranks(const ferry_strings *ranks, int size)
{
    char *list = ferry_wording_list(ranks);
    char *name = ferry_format("rank%s %s of %d", strpbrk(list, " -") ? "s" : "", list, size);
    free(list);
    return name;
}

static void report_ranks(const ferry_trial *trial, const ferry_strings *ranks, int size,
                         const char *advice, ferry_verdict *verdict)
{
    if (ranks->count) {
        char *name = name_ranks(ranks, size);
        ferry_verdict_problem(verdict, "missing-rank", "%s run: %s left no run record\n  %s",
                              trial->name, name, advice);
        free(name);
    }
}

static void check_world(const ferry_trial *trial, const ferry_record_world *world,
                        ferry_verdict *verdict)
{
    /* A launch that uses no CUDA matters only if its crash could pass for the expected status. */
    if (world->processes || (trial->expected_status && !trial->end.cut_short)) {
        report_ranks(trial, &world->lost, world->size,
                     "A process there crashed, was killed, or went on without ferry's environment.",
                     verdict);
    }
    if (!world->processes) {
        return;
    }
    report_ranks(trial, &world->missing, world->size,
                 "Every rank must start, get ferry's environment, and be able to write to the "
                 "results folder.",
                 verdict);
    if (world->pooled && !world->missing.count && !world->lost.count) {
        ferry_verdict_problem(
            verdict, "unknown-world",
            "%s run: several processes were the same rank of %d, and the launcher "
            "does not name its launches, so a missing rank would go unseen\n"
            "  Verify one launch at a time, or start them with srun.",
            trial->name, world->size);
    } else if (world->without_cuda.count && verdict->run_count == 1) {
        char *name = name_ranks(&world->without_cuda, world->size);
        ferry_verdict_note(verdict, "no-cuda", "%s used no CUDA", name);
        free(name);
    }
}

static void check_ranks(const ferry_trial *trial, ferry_verdict *verdict)
{
    if (!trial->records.count) {
        ferry_verdict_problem(verdict, "no-records",
                              "the %s run left no run record: no process of it used CUDA through "
                              "ferry\n  Check that the program starts, and that the command passes "
                              "its environment on.",
                              trial->name);
    }
    ferry_record_worlds worlds = ferry_record_worlds_find(&trial->records);
    for (size_t i = 0; i < worlds.count; i++) {
        check_world(trial, &worlds.items[i], verdict);
    }
    ferry_record_worlds_free(&worlds);
}

/* Whether the program may have chosen the status itself, as its verdict on the run. */
static bool may_be_meant(const ferry_trial *trial)
{
    bool meant = trial->records.count && trial->kind != FERRY_TRIAL_SWAPPED &&
                 (trial->end.exit_status < FERRY_EXIT_REFUSED || trial->end.exit_status == 255);
    for (size_t i = 0; i < trial->records.count; i++) {
        meant &= trial->records.records[i].finished && !trial->records.records[i].trouble;
    }
    return meant;
}

static void check_end(const ferry_trial *trial, ferry_verdict *verdict)
{
    const ferry_job_end *end = &trial->end;
    if (end->cut_short) {
        ferry_verdict_note(verdict, "cut-short",
                           "the job was cut short once its kernels were compared, as --then-stop "
                           "asks; what it would have done later is not covered");
    } else if (end->signal) {
        ferry_verdict_problem(verdict, "job-failed", "the %s run was killed by signal %d (%s)",
                              trial->name, end->signal, strsignal(end->signal));
    } else if (end->exit_status != trial->expected_status && trial->expected_status) {
        ferry_verdict_problem(verdict, "job-failed",
                              "the %s run ended with exit status %d, and --expect-status is %d",
                              trial->name, end->exit_status, trial->expected_status);
    } else if (end->exit_status != trial->expected_status) {
        ferry_verdict_problem(verdict, "job-failed", "the %s run failed with exit status %d%s",
                              trial->name, end->exit_status,
                              may_be_meant(trial)
                                  ? "\n  If it ends so on purpose, say so with --expect-status."
                                  : "");
    } else if (*end->straggler) {
        ferry_verdict_problem(
            verdict, "job-lingered",
            "the %s run left '%s' running, which was stopped since it could still "
            "write\n  Make the command wait for it, or start it before ferry.",
            trial->name, end->straggler);
    }
}

static void summarise(const ferry_trial *trial, ferry_verdict *verdict)
{
    *FERRY_APPEND(verdict->runs, verdict->run_count) = (ferry_verdict_run){
        trial->name, trial->end.exit_status, trial->end.seconds, trial->records.count};
    for (size_t i = 0; i < trial->records.count; i++) {
        const ferry_record *record = &trial->records.records[i];
        int ranks = record->rank >= 0 && record->world > 1 ? record->world : 1;
        verdict->ranks = ranks > verdict->ranks ? ranks : verdict->ranks;
        verdict->cpu.approximate |= record->cpu.approximate;
        verdict->cpu.fusable |= record->cpu.fusable;
        for (size_t j = 0; j < record->gpu_count; j++) {
            ferry_strings_add_once(&verdict->gpus, record->gpus[j].name);
        }
    }
}

bool ferry_judge_trial(const ferry_trial *trial, ferry_verdict *verdict)
{
    size_t before = verdict->problems.count;
    summarise(trial, verdict);
    for (size_t i = 0; i < FERRY_COUNT_OF(record_checks); i++) {
        apply_check(&record_checks[i], trial, verdict);
    }
    check_end(trial, verdict);
    /* Where a lone process failed, that says it all. */
    if (ferry_trial_succeeded(trial) || trial->records.count > 1) {
        apply_check(&(record_rule){"unfinished", check_finished}, trial, verdict);
    }
    if (ferry_trial_succeeded(trial)) {
        check_ranks(trial, verdict);
    }
    return verdict->problems.count == before;
}

/* Job ids differ from run to run, so only the sizes are told. */
static char *describe_worlds(const ferry_trial *trial)
{
    ferry_record_worlds worlds = ferry_record_worlds_find(&trial->records);
    ferry_strings parts = {0};
    for (size_t i = 0; i < worlds.count; i++) {
        size_t processes = worlds.items[i].processes;
        int size = worlds.items[i].size;
        if (!processes) {
            continue;
        }
        if (worlds.items[i].without_cuda.count) {
            char *name = name_ranks(&worlds.items[i].without_cuda, size);
            ferry_strings_printf(&parts, "%zu process%s with CUDA and %s without", processes,
                                 processes > 1 ? "es" : "", name);
            free(name);
        } else if (processes == (size_t)size) {
            ferry_strings_printf(&parts, "%d rank%s", size, ferry_wording_plural(processes));
        } else if (size) {
            ferry_strings_printf(&parts, "%d ranks in %zu processes", size, processes);
        } else {
            ferry_strings_printf(&parts, "%zu lone process%s", processes,
                                 processes > 1 ? "es" : "");
        }
    }
    ferry_record_worlds_free(&worlds);

    ferry_strings kinds = {0};
    for (size_t i = 0; i < parts.count; i++) {
        ferry_strings_add(&kinds, parts.items[i]);
    }
    ferry_paths_sort(&kinds);
    ferry_text text = {0};
    for (size_t i = 0; i < kinds.count; i++) {
        size_t times = 0;
        for (size_t j = 0; j < parts.count; j++) {
            times += strcmp(parts.items[j], kinds.items[i]) == 0;
        }
        ferry_text_printf(&text, "%s%s", i ? " + " : "", kinds.items[i]);
        if (times > 1) {
            ferry_text_printf(&text, " %zu times", times);
        }
    }
    ferry_strings_free(&kinds);
    ferry_strings_free(&parts);
    return ferry_text_take(&text);
}

bool ferry_judge_worlds(const ferry_trial *baseline, const ferry_trial *swapped,
                        ferry_verdict *verdict)
{
    char *first = describe_worlds(baseline);
    char *second = describe_worlds(swapped);
    bool same = strcmp(first, second) == 0;
    if (!same) {
        ferry_verdict_problem(verdict, "different-worlds",
                              "the %s run had %s, and the %s run had %s\n"
                              "  The command must do the same both times.",
                              baseline->name, first, swapped->name, second);
    }
    free(second);
    free(first);
    return same;
}

bool ferry_judge_ranks(const char *ranks, ferry_verdict *verdict)
{
    bool all = !ranks || ferry_rank_largest_listed(ranks) < (uint64_t)verdict->ranks;
    if (!all) {
        ferry_verdict_problem(verdict, "no-such-rank", "--ranks is %s, and the job had %d rank%s",
                              ranks, verdict->ranks,
                              ferry_wording_plural((uint64_t)verdict->ranks));
    }
    return all;
}
