#include "profile/profile.h"

#include "base/file.h"
#include "base/log.h"
#include "base/path.h"
#include "base/system/rank.h"
#include "guard/wording.h"
#include "job/launch.h"
#include "job/signals.h"
#include "report/profile.h"
#include "verify/judge/judge.h"
#include "verify/verdict/output.h"

#include <stdlib.h>
#include <unistd.h>

static ferry_status check_request(const char *results, const char *json)
{
    if (ferry_rank_is_one_of_several()) {
        return ferry_fail(FERRY_INVALID,
                          "ferry profile starts the job itself, and cannot be one of its ranks\n"
                          "  Put the launcher after --, as in: ferry profile -- srun ./app");
    }
    ferry_record_set earlier;
    ferry_status status = ferry_record_set_merge(results, &earlier);
    if (status == FERRY_OK && earlier.count) {
        status = ferry_fail(FERRY_INVALID,
                            "%s has the records of an earlier run\n  Give --results a new folder.",
                            ferry_path_shown(results));
    }
    ferry_record_set_free(&earlier);
    return status == FERRY_OK && json
               ? ferry_file_check_ours(json, "profile", FERRY_DOCUMENT_MARK(FERRY_PROFILE_FORMAT))
               : status;
}

static ferry_status run(const ferry_launch *launch, const char *results, ferry_trial *trial)
{
    ferry_strings environment = {0};
    ferry_status status = ferry_launch_environment(launch, FERRY_LAUNCH_RUN, results, &environment);
    if (status == FERRY_OK) {
        ferry_signals_hold();
        status = ferry_job_run(&(ferry_job){.argv = launch->settings->operands.items,
                                            .environment = &environment,
                                            .input = STDIN_FILENO},
                               &trial->end);
    }
    ferry_strings_free(&environment);
    return status == FERRY_OK ? ferry_record_set_merge(results, &trial->records) : status;
}

/* A profile of part of a job is still shown, behind what went wrong. */
static ferry_status show(const ferry_settings *settings, const char *results,
                         const ferry_trial *trial)
{
    const char *json = ferry_setting_text(settings, FERRY_SETTING_JSON);
    ferry_verdict verdict = {.device = ferry_setting_text(settings, FERRY_SETTING_DEVICE)};
    bool sound = ferry_judge_trial(trial, &verdict);
    ferry_text text = {0};
    for (size_t i = 0; i < verdict.problems.count; i++) {
        ferry_wording_line(&text, "TROUBLE  ", "%s", verdict.problems.items[i].text);
    }
    ferry_usage usage;
    ferry_usage_add_up(&trial->records, &usage);
    if (trial->records.count) {
        ferry_report_profile_text(&usage, trial->records.count, &text);
        ferry_wording_line(&text, "  results  ", "%s", ferry_path_shown(results));
    }
    ferry_verdict_print_text(&text, json);
    ferry_status status =
        json ? ferry_document_write(ferry_report_profile_encode(&usage, trial->records.count), json)
             : FERRY_OK;
    free(text.data);
    ferry_usage_free(&usage);
    ferry_verdict_free(&verdict);
    return sound ? status : FERRY_FAILED;
}

int ferry_profile(const ferry_settings *settings)
{
    char *folder = ferry_launch_results_folder(settings);
    char *results = ferry_format(
        "%s%s", folder,
        ferry_setting_given(settings, FERRY_SETTING_RESULTS) ? "" : FERRY_PROFILE_SUFFIX);
    ferry_launch launch = {0};
    ferry_trial trial = {.name = "profiled"};
    trial.expected_status = (int)ferry_setting_count(settings, FERRY_SETTING_EXPECT_STATUS);
    ferry_status status = check_request(results, ferry_setting_text(settings, FERRY_SETTING_JSON));
    if (status == FERRY_OK) {
        status = ferry_launch_prepare(settings, &launch);
    }
    if (status == FERRY_OK) {
        trial.kind = launch.kernels.path ? FERRY_TRIAL_SWAPPED : FERRY_TRIAL_BASELINE;
        status = run(&launch, results, &trial);
    }
    if (status == FERRY_OK) {
        status = show(settings, results, &trial);
    }
    ferry_trial_free(&trial);
    ferry_launch_free(&launch);
    free(results);
    free(folder);
    return status == FERRY_OK ? EXIT_SUCCESS : FERRY_EXIT_TROUBLE;
}
