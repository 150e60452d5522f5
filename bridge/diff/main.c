/* ferry-diff, which `ferry diff` execs with its own arguments. */
#include "base/path.h"
#include "diff/engine/walk.h"
#include "diff/out/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    USUAL_MAX_THREADS = 16,
    MAX_THREADS = 1024,
    MAX_PLOTS_OF_A_VERIFY = 12
};

static ferry_status read_limit(const ferry_settings *settings, ferry_setting id, size_t most,
                               size_t *value)
{
    uint64_t count = ferry_setting_count(settings, id);
    if (ferry_setting_given(settings, id) && !count) {
        return ferry_fail(FERRY_INVALID, "%s: %s cannot be 0; give 1 or more",
                          settings->values[id].origin, ferry_setting_table[id].name);
    }
    *value = count < most ? count : most;
    return FERRY_OK;
}

static ferry_status read_options(const ferry_settings *settings, int cores, ferry_diff_job *job)
{
    job->follow = ferry_setting_on(settings, FERRY_SETTING_FOLLOW_SYMLINKS);
    job->exclude_user_block = ferry_setting_on(settings, FERRY_SETTING_EXCLUDE_USER_BLOCK);
    job->sides[0].needs_targets = job->sides[1].needs_targets = !job->follow;
    job->no_dangling = ferry_setting_on(settings, FERRY_SETTING_NO_DANGLING_LINKS);
    job->list_all = ferry_setting_given(settings, FERRY_SETTING_DIFF_VERBOSE);
    job->list_values = job->list_all || ferry_setting_on(settings, FERRY_SETTING_DIFF_REPORT);
    job->read_all = ferry_setting_on(settings, FERRY_SETTING_READ_ALL);
    job->keep_json = ferry_setting_given(settings, FERRY_SETTING_JSON);
    job->plot = ferry_setting_text(settings, FERRY_SETTING_PLOT);
    job->sides[0].shared = job->sides[1].shared =
        ferry_setting_list(settings, FERRY_SETTING_SHARED);
    size_t threads;
    if (read_limit(settings, FERRY_SETTING_THREADS, MAX_THREADS, &threads) != FERRY_OK ||
        read_limit(settings, FERRY_SETTING_WORST, FERRY_DIFF_MAX_SAMPLES, &job->worst) !=
            FERRY_OK ||
        read_limit(settings, FERRY_SETTING_DIFF_COUNT, FERRY_DIFF_MAX_SAMPLES, &job->first) !=
            FERRY_OK) {
        return FERRY_INVALID;
    }
    job->threads = threads ? (int)threads : cores < USUAL_MAX_THREADS ? cores : USUAL_MAX_THREADS;
    if (!job->list_values && !ferry_setting_given(settings, FERRY_SETTING_DIFF_COUNT)) {
        job->first = 1;
    }
    job->texts = ferry_setting_list(settings, FERRY_SETTING_TEXT);
    /* In ferry.yaml it is about the job that verify runs. */
    job->interleaved = settings->values[FERRY_SETTING_STDOUT].source == FERRY_SOURCE_FLAG &&
                       ferry_setting_on(settings, FERRY_SETTING_STDOUT);
    ferry_status status = ferry_ignores_load(settings, &job->ignores);
    status = status == FERRY_OK ? ferry_raw_layouts_load(settings, &job->layouts) : status;
    return status == FERRY_OK ? ferry_rules_load(settings, &job->rules) : status;
}

/* In `ferry diff --text A B`, the flag has taken the first file for its glob. */
static void take_back_first_file(ferry_settings *settings)
{
    const ferry_setting_value *text = &settings->values[FERRY_SETTING_TEXT];
    if (settings->operands.count == 1 && text->source == FERRY_SOURCE_FLAG &&
        text->texts.count == 1 && ferry_path_taken(text->texts.items[0])) {
        ferry_strings operands = {0};
        ferry_strings_add(&operands, text->texts.items[0]);
        ferry_strings_add(&operands, settings->operands.items[0]);
        ferry_strings_free(&settings->operands);
        settings->operands = operands;
        free(text->texts.items[0]);
        text->texts.items[0] = ferry_strdup("*");
    }
}

