#include "verify/run/session.h"

#include "base/file.h"
#include "base/log.h"
#include "base/system/presence.h"
#include "base/words.h"
#include "guard/claim.h"
#include "guard/guard.h"
#include "guard/pattern.h"
#include "guard/results.h"
#include "guard/transfer.h"
#include "guard/wording.h"
#include "job/clock.h"
#include "job/processes.h"
#include "job/stopping.h"
#include "verify/judge/judge.h"
#include "verify/run/clear_up.h"
#include "verify/run/collect.h"
#include "verify/run/saved.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Twice the time that Slurm usually leaves between SIGTERM and SIGKILL. */
#define REMOTE_SECONDS 60

/* Adds the links that lead from `path` to its file, and that file, if there is one. */
static void add_with_target(const char *path, ferry_strings *paths)
{
    char *real = ferry_path_resolve(path, paths);
    if (ferry_path_is_file(real)) {
        ferry_strings_add(paths, real);
    }
    free(real);
}

static ferry_status add_run_input(ferry_verify_session *session, const char *pattern,
                                  const char *match)
{
    char *spelt = ferry_pattern_spell(pattern, match);
    if (!spelt) {
        return ferry_fail(FERRY_UNSUPPORTED,
                          "--input {run}/%s leads through a link to %s\n"
                          "  Write the name of that link without wildcards.",
                          pattern, match);
    }
    char *real = ferry_path_resolve(match, NULL);
    ferry_strings_add(&session->run_inputs, spelt);
    ferry_strings_add(&session->run_inputs, real);
    free(real);
    free(spelt);
    return FERRY_OK;
}

static ferry_status find_input(ferry_verify_session *session, const char *given)
{
    const char *in_run = ferry_pattern_in_run(given);
    ferry_strings matches = {0};
    ferry_status status = ferry_pattern_match(in_run ? in_run : given, NULL, &matches);
    bool found = false;
    for (size_t i = 0; i < matches.count && status == FERRY_OK; i++) {
        add_with_target(matches.items[i], &session->inputs);
        if (ferry_path_is_file(matches.items[i])) {
            found = true;
            status = in_run ? add_run_input(session, in_run, matches.items[i]) : FERRY_OK;
        }
    }
    ferry_strings_free(&matches);
    if (status == FERRY_OK && !found) {
        return ferry_fail(FERRY_NOT_FOUND, "--input %s matches no file%s", given,
                          in_run ? "\n  It is copied into {run} from the working folder." : "");
    }
    return status;
}

static void watch_folder_of(ferry_verify_session *session, const char *path)
{
    char *folder = ferry_path_is_folder(path) ? ferry_strdup(path) : ferry_path_parent(path);
    ferry_strings_add(&session->watched, folder);
    free(folder);
}

/* A regular file that matches is moved. A link stays, since a job may be meant to write through it;
 * so does the file behind it, which may be anyone's, and a file that another process is writing to.
 */
static ferry_status find_old_outputs(ferry_verify_session *session, const char *pattern,
                                     ferry_strings *to_move, ferry_strings *to_copy)
{
    ferry_strings matches = {0};
    ferry_status status = FERRY_OK;
    if (!ferry_pattern_in_run(pattern)) {
        status = ferry_pattern_match(pattern, NULL, &matches);
        ferry_pattern_folders(pattern, &session->watched);
    }
    ferry_strings written = {0};
    if (matches.count) {
        ferry_processes_list_written(&written);
    }
    const char *example = "";
    for (size_t i = 0; i < matches.count; i++) {
        const char *path = matches.items[i];
        char *real = ferry_path_resolve(path, NULL);
        bool is_input = ferry_paths_contain(&session->inputs, real);
        if (!is_input && ferry_paths_contain(&written, real)) {
            ferry_strings_add(&session->in_use, real);
        } else if (strcmp(real, path) != 0) {
            add_with_target(path, to_copy);
            watch_folder_of(session, real);
        } else if (!is_input) {
            ferry_strings_add(to_move, path);
        }
        example = *example || is_input || !ferry_path_is_file(real) ? example : path;
        free(real);
    }
    ferry_strings_add(&session->left_over, example);
    ferry_paths_sort(&session->in_use);
    ferry_strings_free(&written);
    ferry_strings_free(&matches);
    return status;
}

