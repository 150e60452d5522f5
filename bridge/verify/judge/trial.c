/* Judging whether a run can be trusted. */
#include "verify/judge/judge.h"

#include "base/path.h"
#include "base/system/rank.h"
#include "guard/wording.h"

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
    bool news = !record->finished && !record->trouble;
    return news ? ferry_format("%s did not finish its run record\n"
                               "  It was killed, or left by _exit or exec.",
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

/* The processes of one launch. Those outside any launcher make one of size 0. */
typedef struct {
    int size;
    size_t processes;
    bool pooled;           /* it has no name and some rank twice, and so may be several launches */
    ferry_strings missing; /* runs of ranks: "3", "8-11" */
} world;

static int world_size(const ferry_record *record)
{
    return record->rank < 0 ? 0 : record->world;
}

static int compare_members(const void *left, const void *right)
{
    const ferry_record *a = *(const ferry_record *const *)left;
    const ferry_record *b = *(const ferry_record *const *)right;
    int order = (world_size(a) > world_size(b)) - (world_size(a) < world_size(b));
    order = order ? order : strcmp(a->job, b->job);
    return order ? order : (a->rank > b->rank) - (a->rank < b->rank);
}

static void add_gap(world *launch, int64_t from, int64_t to)
{
    if (to - from == 1) {
        ferry_strings_printf(&launch->missing, "%d", (int)from);
    } else if (to > from) {
        ferry_strings_printf(&launch->missing, "%d-%d", (int)from, (int)to - 1);
    }
}

static world *find_worlds(const ferry_record_set *set, size_t *count)
{
    const ferry_record **members = ferry_alloc(set->count, sizeof *members);
    for (size_t i = 0; i < set->count; i++) {
        members[i] = &set->records[i];
    }
    qsort(members, set->count, sizeof *members, compare_members);

    world *worlds = NULL;
    *count = 0;
    for (size_t first = 0, i = 0; first < set->count; first = i) {
        world *launch = FERRY_APPEND(worlds, *count);
        launch->size = world_size(members[first]);
        int64_t next = 0;
        for (; i < set->count && world_size(members[i]) == launch->size &&
               strcmp(members[i]->job, members[first]->job) == 0;
             i++) {
            add_gap(launch, next,
                    members[i]->rank < launch->size ? members[i]->rank : launch->size);
            launch->pooled |= launch->size > 1 && !*members[i]->job && members[i]->rank < next;
            next = (int64_t)members[i]->rank + 1;
            launch->processes++;
        }
        add_gap(launch, next, launch->size);
    }
    free(members);
    return worlds;
}

static void free_worlds(world *worlds, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        ferry_strings_free(&worlds[i].missing);
    }
    free(worlds);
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
    size_t count;
    world *worlds = find_worlds(&trial->records, &count);
    for (size_t i = 0; i < count; i++) {
        const ferry_strings *missing = &worlds[i].missing;
        if (missing->count) {
            char *list = ferry_wording_list(missing);
            ferry_verdict_problem(verdict, "missing-rank",
                                  "%s run: rank%s %s of %d left no run record\n"
                                  "  Every rank must use CUDA, get ferry's environment, and be "
                                  "able to write to the results folder.",
                                  trial->name, strpbrk(list, " -") ? "s" : "", list,
                                  worlds[i].size);
            free(list);
        } else if (worlds[i].pooled) {
            ferry_verdict_problem(verdict, "unknown-world",
                                  "%s run: %zu processes were ranks of %d, and the launcher does "
                                  "not name its launches, so a missing rank would go unseen\n"
                                  "  Verify one launch at a time, or start them with srun.",
                                  trial->name, worlds[i].processes, worlds[i].size);
        }
    }
    free_worlds(worlds, count);
}

static void check_end(const ferry_trial *trial, ferry_verdict *verdict)
{
    const ferry_job_end *end = &trial->end;
    if (end->signal) {
        ferry_verdict_problem(verdict, "job-failed", "the %s run was killed by signal %d (%s)",
                              trial->name, end->signal, strsignal(end->signal));
    } else if (end->exit_status) {
        ferry_verdict_problem(verdict, "job-failed", "the %s run failed with exit status %d",
                              trial->name, end->exit_status);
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
        int ranks = world_size(record) > 1 ? record->world : 1;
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
    if (trial->end.exit_status == 0 || trial->records.count > 1) {
        apply_check(&(record_rule){"unfinished", check_finished}, trial, verdict);
    }
    if (trial->end.exit_status == 0) {
        check_ranks(trial, verdict);
    }
    return verdict->problems.count == before;
}

/* Job ids differ from run to run, so only the sizes are told. */
static char *describe_worlds(const ferry_trial *trial)
{
    size_t count;
    world *worlds = find_worlds(&trial->records, &count);
    ferry_strings parts = {0};
    for (size_t i = 0; i < count; i++) {
        size_t processes = worlds[i].processes;
        int size = worlds[i].size;
        if (processes == (size_t)size) {
            ferry_strings_printf(&parts, "%d rank%s", size, ferry_wording_plural(processes));
        } else if (size) {
            ferry_strings_printf(&parts, "%d ranks in %zu processes", size, processes);
        } else {
            ferry_strings_printf(&parts, "%zu lone process%s", processes,
                                 processes > 1 ? "es" : "");
        }
    }
    free_worlds(worlds, count);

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
