#include "verify/judge/judge.h"
#include "job/clock.h"
#include "unit/unit.h"

#include <stdlib.h>

#define RANKS 4
#define SWAPPED_AT 100

/* Two runs of one kernel, and the comparison of their one output. */
typedef struct {
    ferry_record_kernel kernels[2][RANKS];
    ferry_record records[2][RANKS];
    ferry_trial trials[2];
    ferry_verdict verdict;
} evidence;

static void make_a_match(evidence *all)
{
    *all = (evidence){.verdict = {.device = "gpu", .kernel_file = "k.ptx"}};
    all->verdict.kernel_hash = ferry_strdup("hash");
    for (int run = 0; run < 2; run++) {
        for (int rank = 0; rank < RANKS; rank++) {
            all->kernels[run][rank] = (ferry_record_kernel){.name = "step",
                                                            .port = "step",
                                                            .launches = 10,
                                                            .swaps = run ? 10 : 0,
                                                            .first_swap_ns = run ? SWAPPED_AT : 0};
            all->records[run][rank] = (ferry_record){.rank = rank,
                                                     .world = RANKS,
                                                     .job = "1",
                                                     .host = "node",
                                                     .program = "app",
                                                     .device = "gpu",
                                                     .kernel_hash = "hash",
                                                     .swapping = run,
                                                     .finished = true,
                                                     .kernels = &all->kernels[run][rank],
                                                     .kernel_count = 1};
        }
        all->trials[run] = (ferry_trial){.name = run ? "swapped" : "baseline",
                                         .kind = run ? FERRY_TRIAL_SWAPPED : FERRY_TRIAL_BASELINE,
                                         .records = {.records = all->records[run], .count = RANKS}};
    }
    *FERRY_APPEND(all->verdict.outputs, all->verdict.output_count) =
        (ferry_verdict_output){.name = ferry_strdup("a.h5"),
                               .compared = true,
                               .values = 8,
                               .finite = 8,
                               .written_ns = SWAPPED_AT + 1};
}

/* `problem` is the code of the first, or "" for none. */
static void expect_verdict(evidence *all, int status, const char *problem)
{
    ferry_verdict *verdict = &all->verdict;
    ferry_strings ports = {(char *[]){"step"}, 1};
    if (ferry_judge_trial(&all->trials[0], verdict) &&
        ferry_judge_baseline(&ports, &all->trials[0], verdict) &&
        ferry_judge_trial(&all->trials[1], verdict) &&
        ferry_judge_worlds(&all->trials[0], &all->trials[1], verdict) &&
        ferry_judge_swaps(&all->trials[1], true, verdict)) {
        ferry_judge_outputs(false, verdict);
    }
    CU_ASSERT_EQUAL(ferry_verdict_exit_status(verdict), status);
    UNIT_EQUAL(verdict->problems.count ? verdict->problems.items[0].code : "", problem);
    ferry_verdict_free(verdict);
}

/* The verdict on a match after CHANGE. */
#define AFTER(change, status, problem)                                                             \
    do {                                                                                           \
        evidence all;                                                                              \
        make_a_match(&all);                                                                        \
        change;                                                                                    \
        expect_verdict(&all, FERRY_EXIT_##status, problem);                                        \
    } while (0)

UNIT_TEST(only_a_verdict_that_was_concluded_can_pass)
{
    AFTER((void)0, MATCH, "");
    CU_ASSERT_EQUAL(ferry_verdict_exit_status(&(ferry_verdict){0}), FERRY_EXIT_TROUBLE);
}

UNIT_TEST(one_fault_in_any_rank_of_either_run_is_trouble)
{
    for (int run = 0; run < 2; run++) {
        for (int rank = 0; rank < RANKS; rank++) {
            AFTER(all.records[run][rank].finished = false, TROUBLE, "unfinished");
            AFTER(all.records[run][rank].trouble = "a fault", TROUBLE, "rank-trouble");
            AFTER(all.records[run][rank].cpu.findings = 1, TROUBLE, "check-findings");
            AFTER(all.records[run][rank].device = "cpu", TROUBLE, "wrong-device");
            AFTER(all.records[run][rank].kernel_hash = "other", TROUBLE, "wrong-kernel-file");
            AFTER(all.records[run][rank].kernel_hash = NULL, TROUBLE, "wrong-kernel-file");
            AFTER(all.records[run][rank].swapping = !run, TROUBLE, "wrong-swapping");
            AFTER(all.records[run][rank].world = 0, TROUBLE, "unknown-world");
            AFTER(all.records[run][rank].job = "2", TROUBLE, "missing-rank");
            AFTER(all.records[run][rank].rank = (rank + 1) % RANKS, TROUBLE, "missing-rank");
            AFTER(all.kernels[run][rank].errors = 1, TROUBLE, "launch-rejected");
            AFTER(all.kernels[run][rank].swaps = 9, TROUBLE,
                  run ? "partly-swapped" : "wrong-swapping");
        }
    }
}

UNIT_TEST(an_output_must_be_compared_finite_and_later_than_the_swap)
{
    AFTER(all.verdict.outputs->compared = false, TROUBLE, "not-compared");
    AFTER(all.verdict.outputs->finite = 0, TROUBLE, "no-values");
    AFTER(all.verdict.outputs->written_ns = SWAPPED_AT, TROUBLE, "written-before-swap");
    AFTER(ferry_strings_add(&all.verdict.outputs->troubles, "/u: ?"), TROUBLE, "not-compared");
    AFTER(ferry_strings_add(&all.verdict.outputs->differences, "/u: 1"), DIFFERS, "");
}

static void drop_launches(evidence *all, uint64_t count, uint64_t inexact)
{
    for (int rank = 0; rank < RANKS; rank++) {
        all->kernels[1][rank].launches -= count;
        all->kernels[1][rank].swaps -= count;
    }
    all->verdict.outputs->within_tolerance = inexact;
}

UNIT_TEST(only_changed_values_excuse_fewer_launches_and_only_a_quarter)
{
    AFTER(drop_launches(&all, 1, 0), TROUBLE, "fewer-launches");
    AFTER(drop_launches(&all, 2, 1), MATCH, "");
    AFTER(drop_launches(&all, 3, 1), TROUBLE, "fewer-launches");
    AFTER(drop_launches(&all, 10, 1), TROUBLE, "no-swap");
}

static int64_t random_seconds(int64_t limit)
{
    return (int64_t)(unit_random() % (uint64_t)(limit * FERRY_SECOND_NS));
}

UNIT_TEST(another_servers_clock_never_makes_a_file_seem_newer)
{
    for (int round = 0; round < 1000; round++) {
        int64_t tick = round % 2 ? 1 : 2 * FERRY_SECOND_NS;
        int64_t lead = (round % 3 - 1) * (3 * FERRY_SECOND_NS + random_seconds(10));
        int64_t now = 1000 * FERRY_SECOND_NS + random_seconds(2);
        int64_t written = now - random_seconds(10);
        int64_t found =
            ferry_clock_lead(now - random_seconds(1) / 2, (now + lead) / tick * tick, now);
        int64_t seen = (written + lead) / tick * tick - found;
        UNIT_REQUIRE(seen <= written && seen > written - 2 * tick - FERRY_SECOND_NS);
        UNIT_REQUIRE(lead || !found);
    }
}