/* The job may rewrite the files that an old output reaches, or it may need them as they are. */
static ferry_status add_reached(ferry_verify_session *session, const ferry_strings *to_move,
                                ferry_strings *to_copy)
{
    ferry_strings old = {0};
    for (size_t i = 0; i < to_move->count + to_copy->count; i++) {
        const char *path =
            i < to_move->count ? to_move->items[i] : to_copy->items[i - to_move->count];
        if (ferry_path_is_file(path)) {
            ferry_strings_add(&old, path);
        }
    }
    ferry_reach *reaches = NULL;
    ferry_status status = ferry_differ_reach(session->differ, session->results, &old, &reaches);
    for (size_t i = 0; i < old.count && status == FERRY_OK; i++) {
        for (size_t j = 0; j < reaches[i].files.count; j++) {
            add_with_target(reaches[i].files.items[j], to_copy);
        }
    }
    ferry_differ_reach_free(reaches, old.count);
    ferry_strings_free(&old);
    return status;
}

static const char *flags_of(const ferry_settings *settings)
{
    return !ferry_setting_given(settings, FERRY_SETTING_TEXT)    ? "--output"
           : ferry_setting_given(settings, FERRY_SETTING_OUTPUT) ? "--output or --text"
                                                                 : "--text";
}

/* With a wide pattern, the job's own program or settings would be moved away from under it. */
static ferry_status refuse_needed(const ferry_verify_session *session, const ferry_strings *to_move)
{
    const ferry_settings *settings = session->settings;
    const char *const needed[] = {ferry_setting_text(settings, FERRY_SETTING_KERNELS),
                                  settings->config, settings->operands.items[0]};
    for (size_t i = 0; i < FERRY_COUNT_OF(needed); i++) {
        char *path = needed[i] ? ferry_path_resolve(needed[i], NULL) : NULL;
        bool matched = path && ferry_paths_contain(to_move, path);
        free(path);
        if (matched) {
            return ferry_fail(FERRY_INVALID,
                              "%s matches %s, which the verify needs\n"
                              "  Name only the files that the job writes.",
                              flags_of(settings), needed[i]);
        }
    }
    return FERRY_OK;
}

static ferry_status protect(ferry_verify_session *session)
{
    const ferry_strings *inputs = ferry_setting_list(session->settings, FERRY_SETTING_INPUT);
    const ferry_strings *outputs = &session->patterns;
    ferry_strings to_move = {0}, others = {0}, to_copy = {0};
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < inputs->count && status == FERRY_OK; i++) {
        status = find_input(session, inputs->items[i]);
    }
    ferry_paths_sort(&session->inputs);
    for (size_t i = 0; i < outputs->count && status == FERRY_OK; i++) {
        status = find_old_outputs(session, outputs->items[i], &to_move, &others);
    }
    ferry_strings_add(&session->watched, session->home);
    ferry_paths_sort(&session->watched);
    ferry_paths_sort(&to_move);
    if (status == FERRY_OK) {
        status = refuse_needed(session, &to_move);
    }
    if (status == FERRY_OK) {
        status = add_reached(session, &to_move, &others);
    }
    for (size_t i = 0; i < session->inputs.count; i++) {
        ferry_strings_add(&to_copy, session->inputs.items[i]);
    }
    for (size_t i = 0; i < others.count; i++) {
        if (!ferry_paths_contain(&to_move, others.items[i])) {
            ferry_strings_add(&to_copy, others.items[i]);
        }
    }
    ferry_paths_sort(&to_copy);
    if (status == FERRY_OK) {
        status = ferry_guard_protect(&session->journal, &to_move, &to_copy);
    }
    ferry_strings_free(&to_copy);
    ferry_strings_free(&others);
    ferry_strings_free(&to_move);
    return status;
}

ferry_strings ferry_verify_session_patterns(const ferry_settings *settings)
{
    static const ferry_setting ids[] = {FERRY_SETTING_OUTPUT, FERRY_SETTING_TEXT};
    ferry_strings patterns = {0};
    for (size_t i = 0; i < FERRY_COUNT_OF(ids); i++) {
        const ferry_strings *given = ferry_setting_list(settings, ids[i]);
        for (size_t j = 0; j < given->count; j++) {
            ferry_strings_add(&patterns, given->items[j]);
        }
    }
    return patterns;
}

