#include "verify/run/clear_up.h"

#include "guard/guard.h"
#include "guard/results.h"
#include "guard/transfer.h"
#include "guard/undo.h"
#include "guard/wording.h"
#include "job/clock.h"
#include "record/capture.h"

#include <stdlib.h>
#include <string.h>

static void note_once(ferry_verdict *verdict, const char *code, const char *text)
{
    for (size_t i = 0; i < verdict->notes.count; i++) {
        if (strcmp(verdict->notes.items[i].text, text) == 0) {
            return;
        }
    }
    ferry_verdict_note(verdict, code, "%s", text);
}

static void note_files(ferry_verdict *verdict, const char *code, const ferry_strings *paths,
                       const char *what)
{
    if (paths->count) {
        char *list = ferry_guard_wording_paths(paths);
        char *text = ferry_format("%s: %s", list, what);
        note_once(verdict, code, text);
        free(text);
        free(list);
    }
}

/* A file that --output spells out is the job's, even if a step that ferry cannot follow wrote it.
 */
static bool is_named_output(const ferry_verify_session *session, const char *path)
{
    const ferry_strings *patterns = &session->patterns;
    bool named = false;
    for (size_t i = 0; i < patterns->count && !named; i++) {
        char *real = ferry_path_resolve(patterns->items[i], NULL);
        named = strcmp(real, path) == 0;
        free(real);
    }
    return named;
}

/* `writes` is NULL between trials. */
static ferry_status release_copied(ferry_verify_session *session, const ferry_writes *writes,
                                   ferry_strings *released)
{
    const ferry_strings *paths = &session->journal.lines[FERRY_JOURNAL_COPIED];
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < paths->count && status == FERRY_OK; i++) {
        const char *path = paths->items[i];
        bool ours = writes ? ferry_writes_find(writes, path) != NULL
                           : ferry_paths_contain(&session->written, path);
        char *held = ferry_journal_place(&session->journal, FERRY_JOURNAL_COPIED, i, 0);
        if (!ours && !ferry_transfer_looks_like(held, path) && !is_named_output(session, path)) {
            ferry_strings_add(released, path);
            status = ferry_guard_release(&session->journal, path);
        }
        free(held);
    }
    return status;
}

static ferry_status reset_copied(ferry_verify_session *session, const ferry_collection *collection,
                                 ferry_strings *reset)
{
    ferry_strings released = {0}, inputs = {0};
    ferry_status status = release_copied(session, &collection->writes, &released);
    for (size_t i = 0; i < released.count; i++) {
        if (ferry_paths_contain(&session->inputs, released.items[i])) {
            ferry_strings_add(&inputs, released.items[i]);
        }
    }
    if (inputs.count) {
        char *list = ferry_guard_wording_paths(&inputs);
        ferry_verdict_problem(
            session->verdict, "input-changed",
            "%s: changed during the %s run, but by no process that ferry followed\n"
            "  Leave the inputs as they are until the verify ends.",
            list, collection->trial->name);
        free(list);
    }
    ferry_status outcome =
        ferry_guard_reset(&session->journal, collection->trial->folder, session->home, reset);
    if (outcome == FERRY_OK) {
        note_files(session->verdict, "put-back", reset, "changed by the job, and put back");
    }
    ferry_strings_free(&inputs);
    ferry_strings_free(&released);
    return status == FERRY_OK ? outcome : status;
}

/* What is still there of the job's, under a name that the user's file is to get back. */
static void remember_written(ferry_verify_session *session, const ferry_writes *writes, bool reset)
{
    const ferry_journal *journal = &session->journal;
    for (size_t i = 0; i < writes->count; i++) {
        const char *path = writes->items[i].path;
        if (ferry_paths_contain(&journal->lines[FERRY_JOURNAL_MOVED], path)
                ? ferry_path_taken(path)
                : !reset && ferry_paths_contain(&journal->lines[FERRY_JOURNAL_COPIED], path)) {
            ferry_strings_add(&session->written, path);
        }
    }
    ferry_paths_sort(&session->written);
}