static ferry_status prepare(const ferry_settings *settings, int cores, ferry_diff_job *job)
{
    const char *map = ferry_setting_text(settings, FERRY_SETTING_RELOCATED);
    ferry_status status = read_options(settings, cores, job);
    if (status != FERRY_OK) {
        return status;
    }
    job->plots_left = !job->plot ? 0 : map ? MAX_PLOTS_OF_A_VERIFY : SIZE_MAX;
    if (map) {
        status = ferry_diff_job_from_map(job, map);
        return status == FERRY_OK && job->plot ? ferry_folder_make(job->plot) : status;
    }
    if (settings->operands.count < 2 || settings->operands.count > 4) {
        return ferry_fail(FERRY_INVALID, "give two files or two folders, and at most two objects\n"
                                         "  Usage: ferry diff [flags] A B [OBJECT [OBJECT_IN_B]]");
    }
    if (job->no_dangling && !job->follow) {
        return ferry_fail(FERRY_INVALID, "--no-dangling-links needs --follow-symlinks");
    }
    status = ferry_diff_job_from_operands(job, &settings->operands);
    return status == FERRY_OK && job->plot ? ferry_folder_make(job->plot) : status;
}

static int report(const ferry_settings *settings, const ferry_diff_job *job)
{
    const char *json = ferry_setting_text(settings, FERRY_SETTING_JSON);
    const char *junit = ferry_setting_text(settings, FERRY_SETTING_JUNIT);
    if (!ferry_setting_given(settings, FERRY_SETTING_RELOCATED)) {
        ferry_diff_report_print(job, ferry_setting_on(settings, FERRY_SETTING_DIFF_QUIET) ||
                                         (json && strcmp(json, "/dev/stdout") == 0));
    }
    bool written = !json || ferry_diff_report_json(job, json) == FERRY_OK;
    written &= !junit || ferry_diff_report_junit(job, junit) == FERRY_OK;
    return written ? ferry_diff_job_verdict(job) : FERRY_EXIT_TROUBLE;
}

static int compare(const ferry_settings *settings, ferry_diff_team team, int cores)
{
    ferry_diff_job job = {0};
    bool ready =
        ferry_diff_report_prepare(ferry_setting_text(settings, FERRY_SETTING_JSON)) == FERRY_OK &&
        ferry_diff_report_prepare(ferry_setting_text(settings, FERRY_SETTING_JUNIT)) == FERRY_OK &&
        prepare(settings, cores, &job) == FERRY_OK;
    ferry_diff_team_gather(team, ready ? job.pair_count << 20 ^ job.rules.count : 0,
                           &(ferry_text){0});
    int status = FERRY_EXIT_TROUBLE;
    if (ready) {
        if (team.rank == 0 && !ferry_setting_on(settings, FERRY_SETTING_DIFF_QUIET)) {
            ferry_diff_progress_start();
        }
        ferry_diff_job_run(&job, team);
        ferry_diff_library_at("", "");
        ferry_diff_job_settle(&job, team);
        status = team.rank == 0 ? report(settings, &job) : status;
        ferry_diff_team_broadcast(team, &status, sizeof status);
    }
    ferry_diff_job_free(&job);
    return status;
}

/* Ranks share the work only if they were all asked the same, in the same folder. */
static ferry_diff_team join(char **argv, int *cores)
{
    ferry_text purpose = {0};
    char *folder = ferry_path_absolute(".");
    ferry_text_add(&purpose, folder);
    while (*++argv) {
        ferry_text_add_json(&purpose, *argv);
    }
    ferry_diff_team team = ferry_diff_team_join(purpose.data, cores);
    free(purpose.data);
    free(folder);
    return team;
}

int main(int argc, char **argv)
{
    ferry_settings settings;
    if (ferry_settings_load(FERRY_COMMAND_DIFF, argc, argv, &settings) != FERRY_OK) {
        return FERRY_EXIT_TROUBLE;
    }
    take_back_first_file(&settings);
    bool reach = ferry_setting_on(&settings, FERRY_SETTING_REACH);
    int cores = ferry_diff_cores();
    ferry_diff_team team = reach || ferry_setting_given(&settings, FERRY_SETTING_RELOCATED)
                               ? (ferry_diff_team){0, 1}
                               : join(argv, &cores);
    ferry_diff_library_start(ferry_setting_given(&settings, FERRY_SETTING_ERROR_STACK));
    const char *json = ferry_setting_text(&settings, FERRY_SETTING_JSON);
    int status = reach ? ferry_diff_reach(&settings.operands, json ? json : "/dev/stdout")
                       : compare(&settings, team, cores);
    ferry_diff_library_at("", "");
    ferry_diff_team_leave(status);
    ferry_settings_free(&settings);
    return status;
}
