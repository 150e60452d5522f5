#include "replay/capture.h"

#include "base/file.h"
#include "base/log.h"
#include "base/system/rank.h"
#include "guard/wording.h"
#include "job/signals.h"
#include "kernel/signature.h"
#include "replay/recorded_run.h"
#include "verify/judge/judge.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static ferry_status check_request(const ferry_settings *settings)
{
    const char *launches = ferry_setting_text(settings, FERRY_SETTING_CAPTURE_LAUNCH);
    const char *ranks = ferry_setting_text(settings, FERRY_SETTING_CAPTURE_RANKS);
    if (ferry_rank_listed(launches, 0) != 0 || ferry_rank_largest_listed(launches) > INT_MAX) {
        return ferry_fail(FERRY_INVALID,
                          "--launch: '%s' is not a list of launches\n"
                          "  Write it as in 1,500-502, with numbers from 1 to %s.",
                          launches, ferry_grouped(INT_MAX).digits);
    }
    if (ranks && ferry_rank_listed(ranks, 0) < 0) {
        return ferry_fail(FERRY_INVALID,
                          "--ranks: '%s' is not a list of ranks\n  Write it as in 0,4-7.", ranks);
    }
    if (ferry_rank_is_one_of_several()) {
        return ferry_fail(
            FERRY_INVALID,
            "ferry capture starts the job itself, and cannot be one of its ranks\n"
            "  Put the launcher after --, as in: ferry capture ... -- mpirun -n 4 ./app");
    }
    return FERRY_OK;
}

static void judge_kernel(const char *name, uint64_t last, const ferry_record_set *set,
                         ferry_verdict *verdict)
{
    ferry_strings launched = {0};
    bool found = false;
    uint64_t most = 0, elsewhere = 0;
    for (const ferry_record *record = set->records; record < set->records + set->count; record++) {
        for (size_t i = 0; i < record->kernel_count; i++) {
            const ferry_record_kernel *kernel = &record->kernels[i];
            ferry_signature signature;
            ferry_signature_parse(kernel->symbol, &signature);
            if (ferry_signature_matches(&signature, name)) {
                found = true;
                most = kernel->capturable > most ? kernel->capturable : most;
                elsewhere += kernel->launches - kernel->capturable;
            }
            ferry_signature_free(&signature);
            ferry_strings_add_once(&launched, kernel->name);
        }
    }
    if (!found) {
        ferry_verdict_problem(verdict, "never-launched", "no kernel named %s was launched%s%s",
                              name, launched.count ? ", and the nearest is " : "",
                              launched.count ? ferry_nearest(name, &launched) : "");
    } else if (most < last) {
        ferry_verdict_problem(
            verdict, "too-few-launches",
            "%s has no launch %" PRIu64 ": at most %s could be captured in one process\n  %s", name,
            last, ferry_grouped(most).digits,
            elsewhere ? "Others ran in ranks that --ranks leaves out, or in a graph that "
                        "cannot run node by node."
                      : "Choose an earlier one with --launch.");
    }
    ferry_strings_free(&launched);
}

static void judge(const ferry_settings *settings, const ferry_trial *trial, ferry_verdict *verdict)
{
    if (!ferry_judge_trial(trial, verdict)) {
        return;
    }
    if (!ferry_judge_ranks(ferry_setting_text(settings, FERRY_SETTING_CAPTURE_RANKS), verdict)) {
        return;
    }
    const ferry_strings *names = ferry_setting_list(settings, FERRY_SETTING_CAPTURE_KERNEL);
    uint64_t last =
        ferry_rank_largest_listed(ferry_setting_text(settings, FERRY_SETTING_CAPTURE_LAUNCH));
    for (size_t i = 0; i < names->count; i++) {
        judge_kernel(names->items[i], last, &trial->records, verdict);
    }
}

static void sum_up(const ferry_settings *settings, const ferry_record_set *set,
                   const ferry_verdict *verdict)
{
    uint64_t count = 0;
    for (size_t i = 0; i < set->count; i++) {
        for (size_t j = 0; j < set->records[i].kernel_count; j++) {
            count += set->records[i].kernels[j].captured;
        }
    }
    ferry_text text = {0};
    if (verdict->problems.count) {
        ferry_verdict_text(verdict, &text);
    }
    ferry_text_printf(&text, "%s%s launch%s in %s\n", text.length ? "  captured   " : "CAPTURED ",
                      ferry_grouped(count).digits, count == 1 ? "" : "es",
                      ferry_setting_text(settings, FERRY_SETTING_CAPTURE_OUT));
    ferry_file_write_all(STDOUT_FILENO, text.data, text.length);
    free(text.data);
}

int ferry_replay_capture(const ferry_settings *settings)
{
    ferry_launch launch;
    if (check_request(settings) != FERRY_OK ||
        ferry_launch_prepare(settings, &launch) != FERRY_OK) {
        return FERRY_EXIT_TROUBLE;
    }
    ferry_signals_hold();
    char *results = ferry_launch_results_folder(settings);
    ferry_trial trial = {.name = "capturing"};
    trial.expected_status = (int)ferry_setting_count(settings, FERRY_SETTING_EXPECT_STATUS);
    ferry_verdict verdict = {.device = ferry_setting_text(settings, FERRY_SETTING_DEVICE)};
    bool ran = ferry_replay_run(&launch, FERRY_LAUNCH_BASELINE, results, "capture",
                                settings->operands.items, &trial) == FERRY_OK;
    if (ran) {
        judge(settings, &trial, &verdict);
        sum_up(settings, &trial.records, &verdict);
    }
    int exit_status = ran && !verdict.problems.count ? EXIT_SUCCESS : FERRY_EXIT_TROUBLE;
    ferry_verdict_free(&verdict);
    ferry_trial_free(&trial);
    free(results);
    ferry_launch_free(&launch);
    return exit_status;
}