static bool is_capture(const ferry_verify_session *session, const char *path)
{
    const char *given = ferry_setting_text(session->settings, FERRY_SETTING_CAPTURE_DIVERGENCE);
    char *folder = given ? ferry_path_resolve(given, NULL) : NULL;
    bool is_one = folder && ferry_path_below(path, folder) &&
                  (ferry_ends_with(path, FERRY_CAPTURE_SUFFIX) ||
                   ferry_ends_with(path, FERRY_CAPTURE_PARTIAL_SUFFIX));
    free(folder);
    return is_one;
}

static void name_changed(ferry_verify_session *session, const ferry_collection *collection,
                         const ferry_strings *reset, const ferry_undo *undo)
{
    ferry_verdict *verdict = session->verdict;
    ferry_strings seen = {0}, unexplained = {0};
    ferry_watch after;
    ferry_watch_take(&session->watched, &after);
    ferry_watch_compare(collection->before, &after, &seen);
    for (size_t i = 0; i < seen.count; i++) {
        if (!ferry_paths_contain(reset, seen.items[i]) &&
            !ferry_writes_find(&collection->writes, seen.items[i])) {
            ferry_strings_add(&unexplained, seen.items[i]);
        }
    }
    for (size_t i = 0; i < undo->changed.count; i++) {
        if (!is_capture(session, undo->changed.items[i])) {
            ferry_strings_add(&verdict->changed, undo->changed.items[i]);
        }
    }
    ferry_paths_sort(&verdict->changed);
    note_files(verdict, "changed-by-others", &unexplained,
               "changed by no process that ferry followed, and left so");
    note_files(verdict, "not-undone", &undo->left,
               "another process writes there too, so what a later run added was not taken back");
    ferry_watch_free(&after);
    ferry_strings_free(&unexplained);
    ferry_strings_free(&seen);
}

/* The first trial shows the job's inputs. A later one may go on from what the first has left. */
static void take_reads(ferry_verify_session *session, const ferry_collection *collection)
{
    const ferry_strings *read = &collection->writes.read;
    ferry_strings inherited = {0};
    for (size_t i = 0; i < read->count; i++) {
        const char *path = read->items[i];
        struct stat about;
        if (ferry_paths_contain(&session->verdict->changed, path)) {
            ferry_strings_add(&inherited, path);
        } else if (session->trials == 1 && !ferry_writes_find(&collection->writes, path) &&
                   !ferry_results_own(path) && stat(path, &about) == 0 &&
                   ferry_clock_modified(&about) <= collection->start_ns) {
            ferry_strings_add(&session->read, path);
        }
    }
    note_files(session->verdict, "read-from-baseline", &inherited,
               "read as the baseline had left it; name what all runs must start from with --input");
    ferry_strings_free(&inherited);
}

ferry_status ferry_clear_up(ferry_verify_session *session, const ferry_collection *collection)
{
    const ferry_trial *trial = collection->trial;
    ferry_strings reset = {0}, outputs = {0};
    take_reads(session, collection);
    ferry_status status = reset_copied(session, collection, &reset);
    remember_written(session, &collection->writes, status == FERRY_OK);
    for (size_t i = 0; i < trial->kept.count; i++) {
        ferry_strings_add(&outputs, trial->kept.items[i].was);
    }
    ferry_paths_sort(&outputs);
    ferry_undo undo = {trial->folder, session->home, .outputs = &outputs};
    ferry_status undone = ferry_undo_run(&session->journal, &collection->writes, &undo);
    name_changed(session, collection, &reset, &undo);
    ferry_strings_free(&undo.changed);
    ferry_strings_free(&undo.left);
    ferry_strings_free(&outputs);
    ferry_strings_free(&reset);
    return status == FERRY_OK ? undone : status;
}

ferry_status ferry_clear_up_release(ferry_verify_session *session)
{
    ferry_strings released = {0};
    ferry_status status = release_copied(session, NULL, &released);
    ferry_strings_free(&released);
    const ferry_strings *moved = &session->journal.lines[FERRY_JOURNAL_MOVED];
    for (size_t i = 0; i < moved->count && status == FERRY_OK; i++) {
        const char *path = moved->items[i];
        if (ferry_path_taken(path) && !ferry_paths_contain(&session->written, path) &&
            !is_named_output(session, path)) {
            status = ferry_guard_release(&session->journal, path);
        }
    }
    return status;
}