ferry_status ferry_verify_session_open(const ferry_settings *settings, const ferry_differ *differ,
                                       ferry_verdict *verdict, ferry_verify_session *session)
{
    char *results = ferry_launch_results_folder(settings);
    *session = (ferry_verify_session){.settings = settings,
                                      .differ = differ,
                                      .verdict = verdict,
                                      .home = ferry_path_canonical("."),
                                      .results = ferry_path_resolve(results, NULL),
                                      .patterns = ferry_verify_session_patterns(settings),
                                      .results_lock = -1,
                                      .baseline_lock = -1,
                                      .job_lock = -1};
    free(results);
    ferry_words_split(verdict->against ? verdict->against : "", &session->old_command);
    ferry_status status =
        ferry_claim_take(&session->patterns, ferry_setting_list(settings, FERRY_SETTING_INPUT),
                         session->results, &session->journal);
    if (status == FERRY_OK) {
        status = ferry_results_open(session->results, &session->results_lock);
    }
    if (status != FERRY_OK) {
        return status;
    }
    verdict->results = ferry_strdup(session->results);
    session->job_lock = ferry_journal_lock_job(&session->journal);
    if (session->job_lock < 0) {
        return ferry_fail(FERRY_SYSTEM, "cannot make a lock in %s: %s", session->journal.folder,
                          strerror(errno));
    }
    return protect(session);
}

static ferry_status place_inputs(const ferry_verify_session *session, const ferry_trial *trial,
                                 ferry_trial_files *placed)
{
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < session->run_inputs.count && status == FERRY_OK; i += 2) {
        const char *source = session->run_inputs.items[i + 1];
        char *spelt = ferry_path_join(trial->run_folder, session->run_inputs.items[i]);
        char *path = ferry_path_canonical(spelt);
        char *folder = ferry_path_parent(path);
        status = ferry_folder_make(folder);
        int error = status == FERRY_OK ? ferry_transfer_copy(source, path, true) : 0;
        if (error == EINTR) {
            status = FERRY_INTERRUPTED;
        } else if (error && error != EEXIST) {
            status =
                ferry_fail(FERRY_SYSTEM, "cannot copy %s to %s: %s", source, path, strerror(error));
        }
        ferry_trial_files_add(placed, path, source);
        free(folder);
        free(path);
        free(spelt);
    }
    return status;
}

const ferry_strings *ferry_verify_session_command(const ferry_verify_session *session,
                                                  ferry_launch_mode mode)
{
    bool old = mode == FERRY_LAUNCH_BASELINE && session->old_command.count;
    return old ? &session->old_command : &session->settings->operands;
}

/* Ranks on other nodes can outlive their launcher, as when they write a checkpoint on SIGTERM. They
 * would write it over the user's file, if that were back in its place. */
static bool outwait_remote_ranks(const char *records)
{
    double start = ferry_clock_seconds();
    for (bool told = false; ferry_presence_any(records); usleep(100 * 1000)) {
        double waited = ferry_clock_seconds() - start;
        if (waited > REMOTE_SECONDS) {
            ferry_log("a process of the job still runs on another node\n  End it there.");
            return false;
        }
        if (waited > 1 && !told) {
            ferry_log("waiting for the job's processes on other nodes to end");
            told = true;
        }
    }
    return true;
}

static ferry_status run_command(ferry_verify_session *session, const ferry_strings *environment,
                                const char *records, ferry_trial *trial)
{
    const ferry_strings *operands = ferry_verify_session_command(
        session,
        trial->kind == FERRY_TRIAL_BASELINE ? FERRY_LAUNCH_BASELINE : FERRY_LAUNCH_SWAPPED);
    ferry_strings argv = {0};
    for (size_t i = 0; i < operands->count; i++) {
        char *word = ferry_pattern_substitute(operands->items[i], trial->run_folder);
        ferry_strings_add(&argv, word);
        free(word);
    }
    ferry_log("starting the %s run", trial->name);
    ferry_status status = ferry_feed_start(&session->feed);
    ferry_stopping stopping = {.records = records,
                               .ports = session->ports,
                               .ranks = ferry_setting_text(session->settings, FERRY_SETTING_RANKS)};
    ferry_job job = {.argv = argv.items,
                     .environment = environment,
                     .id = session->journal.id,
                     .lock = session->job_lock,
                     .printed = session->printed.descriptor,
                     .input = session->feed.input};
    if (ferry_setting_on(session->settings, FERRY_SETTING_THEN_STOP)) {
        job.is_done = ferry_stopping_is_done;
        job.context = &stopping;
    }
    if (status == FERRY_OK) {
        ferry_journal_follow_job(&session->journal, records);
        status = ferry_job_run(&job, &trial->end);
    }
    ferry_feed_stop(&session->feed);
    if (status != FERRY_BUSY && !outwait_remote_ranks(records)) {
        status = FERRY_BUSY;
    }
    session->job_survives = status == FERRY_BUSY;
    ferry_strings_free(&argv);
    return status == FERRY_OK ? ferry_saved_note_pipe(session, trial) : status;
}

static void hint_at_inputs(const ferry_verify_session *session)
{
    const ferry_strings *moved = &session->journal.lines[FERRY_JOURNAL_MOVED];
    if (moved->count) {
        char *list = ferry_guard_wording_paths(moved);
        ferry_verdict_note(session->verdict, "moved-aside",
                           "%s matched %s, so the job ran without; name what it reads with --input",
                           list, flags_of(session->settings));
        free(list);
    }
}

/* A process that finds no room for its record goes on without, and looks as if it was killed. */
static ferry_status check_room(const char *records)
{
    static const char block[4096];
    char *path = ferry_path_join(records, FERRY_PATH_OWN_PREFIX "room");
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    int error =
        descriptor >= 0 && ferry_file_write_all(descriptor, block, sizeof block) ? 0 : errno;
    if (descriptor >= 0) {
        error = close(descriptor) != 0 && !error ? errno : error;
        unlink(path);
    }
    free(path);
    if (error == ENOSPC || error == EDQUOT) {
        return ferry_fail(FERRY_SYSTEM,
                          "no room for the run records in %s: %s\n"
                          "  Free some space, or choose another folder with --results.",
                          ferry_path_shown(records), strerror(error));
    }
    return FERRY_OK;
}

/* Runs the job, and takes in what it left, however it ended. */
static ferry_status run_and_collect(ferry_verify_session *session, const ferry_strings *environment,
                                    const char *records, ferry_collection *collection, bool *sound)
{
    ferry_trial *trial = collection->trial;
    size_t problems = session->verdict->problems.count;
    ferry_status status = run_command(session, environment, records, trial);
    if (session->job_survives) {
        return status;
    }
    if (status == FERRY_OK && !trial->end.exit_status) {
        ferry_writes_end(&collection->writes);
    }
    ferry_status read = ferry_writes_read(&session->journal, &collection->writes);
    session->blind = read != FERRY_OK;
    if (session->blind) {
        return read;
    }
    if (status == FERRY_OK) {
        status = ferry_record_set_merge(records, &trial->records);
    }
    ferry_status printed = ferry_printed_end(&session->printed, status == FERRY_OK ? trial : NULL);
    status = status == FERRY_OK ? printed : status;
    if (status == FERRY_OK) {
        status = check_room(records);
    }
    collection->judging = status == FERRY_OK && ferry_judge_trial(trial, session->verdict);
    ferry_status collected = ferry_collect(session, collection);
    ferry_status cleared = ferry_clear_up(session, collection);
    status = status != FERRY_OK ? status : collected != FERRY_OK ? collected : cleared;
    *sound = status == FERRY_OK && session->verdict->problems.count == problems;
    if (status == FERRY_OK && trial->kind != FERRY_TRIAL_SWAPPED && !ferry_trial_succeeded(trial) &&
        trial->end.exit_status != FERRY_EXIT_REFUSED) {
        hint_at_inputs(session);
    }
    return status;
}

static ferry_status begin_log(ferry_verify_session *session, ferry_collection *collection,
                              ferry_strings *environment)
{
    /* Under a shadow, a job computes what a plain run does, unless it is cut short. */
    bool plain = ++session->trials == 1 && collection->trial->kind != FERRY_TRIAL_SWAPPED &&
                 !ferry_setting_on(session->settings, FERRY_SETTING_THEN_STOP);
    char *library = NULL;
    ferry_status status = ferry_part_find(FERRY_TRACKER_PART, &library);
    if (status == FERRY_OK) {
        status = ferry_writes_begin(&session->journal, session->trials, plain, &collection->writes);
    }
    if (status == FERRY_OK) {
        ferry_strings_printf(environment, FERRY_TRACKER_VARIABLE "=%s", collection->writes.folder);
        status = ferry_launch_preload(environment, library, true);
    }
    free(library);
    return status;
}

ferry_status ferry_verify_session_run(ferry_verify_session *session, const ferry_launch *launch,
                                      ferry_launch_mode mode, const char *name, ferry_trial *trial,
                                      bool *sound)
{
    *sound = false;
    session->ports = &launch->selected;
    bool shadow = ferry_setting_on(session->settings, FERRY_SETTING_SHADOW);
    *trial = (ferry_trial){.name = name,
                           .kind = mode == FERRY_LAUNCH_BASELINE ? FERRY_TRIAL_BASELINE
                                   : shadow                      ? FERRY_TRIAL_SHADOW
                                                                 : FERRY_TRIAL_SWAPPED};
    trial->expected_status =
        (int)ferry_setting_count(session->settings, FERRY_SETTING_EXPECT_STATUS);
    trial->folder = ferry_results_run(session->results, name);
    trial->run_folder = ferry_path_join(trial->folder, "run");
    char *records = ferry_path_join(trial->folder, "records");
    ferry_strings environment = {0};
    ferry_watch before = {0};
    ferry_collection collection = {.trial = trial, .before = &before};

    ferry_status status = ferry_folder_make(records);
    if (status == FERRY_OK) {
        status = ferry_folder_make(trial->run_folder);
    }
    if (status == FERRY_OK) {
        status = place_inputs(session, trial, &collection.placed);
    }
    if (status == FERRY_OK) {
        status = begin_log(session, &collection, &environment);
    }
    if (status == FERRY_OK && !shadow &&
        ferry_setting_on(session->settings, FERRY_SETTING_STDOUT)) {
        status = ferry_printed_begin(trial, &environment, &session->printed);
    }
    if (status == FERRY_OK) {
        status = ferry_launch_environment(launch, mode, records, &environment);
    }
    if (status == FERRY_OK && !ferry_clock_read(trial->folder, &collection.start_ns)) {
        status = ferry_fail(FERRY_SYSTEM, "cannot write in %s: %s", trial->folder, strerror(errno));
    }
    if (status == FERRY_OK) {
        ferry_watch_take(&session->watched, &before);
        status = run_and_collect(session, &environment, records, &collection, sound);
    }
    ferry_printed_end(&session->printed, NULL);
    rmdir(trial->run_folder); /* only if the job had no use for it */
    ferry_trial_files_free(&collection.placed);
    ferry_writes_free(&collection.writes);
    ferry_watch_free(&before);
    ferry_strings_free(&environment);
    free(records);
    return status;
}

/* A job that clears its folders may have taken ferry's hiding place with it. */
static ferry_status check_all_back(const ferry_journal *journal)
{
    ferry_strings files = ferry_journal_files(journal), gone = {0};
    for (size_t i = 0; i < files.count; i++) {
        if (!ferry_path_taken(files.items[i])) {
            ferry_strings_add(&gone, files.items[i]);
        }
    }
    ferry_strings_free(&files);
    char *list = ferry_guard_wording_paths(&gone);
    ferry_status status = FERRY_OK;
    if (gone.count) {
        status = ferry_fail(FERRY_NOT_FOUND,
                            "%s cannot be put back: something deleted ferry's hidden files during "
                            "the run",
                            list);
    }
    free(list);
    ferry_strings_free(&gone);
    return status;
}

ferry_status ferry_verify_session_restore(ferry_verify_session *session)
{
    if (session->job_lock >= 0) {
        close(session->job_lock);
        session->job_lock = -1;
    }
    ferry_status status = FERRY_OK;
    if (session->job_survives) {
        status = ferry_fail(FERRY_BUSY,
                            "your files stay in %s while the job lives\n"
                            "  The next ferry verify will put them back.",
                            session->journal.folder);
    } else if (session->journal.folder) {
        ferry_strings restored = {0};
        ferry_status released =
            session->trials && !session->blind ? ferry_clear_up_release(session) : FERRY_OK;
        status = ferry_guard_restore(&session->journal, &restored);
        status = status == FERRY_OK ? released : status;
        status = status == FERRY_OK ? check_all_back(&session->journal) : status;
        ferry_strings_free(&restored);
    }
    ferry_journal_close(&session->journal);
    return status;
}

void ferry_verify_session_close(ferry_verify_session *session)
{
    if (session->results_lock >= 0) {
        close(session->results_lock);
    }
    if (session->baseline_lock >= 0) {
        close(session->baseline_lock);
    }
    ferry_feed_free(&session->feed);
    ferry_strings_free(&session->patterns);
    ferry_strings_free(&session->old_command);
    ferry_strings_free(&session->inputs);
    ferry_strings_free(&session->run_inputs);
    ferry_strings_free(&session->watched);
    ferry_strings_free(&session->left_over);
    ferry_strings_free(&session->in_use);
    ferry_strings_free(&session->written);
    ferry_strings_free(&session->read);
    free(session->results);
    free(session->home);
}
